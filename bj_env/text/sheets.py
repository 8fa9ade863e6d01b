"""Rows and cells of separated text, and where in them the table is.

People and spreadsheets put things round a table: a `sep=` line, a title above it, a key beneath it,
settings or a spare column beside it. They are told from the table here, by shape alone, for charts,
Q tables and logs.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import FileError
from bj_env.text.files import StrPath

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?[,;\t|]* *\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 50_000
_FIGURE = re.compile(r"[-+−]?[0-9]*[.,]?[0-9]+(e[-+]?[0-9]+)? ?%?", re.IGNORECASE)
_TRUE_AND_FALSE = {
    **dict.fromkeys(("wahr", "vrai", "verdadero"), "true"),
    **dict.fromkeys(("falsch", "faux", "falso"), "false"),
}
FEWEST_CELLS = 3  # in a table's line: a title, a setting or a key's entry has fewer
_MOST_SETTINGS = 20  # lines of them, above a table or hard against its side


def find_separator(text: str) -> str:
    """The separator that a `sep=` line names, or else the one that cuts most lines alike.

    It is a space where the cells are only aligned.
    """
    if named := _SEPARATOR_LINE.match(text):
        return named[1]
    sample = text[:_SAMPLE_CHARACTERS]

    def score(separator: str) -> int:
        try:
            widths = Counter(map(len, _reader(sample, separator)))
        except csv.Error:
            return 0
        return max(((width - 1) * lines for width, lines in widths.items()), default=0)

    best = max(_SEPARATORS, key=score)
    is_aligned = score(best) < len(re.findall(r"\w +\w", sample)) / 4
    return " " if is_aligned else best


def numbered_rows(text: str, separator: str, path: StrPath) -> Iterator[tuple[int, list[str]]]:
    """Each row's number, from 1 as in a spreadsheet, and its cells without padding.

    A `sep=` line is an empty row.

    Raises:
        FileError: A quote is left open.
    """
    if named := _SEPARATOR_LINE.match(text):
        text = text[named.end() - 1 :]
    number = 0
    try:
        for number, cells in enumerate(_reader(text, separator), 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise FileError(f"{path}, row {number + 1}: {error}. Check its quotes.") from None


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def is_figure(text: str) -> bool:
    """Whether a cell holds one number and nothing else."""
    return bool(_FIGURE.fullmatch(text))


def in_english(text: str) -> str:
    """A cell as it was, unless a spreadsheet has translated its true or false."""
    return _TRUE_AND_FALSE.get(text.strip().lower(), text)


class Content(IntEnum):
    """All that the shape of a table depends on, in a cell."""

    EMPTY = 0
    WORDS = 1
    SOME_DIGITS = 2
    FIGURE = 3


@lru_cache(maxsize=4096)
def content_of(text: str) -> Content:
    """What kind of thing a cell holds."""
    if not text.strip():
        return Content.EMPTY
    if is_figure(text.strip()):
        return Content.FIGURE
    return Content.SOME_DIGITS if re.search("[0-9]", text) else Content.WORDS


class Extent(NamedTuple):
    """Where a table is, by the places of its lines and its columns, from 0."""

    lines: range
    columns: list[int]


def find_table(lines: Sequence[Sequence[str]]) -> Extent:
    """Where the table is among these lines of cells, which must include the empty ones."""
    width = max(map(len, lines), default=0)
    contents = np.zeros((len(lines), width), np.int8)
    for number, cells in enumerate(lines):
        contents[number, : len(cells)] = [content_of(cell) for cell in cells]
    return find_table_by_content(contents)


def find_table_by_content(contents: NDArray[np.int8]) -> Extent:
    """As `find_table`, from the `Content` of each [line, column]."""
    is_filled = contents != Content.EMPTY
    counts = is_filled.sum(axis=0)
    main_columns = np.flatnonzero(counts > counts.max(initial=0) / 2)
    cells_in_line = is_filled[:, main_columns].sum(axis=1)
    fewest = 2 if len(main_columns) == 2 else FEWEST_CELLS
    is_full = (cells_in_line >= fewest) & (cells_in_line > len(main_columns) / 2)
    if not is_full.any():
        return Extent(range(len(contents)), list(range(contents.shape[1])))
    main_contents = contents[:, main_columns]
    lines = range(_start_of(main_contents, is_full), _end_of(main_contents, is_full))
    return Extent(lines, _columns_of(is_filled[lines.start : lines.stop], main_columns.tolist()))


def has_settings_at_its_left(lines: Sequence[Sequence[str]]) -> bool:
    """Whether the first two columns hold a few names and their values, apart from the table."""
    if min(find_table(lines).columns, default=0) < 3:
        return False
    settings = [cells[:3] for cells in lines if any(cells[:3])]
    are_named = all(
        content_of(name) in (Content.WORDS, Content.SOME_DIGITS) and not gap
        for name, _, gap in settings
    )
    return are_named and any(value for _, value, _ in settings)


def _start_of(contents: NDArray[np.int8], is_full: NDArray[np.bool_]) -> int:
    """The table's first line. A title of many cells stops short of its last column."""
    for number in np.flatnonzero(is_full[:_MOST_SETTINGS]).tolist():
        is_set_apart = not contents[number + 1 : number + 2].any()
        holds_a_setting = Content.FIGURE in contents[number]
        stops_short = contents[number, -1] == Content.EMPTY
        if not (stops_short and (is_set_apart or holds_a_setting)):
            return int(number)
    return int(is_full.argmax())


def _end_of(contents: NDArray[np.int8], is_full: NDArray[np.bool_]) -> int:
    """One past the table's last line. A row that was left short is the table's, and no key."""
    is_row = is_full & (contents >= Content.SOME_DIGITS).any(axis=1)
    end = int(np.flatnonzero(is_row if is_row.any() else is_full)[-1]) + 1
    while end < len(contents) and (is_full[end] or Content.FIGURE in contents[end]):
        end += 1
    return end


def _columns_of(is_filled: NDArray[np.bool_], main_columns: list[int]) -> list[int]:
    """The main ones, those between them, and named ones that adjoin them and hold no settings."""
    first = main_columns[0]
    last = main_columns[-1]

    def belongs(column: int) -> bool:
        cells = is_filled[:, column]
        count = cells.sum()
        holds_settings = 1 < count <= _MOST_SETTINGS and cells[:count].all()
        return bool(cells[0]) and not holds_settings

    while first > 0 and belongs(first - 1):
        first -= 1
    while last + 1 < is_filled.shape[1] and belongs(last + 1):
        last += 1
    return [column for column in range(first, last + 1) if is_filled[:, column].any()]
