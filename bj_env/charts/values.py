"""Turns a table of action values into a list with one move to a line."""

import math
import re
from collections.abc import Iterable

from bj_env.charts.cells import Cell, Sheet
from bj_env.charts.codes import read_code
from bj_env.charts.labels import clean, is_blank
from bj_env.errors import FileError
from bj_env.situations import ROW_PAIR, cell_name
from bj_env.text.safe import quoted

MOVE_NAMES = {"action", "move", "decision", "play", "choice"}
_VALUE_WORDS = {"q", "ev", "value", "val", "qvalue", "expected", "return", "reward", "score"}


def valued_move(name: str) -> str | None:
    """The move whose value stands under a name such as "hit", "q_stand" or "EV(double)"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    words = [word for word in _words(spaced) if word not in (*_VALUE_WORDS, "action", "of")]
    code = None if any(map(str.isdecimal, words)) else read_code(" ".join(words))
    return code if code in ("S", "H", "D", "P", "R") else None


def names_values(names: Iterable[str]) -> bool:
    return {"S", "H"} <= set(map(valued_move, names))


def valued_cell(values: Iterable[tuple[str | None, Cell]]) -> Cell:
    """One cell for the values of a hand's moves. A move with no value is not allowed."""
    cells = [(move, cell) for move, cell in values if move]
    known = [(move, _number(cell)) for move, cell in cells if not is_blank(cell.text)]
    if len(dict(known)) < len(set(known)):
        raise FileError(f"{cells[0][1].place}: one move has two different values for this hand.")
    best = max(known, key=lambda each: each[1])[0] if known else ""
    return cells[0][1]._replace(
        text=best, values=tuple(known), parts=tuple(cell for _, cell in cells)
    )


def best_code(cell: Cell, row: int, up: int, obvious: str | None) -> str:
    """The move of the largest value, and the next best where that one may not be allowed."""
    values = {move: value for move, value in cell.values if move != "P" or ROW_PAIR[row]}
    best = _largest(values, "SHDPR") or obvious
    if best is None:
        raise FileError(
            f"{cell.place}: no one move has the largest value for {cell_name(row, up)}. "
            "Raise the value of the move that you mean."
        )
    return best + _largest(values, {"D": "SH", "R": "SHP"}.get(best, "")).lower()


def _largest(values: dict[str, float], moves: str) -> str:
    among = {move: value for move, value in values.items() if move in moves}
    best = [move for move, value in among.items() if value == max(among.values())]
    return best[0] if len(best) == 1 else ""


def without_values(sheet: Sheet) -> Sheet:
    """The same sheet, unless its values are in a column, or on a line, for each move."""
    top = next((n for n, line in enumerate(sheet) if sum(bool(c.text) for c in line) >= 3), 0)
    names = [cell.text for cell in sheet[top]]
    move = next((i for i, name in enumerate(names) if clean(name) in MOVE_NAMES), None)
    value = next((i for i, n in enumerate(names) if n and {*_words(n)} <= _VALUE_WORDS), None)
    body = [line for line in sheet[top + 1 :] if sum(bool(cell.text) for cell in line) >= 3]
    if move is None and names_values(names):
        used = {i: code for i, name in enumerate(names) if (code := valued_move(name))}
        if not any(re.search("[0-9]", line[i].text) for line in body for i in used):
            return sheet  # a key to the codes
        hands = [(line, [(code, line[i]) for i, code in used.items()]) for line in body]
        gone = set(used)
        if sum(line[min(used)].text[:1].isalpha() for line in body) > len(body) / 2:
            return sheet
    elif move is not None and value is not None:
        gone, groups = {move, value}, dict[tuple[str, ...], Sheet]()
        for line in body:
            hand = tuple(cell.text for i, cell in enumerate(line) if i not in gone)
            groups.setdefault(hand, []).append(line)
        if len(groups) == len(body) or not all(valued_move(line[move].text) for line in body):
            return sheet
        hands = [
            (lines[0], [(valued_move(line[move].text) or "", line[value]) for line in lines])
            for lines in groups.values()
        ]
    else:
        return sheet
    ends = [(sheet[top], sheet[top][min(gone)]._replace(text="action"))]
    ends += [(line, valued_cell(values)) for line, values in hands]
    return [[*(c for i, c in enumerate(line) if i not in gone), end] for line, end in ends]


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+|[0-9]+", clean(name))


def _number(cell: Cell) -> float:
    try:
        number = float(cell.text.replace("−", "-").replace(",", ".").removesuffix("%"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise FileError(f"{cell.place}: {quoted(cell.text)} is not a number.")
    return number
