"""The compiled parts of an env's answer key: what each table asks, and the answers known."""

import math

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.drivers.episodes import ENV
from bj_env.jit.compiling import entry_point, inlined, int64, specialised
from bj_env.kernel.shoe import value_of
from bj_env.kernel.state import CHIP, Record, Records
from bj_env.rules.actions import DECLINE, MOVES, STAND

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# A block holds the values of all hands alike in [game, up card, split card or 0, hands held].
BLOCKS_OF_A_GAME = (11, 11, limits.HANDS_PER_SEAT + 1)
NO_BLOCK = -1


@entry_point
def look_up(
    envs: Records, first: int, starts: Ints, known: Floats, with_card: Ints, values: Floats
) -> tuple[int, int, int, int, int, int]:
    """Fill in `values` from table `first` on, and stop at one that is not known.

    Returns that table's number, its block, and its row of `known`. `starts` has each block's first.
    """
    for index in range(first, len(envs)):
        table = envs[index].table
        episode = envs[index].episode
        for move in range(values.shape[1]):
            values[index, move] = -math.inf
        if not table.legal:  # the round is over, or needs no decision
            seat = table.seats[0]
            values[index, STAND] = 0 if episode.over else seat.net / CHIP / seat.bet
            continue
        game = int64(episode.game)
        up, split_card, held = _block_at(table)
        start = starts[game, up, split_card, held]
        if start == NO_BLOCK:
            return index, game, up, split_card, held, NO_BLOCK
        row = start + _multiset_drawn(table, with_card)
        for move in range(values.shape[1]):
            if int64(table.legal) >> move & 1:
                values[index, move] = known[row, move]
                if math.isnan(known[row, move]):
                    return index, game, up, split_card, held, row
    return len(envs), 0, 0, 0, 0, 0


@entry_point
def _read_hand(
    envs: Records, index: int, with_card: Ints, unseen: Floats
) -> tuple[int, bool, int, int, int, int, int]:
    """Fill in `unseen`. Returns the legal moves, whether the episode is over, and the hand's block
    and multiset.
    """
    table = envs[index].table
    episode = envs[index].episode
    for card in range(10):
        unseen[card] = table.shoe.unseen[card]
    up, split_card, held = _block_at(table)
    drawn = _multiset_drawn(table, with_card) if table.legal else 0
    return int(table.legal), bool(episode.over), int(episode.game), up, split_card, held, int(drawn)


@inlined
def _block_at(table: Record) -> tuple[int, int, int]:
    hand = table.hands[table.active]
    return int64(table.dealer.first), int64(hand.first * hand.is_split), int64(table.seats[0].hands)


@inlined
def _multiset_drawn(table: Record, with_card: Ints) -> int:
    shoe = table.shoe
    multiset = int64(0)
    is_split_card = table.hands[table.active].is_split > 0
    for place in range(shoe.round_start, shoe.dealt):
        if shoe.holders[place] == table.active:
            if not is_split_card:
                multiset = with_card[multiset, value_of(shoe.cards[place]) - 1]
            is_split_card = False
    return multiset


@entry_point
def find_regrets(values: Floats, actions: Ints, regrets: Floats) -> None:
    """The EV that each action, or the fallback in its place, gives up."""
    for index in range(len(values)):
        best = fallback = -math.inf
        for action in range(values.shape[1]):
            best = max(best, values[index, action])
            # Of standing, declining and the smallest bet, one at most is legal.
            if action in (STAND, DECLINE, MOVES):
                fallback = max(fallback, values[index, action])
        taken = values[index, actions[index]]
        taken = taken if taken > -math.inf else fallback
        regrets[index] = best - taken if taken > -math.inf else 0


read_hand = specialised(_read_hand, np.zeros(1, ENV), 0, np.zeros((2, 2), np.int64), np.zeros(10))
