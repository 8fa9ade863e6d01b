"""Fills in features and masks. It is compiled, since NumPy is slow on small arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers.episodes import RAW_OBSERVATION
from bj_env.jit.compiling import env_step, inlined, specialised, unsigned
from bj_env.kernel.state import CHIP, Records
from bj_env.observations import layout
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import MASKS, NO_HAND

# As an example of the type, which takes any stride.
SOME_RAW_OBSERVATIONS = np.zeros(4, RAW_OBSERVATION)[::2]


def _as_rows(table: NDArray[Any]) -> Records:
    """Each row as one record, which is copied by code made for its size."""
    return table.copy().view([("cells", table.dtype, table.shape[1:])])[:, 0]


# A row for every state, and for NO_HAND.
HAND_ROWS = _as_rows(layout.ONE_HOT)
MASK_ROWS = _as_rows(np.pad(MASKS, ((0, 1), (0, 0))))


def rows_by_state(rows: Records) -> Callable[[Records], NDArray[Any]]:
    """A function that gives the row of each table's state."""
    copy = specialised(_fill_rows, rows, SOME_RAW_OBSERVATIONS, rows)

    def rows_at(raw_obs: Records) -> NDArray[Any]:
        found = np.empty(len(raw_obs), rows.dtype)
        copy()(rows, raw_obs, found)
        return found["cells"]

    return rows_at


@env_step
def _fill_rows(rows: Records, raw_obs: Records, found: Records) -> None:
    copy_rows(rows, raw_obs, found)


@inlined
def copy_rows(rows: Records, raw_obs: Records, found: Records) -> None:
    last = unsigned(len(rows) - 1)
    for i in range(len(raw_obs)):
        found[i] = rows[min(unsigned(raw_obs[i].state_index), last)]


Numbers = NDArray[np.int64]


@env_step
def _fill_features(
    raw_obs: Records,
    one_hot: NDArray[np.float32],
    full_shoes: Numbers,
    largest_bet: int,
    lists_cards: bool,
    features: NDArray[np.float32],
) -> None:
    for i in range(len(raw_obs)):
        seen = raw_obs[i]
        row = features[i]
        hand = one_hot[min(unsigned(seen.state_index), NO_HAND)]
        for place in range(len(hand)):
            row[place] = hand[place]
        row[layout.IS_BETTING] = seen.state_index == NO_HAND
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
def _fill_masks(raw_obs: Records, bets: Numbers, masks: NDArray[np.int8]) -> None:
    for i in range(len(raw_obs)):
        if unsigned(raw_obs[i].state_index) < NO_HAND:
            for move in range(MOVES):
                masks[i, move] = MASKS[raw_obs[i].state_index, move]
            continue
        for size in range(len(bets)):  # the first even at a ruined table, so a mask is never empty
            masks[i, MOVES + size] = size == 0 or bets[size] * CHIP <= raw_obs[i].chips


_FLOATS = np.zeros((2, 2), np.float32)
_NUMBERS = np.zeros((2, 2), np.int64)
fill_features = specialised(
    _fill_features, SOME_RAW_OBSERVATIONS, layout.ONE_HOT, _NUMBERS, 0, False, _FLOATS
)
fill_masks = specialised(_fill_masks, SOME_RAW_OBSERVATIONS, _NUMBERS[0], np.zeros((2, 2), np.int8))
