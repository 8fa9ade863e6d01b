"""Splits text into rows and cells, whichever separator it was saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from bj_env.errors import FileError
from bj_env.text.files import StrPath

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 50_000


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into the same large number of cells, or a space."""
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
    """Each row's number, from 1 as in a spreadsheet, and its cells without padding."""
    number = 0
    try:
        for number, cells in enumerate(_reader(text, separator), 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise FileError(f"{path}, row {number + 1}: {error}. Check its quotes.") from None


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
