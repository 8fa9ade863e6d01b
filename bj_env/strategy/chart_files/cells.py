"""A sheet's cells: what is written in them, and what a layout makes of them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from bj_env import limits
from bj_env.errors import FileError
from bj_env.rules.decisions import ROW_IS_SOFT, ROW_PAIR, ROW_TOTAL
from bj_env.strategy.chart import SPLIT_IF_DOUBLING_AFTER
from bj_env.strategy.labels import PAIR, SOFT, clean, hand_rows, take_kind, up_card
from bj_env.text.files import StrPath
from bj_env.text.output import quoted
from bj_env.text.sheets import FEWEST_CELLS, Extent, find_table, is_figure

_MOST_LABELS = 6  # before a line's move: its number, hand, dealer's card and flags


class Cell(NamedTuple):
    text: str
    row: int
    column: int
    source: str = ""  # its file and sheet, or its keys in JSON, which has no rows
    values: tuple[tuple[str, float], ...] = ()  # by move, in a table of action values
    parts: tuple["Cell", ...] = ()  # the cells that held those values
    is_missing: bool = False  # not just empty: its line ends before it

    @property
    def place(self) -> str:
        position = f"row {self.row}, column {self.column}" if self.row else ""
        return ", ".join(filter(None, (self.source, position)))


class Entry(NamedTuple):
    rows: list[int]  # of the chart
    up: int
    cell: Cell
    adds_surrender: bool = False  # from a table of its own, which the other tables back up
    cards: int = 2  # it holds for hands of this many cards or more


Sheet = list[list[Cell]]  # every line has the same length
Rows = dict[int, list[str]]  # by their number in the file


class Page(NamedTuple):
    """A text file, a sheet of a workbook, or a table in JSON."""

    sheet: Sheet
    kind: str | None = None  # of hand, where its name says


def check_cells(count: int, path: StrPath) -> None:
    if count > limits.CHART_CELLS:
        raise FileError(f"{path} has more than {limits.CHART_CELLS:,} cells, so it is not a chart.")


def trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i for i, text in enumerate(cells, 1) if text), default=0)]


def sheet_of(rows: Rows, source: str, path: StrPath, *, align_ends: bool = False) -> Sheet:
    """Where spaces part the cells, labels differ in their number of words, so `align_ends`."""
    lengths = {number: len(cells) for number, cells in rows.items()}
    rows = {number: trimmed(cells) for number, cells in rows.items() if any(cells)}
    width = max(map(len, rows.values()), default=0)
    check_cells(len(rows) * width, path)
    sheet = []
    for number, cells in rows.items():
        first = 1 + (len(cells) - width) * align_ends
        texts = dict(enumerate(cells, 1))
        sheet.append(
            [
                Cell(texts.get(i, ""), number, max(i, 1), source, is_missing=i > lengths[number])
                for i in range(first, first + width)
            ]
        )
    return sheet


def extent_of(sheet: Sheet) -> Extent:
    """Where a sheet's table is. The empty rows that a sheet leaves out count too."""
    lines: list[list[str]] = []
    places = []  # of the sheet's lines among those
    for above, line in zip([None, *sheet], sheet, strict=False):
        if above and line[0].row > above[0].row + 1:
            lines.append([])
        places.append(len(lines))
        lines.append([cell.text for cell in line])
    found = find_table(lines)
    start = bisect_left(places, found.lines.start)
    stop = bisect_left(places, found.lines.stop)
    while start > 0 and _is_pair_without_a_move(sheet[start - 1], found.columns):
        start -= 1
    while stop < len(sheet) and _is_pair_without_a_move(sheet[stop], found.columns):
        stop += 1
    return Extent(range(start, stop), found.columns)


def _is_pair_without_a_move(line: list[Cell], columns: list[int]) -> bool:
    """With one cell to a line, such a line has the shape of a note, but is the table's."""
    texts = [line[column].text for column in columns if line[column].text]
    if len(texts) > _MOST_LABELS or any(read_code(text) and not is_figure(text) for text in texts):
        return False
    return any(hand_rows(hand, PAIR) and up_card(up) for hand, up in permutations(texts, 2))


def table_in(sheet: Sheet) -> Sheet:
    """A sheet of one table, without what lies round that, or a heading within it."""
    extent = extent_of(sheet)
    return [
        [line[column] for column in extent.columns]
        for line in sheet[extent.lines.start : extent.lines.stop]
        if sum(bool(line[column].text) for column in extent.columns) >= FEWEST_CELLS
        or _is_pair_without_a_move(line, extent.columns)
    ]


def names_a_pair(label: str, kind: str | None) -> bool:
    if kind == PAIR and label.isdecimal():  # its card or its total
        return True
    rows = hand_rows(label, kind)
    return bool(rows and ROW_PAIR[rows].all())


def unclear_hand(label: Cell, kind: str | None) -> FileError:
    heading = f" under a '{kind}' heading" if kind else ""
    problem = f"{quoted(label.text)} is not a hand{heading}"
    return FileError(
        f"{label.place}: {problem if label.text else 'the hand has no label'}. Write hard 16, "
        "13-16, soft 18, A7, pair 8 or 8,8. (Spreadsheets turn labels like 2-2 into dates.)"
    )


NO_SPLIT = "N"  # in a pair's row: play it as its total
SPLITS = ("P", "Rp", SPLIT_IF_DOUBLING_AFTER)
DIGITS = {"0": "S", "1": "H", "2": "D", "3": "P"}

_SPELLINGS = {
    "S": "s st stand stay stick",
    "H": "h hit",
    "P": "p sp spl split y yes",
    "D": "d db dbl dd double",
    "R": "r sr su sur surr u surrender",
    NO_SPLIT: "n no",
    "Dh": "dh",
    "Ds": "ds",
    "Rh": "rh uh srh suh",
    "Rs": "rs us srs sus",
    "Rp": "rp up srp sup rsp usp",
    SPLIT_IF_DOUBLING_AFTER: "ph sph yn",
}
_MEANINGS = {word: code for code, words in _SPELLINGS.items() for word in words.split()} | DIGITS
_FILLERS = {"or", "else", "otherwise", "if", "allowed", "possible", "down"}


@lru_cache(maxsize=4096)
def read_code(cell: str) -> str | None:
    """Our code for a cell such as "h", "Double" or "R/H". A bare D or R has no fallback yet."""
    words = [word for word in re.split(r"[ /,-]+", clean(cell).rstrip(".")) if word not in _FILLERS]
    if not 1 <= len(words) <= 2 or not all(word in _MEANINGS for word in words):
        return None
    if len(words) == 1:
        return _MEANINGS[words[0]]
    if any(word in DIGITS for word in words):
        return None
    both = _MEANINGS[words[0]] + _MEANINGS[words[1]].lower()
    both = SPLIT_IF_DOUBLING_AFTER if both == "Pn" else both  # Y/N
    return both if both in _SPELLINGS else None


def are_figures(cells: Sequence[Cell]) -> bool:
    """Whether they are such as odds or counts. A few of those may look like digits for moves."""
    others = [cell for cell in cells if cell.text and read_code(cell.text) is None]
    has_words = any(
        cell.values or (read_code(cell.text) and not is_figure(cell.text)) for cell in cells
    )
    return not has_words and sum(is_figure(cell.text) for cell in others) > len(cells) / 4


def with_fallback(code: str, row: int) -> str:
    """A bare double or surrender, with what any player does where it is not allowed."""
    stands = ROW_TOTAL[row] >= (18 if ROW_IS_SOFT[row] else 17)
    if code == "R" and ROW_PAIR[row] == 8:
        return "Rp"
    if code == "D":
        return "Ds" if stands and ROW_IS_SOFT[row] else "Dh"
    return ("Rs" if stands else "Rh") if code == "R" else code


def is_for_pairs(code: str) -> bool:
    return code in (*SPLITS, NO_SPLIT)


_HIGHEST = 40  # tables that programs write run on past 21, but not far
_BUST = re.compile(r"bust(ed)?|> ?21|over 21|2[2-9] ?(\+|or more|- ?[23][0-9])")

RowsOf = Callable[[str, str | None], list[int] | None]


def label_reader(labels: Iterable[tuple[str, str | None]]) -> RowsOf:
    """Like `hand_rows`, for one of these labels. A total that no hand has gets no rows."""
    seen = {take_kind(clean(label), kind) for label, kind in set(labels)}
    pairs = {int(text) for kind, text in seen if kind == PAIR and re.fullmatch("[0-9]{1,2}", text)}
    pairs_are_totals = {4, 16} <= pairs and not any(number % 2 for number in pairs - {1, 11})
    softs_are_totals = any((SOFT, str(total)) in seen for total in range(13, 21))
    twins_are_pairs = any(text in ("44", "88") for _, text in seen)

    def rows_of(label: str, heading: str | None) -> list[int] | None:
        kind, text = take_kind(clean(label), heading)
        if _BUST.fullmatch(text):
            return []
        if not re.fullmatch("[0-9]{1,2}", text) or int(text) > _HIGHEST:
            return hand_rows(label, heading)
        number = int(text)
        if kind == PAIR:
            is_total = pairs_are_totals and number % 2 == 0
            return hand_rows(str(number // 2) if is_total else text, PAIR)
        if number in (22, 33) and twins_are_pairs and text == clean(label):
            return hand_rows(label, heading)
        is_too_low = softs_are_totals and number < 12 if kind == SOFT else number < 4
        return [] if is_too_low or number > 21 else hand_rows(label, heading)

    return rows_of
