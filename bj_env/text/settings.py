"""Reads TOML as people type it: `payout = 3:2` and `peek = yes` need no quotes."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.text.files import StrPath, read_text
from bj_env.text.output import quoted
from bj_env.text.parsing import name_key, parse_choice, parse_whole

_ASSIGNMENT = re.compile(r"""("[^"]*"|'[^']*'|[\w+-][\w+ -]{0,80})\s{0,80}[=:](.*)""")
_HEADING = re.compile(r"\s*+\[([^\[\]]*+)\]\s*+")
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""
    + f"{{{limits.KEY_PARTS}}}"
)
_TYPOGRAPHY = str.maketrans("“”„‘’\u00a0−–", '"""\'\' --')


def read_settings(
    path: StrPath,
    *,
    version: int,
    example: str,
    switches_in: Callable[[str, str], list[str] | None],
) -> dict[str, Any]:
    """The file's keys and values, once its `version`, if it has one, is known to be readable.

    `example` is shown if the file is in another form. `switches_in` takes a line and the name of
    its table. If the line has no value it gives its words, each of which is then set to true.
    """
    text = read_text(path, limits.SETTINGS_BYTES)
    plain_text = text.translate(_TYPOGRAPHY)
    if deep := _DEEP_KEY.search(text) or _DEEP_KEY.search(plain_text):
        line_number = text.count("\n", 0, deep.start()) + 1
        raise FileError(
            f"{path}, line {line_number}: a key has at most {limits.KEY_PARTS} dotted parts."
        )
    settings = _valid_toml(text)
    if settings is None:
        mended = [*_mended_lines(plain_text, switches_in)]
        try:
            settings = tomllib.loads("\n".join(mended), parse_float=str)
        except (ValueError, RecursionError) as error:
            raise _refusal(path, str(error), mended, example) from None
    return without_version(settings, version, path)


def _mended_lines(text: str, switches_in: Callable[[str, str], list[str] | None]) -> Iterator[str]:
    """The TOML for each line."""
    table = ""
    for line in text.split("\n"):
        statement = line.partition("#")[0]
        if heading := _HEADING.fullmatch(statement):
            table = name_key(heading[1].strip("\"' "))
        words = switches_in(statement, table)
        yield "\n".join(f'"{word}" = true' for word in words) if words else _as_toml(line)


def _refusal(path: StrPath, reason: str, mended: list[str], example: str) -> FileError:
    line_numbers = [number for number, toml in enumerate(mended, 1) for _ in toml.split("\n")]
    found = re.search(r"at line (\d+)", reason)
    line_number = line_numbers[int(found[1]) - 1 if found else -1]
    if reason.startswith(("Cannot overwrite", "Cannot declare")):
        return FileError(f"{path}, line {line_number}: A key is given twice. Keep one.")
    lines = ", ".join(f"`{line}`" for line in example.splitlines())
    return FileError(
        f"{path} is not in a form that we read: we got as far as line {line_number}. "
        f"Ours is TOML, with lines such as {lines}."
    )


def without_version(settings: dict[str, Any], newest: int, path: StrPath) -> dict[str, Any]:
    for key, value in settings.items():
        if key.lower() == "version":
            check_version(value, newest, path)
    return {key: value for key, value in settings.items() if key.lower() != "version"}


def check_version(found: object, newest: int, path: StrPath) -> None:
    if parse_whole(found, f"{path}: the format version", 1, 10**6) > newest:
        raise FileError(
            f"{path} has format version {found}, and this bj-env reads up to {newest}. "
            "Upgrade bj-env."
        )


def by_known_key(
    pairs: Iterable[tuple[str, object]], what: str, known: Collection[str]
) -> dict[str, Any]:
    """`pairs` under the proper spelling of their keys, each of which may appear once."""
    settings: dict[str, object] = {}
    for spelling, value in pairs:
        key = parse_choice(spelling, what, known)
        earlier = settings.get(key)
        if isinstance(earlier, dict) and isinstance(value, dict) and not earlier.keys() & value:
            settings[key] = earlier | value  # as [System] and [system.tags] are
        elif key in settings:
            raise InputError(f"The {what} '{key}' is given twice. Keep one.")
        else:
            settings[key] = value
    return settings


def split_assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{quoted(text)} should be KEY=VALUE, such as decks=2.")
    return key.strip(), value.strip()


def _valid_toml(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text, parse_float=str)  # so that 1.000 is checked like any text
    except (ValueError, RecursionError):
        return None


def _as_toml(line: str) -> str:
    assignment = _ASSIGNMENT.fullmatch(line.strip())
    if not assignment:
        return "" if line.lstrip().startswith((";", "//", "```")) else line
    key = assignment[1].strip().strip("\"'")
    value = assignment[2].strip()
    continues_below = value.startswith("[") and "]" not in value
    if not continues_below and _valid_toml(f"key = {value}") is None:
        value = json.dumps(value.partition("#")[0].strip(" \t;,\"'"), ensure_ascii=False)
    return f"{json.dumps(key, ensure_ascii=False)} = {value}"
