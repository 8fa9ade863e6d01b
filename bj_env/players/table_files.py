"""Saved Q tables: `.npy`, JSON and CSV, as the arrays and dicts that Python users give."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.players.tables import keys_of
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import ROWS
from bj_env.strategy.charts.cells import is_figure
from bj_env.strategy.charts.lists import is_dealer_name, valued_move
from bj_env.text.files import StrPath, find_separator, numbered_rows, read_bytes, read_text

_NUMBERS_IN_WORDS = {"true": "1", "false": "0", "": "nan"}


def read_table(path: StrPath) -> Any:
    """The table in a file. None if it holds something else, such as a chart."""
    suffix = Path(path).suffix.lower()
    if suffix in (".pkl", ".pickle", ".p"):
        raise FileError(
            f"{path} is a pickle, which can run any code. Save it as JSON, CSV or .npy."
        )
    if suffix == ".npy":
        try:
            return np.load(io.BytesIO(read_bytes(path, limits.TABLE_BYTES)), allow_pickle=False) + 0
        except FileError:
            raise
        except Exception:  # damage can surface as any error
            raise FileError(
                f"{path} is damaged, or is no array of numbers. A dict in it would be a pickle, "
                "which can run any code: save that as JSON."
            ) from None
    with suppress(InputError, ValueError, RecursionError):  # the reader of charts names the fault
        text = read_text(path, limits.TABLE_BYTES)
        is_json = text.lstrip().startswith(("{", "["))
        return _from_json(json.loads(text)) if is_json else _from_csv(text, path)
    return None


def _from_json(table: Any) -> Any:
    if isinstance(table, list):
        array = np.array(table)
        is_no_chart = array.ndim > 2 or len(array) > 10 * ROWS
        return array if array.dtype.kind in "fiu" and is_no_chart else None
    keys = keys_of(table)
    if not keys or not all(type(part) is int for key in keys for part in key):
        return None
    is_discrete = max(key[0] for key in keys) > 10 * ROWS
    return table if is_discrete or all(len(key) > 2 and key[2] in (0, 1) for key in keys) else None


def _from_csv(text: str, path: StrPath) -> Any:
    lines = [cells for _, cells in numbered_rows(text, find_separator(text), path) if any(cells)]
    if len(lines) <= 2 * ROWS:
        return None
    names = [] if is_figure(lines[0][0]) or lines[0][0].startswith(("(", "[")) else lines.pop(0)
    rows = np.array([[part for cell in line for part in _numbers(cell)] for line in lines])
    if rows.shape[1] in (MOVES, MOVES + 1) and len(rows) > 10 * ROWS * 10:
        return rows[:, -MOVES:]  # a row for each discrete observation, perhaps numbered
    if rows.shape[1] == MOVES + 1 and rows[:, 0].max() > 10 * ROWS:
        return {int(row[0]): row[1:].tolist() for row in rows}
    if (rows[:, 0] == np.arange(len(rows))).all():  # as pandas numbers them
        rows, names = rows[:, 1:], names[1:]
    moves = [move for name in names if (move := valued_move(name))]
    third_is_ace = rows.shape[1] in (4, 5) and np.isin(rows[:, 2], (0, 1)).all()
    if not third_is_ace or "hard" in "".join(names[2:3]).lower():
        return None
    order = [1, 0, 2] if names and is_dealer_name(names[0]) else [0, 1, 2]
    keys = rows[:, order].astype(int).tolist()
    if len({*map(tuple, keys)}) < len(keys):  # a line for each action
        flat = {(*key, row[3]): row[-1] for key, row in zip(keys, rows.tolist(), strict=True)}
        return flat if len(flat) == len(keys) and rows.shape[1] == 5 else None
    if rows.shape[1] == 4:
        actions = dict(zip(map(tuple, keys), rows[:, 3].tolist(), strict=True))
        return actions if set(actions.values()) <= {0, 1} else None
    if not moves and {"action", "move", "policy"} & {name.lower() for name in names}:
        return None
    values = rows[:, [4, 3] if moves == ["H", "S"] else [3, 4]].tolist()
    return dict(zip(map(tuple, keys), values, strict=True))


def _numbers(cell: str) -> list[float]:
    """A cell may hold a tuple or a list."""
    if not cell.startswith(("(", "[")):
        return [float(_NUMBERS_IN_WORDS.get(cell.lower(), cell.replace(",", ".")))]
    parts = re.findall(r"[\w.+-]+", re.sub(r"np\.\w+\(|np\.|_\b", "", cell))
    return [number for part in parts for number in _numbers(part)]
