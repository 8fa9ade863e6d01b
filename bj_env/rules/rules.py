"""`Rules`, its presets, and its plain words. docs/rules.md explains each field."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.rules.fields import PARSERS, expanded, spelt_out
from bj_env.text.output import counted
from bj_env.text.parsing import parse_choice
from bj_env.text.settings import by_known_key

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
    "six-to-five": {"hit_soft_17": True, "blackjack_payout": 1.2, "insurance": True},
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
"""By name, the fields in which each preset differs from `Rules()`."""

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
    """The rules of one game, checked when made and then frozen. The defaults are `six-deck`.

    Values may also be text, as in a rules file: `Rules(blackjack_payout="6:5")`.

    Attributes:
        decks: 1 to 8, or `math.inf`, from which each card is drawn independently.
        hit_soft_17: Whether the dealer draws to soft 17.
        dealer_draws: His probability of drawing, by total from 16 to 20, in place of the usual
            rule.
        dealer_peeks: Whether he checks for blackjack before the players move.
        dealer_blackjack_takes: Without a peek: "all", "original" or "original-and-busted".
        dealer_wins_blackjack_tie: If false, two blackjacks push.
        reveal_hole_card: Whether the hole card is shown even when it decides nothing.
        blackjack_payout: What a blackjack wins, in bets: 1 to 3.
        blackjack_beats_21: Whose blackjack beats another 21: "both", "player" or "neither".
        may_hit_21: Whether a hand of 21 may still hit.
        double_on: The totals that may double: "any", "9-11", "10-11" or "none".
        double_on_any_cards: Whether a hand of three or more cards may double.
        double_after_split: Whether a split hand may double.
        max_hands: How many hands a seat may hold: 1, which forbids splitting, to 4.
        resplit_aces: Whether split aces may split again.
        hit_split_aces: If false, split aces get one card each.
        surrender: "none", "late", "early" or "early-ten".
        insurance: Whether it is offered against an ace.
        charlie: The number of cards, 5 to 10, with which a hand wins outright; or None.
        penetration: The share dealt before a shuffle, or a (low, high) range. 0 shuffles every
            round.
        burn_cards: The cards put aside unseen after a shuffle.
        shuffle: "random", or with six decks, "riffle_perfect" or "riffle_clumpy".
        new_cards_every: The shoes after which a hand shuffle starts from new decks.
        min_bet: In whole chips.
        max_bet: In whole chips, or None.

    Raises:
        RulesError: A value is out of range, or two rules do not fit together.

    Examples:
        >>> rules = Rules.preset("vegas", decks=2)
        >>> rules.decks, rules.hit_soft_17
        (2, True)
    """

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
        """A preset, with any rules changed.

        Args:
            name: One of `PRESETS`.
            **changes: Rules by name or by shorthand, such as `decks=2` or `H17=True`.

        Returns:
            The rules.

        Raises:
            RulesError: The preset or a rule is unknown, or a value is wrong.
        """
        try:
            return cls(**PRESETS[parse_choice(name, "preset", PRESETS)]).replace(**changes)
        except InputError as error:
            raise RulesError(str(error)) from None

    def replace(self, /, **changes: object) -> Self:
        """These rules with some changed.

        Args:
            **changes: As for `preset`.

        Returns:
            New rules.

        Raises:
            RulesError: A rule is unknown, or a value is wrong.
        """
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
        """Whether each card is drawn independently."""
        return self.decks == math.inf

    @property
    def surrenders_early(self) -> bool:
        """Whether a surrender keeps half the bet even against a blackjack."""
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

    def plain_name(self) -> str:
        """The game's name for people who set no flags: the nearest preset, and what differs.

        Examples:
            >>> Rules.preset("vegas", decks=2, dealer_peeks=False).plain_name()
            'vegas (2 decks, the dealer does not peek)'
        """
        nearest = nearest_preset(self)
        preset = Rules.preset(nearest)
        changes = [
            words
            for key, words in _phrases(self).items()
            if getattr(self, key) != getattr(preset, key)
        ]
        return f"{nearest} ({', '.join(changes)})" if changes else nearest

    def differences(self, other: "Rules") -> list[str]:
        """How these rules differ from others.

        Args:
            other: The rules to compare with.

        Returns:
            `key=value` for each of these rules that `other` does not share.
        """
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


@lru_cache(maxsize=256)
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
_BEATS_21 = {
    "both": "any blackjack beats another 21",
    "player": "only the player's blackjack beats another 21",
    "neither": "no blackjack beats another 21",
}
_SHUFFLES = {
    "random": "a random shuffle",
    "riffle_perfect": "perfect riffles by hand",
    "riffle_clumpy": "clumpy riffles by hand",
}


def _phrases(rules: Rules) -> dict[str, str]:
    """Each rule in a few words."""

    def either(rule: str, if_true: str, if_false: str) -> dict[str, str]:
        return {rule: if_true if getattr(rules, rule) else if_false}

    odds = Fraction(rules.blackjack_payout).limit_denominator(100)
    cuts = rules.penetration if isinstance(rules.penetration, tuple) else (rules.penetration,)
    dealt = " to ".join(f"{share:.0%}" for share in cuts)
    draws = " and ".join(f"{total} ({share:.0%})" for total, share in rules.dealer_draws.items())
    doubles = {"any": "double on any total", "none": "no doubling"}
    surrender = _SURRENDERS[rules.surrender].lower().replace(",", "").removesuffix(".")
    return {
        "decks": "an infinite deck" if rules.is_infinite else counted(rules.decks, "deck"),
        "blackjack_payout": f"blackjack pays {odds.numerator} to {odds.denominator}",
        **either("hit_soft_17", "the dealer hits soft 17", "the dealer stands on soft 17"),
        **either("dealer_draws", f"the dealer may draw on {draws}", "no draws by chance"),
        **either("dealer_peeks", "the dealer peeks", "the dealer does not peek"),
        "dealer_blackjack_takes": f"his blackjack takes {_TAKES[rules.dealer_blackjack_takes]}",
        **either("dealer_wins_blackjack_tie", "he wins a blackjack tie", "two blackjacks push"),
        **either("reveal_hole_card", "the hole card is shown", "the hole card may stay hidden"),
        "blackjack_beats_21": _BEATS_21[rules.blackjack_beats_21],
        **either("may_hit_21", "21 may hit", "21 stands"),
        "double_on": doubles.get(rules.double_on, f"double on hard {rules.double_on}"),
        **either("double_on_any_cards", "double with any number of cards", "double with two cards"),
        **either("double_after_split", "double after a split", "no double after a split"),
        "max_hands": f"split to {rules.max_hands} hands" if rules.max_hands > 1 else "no splitting",
        **either("resplit_aces", "aces may split again", "aces split once"),
        **either("hit_split_aces", "split aces may hit", "split aces get one card"),
        "surrender": surrender,
        **either("insurance", "insurance", "no insurance"),
        **either("charlie", f"{rules.charlie} cards win", "no Charlie"),
        **either("penetration", f"shuffled once {dealt} is dealt", "shuffled for every round"),
        "burn_cards": f"{counted(rules.burn_cards, 'card')} burnt",
        "shuffle": _SHUFFLES[rules.shuffle],
        "new_cards_every": f"new cards after {counted(rules.new_cards_every, 'shoe')}",
        "min_bet": f"bets from {rules.min_bet:,}",
        "max_bet": f"bets up to {rules.max_bet:,}" if rules.max_bet else "no largest bet",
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
        probabilities = ", ".join(
            f"{total} ({share:.0%})" for total, share in rules.dealer_draws.items()
        )
        draws = f"draws by chance on {probabilities}" + (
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
