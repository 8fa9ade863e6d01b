"""Results go to standard output; progress, warnings and errors to standard error."""

import io
import json
import os
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from bj_env.text.output import counted, printable

INTERRUPTED = 130

LEARNT_LUCK_FREE = "learnt from luck-free rewards, which lean on the answer key"
WITHHELD = "± ? means that there are too few rounds, or too wild ones, for a true interval."

_TEXT_WIDTH = 80
_WIDEST_TABLE = 100_000  # so that Rich never folds a cell


def say(*lines: str) -> None:
    """Print lines as plain text: a user's names can hold no markup or escape code."""
    for line in lines:
        print(printable(_encodable(line)).rstrip())


def say_wrapped(*paragraphs: str, indent: str = "") -> None:
    for paragraph in paragraphs:
        say(*textwrap.wrap(paragraph, _TEXT_WIDTH, initial_indent=indent, subsequent_indent=indent))


def say_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> None:
    say(*table_lines(header, rows, left))


def table_lines(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> list[str]:
    """Columns are flush right, but for those in `left`."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for row in [header, *rows] if header else rows:
        table.add_row(*(Text(_encodable(printable(cell))) for cell in row))
    for place, column in enumerate(table.columns):
        column.justify = "left" if place in left else "right"
    console = Console(file=io.StringIO(), width=_WIDEST_TABLE)
    lines = console.render_lines(table, pad=False)
    return ["".join(part.text for part in line).rstrip() for line in lines]


def _encodable(text: str) -> str:
    is_unicode = (sys.stdout.encoding or "utf").lower().startswith("utf")
    return text if is_unicode else text.replace("±", "+-")


def illegal_note(count: int) -> str:
    return f"gave {counted(count, 'illegal answer')}, which got the env's fallback"


def remark(message: str) -> None:
    print(f"bj: {printable(message)}", file=sys.stderr)


def about_luck(luck_note: str) -> str:
    """Says what kind of figures a table shows."""
    if luck_note:
        return f"These figures are from the real chips, luck and all: {luck_note}."
    return (
        "These figures are luck-free: each card's good or bad luck is subtracted, which leaves the "
        "same average with far less noise."
    )


@contextmanager
def files_come_next() -> Iterator[None]:
    """For a report that is printed before files are saved: `| head` must not lose those."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    """Python would complain again at exit about the output that it could not flush."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
    if not console.is_terminal:
        yield lambda *_: None
        return
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(printable(label), total=1)
        yield lambda share, label=label: bar.update(
            task, completed=share, description=printable(label)
        )
