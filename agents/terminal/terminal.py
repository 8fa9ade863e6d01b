"""Keys in and frames out, on a real terminal or through pipes."""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr

from rich.console import Console
from rich.text import Text

from agents.terminal.keyboard import Keyboard, Quit
from bj_env.text.safe import printable

_QUIT_WORDS = {"q", "quit", "exit"}
_COLUMNS, _LINES = 80, 24
_LONGEST_LINE = 1_000
_LONGEST_ENTRY = 12


class Terminal:
    """Reads single keys on a terminal while it is `taken_over`, and otherwise whole lines."""

    def __init__(self) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        self.reads_keys = False
        self._keyboard = Keyboard()
        self._shown: list[Text] = []
        self._frame: Sequence[Text] = ()

    @property
    def is_ascii(self) -> bool:
        return not self.console.encoding.startswith("utf")

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        with ExitStack() as restore:
            is_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
            if is_terminal and os.name == "posix" and not self.console.is_dumb_terminal:
                restore.enter_context(_remarks_held_back())
                restore.enter_context(_unbuffered_keys())
                restore.enter_context(_handling(signal.SIGWINCH, self._keyboard.note_resize))
                self._keyboard.on_resize = self._draw
                restore.enter_context(self.console.screen(hide_cursor=False))
                restore.callback(setattr, self, "reads_keys", False)
                self.reads_keys = True
            yield

    def show(self, frame: Sequence[Text], message: Sequence[Text], prompt: Text) -> None:
        """Through a pipe, a table that has not changed is not printed again."""
        if self.reads_keys:
            self._shown = [*frame, *message, *[Text()] * (2 - len(message)), prompt]
            self._draw()
            return
        is_new = [line.plain for line in frame] != [line.plain for line in self._frame]
        self._frame = frame
        for line in [*([Text(), *frame] if is_new else []), *message, prompt]:
            if line.plain.strip() or line is not prompt:
                self.console.print(line, soft_wrap=True)

    def _draw(self) -> None:
        width, height = os.get_terminal_size(sys.stdout.fileno())
        lines = self._shown
        if 0 < width < _COLUMNS or 0 < height < _LINES:
            advice = (
                f"The window is {width} by {height}. Make it {_COLUMNS} by {_LINES}, or press q."
            )
            lines = list(Text(advice).wrap(self.console, width))[:height]
        with self.console.capture() as screen:
            for line in lines:
                self.console.print(line, no_wrap=True, overflow="crop")
        # Overwrite in place and clear what is left of each line, so that nothing flickers.
        rows = screen.get().removesuffix("\n").replace("\n", "\x1b[K\n")
        self.console.file.write(f"\x1b[H{rows}\x1b[J")
        self.console.file.flush()

    def read_key(self) -> str:
        """A key or a word, in lower case. Enter is the empty string."""
        answer = (
            (self._keyboard.key_or_word() if self.reads_keys else self._next_line()).strip().lower()
        )
        if answer in _QUIT_WORDS:
            raise Quit
        return answer

    def read_entry(self, redraw: Callable[[str], None]) -> str:
        """A line, such as a bet. `redraw` shows what is typed so far."""
        typed = ""
        redraw(typed)
        if not self.reads_keys:
            return self.read_key()
        while (key := self._keyboard.next_key()) not in ("\n", "\r"):
            if key.lower() == "q" or (typed + key).lower() in _QUIT_WORDS:
                raise Quit
            if key in ("\x7f", "\b"):
                typed = typed[:-1]
            elif key.isprintable() and len(typed) < _LONGEST_ENTRY:
                typed += key
            redraw(typed)
        return typed.strip()

    def _next_line(self) -> str:
        self.console.file.flush()
        line = sys.stdin.readline(_LONGEST_LINE) if sys.stdin is not None else ""
        if not line:
            raise Quit
        return printable(line.lstrip("\ufeff").strip())


@contextmanager
def _handling(number: int, handler: Callable[..., None]) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def _remarks_held_back() -> Iterator[None]:
    """A warning, or the notice of compiling, would land in the table. It is shown afterwards."""
    held = io.StringIO()
    try:
        with redirect_stderr(held):
            yield
    finally:
        sys.stderr.write(held.getvalue())


@contextmanager
def _unbuffered_keys() -> Iterator[None]:
    """Ctrl-C arrives as a key too, so it can never fall between a round and its record."""
    import termios

    def leave(*_: object) -> None:
        raise Quit

    descriptor = sys.stdin.fileno()
    before, mode = termios.tcgetattr(descriptor), termios.tcgetattr(descriptor)
    mode[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)
    mode[6][termios.VMIN], mode[6][termios.VTIME] = 1, 0
    with ExitStack() as restore:
        restore.enter_context(_handling(signal.SIGTERM, leave))
        restore.callback(termios.tcsetattr, descriptor, termios.TCSADRAIN, before)
        termios.tcsetattr(descriptor, termios.TCSADRAIN, mode)
        yield
