"""One record for a player and all that is known of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, SupportsInt

from bj_env.errors import InputError
from bj_env.game.agent import Agent, action_without_a_hand, ask_action, ask_move, asked, or_fallback
from bj_env.game.strategy_agent import StrategyAgent, choose_by_strategy, strategy_of
from bj_env.game.views import View
from bj_env.observations.observers import Observer
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.strategy.arrays import Strategy

if TYPE_CHECKING:
    from bj_env.players.policy_agent import PolicyAgent

# Each also says whether a fallback stood in for the player's own answer.
ChooseMove = Callable[[View], tuple[Action, bool]]
ChooseBet = Callable[[View], tuple[Any, bool]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResolvedPlayer:
    """What `as_agent` gives: an `Agent`, with what graders need to know of it."""

    rules: Rules
    choose_move: ChooseMove
    choose_bet: ChooseBet | None = None  # None if it always bets the minimum
    strategy: Strategy | None = None  # if the kernel can play it
    policy: "PolicyAgent | None" = None  # if it answers an env's observations
    observer: Observer | None = None  # of the env that it sits in
    counts_cards: bool = False
    largest_bet: int = 0  # in chips, where that is known before it plays
    learnt_luck_free: bool = False  # its training leant on the answer key
    has_own_game: bool = False  # `rules` are those of its env, and not just the default
    made_for: Rules | None = None  # playing other rules earns a warning
    remake: Callable[[Rules], "ResolvedPlayer"] | None = None  # for any other game
    illegal_refusal: str = ""  # why it has no grade if it ever answers illegally

    @property
    def fewest_others(self) -> int:
        """The company that it needs. Nobody deals to a lone player who does not bet."""
        return int(self.strategy is not None and self.strategy.sits_out)

    def act(self, view: View) -> int:
        """Its move in this `view`, or if none is due, the action that its env would take."""
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        move, is_illegal = self.choose_move(view)
        self.check_illegal(is_illegal)
        return move

    def bet(self, view: View) -> Any:
        """Its bet in this `view`, in chips."""
        if self.choose_bet is None:
            return view.rules.min_bet
        chips, is_illegal = self.choose_bet(view)
        self.check_illegal(is_illegal)
        return chips

    def check_illegal(self, choices: SupportsInt) -> None:
        """Raise, if there were any such `choices` and no fallback may stand in for them."""
        if int(choices) and self.illegal_refusal:
            raise InputError(self.illegal_refusal)

    def __repr__(self) -> str:
        return f"<a player of {self.rules}>"


class ForAnyGame:
    """A `remake` that makes each game's player once."""

    def __init__(self, load: Callable[[Rules], ResolvedPlayer]) -> None:
        self._load = load
        self._players: dict[Rules, ResolvedPlayer] = {}

    def __call__(self, rules: Rules) -> ResolvedPlayer:
        if rules not in self._players:
            self._players[rules] = self._load(rules)
        return self._players[rules]


def of_strategy(strategy: Strategy, rules: Rules, seed: int | None = None) -> ResolvedPlayer:
    return of_agent(StrategyAgent(strategy, seed), rules)


def of_agent(agent: Agent, rules: Rules, *, fallback: bool = False) -> ResolvedPlayer:
    """The one place that looks for an agent's optional `bet` and `counts_cards`."""
    strategy = strategy_of(agent)
    if strategy is not None:
        assert isinstance(agent, StrategyAgent)
        choose_move: ChooseMove = partial(choose_by_strategy, agent)
    else:
        choose_move = partial(_forgiven_move if fallback else _own_move, agent)
    return ResolvedPlayer(
        rules=rules,
        choose_move=choose_move,
        choose_bet=partial(_own_bet, agent) if hasattr(agent, "bet") else None,
        strategy=strategy,
        counts_cards=bool(getattr(agent, "counts_cards", False)),
    )


def _own_move(agent: Agent, view: View) -> tuple[Action, bool]:
    return ask_move(agent, view), False


def _forgiven_move(agent: Agent, view: View) -> tuple[Action, bool]:
    return or_fallback(ask_action(agent, view), view)


def _own_bet(agent: Any, view: View) -> tuple[Any, bool]:
    return asked(agent.bet, view), False
