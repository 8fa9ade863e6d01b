"""Finds a chart's cells in a sheet that has one grid or several, either way round."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from bj_env.errors import FileError
from bj_env.rules.cards import TEN, VALUES
from bj_env.rules.decisions import ROW_IS_SOFT, ROW_TOTAL
from bj_env.strategy.chart_files.cells import (
    NO_SPLIT,
    Cell,
    Entry,
    RowsOf,
    Sheet,
    are_figures,
    extent_of,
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
    up_card,
    up_cards,
    without_cards,
)
from bj_env.text.output import quoted
from bj_env.text.sheets import has_settings_at_its_left

# Notes that could pass for a hand and its moves.
_NOTE = re.compile(r"[hs]17 (yes|no|y|n|true|false)|(key|legend)\b\D*")


class _Block(NamedTuple):
    """The columns of one table. Several may stand side by side."""

    labels: range
    ups: dict[int, tuple[int, ...]]  # by column


class _Row(NamedTuple):
    """One block's part of a line."""

    line: list[Cell]
    block: _Block
    kind: str | None
    table: int
    is_last: bool

    @property
    def cells(self) -> list[Cell]:
        return [self.line[column] for column in self.block.ups]

    @property
    def labels(self) -> list[Cell]:
        cells = (self.line[column] for column in self.block.labels)
        return [cell for cell in cells if not is_blank(cell.text) and not heading_kind(cell.text)]


def leaning(sheet: Sheet) -> int:
    """How many more headers run down the sheet than across it."""
    down, across = (
        sum(len(_blocks_of_header(line)) for line in s) for s in (_turned(sheet), sheet)
    )
    return down - across


def has_grid_header(sheet: Sheet) -> bool:
    return any(map(_blocks_of_header, (*sheet, *_turned(sheet))))


def _turned(sheet: Sheet) -> Sheet:
    return [list(line) for line in zip(*sheet, strict=True)]


def grid_entries(
    sheet: Sheet, kind: str | None, passed_over: list[Cell], *, is_turned: bool
) -> Iterator[Entry]:
    if has_settings_at_its_left([[cell.text for cell in line] for line in sheet]):
        sheet = [line[3:] for line in sheet]
    sheet = _without_its_key(sheet)
    rows = []
    for _, found in groupby(_rows(_turned(sheet) if is_turned else sheet, kind), lambda r: r.table):
        lines = list(found)
        are_all = are_figures([cell for row in lines for cell in row.cells])
        figures = [row for row in lines if are_all or are_figures(row.cells)]
        passed_over += ([*row.labels, *row.cells][0] for row in figures[:1])
        if not (are_all):
            rows += [row for row in lines if row not in figures]
    rows_of = label_reader((cell.text, row.kind) for row in rows for cell in row.labels[-1:])
    for _, found in groupby(rows, lambda row: row.table):
        table = [entry for row in found for entry in _row_entries(row, rows_of)]
        # "Surrender" may have been only a word in a key or a note above an ordinary table.
        is_ordinary = any(entry.adds_surrender and _is_plain_play(entry) for entry in table)
        yield from (e._replace(adds_surrender=False) if is_ordinary else e for e in table)


def _without_its_key(sheet: Sheet) -> Sheet:
    """Beneath the widest table, only the lines of a narrower one are kept."""
    end = extent_of(sheet).lines.stop
    return [*sheet[:end], *filter(_is_labelled, sheet[end:])]


def _is_labelled(line: list[Cell]) -> bool:
    texts = [cell.text for cell in line if cell.text]
    if not texts:
        return False
    is_header = any(TEN in (up_cards(text) or ()) for text in texts)
    may_be_hand = any(map(str.isdigit, texts[0])) or hand_rows(texts[0], PAIR)
    return bool(is_header or may_be_hand or hand_rows(texts[0]) or heading_kind(texts[0]))


def unknown_dealers_card(sheet: Sheet) -> FileError | None:
    """The refusal for a header that would be whole but for one or two of its cells."""
    for line in (*sheet, *_turned(sheet)):
        places = [place for place, cell in enumerate(line) if up_card(cell.text)]
        lacking = set(VALUES) - {up_card(line[place].text) for place in places}
        if not 1 <= len(lacking) <= 2:
            continue
        among_them = line[places[0] : places[0] + len(VALUES)]
        unknown = [cell for cell in among_them if cell.text and not up_card(cell.text)]
        if unknown and not any(hand_rows(cell.text) for cell in unknown):
            return FileError(
                f"{unknown[0].place}: {quoted(unknown[0].text)} is not a dealer's card. "
                "Write 2 to 9, then 10 or T, then A."
            )
    return None


def _is_plain_play(entry: Entry) -> bool:
    """Whether it is a move for a hand that no table of surrenders would list."""
    is_move = read_code(entry.cell.text) not in (None, NO_SPLIT)
    return is_move and any(ROW_IS_SOFT[row] or 9 <= ROW_TOTAL[row] <= 11 for row in entry.rows)


def _rows(sheet: Sheet, first_kind: str | None) -> Iterator[_Row]:
    blocks: list[_Block] = []
    kinds: dict[int, str | None] = {}  # the heading in force, by block
    headers = 0
    for line in sheet:
        words = clean(" ".join(cell.text for cell in line))
        if _NOTE.fullmatch(words):
            continue
        is_surrender = SURRENDER in {kinds.get(0, first_kind), heading_kind(line[0].text)}
        if headed := _blocks_of_header(line, may_be_partial=is_surrender):
            blocks = headed
            headers = headers + 1
        for number, block in enumerate(blocks or [_Block(range(len(line)), {})]):
            filled = [line[column] for column in block.ups if line[column].text]
            labels = [line[column] for column in block.labels if line[column].text]
            is_pair = any(names_a_pair(c.text, kinds.get(number, first_kind)) for c in labels)
            is_hand = is_pair or any(hand_rows(cell.text) for cell in labels)
            is_title = len(filled) <= 2 and not is_hand
            opening = next((cell.text for cell in labels + filled), "")
            is_legend = is_title and len(opening) <= 3 and read_code(opening) is not None
            for cell in [] if is_legend else labels + filled * is_title:
                kinds[number] = heading_kind(cell.text) or kinds.get(number, first_kind)
            kind = kinds.get(number, first_kind)
            is_whole = bool(block.ups) and not any(line[column].is_missing for column in block.ups)
            never_splits = is_whole and any(names_a_pair(cell.text, kind) for cell in labels)
            if (filled or never_splits) and not headed and not is_legend:
                yield _Row(line, block, kind, headers, is_last=block is blocks[-1])


def _row_entries(row: _Row, rows_of: RowsOf) -> Iterator[Entry]:
    line, block, kind, _, is_last = row
    labels = row.labels
    texts = [cell.text for cell in labels]
    label, cards = without_cards(" ".join(texts))
    rows = rows_of(label, kind)
    if rows is None and texts:
        rows = rows_of(texts[-1], kind)
    codes = [code for column in block.ups if (code := read_code(line[column].text))]
    if texts and clean(texts[-1]) == "insurance":
        if set(codes) - {NO_SPLIT}:
            raise FileError(f"{labels[-1].place}: a chart cannot take insurance. Remove this row.")
        return
    if rows is None:
        is_hand_like = texts and len(texts[-1]) <= 8 and any(map(str.isdigit, texts[-1]))
        if len(codes) > len(block.ups) / 2 or (codes and is_hand_like):
            raise unclear_hand(labels[-1] if labels else line[0], kind)
        return  # a title or a note
    beyond = line[max(block.ups) + 1 :]
    if is_last and beyond and read_code(beyond[0].text):
        raise FileError(
            f"{beyond[0].place}: this row has more moves than the header has cards. If that is a "
            "spare column, put an empty one before it."
        )
    for column, ups in block.ups.items():
        yield from (Entry(rows, up, line[column], kind == SURRENDER, cards) for up in ups)


def _blocks_of_header(line: list[Cell], *, may_be_partial: bool = False) -> list[_Block]:
    """A table of surrenders often lists only the dealer's high cards."""
    blocks = []
    start = 0
    ups = [each if len(each := up_cards(cell.text) or ()) < len(VALUES) else () for cell in line]
    for is_up, group in groupby(range(len(line)), lambda column: bool(ups[column])):
        run = {column: ups[column] for column in group}
        first = min(run)
        end = max(run) + 1
        values = [up for each in run.values() for up in each]
        is_enough = set(values) == set(VALUES) or (may_be_partial and first > 0 and TEN in values)
        repeats = any(values.count(up) > 1 for up in values if up != TEN)
        counts_on = end < len(line) and clean(line[end].text)[:2] == "12"  # these are hard totals
        if not is_up or not is_enough or repeats or counts_on:
            continue
        if first == 0:  # a header without a corner cell: the labels push the rest to the right
            if end == len(line) or line[end].text:
                continue
            run = {column + 1: up for column, up in run.items()}
            first = 1
            end = end + 1
        blocks.append(_Block(range(start, first), run))
        start = end
    return blocks
