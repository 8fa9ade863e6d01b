"""Rules as players write them: H17, DAS, ES10, OBO, ENHC."""

import re
from collections.abc import Iterable, Iterator

from bj_env import limits
from bj_env.errors import InputError
from bj_env.text.safe import quoted
from bj_env.text.values import parse_switch, tidy

_SHORTHAND: dict[str, tuple[str, object]] = {
    **{f"{decks}d": ("decks", decks) for decks in range(1, limits.DECKS + 1)},
    "h17": ("hit_soft_17", True),
    "s17": ("hit_soft_17", False),
    "enhc": ("dealer_peeks", False),
    "nhc": ("dealer_peeks", False),
    "obo": ("dealer_blackjack_takes", "original"),
    "obbo": ("dealer_blackjack_takes", "original-and-busted"),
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
