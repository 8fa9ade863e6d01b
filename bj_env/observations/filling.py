"""Fills in features and masks. It is compiled, since NumPy is slow on small arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.compiling import env_step, specialised, unsigned
from bj_env.kernel.episodes import VISIBLE
from bj_env.kernel.state import CHIP, Records
from bj_env.observations import layout
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import MASKS, NO_HAND

SOME_VISIBLE = np.zeros(4, VISIBLE)[::2]  # as an example of the type, which takes any stride


def rows_by_situation(table: NDArray[Any]) -> Callable[[Records], NDArray[Any]]:
    """`table` has a row for every situation, and for NO_HAND."""
    row = np.dtype([("cells", table.dtype, table.shape[1:])])  # copied by code made for its size
    rows = table.copy().view(row)[:, 0]
    copy = specialised(_copy_rows, rows, SOME_VISIBLE, rows)

    def rows_at(visible: Records) -> NDArray[Any]:
        found = np.empty(len(visible), row)
        copy()(rows, visible, found)
        return found["cells"]

    return rows_at


@env_step
def _copy_rows(rows: Records, visible: Records, found: Records) -> None:
    last = unsigned(len(rows) - 1)
    for i in range(len(visible)):
        found[i] = rows[min(unsigned(visible[i].situation), last)]


Numbers = NDArray[np.int64]


@env_step
def _fill_features(
    visible: Records,
    one_hot: NDArray[np.float32],
    full_shoes: Numbers,
    largest_bet: int,
    lists_cards: bool,
    features: NDArray[np.float32],
) -> None:
    for i in range(len(visible)):
        seen = visible[i]
        row = features[i]
        hand = one_hot[min(unsigned(seen.situation), NO_HAND)]
        for place in range(len(hand)):
            row[place] = hand[place]
        row[layout.IS_BETTING] = seen.situation == NO_HAND
        row[layout.BET] = seen.bet / largest_bet
        if lists_cards:
            for value in range(10):
                row[layout.SHOWN + value] = seen.shown[value]
            row[layout.IS_NEW_SHOE] = seen.is_new_shoe
            continue
        full = full_shoes[seen.game]
        left = 0.0
        size = 0.0
        for value in range(10):
            row[layout.UNSEEN + value] = seen.unseen[value] / full[value]
            left = left + seen.unseen[value]
            size = size + full[value]
        row[layout.SHOE_LEFT] = left / size


@env_step
def _fill_masks(visible: Records, bets: Numbers, masks: NDArray[np.int8]) -> None:
    for i in range(len(visible)):
        if unsigned(visible[i].situation) < NO_HAND:
            for move in range(MOVES):
                masks[i, move] = MASKS[visible[i].situation, move]
            continue
        for size in range(len(bets)):  # the first even at a ruined table, so a mask is never empty
            masks[i, MOVES + size] = size == 0 or bets[size] * CHIP <= visible[i].chips


_FLOATS = np.zeros((2, 2), np.float32)
_NUMBERS = np.zeros((2, 2), np.int64)
fill_features = specialised(
    _fill_features, SOME_VISIBLE, layout.ONE_HOT, _NUMBERS, 0, False, _FLOATS
)
fill_masks = specialised(_fill_masks, SOME_VISIBLE, _NUMBERS[0], np.zeros((2, 2), np.int8))
