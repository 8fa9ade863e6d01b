"""Copies out what a player can see of a table. A `View` is made from this and nothing else."""

from typing import NamedTuple

import numpy as np

from bj_env import limits
from bj_env.jit.compiling import env_step, inlined, int64, record_type, specialised
from bj_env.kernel.hand_state import state_index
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


class Summary(NamedTuple):
    """What most players ask for. It opens a snapshot, so that Python reads it in one go."""

    legal: int  # a bit for each action
    state_index: int
    seat: int
    hand_number: int
    chips: int
    cards_dealt: int
    hole_card_hidden: int
    shuffle_due: int
    up_card: int  # its code
    hand_cards: int  # of the hand in play, as digits; 0 if there is none, or it is too long
    hand_total: int
    hand_is_soft: int
    hand_stake: int
    hand_is_split: int


SNAPSHOT = record_type(
    summary=record_type(**dict.fromkeys(Summary._fields, "i8")),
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


@env_step
def _take_snapshot(tables: Records, player: int, snapshots: Records) -> None:
    table = tables[0]
    snapshot = snapshots[0]
    if table.shoe.counts_on_demand:
        count_on_demand(table)
    _copy_cards(table, snapshot)
    snapshot.is_settled = table.phase == BETTING
    snapshot.hand_count = table.hand_count
    snapshot.seat_count = table.seat_count
    for i in range(10):
        snapshot.unseen[i] = table.shoe.unseen[i]
        snapshot.seen_red[i] = table.shoe.seen_red[i]
    for i in range(table.seat_count):
        snapshot.seats[i] = table.seats[i]
    for i in range(table.hand_count):
        snapshot.hands[i] = table.hands[i]

    _summarise(table, player, snapshot.summary)


@inlined
def _summarise(table: Record, player: int, summary: Record) -> None:
    hand = table.hands[table.active]
    has_cards = table.hand_count > 0
    is_settled = table.phase == BETTING
    summary.legal = table.legal
    summary.state_index = state_index(table)
    summary.seat = int64(hand.seat) if has_cards else 0
    summary.hand_number = _hand_number(table) if has_cards else 0
    if player == WHOEVER_IS_NEXT:
        player = 0 if is_settled else int64(table.seats[summary.seat].player)
    summary.chips = table.chips[player]
    summary.cards_dealt = int64(table.shoe.dealt) if has_cards or not shuffle_is_due(table) else 0
    summary.hole_card_hidden = has_cards and not table.hole_shown
    summary.shuffle_due = has_cards and shuffle_is_due(table)
    if is_settled:
        summary.hand_cards = 0
    summary.hand_total = hand.total
    summary.hand_is_soft = hand.total != hand.hard_total
    summary.hand_stake = hand.stake
    summary.hand_is_split = hand.is_split


@inlined
def _copy_cards(table: Record, snapshot: Record) -> None:
    """Those that lie face up. The summary gets the up card and the active hand."""
    shoe = table.shoe
    summary = snapshot.summary
    snapshot.card_count = summary.up_card = summary.hand_cards = 0
    if not table.hand_count:
        return
    for place in range(shoe.round_start, shoe.dealt):
        card = int64(shoe.cards[place])
        holder = shoe.holders[place]
        if holder == DEALER and summary.up_card and not table.hole_shown:
            continue
        if holder == DEALER and not summary.up_card:
            summary.up_card = card
        elif holder == table.active and table.hands[holder].cards <= _MOST_DIGITS:
            summary.hand_cards = summary.hand_cards * _CARD_BASE + card
        snapshot.cards[snapshot.card_count] = card
        snapshot.holders[snapshot.card_count] = holder
        snapshot.card_count += 1


@inlined
def _hand_number(table: Record) -> int:
    """The active hand's place among those of its seat."""
    slot = number = 0
    while slot != table.active and slot != NONE:
        number += int(table.hands[slot].seat == table.hands[table.active].seat)
        slot = int(table.hands[slot].next)
    return number


snapshot_of_table = specialised(_take_snapshot, np.zeros(1, TABLE), 0, np.zeros(1, SNAPSHOT))
snapshot_of_lone_table = specialised(
    _take_snapshot, np.zeros(1, LONE_TABLE), 0, np.zeros(1, SNAPSHOT)
)
