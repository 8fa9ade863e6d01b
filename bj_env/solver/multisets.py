"""Every multiset of card values that adds up to 21 or less, in order of that sum.

So the cards that a hand of hard total t can still draw without busting are the first
`UP_TO[21 - t]` of them, and one more card always leads to a later one.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.arrays import read_only

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_CARD_VALUES = np.arange(1, 11)
_DIGITS = 23 ** np.arange(10)  # a multiset as one number, with a digit for each value


def _enumerate() -> Ints:
    counts = np.zeros((1, 10), np.int64)
    for value in range(10, 0, -1):
        one = value == _CARD_VALUES
        counts = np.concatenate([counts + copies * one for copies in range(21 // value + 1)])
        counts = counts[counts @ _CARD_VALUES <= 21]
    return counts[np.argsort(counts @ _CARD_VALUES, kind="stable")]


def number_of(counts: Ints) -> Ints:
    """Of each multiset, given as [..., value - 1]."""
    return np.asarray(_BY_KEY[_KEYS.searchsorted(counts @ _DIGITS).clip(max=len(_KEYS) - 1)])


CARDS_IN = _enumerate()  # [multiset, value - 1]
HARD = CARDS_IN @ _CARD_VALUES
SIZE = CARDS_IN.sum(axis=1)
UP_TO = np.searchsorted(HARD, np.arange(22), side="right")
_BY_KEY = np.argsort(CARDS_IN @ _DIGITS)
_KEYS = CARDS_IN[_BY_KEY] @ _DIGITS
# [multiset, value - 1]; -1 past 21
WITH_CARD = np.where(
    HARD[:, None] + _CARD_VALUES <= 21,
    number_of(CARDS_IN[:, None] + np.eye(10, dtype=np.int64)),
    -1,
)


def totals(first_cards: tuple[int, ...]) -> tuple[Ints, NDArray[np.bool_]]:
    """The total and softness of these cards with each multiset that does not bust them."""
    return totals_from(sum(first_cards), 1 in first_cards)


@cache
def totals_from(hard_total: int, has_ace: bool) -> tuple[Ints, NDArray[np.bool_]]:
    count = UP_TO[21 - hard_total]
    hard = HARD[:count] + hard_total
    soft = ((CARDS_IN[:count, 0] > 0) | has_ace) & (hard <= 11)
    return read_only(hard + 10 * soft), read_only(soft)
