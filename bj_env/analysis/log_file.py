"""Reads one log, also after a spreadsheet has saved it again."""

import io
import itertools
from pathlib import Path

import numpy as np
import pandas as pd

from bj_env import limits
from bj_env.analysis.columns import PARSERS, REQUIRED
from bj_env.errors import FileError, InputError
from bj_env.text.files import read_text
from bj_env.text.sheets import find_separator, numbered_rows
from bj_env.text.values import name_key

_LATEST_HEADER_ROW = 100
_MOST_COLUMNS = 1_000
_SUMMARIES = {"total", "total:", "totals", "grand_total", "sum", "average", "mean"}


class NotALogError(FileError):
    """A file without a log's header."""


def read_log_file(path: Path) -> tuple[str, pd.DataFrame]:
    """ "hand" or "shoe", and the known columns as values, indexed by their row in the file."""
    text = read_text(path, limits.LOG_BYTES)
    separator = find_separator(text)
    kind, header_row, names = _header(text, separator, path)
    known = [name for name in names if name in PARSERS[kind]]
    if repeated := [name for name in known if known.count(name) > 1]:
        raise FileError(f"{path}: the column {repeated[0]} appears twice. Keep one.")

    cells = _cells(text, separator, header_row, len(names), path)
    frame = cells[[names.index(name) for name in known]].set_axis(known, axis=1)
    key = REQUIRED[kind][0]
    is_header = frame[key].isin([c for c in frame[key].cat.categories if name_key(c) == key])
    for row, repeat in cells[is_header].drop_duplicates().iterrows():
        if any(name_key(repeat[names.index(name)]) not in (name, "") for name in known):
            raise FileError(
                f"{path}, row {row}: this header has other columns. Split the file here."
            )
    # An empty row or a note has nothing but, perhaps, words in its first cell.
    is_filled = pd.DataFrame({c: ~cells[c].isin(_blanks(cells[c])) for c in cells})
    is_note = ~is_filled.iloc[:, 1:].any(axis=1) & ~cells[0].isin(_digits(cells[0]))
    is_summary = cells[0].isin([t for t in cells[0].cat.categories if name_key(t) in _SUMMARIES])
    frame = frame[~is_header & ~is_note & ~is_summary]
    if frame.empty:
        raise FileError(f"{path} has a header but no rows.")
    return kind, pd.DataFrame({name: _parsed(frame[name], name, kind, path) for name in known})


def _header(text: str, separator: str, path: Path) -> tuple[str, int, list[str]]:
    nearest: list[str] = []
    for row, cells in itertools.islice(
        numbered_rows(text[:1_000_000], separator, path), _LATEST_HEADER_ROW
    ):
        names = [name_key(cell) for cell in cells[:_MOST_COLUMNS]]
        if (
            names[:1] in ([""], ["unnamed:_0"])
            and "index" not in names
            and names[1:2] == ["dealer_up"]
        ):
            names[0] = "index"  # as pandas writes it
        for kind, required in REQUIRED.items():
            missing = [name for name in required if name not in names]
            if not missing:
                return kind, row, names
            nearest = missing if len(missing) == 1 else nearest
    if nearest:
        raise FileError(f"{path} lacks the column {nearest[0]}.")
    raise NotALogError(
        f"{path} is not a log: no header has {', '.join(REQUIRED['hand'])} (hands) or "
        f"{', '.join(REQUIRED['shoe'])} (shoes)."
    )


def _cells(text: str, separator: str, header_row: int, width: int, path: Path) -> pd.DataFrame:
    """Every cell as text. A spare column shows up rows that are longer than the header."""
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
    if (too_long := ~cells[width].isin(_blanks(cells[width]))).any():
        raise FileError(f"{path}, row {too_long.idxmax()}: it has more cells than the header.")
    return cells.iloc[1:, :width]


def _blanks(column: pd.Series) -> list[str]:
    return [text for text in column.cat.categories if not text.strip()]


def _digits(column: pd.Series) -> list[str]:
    return [text for text in column.cat.categories if text.strip().isdigit()]


def _parsed(column: pd.Series, name: str, kind: str, path: Path) -> pd.Series:
    """A column has few distinct texts, so each is parsed once."""
    column, values = column.cat.remove_unused_categories(), []
    for text in column.cat.categories:
        try:
            values.append(PARSERS[kind][name](text.strip(), name))
        except InputError as error:
            reason = str(error) if text.strip() else "the cell is empty. Fill it or remove the row."
            raise FileError(
                f"{path}, row {(column == text).idxmax()}, column {name}: {reason}"
            ) from None
    typed = np.array(values, object if isinstance(values[0], str) else None)
    return pd.Series(typed[column.cat.codes], column.index)
