"""What each rule may be, and its shorthand. Python values, files and flags all come here."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from bj_env import limits
from bj_env.errors import InputError
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_choice, parse_number, parse_switch, parse_whole, tidy

_SHORTHAND: dict[str, tuple[str, object]] = {
    **{f"{decks}d": ("decks", decks) for decks in range(1, limits.DECKS + 1)},
    "h17": ("hit_soft_17", True),
    "s17": ("hit_soft_17", False),
    "enhc": ("dealer_peeks", False),
    "nhc": ("dealer_peeks", False),
    "obo": ("dealer_blackjack_takes", "original"),
    "obbo": ("dealer_blackjack_takes", "original-and-busted"),
    **{odds: ("blackjack_payout", odds) for odds in ("3:2", "6:5", "7:5", "1:1", "2:1")},
    "doa": ("double_on", "any"),
    "da2": ("double_on", "any"),
    "d9": ("double_on", "9-11"),
    "d10": ("double_on", "10-11"),
    "das": ("double_after_split", True),
    "ndas": ("double_after_split", False),
    "rsa": ("resplit_aces", True),
    "nrsa": ("resplit_aces", False),
    "hsa": ("hit_split_aces", True),
    "nhsa": ("hit_split_aces", False),
    "ns": ("surrender", "none"),
    "nls": ("surrender", "none"),
    "ls": ("surrender", "late"),
    "es": ("surrender", "early"),
    "es10": ("surrender", "early-ten"),
    **{f"{cards}cc": ("charlie", cards) for cards in range(5, 11)},
}
# What else a word says, where it is given as that rule's value.
_ALSO = {("dealer_blackjack_takes", "enhc"): "all", ("surrender", "early10"): "early-ten"}


def words_in(text: str) -> list[str] | None:
    """The words of a line such as "6D, H17, ES10". None unless it is all shorthand."""
    words = re.findall(r"[^\s,;/]+", text)
    return words if words and all(_key(word) in _SHORTHAND for word in words) else None


def spelt_out(rule: str, value: object) -> object:
    """A rule's value, which may be shorthand: `surrender = ES10`."""
    if not isinstance(value, str):
        return value
    its_rule, meaning = _SHORTHAND.get(_key(value), (None, None))
    return meaning if its_rule == rule else _ALSO.get((rule, _key(value)), value)


def expanded(pairs: Iterable[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    """Settings in which a key may be shorthand: `ENHC = yes`."""
    for key, value in pairs:
        if _key(key) not in _SHORTHAND:
            yield key, value
            continue
        rule, meaning = _SHORTHAND[_key(key)]
        if parse_switch(value, key):
            yield rule, meaning
        elif isinstance(meaning, bool):
            yield rule, not meaning
        else:
            raise InputError(f"{quoted(key)} is off, which leaves {rule} open. Set {rule} instead.")


def _key(word: object) -> str:
    return re.sub("[-_ ]", "", tidy(str(word)))


_NOTHING = {"", "none", "no", "false", "off", "{}"}


class DrawProbabilities(Mapping[int, float]):
    """A mapping that cannot change, so that `Rules` can be hashed."""

    def __init__(self, probabilities: Mapping[int, float]) -> None:
        self._probabilities = dict(sorted(probabilities.items()))

    def __getitem__(self, total: int) -> float:
        return self._probabilities[total]

    def __iter__(self) -> Iterator[int]:
        return iter(self._probabilities)

    def __len__(self) -> int:
        return len(self._probabilities)

    def __eq__(self, other: object) -> bool:
        # Rules are the key of many caches, and Mapping's own comparison is slow.
        return self._probabilities == (
            other._probabilities if type(other) is DrawProbabilities else other
        )

    def __hash__(self) -> int:
        return hash(tuple(self._probabilities.items()))

    def __repr__(self) -> str:
        return repr(self._probabilities)


def _decks(value: object, key: str) -> float:
    if tidy(str(value)) in {"inf", "+inf", "infinite", "infinity", "∞"}:
        return math.inf
    try:
        return parse_whole(value, key, 1, limits.DECKS)
    except InputError:
        raise InputError(
            f"decks must be 1 to {limits.DECKS} or inf, not {quoted(value)}."
        ) from None


def _dealer_draws(value: object, key: str) -> DrawProbabilities:
    pairs: list[tuple[object, object]]
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif tidy(str(value)) in _NOTHING:
        pairs = []
    else:
        # A comma starts a new entry only before "total:", so 16:0,2,17:0,2 has two entries.
        text = tidy(str(value)).strip("{},; ").replace("=", ":")
        entries = re.split(r"[,; ] ?(?=[0-9]{1,9} ?:)", text)
        if not all(":" in entry for entry in entries):
            raise InputError(f"{key} must look like 16:0.2,17:0.2, not {quoted(value)}.")
        pairs = [entry.partition(":")[::2] for entry in entries]
    probabilities = {
        parse_whole(total, f"A total in {key}", 16, 20): parse_number(
            probability, f"A chance in {key}", 0, 1
        )
        for total, probability in pairs
    }
    if len(probabilities) < len(pairs):
        raise InputError(f"{key} gives a total twice. Keep one chance for each.")
    return DrawProbabilities(probabilities)


def _payout(value: object, key: str) -> float:
    odds = re.sub(":| to ", "/", tidy(value)) if isinstance(value, str) else value
    try:
        payout = parse_number(odds, key, 1, 3)
    except InputError:
        raise InputError(
            f"{key} must be from 1 to 3, such as 1.5 or 3:2, not {quoted(value)}."
        ) from None
    if abs(payout - round(payout, 2)) > 1e-6:
        raise InputError(
            f"{key} must be in whole hundredths, so that chips stay exact. "
            f"For {quoted(value)}, try {payout:.2f}."
        )
    return round(payout, 2)


def _penetration(value: object, key: str) -> float | tuple[float, float]:
    ends = _range_ends(value) if isinstance(value, str) else value
    if not isinstance(ends, list | tuple):
        ends = [ends]
    if len(ends) not in (1, 2):
        raise InputError(f"{key} must be one share, or a range like 0.5-0.8, not {quoted(value)}.")
    shares = [parse_number(end, f"{key} (such as 0.75 or 75%)", 0, 1) for end in ends]
    if shares[0] > shares[-1]:
        raise InputError(f"The range of {key} is reversed: write {shares[1]:g}-{shares[0]:g}.")
    return shares[0] if len(shares) == 1 else (shares[0], shares[1])


def _range_ends(value: str) -> list[str]:
    text = tidy(value).strip("()[] ")
    if text == "0,1":
        raise InputError("penetration '0,1' is ambiguous. Write 0.1, or 0-1 for the range.")
    if "." in text or text.count("%") > 1:  # then a comma cannot be a decimal comma
        text = text.replace("%,", "% ") if "." not in text else text.replace(",", " ")
    ends = re.split(r" ?(?:(?<=[0-9% ])-|\.\.|to|;|:|, ) ?|(?<=[0-9%]) +(?=[0-9.])", text)
    if len(ends) == 2 and ends[1].endswith("%") and "%" not in ends[0] and "." not in ends[0]:
        ends[0] += "%"  # 50-80%
    return ends


def _max_bet(value: object, key: str) -> int | None:
    return None if tidy(str(value)) in _NOTHING else parse_whole(value, key, 1, limits.BET)


def _charlie(value: object, key: str) -> int | None:
    if tidy(str(value)) in _NOTHING:
        return None
    return parse_whole(value, f"{key} (the number of cards that wins, or none)", 5, 10)


def _one_of(*choices: str, **aliases: str) -> Callable[[object, str], str]:
    def parse(value: object, key: str) -> str:
        word = tidy(str(value))
        if "none" in choices and word in _NOTHING - {""}:
            return "none"
        return aliases.get(word.replace(" ", "")) or parse_choice(value, f"value of {key}", choices)

    return parse


PARSERS: dict[str, Callable[[object, str], object]] = {
    "decks": _decks,
    "hit_soft_17": parse_switch,
    "dealer_draws": _dealer_draws,
    "dealer_peeks": parse_switch,
    "dealer_blackjack_takes": _one_of("all", "original", "original-and-busted"),
    "dealer_wins_blackjack_tie": parse_switch,
    "reveal_hole_card": parse_switch,
    "blackjack_payout": _payout,
    "blackjack_beats_21": _one_of("both", "player", "neither"),
    "may_hit_21": parse_switch,
    "double_on": _one_of("any", "9-11", "10-11", "none", **{"9,10,11": "9-11", "10,11": "10-11"}),
    "double_on_any_cards": parse_switch,
    "double_after_split": parse_switch,
    "max_hands": partial(parse_whole, low=1, high=limits.HANDS_PER_SEAT),
    "resplit_aces": parse_switch,
    "hit_split_aces": parse_switch,
    "surrender": _one_of("none", "late", "early", "early-ten", yes="late", true="late"),
    "insurance": parse_switch,
    "charlie": _charlie,
    "penetration": _penetration,
    "burn_cards": partial(parse_whole, low=0, high=52),
    "shuffle": _one_of("random", "riffle_perfect", "riffle_clumpy", python="random"),
    "new_cards_every": partial(parse_whole, low=1, high=10_000),
    "min_bet": partial(parse_whole, low=1, high=limits.BET),
    "max_bet": _max_bet,
}
