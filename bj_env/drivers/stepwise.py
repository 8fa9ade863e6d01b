"""The kernel one step at a time, for players who decide in Python. `tables` holds one table."""

from typing import NamedTuple

import numpy as np

from bj_env.drivers import accumulators, luck, strategies
from bj_env.drivers.counts import COUNTER, count, running_count
from bj_env.jit.compiling import entry_point, env_step, specialised
from bj_env.kernel import legality
from bj_env.kernel.round import advance
from bj_env.kernel.shoe import shuffle_is_due
from bj_env.kernel.state import RULES, TABLE, Records
from bj_env.rules.actions import DOUBLE, HIT, SPLIT
from bj_env.strategy.arrays import Strategy
from bj_env.strategy.baselines import NO_BASELINES

ByValue = tuple[float, ...]


class _Seen(NamedTuple):
    """What a count needs of a shoe."""

    unseen: tuple[int, ...]
    seen_red: ByValue


@entry_point
def step(tables: Records, action: int) -> None:
    """DEAL, or make a legal move."""
    advance(tables[0], action)


@entry_point
def needs_shuffle(tables: Records) -> bool:
    return shuffle_is_due(tables[0])


@entry_point
def why_not(tables: Records, action: int) -> int:
    table = tables[0]
    hand = table.hands[table.active]
    if action == HIT:
        return legality.why_not_hit(table, hand)
    if action == DOUBLE:
        return legality.why_not_double(table, hand)
    if action == SPLIT:
        return legality.why_not_split(table, hand)
    return legality.why_not_surrender(table, hand)


@entry_point
def move_for_shoe(
    strategy: Strategy, entry: int, rules: Records, unseen: tuple[int, ...], seen_red: ByValue
) -> int:
    return strategies.move_for_shoe(strategy, entry, rules[0], _Seen(unseen, seen_red))


@env_step
def _counts(
    counter: Records, rules: Records, unseen: tuple[int, ...], seen_red: ByValue
) -> tuple[float, int, int]:
    """The running count, the count to play by, and the count to bet by."""
    seen = _Seen(unseen, seen_red)
    return (
        running_count(counter[0], rules[0], seen),
        count(counter[0], rules[0], seen, False),
        count(counter[0], rules[0], seen, True),
    )


@env_step
def _placeable_bet(rules: Records, units: float, chips: int) -> int:
    return strategies.placeable_bet(rules[0], units, chips)


counts = specialised(_counts, np.zeros(1, COUNTER), np.zeros(1, RULES), (0,) * 10, (0.0,) * 10)
placeable_bet = specialised(_placeable_bet, np.zeros(1, RULES), 0.0, 0)


@entry_point
def _round_luck(tables: Records, seat: int, baselines: Records, pile: Records) -> float:
    return luck.round_luck(tables[0], seat, baselines, pile[0])[0]


round_luck = specialised(_round_luck, np.zeros(1, TABLE), 0, NO_BASELINES, np.zeros(1, luck.PILE))


@entry_point
def log_hands(tables: Records, seat: int, at_count: int, hands: Records, logged: int) -> int:
    return accumulators.log_hands(tables[0], seat, at_count, hands, logged)
