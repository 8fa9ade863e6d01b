"""The betting envs' features and masks, compiled, since NumPy is slow on one table's arrays."""

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import MOVES
from bj_env.compiling import env_step, specialised, unsigned
from bj_env.kernel.state import CHIP, Records
from bj_env.observations import layout
from bj_env.observations.rows import SOME_VISIBLE
from bj_env.situations import MASKS, NO_HAND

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
        seen, row = visible[i], features[i]
        hand = one_hot[min(unsigned(seen.situation), NO_HAND)]
        for place in range(len(hand)):
            row[place] = hand[place]
        row[layout.IS_BETTING], row[layout.BET] = seen.situation == NO_HAND, seen.bet / largest_bet
        if lists_cards:
            for value in range(10):
                row[layout.SHOWN + value] = seen.shown[value]
            row[layout.IS_NEW_SHOE] = seen.is_new_shoe
            continue
        full, left, size = full_shoes[seen.game], 0.0, 0.0
        for value in range(10):
            row[layout.UNSEEN + value] = seen.unseen[value] / full[value]
            left, size = left + seen.unseen[value], size + full[value]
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


_FLOATS, _NUMBERS = np.zeros((2, 2), np.float32), np.zeros((2, 2), np.int64)
fill_features = specialised(
    _fill_features, SOME_VISIBLE, layout.ONE_HOT, _NUMBERS, 0, False, _FLOATS
)
fill_masks = specialised(_fill_masks, SOME_VISIBLE, _NUMBERS[0], np.zeros((2, 2), np.int8))
