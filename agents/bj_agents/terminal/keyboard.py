"""Single keys from a real terminal, for people who now and then type the whole word."""

import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable

from prompt_toolkit.input import Input
from prompt_toolkit.keys import Keys

from bj_env.rules.actions import BY_WORD

_CTRL_C = "\x03"
_CTRL_D = "\x04"
_WORDS = (*BY_WORD, "yes", "no", "hint", "help", "chart", "exit", "insurance")
_ACTING_KEYS = "hsdprync"
_DOUBTFUL_KEYS = "sh"  # they also start words that mean something else: split, hint
_PAUSE = 0.2  # seconds: a key that follows sooner may be part of a word
_GLANCE = 0.01  # seconds between looks for a key, or for a resized window
_WITHIN_A_SEQUENCE = 0.05  # seconds: over a slow line, one key's bytes may come apart
_ESCAPE = "\x1b"
_ESCAPE_SEQUENCE = re.compile(
    r"""\x1b+(
        \[\[?[0-?]*[ -/]*[@-~]      # most special keys
        | O[0-9;]*[@-~]             # F1 to F4, and the keypad
        | [^\x03\x04]               # Alt with any key but those that leave
    )?""",
    re.VERBOSE,
)


class Quit(KeyboardInterrupt):
    """The player leaves. Like Ctrl-C, it passes through any agent's or run's own error handling."""


def window_size() -> os.terminal_size:
    return os.get_terminal_size(sys.stdout.fileno())


class Keyboard:
    def __init__(self, source: Input, on_resize: Callable[[], None]) -> None:
        self._source = source
        self._on_resize = on_resize
        self._size = window_size()
        self._keys: deque[str] = deque()
        self._word = ""  # the start of one that may still be being typed

    def key_or_word(self) -> str:
        """A key acts at once. The rest of its word, and an Enter after that, do nothing more."""
        key = self.next_key(acts=True).lower()
        if key in _DOUBTFUL_KEYS:
            return self._rest_of_word(key)
        return key

    def next_key(self, *, acts: bool = False) -> str:
        while True:
            word = self._word
            key = self._pop()
            longer = word + key.lower()
            self._word = ""
            if key in "\r\n" and word in _WORDS:
                continue
            is_a_move = len(word) == 1 and word in _ACTING_KEYS and key in _ACTING_KEYS
            if not word or is_a_move or not _starts_a_word(longer):
                self._word = key.lower() if acts else ""
                return key
            self._word = longer
            if acts and longer in _WORDS and longer[0] not in _ACTING_KEYS:
                return longer

    def drop_keys(self) -> None:
        """Forget all that waits, but a wish to leave."""
        self._has_key(0)
        self._keys = deque(key for key in self._keys if key in (_CTRL_C, _CTRL_D))

    def _rest_of_word(self, first: str) -> str:
        """The word, if it is typed without a pause. Otherwise its first key."""
        typed = first
        while self._has_key(_PAUSE) and _starts_a_word(typed + self._keys[0].lower()):
            typed += self._keys.popleft().lower()
            meant = [word for word in _WORDS if word.startswith(typed)]
            if len(meant) == 1 and len(typed) > 2:  # "sp" alone is a stand and then a split
                self._word = typed
                return meant[0]
        self._keys.extendleft(reversed(typed[1:]))
        return first

    def _pop(self) -> str:
        while not self._has_key(_GLANCE):
            if (size := window_size()) != self._size:
                self._size = size
                self._on_resize()
        key = self._keys.popleft()
        if key in (_CTRL_C, _CTRL_D):
            raise Quit
        return key

    def _has_key(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._keys:
            self._keys.extend(self._typed())
            if self._source.closed:
                raise Quit
            if self._keys or time.monotonic() > deadline:
                break
            time.sleep(_GLANCE)
        return bool(self._keys)

    def _typed(self) -> str:
        """What has come since the last look, less arrows, function keys and keys with Alt."""
        text = more = self._waiting()
        while _ESCAPE in text and more:
            time.sleep(_WITHIN_A_SEQUENCE)
            more = self._waiting()
            text += more
        return _ESCAPE_SEQUENCE.sub("", text)

    def _waiting(self) -> str:
        presses = [*self._source.read_keys(), *self._source.flush_keys()]
        # Windows gives Alt as an Escape with no text.
        return "".join(each.data or _ESCAPE * (each.key == Keys.Escape) for each in presses)


def _starts_a_word(text: str) -> bool:
    return any(word.startswith(text) for word in _WORDS)
