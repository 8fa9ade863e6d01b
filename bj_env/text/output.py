"""Text for output. Users' text stays text, in a terminal, a page and a spreadsheet."""

import csv
import html
import io
import math
from collections.abc import Iterable, Mapping, Sequence

_LONGEST_QUOTE = 60
_JOINERS = "\u200c\u200d"  # they are part of the spelling of Persian and Indic names


def printable(text: str) -> str:
    """`text` with escape codes, line ends and other control characters spelt out."""
    return "".join(
        char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in text
    )


def quoted(value: object) -> str:
    """A user's value as it should appear in a message: short, and unable to move the cursor."""
    try:
        text = str(value)
    except ValueError:  # Python refuses to print integers of thousands of digits
        text = "a huge number"
    ellipsis = "..." if len(text) > _LONGEST_QUOTE else ""
    return f"'{printable(text[:_LONGEST_QUOTE])}{ellipsis}'"


def listed(values: Sequence[object], most: int = 5) -> str:
    """The first few, quoted, and how many more there are."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return (
        ", ".join(str(each) if type(each) is int else quoted(each) for each in values[:most]) + more
    )


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text cell can be taken for a formula. `None` becomes an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_inert(c) for c in row] for row in rows)
    return buffer.getvalue()


def html_table(
    caption: str, rows: Iterable[Sequence[object]], colours: Mapping[str, str] | None = None
) -> str:
    """For a notebook. The first row is the header, and `colours` are by a cell's whole text."""

    def escaped(cell: object) -> str:  # a notebook would take $...$ for a formula
        return html.escape(printable(str(cell))).replace("$", "<span>$</span>")

    def line(cells: Sequence[object], tag: str) -> str:
        paints = ((colours or {}).get(str(cell)) if tag == "td" else None for cell in cells)
        styles = (f' style="background:{paint};color:black"' if paint else "" for paint in paints)
        shown = (
            f"<{tag}{style}>{escaped(c)}</{tag}>" for c, style in zip(cells, styles, strict=True)
        )
        return f"<tr>{''.join(shown)}</tr>"

    header, *body = rows
    lines = line(header, "th") + "".join(line(cells, "td") for cells in body)
    title = f'<div class="tex2jax_ignore mathjax_ignore"><b>{escaped(caption)}</b>'
    return f"{title}<table>{lines}</table></div>"


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: float, noun: str) -> str:
    """Such as "1 shoe" or "2,880 shoes"."""
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def short_count(count: int) -> str:
    """Such as "10M". One that is not round is given to three digits from 100,000 up."""
    for size, letter in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size and (count % size == 0 or count >= 100_000):
            return (
                f"{count / size:.3g}{letter}"
                if count / size < 999.5
                else f"{count // size:,}{letter}"
            )
    return f"{count:,}"


def number(value: float | None, digits: int, scale: float = 1, sign: str = "+") -> str:
    return "-" if value is None else f"{scale * value:{sign}z,.{digits}f}"


def interval(
    value: float | None, margin: float | None, digits: int, scale: float = 1, sign: str = "+"
) -> str:
    """A value and its 95% margin, which is rounded up. One of 0 is exact, and None is withheld."""
    shown = number(value, digits, scale, sign)
    if value is None or margin == 0:
        return shown
    if margin is None:
        return f"{shown} ± ?"
    return f"{shown} ± {math.ceil(scale * margin * 10**digits) / 10**digits:,.{digits}f}"


def in_money(amount: str, currency: str) -> str:
    """As in $25, or CHF 25."""
    return f"{currency} {amount}" if currency[-1:].isalpha() else f"{currency}{amount}"


def signed(count: float) -> str:
    """As counters write it: +2, 0 or -1.5."""
    return f"{count:+g}" if count else "0"
