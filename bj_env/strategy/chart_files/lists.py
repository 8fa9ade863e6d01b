"""Finds a chart's cells in a sheet that has one to a line, as a move or as action values."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from bj_env.errors import FileError
from bj_env.rules.cards import VALUES
from bj_env.rules.decisions import ROW_PAIR, cell_name
from bj_env.strategy.chart_files.cells import (
    Cell,
    Entry,
    Sheet,
    label_reader,
    names_a_pair,
    read_code,
    unclear_hand,
)
from bj_env.strategy.labels import (
    PAIR,
    SURRENDER,
    clean,
    hand_rows,
    heading_kind,
    is_blank,
    spaced,
    up_card,
    up_cards,
)
from bj_env.text.output import quoted
from bj_env.text.sheets import is_figure

MOVE_NAMES = {"action", "move", "decision", "play", "choice"}
_RESULT_WORDS = {"outcome", "result", "net", "profit", "reward"}
_VALUE_WORDS = {"q", "ev", "value", "val", "qvalue", "expected", "return", "reward", "score"}


@lru_cache(maxsize=4096)
def valued_move(name: str) -> str | None:
    """The move whose value stands under a name such as "hit", "q_stand" or "EV(double)"."""
    words = [word for word in _words(spaced(name)) if word not in (*_VALUE_WORDS, "action", "of")]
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
    """The same table, unless its values are in a column, or on a line, for each move."""
    if not sheet:
        return sheet
    header, *body = sheet
    names = [cell.text for cell in header]
    move = next((i for i, name in enumerate(names) if clean(name) in MOVE_NAMES), None)
    value = next((i for i, n in enumerate(names) if n and {*_words(n)} <= _VALUE_WORDS), None)
    if move is None and names_values(names):
        used = {i: code for i, name in enumerate(names) if (code := valued_move(name))}
        if not any(re.search("[0-9]", line[i].text) for line in body for i in used):
            return sheet  # a key to the codes
        hands = [(line, [(code, line[i]) for i, code in used.items()]) for line in body]
        gone = set(used)
        if sum(line[min(used)].text[:1].isalpha() for line in body) > len(body) / 2:
            return sheet
    elif move is not None and value is not None:
        gone = {move, value}
        groups = dict[tuple[str, ...], Sheet]()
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
    ends = [(header, header[min(gone)]._replace(text="action"))]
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


_FEWEST_LINES = 50  # where no header names the columns
_DEALER_NAME = re.compile(r"dealer.*|(up|show(ing)?) ?(card)?")
_HAND_NAME = re.compile(r"(player'?s?|your|you)? ?(hand)? ?(total|sum|value|cards)?")
_RANK_NAME = re.compile(r".*(pair|split|rank).*")


class _Columns(NamedTuple):
    hand: int
    up: int
    move: int
    kind: int | None
    rank: int | None  # of a pair
    marks_pairs: bool  # whether the column of kinds does

    def label(self, line: list[Cell], heading: str | None) -> tuple[str, str | None]:
        kind = None if self.kind is None else heading_kind(line[self.kind].text)
        is_pair = self.rank is not None and (kind == PAIR or not self.marks_pairs)
        if is_pair and (rank := up_card(line[self.rank or 0].text)):
            return f"{rank},{rank}", PAIR
        return line[self.hand].text, kind or heading


def is_hand_name(name: str) -> bool:
    return bool(clean(name) and _HAND_NAME.fullmatch(clean(name)))


def is_dealer_name(name: str) -> bool:
    return bool(_DEALER_NAME.fullmatch(clean(name)))


def _is_move_name(name: str) -> bool:
    return not MOVE_NAMES.isdisjoint(name.split())


def has_list_header(sheet: Sheet) -> bool:
    names = [clean(cell.text) for cell in next(iter(sheet), [])]
    return any(map(is_dealer_name, names)) and any(map(_is_move_name, names))


def result_heading(sheet: Sheet) -> Cell | None:
    """Of a list's column of results, which a log of hands has."""
    header = sheet[0] if has_list_header(sheet) else []
    return next((cell for cell in header if _RESULT_WORDS & {*_words(spaced(cell.text))}), None)


def listed_entries(lines: Sheet, heading: str | None) -> Iterator[Entry]:
    is_list = len(lines) >= _FEWEST_LINES or (has_list_header(lines) and len(lines) > 1)
    columns = _columns(lines) if is_list else None
    if columns is None:
        return
    labels = [columns.label(line, heading) for line in lines]
    rows_of = label_reader(labels)
    for line, (label, kind) in zip(lines, labels, strict=True):
        hand = line[columns.hand]
        up = line[columns.up]
        move = line[columns.move]
        rows = rows_of(label, kind)
        values = up_cards(up.text)
        if rows == [] or (rows and values):
            yield from (Entry(rows, value, move, kind == SURRENDER) for value in values or [1])
        elif read_code(move.text) and rows is None:
            raise unclear_hand(hand, kind)
        elif read_code(move.text):
            raise FileError(f"{up.place}: {quoted(up.text)} is not a dealer's card.")


def _columns(lines: Sheet) -> _Columns | None:
    """Columns are known by what they hold, and by their names where that leaves a doubt."""
    header = lines[0]
    body = lines[1:]
    free = list(range(len(lines[0])))
    names = [clean(cell.text) for cell in header]

    def holding(
        fits: Callable[[str], object], least_variety: int, lines: Sheet = body
    ) -> list[int]:
        texts = {column: [line[column].text for line in lines] for column in free}
        return [
            column
            for column in free
            if sum(fits(text) is not None for text in texts[column]) > 0.9 * len(lines)
            and len(set(texts[column])) >= least_variety
        ]

    def named(fits: Callable[[str], object]) -> list[int]:
        return [column for column in free if fits(names[column])]

    def take(fitting: list[int]) -> int | None:
        return free.pop(free.index(fitting[0])) if fitting else None

    def is_hand(text: str) -> object:
        return text.isdecimal() or hand_rows(text, PAIR) or hand_rows(text)

    dealers = [i for i in named(_DEALER_NAME.fullmatch) if any(up_cards(r[i].text) for r in body)]
    ups = holding(up_card, len(VALUES))
    up = take([i for i in ups if i in dealers] or dealers or ups)
    kind = take(holding(heading_kind, 2) or holding(heading_kind, 1))
    ranks = named(_RANK_NAME.fullmatch)
    rank = take([i for i in ranks if len({up_card(line[i].text) for line in body}) > 5])
    hands = [i for i in named(is_hand_name) if any(is_hand(line[i].text) for line in body)]
    fitting = holding(lambda text: hand_rows(text, PAIR) or hand_rows(text), 12)
    hand = take([i for i in fitting if i in hands] or hands or fitting or _unsure(body, free))
    hand = rank if hand is None else hand
    if up is None or hand is None or not free:
        return None
    marks_pairs = kind is not None and any(heading_kind(line[kind].text) == PAIR for line in body)
    # A pair's move may be empty, so the other hands show which column holds the moves.
    hands_only = _Columns(hand, up, 0, kind, rank, marks_pairs)
    totals = [line for line in body if not names_a_pair(*hands_only.label(line, None))]
    # With no column of known codes, the named one's unknown codes are reported later.
    moves = holding(read_code, 3) or holding(read_code, 3, totals) or holding(read_code, 1)
    moves = moves or named(_is_move_name)[:1]
    if not moves:
        return None
    chosen = [column for column in moves if _is_move_name(names[column])]
    chosen = chosen or [i for i in moves if not all(is_figure(line[i].text) for line in body)]
    if len(moves) > 1 and len(chosen) != 1:
        raise FileError(
            f"columns {header[moves[0]].column} and {header[moves[1]].column} could each hold the "
            "moves. Name the right one 'action'. If they hold values, name each for its move."
        )
    return _Columns(hand, up, (chosen or moves)[0], kind, rank, marks_pairs)


def _unsure(body: Sheet, free: list[int]) -> list[int]:
    """Columns with many hands, among pairs' blanks or totals that no hand has."""
    hands = {i: {line[i].text for line in body if hand_rows(line[i].text)} for i in free}
    return [column for column in free if len(hands[column]) >= 8]
