"""`Rules`, its presets, and its plain words. docs/rules.md explains each field."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.rules.fields import PARSERS, expanded, spelt_out
from bj_env.text.safe import counted
from bj_env.text.settings import by_known_key
from bj_env.text.values import parse_choice

PRESETS: dict[str, dict[str, Any]] = {
    "six-deck": {},
    "no-hole-card": {
        "dealer_peeks": False,
        "reveal_hole_card": False,
        "max_hands": 2,
        "double_after_split": False,
        "resplit_aces": False,
        "hit_split_aces": True,
        "penetration": (0.5, 0.8),
    },
    "wild-dealer": {
        "decks": 1,
        "penetration": 0,
        "burn_cards": 0,
        "double_on": "none",
        "max_hands": 1,
        "dealer_draws": {16: 0.2, 17: 0.2, 18: 0.1, 19: 0.1},
        "blackjack_payout": 1,
        "dealer_wins_blackjack_tie": True,
    },
    "hit-stand": {
        "decks": math.inf,
        "double_on": "none",
        "max_hands": 1,
        "hit_soft_17": True,
        "dealer_wins_blackjack_tie": True,
    },
    "vegas": {"hit_soft_17": True, "surrender": "late", "insurance": True},
    "double-deck": {
        "decks": 2,
        "hit_soft_17": True,
        "resplit_aces": False,
        "insurance": True,
        "penetration": 0.65,
    },
    "single-deck": {
        "decks": 1,
        "hit_soft_17": True,
        "double_after_split": False,
        "resplit_aces": False,
        "insurance": True,
        "penetration": 0.6,
    },
    "european": {
        "dealer_peeks": False,
        "double_on": "9-11",
        "resplit_aces": False,
        "insurance": True,
    },
    "macau": {
        "dealer_peeks": False,
        "surrender": "early-ten",
        "resplit_aces": False,
        "insurance": True,
        "penetration": 0,
    },
    "online": {
        "decks": 8,
        "penetration": 0.5,
        "max_hands": 2,
        "double_after_split": False,
        "charlie": 6,
        "insurance": True,
    },
    "sutton-barto": {
        "decks": math.inf,
        "dealer_peeks": False,
        "blackjack_payout": 1,
        "blackjack_beats_21": "player",
        "double_on": "none",
        "max_hands": 1,
        "may_hit_21": True,
    },
}

_HEADLINED = (
    "decks",
    "blackjack_payout",
    "hit_soft_17",
    "double_after_split",
    "surrender",
    "dealer_peeks",
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules of one game. The defaults are the `six-deck` preset."""

    decks: float = 6
    hit_soft_17: bool = False
    dealer_draws: Mapping[int, float] = field(default_factory=dict)
    dealer_peeks: bool = True
    dealer_blackjack_takes: str = "all"
    dealer_wins_blackjack_tie: bool = False
    reveal_hole_card: bool = True
    blackjack_payout: float = 1.5
    blackjack_beats_21: str = "both"
    may_hit_21: bool = False
    double_on: str = "any"
    double_on_any_cards: bool = False
    double_after_split: bool = True
    max_hands: int = 4
    resplit_aces: bool = True
    hit_split_aces: bool = False
    surrender: str = "none"
    insurance: bool = False
    charlie: int | None = None
    penetration: float | tuple[float, float] = 237 / 312
    burn_cards: int = 1
    shuffle: str = "random"
    new_cards_every: int = 96
    min_bet: int = 1
    max_bet: int | None = None

    def __post_init__(self) -> None:
        try:
            for key, parse in PARSERS.items():
                object.__setattr__(self, key, parse(spelt_out(key, getattr(self, key)), key))
        except InputError as error:
            raise RulesError(str(error)) from None
        if self.max_bet is not None and self.max_bet < self.min_bet:
            raise RulesError(
                f"The bet range is reversed: min_bet {self.min_bet} is above "
                f"max_bet {self.max_bet}."
            )
        if self.surrenders_early and self.dealer_peeks:
            raise RulesError(
                f"surrender={self.surrender} comes before the dealer looks for blackjack, so it "
                "needs dealer_peeks=false. For a table where he peeks afterwards, also set "
                "dealer_blackjack_takes=original, which is worth the same."
            )
        if self.blackjack_beats_21 != "both" and self.dealer_peeks:
            raise RulesError(
                f"With blackjack_beats_21={self.blackjack_beats_21}, the dealer's blackjack is a "
                "plain 21, so there is nothing to peek for. Set dealer_peeks=false."
            )
        if self.shuffle != "random" and self.decks != 6:
            raise RulesError(
                f"The {self.shuffle} shuffle needs six decks. Set decks=6, or shuffle=random."
            )

    @classmethod
    def preset(cls, name: str, /, **changes: object) -> Self:
        """The named preset, with any rules changed."""
        try:
            return cls(**PRESETS[parse_choice(name, "preset", PRESETS)]).replace(**changes)
        except InputError as error:
            raise RulesError(str(error)) from None

    def replace(self, /, **changes: object) -> Self:
        """These rules with some changed."""
        try:
            return dataclasses.replace(
                self, **by_known_key(expanded(changes.items()), "rule", PARSERS)
            )
        except InputError as error:
            raise RulesError(str(error)) from None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def is_infinite(self) -> bool:
        return self.decks == math.inf

    @property
    def surrenders_early(self) -> bool:
        return self.surrender in ("early", "early-ten")

    @property
    def cut_range(self) -> tuple[int, int]:
        """The fewest and the most cards in front of the cut card."""
        size = 0 if self.is_infinite else 52 * self.decks
        share = self.penetration
        low, high = share if isinstance(share, tuple) else (share, share)
        return round(low * size), round(high * size)

    @property
    def has_cut_card(self) -> bool:
        """False where every round is dealt from a fresh shoe."""
        return self.cut_range[1] > 0

    @property
    def widest_spread(self) -> int:
        """The largest bet that the table takes, in whole minimum bets."""
        return (self.max_bet or limits.BET) // self.min_bet

    def as_dict(self) -> dict[str, Any]:
        """Every rule as a JSON value. `Rules(**rules.as_dict())` gives these rules again."""
        plain = {key: getattr(self, key) for key in PARSERS}
        plain["decks"] = "inf" if self.is_infinite else self.decks
        plain["dealer_draws"] = (
            ",".join(f"{t}:{_as_flag(p)}" for t, p in self.dealer_draws.items()) or "none"
        )
        plain["max_bet"] = self.max_bet or "none"
        plain["charlie"] = self.charlie or "none"
        if isinstance(self.penetration, tuple):
            plain["penetration"] = list(self.penetration)
        return plain

    def describe(self) -> str:
        """The game in a few plain sentences."""
        return " ".join(sentences_of(self))

    def differences(self, other: "Rules") -> list[str]:
        """`key=value` for each of these rules that `other` does not share."""
        theirs = other.as_dict()
        return [
            f"{key}={_as_flag(value)}"
            for key, value in self.as_dict().items()
            if value != theirs[key]
        ]

    @property
    def headline(self) -> list[str]:
        """The rules that matter most, in the usual shorthand: 6 decks, 3:2, H17, DAS, LS."""
        odds = Fraction(self.blackjack_payout).limit_denominator(100)
        return [
            "infinite deck" if self.is_infinite else counted(self.decks, "deck"),
            f"{odds.numerator}:{odds.denominator}",
            "H17" if self.hit_soft_17 else "S17",
            "DAS" if self.double_after_split else "NDAS",
            *{"late": ["LS"], "early": ["ES"], "early-ten": ["ES10"]}.get(self.surrender, []),
            *([] if self.dealer_peeks else ["no peek"]),
        ]

    def __str__(self) -> str:
        """A preset with the same headline, or else the headline; and then what else differs."""
        nearest = nearest_preset(self)
        if Rules.preset(nearest).headline == self.headline:
            return ", ".join([nearest, *self.differences(Rules.preset(nearest))])
        rest = (each for each in self.differences(Rules()) if each.split("=")[0] not in _HEADLINED)
        return ", ".join([*self.headline, *rest])

    def __repr__(self) -> str:
        defaults = Rules()
        changed = (key for key in PARSERS if getattr(self, key) != getattr(defaults, key))
        return f"Rules({', '.join(f'{key}={getattr(self, key)!r}' for key in changed)})"


def nearest_preset(rules: Rules) -> str:
    return min(PRESETS, key=lambda name: len(rules.differences(Rules.preset(name))))


def _as_flag(value: object) -> str:
    if isinstance(value, list):
        return "-".join(map(_as_flag, value))
    return str(value).lower().removesuffix(".0")


_TAKES = {
    "all": "every bet",
    "original": "only the first bet",
    "original-and-busted": "bust hands whole, and one bet from each other hand",
}
_SURRENDERS = {
    "none": "No surrender.",
    "late": "Late surrender.",
    "early": "Early surrender.",
    "early-ten": "Early surrender, but not against an ace.",
}


def sentences_of(rules: "Rules") -> Iterator[str]:
    yield _shoe(rules)
    yield from _dealer(rules)
    odds = Fraction(rules.blackjack_payout).limit_denominator(100)
    tie = ", and the dealer wins a blackjack tie" if rules.dealer_wins_blackjack_tie else ""
    yield f"Blackjack pays {odds.numerator} to {odds.denominator}{tie}."
    if rules.may_hit_21:
        yield "A hand of 21 may still hit."
    yield _doubling(rules)
    yield _splitting(rules)
    yield _SURRENDERS[rules.surrender]
    yield "Insurance pays 2 to 1." if rules.insurance else "No insurance."
    if rules.charlie:
        yield f"Any {rules.charlie} cards without a bust win (a Charlie)."
    if rules.max_bet:
        yield f"Bets are {rules.min_bet:,} to {rules.max_bet:,}."
    elif rules.min_bet > 1:
        yield f"The minimum bet is {rules.min_bet:,}."


def _shoe(rules: "Rules") -> str:
    if rules.is_infinite:
        return "An infinite deck."
    shuffled = "shuffled" if rules.shuffle == "random" else "shuffled by hand"
    if not rules.has_cut_card:
        return f"{counted(rules.decks, 'deck')}, {shuffled} for every round."
    shares = dict.fromkeys(f"{cards / (52 * rules.decks):.0%}" for cards in rules.cut_range)
    return f"{counted(rules.decks, 'deck')}, {shuffled} once {' to '.join(shares)} is dealt."


def _dealer(rules: "Rules") -> Iterator[str]:
    draws = "hits soft 17" if rules.hit_soft_17 else "stands on soft 17"
    if rules.dealer_draws:
        chances = ", ".join(f"{total} ({share:.0%})" for total, share in rules.dealer_draws.items())
        draws = f"draws by chance on {chances}" + (
            "" if 17 in rules.dealer_draws else f", {draws},"
        )
    if rules.dealer_peeks:
        yield f"The dealer {draws} and peeks for blackjack."
    else:
        yield f"The dealer {draws} and does not peek."
        yield {
            "both": f"His blackjack takes {_TAKES[rules.dealer_blackjack_takes]}.",
            "player": "Only the player's blackjack beats another 21.",
            "neither": "No blackjack beats another 21.",
        }[rules.blackjack_beats_21]


def _doubling(rules: "Rules") -> str:
    if rules.double_on == "none":
        return "No doubling."
    hands = "any total" if rules.double_on == "any" else f"hard {rules.double_on}"
    cards = "any number of cards" if rules.double_on_any_cards else "two cards"
    if rules.max_hands == 1:
        return f"Double on {hands}, with {cards}."
    after = "also" if rules.double_after_split else "but not"
    return f"Double on {hands}, with {cards}, {after} after a split."


def _splitting(rules: "Rules") -> str:
    if rules.max_hands == 1:
        return "No splitting."
    aces = "may hit" if rules.hit_split_aces else "get one card each"
    if rules.max_hands == 2:
        return f"Split once; split aces {aces}."
    again = "may split again" if rules.resplit_aces else "may not split again"
    return f"Split to {rules.max_hands} hands; split aces {aces} and {again}."
