"""The dealer's outcome probabilities, for thousands of slightly different shoes at once.

An *ending* is a multiset of cards with which he can stop.
The probability of one is a product of falling factorials, times a weight for the orders in which he
could have drawn it and then stopped. The weights depend on the rules alone. The product has a part
for the aces and twos and a part for the rest, and many endings share each part.
"""

import math
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.compiling import (
    STACK_FLOATS,
    always_compiled,
    always_inlined,
    int64,
    specialised,
    stack_floats,
    unsigned,
)
from bj_env.rules import Rules
from bj_env.solver.multisets import (
    CARDS_IN,
    SIZE,
    UP_TO,
    WITH_CARD,
    Floats,
    Ints,
    number_of,
    totals,
)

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


def draw_probabilities(
    hit_soft_17: bool, listed: Mapping[int, float], total: Ints, soft: NDArray[np.bool_]
) -> Floats:
    """The probability that the dealer draws to each of these hands."""
    draws = ((total < 17) | (soft & (total == 17) & hit_soft_17)).astype(np.float64)
    for listed_total, probability in listed.items():
        draws[total == listed_total] = probability
    return np.asarray(draws)


@lru_cache(maxsize=100)
def endings_from(up: int, hit_soft_17: bool, listed: Mapping[int, float]) -> Endings:
    total, soft = totals((up,))
    draws = draw_probabilities(hit_soft_17, listed, total, soft)
    reached = np.zeros(len(total))
    _count_orders(draws, WITH_CARD, reached)
    weight = reached * (1 - draws)
    ends = np.flatnonzero(weight)
    is_blackjack = (SIZE[ends] == 1) & (total[ends] == 21)
    outcomes = np.where(is_blackjack, BLACKJACK, total[ends] - LOWEST_TOTAL)
    sizes = SIZE[ends]
    low = number_of(CARDS_IN[ends] * _IS_LOW)
    high = number_of(CARDS_IN[ends] * ~_IS_LOW)
    multisets, parts = _parts(np.union1d(low, high))
    low = multisets.searchsorted(low)
    high = multisets.searchsorted(high)

    foursomes = []
    for outcome, size in sorted(set(zip(outcomes.tolist(), sizes.tolist(), strict=True))):
        alike = np.flatnonzero((outcomes == outcome) & (sizes == size))
        group = np.zeros(math.ceil(len(alike) / 4), FOURSOME)  # places left over weigh nothing
        group["outcome"] = outcome
        group["size"] = size
        for name, column in (("low", low), ("high", high), ("weight", weight[ends])):
            group[name].flat[: len(alike)] = column[alike]
        foursomes.append(group)
    return Endings(parts, np.concatenate(foursomes, dtype=FOURSOME), int(sizes.max()))


def _parts(multisets: Ints) -> tuple[Ints, NDArray[Any]]:
    """These, and those that they grow from by adding a lowest card: by number, and as parts."""
    while True:
        card = (CARDS_IN[multisets] > 0).argmax(axis=1)
        counts = (CARDS_IN[multisets] - np.eye(10, dtype=np.int64)[card]).clip(min=0)
        before = number_of(counts)
        if np.isin(before, multisets).all():
            break
        multisets = np.union1d(multisets, before)
    parts = np.zeros(len(multisets), PART)
    parts["before"] = multisets.searchsorted(before)
    parts["card"] = card
    parts["copies"] = counts[np.arange(len(card)), card]
    return multisets, parts


@always_compiled
def _count_orders(draws: Floats, with_card: Ints, reached: Floats) -> None:
    reached[0] = 1
    for cards in range(len(draws)):
        for card in range(10):
            if 0 <= with_card[cards, card] < len(draws):
                reached[with_card[cards, card]] += reached[cards] * draws[cards]


_LANES = 4  # a batch is filled up to a multiple of this, which vector instructions take whole
_BATCH = STACK_FLOATS  # shoes at a time: few enough to stay in the processor's nearer caches
_REMOVED = np.column_stack([CARDS_IN, SIZE]).astype(np.uint8)  # [multiset, value or size]

# Where each kind of row starts in the scratch space.
_LEFT = 0
_PER_ORDER = 11
_PARTS = 33
_ROWS = 400


class _Scratch(threading.local):
    def __init__(self) -> None:
        room = np.zeros(_ROWS * _BATCH + 8)
        start = -room.ctypes.data // 8 % 8  # vectors load faster from whole cache lines
        self.rows = room[start : start + _ROWS * _BATCH].reshape(_ROWS, _BATCH)


_SCRATCH = _Scratch()


class Dealer:
    """He shows `up`, against the hands that can be drawn to a `hard_total`."""

    def __init__(self, rules: Rules, up: int, hard_total: int = 0) -> None:
        self._endings = endings_from(up, rules.hit_soft_17, rules.dealer_draws)
        self._depletion = 0.0 if rules.is_infinite else 1.0
        self._bounds = _bounds(hard_total)
        # He can use cards worth this much and still draw.
        listed = (total for total, probability in rules.dealer_draws.items() if probability)
        self.needs = max([16, *listed]) - up

    def probabilities(self, unseen: Floats, hands: Ints, *, is_rough: bool = False) -> Floats:
        """[outcome, multiset], once each of these multisets has left the shoe. They must rise.

        A total that a hand beats is worth the same to it as a bust, so it may be left at 0.
        If it `is_rough`, the first multiset's probabilities serve for all, which is many times
        faster.
        """
        probabilities = np.zeros((OUTCOMES, hands[-1] + 1))
        are_alike = is_rough or not self._depletion
        shoes = hands[:1] if are_alike else hands
        parts, foursomes, most_cards = self._endings
        rows = _SCRATCH.rows
        game = np.ascontiguousarray(unseen, float), self._depletion, shoes, self._bounds
        _add_probabilities()(parts, foursomes, most_cards, *game, probabilities, rows)
        if are_alike:
            probabilities[:] = probabilities[:, hands[:1]]
        return probabilities


@lru_cache
def _bounds(hard_total: int) -> Ints:
    """[outcome]: the multisets from this one on make a hand that beats it."""
    room = np.append(np.arange(LOWEST_TOTAL, 22), 21) - hard_total
    return np.where(room < 0, 0, UP_TO[room.clip(min=0)])


@always_compiled
def _sum_endings(
    parts: NDArray[Any],
    foursomes: NDArray[Any],
    most_cards: int,
    unseen: Floats,
    depletion: float,
    hands: Ints,
    bounds: Ints,
    probabilities: Floats,
    scratch: Floats,
) -> None:
    per_order = scratch[_PER_ORDER:]
    products = scratch[_PARTS:]
    total = stack_floats()
    for start in range(0, len(hands), _BATCH):
        batch = hands[start : start + _BATCH]
        number = 0
        _fill_rows(parts, most_cards, unseen, depletion, batch, scratch)
        for outcome in range(OUTCOMES):
            wanted = int64(0)
            for hand in batch:
                wanted += hand < bounds[outcome]
            for i in range(_BATCH):
                total[i] = 0.0
            while number < len(foursomes) and foursomes[number].outcome == outcome:
                if wanted:
                    _add_four(foursomes[number], per_order, products, _in_lanes(wanted), total)
                number += 1
            for i in range(wanted):
                probabilities[outcome, batch[i]] = total[i]


@always_inlined
def _fill_rows(
    parts: NDArray[Any],
    most_cards: int,
    unseen: Floats,
    depletion: float,
    batch: Ints,
    rows: Floats,
) -> None:
    """For each shoe: the cards left, the probability of one order of so many, and each part's
    orders.
    """
    left = rows[_LEFT:]
    per_order = rows[_PER_ORDER:]
    products = rows[_PARTS:]
    shoes = _in_lanes(len(batch))
    size = 0.0
    for card in range(10):
        size += unseen[card]
    for i in range(shoes):
        gone = _REMOVED[unsigned(batch[min(i, len(batch) - 1)])]
        for card in range(10):
            left[card, i] = unseen[card] - depletion * gone[card]
        left[10, i] = size - depletion * gone[10]
        products[0, i] = 1
        per_order[0, i] = 1
    for cards in range(most_cards):
        for i in range(shoes):
            per_order[cards + 1, i] = per_order[cards, i] / max(
                left[10, i] - depletion * cards, 1.0
            )
    for number in range(1, len(parts)):
        part = parts[number]
        before = part.before
        card = part.card
        drawn = depletion * part.copies
        for i in range(shoes):
            products[number, i] = products[before, i] * (left[card, i] - drawn)


@always_inlined
def _add_four(four: Any, per_order: Floats, products: Floats, shoes: int, total: Any) -> None:
    weight = four.weight
    size = four.size
    a = weight[0]
    b = weight[1]
    c = weight[2]
    d = weight[3]
    a1 = four.low[0]
    b1 = four.low[1]
    c1 = four.low[2]
    d1 = four.low[3]
    a2 = four.high[0]
    b2 = four.high[1]
    c2 = four.high[2]
    d2 = four.high[3]
    for i in range(shoes):
        ab = a * products[a1, i] * products[a2, i] + b * products[b1, i] * products[b2, i]
        cd = c * products[c1, i] * products[c2, i] + d * products[d1, i] * products[d2, i]
        total[i] += per_order[size, i] * (ab + cd)


@always_inlined
def _in_lanes(count: int) -> int:
    return (count + _LANES - 1) // _LANES * _LANES


_add_probabilities = specialised(
    _sum_endings,
    *(np.zeros(1, PART), np.zeros(1, FOURSOME), 0),
    *(np.zeros(10), 0.0, UP_TO, UP_TO, np.zeros((2, 2)), np.zeros((2, 2))),
)
