"""A sheet's cells, and what a layout makes of them."""

from typing import NamedTuple

from bj_env.errors import FileError
from bj_env.text.safe import quoted


class Cell(NamedTuple):
    text: str
    row: int
    column: int

    @property
    def place(self) -> str:
        return f"row {self.row}, column {self.column}"


class Entry(NamedTuple):
    rows: list[int]  # of the chart
    up: int
    cell: Cell
    adds_surrender: bool = False  # from a table of its own, which the other tables back up
    cards: int = 2  # it holds for hands of this many cards or more


Sheet = list[list[Cell]]  # every line has the same length


def unclear_hand(label: Cell, kind: str | None) -> FileError:
    heading = f" under a '{kind}' heading" if kind else ""
    problem = f"{quoted(label.text)} is not a hand{heading}"
    return FileError(
        f"{label.place}: {problem if label.text else 'the hand has no label'}. Write hard 16, "
        "13-16, soft 18, A7, pair 8 or 8,8. (Spreadsheets turn labels like 2-2 into dates.)"
    )
