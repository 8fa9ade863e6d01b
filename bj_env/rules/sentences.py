"""Rules in plain words."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from bj_env.text.wording import counted

if TYPE_CHECKING:
    from bj_env.rules.rules import Rules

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
