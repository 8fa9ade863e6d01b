"""What a player at the table can see, frozen. Nothing here depends on a hidden card."""

import math
from dataclasses import dataclass
from functools import cache

from bj_env.actions import Action
from bj_env.cards import BY_CODE, Card, hand_total
from bj_env.kernel import stepwise
from bj_env.kernel.state import BOTTOMLESS, CHIP, DEALER, DOUBLED, NONE, SURRENDERED, Records
from bj_env.rules import Rules


def format_chips(chips: float, *, signed: bool = False) -> str:
    """Without needless decimals: 1,007.5 and 1,015."""
    return f"{chips:{'+' if signed and chips else ''}z,.2f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, slots=True, repr=False)
class HandView:
    cards: tuple[Card, ...]
    total: int
    is_soft: bool
    stake: float = 0
    is_split: bool = False
    is_doubled: bool = False
    is_surrendered: bool = False
    net: float | None = None  # once the round is settled

    @property
    def is_blackjack(self) -> bool:
        return self.total == 21 and len(self.cards) == 2 and not self.is_split

    @property
    def is_bust(self) -> bool:
        return self.total > 21

    @property
    def label(self) -> str:
        """The total in words: "16", "soft 18", "blackjack" or "23, bust"."""
        if self.is_blackjack:
            return "blackjack"
        return f"{'soft ' if self.is_soft else ''}{self.total}{', bust' if self.is_bust else ''}"

    def __repr__(self) -> str:
        return f"<{' '.join(map(str, self.cards))}: {self.label}>" if self.cards else "<no cards>"


@dataclass(frozen=True, slots=True)
class SeatView:
    player: int
    bet: int  # 0 if the seat sits out
    hands: tuple[HandView, ...]  # in playing order
    insurance: float
    insurance_net: float | None
    net: float | None  # with insurance, once the round is settled


@dataclass(frozen=True, slots=True, repr=False)
class View:
    rules: Rules
    seats: tuple[SeatView, ...]
    dealer: HandView  # the cards that lie face up
    hole_card_hidden: bool
    legal_actions: frozenset[Action]
    seat: int  # whose turn it is, or who played last
    hand_number: int  # among that seat's hands
    chips: float  # of the player for whom this view was made, not counting what is staked
    unseen: tuple[int, ...]  # by value (A, 2 ... 9, T); between rounds, for the coming deal
    cards_left: float  # in the shoe
    shuffle_due: bool
    situation: int  # the Round env's discrete observation

    @property
    def hand(self) -> HandView:
        """The hand whose turn it is, or that played last."""
        hands = self.seats[self.seat].hands
        return hands[self.hand_number] if hands else HandView((), 0, False)

    @property
    def up_card(self) -> Card:
        return self.dealer.cards[0]

    def __repr__(self) -> str:
        if not self.dealer.cards:
            return f"<View: no cards, {format_chips(self.chips)} chips>"
        hands = " ".join(repr(hand) for seat in self.seats for hand in seat.hands)
        moves = ", ".join(action.word for action in sorted(self.legal_actions)) or "settled"
        return f"<View: {hands} v {self.dealer!r}; {moves}; {format_chips(self.chips)} chips>"


@cache
def actions_in(legal: int) -> frozenset[Action]:
    return frozenset(action for action in Action if legal >> action & 1)


def in_chips(hundredths: int) -> float:
    return math.inf if hundredths > BOTTOMLESS // 2 else hundredths / CHIP


def cards_on_table(tables: Records, index: int = 0) -> list[tuple[Card, int]]:
    """The round's cards in the order dealt, each with its holder. The hole card is among them."""
    if not tables["hand_count"][index]:
        return []
    shoe = tables["shoe"][index]
    dealt = slice(shoe["round_start"], shoe["dealt"])
    codes, holders = shoe["cards"][dealt].tolist(), shoe["holders"][dealt].tolist()
    return [(BY_CODE[code], holder) for code, holder in zip(codes, holders, strict=True)]


def view_of(tables: Records, rules: Rules, index: int = 0, player: int | None = None) -> View:
    """The view of `player`: by default the one whose turn it is, or else the first."""
    table = tables[index]
    legal, active = int(table["legal"]), int(table["active"])
    held: dict[int, list[Card]] = {}
    for card, holder in cards_on_table(tables, index):
        held.setdefault(holder, []).append(card)

    seat_records = table["seats"][: table["seat_count"]].tolist()
    hand_records = table["hands"][: table["hand_count"]].tolist()
    hands: list[list[HandView]] = [[] for _ in seat_records]
    slot, active_seat, hand_number = 0 if hand_records else NONE, 0, 0
    while slot != NONE:
        stake, net, total, hard_total, *_, status, is_split, _, seat, next_slot = hand_records[slot]
        if slot == active:
            active_seat, hand_number = seat, len(hands[seat])
        hands[seat].append(
            HandView(
                tuple(held[slot]),
                total,
                total != hard_total,
                stake / CHIP,
                bool(is_split),
                status == DOUBLED,
                status == SURRENDERED,
                None if legal else net / CHIP,
            )
        )
        slot = next_slot

    seats = tuple(
        SeatView(
            owner,
            bet if own else 0,
            tuple(own),
            insurance / CHIP if own else 0,
            insurance_net / CHIP if own and not legal else None,
            net / CHIP if own and not legal else None,
        )
        for (bet, insurance, insurance_net, net, owner, _), own in zip(
            seat_records, hands, strict=True
        )
    )
    is_hidden = bool(hand_records) and not table["hole_shown"]
    face_up = tuple(held.get(DEALER, [])[: 1 if is_hidden else None])
    if player is None:
        player = seats[active_seat].player if legal else 0
    situation, shuffle_due = stepwise.status(tables, index)
    shoe = table["shoe"]
    dealt = int(shoe["dealt"]) if hand_records or not shuffle_due else 0
    return View(
        rules,
        seats,
        HandView(face_up, *hand_total(card.value for card in face_up)),
        is_hidden,
        actions_in(legal),
        active_seat,
        hand_number,
        in_chips(int(table["chips"][player])),
        tuple(shoe["unseen"].tolist()),
        max(52 * rules.decks - dealt, 0),
        shuffle_due and bool(hand_records),
        situation,
    )
