"""Counting systems from TOML files, ours and users'. docs/counting.md gives the format."""

from functools import cache
from pathlib import Path

from bj_env.actions import BY_WORD, Action
from bj_env.cards import ACE, TEN, VALUES, value_name
from bj_env.charts.labels import hand_rows, up_card
from bj_env.counting.ramps import parse_count, parse_ramp
from bj_env.counting.system import CountingSystem, Index
from bj_env.errors import FileError, InputError
from bj_env.situations import ROW_NAMES
from bj_env.text.files import StrPath, exists
from bj_env.text.safe import printable, quoted
from bj_env.text.settings import by_known_key, read_settings
from bj_env.text.values import did_you_mean, name_key, parse_choice, parse_number, tidy

VERSION = 1
SYSTEMS = ("hi-lo", "ko", "hi-opt-ii", "zen")

_KEYS = ("name", "tags", "ramp", "indices", "start_count")
_INDEX_KEYS = ("hand", "up", "index", "at_or_above", "below")
_LETTERS = {"s": "stand", "h": "hit", "d": "double", "p": "split", "r": "surrender"}
_MOST_INDICES = 1_000


def load_system(source: StrPath) -> CountingSystem:
    """One of `SYSTEMS` by name, or the system in a file."""
    for name in SYSTEMS:
        if name_key(source) == name_key(name):
            return _shipped(name)
    if not exists(source):
        raise InputError(
            f"{quoted(source)} is neither a counting system nor a file. "
            f"{did_you_mean(source, SYSTEMS)}"
        )
    return _read(Path(source))


@cache
def _shipped(name: str) -> CountingSystem:
    return _read(Path(__file__).parent / "systems" / f"{name}.toml")


def _read(path: Path) -> CountingSystem:
    written = read_settings(path, version=VERSION)
    try:
        settings = by_known_key(written.items(), "key of a counting system", _KEYS)
        return CountingSystem(
            name=printable(str(settings.get("name", path.stem))),
            tags=_tags(settings.get("tags")),
            ramp=parse_ramp(settings.get("ramp", [1])),
            indices=_indices(settings.get("indices", [])),
            start_count=settings.get("start_count"),
        )
    except InputError as error:
        raise FileError(f"{path}: {error}") from None


def _tags(written: object) -> tuple[float, ...]:
    if not isinstance(written, dict):
        # A bare list is refused because books differ on whether the ace comes first or last.
        raise InputError("It needs a [tags] table with a line for each card, such as A = -1.")
    tags: dict[int, float] = {}
    for cards, written_tag in written.items():
        if name_key(cards) in _KEYS:
            raise InputError(f"{quoted(cards)} is not a card. Move that line above [tags].")
        tag = parse_number(written_tag, f"The tag of {quoted(cards)}", -100, 100)
        ends = [up_card(end) for end in tidy(cards).split("-", 1)]
        low, high = ends[0], ends[-1]
        if low is not None and low > ACE and high == ACE:  # as in 10-A
            high = TEN + 1
        if low is None or high is None or low > high:
            raise InputError(f"{quoted(cards)} in [tags] is not a card, or a range such as 2-6.")
        for value in (ACE if number > TEN else number for number in range(low, high + 1)):
            if tags.setdefault(value, tag) != tag:
                raise InputError(f"[tags] gives {value_name(value)} two different tags.")
    if missing := [value_name(value) for value in VALUES if value not in tags]:
        raise InputError(f"[tags] lacks {', '.join(missing)}. Give 0 to cards that do not count.")
    return tuple(tags[value] for value in VALUES)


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
    up, rows = up_card(str(fields["up"])), hand_rows(str(fields["hand"]))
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
