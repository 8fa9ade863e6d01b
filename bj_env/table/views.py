"""What a player at the table can see, frozen. Nothing here depends on a hidden card."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from bj_env.actions import Action, Phase
from bj_env.cards import BY_CODE, Card, hand_total
from bj_env.decisions import decision_number
from bj_env.kernel.sight import CARD_BASE
from bj_env.kernel.state import CHIP
from bj_env.rules import Rules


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


@dataclass(frozen=True, repr=False)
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

    _open_hand = (0, 0, False)  # a short cut to `hand`, which `view_of` fills in

    @property
    def phase(self) -> Phase:
        if not self.legal_actions:
            return Phase.BETTING
        return Phase.INSURING if Action.INSURE in self.legal_actions else Phase.PLAYING

    @property
    def hand(self) -> HandView:
        """The hand whose turn it is, or that played last."""
        if self._open_hand[0]:  # kept, so that it is the very one that `seats` holds
            hand: HandView = vars(self).setdefault("_hand", _open_hand(*self._open_hand))
            return hand
        hands = self.seats[self.seat].hands
        return hands[self.hand_number] if hands else HandView((), 0, False)

    @property
    def up_card(self) -> Card:
        return self.dealer.cards[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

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


@lru_cache(maxsize=30_000)
def _open_hand(digits: int, stake: int, is_split: bool) -> HandView:
    cards: tuple[Card, ...] = ()
    while digits:
        digits, code = divmod(digits, CARD_BASE)
        cards = (BY_CODE[code], *cards)
    return HandView(cards, *hand_total([card.value for card in cards]), stake / CHIP, is_split)
