"""What an agent is, and how the agents at a table are asked for their bets and moves."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

from bj_env.errors import AgentError, BlackjackError, InputError
from bj_env.game.events import Event
from bj_env.game.table import Table, checked_bet
from bj_env.game.views import View, changed
from bj_env.rules.actions import MOVES, Action, as_action
from bj_env.rules.decisions import FALLBACK

_ACTIONS = tuple(Action)


@runtime_checkable
class Agent(Protocol):
    """A player. `as_agent` makes one of anything else that can play.

    One that sizes its bets also has `bet(view) -> int`, in chips, with 0 to sit out. One that
    plays by the cards seen is not given a regret. That shows if it reads `view.unseen`; if it
    counts them itself, it sets `counts_cards = True`.
    """

    def act(self, view: View) -> int:
        """Choose a move.

        Args:
            view: What the player can see.

        Returns:
            One of `view.legal_actions`.
        """
        ...


def counts_cards(agent: Agent) -> bool:
    return bool(getattr(agent, "counts_cards", False))


def learnt_luck_free(agent: Agent) -> bool:
    """Whether its training leant on the answer key, which results must then say."""
    return bool(getattr(agent, "learnt_luck_free", False))


def illegal_choices(agent: Agent) -> int:
    """How often the fallback has stood in for this agent's answer."""
    return int(getattr(agent, "illegal_choices", 0))


def ask_action(agent: Agent, view: View) -> Action:
    """The agent's move, legal or not."""
    answer = _ask(agent.act, view)
    if type(answer) in (Action, int) and 0 <= answer < MOVES:
        move: Action = _ACTIONS[answer]
        return move
    try:
        return as_action(answer)
    except InputError as error:
        raise AgentError(f"The agent's answer to {view!r} is wrong. {error}") from None


def ask_move(agent: Agent, view: View) -> Action:
    """The agent's move, which is legal."""
    move = ask_action(agent, view)
    if move not in view.legal_actions:
        raise AgentError(
            f"The agent chose {move.word}, which is illegal in {view!r}. It must choose from "
            "view.legal_actions. To have it stand instead, add --fallback or fallback=True."
        )
    return move


def move_or_fallback(agent: Any, move: int | None, view: View) -> Action:
    """`move` if it is legal. Otherwise the env's fallback, which counts against `agent`."""
    if move is None or move not in view.legal_actions:
        agent.illegal_choices += 1
        move = int(FALLBACK[view.state_index])
    return _ACTIONS[move]


def ask_bet(agent: Agent, view: View) -> int:
    """The agent's bet, which is legal. One that does not size its bets makes the minimum."""
    if view.chips < view.rules.min_bet:
        return 0
    if not hasattr(agent, "bet"):
        return view.rules.min_bet
    try:
        return checked_bet(_ask(agent.bet, view), view.rules, view.chips)
    except InputError as error:
        raise AgentError(f"The agent's bet is wrong. {error}") from None


def action_without_a_hand(agent: Agent, view: View) -> int:
    """What an env takes when no move is due: a bet, or in the Round env, STAND."""
    return MOVES + offered_bet(agent, view, view.bet_sizes) if view.bet_sizes else Action.STAND


def offered_bet(agent: Agent, view: View, sizes: Sequence[int]) -> int:
    """The place of the largest that is not above the agent's own bet, or else of the smallest."""
    wanted = _ask(agent.bet, view) if hasattr(agent, "bet") else 0
    return max(bisect_right(sizes, min(wanted, view.chips)) - 1, 0)


def _ask(method: Callable[[View], Any], view: View) -> Any:
    try:
        return method(view)
    except (BlackjackError, BrokenPipeError):
        raise
    except Exception as error:
        raise AgentError(
            f"The agent failed on {view!r}: {type(error).__name__}: {error}"
        ) from error


Events = tuple[Event, ...]


def round_steps(table: Table, agents: Sequence[Agent]) -> Iterator[Events]:
    """Play a round, and give the events of the deal, and then those of each move."""
    bets = []
    staked = Counter[int]()
    for seat, player in table.seating.items():
        bets.append(ask_bet(agents[player], for_a_bet(table.view(player), seat, staked[player])))
        staked[player] += bets[-1]
    yield table.bet(*bets)
    yield from move_steps(table, agents)


def move_steps(table: Table, agents: Sequence[Agent]) -> Iterator[Events]:
    """Play a round that is dealt already."""
    while table.legal_actions:
        view = table.view()
        yield table.act(ask_move(agents[view.seats[view.seat].player], view))


def for_a_bet(view: View, seat: int, staked: int = 0) -> View:
    """The last round still lies on the table, so a player can see how its seat did."""
    if view.seat != seat:
        last_hand = max(len(view.seats[seat].hands) - 1, 0)
        view = changed(view, seat=seat, hand_number=last_hand)
    return changed(view, chips=round(view.chips - staked, 2)) if staked else view
