"""The dealer's outcome probabilities, for thousands of slightly different shoes at once.

The chance that the dealer ends with a given multiset of cards is a product of falling factorials,
times a weight for the orders in which he could have drawn and then stopped. The weights depend on
the rules alone. Multisets that share cards share factors, so they are visited as a tree.
"""

import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import always_compiled, unsigned
from bj_env.rules import Rules
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints, totals

# Outcomes: the totals 16 to 21, then a blackjack. What is left over is a bust.
LOWEST_TOTAL = 16
BLACKJACK = 6
OUTCOMES = 7

_LANES = 8  # a batch is filled up to a multiple of this, which vector instructions take whole
_BATCH = 64  # shoes at a time: few enough to stay in the processor's nearest cache
_DEEPEST = 22
# [value or size, multiset]
_REMOVED = np.pad(np.vstack([COUNTS.T, SIZE]), ((0, 0), (0, _LANES))).astype(float, order="C")


class _Scratch(threading.local):
    def __init__(self) -> None:
        size = 4 * _DEEPEST * _BATCH
        room = np.zeros(size + _LANES)
        start = -room.ctypes.data // 8 % _LANES  # vectors load faster from whole cache lines
        self.rows = room[start : start + size].reshape(4, _DEEPEST, _BATCH)


_SCRATCH = _Scratch()


class _Tree(NamedTuple):
    """The dealer's multisets, depth first. Each adds one card to the last one less deep."""

    depth: Ints
    card: Ints  # the added card's value less 1
    copies: Ints  # of that value drawn before it
    outcome: Ints
    weight: Floats  # 0 where he cannot stop
    is_leaf: NDArray[np.bool_]
    deepest: int


def outcome_chances(
    rules: Rules, up: int, unseen: Floats, count: int, known: Floats | None = None
) -> Floats:
    """[outcome, multiset]: the chances once each of the first `count` multisets has left.

    Those of the first few may be `known` already.
    """
    if rules.is_infinite and count > 1:
        return np.repeat(outcome_chances(rules, up, unseen, 1), count, axis=1)
    chances, first = np.empty((OUTCOMES, count)), 0
    if known is not None:
        first = known.shape[1]
        chances[:, :first] = known
    depletion = 0.0 if rules.is_infinite else 1.0
    tree = _tree(rules.hit_soft_17, rules.dealer_draws, up)
    _add_chances(tree, unseen, depletion, _REMOVED, first, chances, _SCRATCH.rows)
    return chances


@lru_cache(maxsize=64)
def highest_drawing_total(rules: Rules) -> int:
    """The highest hard total on which the dealer might draw."""
    return max([16, *(total for total, chance in rules.dealer_draws.items() if chance)])


def draw_chances(
    hit_soft_17: bool, listed: Mapping[int, float], total: Ints, soft: NDArray[np.bool_]
) -> Floats:
    """The chance that the dealer draws to each of these hands."""
    draws = ((total < 17) | (soft & (total == 17) & hit_soft_17)).astype(np.float64)
    for listed_total, chance in listed.items():
        draws[total == listed_total] = chance
    return np.asarray(draws)


@lru_cache(maxsize=100)
def _tree(hit_soft_17: bool, chances: Mapping[int, float], up: int) -> _Tree:
    total, soft = totals((up,))
    draws = draw_chances(hit_soft_17, chances, total, soft)
    reached = np.zeros(len(total))
    _count_orders(draws, WITH_CARD, reached)
    weight = reached * (1 - draws)

    # A multiset's parent lacks its lowest card, so sorting by the high cards is depth first.
    endings = np.flatnonzero(weight)
    is_needed = np.zeros(len(total), bool)
    _mark_ancestors(endings, COUNTS, WITH_CARD, is_needed)
    nodes = np.flatnonzero(is_needed)
    nodes = nodes[np.lexsort(COUNTS[nodes].T)]
    card = (COUNTS[nodes] > 0).argmax(axis=1)
    is_blackjack = (SIZE[nodes] == 1) & (total[nodes] == 21)
    outcome = np.where(is_blackjack, BLACKJACK, total[nodes] - LOWEST_TOTAL)
    depth = SIZE[nodes]
    copies, is_leaf = COUNTS[nodes, card] - 1, np.diff(depth, append=0) <= 0
    return _Tree(depth, card, copies, outcome, weight[nodes], is_leaf, int(depth.max()))


@always_compiled
def _count_orders(draws: Floats, with_card: Ints, reached: Floats) -> None:
    reached[0] = 1
    for cards in range(len(draws)):
        for card in range(10):
            if 0 <= with_card[cards, card] < len(draws):
                reached[with_card[cards, card]] += reached[cards] * draws[cards]


@always_compiled
def _mark_ancestors(endings: Ints, counts: Ints, with_card: Ints, is_needed: Ints) -> None:
    for ending in endings:
        cards = 0
        for card in range(9, -1, -1):
            for _ in range(counts[ending, card]):
                cards = with_card[cards, card]
                is_needed[cards] = True


@always_compiled
def _add_chances(
    tree: _Tree,
    unseen: Floats,
    depletion: float,
    removed: Floats,
    first: int,
    chances: Floats,
    scratch: Floats,
) -> None:
    # Each is [depth, card or outcome; shoe in the batch].
    products, per_order, left, sums = scratch[0], scratch[1], scratch[2], scratch[3]
    size = 0.0
    for card in range(10):
        size += unseen[card]
    for start in range(first, chances.shape[1], _BATCH):
        wanted = min(_BATCH, chances.shape[1] - start)
        shoes = wanted if wanted < 3 else -(-wanted // _LANES) * _LANES
        for i in range(shoes):
            products[0, i] = per_order[0, i] = 1
        for card in range(10):
            gone = removed[card, start:]
            for i in range(shoes):
                left[card, i], sums[card, i] = unseen[card] - depletion * gone[i], 0
        for depth in range(1, tree.deepest + 1):
            gone = removed[10, start:]
            for i in range(shoes):
                cards = max(size - depletion * (gone[i] + depth - 1), 1.0)
                per_order[depth, i] = per_order[depth - 1, i] / cards
        for node in range(len(tree.depth)):
            depth, card = unsigned(tree.depth[node]), unsigned(tree.card[node])
            before, outcome = unsigned(depth - 1), unsigned(tree.outcome[node])
            drawn, weight = depletion * tree.copies[node], tree.weight[node]
            if tree.is_leaf[node]:
                for i in range(shoes):
                    product = products[before, i] * (left[card, i] - drawn)
                    sums[outcome, i] += weight * product * per_order[depth, i]
                continue
            for i in range(shoes):
                products[depth, i] = products[before, i] * (left[card, i] - drawn)
            for i in range(shoes if weight else 0):
                sums[outcome, i] += weight * products[depth, i] * per_order[depth, i]
        for outcome in range(OUTCOMES):
            for i in range(wanted):
                chances[outcome, start + i] = sums[outcome, i]
