"""Turns files, folders and workbooks into pages of cells. No formula or macro is ever run."""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.rules.cards import VALUES
from bj_env.strategy.chart_files.cells import (
    Cell,
    Page,
    Rows,
    Sheet,
    check_cells,
    read_code,
    sheet_of,
    trimmed,
)
from bj_env.strategy.chart_files.lists import is_hand_name
from bj_env.strategy.chart_files.nested import json_pages, looks_like_json
from bj_env.strategy.labels import is_two_cards, kind_in_name, up_card
from bj_env.text.files import StrPath, explained, read_bytes, read_text
from bj_env.text.output import printable, quoted
from bj_env.text.sheets import find_separator, numbered_rows

_SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".json", ".xlsx", ".xlsm", ".xls", ".ods")


def named_paths(paths: StrPath | Sequence[StrPath]) -> list[StrPath]:
    named = list(paths) if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]
    if not named or not all(isinstance(path, str | os.PathLike) for path in named):
        raise InputError(f"{quoted(paths)} is not a chart's file, folder or list of files.")
    return named


def read_pages(paths: list[StrPath], passed_over: list[Cell]) -> list[Page]:
    files = [file for path in paths for file in _files_at(path)]
    if len(files) > limits.CHART_FILES:
        raise FileError(f"A chart has at most {limits.CHART_FILES} files, not {len(files):,}.")
    pages = []
    for file in files:
        for page in _pages(file, printable(str(file)) if len(files) > 1 else "", passed_over):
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


def _pages(path: StrPath, source: str, passed_over: list[Cell]) -> Iterator[Page]:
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
        yield from json_pages(text, path, source, passed_over)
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
    if separator == "|":
        rows = {number: _less_the_closing_bar(cells) for number, cells in rows.items()}
    return sheet_of(rows, source, path, align_ends=separator == " ")


def _less_the_closing_bar(cells: list[str]) -> list[str]:
    """In Markdown a row lies between two bars, and no cell follows the last."""
    is_between_bars = not cells[0] and not cells[-1]
    return cells[:-1] if is_between_bars else cells


_WIDEST = 100


def mended(rows: Rows, separator: str) -> Rows:
    """Only a row with more cells than its header can hold a broken label."""
    list_header = next((cells for cells in rows.values() if sum(map(bool, cells)) >= 3), [])
    grid_width = 0
    result = {}
    for number, cells in rows.items():
        if len(cells) > _WIDEST:
            pass
        elif len({up_card(cell) for cell in cells} - {None}) == len(VALUES):
            grid_width = max(len(trimmed(cells)), len(VALUES) + 1)
        elif grid_width:
            cells = _grid_row(cells, grid_width, separator)
        elif len(cells) == len(list_header) + 1:
            cells = _list_row(cells, list_header, separator)
        result[number] = cells
    return result


def _grid_row(cells: list[str], width: int, separator: str) -> list[str]:
    for start in range(len(cells)):
        moves = len(list(takewhile(read_code, cells[start + 2 :])))
        if len(trimmed(cells)) > width and moves in (len(VALUES), len(VALUES) + 3):  # J, Q, K
            cells = _joined(cells, start, separator)
    return cells


def _list_row(cells: list[str], header: list[str], separator: str) -> list[str]:
    start = next((i for i, name in enumerate(header) if is_hand_name(name)), 0)
    has_dealer = any(map(up_card, cells[:start] + cells[start + 2 :]))
    return _joined(cells, start, separator) if has_dealer else cells


def _joined(cells: list[str], start: int, separator: str) -> list[str]:
    halves = cells[start : start + 2]
    label = separator.join(halves)
    is_label = all(halves) and is_two_cards(label)
    return [*cells[:start], label, *cells[start + 2 :]] if is_label else cells


_MOST_PLACES = 2_000_000  # empty ones too, which a few bytes can declare without end
_REMARKS = re.compile(r"xl/(comments/?\w*|drawings/drawing\w*)\.xml")


def workbook_rows(path: StrPath) -> list[tuple[str, Rows]]:
    """Each sheet that holds anything, with its title."""
    data = read_bytes(path, limits.SETTINGS_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl's, about styles
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                most = limits.WORKBOOK_BYTES // limits.MEGABYTE
                raise FileError(f"{path} unpacks to more than {most} MB, the limit for a workbook.")
            sheets = [*_sheets(data, archive, path), ("comments", _remarks(archive))]
    except FileError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl raise all kinds
        raise FileError(
            f"{path} is damaged, or is not an Excel workbook. Save a copy as .xlsx or CSV."
        ) from error
    return [(title, rows) for title, rows in sheets if rows]


def _sheets(data: bytes, archive: zipfile.ZipFile, path: StrPath) -> list[tuple[str, Rows]]:
    from openpyxl import load_workbook

    with (
        closing(load_workbook(io.BytesIO(data), read_only=True)) as typed,
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as saved,
    ):
        if len(saved.worksheets) > limits.CHART_FILES:
            raise FileError(f"{path} has more than {limits.CHART_FILES} sheets.")
        sheets = []
        for formulas, results in zip(typed.worksheets, saved.worksheets, strict=True):
            # A formula with no saved result shows as itself, not as an empty cell.
            texts = _texts(formulas, path) | _texts(results, path)
            _fill_merged(texts, archive.read(results._worksheet_path), path)
            sheets.append((results.title, _rows(texts, path)))
        return sheets


def _texts(sheet: Any, path: StrPath) -> dict[tuple[int, int], str]:
    sheet.reset_dimensions()  # the size that a file declares may be wrong
    texts = {}
    places = 0
    for row, cells in enumerate(sheet.iter_rows(), 1):
        places += len(cells) + 1
        if places > _MOST_PLACES:
            raise FileError(f"{path} has a sheet that spans more than {_MOST_PLACES:,} cells.")
        for column, cell in enumerate(cells, 1):
            if cell.value is not None or cell.data_type == "str":  # a formula that gave ""
                texts[row, column] = "" if cell.value is None else str(cell.value).strip()
        check_cells(len(texts), path)
    return texts


def _fill_merged(texts: dict[tuple[int, int], str], xml: bytes, path: StrPath) -> None:
    """A move in merged cells holds for them all. openpyxl would merge without any limit."""
    from openpyxl.utils import range_boundaries

    filled = 0
    for merged in ElementTree.fromstring(xml).iterfind("{*}mergeCells/{*}mergeCell"):
        left, top, right, bottom = range_boundaries(merged.get("ref"))
        text = texts.get((top, left), "")
        is_heading = left == 1 or text.isdecimal()
        if read_code(text) and not is_heading:
            rows = range(top, bottom + 1)
            columns = range(left, right + 1)
            filled += len(rows) * len(columns)
            check_cells(filled, path)
            texts |= {(row, column): text for row in rows for column in columns}


def _rows(texts: dict[tuple[int, int], str], path: StrPath) -> Rows:
    rows = sorted({row for (row, _), text in texts.items() if text})
    width = max((column for (_, column), text in texts.items() if text), default=0)
    check_cells(len(rows) * width, path)
    return {row: [texts.get((row, i + 1), "") for i in range(width)] for row in rows}


def _remarks(archive: zipfile.ZipFile) -> Rows:
    """Comments and text boxes, which may speak of moves too."""
    texts = [
        "".join(element.itertext()).strip()
        for name in filter(_REMARKS.fullmatch, archive.namelist())
        for element in ElementTree.fromstring(archive.read(name)).iter()
        if element.tag.endswith(("}comment", "}p"))
    ]
    return {number: [text] for number, text in enumerate(texts, 1) if text}
