"""Players that follow a fixed recipe."""

import dataclasses

import numpy as np

from bj_env.actions import HIT, STAND
from bj_env.counting import CountingSystem
from bj_env.counting.ramps import bets_by_count, parse_count, ramp_in_minimum_bets
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.situations import ROW, ROW_IS_SOFT, ROW_TOTAL, SITUATIONS, made_legal
from bj_env.strategy import AT_RANDOM, COUNTS, Strategy
from bj_env.table import Agent, StrategyAgent
from bj_env.toolkit import basic_moves, strategy_of

_OF_A_SYSTEM = ("deck_estimate", "rounding", "ace_side_count")


def random_player(seed: int | None = None) -> StrategyAgent:
    """Any legal move, each as likely as the next."""
    return StrategyAgent(Strategy(np.full(SITUATIONS, AT_RANDOM, np.uint8)), seed)


def dealer_player(rules: Rules) -> StrategyAgent:
    """Draws as the dealer does. Where he draws by chance, it does what he does more often."""
    total = ROW_TOTAL[ROW]
    hits = (total < 17) | (rules.hit_soft_17 & ROW_IS_SOFT[ROW] & (total == 17))
    for listed, chance in rules.dealer_draws.items():
        hits[total == listed] = chance > 0.5
    return StrategyAgent(Strategy(made_legal(np.where(hits, HIT, STAND))))


def basic_player(rules: Rules) -> StrategyAgent:
    return StrategyAgent(Strategy(basic_moves(rules)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Habits:
    """What a counter does differently from its system. None changes nothing."""

    ramp: object = None
    sit_out_below: int | None = None
    two_hands_from: int | None = None
    leave_below: int | None = None
    deck_estimate: str | None = None
    rounding: str | None = None
    ace_side_count: float | None = None

    def for_system(self, system: CountingSystem) -> CountingSystem:
        """A system's indices depend on these, so they are set before it is made a player."""
        changes = {
            key: getattr(self, key) for key in _OF_A_SYSTEM if getattr(self, key) is not None
        }
        return dataclasses.replace(system, **changes)

    def for_agent(self, agent: Agent, rules: Rules, *, is_a_system: bool) -> Agent:
        if self == Habits():
            return agent
        strategy = strategy_of(agent)
        needs_a_system = any(getattr(self, key) is not None for key in _OF_A_SYSTEM)
        if strategy is None or not strategy.keeps_count or (needs_a_system and not is_a_system):
            raise InputError("A counter's bets and habits need a counting system, such as hi-lo.")
        bets = strategy.bets.copy()
        if self.ramp is not None:
            bets = bets_by_count(ramp_in_minimum_bets(self.ramp, rules.min_bet))
        if self.sit_out_below is not None:
            bets[parse_count(self.sit_out_below) > COUNTS] = 0
        if self.two_hands_from is not None:
            strategy = strategy._replace(two_hands_from=parse_count(self.two_hands_from))
        if self.leave_below is not None:
            strategy = strategy._replace(leaves_below=parse_count(self.leave_below))
        return StrategyAgent(strategy._replace(bets=bets))
