"""The multisets of cards with which the dealer can end, laid out for `dealer.py` to sum.

The chance of one is a product of falling factorials, times a weight for the orders in which he
could have drawn it and then stopped. The weights depend on the rules alone. The product has a part
for the aces and twos and a part for the rest, and many endings share each part.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import always_compiled
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints, number_of, totals

# Outcomes: the totals 16 to 21, then a blackjack. What is left over is a bust.
LOWEST_TOTAL = 16
BLACKJACK = 6
OUTCOMES = 7

_IS_LOW = np.arange(10) < 2

# A multiset: an earlier part with one more card, of which that holds `copies`. Part 0 is empty.
PART = np.dtype([("before", "u8"), ("card", "u8"), ("copies", "f8")])
# Four endings that are alike in outcome and number of cards, by their parts.
FOURSOME = np.dtype(
    [("outcome", "i8"), ("size", "u8"), ("low", "u8", 4), ("high", "u8", 4), ("weight", "f8", 4)]
)


class Endings(NamedTuple):
    parts: NDArray[Any]
    foursomes: NDArray[Any]
    most_cards: int


def draw_chances(
    hit_soft_17: bool, listed: Mapping[int, float], total: Ints, soft: NDArray[np.bool_]
) -> Floats:
    """The chance that the dealer draws to each of these hands."""
    draws = ((total < 17) | (soft & (total == 17) & hit_soft_17)).astype(np.float64)
    for listed_total, chance in listed.items():
        draws[total == listed_total] = chance
    return np.asarray(draws)


@lru_cache(maxsize=100)
def endings_from(up: int, hit_soft_17: bool, listed: Mapping[int, float]) -> Endings:
    total, soft = totals((up,))
    draws, reached = draw_chances(hit_soft_17, listed, total, soft), np.zeros(len(total))
    _count_orders(draws, WITH_CARD, reached)
    weight = reached * (1 - draws)
    ends = np.flatnonzero(weight)
    is_blackjack = (SIZE[ends] == 1) & (total[ends] == 21)
    outcomes, sizes = np.where(is_blackjack, BLACKJACK, total[ends] - LOWEST_TOTAL), SIZE[ends]
    low, high = number_of(COUNTS[ends] * _IS_LOW), number_of(COUNTS[ends] * ~_IS_LOW)
    multisets, parts = _parts(np.union1d(low, high))
    low, high = multisets.searchsorted(low), multisets.searchsorted(high)

    foursomes = []
    for outcome, size in sorted(set(zip(outcomes.tolist(), sizes.tolist(), strict=True))):
        alike = np.flatnonzero((outcomes == outcome) & (sizes == size))
        group = np.zeros(math.ceil(len(alike) / 4), FOURSOME)  # places left over weigh nothing
        group["outcome"], group["size"] = outcome, size
        for name, column in (("low", low), ("high", high), ("weight", weight[ends])):
            group[name].flat[: len(alike)] = column[alike]
        foursomes.append(group)
    return Endings(parts, np.concatenate(foursomes, dtype=FOURSOME), int(sizes.max()))


def _parts(multisets: Ints) -> tuple[Ints, NDArray[Any]]:
    """These, and those that they grow from by adding a lowest card: by number, and as parts."""
    while True:
        card = (COUNTS[multisets] > 0).argmax(axis=1)
        counts = (COUNTS[multisets] - np.eye(10, dtype=np.int64)[card]).clip(min=0)
        before = number_of(counts)
        if np.isin(before, multisets).all():
            break
        multisets = np.union1d(multisets, before)
    parts = np.zeros(len(multisets), PART)
    parts["before"], parts["card"] = multisets.searchsorted(before), card
    parts["copies"] = counts[np.arange(len(card)), card]
    return multisets, parts


@always_compiled
def _count_orders(draws: Floats, with_card: Ints, reached: Floats) -> None:
    reached[0] = 1
    for cards in range(len(draws)):
        for card in range(10):
            if 0 <= with_card[cards, card] < len(draws):
                reached[with_card[cards, card]] += reached[cards] * draws[cards]
