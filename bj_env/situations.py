"""Numbers every decision that a player can face, so that a policy is one small array.

A situation is a chart cell (a hand's row and the up card), whether the hand comes from a split,
and the menu of legal moves. It is the Round env's discrete observation.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DECLINE, DOUBLE, HIT, INSURE, MOVES, SPLIT, STAND, SURRENDER, Action
from bj_env.cards import ACE, VALUES, value_name

# Rows: hard 4 to 21, soft 12 to 21, pairs of A to T, bust. A pair's row is used only while it
# may be split, so the row tells whether SPLIT is legal.
HARD_ROW, SOFT_ROW, PAIR_ROW = -4, 6, 27  # add the total, or the pair's value
BUST_ROW = 38
ROWS = 39
CELLS = ROWS * 10

# Menus: stand and hit, with DOUBLING and SURRENDERING added as bits; no hit; insurance.
DOUBLING, SURRENDERING, NO_HIT, INSURANCE = 1, 2, 4, 5
MENUS = 6
SITUATIONS = MENUS * 2 * CELLS
BETTING = SITUATIONS  # stands in for a situation between rounds

Moves = NDArray[np.uint8]  # one action for each situation


def situation_number(row: int, up: int, in_split: int, menu: int) -> int:
    return (menu * 2 + in_split) * CELLS + row * 10 + up - 1


def total_row(total: int, soft: bool) -> int:
    return BUST_ROW if total > 21 else total + (SOFT_ROW if soft else HARD_ROW)


ROW_NAMES = (
    *(f"hard_{total}" for total in range(4, 22)),
    *(f"soft_{total}" for total in range(12, 22)),
    *(f"pair_{value_name(value)}" for value in VALUES),
    "bust",
)

# The parts of each row.
ROW_TOTAL = np.array([*range(4, 22), *range(12, 22), 12, *range(4, 21, 2), 22])
ROW_IS_SOFT = np.array([name.startswith("soft") or name == "pair_A" for name in ROW_NAMES])
ROW_PAIR = np.array([row - PAIR_ROW if row - PAIR_ROW in VALUES else 0 for row in range(ROWS)])
ROW_UNPAIRED = np.array([total_row(*hand) for hand in zip(ROW_TOTAL, ROW_IS_SOFT, strict=True)])

# The parts of each situation.
MENU, IN_SPLIT, ROW, UP = np.indices((MENUS, 2, ROWS, 10)).reshape(4, SITUATIONS)
UP += ACE
CELL = np.arange(SITUATIONS) % CELLS


def _masks() -> NDArray[np.int8]:
    masks = np.zeros((SITUATIONS, MOVES), np.int8)
    playing, may_hit = MENU != INSURANCE, MENU < NO_HIT
    masks[:, STAND] = playing
    masks[:, HIT] = may_hit
    masks[:, DOUBLE] = may_hit & (MENU & DOUBLING > 0)
    masks[:, SPLIT] = playing & (ROW_PAIR[ROW] > 0)
    masks[:, SURRENDER] = may_hit & (MENU & SURRENDERING > 0)
    masks[:, INSURE] = masks[:, DECLINE] = ~playing
    return masks


MASKS = _masks()
FALLBACK: Moves = np.where(MENU == INSURANCE, DECLINE, STAND).astype(np.uint8)


def made_legal(moves: NDArray[np.integer]) -> Moves:
    """`moves`, one for each situation, with the fallback in place of each illegal one."""
    return np.where(MASKS[np.arange(SITUATIONS), moves], moves, FALLBACK).astype(np.uint8)


def cell_name(row: int, up: int) -> str:
    return f"{ROW_NAMES[row].replace('_', ' ')} v {value_name(up)}"


@dataclass(frozen=True, slots=True)
class Situation:
    """A situation in words. Card values run from 1 (an ace) to 10."""

    total: int  # 22 for any bust
    soft: bool
    pair: int | None  # the value of a pair that may be split
    up: int
    in_split: bool
    legal_actions: frozenset[Action]

    def __str__(self) -> str:
        hand = "bust" if self.total > 21 else f"{'soft' if self.soft else 'hard'} {self.total}"
        if self.pair:
            hand = f"pair {value_name(self.pair)}"
        origin = " after a split" if self.in_split else ""
        moves = ", ".join(action.word for action in sorted(self.legal_actions))
        return f"{hand} v {value_name(self.up)}{origin}: {moves}"


@cache
def situation_numbered(number: int) -> Situation:
    row = ROW[number]
    return Situation(
        total=int(ROW_TOTAL[row]),
        soft=bool(ROW_IS_SOFT[row]),
        pair=int(ROW_PAIR[row]) or None,
        up=int(UP[number]),
        in_split=bool(IN_SPLIT[number]),
        legal_actions=frozenset(action for action in Action if MASKS[number, action]),
    )
