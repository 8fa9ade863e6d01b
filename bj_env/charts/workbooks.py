"""Turns an Excel workbook into rows of text. No formula or macro is ever run."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from typing import Any
from xml.etree import ElementTree

from bj_env import limits
from bj_env.charts.cells import Rows, check_cells
from bj_env.charts.codes import read_code
from bj_env.errors import FileError
from bj_env.text.files import StrPath, read_bytes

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
    texts, places = {}, 0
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
            rows, columns = range(top, bottom + 1), range(left, right + 1)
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
