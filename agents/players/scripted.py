"""Players that follow a fixed recipe."""

import numpy as np

from bj_env.actions import HIT, STAND
from bj_env.counting import parse_ramp
from bj_env.counting.ramps import bets_by_count, parse_count
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.situations import ROW, ROW_IS_SOFT, ROW_TOTAL, SITUATIONS, made_legal
from bj_env.strategy import AT_RANDOM, COUNTS, Strategy
from bj_env.table import Agent, StrategyAgent
from bj_env.toolkit import basic_moves, strategy_of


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


def with_bets(agent: Agent, ramp: object = None, sit_out_below: int | None = None) -> Agent:
    """A counter with another ramp, or one that sits out the counts below a number."""
    if ramp is None and sit_out_below is None:
        return agent
    strategy = strategy_of(agent)
    if strategy is None or not strategy.keeps_count:
        raise InputError("A ramp and sitting out need a counting system, such as hi-lo.")
    bets = strategy.bets.copy() if ramp is None else bets_by_count(parse_ramp(ramp))
    if sit_out_below is not None:
        bets[parse_count(sit_out_below) > COUNTS] = 0
    return StrategyAgent(strategy._replace(bets=bets))
