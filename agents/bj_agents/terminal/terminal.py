"""Keys in and frames out, on a real terminal or through pipes."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr

from prompt_toolkit.input import create_input
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from bj_agents.terminal.explaining import how_to_play, meaning_of
from bj_agents.terminal.keyboard import Keyboard, Quit, window_size
from bj_env.errors import InputError
from bj_env.jit.cache import compilations
from bj_env.text.output import printable

_QUIT_WORDS = {"q", "quit", "exit"}
_ENTER = ("\n", "\r")
_COLUMNS = 80
LINES = 24
_LONGEST_LINE = 1_000
_LONGEST_ENTRY = 12
_LONGEST_TERM = 24
_ASK_FOR_A_TERM = " Type a term, such as DAS, or just Enter to go back: "


class Terminal:
    """Reads single keys on a terminal while it is `taken_over`, and otherwise whole lines."""

    def __init__(self) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        self._keyboard: Keyboard | None = None
        self._shown: list[Text] = []
        self._frame: Sequence[Text] = ()
        self._compilations = 0

    @property
    def is_ascii(self) -> bool:
        return not self.console.encoding.startswith("utf")

    @property
    def is_a_screen(self) -> bool:
        is_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
        return is_terminal and not self.console.is_dumb_terminal

    @property
    def reads_keys(self) -> bool:
        return self._keyboard is not None

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        if not self.is_a_screen:
            yield
            return
        source = create_input()
        # Ctrl-C arrives as a key too, so it can never fall between a round and its record.
        with _remarks_held_back(), source.raw_mode(), self.console.screen(hide_cursor=False):
            self._keyboard = Keyboard(source, self._draw)
            try:
                yield
            finally:
                self._keyboard = None

    def show(self, frame: Sequence[Text], message: Sequence[Text], prompt: Text) -> None:
        """Through a pipe, a table that has not changed is not printed again."""
        if self._keyboard is not None:
            if self._compilations != compilations():  # they were typed at a table not yet seen
                self._compilations = compilations()
                self._keyboard.drop_keys()
            self._shown = [*frame, *message, *[Text()] * (2 - len(message)), prompt]
            self._draw()
            return
        is_new = [line.plain for line in frame] != [line.plain for line in self._frame]
        self._frame = frame
        for line in [*([Text(), *frame] if is_new else []), *message, prompt]:
            if line.plain.strip() or line is not prompt:
                self.console.print(line, soft_wrap=True)

    def _draw(self) -> None:
        width, height = window_size()
        lines = self._shown
        if 0 < width < _COLUMNS or 0 < height < LINES:
            advice = (
                f"The window is {width} by {height}. Make it {_COLUMNS} by {LINES}, or press q."
            )
            lines = list(Text(advice).wrap(self.console, width))[:height]
        beneath = [Text()] * max((height or LINES) - len(lines), 0)
        with self.console:  # in one write, so that nothing flickers
            self._overwrite([*lines, *beneath])
            self._overwrite(lines)  # which leaves the cursor after the prompt

    def _overwrite(self, lines: Sequence[Text]) -> None:
        """By Rich's controls alone, since Windows' classic console takes no escape codes."""
        self.console.control(Control.home())
        for row, line in enumerate(lines):
            if row:
                self.console.line()
            self.console.control(Control((ControlType.ERASE_IN_LINE, 0)))
            self.console.print(line, no_wrap=True, overflow="crop", end="")

    def read_key(self, *, gives_hints: bool = False) -> str:
        """A key or a word, in lower case. Enter is the empty string.

        `?` explains the game, and the wait goes on. A caller that `gives_hints` gets it instead.
        """
        while True:
            typed = self._keyboard.key_or_word() if self._keyboard else self._next_line()
            answer = typed.strip().lower()
            if answer in _QUIT_WORDS:
                raise Quit
            if not answer.startswith("?") or (gives_hints and answer == "?"):
                return answer
            self._explain(answer.removeprefix("?").strip())

    def wait_for_enter(self) -> None:
        while self.read_key():
            pass

    def read_entry(self, redraw: Callable[[str], None]) -> str:
        """A line, such as a bet. `redraw` shows what is typed so far. `?` explains the game."""
        typed = ""
        redraw(typed)
        if self._keyboard is None:
            return self.read_key()
        while (key := self._keyboard.next_key()) not in _ENTER:
            if key.lower() == "q" or (typed + key).lower() in _QUIT_WORDS:
                raise Quit
            if key == "?":
                self._explain()
            else:
                typed = _edited(typed, key, _LONGEST_ENTRY)
                redraw(typed)
        return typed.strip()

    def _explain(self, term: str = "") -> None:
        """Through a pipe, it explains the `term` that came after the `?`, or else the game."""
        if self._keyboard is None:
            for line in meaning_of(term) if term else how_to_play():
                self.console.print(line, soft_wrap=True)
            return
        before = self._shown
        meaning: list[Text] = []
        while term := self._read_term(self._keyboard, [*how_to_play(), Text(), *meaning]):
            meaning = meaning_of(term)
        self._shown = before
        self._draw()

    def _read_term(self, keyboard: Keyboard, above: list[Text]) -> str:
        typed = ""
        while True:
            self._shown = [*above, Text(), Text(_ASK_FOR_A_TERM + typed, "bold")]
            self._draw()
            key = keyboard.next_key()
            if key in _ENTER:
                return typed.strip()
            if key.lower() == "q" and not typed:
                raise Quit
            typed = _edited(typed, key, _LONGEST_TERM)

    def _next_line(self) -> str:
        self.console.file.flush()
        line = sys.stdin.readline(_LONGEST_LINE) if sys.stdin is not None else ""
        if not line:
            raise Quit
        return printable(line.lstrip("\ufeff").strip())


def _edited(typed: str, key: str, longest: int) -> str:
    if key in ("\x7f", "\b"):
        return typed[:-1]
    return typed + key if key.isprintable() and len(typed) < longest else typed


@contextmanager
def _remarks_held_back() -> Iterator[None]:
    """A warning, or the notice of compiling, would land in the table. It is shown afterwards."""
    held = io.StringIO()
    try:
        with redirect_stderr(held):
            yield
    finally:
        sys.stderr.write(held.getvalue())


Show = Callable[[str, str, str], None]  # a prompt, a message and its style


def ask_until_taken(
    show: Show, terminal: Terminal, question: str, take: Callable[[str], None]
) -> None:
    """`take` refuses what was typed with an `InputError`, which is shown."""
    problem = ""

    def redraw(typed: str) -> None:
        show(f"{question} {typed}", problem, "yellow")

    while True:
        answer = terminal.read_entry(redraw)
        try:
            take(answer)
        except InputError as error:
            problem = str(error)
        else:
            return
