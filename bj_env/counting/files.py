"""Counting systems from TOML files, ours and users'. docs/counting.md gives the format."""

import dataclasses
import json
import re
from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from bj_env.counting.system import CountingSystem, Index, parse_count, parse_ramp, ramp_text
from bj_env.errors import FileError, InputError
from bj_env.rules.actions import BY_WORD, Action
from bj_env.rules.cards import ACE, TEN, VALUES, value_name
from bj_env.rules.decisions import ROW_NAMES
from bj_env.rules.files import shorthand_under_rules
from bj_env.strategy.labels import hand_rows, up_card
from bj_env.text.files import StrPath, exists
from bj_env.text.output import printable, quoted
from bj_env.text.parsing import did_you_mean, name_key, parse_choice, parse_number, tidy
from bj_env.text.settings import by_known_key, read_settings

VERSION = 3
SYSTEMS = ("hi-lo", "hi-lo-illustrious-18", "ko", "hi-opt-ii", "zen", "omega-ii", "halves", "red-7")
"""The names of the built-in counting systems."""

SYSTEM_EXAMPLE = """\
ramp = "0:1, 2:4"
indices = [{ hand = "hard_16", up = "T", index = 0, at_or_above = "stand", below = "hit" }]
[tags]
2-6 = 1
7-9 = 0
T-A = -1"""

_HABITS = ("pivot", "deck_estimate", "rounding", "ace_side_count")
_KEYS = ("name", "tags", "ramp", "indices", "start_count", *_HABITS)
_COLOURS = ["red", "black"]
_INDEX_KEYS = ("hand", "up", "index", "at_or_above", "below")
_LETTERS = {"s": "stand", "h": "hit", "d": "double", "p": "split", "r": "surrender"}
_MOST_INDICES = 1_000


def load_system(source: StrPath) -> CountingSystem:
    """Find a counting system.

    Args:
        source: One of `SYSTEMS`, or the path of a TOML file as in docs/counting.md.

    Returns:
        The system.

    Raises:
        InputError: There is no such system, or its file is wrong.

    Examples:
        >>> load_system("ko").imbalance
        4.0
    """
    for name in SYSTEMS:
        if name_key(source) == name_key(name):
            return _shipped(name)
    if not exists(source):
        raise InputError(
            f"{quoted(source)} is neither a counting system nor a file. "
            f"{did_you_mean(source, SYSTEMS)}"
        )
    return _read(Path(source))


def system_as_toml(system: CountingSystem, within: str = "") -> str:
    """As a file, or `within` a table of another file, which has the version and the ramp."""
    settings = {"version": VERSION, "name": system.name, "ramp": ramp_text(system.ramp)}
    settings = {"name": system.name} if within else settings
    settings |= {key: getattr(system, key) for key in ("start_count", *_HABITS)}
    lines = [f"[{within}]"] if within else []
    lines += [f"{key} = {_toml(value)}" for key, value in settings.items() if value is not None]
    lines.append("indices = [")
    for index in system.indices:
        fields = (f"{key} = {_toml(value)}" for key, value in index.as_dict().items())
        lines.append(f"  {{ {', '.join(fields)} }},")
    lines += ["]", "", f"[{within}.tags]" if within else "[tags]"]
    for value, tag, excess in zip(VALUES, system.tags, system.red_excess, strict=True):
        by_colour = {"red-": tag + excess, "black-": tag - excess} if excess else {"": tag}
        lines += (f"{colour}{value_name(value)} = {own!r}" for colour, own in by_colour.items())
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@cache
def _shipped(name: str) -> CountingSystem:
    return dataclasses.replace(
        _read(Path(__file__).parent / "systems" / f"{name}.toml"), fits_rules=True
    )


def _read(path: Path) -> CountingSystem:
    written = read_settings(
        path, version=VERSION, example=SYSTEM_EXAMPLE, switches_in=shorthand_under_rules
    )
    if is_a_plan(written):
        raise FileError(f"{path} is a plan. Give it with --plan.")
    try:
        return system_from(written, path.stem)
    except InputError as error:
        raise FileError(f"{path}: {error}") from None


def is_a_plan(written: Mapping[str, object]) -> bool:
    return any(name_key(key) == "system" and isinstance(v, dict) for key, v in written.items())


def system_from(written: Mapping[str, object], default_name: str) -> CountingSystem:
    settings = by_known_key(written.items(), "key of a counting system", _KEYS)
    tags, red_excess = _tags(settings.get("tags"))
    return CountingSystem(
        name=printable(str(settings.get("name", default_name))),
        tags=tags,
        red_excess=red_excess,
        ramp=parse_ramp(settings.get("ramp", [1])),
        indices=_indices(settings.get("indices", [])),
        start_count=settings.get("start_count"),
        **{key: settings[key] for key in _HABITS if key in settings},
    )


def _tags(written: object) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Each value's tag, as the mean of its colours', and how much more the red cards count."""
    if not isinstance(written, dict):
        # A bare list is refused because books differ on whether the ace comes first or last.
        raise InputError("It needs a [tags] table with a line for each card, such as A = -1.")
    tags: dict[tuple[int, str], float] = {}
    for label, written_tag in written.items():
        if name_key(label) in _KEYS:
            raise InputError(f"{quoted(label)} is not a card. Move that line above [tags].")
        tag = parse_number(written_tag, f"The tag of {quoted(label)}", -100, 100)
        colours = [colour for colour in _COLOURS if colour in tidy(label)] or _COLOURS
        for key in product(_values_in(label), colours):
            if tags.setdefault(key, tag) != tag:
                raise InputError(f"[tags] gives {value_name(key[0])} two different tags.")
    if missing := [value_name(v) for v in VALUES if any((v, c) not in tags for c in _COLOURS)]:
        raise InputError(f"[tags] lacks {', '.join(missing)}. Give 0 to cards that do not count.")
    red, black = (np.array([tags[value, colour] for value in VALUES]) for colour in _COLOURS)
    return tuple((red + black) / 2), tuple((red - black) / 2)


def _values_in(label: str) -> list[int]:
    cards = re.sub("red|black", "", tidy(label)).strip(" _-")
    ends = [up_card(end) for end in cards.split("-", 1)]
    low = ends[0]
    high = ends[-1]
    if low is not None and low > ACE and high == ACE:  # as in 10-A
        high = TEN + 1
    if low is None or high is None or low > high:
        raise InputError(f"{quoted(label)} in [tags] is not a card, or a range such as 2-6.")
    return [ACE if number > TEN else number for number in range(low, high + 1)]


def _indices(written: object) -> tuple[Index, ...]:
    if not isinstance(written, list) or len(written) > _MOST_INDICES:
        raise InputError(f"indices should be a list of at most {_MOST_INDICES:,} plays.")
    found = []
    for number, entry in enumerate(written, 1):
        try:
            found.append(_index(entry))
        except InputError as error:
            raise InputError(f"index {number}: {error}") from None
    return tuple(found)


def _index(entry: object) -> Index:
    fields = by_known_key(entry.items(), "key", _INDEX_KEYS) if isinstance(entry, dict) else {}
    if len(fields) < len(_INDEX_KEYS):
        raise InputError(f"It needs all of {', '.join(_INDEX_KEYS)}.")
    moves = [_move(fields["at_or_above"]), _move(fields["below"])]
    up = up_card(str(fields["up"]))
    rows = hand_rows(str(fields["hand"]))
    if up is None:
        raise InputError(f"{quoted(fields['up'])} is not a dealer's card.")
    if name_key(fields["hand"]) == "insurance":
        hand = "insurance"
    elif rows and len(rows) == 1:
        hand = ROW_NAMES[rows[0]]
    else:
        raise InputError(f"{quoted(fields['hand'])} is not one hand, such as hard_16 or pair_T.")
    return Index(hand, up, parse_count(fields["index"]), *moves)


def _move(written: object) -> Action:
    return BY_WORD[_LETTERS.get(name_key(written)) or parse_choice(written, "move", BY_WORD)]
