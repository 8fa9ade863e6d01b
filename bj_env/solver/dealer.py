"""The dealer's outcome probabilities, for thousands of slightly different shoes at once."""

import threading
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import always_compiled, always_inlined, int64, specialised, unsigned
from bj_env.intrinsics import STACK_FLOATS, stack_floats
from bj_env.rules import Rules
from bj_env.solver.endings import FOURSOME, LOWEST_TOTAL, OUTCOMES, PART, endings_from
from bj_env.solver.multisets import COUNTS, SIZE, UP_TO, Floats, Ints

_LANES = 4  # a batch is filled up to a multiple of this, which vector instructions take whole
_BATCH = STACK_FLOATS  # shoes at a time: few enough to stay in the processor's nearer caches
_REMOVED = np.column_stack([COUNTS, SIZE]).astype(np.uint8)  # [multiset, value or size]

# Where each kind of row starts in the scratch space.
_LEFT, _PER_ORDER, _PARTS, _ROWS = 0, 11, 33, 400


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
        listed = (total for total, chance in rules.dealer_draws.items() if chance)
        self.needs = max([16, *listed]) - up

    def chances(self, unseen: Floats, hands: Ints) -> Floats:
        """[outcome, multiset], once each of these multisets has left the shoe. They must rise.

        A total that a hand beats is worth the same to it as a bust, so it may be left at 0.
        """
        chances = np.zeros((OUTCOMES, hands[-1] + 1))
        shoes = hands if self._depletion else hands[:1]
        (parts, foursomes, most_cards), rows = self._endings, _SCRATCH.rows
        game = np.ascontiguousarray(unseen, float), self._depletion, shoes, self._bounds
        _add_chances()(parts, foursomes, most_cards, *game, chances, rows)
        if not self._depletion:
            chances[:] = chances[:, hands[:1]]
        return chances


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
    chances: Floats,
    scratch: Floats,
) -> None:
    per_order, products, total = scratch[_PER_ORDER:], scratch[_PARTS:], stack_floats()
    for start in range(0, len(hands), _BATCH):
        batch, number = hands[start : start + _BATCH], 0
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
                chances[outcome, batch[i]] = total[i]


@always_inlined
def _fill_rows(
    parts: NDArray[Any],
    most_cards: int,
    unseen: Floats,
    depletion: float,
    batch: Ints,
    rows: Floats,
) -> None:
    """For each shoe: the cards left, the chance of one order of so many, and each part's orders."""
    left, per_order, products = rows[_LEFT:], rows[_PER_ORDER:], rows[_PARTS:]
    shoes, size = _in_lanes(len(batch)), 0.0
    for card in range(10):
        size += unseen[card]
    for i in range(shoes):
        gone = _REMOVED[unsigned(batch[min(i, len(batch) - 1)])]
        for card in range(10):
            left[card, i] = unseen[card] - depletion * gone[card]
        left[10, i], products[0, i], per_order[0, i] = size - depletion * gone[10], 1, 1
    for cards in range(most_cards):
        for i in range(shoes):
            per_order[cards + 1, i] = per_order[cards, i] / max(
                left[10, i] - depletion * cards, 1.0
            )
    for number in range(1, len(parts)):
        part = parts[number]
        before, card, drawn = part.before, part.card, depletion * part.copies
        for i in range(shoes):
            products[number, i] = products[before, i] * (left[card, i] - drawn)


@always_inlined
def _add_four(four: Any, per_order: Floats, products: Floats, shoes: int, total: Any) -> None:
    weight, size = four.weight, four.size
    a, b, c, d = weight[0], weight[1], weight[2], weight[3]
    a1, b1, c1, d1 = four.low[0], four.low[1], four.low[2], four.low[3]
    a2, b2, c2, d2 = four.high[0], four.high[1], four.high[2], four.high[3]
    for i in range(shoes):
        ab = a * products[a1, i] * products[a2, i] + b * products[b1, i] * products[b2, i]
        cd = c * products[c1, i] * products[c2, i] + d * products[d1, i] * products[d2, i]
        total[i] += per_order[size, i] * (ab + cd)


@always_inlined
def _in_lanes(count: int) -> int:
    return (count + _LANES - 1) // _LANES * _LANES


_add_chances = specialised(
    _sum_endings,
    *(np.zeros(1, PART), np.zeros(1, FOURSOME), 0),
    *(np.zeros(10), 0.0, UP_TO, UP_TO, np.zeros((2, 2)), np.zeros((2, 2))),
)
