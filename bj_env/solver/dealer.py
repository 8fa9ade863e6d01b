"""The dealer's outcome probabilities, for thousands of slightly different shoes at once.

The chance that the dealer ends with a given multiset of cards is a product of falling factorials,
times a weight for the orders in which he could have drawn and then stopped. The weights depend on
the rules alone. Multisets that share cards share factors, so they are visited as a tree.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import always_compiled
from bj_env.rules import Rules
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints, totals

# Outcomes: the totals 16 to 21, then a blackjack. What is left over is a bust.
LOWEST_TOTAL = 16
BLACKJACK = 6
OUTCOMES = 7

_BATCH = 128  # shoes at a time: few enough to stay in the processor's nearest cache
_DEEPEST = 22
_REMOVED = np.ascontiguousarray(
    np.vstack([COUNTS.T, SIZE]), np.float64
)  # [value or size, multiset]


class _Tree(NamedTuple):
    """The dealer's multisets, depth first. Each adds one card to the last one less deep."""

    depth: Ints
    card: Ints  # the added card's value less 1
    copies: Ints  # of that value drawn before it
    outcome: Ints
    weight: Floats  # 0 where he cannot stop


def outcome_chances(rules: Rules, up: int, unseen: Floats, count: int) -> Floats:
    """[outcome, multiset]: the chances once each of the first `count` multisets has left."""
    if rules.is_infinite and count > 1:
        return np.repeat(outcome_chances(rules, up, unseen, 1), count, axis=1)
    chances = np.zeros((OUTCOMES, count))
    scratch = np.ones((2, _DEEPEST, _BATCH))
    depletion = 0.0 if rules.is_infinite else 1.0
    tree = _tree(rules.hit_soft_17, tuple(rules.dealer_draws.items()), up)
    _add_chances(tree, unseen, float(unseen.sum()), depletion, _REMOVED, chances, scratch)
    return chances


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
def _tree(hit_soft_17: bool, chances: tuple[tuple[int, float], ...], up: int) -> _Tree:
    total, soft = totals((up,))
    draws = draw_chances(hit_soft_17, dict(chances), total, soft)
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
    return _Tree(SIZE[nodes], card, COUNTS[nodes, card] - 1, outcome, weight[nodes])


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
    size: float,
    depletion: float,
    removed: Floats,
    chances: Floats,
    scratch: Floats,
) -> None:
    products, per_card = scratch[0], scratch[1]  # [depth, shoe in the batch]
    for start in range(0, chances.shape[1], _BATCH):
        shoes = min(_BATCH, chances.shape[1] - start)
        for depth in range(1, _DEEPEST):
            gone, share = removed[10, start:], per_card[depth]
            for i in range(shoes):
                share[i] = 1 / max(size - depletion * (gone[i] + depth - 1), 1.0)
        for node in range(len(tree.depth)):
            depth, card, weight = tree.depth[node], tree.card[node], tree.weight[node]
            before, product, share = products[depth - 1], products[depth], per_card[depth]
            gone, left = removed[card, start:], unseen[card] - depletion * tree.copies[node]
            for i in range(shoes):
                product[i] = before[i] * (left - depletion * gone[i]) * share[i]
            if weight:
                chance = chances[tree.outcome[node], start:]
                for i in range(shoes):
                    chance[i] += weight * product[i]
