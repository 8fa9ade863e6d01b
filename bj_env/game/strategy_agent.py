"""A player who is a set of tables."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bj_env.counting.system import ROUNDINGS, CountingSystem
from bj_env.drivers import stepwise
from bj_env.drivers.counts import counter_of
from bj_env.errors import InputError
from bj_env.game.agent import Agent, action_without_a_hand, or_fallback
from bj_env.game.views import View, decision_in
from bj_env.kernel.state import Records, in_hundredths, rules_record
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES, Action
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import FALLBACK, entry_for
from bj_env.strategy.arrays import AT_RANDOM, FALL_BACK, Strategy
from bj_env.text.output import quoted


class StrategyAgent:
    """A player who is a set of arrays, and so can run inside the kernel.

    Args:
        strategy: Its moves, bets and count.
        seed: For any moves that it makes at random.

    Raises:
        InputError: The strategy is malformed, or asks for an illegal move.
    """

    def __init__(self, strategy: Strategy, seed: int | None = None) -> None:
        self.strategy = strategy
        self._rng = np.random.default_rng(seed)

    @property
    def strategy(self) -> Strategy:
        """A checked, read-only copy. It may be set."""
        return self._strategy

    @strategy.setter
    def strategy(self, strategy: Strategy) -> None:
        if not isinstance(strategy, Strategy):
            raise InputError(f"{quoted(strategy)} is not a Strategy. Try bj_env.as_agent.")
        self._strategy = strategy.checked()
        vars(self).pop("_counter", None)
        self._spreads_bets = self._strategy.spreads_bets
        self._changes_seats = self._strategy.changes_seats
        self._counts_cards = self._strategy.reads_the_shoe

    @cached_property
    def _counter(self) -> Records:
        return counter_of(self._strategy)

    @property
    def counts_cards(self) -> bool:
        """Whether its bets or moves depend on the cards seen."""
        return self._counts_cards

    def act(self, view: View) -> int:
        """Its move in this `view`."""
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        return choose_by_strategy(self, view)[0]

    def bet(self, view: View) -> int:
        """Its bet in this `view`, in chips."""
        if self._changes_seats:
            raise InputError("Only simulate can play two hands or leave a shoe for a player.")
        units = 1.0
        if self._spreads_bets:
            units = self._strategy.bet_at(_counts(self._counter, *_shoe_of(view)).to_bet)
        return stepwise.placeable_bet()(rules_record(view.rules), units, in_hundredths(view.chips))


def choose_by_strategy(agent: StrategyAgent, view: View) -> tuple[Action, bool]:
    """Its move, and whether that is the fallback for an illegal one."""
    strategy = agent.strategy
    entry = entry_for(decision_in(view), len(strategy.moves))
    move = int(strategy.moves[entry])
    if move == AT_RANDOM:
        return sorted(view.legal_actions)[agent._rng.integers(len(view.legal_actions))], False
    if MOVES <= move != FALL_BACK:
        rules, unseen, seen_red = _shoe_of(view)
        shoe = tuple(map(int, unseen)), tuple(map(float, seen_red))  # one type, one compiling
        move = stepwise.move_for_shoe(strategy, entry, rules, *shoe)
    return or_fallback(move, view)


class Counts(NamedTuple):
    running: float
    to_play: int  # the true count, or the running count of an unbalanced system
    to_bet: int  # the same, with any side count


def counts(strategy: Strategy, view: View) -> Counts:
    return _counts(counter_of(strategy), *_shoe_of(view))


def _counts(counter: Records, rules: Records, *shoe: Any) -> Counts:
    count = stepwise.counts()
    return Counts(*count(counter, rules, *shoe))


def strategy_of(agent: Agent) -> Strategy | None:
    """The tables by which `agent` plays, unless it decides anything in Python."""
    if not isinstance(agent, StrategyAgent):
        return None
    act, bet = (getattr(method, "__func__", None) for method in (agent.act, agent.bet))
    return agent.strategy if (act, bet) == (StrategyAgent.act, StrategyAgent.bet) else None


def _shoe_of(view: View) -> tuple[Records, tuple[int, ...], tuple[float, ...]]:
    seen_red = view.seen_red or np.subtract(full_shoe(view.rules.decks), view.unseen) / 2
    if len(view.unseen) != 10 or len(seen_red) != 10:
        raise InputError("A view counts the cards in ten values: A, 2 ... 9, T.")
    return rules_record(view.rules), tuple(view.unseen), tuple(seen_red)


def true_count(system: CountingSystem, running: float, cards_left: int) -> int:
    """As the system rounds it."""
    told = Strategy(FALLBACK, start_count=running, rounding=ROUNDINGS[system.rounding])
    unseen = (cards_left, *[0] * 9)
    return _counts(counter_of(told), rules_record(Rules()), unseen, (0.0,) * 10).to_play
