"""The sums that a run keeps. They take the same room however long it is."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.compiling import entry_point
from bj_env.counting import load_system
from bj_env.kernel.bulk import COUNT_COLUMNS, FINAL_HAND, ROUNDS, SHOE_COLUMNS, Totals
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.situations import FALLBACK
from bj_env.strategy import COUNTS, Strategy

# Columns after the kernel's: basic strategy on the same shoes, and the EV given up.
BASIC_ROUNDS, BASIC_NET, GIVEN_UP = range(SHOE_COLUMNS, SHOE_COLUMNS + 3)
COLUMNS = SHOE_COLUMNS + 3


NO_HANDS = np.zeros(0, FINAL_HAND)


class Accounts(NamedTuple):
    """Where play is written down, as `bulk.play_shoes` describes."""

    shoes: Totals
    by_count: Totals
    hands: Records = NO_HANDS
    chips: Totals = np.zeros(0)


@lru_cache(maxsize=64)
def hi_lo_count(rules: Rules) -> Strategy:
    """The count that logs show, and by which the rounds of a player without one are sorted."""
    return load_system("hi-lo").counting(rules, FALLBACK)


@dataclass
class Tally:
    shoes: int = 0
    sums: Totals = field(default_factory=lambda: np.zeros(COLUMNS))
    # Products of each shoe's totals. Shoes are independent, and rounds within one are not.
    products: Totals = field(default_factory=lambda: np.zeros((COLUMNS, COLUMNS)))
    by_count: Totals = field(default_factory=lambda: np.zeros((len(COUNTS), COUNT_COLUMNS)))

    @property
    def rounds(self) -> int:
        return int(self.sums[ROUNDS])

    def add_shoes(self, shoes: Totals) -> None:
        self.shoes += _add_shoes(shoes, self.sums, self.products)

    def add(self, other: "Tally") -> None:
        self.shoes, self.sums, self.products, self.by_count = (
            self.shoes + other.shoes,
            self.sums + other.sums,
            self.products + other.products,
            self.by_count + other.by_count,
        )

    def standard_error(self, gradient: dict[int, float]) -> float | None:
        """Of a ratio of sums whose derivatives by column are `gradient` (the delta method)."""
        if self.shoes < 2:
            return None
        slopes = np.zeros(COLUMNS)
        slopes[list(gradient)] = list(gradient.values())
        variance = slopes @ self.products @ slopes * self.shoes / (self.shoes - 1)
        rounding = 1e-12 * (np.abs(slopes) @ np.abs(self.products) @ np.abs(slopes))
        return float(np.sqrt(variance)) if variance > rounding else 0.0


@entry_point
def _add_shoes(shoes: Totals, sums: Totals, products: Totals) -> int:
    """Not a matrix product, whose rounding would depend on the machine's BLAS and its threads."""
    for number in range(len(shoes)):
        shoe = shoes[number]
        if not shoe[ROUNDS]:
            return number
        for i in range(len(shoe)):
            sums[i] += shoe[i]
            for j in range(len(shoe)):
                products[i, j] += shoe[i] * shoe[j]
    return len(shoes)
