"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from bj_env.text.safe import printable
from bj_env.text.values import Z95

INTERRUPTED = 130

_TEXT_WIDTH = 80


def say(*lines: str) -> None:
    """Print lines as plain text: a user's names can hold no markup or escape code."""
    is_ascii = not (sys.stdout.encoding or "utf").lower().startswith("utf")
    for line in lines:
        print(printable(line.replace("±", "+-") if is_ascii else line).rstrip())


def say_wrapped(*paragraphs: str, indent: str = "") -> None:
    for paragraph in paragraphs:
        say(*textwrap.wrap(paragraph, _TEXT_WIDTH, initial_indent=indent, subsequent_indent=indent))


def say_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> None:
    """Columns are flush right, but for those in `left`."""
    lines = [[printable(cell) for cell in row] for row in (*([header] if header else []), *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = enumerate(zip(line, widths, strict=True))
        say(
            "  ".join(
                cell.ljust(width) if i in left else cell.rjust(width) for i, (cell, width) in cells
            )
        )


def remark(message: str) -> None:
    print(f"bj: {printable(message)}", file=sys.stderr)


def interval(
    value: float | None, se: float | None, digits: int, scale: float = 1, sign: str = "+"
) -> str:
    """A value and its 95% margin. With no margin, or one of 0, just the value."""
    if value is None:
        return "-"
    margin = f" ± {scale * Z95 * se:,.{digits}f}" if se else ""
    return f"{scale * value:{sign}z,.{digits}f}{margin}"


def short_count(number: int) -> str:
    for size, letter in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= size and number % size == 0:
            return f"{number // size:,}{letter}"
    return f"{number:,}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives a function of the share done and, if it changes, the label. Silent through a pipe."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    is_seen = console.is_terminal
    with progress.Progress(*columns, console=console, transient=True, disable=not is_seen) as bar:
        task = bar.add_task(printable(label), total=1)
        yield lambda share, label=label: bar.update(
            task, completed=share, description=printable(label)
        )
