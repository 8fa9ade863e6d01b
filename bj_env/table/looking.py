"""Makes a `View` from the kernel's record of a table."""

import struct
import threading
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from bj_env.actions import Action
from bj_env.cards import BY_CODE, Card, hand_total
from bj_env.compiling import offset_of
from bj_env.kernel.sight import LOOKS, SIGHT, WHOEVER_IS_NEXT
from bj_env.kernel.state import (
    CHIP,
    DEALER,
    DOUBLED,
    HAND,
    NONE,
    SEAT,
    SURRENDERED,
    Record,
    Records,
    in_chips,
)
from bj_env.rules import Rules
from bj_env.table.views import HandView, SeatView, View


def _named_fields(record: np.dtype[np.void]) -> Any:
    """A tuple type with a record's names, which reads many times faster than NumPy's own fields."""
    return namedtuple("Fields", record.names or ())


_ACTION_SETS = [
    frozenset(action for action in Action if legal >> action & 1)
    for legal in range(1 << len(Action))
]
_Hand, _Seat = _named_fields(HAND), _named_fields(SEAT)


class _Buffer(threading.local):
    """Making a new record would take longer than all the rest of a view."""

    def __init__(self) -> None:
        self.sight = np.zeros(1, SIGHT)


_BUFFER = _Buffer()


def actions_in(legal: int) -> frozenset[Action]:
    return _ACTION_SETS[legal]


def cards_on_table(tables: Records) -> list[tuple[Card, int]]:
    """The round's cards in the order dealt, each with its holder. The hole card is among them."""
    if not tables["hand_count"][0]:
        return []
    shoe = tables["shoe"][0]
    dealt = slice(shoe["round_start"], shoe["dealt"])
    codes, holders = shoe["cards"][dealt].tolist(), shoe["holders"][dealt].tolist()
    return [(BY_CODE[code], holder) for code, holder in zip(codes, holders, strict=True)]


def view_of(
    tables: Records, rules: Rules, player: int | None = None, bet_sizes: tuple[int, ...] = ()
) -> View:
    """The view of `player`: by default the one whose turn it is, or else the first.

    Most players look at one hand and one card, so the costly fields wait until they are read.
    """
    sight, look = _BUFFER.sight, LOOKS[tables.itemsize]()
    legal, situation, seat, hand_number, chips, dealt, is_hidden, is_due, up, hand = look(
        tables, WHOEVER_IS_NEXT if player is None else player, sight
    )
    cards_left = 52 * rules.decks - dealt
    view, known = (
        object.__new__(View),
        {
            "rules": rules,
            "hole_card_hidden": is_hidden,
            "legal_actions": _ACTION_SETS[legal],
            "seat": seat,
            "hand_number": hand_number,
            "chips": in_chips(chips),
            "cards_left": cards_left if cards_left > 0 else 0,
            "shuffle_due": is_due,
            "situation": situation,
            "bet_sizes": bet_sizes,
            "_sight": sight.tobytes(),
            "_open_hand": hand,
        },
    )
    if is_hidden:
        known["dealer"] = _showing(up)
    object.__setattr__(view, "__dict__", known)
    return view


@cache
def _showing(up: int) -> HandView:
    return _face_up([BY_CODE[up]])


def _face_up(cards: list[Card]) -> HandView:
    return HandView(tuple(cards), *hand_total(card.value for card in cards))


def _sight(view: Any) -> Record:
    return np.frombuffer(view._sight, SIGHT)[0]


def _counts_in(field: str) -> Callable[[Any], tuple[int, ...]]:
    """Reads one of a sight's arrays, several times faster than NumPy would."""
    array, offset = SIGHT[field], offset_of(SIGHT, field)
    unpack = struct.Struct(array.base.char * array.shape[0]).unpack_from
    return lambda view: unpack(view._sight, offset)


def _held(sight: Record) -> dict[int, list[Card]]:
    held: dict[int, list[Card]] = {}
    shown = slice(sight["card_count"])
    codes, holders = sight["cards"][shown].tolist(), sight["holders"][shown].tolist()
    for code, holder in zip(codes, holders, strict=True):
        held.setdefault(holder, []).append(BY_CODE[code])
    return held


def _seats(view: Any) -> tuple[SeatView, ...]:
    sight = _sight(view)
    is_settled, held = bool(sight["is_settled"]), _held(sight)
    seat_records = list(map(_Seat._make, sight["seats"][: sight["seat_count"]].tolist()))
    hand_records = list(map(_Hand._make, sight["hands"][: sight["hand_count"]].tolist()))
    hands: list[list[HandView]] = [[] for _ in seat_records]
    slot = 0 if hand_records else NONE
    while slot != NONE:
        hand = hand_records[slot]
        hands[hand.seat].append(_hand_view(hand, held[slot], is_settled))
        slot = hand.next
    if view._open_hand[0]:
        hands[view.seat][view.hand_number] = view.hand
    return tuple(map(_seat_view, seat_records, hands, repeat(is_settled)))


def _hand_view(hand: Any, cards: list[Card], is_settled: bool) -> HandView:
    return HandView(
        tuple(cards),
        hand.total,
        hand.total != hand.hard_total,
        hand.stake / CHIP,
        bool(hand.is_split),
        hand.status == DOUBLED,
        hand.status == SURRENDERED,
        hand.net / CHIP if is_settled else None,
        hand.is_charlie,
    )


def _seat_view(seat: Any, hands: list[HandView], is_settled: bool) -> SeatView:
    if not hands:
        return SeatView(seat.player, 0, (), 0, None, None)
    insurance_net = seat.insurance_net / CHIP if is_settled else None
    net = seat.net / CHIP if is_settled else None
    return SeatView(seat.player, seat.bet, tuple(hands), seat.insurance / CHIP, insurance_net, net)


@dataclass(frozen=True)
class _ReadLater:
    """A view that lacks this field reads it from its sight, once. It takes no lock."""

    field: str
    read: Callable[[Any], object]

    def __get__(self, view: Any, _owner: object) -> object:
        return self if view is None else vars(view).setdefault(self.field, self.read(view))


for _field, _read in (
    ("seats", _seats),
    ("dealer", lambda view: _face_up(_held(_sight(view)).get(DEALER, []))),
    ("unseen", _counts_in("unseen")),
    ("seen_red", _counts_in("seen_red")),
):
    setattr(View, _field, _ReadLater(_field, _read))
