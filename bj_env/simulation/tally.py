"""The sums that a run keeps. They take the same room however long it is."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from bj_env.counting import load_system
from bj_env.counting.system import Counts
from bj_env.drivers.accumulators import (
    COUNT_COLUMNS,
    FINAL_HAND,
    FREE_AT_COUNT,
    LUCK_COLUMNS,
    ROUNDS,
    Accumulators,
    Totals,
)
from bj_env.drivers.luck import PILE
from bj_env.drivers.runs import WITH_RESULT
from bj_env.jit.compiling import entry_point
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.rules.decisions import FALLBACK
from bj_env.strategy.arrays import COUNTS, Strategy
from bj_env.strategy.baselines import NO_BASELINES

COLUMNS = LUCK_COLUMNS + 6
# Columns after the kernel's: basic strategy on the same shoes, and the EV given up.
BASIC_ROUNDS, BASIC_NET, BASIC_FREE_NET, GIVEN_UP = range(WITH_RESULT + 1, COLUMNS)

NO_HANDS = np.zeros(0, FINAL_HAND)
NO_CHIPS = np.zeros(0)

Slopes = dict[int, float]  # a figure's derivative by each column's sum


@lru_cache(maxsize=64)
def hi_lo_count(rules: Rules) -> Strategy:
    """The count that logs show, and by which the rounds of a player without one are sorted."""
    return load_system("hi-lo").counting(rules, FALLBACK)


@dataclass
class Tally:
    counts: Counts = field(default_factory=lambda: COUNTS)  # that its rounds are sorted by
    shoes: int = 0
    sums: Totals = field(default_factory=lambda: np.zeros(COLUMNS))
    # Products of each shoe's totals. Shoes are independent, and rounds within one are not.
    products: Totals = field(default_factory=lambda: np.zeros((COLUMNS, COLUMNS)))
    fourth_powers: Totals = field(default_factory=lambda: np.zeros(COLUMNS))
    by_count: Totals = field(init=False)
    free_by_count: Records = field(init=False)
    by_shoe: tuple[Totals, ...] = ()  # [shoe, rounds or luck-free net] of each chunk, if asked for

    def __post_init__(self) -> None:
        self.by_count = np.zeros((len(self.counts), COUNT_COLUMNS))
        self.free_by_count = np.zeros(len(self.counts), FREE_AT_COUNT)

    @property
    def rounds(self) -> int:
        return int(self.sums[ROUNDS])

    def accumulators(
        self,
        shoes: Totals,
        baselines: Records = NO_BASELINES,
        hands: Records = NO_HANDS,
        chips: Totals = NO_CHIPS,
    ) -> Accumulators:
        pile = np.zeros(1, PILE)
        return Accumulators(shoes, self.by_count, hands, chips, baselines, pile, self.free_by_count)

    def add_shoes(self, shoes: Totals) -> None:
        self.shoes += _add_shoes(shoes, self.sums, self.products, self.fourth_powers)

    def plus(self, other: "Tally") -> "Tally":
        total = Tally(
            self.counts,
            self.shoes + other.shoes,
            self.sums + other.sums,
            self.products + other.products,
            self.fourth_powers + other.fourth_powers,
            self.by_shoe + other.by_shoe,
        )
        total.by_count = self.by_count + other.by_count
        for name in FREE_AT_COUNT.names or ():
            if not name.startswith("last"):
                total.free_by_count[name] = self.free_by_count[name] + other.free_by_count[name]
        return total

    def standard_error(self, gradient: Slopes) -> float | None:
        """Of a ratio of sums whose derivatives by column are `gradient` (the delta method)."""
        if self.shoes < 2:
            return None
        slopes = np.zeros(COLUMNS)
        products = self.products + np.tril(self.products, -1).T
        slopes[list(gradient)] = list(gradient.values())
        variance = slopes @ products @ slopes * self.shoes / (self.shoes - 1)
        rounding = 1e-12 * (np.abs(slopes) @ np.abs(products) @ np.abs(slopes))
        return float(np.sqrt(variance)) if variance > rounding else 0.0

    def effective_shoes(self, gradient: Slopes) -> float:
        """The effective sample size, in shoes. It is small if a few shoes outweigh all."""
        varying = [column for column in gradient if self.fourth_powers[column]]
        counts = (self.products[c, c] ** 2 / self.fourth_powers[c] for c in varying)
        return float(min(counts, default=self.shoes))


@entry_point
def _add_shoes(shoes: Totals, sums: Totals, products: Totals, fourth_powers: Totals) -> int:
    """Not a matrix product, whose rounding would depend on the machine's BLAS and its threads."""
    for number in range(len(shoes)):
        shoe = shoes[number]
        if not shoe[ROUNDS]:
            return number
        for i in range(len(shoe)):
            if shoe[i]:
                sums[i] += shoe[i]
                fourth_powers[i] += shoe[i] ** 4
                for j in range(i + 1):  # they are symmetric, so the lower half is enough
                    products[i, j] += shoe[i] * shoe[j]
    return len(shoes)
