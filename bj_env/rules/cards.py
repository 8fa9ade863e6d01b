"""Cards, their one-byte codes, and the ways in which people write them."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from bj_env import limits
from bj_env.errors import CardError
from bj_env.text.output import counted, quoted

ACE = 1
TEN = 10
VALUES = range(ACE, TEN + 1)
RANKS = "A23456789TJQK"
SUITS = "sdch"
SUIT_SYMBOLS = "♠♦♣♥"
ONE_DECK = (4, 4, 4, 4, 4, 4, 4, 4, 4, 16)  # cards of each value: A, 2 ... 9, T

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANK_OF = {
    **{name.lower(): rank for rank, name in enumerate(RANKS, 1)},
    **{word: rank for rank, word in enumerate(_RANK_WORDS.split(), 1)},
    "10": TEN,
    "1": ACE,
}
_SUIT_OF = {sign: i for signs in (SUITS, SUIT_SYMBOLS, "♤♢♧♡") for i, sign in enumerate(signs)}


@dataclass(frozen=True, slots=True)
class Card:
    """A playing card.

    Attributes:
        rank: 1 (an ace) to 13 (a king).
        suit: 0 to 3: spades, diamonds, clubs, hearts.

    Raises:
        CardError: There is no such rank or suit.
    """

    rank: int
    suit: int

    def __post_init__(self) -> None:
        if self.rank not in range(1, 14) or self.suit not in range(4):
            raise CardError("A card has a rank from 1 to 13 and a suit from 0 to 3.")

    @property
    def value(self) -> int:
        """1 for an ace, 10 for a ten or a face card."""
        return self.rank if self.rank < TEN else TEN

    @property
    def is_red(self) -> bool:
        """Whether it is a diamond or a heart."""
        return SUITS[self.suit] in "dh"

    @property
    def code(self) -> int:
        """As the kernel keeps it: two bits of suit, two to tell T, J, Q and K apart, the value."""
        return self.suit << 6 | (self.rank - self.value) << 4 | self.value

    @property
    def ascii(self) -> str:
        """Such as "Ks"."""
        return RANKS[self.rank - 1] + SUITS[self.suit]

    def __str__(self) -> str:
        return RANKS[self.rank - 1] + SUIT_SYMBOLS[self.suit]

    def __repr__(self) -> str:
        return f"<{self}>"


NEW_DECK = tuple(
    Card(rank, suit)
    for suit in range(4)
    for rank in (range(1, 14) if suit < 2 else range(13, 0, -1))
)
BY_CODE = {card.code: card for card in NEW_DECK}
_CARD_OF = {(card.rank, card.suit): card for card in NEW_DECK}

Cards = str | Iterable[Card | str | int]


def value_name(value: int) -> str:
    return RANKS[value - 1]


def value_named(name: str) -> int | None:
    """The value of a rank written in lower case, or None."""
    return min(_RANK_OF[name], TEN) if name in _RANK_OF else None


def hand_total(values: Iterable[int]) -> tuple[int, bool]:
    """The total of these card values, and whether it is soft."""
    held = list(values)
    soft = ACE in held and sum(held) <= 11
    return sum(held) + 10 * soft, soft


def full_shoe(decks: float) -> tuple[int, ...]:
    """The cards of each value. An infinite shoe is given as the proportions of one deck."""
    return tuple(count * (1 if decks == math.inf else int(decks)) for count in ONE_DECK)


def parse_values(cards: Cards) -> list[int]:
    """The values of cards written as, for instance, "T 10, k K♠ ks"."""
    return [min(rank, TEN) for rank, _ in _parse(cards)]


def take_from_shoe(cards: Cards, decks: float) -> list[Card]:
    """Real cards for `cards`, which one full shoe must hold. Missing suits are filled in."""
    wanted = _parse(cards)
    taken = Counter((rank, suit) for rank, suit in wanted if suit is not None)
    for face, count in taken.items():
        if count > decks:
            name = _CARD_OF[face].ascii
            raise CardError(f"{name} is given {count} times, but the shoe holds {decks}.")
    chosen = []
    for position, (rank, suit) in enumerate(wanted):
        if suit is not None:
            chosen.append(_CARD_OF[rank, suit])
            continue
        # T also stands for any ten-valued card, so face cards fill in when the tens run out.
        ranks = range(TEN, 14) if rank == TEN else [rank]
        candidates = ((r, (position + s) % 4) for r in ranks for s in range(4))
        spare = next((face for face in candidates if taken[face] < decks), None)
        if spare is None:
            raise CardError(
                f"Too many cards of rank {RANKS[rank - 1]} for a shoe of {counted(decks, 'deck')}."
            )
        taken[spare] += 1
        chosen.append(_CARD_OF[spare])
    return chosen


def _parse(cards: Cards) -> list[tuple[int, int | None]]:
    """The rank of each card, and its suit where one is given."""
    if isinstance(cards, str):
        cards = re.findall(r"[^\s,;\ufe0e\ufe0f\ufeff]+", cards)
    if not isinstance(cards, Iterable):
        raise CardError(f'Cards should be text such as "8 6 8 T", not {quoted(cards)}.')
    parsed = []
    for card in cards:
        parsed.append((card.rank, card.suit) if isinstance(card, Card) else _parse_one(str(card)))
        if len(parsed) > limits.STACKED_CARDS:
            raise CardError(f"More than {limits.STACKED_CARDS} cards are given.")
    return parsed


def _parse_one(text: str) -> tuple[int, int | None]:
    name = text.lower()
    if name in _RANK_OF:
        return _RANK_OF[name], None
    if name[:-1] in _RANK_OF and len(name) <= 3 and name[-1] in _SUIT_OF:
        return _RANK_OF[name[:-1]], _SUIT_OF[name[-1]]
    raise CardError(
        f"{quoted(text)} is not a card. Write A, 2 to 10, T, J, Q or K, with a suit if you like "
        "(ks, 10h), and put spaces or commas between cards."
    )
