"""Finds a chart's cells in a sheet: a grid either way round, or one cell to a line."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from bj_env.cards import TEN, VALUES
from bj_env.charts.codes import read_code
from bj_env.charts.labels import PAIR, SOFT, SURRENDER, clean, hand_rows, heading_kind, up_card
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


class _Block(NamedTuple):
    """The columns of one table. Several may stand side by side."""

    labels: range
    ups: dict[int, int]  # by column


Sheet = list[list[Cell]]  # every line has the same length

_FEWEST_LISTED_CELLS = 50
_FLAG_COLUMNS = {"soft": SOFT, "ace": SOFT, "pair": PAIR, "split": PAIR}


def find_entries(sheet: Sheet) -> list[Entry]:
    for lines in (sheet, [list(line) for line in zip(*sheet, strict=True)]):
        if entries := list(_grid_entries(lines)):
            return entries
    if entries := list(_listed_entries(sheet)):
        return entries
    raise FileError(
        "found no labels for the dealer's cards. A chart needs a header with 2 to 10 and A, and a "
        "label for each hand. `bj chart --csv` prints one to edit."
    )


def _grid_entries(sheet: Sheet) -> Iterator[Entry]:
    blocks: list[_Block] = []
    kinds: dict[int, str | None] = {}  # the heading in force, by block
    for line in sheet:
        is_surrender = SURRENDER in {kinds.get(0), heading_kind(line[0].text)}
        headed = _blocks_of_header(line, may_be_partial=is_surrender)
        blocks = headed or blocks
        for number, block in enumerate(blocks or [_Block(range(len(line)), {})]):
            filled = [line[column] for column in block.ups if line[column].text]
            labels = [line[column] for column in block.labels if line[column].text]
            is_title = len(filled) <= 2 and not any(hand_rows(cell.text) for cell in labels)
            opening = next((cell.text for cell in labels + filled), "")
            is_legend = is_title and len(opening) <= 3 and read_code(opening) is not None
            for cell in [] if is_legend else labels + filled * is_title:
                kinds[number] = heading_kind(cell.text) or kinds.get(number)
            if filled and not headed and not is_legend:
                is_last = block is blocks[-1]
                yield from _row_entries(line, block, kinds.get(number), is_last=is_last)


def _row_entries(
    line: list[Cell], block: _Block, kind: str | None, *, is_last: bool
) -> Iterator[Entry]:
    labels = [line[i] for i in block.labels if line[i].text and not heading_kind(line[i].text)]
    texts = [cell.text for cell in labels]
    rows = hand_rows(" ".join(texts), kind) or (hand_rows(texts[-1], kind) if texts else None)
    codes = sum(read_code(line[column].text) is not None for column in block.ups)
    if rows is None:
        is_hand_like = texts and len(texts[-1]) <= 8 and any(map(str.isdigit, texts[-1]))
        if codes > len(block.ups) / 2 or (codes and is_hand_like):
            raise _unclear_hand(labels[-1] if labels else line[0])
        return  # a title or a note
    for beyond in line[max(block.ups) + 1 :][:1] if is_last else ():
        if read_code(beyond.text):
            raise FileError(f"{beyond.place}: this row has more moves than the header has cards.")
    for column, up in block.ups.items():
        yield Entry(rows, up, line[column], adds_surrender=kind == SURRENDER)


def _blocks_of_header(line: list[Cell], *, may_be_partial: bool) -> list[_Block]:
    """A table of surrenders often lists only the dealer's high cards."""
    blocks, start = [], 0
    ups = [up_card(cell.text) for cell in line]
    for is_up, group in groupby(range(len(line)), lambda column: ups[column] is not None):
        run = {column: ups[column] or 0 for column in group}
        first, end, values = min(run), max(run) + 1, set(run.values())
        is_enough = values == set(VALUES) or (may_be_partial and first > 0 and TEN in values)
        repeats = len([up for up in run.values() if up != TEN]) > len(values - {TEN})
        counts_on = end < len(line) and clean(line[end].text) == "12"  # these are hard totals
        if not is_up or not is_enough or repeats or counts_on:
            continue
        if first == 0:  # a header without a corner cell: the labels push the rest to the right
            if end == len(line) or line[end].text:
                continue
            run, first, end = {column + 1: up for column, up in run.items()}, 1, end + 1
        blocks.append(_Block(range(start, first), run))
        start = end
    return blocks


def _listed_entries(sheet: Sheet) -> Iterator[Entry]:
    lines = [line for line in sheet if sum(bool(cell.text) for cell in line) >= 3]
    if len(lines) < _FEWEST_LISTED_CELLS:
        return
    free = list(range(len(lines[0])))

    def take_column(fits: Callable[[str], bool], least_variety: int) -> int | None:
        for column in free:
            texts = [line[column].text for line in lines]
            if sum(map(fits, texts)) > 0.9 * len(texts) and len(set(texts)) >= least_variety:
                free.remove(column)
                return column
        return None

    up = take_column(lambda text: up_card(text) is not None, len(VALUES))
    hand = take_column(lambda text: any(hand_rows(text, k) is not None for k in (None, PAIR)), 12)
    kind = take_column(lambda text: heading_kind(text) is not None, 2)
    flags = {
        column: flagged
        for column in free
        for word, flagged in _FLAG_COLUMNS.items()
        if word in clean(lines[0][column].text).split() and read_code(lines[0][column].text) is None
    }
    free = [column for column in free if column not in flags]
    move = take_column(lambda text: read_code(text) is not None, 1)
    if up is None or hand is None or not (free or move is not None):
        return
    move = free[-1] if move is None else move  # its unknown codes are reported later

    for line in lines:
        line_kind = None if kind is None else heading_kind(line[kind].text)
        for column, flagged in flags.items():
            if clean(line[column].text) in ("1", "true", "yes", "y") and line_kind != PAIR:
                line_kind = flagged
        rows, value = hand_rows(line[hand].text, line_kind), up_card(line[up].text)
        if rows is not None and value is not None:
            yield Entry(rows, value, line[move], adds_surrender=line_kind == SURRENDER)
        elif read_code(line[move].text) and rows is None:
            raise _unclear_hand(line[hand])
        elif read_code(line[move].text):
            raise FileError(f"{line[up].place}: {quoted(line[up].text)} is not a dealer's card.")


def _unclear_hand(label: Cell) -> FileError:
    problem = f"{quoted(label.text)} is not a hand" if label.text else "the hand has no label"
    return FileError(
        f"{label.place}: {problem}. Write 16, 13-16, soft 18, A7, pair 8 or 8,8. "
        "(Spreadsheets turn labels like 2-2 into dates.)"
    )
