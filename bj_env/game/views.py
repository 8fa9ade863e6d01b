"""What a player at the table can see, frozen. Nothing here depends on a hidden card."""

import struct
import threading
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from bj_env.jit.compiling import offset_of
from bj_env.kernel.snapshot import (
    SNAPSHOT,
    WHOEVER_IS_NEXT,
    Summary,
    snapshot_of_lone_table,
    snapshot_of_table,
)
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
from bj_env.rules.actions import Action, Phase
from bj_env.rules.cards import BY_CODE, Card, hand_total
from bj_env.rules.decisions import decision_number
from bj_env.text.output import html_table


def format_chips(chips: float, *, signed: bool = False) -> str:
    """Without needless decimals: 1,007.5 and 1,015."""
    return f"{chips:{'+' if signed and chips else ''}z,.2f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, slots=True, repr=False)
class HandView:
    """One hand.

    Attributes:
        cards: In the order dealt.
        total: With an ace as 11 where that does not bust it.
        is_soft: Whether an ace counts as 11.
        stake: The chips on it, with any double.
        is_split: Whether it comes from a split.
        is_doubled: Whether it has doubled.
        is_surrendered: Whether it has surrendered.
        net: The chips that it won or lost, once the round is settled.
        is_charlie: Whether it has won by its number of cards.
    """

    cards: tuple[Card, ...]
    total: int
    is_soft: bool
    stake: float = 0
    is_split: bool = False
    is_doubled: bool = False
    is_surrendered: bool = False
    net: float | None = None
    is_charlie: bool = False

    @property
    def is_blackjack(self) -> bool:
        """Whether it is 21 in two cards, and not from a split."""
        return self.total == 21 and len(self.cards) == 2 and not self.is_split

    @property
    def is_bust(self) -> bool:
        """Whether it is over 21."""
        return self.total > 21

    @property
    def label(self) -> str:
        """The total in words: "16", "soft 18", "blackjack", "19, Charlie" or "23, bust"."""
        if self.is_blackjack:
            return "blackjack"
        if self.is_charlie:
            return f"{self.total}, Charlie"
        if self.is_bust:
            return f"{self.total}, bust"
        return f"soft {self.total}" if self.is_soft else str(self.total)

    def __repr__(self) -> str:
        return f"<{' '.join(map(str, self.cards))}: {self.label}>" if self.cards else "<no cards>"


@dataclass(frozen=True, slots=True)
class SeatView:
    """One seat's bet and hands. Amounts are in chips.

    Attributes:
        player: The number of whoever sits there.
        bet: Its first bet, or 0 if it sits out.
        hands: In playing order.
        insurance: Staked on it.
        insurance_net: What that won or lost, once the round is settled.
        net: The round's result with insurance, once it is settled.
    """

    player: int
    bet: int
    hands: tuple[HandView, ...]
    insurance: float
    insurance_net: float | None
    net: float | None


def _counts_in(field: str) -> Callable[[Any], tuple[int, ...]]:
    """Reads one of a snapshot's arrays, several times faster than NumPy would."""
    array = SNAPSHOT[field]
    offset = offset_of(SNAPSHOT, field)
    unpack = struct.Struct(array.base.char * array.shape[0]).unpack_from
    return lambda view: unpack(view._snapshot, offset)


class _ReadLater:
    """A field that a view from `view_of` lacks at first, and reads from its snapshot when asked."""

    def __init__(self, read: Callable[[Any], object], *default: object) -> None:
        self._read = read
        self._default = default

    def peek(self, view: Any) -> Any:
        """Its value, without the mark that reading it leaves."""
        known = vars(view)
        return known[self._name] if self._name in known else self._read(view)

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: Any, _owner: type) -> Any:
        if view is not None:
            return vars(view).setdefault(self._name, self._read(view))
        if not self._default:
            raise AttributeError(self._name)  # which is how a dataclass is told so
        return self._default[0]


_later: Any = _ReadLater
_NO_SUMMARY = Summary._make([0] * len(Summary._fields))
_unpack_summary = struct.Struct(f"{len(Summary._fields)}q").unpack_from


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class View:
    """All that a player can see of a table, which is what an agent acts on.

    Get one from `Table.view` or an env's `view`. Most agents need only `hand`, `up_card` and
    `legal_actions`.

    Attributes:
        rules: The table's.
        seats: Each seat's bet and hands.
        dealer: His cards that lie face up.
        hole_card_hidden: Whether he also has one face down.
        legal_actions: Empty when a bet is due.
        seat: Whose turn it is to bet or move, or else who played last.
        hand_number: The place of `hand` among that seat's hands.
        chips: Of the player for whom this view was made, not counting what is staked.
        unseen: The number of each value (A, 2 ... 9, T) not yet shown. Between rounds, it is for
            the coming deal.
        cards_left: In the shoe.
        shuffle_due: Whether the next round opens a new shoe.
        state_index: The hand's. Without a Charlie, it is the Round env's discrete observation.
        bet_sizes: In an env that takes bets, those on offer, in chips.
        seen_red: By value, the red ones among the cards seen.

    Examples:
        >>> from bj_env import Table
        >>> table = Table(cards="A 9 7")
        >>> events = table.bet(1)
        >>> view = table.view()
        >>> view.hand.label, view.up_card.value
        ('soft 18', 9)
    """

    rules: Rules
    seats: tuple[SeatView, ...] = _later(lambda view: _seats(view))
    dealer: HandView = _later(lambda view: _dealer(view))
    hole_card_hidden: bool = _later(lambda view: view._summary.hole_card_hidden == 1)
    legal_actions: frozenset[Action]
    seat: int = _later(lambda view: view._summary.seat)
    hand_number: int = _later(lambda view: view._summary.hand_number)
    chips: float = _later(lambda view: in_chips(view._summary.chips))
    unseen: tuple[int, ...] = _later(_counts_in("unseen"))
    cards_left: float = _later(lambda view: _cards_left(view))
    shuffle_due: bool = _later(lambda view: view._summary.shuffle_due == 1)
    state_index: int
    bet_sizes: tuple[int, ...] = ()
    seen_red: tuple[int, ...] | None = _later(_counts_in("seen_red"), None)

    _summary = _NO_SUMMARY  # a short cut to `hand`, which `view_of` fills in

    @property
    def phase(self) -> Phase:
        """What the table is waiting for."""
        if not self.legal_actions:
            return Phase.BETTING
        return Phase.INSURING if Action.INSURE in self.legal_actions else Phase.PLAYING

    @property
    def hand(self) -> HandView:
        """The hand whose turn it is, or that played last."""
        summary = self._summary
        if summary.hand_cards:
            hand = _open_hand(
                summary.hand_cards,
                summary.hand_total,
                summary.hand_is_soft,
                summary.hand_stake,
                summary.hand_is_split,
            )
            kept: HandView = vars(self).setdefault("_hand", hand)  # the very one that `seats` holds
            return kept
        hands = self.seats[self.seat].hands
        return hands[self.hand_number] if hands else HandView((), 0, False)

    @property
    def up_card(self) -> Card:
        """The dealer's first card."""
        return self.dealer.cards[0]

    def __eq__(self, other: object) -> bool:
        return _contents(self) == _contents(other) if isinstance(other, View) else NotImplemented

    def __hash__(self) -> int:
        return hash(_contents(self))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        return f"<View: {summary_of(self)}>"

    def _repr_html_(self) -> str:
        def row(whose: str, hand: HandView, hidden: str = "") -> list[str]:
            bet = format_chips(hand.stake) if hand.stake else ""
            net = "" if hand.net is None else format_chips(hand.net, signed=True)
            return [whose, " ".join(map(str, hand.cards)) + hidden, hand.label, bet, net]

        rows = (
            [row("Dealer", self.dealer, (" ??" if self.hole_card_hidden else ""))]
            if self.dealer.cards
            else []
        )
        for number, seat in enumerate(self.seats, 1):
            for hand in seat.hands:
                is_next = bool(self.legal_actions) and hand is self.hand
                rows.append(row(("» " if is_next else "") + f"Seat {number}", hand))
        moves = ", ".join(action.word for action in sorted(self.legal_actions))
        without_moves = "The round is over" if rows else "A bet is due"
        caption = f"{self.rules}. {f'Moves: {moves}' if moves else without_moves}."
        return html_table(caption, [["", "Cards", "Total", "Bet", "Net"], *rows])


_READ_LATER = {name: each for name, each in vars(View).items() if isinstance(each, _ReadLater)}


def _contents(view: View) -> tuple[Any, ...]:
    """All its fields. To compare or hash a view is not to count cards."""
    names = (field.name for field in fields(view))
    return tuple(
        _READ_LATER[name].peek(view) if name in _READ_LATER else getattr(view, name)
        for name in names
    )


def summary_of(view: View) -> str:
    if not view.dealer.cards:
        return f"no cards, {format_chips(view.chips)} chips"
    hands = " ".join(repr(hand) for seat in view.seats for hand in seat.hands)
    moves = ", ".join(action.word for action in sorted(view.legal_actions)) or "settled"
    return f"{hands} v {view.dealer!r}; {moves}; {format_chips(view.chips)} chips"


def changed(view: View, **fields: Any) -> View:
    """As `dataclasses.replace`, but what is read later, `unseen` too, is left unread."""
    known = vars(view) | fields
    if "unseen" in fields:
        snapshot = np.frombuffer(bytearray(known["_snapshot"]), SNAPSHOT)
        snapshot["unseen"] = known.pop("unseen")
        known["_snapshot"] = snapshot.tobytes()
    return _view_holding(known)


def was_counted(view: View) -> bool:
    """Whether whoever had this view, from `view_of`, looked at the unseen cards."""
    return "unseen" in vars(view)


def saw_the_last_round(view: View) -> bool:
    """Whether whoever had this view, from `view_of`, looked at the seats and their results."""
    return "seats" in vars(view)


def decision_in(view: View) -> int:
    return decision_number(view.state_index, len(view.hand.cards))


@lru_cache(maxsize=30_000)
def _open_hand(digits: int, total: int, is_soft: int, stake: int, is_split: int) -> HandView:
    codes = digits.to_bytes(8).lstrip(b"\0")  # each digit is a byte
    cards = tuple([BY_CODE[code] for code in codes])
    return HandView(cards, total, bool(is_soft), stake / CHIP, bool(is_split))


def _named_fields(record: np.dtype[np.void]) -> Any:
    """A tuple type with a record's names, which reads many times faster than NumPy's own fields."""
    return namedtuple("Fields", record.names or ())


_ACTION_SETS = [
    frozenset(action for action in Action if legal >> action & 1)
    for legal in range(1 << len(Action))
]
_Hand = _named_fields(HAND)
_Seat = _named_fields(SEAT)


class _Buffer(threading.local):
    """Making a new record would take longer than all the rest of a view."""

    def __init__(self) -> None:
        self.snapshot = np.zeros(1, SNAPSHOT)


_BUFFER = _Buffer()


def actions_in(legal: int) -> frozenset[Action]:
    return _ACTION_SETS[legal]


def cards_on_table(tables: Records) -> list[tuple[Card, int]]:
    """The round's cards in the order dealt, each with its holder. The hole card is among them."""
    if not tables["hand_count"][0]:
        return []
    shoe = tables["shoe"][0]
    dealt = slice(shoe["round_start"], shoe["dealt"])
    codes = shoe["cards"][dealt].tolist()
    holders = shoe["holders"][dealt].tolist()
    return [(BY_CODE[code], holder) for code, holder in zip(codes, holders, strict=True)]


def view_of(
    tables: Records,
    rules: Rules,
    player: int | None = None,
    bet_sizes: tuple[int, ...] = (),
    *,
    is_lone: bool = False,
) -> View:
    """The view of `player`: by default the one whose turn it is, or else the first.

    `is_lone` must say whether the record is a `LONE_TABLE`. Most players look at one hand and one
    card, so the other fields wait until they are read.
    """
    buffer = _BUFFER.snapshot
    take_snapshot = snapshot_of_lone_table() if is_lone else snapshot_of_table()
    take_snapshot(tables, WHOEVER_IS_NEXT if player is None else player, buffer)
    snapshot = buffer.tobytes()
    summary = Summary._make(_unpack_summary(snapshot))
    known = {
        "rules": rules,
        "legal_actions": _ACTION_SETS[summary.legal],
        "state_index": summary.state_index,
        "bet_sizes": bet_sizes,
        "_snapshot": snapshot,
        "_summary": summary,
    }
    return _view_holding(known)


def _view_holding(known: dict[str, Any]) -> View:
    """Without the dataclass's own `__init__`, which would need every field."""
    view = object.__new__(View)
    object.__setattr__(view, "__dict__", known)
    return view


@cache
def _showing(up: int) -> HandView:
    return _face_up([BY_CODE[up]])


def _face_up(cards: list[Card]) -> HandView:
    return HandView(tuple(cards), *hand_total(card.value for card in cards))


def _snapshot(view: Any) -> Record:
    return np.frombuffer(view._snapshot, SNAPSHOT)[0]


def _held(snapshot: Record) -> dict[int, list[Card]]:
    held: dict[int, list[Card]] = {}
    shown = slice(snapshot["card_count"])
    codes = snapshot["cards"][shown].tolist()
    holders = snapshot["holders"][shown].tolist()
    for code, holder in zip(codes, holders, strict=True):
        held.setdefault(holder, []).append(BY_CODE[code])
    return held


def _cards_left(view: Any) -> float:
    left: float = 52 * view.rules.decks - view._summary.cards_dealt
    return max(left, 0)


def _dealer(view: Any) -> HandView:
    if view._summary.hole_card_hidden:
        return _showing(view._summary.up_card)
    return _face_up(_held(_snapshot(view)).get(DEALER, []))


def _seats(view: Any) -> tuple[SeatView, ...]:
    snapshot = _snapshot(view)
    is_settled = bool(snapshot["is_settled"])
    held = _held(snapshot)
    seat_records = list(map(_Seat._make, snapshot["seats"][: snapshot["seat_count"]].tolist()))
    hand_records = list(map(_Hand._make, snapshot["hands"][: snapshot["hand_count"]].tolist()))
    hands: list[list[HandView]] = [[] for _ in seat_records]
    slot = 0 if hand_records else NONE
    while slot != NONE:
        hand = hand_records[slot]
        hands[hand.seat].append(_hand_view(hand, held[slot], is_settled))
        slot = hand.next
    if view._summary.hand_cards:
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
