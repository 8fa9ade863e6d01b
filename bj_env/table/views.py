"""What a player at the table can see, frozen. Nothing here depends on a hidden card."""

from collections import namedtuple
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from bj_env.actions import BETTING, Action, Phase
from bj_env.cards import BY_CODE, Card, hand_total
from bj_env.compiling import specialised
from bj_env.decisions import decision_number
from bj_env.kernel import stepwise
from bj_env.kernel.state import (
    CHIP,
    DEALER,
    DOUBLED,
    HAND,
    NONE,
    SEAT,
    SURRENDERED,
    TABLE,
    Records,
    in_chips,
)
from bj_env.rules import Rules


def _named_fields(record: np.dtype[np.void]) -> Any:
    """A tuple type with a record's names, which reads many times faster than NumPy's own fields."""
    return namedtuple("Fields", record.names or ())


_status = specialised(stepwise.status, np.zeros(1, TABLE))
_Hand, _Seat = _named_fields(HAND), _named_fields(SEAT)


def format_chips(chips: float, *, signed: bool = False) -> str:
    """Without needless decimals: 1,007.5 and 1,015."""
    return f"{chips:{'+' if signed and chips else ''}z,.2f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, slots=True, repr=False)
class HandView:
    """One hand. Amounts are in chips."""

    cards: tuple[Card, ...]
    total: int
    is_soft: bool
    stake: float = 0
    is_split: bool = False
    is_doubled: bool = False
    is_surrendered: bool = False
    net: float | None = None  # once the round is settled
    is_charlie: bool = False

    @property
    def is_blackjack(self) -> bool:
        return self.total == 21 and len(self.cards) == 2 and not self.is_split

    @property
    def is_bust(self) -> bool:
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
    """One seat's bet and hands. Amounts are in chips."""

    player: int
    bet: int  # 0 if the seat sits out
    hands: tuple[HandView, ...]  # in playing order
    insurance: float
    insurance_net: float | None
    net: float | None  # with insurance, once the round is settled


@dataclass(frozen=True, slots=True, repr=False)
class View:
    """All that a player can see of a table, which is what an agent acts on."""

    rules: Rules
    seats: tuple[SeatView, ...]
    dealer: HandView  # the cards that lie face up
    hole_card_hidden: bool
    legal_actions: frozenset[Action]
    seat: int  # whose turn it is to bet or move, or else who played last
    hand_number: int  # among that seat's hands
    chips: float  # of the player for whom this view was made, not counting what is staked
    unseen: tuple[int, ...]  # by value (A, 2 ... 9, T); between rounds, for the coming deal
    cards_left: float  # in the shoe
    shuffle_due: bool
    situation: int  # without a Charlie, this is the Round env's discrete observation
    bet_sizes: tuple[int, ...] = ()  # in an env that takes bets: those on offer, in chips
    seen_red: tuple[int, ...] | None = None  # by value: the red ones among the cards seen

    @property
    def phase(self) -> Phase:
        if not self.legal_actions:
            return Phase.BETTING
        return Phase.INSURING if Action.INSURE in self.legal_actions else Phase.PLAYING

    @property
    def hand(self) -> HandView:
        """The hand whose turn it is, or that played last."""
        hands = self.seats[self.seat].hands
        return hands[self.hand_number] if hands else HandView((), 0, False)

    @property
    def up_card(self) -> Card:
        return self.dealer.cards[0]

    def __repr__(self) -> str:
        return f"<View: {summary_of(self)}>"


def summary_of(view: View) -> str:
    if not view.dealer.cards:
        return f"no cards, {format_chips(view.chips)} chips"
    hands = " ".join(repr(hand) for seat in view.seats for hand in seat.hands)
    moves = ", ".join(action.word for action in sorted(view.legal_actions)) or "settled"
    return f"{hands} v {view.dealer!r}; {moves}; {format_chips(view.chips)} chips"


def decision_in(view: View) -> int:
    return decision_number(view.situation, len(view.hand.cards))


@cache
def actions_in(legal: int) -> frozenset[Action]:
    return frozenset(action for action in Action if legal >> action & 1)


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
    """The view of `player`: by default the one whose turn it is, or else the first."""
    table = tables[0]
    is_settled, active = int(table["phase"]) == BETTING, int(table["active"])
    held: dict[int, list[Card]] = {}
    for card, holder in cards_on_table(tables):
        held.setdefault(holder, []).append(card)

    seat_records = list(map(_Seat._make, table["seats"][: table["seat_count"]].tolist()))
    hand_records = list(map(_Hand._make, table["hands"][: table["hand_count"]].tolist()))
    hands: list[list[HandView]] = [[] for _ in seat_records]
    slot, active_seat, hand_number = 0 if hand_records else NONE, 0, 0
    while slot != NONE:
        hand = hand_records[slot]
        if slot == active:
            active_seat, hand_number = hand.seat, len(hands[hand.seat])
        hands[hand.seat].append(_hand_view(hand, held[slot], is_settled, rules))
        slot = hand.next

    seats = tuple(map(_seat_view, seat_records, hands, repeat(is_settled)))
    is_hidden = bool(hand_records) and not table["hole_shown"]
    face_up = tuple(held.get(DEALER, [])[: 1 if is_hidden else None])
    if player is None:
        player = 0 if is_settled else seats[active_seat].player
    situation, shuffle_due = _status()(tables)
    shoe = table["shoe"]
    dealt = int(shoe["dealt"]) if hand_records or not shuffle_due else 0
    return View(
        rules,
        seats,
        HandView(face_up, *hand_total(card.value for card in face_up)),
        is_hidden,
        actions_in(int(table["legal"])),
        active_seat,
        hand_number,
        in_chips(int(table["chips"][player])),
        tuple(shoe["unseen"].tolist()),
        max(52 * rules.decks - dealt, 0),
        shuffle_due and bool(hand_records),
        situation,
        bet_sizes,
        tuple(shoe["seen_red"].tolist()),
    )


def _hand_view(hand: Any, cards: list[Card], is_settled: bool, rules: Rules) -> HandView:
    return HandView(
        tuple(cards),
        hand.total,
        hand.total != hand.hard_total,
        hand.stake / CHIP,
        bool(hand.is_split),
        hand.status == DOUBLED,
        hand.status == SURRENDERED,
        hand.net / CHIP if is_settled else None,
        hand.cards == rules.charlie and hand.total <= 21,
    )


def _seat_view(seat: Any, hands: list[HandView], is_settled: bool) -> SeatView:
    if not hands:
        return SeatView(seat.player, 0, (), 0, None, None)
    insurance_net = seat.insurance_net / CHIP if is_settled else None
    net = seat.net / CHIP if is_settled else None
    return SeatView(seat.player, seat.bet, tuple(hands), seat.insurance / CHIP, insurance_net, net)
