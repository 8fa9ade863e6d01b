"""Saved Q tables: `.npy`, JSON and CSV, as the arrays and dicts that Python users give."""

import io
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.players.q_tables import keys_of
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import CELLS, ROWS, STATES
from bj_env.strategy.chart_files.cells import read_code
from bj_env.strategy.chart_files.columns import is_count_name
from bj_env.strategy.chart_files.lists import is_dealer_name, is_hand_name, valued_move
from bj_env.strategy.labels import heading_kind, kind_in_name, spaced
from bj_env.text.files import StrPath, read_bytes, read_text
from bj_env.text.output import listed, quoted
from bj_env.text.parsing import tidy
from bj_env.text.sheets import find_separator, find_table, in_english, is_figure, numbered_rows

SavedTable = NDArray[Any] | dict[Any, Any]

_NUMBERS_IN_WORDS = {"true": "1", "false": "0", "": "nan"}
_MOST_LINES = 200_000
_MOST_COLUMNS = 32


def read_table(path: StrPath) -> SavedTable | None:
    """The table in a file. None if it holds something else, such as a chart.

    Raises:
        FileError: It cannot be read, or holds a table that could mean two things.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".pkl", ".pickle", ".p"):
        raise FileError(
            f"{path} is a pickle, which can run any code. Save it as JSON, CSV or .npy."
        )
    if suffix == ".npy":
        return _from_npy(path)
    try:
        text = read_text(path, limits.TABLE_BYTES)
        if text.lstrip().startswith(("{", "[")):
            return _from_json(json.loads(text))
        return _from_csv(text, path)
    except _TwoReadingsError as error:
        raise FileError(f"{path}: {error}") from None
    except (InputError, ValueError, RecursionError):
        return None  # the reader of charts names the fault


class _TwoReadingsError(Exception):
    """It is a Q table, but could mean two things."""


def _from_npy(path: StrPath) -> NDArray[Any]:
    data = read_bytes(path, limits.TABLE_BYTES)
    try:
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False) + 0)
    except Exception:  # damage can surface as any error
        raise FileError(
            f"{path} is damaged, or is no array of numbers. A dict in it would be a pickle, "
            "which can run any code: save that as JSON."
        ) from None


def _from_json(content: Any) -> SavedTable | None:
    """The table may have settings beside it, or be one entry among them."""
    if isinstance(content, list):
        return _json_array(content)
    entries = {key: value for key, value in content.items() if not _is_name(key)}
    if (table := _json_dict(entries)) is not None:
        return table
    named = {key: _json_entry(value) for key, value in content.items() if _is_name(key)}
    tables = {key: table for key, table in named.items() if table is not None}
    if len(tables) > 1:
        raise _TwoReadingsError(f"it holds several tables: {listed([*tables])}. Keep one.")
    return next(iter(tables.values()), None)


def _is_name(key: str) -> bool:
    return key[:1].isalpha() and not key.startswith("np.")


def _json_entry(value: Any) -> SavedTable | None:
    if isinstance(value, dict):
        return _json_dict(value)
    array = _json_array(value) if isinstance(value, list) else None
    if array is None:
        return None
    # A learning curve is a long list too.
    is_by_observation = array.shape in ((STATES,), (STATES, MOVES))
    return array if is_by_observation or array.ndim > 2 else None


def _json_array(rows: list[Any]) -> NDArray[Any] | None:
    try:
        array = np.array(rows)
    except ValueError:  # its rows differ in length
        return None
    is_no_chart = array.ndim > 2 or len(array) > CELLS
    return array if array.dtype.kind in "fiu" and is_no_chart else None


def _json_dict(table: dict[str, Any]) -> dict[str, Any] | None:
    keys = keys_of(table)
    if not keys or not all(key and all(type(part) is int for part in key) for key in keys):
        return None
    is_discrete = max(key[0] for key in keys) > CELLS
    is_classic = all(len(key) > 2 and key[2] in (0, 1) for key in keys)
    return table if is_discrete or is_classic else None


def _from_csv(text: str, path: StrPath) -> SavedTable | None:
    names, body = _names_and_body(text, path)
    if len(body) < 2 * ROWS:
        return None
    columns = _used_columns(names, body)
    names = [names[column] for column in columns] if names else []
    cells = [[line[column] for column in columns] for line in body]
    rows = np.array([[number for cell in line for number in _numbers(cell)] for line in cells])
    if rows.shape[1] in (MOVES, MOVES + 1) and len(rows) > 10 * CELLS:
        table: SavedTable | None = rows[:, -MOVES:]  # by discrete observation, perhaps numbered
    elif rows.shape[1] == MOVES + 1 and rows[:, 0].max() > CELLS:
        table = {int(row[0]): row[1:].tolist() for row in rows}
    else:
        table = _textbook_table(names, rows)
    if table is not None:
        _refuse_accountants_minus(cells)
    return table


def _names_and_body(text: str, path: StrPath) -> tuple[list[str], list[list[str]]]:
    """The header's cells, if there is one, and the rows beneath it."""
    rows = itertools.islice(numbered_rows(text, find_separator(text), path), _MOST_LINES + 1)
    lines = [cells[:_MOST_COLUMNS] for _, cells in rows]
    if len(lines) > _MOST_LINES:
        return [], []
    extent = find_table(lines)
    padded = (lines[number] + [""] * _MOST_COLUMNS for number in extent.lines)
    table = [[in_english(cells[column]) for column in extent.columns] for cells in padded]
    table = [cells for cells in table if any(cells)]
    places = [number for number, cells in enumerate(table) if _is_row(cells)]
    if not places:
        return [], []
    names = table[places[0] - 1] if places[0] else []
    return names, table[places[0] : places[-1] + 1]


def _is_row(cells: list[str]) -> bool:
    is_pandas_header = len(cells) > 2 and cells == [str(n) for n in range(len(cells))]
    return (is_figure(cells[0]) or cells[0].startswith(("(", "["))) and not is_pandas_header


def _used_columns(names: Sequence[str], body: list[list[str]]) -> list[int]:
    """Without those of notes or of visits, and with the observation's first if they are named."""
    columns = [
        column
        for column in range(len(body[0]))
        if not (names and is_count_name(names[column]))
        and not _are_notes({line[column] for line in body} - {""})
    ]
    if not names:
        return columns
    valued = [column for column in columns if valued_move(names[column])]
    parts = (is_hand_name, is_dealer_name, _is_ace_name)
    named = [[column for column in columns if fits(spaced(names[column]))] for fits in parts]
    if len(valued) > 2 or not all(named):
        return [column for column in columns if len(valued) < 2 or column <= valued[-1]]
    observation = [fitting[0] for fitting in named]
    rest = [column for column in columns if column not in observation and names[column]]
    says_more_of_the_hand = any(kind_in_name(names[column]) for column in rest)  # as a chart does
    return observation + (valued if len(valued) == 2 and not says_more_of_the_hand else rest)


def _is_ace_name(name: str) -> bool:
    return not {"ace", "soft"}.isdisjoint(name.split())


def _are_notes(texts: set[str]) -> bool:
    def is_data(text: str) -> bool:
        is_number = is_figure(text) or tidy(text) in ("true", "false", "nan", "inf", "-inf")
        return is_number or text[0] in "([" or bool(read_code(text) or heading_kind(text))

    return bool(texts) and not any(map(is_data, texts))


def _textbook_table(names: list[str], rows: NDArray[np.float64]) -> dict[Any, Any] | None:
    """From the total, the up card and the usable ace, and then the action or the values."""
    if rows.shape[1] > 4 and (rows[:, 0] - rows[0, 0] == np.arange(len(rows))).all():
        rows = rows[:, 1:]  # the lines are numbered
        names = names[1:]
    third_is_ace = rows.shape[1] in (4, 5) and np.isin(rows[:, 2], (0, 1)).all()
    if not third_is_ace or "hard" in "".join(names[2:3]).lower():
        return None
    order = [1, 0, 2] if names and is_dealer_name(names[0]) else [0, 1, 2]
    if not np.isfinite(rows[:, order]).all():
        return None
    keys = [tuple(map(int, key)) for key in rows[:, order].tolist()]
    if len(set(keys)) < len(keys):  # a line for each action
        flat = {(*key, row[3]): row[-1] for key, row in zip(keys, rows.tolist(), strict=True)}
        return flat if len(flat) == len(keys) and rows.shape[1] == 5 else None
    if rows.shape[1] == 4:
        actions = dict(zip(keys, rows[:, 3].tolist(), strict=True))
        return actions if set(actions.values()) <= {0, 1} else None
    moves = [move for name in names if (move := valued_move(name))]
    if not moves and {"action", "move", "policy"} & {name.lower() for name in names}:
        return None
    values = rows[:, [4, 3] if moves == ["H", "S"] else [3, 4]].tolist()
    return dict(zip(keys, values, strict=True))


def _numbers(cell: str) -> list[float]:
    """A cell may hold a tuple or a list."""
    text = tidy(cell)
    if text.endswith("%"):
        return [number / 100 for number in _numbers(text[:-1])]
    if not text.startswith(("(", "[")):
        return [float(_NUMBERS_IN_WORDS.get(text, text.replace(",", ".")))]
    if _is_accountants_minus(text):
        return [np.nan]
    parts = re.findall(r"[\w.+-]+", re.sub(r"np\.\w+\(|np\.|_\b", "", text))
    return [number for part in parts for number in _numbers(part)]


def _is_accountants_minus(cell: str) -> bool:
    return cell.startswith("(") and cell.endswith(")") and is_figure(cell[1:-1])


def _refuse_accountants_minus(lines: list[list[str]]) -> None:
    for cell in itertools.chain.from_iterable(lines):
        if _is_accountants_minus(cell):
            raise _TwoReadingsError(
                f"{quoted(cell)} could be above or below 0. Write a negative number with a "
                "minus sign, and no brackets."
            )
