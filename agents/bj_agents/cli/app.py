"""Puts the commands together, and turns every user's mistake into one plain message."""

import gc
import glob
import io
import platform
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Annotated, Any, NoReturn

import typer

from bj_agents.cli import (
    analyze,
    benchmark,
    chart,
    exam,
    mark,
    play,
    progress,
    ready,
    review,
    simulate,
    solve,
    train,
    web,
)
from bj_agents.cli.course import course
from bj_agents.cli.learn import learn
from bj_agents.cli.options import grouped
from bj_agents.cli.output import INTERRUPTED, discard_output, remark, say
from bj_env import __version__
from bj_env.errors import BlackjackError

_USER_MISTAKE = 2
_CLOSED_PIPE = 141
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Python's own 700 has it search each import many times
_LIST_OPTIONS = ("--with", "--players")

app = typer.Typer(
    help="Blackjack with an answer key: play, benchmark, solve, train and analyse.\n\n"
    "New to the game? Start with: bj learn\n\n"
    "\b\nExample:\n  bj benchmark basic tabular hi-lo --rules vegas",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        say(f"bj-env {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


for _command in (
    learn,
    course,
    play.play,
    web.web,
    play.watch,
    review.review,
    play.drill,
    progress.progress,
    ready.ready,
    benchmark.benchmark,
    mark.mark,
    simulate.simulate,
    solve.solve,
    solve.advise,
    chart.chart,
    chart.indices,
    train.train,
    exam.exam,
    exam.serve,
    analyze.analyze,
    analyze.study,
    solve.rules,
):
    app.command(cls=grouped(simulate.GROUPS) if _command is simulate.simulate else None)(_command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the `bj` command, and exit: with status 2 after a user's mistake, or 130 after Ctrl-C.

    Args:
        arguments: By default, the program's own.
    """
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if arguments is None:  # the process is ours
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    given = _own_arguments() if arguments is None else arguments
    with warnings.catch_warnings(), _kill_as_ctrl_c():
        warnings.showwarning = lambda message, *_, **__: remark(f"warning: {message}")
        sys.exit(_run(_one_value_each(given) or ["--help"]))


def _own_arguments() -> list[str]:
    """Windows' shells leave wildcards to the program."""
    if platform.system() != "Windows":
        return sys.argv[1:]
    expanded = []
    for argument in sys.argv[1:]:
        pattern = argument.replace("[", "[[]")  # there, a bracket is only a bracket
        has_wildcard = "*" in argument or "?" in argument
        matches = sorted(glob.glob(pattern)) if has_wildcard else []  # noqa: PTH207, as it may be absolute
        expanded += matches or [argument]
    return expanded


@contextmanager
def _kill_as_ctrl_c() -> Iterator[None]:
    """So that a run which is killed stops its workers, closes its files and shows what it has."""

    def interrupt(_number: int, _frame: object) -> None:
        # A step that holds Ctrl-C back, to finish a write, holds this back too.
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, interrupt)
            restore.callback(signal.signal, signal.SIGTERM, before)
        yield


@cache
def _commands() -> Callable[..., Any]:
    """Calling `app` would build them all anew, each time that `main` is called."""
    return typer.main.get_command(app)


def _run(arguments: list[str]) -> int:
    try:
        status = _commands()(arguments, prog_name="bj", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        discard_output()
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        remark(f"error: {error}")
    except BlackjackError as error:
        remark(f"error: {error}")
    except MemoryError:
        remark("error: there is not enough memory for this. Ask for less.")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class
            raise
        command = getattr(getattr(error, "ctx", None), "command_path", "bj")
        remark(f"error: {error.format_message()} See: {command} --help")
    else:
        return status or 0
    return _USER_MISTAKE


def _one_value_each(arguments: Sequence[str]) -> list[str]:
    """Typer's options take one value, so `--with a b` becomes `--with a --with b`."""
    expanded: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("-"):
            option = argument if argument in _LIST_OPTIONS else None
        elif option and expanded[-1] != option:
            expanded.append(option)
        expanded.append(argument)
    return expanded
