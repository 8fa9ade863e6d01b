"""A way to play and bet, as plain arrays that the kernel can follow by itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import INSURE, MOVES, SPLIT
from bj_env.situations import CELL, CELLS, MASKS, ROW, ROW_UNPAIRED, SITUATIONS, UP, Moves

# Besides an action, an entry of `Strategy.moves` may say how to find one.
AT_RANDOM, BY_COUNT, BY_WEIGHTS = range(MOVES, MOVES + 3)

COUNTS = np.arange(-limits.COUNT, limits.COUNT + 1)


def _value_slots() -> NDArray[np.uint16]:
    cells = np.repeat((ROW_UNPAIRED[ROW] * 10 + UP - 1)[:, None], MOVES, axis=1)
    cells[:, SPLIT] = CELL
    cells[:, INSURE:] = 0
    return np.asarray(cells * MOVES + np.arange(MOVES), np.uint16)


# Where a learner keeps its estimate of each [situation, move]. Situations with the same total and
# up card share one, which is learnt many times faster than one for each.
VALUE_SLOT = _value_slots()
VALUE_SLOTS = CELLS * MOVES


class Strategy(NamedTuple):
    moves: Moves  # [situation]
    moves_by_count: NDArray[np.uint8] = np.zeros((0, SITUATIONS), np.uint8)  # [count, situation]
    weights: NDArray[np.float64] = np.zeros((0, 10))  # [value slot, card value]: value per card
    bets: NDArray[np.int64] = np.ones(len(COUNTS), np.int64)  # [count], in minimum bets
    tags: NDArray[np.float64] = np.zeros(10)  # [card value]
    start_count: float = 0.0  # the running count of a fresh shoe
    per_deck: bool = True  # whether the count is a true count, or else the running count
    keeps_count: bool = False

    @property
    def spreads_bets(self) -> bool:
        return bool((self.bets != 1).any())

    @property
    def reads_the_shoe(self) -> bool:
        return self.spreads_bets or bool((self.moves >= BY_COUNT).any())

    @property
    def is_fixed_table(self) -> bool:
        """Whether it always makes the same bet, and the same move in the same situation."""
        return not self.spreads_bets and bool((self.moves < MOVES).all())


def best_moves(values: NDArray[np.floating]) -> Moves:
    """The legal move with the highest of `values[situation, move]` in each situation."""
    return np.asarray(np.where(MASKS, values, -np.inf).argmax(axis=1), np.uint8)
