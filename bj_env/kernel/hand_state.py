"""The state index of the hand whose turn it is. `rules/decisions.py` defines those."""

import numpy as np

from bj_env.jit.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.state import NONE, Record
from bj_env.rules.actions import DOUBLE, HIT, INSURE, INSURING, MOVES, SPLIT, SURRENDER
from bj_env.rules.cards import ACE, hand_total
from bj_env.rules.decisions import (
    DOUBLING,
    INSURANCE,
    NO_HIT,
    PAIR_ROW,
    SURRENDERING,
    context_number,
    state_index_of,
    total_row,
)


def _action_set_of(legal: int) -> int:
    if not legal >> HIT & 1:
        return INSURANCE if legal >> INSURE & 1 else NO_HIT
    return DOUBLING * (legal >> DOUBLE & 1) + SURRENDERING * (legal >> SURRENDER & 1)


def _row_of(may_split: int, has_ace: int, hard_total: int) -> int:
    if may_split:
        return PAIR_ROW + hard_total // 2
    return total_row(*hand_total([hard_total - 1, ACE] if has_ace else [hard_total]))


_ACTION_SET = np.array([_action_set_of(legal) for legal in range(1 << MOVES)], np.uint8)
_ROW = np.fromfunction(np.vectorize(_row_of), (2, 2, 32), dtype=int).astype(np.uint8)
_state_index_of = inlined(state_index_of)
_context_number = inlined(context_number)


@inlined
def state_index(table: Record) -> int:
    """The active hand's state. Between rounds, that of the last hand, with only STAND."""
    hand = table.hands[table.active]
    row = _ROW[table.legal >> unsigned(SPLIT) & unsigned(1), hand.has_ace, hand.hard_total]
    up = int64(table.dealer.first)
    in_split = int64(hand.is_split)
    action_set = int64(_ACTION_SET[table.legal])
    number = _state_index_of(int64(row), up, in_split, action_set)
    return np.uint16(number)  # type: ignore[return-value]


@compiled
def context(table: Record) -> int:
    """The number of the active hand's `Context`, at a table of one seat."""
    hand = table.hands[table.active]
    is_pair_to_insure = table.phase == INSURING and hand.first == hand.second
    card = int64(hand.first) if hand.is_split or is_pair_to_insure else 0
    waiting = 0
    slot = int64(hand.next)
    while slot != NONE:
        waiting += 1
        slot = int64(table.hands[slot].next)
    return int64(_context_number(int64(hand.is_blackjack), card, waiting, int64(table.hand_count)))
