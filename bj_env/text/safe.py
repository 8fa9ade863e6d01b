"""Keeps users' text as text, in a terminal and in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

_LONGEST_QUOTE = 60


def printable(text: str) -> str:
    """`text` with escape codes, line ends and other control characters spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(value: object) -> str:
    """A user's value as it should appear in a message: short, and unable to move the cursor."""
    try:
        text = str(value)
    except ValueError:  # Python refuses to print integers of thousands of digits
        text = "a huge number"
    ellipsis = "..." if len(text) > _LONGEST_QUOTE else ""
    return f"'{printable(text[:_LONGEST_QUOTE])}{ellipsis}'"


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text cell can be taken for a formula. `None` becomes an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_inert(c) for c in row] for row in rows)
    return buffer.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
