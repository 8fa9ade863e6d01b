"""Players that follow a fixed recipe."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.counting import CountingSystem, load_system
from bj_env.counting.system import Counts, bets_by_count, parse_count, ramp_in_minimum_bets
from bj_env.errors import InputError
from bj_env.game.agent import action_without_a_hand
from bj_env.players.player import ResolvedPlayer, of_strategy
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import HIT, STAND
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import ROW, ROW_IS_SOFT, ROW_TOTAL, STATES, made_legal
from bj_env.solver import effects_of_removal, solve
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import AT_RANDOM, COUNTS, Strategy
from bj_env.table import StrategyAgent, View, view_values

_OF_A_SYSTEM = ("deck_estimate", "rounding", "ace_side_count")


def random_player(rules: Rules, seed: int | None = None) -> ResolvedPlayer:
    """Any legal move, each as likely as the next."""
    return of_strategy(Strategy(np.full(STATES, AT_RANDOM, np.uint8)), rules, seed)


def dealer_player(rules: Rules) -> ResolvedPlayer:
    """Draws as the dealer does. Where he draws by chance, it does what he does more often."""
    total = ROW_TOTAL[ROW]
    hits = (total < 17) | (rules.hit_soft_17 & ROW_IS_SOFT[ROW] & (total == 17))
    for listed, probability in rules.dealer_draws.items():
        hits[total == listed] = probability > 0.5
    return of_strategy(Strategy(made_legal(np.where(hits, HIT, STAND))), rules)


def basic_player(rules: Rules) -> ResolvedPlayer:
    return of_strategy(Strategy(basic_moves(rules)), rules)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Habits:
    """What a counter does differently from its system. None changes nothing.

    A plan, `load_agent` and the planner all put habits into play through this.
    """

    ramp: object = None
    sit_out_below: int | str | None = None
    two_hands_from: int | str | None = None
    leave_below: int | str | None = None
    leave_rounds: int | None = None
    deck_estimate: str | None = None
    rounding: str | None = None
    ace_side_count: float | str | None = None

    @property
    def two_hands_count(self) -> int | None:
        return None if self.two_hands_from is None else parse_count(self.two_hands_from)

    @property
    def leaving_count(self) -> int | None:
        return None if self.leave_below is None else parse_count(self.leave_below)

    def for_system(self, system: CountingSystem) -> CountingSystem:
        """A system's indices depend on these, so they are set before it is made a player."""
        changes = {
            key: getattr(self, key) for key in _OF_A_SYSTEM if getattr(self, key) is not None
        }
        return dataclasses.replace(system, **changes)

    def bets_for(
        self, own: NDArray[np.float64], counts: Counts, rules: Rules
    ) -> NDArray[np.float64]:
        """At each of `counts`."""
        bets = own.copy()
        if self.ramp is not None:
            bets = bets_by_count(ramp_in_minimum_bets(self.ramp, rules.min_bet), counts)
        if self.sit_out_below is not None:
            bets[parse_count(self.sit_out_below) > counts] = 0
        return bets

    def for_strategy(self, strategy: Strategy, rules: Rules) -> Strategy:
        if self.two_hands_count is not None:
            strategy = strategy._replace(two_hands_from=self.two_hands_count)
        if self.leaving_count is not None:
            strategy = strategy._replace(leaves_below=self.leaving_count)
        if self.leave_rounds is not None:
            strategy = strategy._replace(leave_rounds=self.leave_rounds)
        return strategy._replace(bets=self.bets_for(strategy.bets, strategy.counts, rules))

    def for_player(self, player: ResolvedPlayer, *, is_a_system: bool) -> ResolvedPlayer:
        if self == Habits():
            return player
        rules = player.rules
        strategy = player.strategy
        needs_a_system = any(getattr(self, key) is not None for key in _OF_A_SYSTEM)
        if strategy is None or not strategy.keeps_count or (needs_a_system and not is_a_system):
            raise InputError("A counter's bets and habits need a counting system, such as hi-lo.")
        changed = of_strategy(self.for_strategy(strategy, rules), rules)
        return dataclasses.replace(changed, learnt_luck_free=player.learnt_luck_free)


class Martingale:
    """Plays basic strategy. It doubles its bet after a loss, and starts again after a win."""

    def __init__(self, rules: Rules) -> None:
        self._basic = basic_player(rules)

    def act(self, view: View) -> int:
        return self._basic.act(view) if view.legal_actions else action_without_a_hand(self, view)

    def bet(self, view: View) -> int:
        last = view.seats[view.seat]
        rules = view.rules
        if last.net is None or last.net > 0:
            return rules.min_bet
        wanted = last.bet if last.net == 0 else 2 * last.bet
        return int(min(wanted, rules.max_bet or limits.BET, view.chips))


_EDGE_PER_COUNT = 0.005  # about what one Hi-Lo true count is worth


class Perfect:
    """Plays by the exact EVs of the cards really unseen, and bets from the effects of removal.

    Its bets are those of `hi-lo` at the same edge: 2 from an even game, up to 12 from 1.5%.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.
    """

    counts_cards = True

    def __init__(self, rules: RulesLike) -> None:
        rules = load_rules(rules)
        self._bettor = StrategyAgent(
            _betting(rules) if rules.has_cut_card else Strategy(basic_moves(rules))
        )

    def act(self, view: View) -> int:
        """Its move in this `view`."""
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        values = view_values(view, counting=True)
        return max(values, key=values.__getitem__)

    def bet(self, view: View) -> int:
        """Its bet in this `view`, in chips."""
        return self._bettor.bet(view)


def _betting(rules: Rules) -> Strategy:
    """A count whose true count is 1 in an even game, and rises by 1 with each 0.5% of edge.

    The edge is the fresh shoe's plus (size - 1) * sum(effect * seen) / (cards unseen).
    """
    shoe = np.array(full_shoe(rules.decks))
    effects = np.array([*effects_of_removal(rules).values()])
    effects -= np.average(effects, weights=shoe)
    fresh_count = (1 + solve(rules).optimal_ev / _EDGE_PER_COUNT) / 52  # for each unseen card
    return Strategy(
        basic_moves(rules),
        bets=bets_by_count(load_system("hi-lo").ramp, COUNTS),
        tags=effects * (shoe.sum() - 1) / (52 * _EDGE_PER_COUNT) - fresh_count,
        start_count=float(fresh_count * shoe.sum()),
        keeps_count=True,
    )
