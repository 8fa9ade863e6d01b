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


def ask_action(agent: Agent, view: View) -> Action:
    """The agent's move, legal or not."""
    answer = asked(agent.act, view)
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


def or_fallback(move: int, view: View) -> tuple[Action, bool]:
    """`move` if it is legal, or else the env's fallback; and whether that stood in."""
    if move in view.legal_actions:
        return _ACTIONS[move], False
    return _ACTIONS[FALLBACK[view.state_index]], True


def ask_bet(agent: Agent, view: View) -> int:
    """The agent's bet, which is legal. One that does not size its bets makes the minimum."""
    if view.chips < view.rules.min_bet:
        return 0
    if not hasattr(agent, "bet"):
        return view.rules.min_bet
    try:
        return legal_bet(asked(agent.bet, view), view)
    except InputError as error:
        raise AgentError(f"The agent cannot bet here. {error}") from None


def legal_bet(answer: Any, view: View) -> int:
    try:
        return checked_bet(answer, view.rules, view.chips)
    except InputError as error:
        raise AgentError(f"The agent's bet is wrong. {error}") from None


def action_without_a_hand(agent: Agent, view: View) -> int:
    """What an env takes when no move is due: a bet, or in the Round env, STAND."""
    if not view.bet_sizes:
        return Action.STAND
    wanted = asked(agent.bet, view) if hasattr(agent, "bet") else 0
    return MOVES + offered_bet(wanted, view, view.bet_sizes)


def offered_bet(wanted: float, view: View, sizes: Sequence[int]) -> int:
    """The place of the largest that is not above the `wanted` bet, or else of the smallest."""
    return max(bisect_right(sizes, min(wanted, view.chips)) - 1, 0)


def asked(method: Callable[[View], Any], view: View) -> Any:
    """Its answer. An error in a user's code becomes an `AgentError`."""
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
