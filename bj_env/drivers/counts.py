"""A counter's running and true count, from the cards that it has seen."""

import math

import numpy as np

from bj_env.jit.compiling import inlined, record_type
from bj_env.kernel.state import Record, Records
from bj_env.strategy.arrays import FLOOR, NEAREST, Strategy

# The fields of a `Strategy` that count. A record of them serves as well, and is quicker to pass.
COUNTER = record_type(
    tags=("f8", 10),
    red_excess=("f8", 10),
    start_count="f8",
    ace_points="f8",
    deck_step="i8",
    rounding="i8",
    lowest_count="i8",
    highest_count="i8",
    per_deck="?",
    keeps_count="?",
)


def counter_of(strategy: Strategy) -> Records:
    return np.array([tuple(getattr(strategy, name) for name in COUNTER.names or ())], COUNTER)


@inlined
def running_count(strategy: Strategy, rules: Record, shoe: Record) -> float:
    count = strategy.start_count
    for i in range(10):
        seen = rules.full_shoe[i] - shoe.unseen[i]
        count += strategy.tags[i] * seen
        if strategy.red_excess[i]:
            count += strategy.red_excess[i] * (2 * shoe.seen_red[i] - seen)
    return count


@inlined
def count(strategy: Strategy, rules: Record, shoe: Record, to_bet: bool) -> int:
    """The true count, or the running count for an unbalanced system, as a whole number."""
    figure = running_count(strategy, rules, shoe)
    cards = 0
    for i in range(10):
        cards += shoe.unseen[i]
    if to_bet and strategy.ace_points:
        figure += strategy.ace_points * (13 * shoe.unseen[0] - cards) / 13
    if strategy.per_deck:
        step = strategy.deck_step
        estimate = cards if step == 1 else (cards + step // 2) // step * step
        figure = figure * 52 / max(estimate, step)
    if strategy.rounding == FLOOR:
        return math.floor(figure)
    whole = math.floor(abs(figure) + (0.5 if strategy.rounding == NEAREST else 0.0))
    return whole if figure > 0 else -whole


@inlined
def count_index(strategy: Strategy, rules: Record, shoe: Record, to_bet: bool) -> int:
    """Where the count lies in `strategy.counts`."""
    whole = count(strategy, rules, shoe, to_bet) if strategy.keeps_count else 0
    return min(max(whole, strategy.lowest_count), strategy.highest_count) - strategy.lowest_count


@inlined
def bet_index(strategy: Strategy, table: Record) -> int:
    return count_index(strategy, table.rules, table.shoe, True)
