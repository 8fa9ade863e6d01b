"""Copies out what a player can see of a table. A `View` is made from this and nothing else."""

import numpy as np

from bj_env import limits
from bj_env.jit.compiling import env_step, inlined, int64, record_type, specialised
from bj_env.kernel.choices import situation
from bj_env.kernel.shoe import count_on_demand, shuffle_is_due
from bj_env.kernel.state import (
    DEALER,
    HAND,
    LONE_TABLE,
    MOST_CARDS,
    MOST_HANDS,
    NONE,
    SEAT,
    TABLE,
    Record,
    Records,
)
from bj_env.rules.actions import BETTING

WHOEVER_IS_NEXT = -1
# A hand in play is also given as one number: its cards' codes, as digits to this base.
_CARD_BASE = 256
_MOST_DIGITS = 7

SIGHT = record_type(
    is_settled="?",
    hand_count="u4",
    seat_count="u4",
    card_count="u4",
    unseen=("i4", 10),
    seen_red=("u1", 10),
    cards=("u1", MOST_CARDS),  # those that lie face up, in the order dealt
    holders=("u1", MOST_CARDS),
    seats=(SEAT, limits.SEATS),
    hands=(HAND, MOST_HANDS),
)

Glance = tuple[int, int, int, int, int, int, bool, bool, int, tuple[int, int, bool, int, bool]]


@env_step
def _look(tables: Records, player: int, sights: Records) -> Glance:
    """Fill in a sight, and return what most players ask for, as `view_of` names it."""
    table = tables[0]
    sight = sights[0]
    if table.shoe.counts_on_demand:
        count_on_demand(table)
    has_cards = table.hand_count > 0
    is_due = shuffle_is_due(table)
    is_hidden = has_cards and not table.hole_shown
    up, digits = _copy_cards(table, sight, is_hidden)
    sight.is_settled = table.phase == BETTING
    sight.hand_count = table.hand_count
    sight.seat_count = table.seat_count
    for i in range(10):
        sight.unseen[i] = table.shoe.unseen[i]
        sight.seen_red[i] = table.shoe.seen_red[i]
    for i in range(table.seat_count):
        sight.seats[i] = table.seats[i]
    for i in range(table.hand_count):
        sight.hands[i] = table.hands[i]

    hand = table.hands[table.active]
    seat = int64(hand.seat) if has_cards else 0
    if player == WHOEVER_IS_NEXT:
        player = 0 if sight.is_settled else int64(table.seats[seat].player)
    is_open = not sight.is_settled and hand.cards <= _MOST_DIGITS
    total = int(hand.total)
    is_soft = bool(hand.total != hand.hard_total)
    return (
        int(table.legal),
        int(situation(table)),
        int(seat),
        _hand_number(table) if has_cards else 0,
        int(table.chips[player]),
        int(table.shoe.dealt) if has_cards or not is_due else 0,
        bool(is_hidden),
        bool(is_due and has_cards),
        int(up),
        (int(digits) if is_open else 0, total, is_soft, int(hand.stake), bool(hand.is_split)),
    )


@inlined
def _copy_cards(table: Record, sight: Record, is_hidden: bool) -> tuple[int, int]:
    """Returns the up card, and the active hand as a number."""
    shoe = table.shoe
    count = int64(0)
    up = int64(0)
    digits = int64(0)
    for place in range(shoe.round_start, shoe.dealt if table.hand_count else shoe.round_start):
        card = int64(shoe.cards[place])
        holder = shoe.holders[place]
        if holder == DEALER and up and is_hidden:
            continue
        if holder == DEALER and not up:
            up = card
        elif holder == table.active:
            digits = digits * _CARD_BASE + card
        sight.cards[count] = card
        sight.holders[count] = holder
        count += 1
    sight.card_count = count
    return up, digits


@inlined
def _hand_number(table: Record) -> int:
    """The active hand's place among those of its seat."""
    slot = number = 0
    while slot != table.active and slot != NONE:
        number += int(table.hands[slot].seat == table.hands[table.active].seat)
        slot = int(table.hands[slot].next)
    return number


# By the size of a table's record, which tells its kind more quickly than its type does.
LOOKS = {
    kind.itemsize: specialised(_look, np.zeros(1, kind), 0, np.zeros(1, SIGHT))
    for kind in (TABLE, LONE_TABLE)
}
