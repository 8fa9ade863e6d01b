"""Turns files, folders and workbooks into pages of cells."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from bj_env import limits
from bj_env.charts.cells import Page, Rows, Sheet, check_cells, sheet_of
from bj_env.charts.commas import mended
from bj_env.charts.labels import kind_in_name
from bj_env.charts.nested import json_pages, looks_like_json
from bj_env.charts.workbooks import workbook_rows
from bj_env.errors import FileError, InputError
from bj_env.text.files import StrPath, explained, read_text
from bj_env.text.safe import printable, quoted
from bj_env.text.sheets import find_separator, numbered_rows

_SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".json", ".xlsx", ".xlsm", ".xls", ".ods")


def named_paths(paths: StrPath | Sequence[StrPath]) -> list[StrPath]:
    named = list(paths) if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]
    if not named or not all(isinstance(path, str | os.PathLike) for path in named):
        raise InputError(f"{quoted(paths)} is not a chart's file, folder or list of files.")
    return named


def read_pages(paths: list[StrPath]) -> list[Page]:
    files = [file for path in paths for file in _files_at(path)]
    if len(files) > limits.CHART_FILES:
        raise FileError(f"A chart has at most {limits.CHART_FILES} files, not {len(files):,}.")
    pages = []
    for file in files:
        for page in _pages(file, printable(str(file)) if len(files) > 1 else ""):
            # A lone file's name is about the whole chart, as in late_surrender.csv.
            kind = kind_in_name(Path(file).stem) if len(files) > 1 else None
            pages.append(Page(page.sheet, page.kind or kind))
    return [page for page in pages if page.sheet]


def _files_at(path: StrPath) -> list[StrPath]:
    if not os.path.isdir(path):  # noqa: PTH112 (Path raises for names that no file can have)
        return [path]
    with explained("read", path):
        files = [f for f in Path(path).iterdir() if f.is_file() and f.name[0] not in ".~"]
    if found := sorted(file for file in files if file.suffix.lower() in _SUFFIXES):
        if others := sorted(set(files) - set(found)):
            names = quoted(", ".join(file.name for file in others))
            warnings.warn(f"Not read, since no chart has such an ending: {names}.", stacklevel=1)
        return [*found]
    raise FileError(f"{path} is a folder with no .csv, .tsv, .txt, .md, .json or .xlsx file.")


def _pages(path: StrPath, source: str) -> Iterator[Page]:
    if _is_workbook(path):
        sheets = workbook_rows(path)
        for title, rows in sheets:
            place = f"{source} sheet {quoted(title)}".strip()
            yield Page(
                sheet_of(rows, place, path), kind_in_name(title) if len(sheets) > 1 else None
            )
        return
    text = read_text(path, limits.SETTINGS_BYTES)
    if looks_like_json(text, path):
        yield from json_pages(text, path, source)
    else:
        yield Page(_text_sheet(text, path, source))


def _is_workbook(path: StrPath) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (a pipe can be read only once)
        return False
    with explained("read", path), Path(path).open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _text_sheet(text: str, path: StrPath, source: str) -> Sheet:
    text = text.replace("\\|", "/")  # Markdown's way to keep a bar inside a cell
    separator = find_separator(text)
    rows: Rows = {n: cells for n, cells in numbered_rows(text, separator, path) if any(cells)}
    check_cells(sum(sum(map(bool, cells)) for cells in rows.values()), path)
    rows = mended(rows, separator) if separator in ",|;" else rows
    return sheet_of(rows, source, path, align_ends=separator == " ")
