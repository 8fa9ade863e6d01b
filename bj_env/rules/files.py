"""Rules by name or from a file, and as a file."""

import json
import os
import textwrap
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from bj_env.errors import InputError, RulesError
from bj_env.rules.fields import PARSERS, expanded, words_in
from bj_env.rules.rules import PRESETS, Rules
from bj_env.text.files import StrPath, exists
from bj_env.text.output import quoted
from bj_env.text.parsing import did_you_mean, name_key
from bj_env.text.settings import by_known_key, read_settings

VERSION = 1
RulesLike = Rules | StrPath | Mapping[str, Any]
"""A `Rules`, a preset's name, the path of a rules file, or a dict of fields."""

_EXAMPLE = 'decks = 6\nhit_soft_17 = true\nblackjack_payout = "3:2"'
_HINTS = {
    "decks": '1 to 8, or "inf"',
    "dealer_draws": 'chance of a draw on 16 to 20, such as "16:0.2,17:0.2"',
    "blackjack_payout": '1 to 3, or odds such as "6:5"',
    "blackjack_beats_21": 'whose does: "both", "player" or "neither"',
    "double_on": '"any", "9-11", "10-11" or "none"',
    "max_hands": "1 (no splitting) to 4",
    "surrender": '"none", "late", "early" or "early-ten"',
    "charlie": 'this many cards win: 5 to 10, or "none"',
    "dealer_blackjack_takes": 'with no peek: "all", "original" or "original-and-busted"',
    "penetration": "share dealt before a shuffle, or [low, high]",
    "shuffle": '"random", "riffle_perfect" or "riffle_clumpy"',
    "new_cards_every": "shoes",
}


def load_rules(source: RulesLike) -> Rules:
    """Rules from any way of naming them.

    Args:
        source: A preset's name, a file's path, a dict of rules and perhaps a `preset`, or a
            `Rules`.

    Returns:
        The rules.

    Raises:
        RulesError: The rules are unknown, or do not fit together.
        FileError: The file cannot be read.

    Examples:
        >>> print(load_rules({"preset": "vegas", "min_bet": 15}))
        vegas, min_bet=15
    """
    if isinstance(source, Rules):
        return source
    if isinstance(source, Mapping):
        return _from_pairs(source.items())
    if not isinstance(source, str | os.PathLike):
        raise RulesError(
            f"Rules should be a preset, a path, a dict or a Rules, not {quoted(source)}."
        )
    if isinstance(source, str) and name_key(source) in map(name_key, PRESETS):
        return _preset(source)
    if not exists(source):
        raise RulesError(
            f"{quoted(source)} is neither a preset nor a rules file. "
            f"{did_you_mean(source, PRESETS)}"
        )
    return _read(source)


_preset = lru_cache(Rules.preset)  # caches find the very same object much sooner than an equal one


def rules_as_toml(rules: Rules) -> str:
    """Write rules out, for `load_rules` to read again.

    Args:
        rules: Those to write.

    Returns:
        The text of a rules file, with hints.
    """
    lines = [*(f"# {line}" for line in textwrap.wrap(rules.describe(), 78)), f"version = {VERSION}"]
    for key, value in rules.as_dict().items():
        hint = f"  # {_HINTS[key]}" if key in _HINTS else ""
        lines.append(f"{key} = {json.dumps(value)}{hint}")
    return "\n".join(lines) + "\n"


def _from_pairs(pairs: Iterable[tuple[str, object]]) -> Rules:
    try:
        settings = by_known_key(expanded(pairs), "rule", ["preset", *PARSERS])
    except InputError as error:
        raise RulesError(str(error)) from None
    return Rules.preset(settings.pop("preset", "six-deck"), **settings)


def _as_text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def shorthand_under_rules(line: str, table: str) -> list[str] | None:
    """For a file that holds more than rules. Elsewhere in it, `2:1` is a card and its tag."""
    return words_in(line) if table == "rules" else None


def rules_from(written: Mapping[str, object]) -> Rules:
    """From what a rules file holds."""
    pairs: list[tuple[str, object]] = []
    for key, value in written.items():
        if name_key(key) == "rules" and isinstance(value, dict):
            pairs += value.items()
        elif name_key(key) == "rules" and (words := words_in(_as_text(value))):
            pairs += [(word, True) for word in words]
        else:
            pairs.append((key, value))
    return _from_pairs(pairs)


def _read(path: StrPath) -> Rules:
    written = read_settings(
        path, version=VERSION, example=_EXAMPLE, switches_in=lambda line, _: words_in(line)
    )
    if all(name_key(key) == "rules" and value == {} for key, value in written.items()):
        raise RulesError(f"{path} holds no rules. `bj rules six-deck` prints a file to edit.")
    try:
        return rules_from(written)
    except InputError as error:
        raise RulesError(f"{path}: {error}") from None
