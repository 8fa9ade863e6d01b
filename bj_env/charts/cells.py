"""A sheet's cells, and what a layout makes of them."""

from typing import NamedTuple

from bj_env import limits
from bj_env.errors import FileError
from bj_env.text.files import StrPath
from bj_env.text.safe import quoted


class Cell(NamedTuple):
    text: str
    row: int
    column: int
    source: str = ""  # its file and sheet, or its keys in JSON, which has no rows
    values: tuple[tuple[str, float], ...] = ()  # by move, in a table of action values
    parts: tuple["Cell", ...] = ()  # the cells that held those values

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
    rows = {number: trimmed(cells) for number, cells in rows.items() if any(cells)}
    width = max(map(len, rows.values()), default=0)
    check_cells(len(rows) * width, path)
    sheet = []
    for number, cells in rows.items():
        first, texts = 1 + (len(cells) - width) * align_ends, dict(enumerate(cells, 1))
        sheet.append(
            [Cell(texts.get(i, ""), number, max(i, 1), source) for i in range(first, first + width)]
        )
    return sheet


def unclear_hand(label: Cell, kind: str | None) -> FileError:
    heading = f" under a '{kind}' heading" if kind else ""
    problem = f"{quoted(label.text)} is not a hand{heading}"
    return FileError(
        f"{label.place}: {problem if label.text else 'the hand has no label'}. Write hard 16, "
        "13-16, soft 18, A7, pair 8 or 8,8. (Spreadsheets turn labels like 2-2 into dates.)"
    )
