"""Reads one log, also after a spreadsheet has saved it again."""

import csv
import io
import itertools
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bj_env import limits
from bj_env.analysis.columns import PARSERS, REQUIRED, our_names, outcome_named
from bj_env.analysis.steps import sign_of_steps
from bj_env.errors import FileError, InputError
from bj_env.rules.decisions import ROW_TOTAL, ROW_UNPAIRED, SOFT_ROW
from bj_env.simulation.log_rows import HAND_HEADER, SHOE_HEADER
from bj_env.simulation.logs import HAND_FILE, SHOE_FILE, is_torn, unended_note
from bj_env.text.files import read_text, split_torn, torn_note
from bj_env.text.output import listed
from bj_env.text.parsing import name_key
from bj_env.text.sheets import (
    Content,
    content_of,
    find_separator,
    find_table_by_content,
    numbered_rows,
)

_LATEST_HEADER_ROW = 100
_MOST_COLUMNS = 1_000
_OUR_HEADERS = {"hand": HAND_HEADER, "shoe": SHOE_HEADER}
_CARD_COLUMNS = ("first_card", "second_card")
_NEEDED = {*REQUIRED["hand"], *REQUIRED["shoe"], *_CARD_COLUMNS}
_SUMMARIES = {"total", "total:", "totals", "grand_total", "sum", "average", "mean"}


class NotALogError(FileError):
    """A file without a log's header."""


class NoRowsError(FileError):
    """A log that ends before its first whole row."""


class LogFile(NamedTuple):
    kind: str  # "hand" or "shoe"
    frame: pd.DataFrame  # the known columns as values, indexed by their row in the file
    notes: list[str]  # on what was left out


class _Header(NamedTuple):
    kind: str
    row: int
    names: list[str]  # in our words
    written: list[str]


def read_log_file(path: Path) -> LogFile:
    text = read_text(path, limits.LOG_BYTES, may_be_torn=True)
    is_empty = any(ours.startswith(text.rstrip("\0")) for ours in _OUR_HEADERS.values())
    if is_empty and path.name in (HAND_FILE, SHOE_FILE):
        raise NoRowsError(f"{path} has no rows.")
    separator = find_separator(text.rstrip("\0"))
    header = _header(text.rstrip("\0"), separator, path)
    kind = header.kind
    names = header.names
    written = header.written
    text, notes = _whole_rows(text, separator, header, path)
    cells = _table_in(_cells(text, separator, header.row, len(names), path), header, path, notes)
    places = [place for place in cells if names[place] in PARSERS[kind]]
    known = [names[place] for place in places]
    if repeated := [place for place in places if known.count(names[place]) > 1]:
        raise FileError(
            f"{path}: the column {written[repeated[0]]} appears twice. "
            "Rename the one that should not be read."
        )
    cells = _data_rows(cells, header, path)
    if cells.empty:
        lacking = "no rows that are whole" if notes else "no rows"
        raise NoRowsError(f"{path} has a header but {lacking}.")
    if kind == "hand" and (sign := sign_of_steps({names[place]: cells[place] for place in cells})):
        raise FileError(
            f"{path} has a row for each step or decision: {sign}. Write one row for each hand, "
            "with its first two cards, its first move and its final result."
        )
    columns = {names[place]: (cells[place], written[place]) for place in places}
    if kind == "hand" and "player" not in names:
        first, second = (cells[names.index(name)].astype(str) for name in _CARD_COLUMNS)
        both = " and ".join(written[names.index(name)] for name in _CARD_COLUMNS)
        columns["player"] = (first + " " + second).astype("category"), both
    values = {}
    for name, (column, title) in columns.items():
        try:
            values[name] = _parsed(column, name, title, kind, path)
        except FileError as error:
            if name in REQUIRED[kind] or (name == title and name != "is_soft"):
                raise
            # Its name only suggested what it holds.
            notes.append(f"The column {title} is not used. {error}")
    frame = _with_soft_hands(pd.DataFrame(values))
    if kind == "hand" and "is_soft" not in values:
        notes += _about_bare_totals(columns["player"][0], cells, header)
    return LogFile(kind, frame, notes)


def _table_in(cells: pd.DataFrame, header: _Header, path: Path, notes: list[str]) -> pd.DataFrame:
    """The rows under the header, without a key beneath them or settings beside them."""
    contents = np.empty(cells.shape, np.int8)
    for place, column in cells.items():
        by_category = np.array([content_of(text) for text in column.cat.categories], np.int8)
        contents[:, place] = by_category[column.cat.codes]
    extent = find_table_by_content(contents)
    end = extent.lines.stop
    may_be_data = np.count_nonzero(contents[end:], axis=1) > 1
    if may_be_data.any():
        first_left_out = cells.index[end + may_be_data.argmax()]
        notes.append(f"{path}: what is beneath its table, from row {first_left_out}, is left out.")
    width = len(header.names)
    needed = [header.names.index(name) for name in _NEEDED & set(header.names)]
    if contents[:end, width].any():
        row = cells.index[contents[:end, width].argmax()]
        raise FileError(f"{path}, row {row}: it has more cells than the header.")
    return cells.iloc[1:end, sorted({*extent.columns, *needed} - {width})]


def _about_bare_totals(hands: pd.Series, cells: pd.DataFrame, header: _Header) -> list[str]:
    """A total does not say whether it is soft, and a column that we do not know may."""
    texts = hands.cat.remove_unused_categories().cat.categories
    unknown = [place for place in cells if header.names[place] not in PARSERS[header.kind]]
    unused = [header.written[place] for place in unknown if header.written[place]]
    if not unused or not any(text.strip().isdecimal() for text in texts):
        return []
    if any(content_of(text) == Content.SOME_DIGITS and "s" in text.lower() for text in texts):
        return []  # the hands themselves say soft
    return [
        f"Hard and soft totals are pooled, and these columns are not used: {listed(unused, 12)}. "
        "If one says that a hand is soft, name it soft."
    ]


def _whole_rows(text: str, separator: str, header: _Header, path: Path) -> tuple[str, list[str]]:
    """Without a last row that was cut short as it was written."""
    last = text.rpartition("\n")[2]
    ours = _OUR_HEADERS[header.kind]
    if not last.strip() or text.count("\n") < header.row:
        return text.rstrip("\0"), []
    is_ours = separator.join(header.written) == ours
    of_others = partial(_looks_torn, text.removesuffix(last), separator, header)
    whole, torn = split_torn(text, partial(is_torn, ours) if is_ours else of_others)
    if torn:
        return whole, [torn_note(path, torn)]
    return whole, (
        [unended_note(path)] if is_ours and header.kind == "shoe" and last[0].isdigit() else []
    )


def _looks_torn(whole: str, separator: str, header: _Header, last: str) -> bool:
    """Other programs may leave out the last line end, so it takes more than that."""
    before = whole[whole.rfind("\n", 0, -1) + 1 : -1]
    if "\0" in last or (last.count('"') % 2 and not before.count('"') % 2):
        return True
    try:
        above, cells = csv.reader([before, last], delimiter=separator, skipinitialspace=True)
    except (csv.Error, ValueError):
        return False
    if len(cells) != len(header.names):
        return len(cells) < min(len(above), len(header.names)) and any(map(str.isdigit, last))
    try:
        if parse := PARSERS[header.kind].get(header.names[-1]):
            parse(cells[-1].strip(), "")
    except InputError:
        return cells[-1] == "-" or separator + cells[-1] in whole  # it starts like another cell
    return False


def _data_rows(cells: pd.DataFrame, header: _Header, path: Path) -> pd.DataFrame:
    """Without repeated headers, notes and totals."""
    places = [place for place in cells if header.names[place] in PARSERS[header.kind]]
    key = header.names.index(REQUIRED[header.kind][0])
    is_header = cells[key].isin(
        [text for text in cells[key].cat.categories if name_key(text) == header.written[key]]
    )
    for row, repeat in cells[is_header].drop_duplicates().iterrows():
        if any(name_key(repeat[i]) not in (header.written[i], header.names[i], "") for i in places):
            raise FileError(
                f"{path}, row {row}: this header has other columns. Split the file here."
            )
    # An empty row or a note has nothing but, perhaps, words in its first cell.
    is_filled = pd.DataFrame({c: ~cells[c].isin(_blanks(cells[c])) for c in cells})
    first = cells.iloc[:, 0]
    is_note = ~is_filled.iloc[:, 1:].any(axis=1) & ~first.isin(_digits(first))
    is_summary = first.isin([t for t in first.cat.categories if name_key(t) in _SUMMARIES])
    return cells[~is_header & ~is_note & ~is_summary]


def _header(text: str, separator: str, path: Path) -> _Header:
    lack: FileError | None = None
    for row, cells in itertools.islice(
        numbered_rows(text[:1_000_000], separator, path), _LATEST_HEADER_ROW
    ):
        written = [name_key(cell) for cell in cells[:_MOST_COLUMNS]]
        for kind, required in REQUIRED.items():
            names = our_names(written, kind)
            is_unnamed = written[:2] in (["", "dealer_up"], ["unnamed:_0", "dealer_up"])
            if is_unnamed and "index" not in names:
                names[0] = "index"  # as pandas writes it
            if set(_CARD_COLUMNS) <= set(names) and "player" not in written:
                names = ["" if name == "player" else name for name in names]  # cards say more
                required = tuple(name for name in required if name != "player")
            missing = [name for name in required if name not in names]
            if not missing:
                return _Header(kind, row, names, written)
            if len(missing) == 1:
                # Under other names it may well be a chart, which a folder's reader passes over.
                is_ours = len(set(REQUIRED[kind]) - set(written)) == 1
                lack = (FileError if is_ours else NotALogError)(
                    f"{path} lacks the column {missing[0]}. If it has another name, rename it."
                )
    raise lack or NotALogError(
        f"{path} is not a log: no header has {', '.join(REQUIRED['hand'])} (hands) or "
        f"{', '.join(REQUIRED['shoe'])} (shoes)."
    )


def _cells(text: str, separator: str, header_row: int, width: int, path: Path) -> pd.DataFrame:
    """Every cell from the header down, as text. A spare column shows up rows that are too long."""
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(width + 1),
            skiprows=header_row - 1,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except ValueError as error:
        reason = str(error).rpartition("error: ")[2].strip()
        raise FileError(f"{path}: {reason}. Check that row's separators and quotes.") from None
    if not isinstance(cells.index, pd.RangeIndex):  # pandas took a first long row's cells for one
        raise FileError(f"{path}: the header cannot be split into columns. Check its quotes.")
    cells = cells.apply(lambda column: column.cat.rename_categories(str))
    cells.index += header_row
    for _, column in cells.items():
        if merged := [t for t in column.cat.categories if "\n" in t and t.count(separator) > 2]:
            row = column.isin(merged).idxmax()
            raise FileError(f"{path}, row {row}: a stray quote joins it to the next. Remove it.")
    return cells


def _blanks(column: pd.Series) -> list[str]:
    return [text for text in column.cat.categories if not text.strip()]


def _digits(column: pd.Series) -> list[str]:
    return [text for text in column.cat.categories if text.strip().isdigit()]


def _parsed(column: pd.Series, name: str, title: str, kind: str, path: Path) -> pd.Series:
    """A column has few distinct texts, so each is parsed once."""
    column = column.cat.remove_unused_categories()
    values = []
    for text in column.cat.categories:
        try:
            values.append(PARSERS[kind][name](text.strip(), title))
        except InputError as error:
            reason = str(error) if text.strip() else "the cell is empty. Fill it or remove the row."
            raise FileError(
                f"{path}, row {(column == text).idxmax()}, column {title}: {reason}"
            ) from None
    if name == "outcome":
        amounts = {
            o
            for text, o in zip(column.cat.categories, values, strict=True)
            if not outcome_named(text)
        }
        if amounts and "loss" not in amounts:
            raise FileError(
                f"{path}, column {title}: none of its numbers is below 0, so they may be codes "
                "and not amounts won. Write win, loss or push."
            )
    typed = np.array(values, object if isinstance(values[0], str) else None)
    return pd.Series(typed[column.cat.codes], column.index)


def _with_soft_hands(log: pd.DataFrame) -> pd.DataFrame:
    """A column of its own may say which totals are soft."""
    if "is_soft" in log:
        rows = log["player"].to_numpy()
        is_soft = log.pop("is_soft") & (ROW_UNPAIRED[rows] == rows) & (ROW_TOTAL[rows] >= 12)
        log["player"] = np.where(is_soft, SOFT_ROW + ROW_TOTAL[rows], rows)
    return log
