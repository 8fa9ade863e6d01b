"""A person's practice, kept in their data folder: a line of JSON for each answer.

Lines are only ever appended, each in one write, so a crash or a second game loses none of them.
"""

import datetime
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs

from bj_env import limits
from bj_env.errors import FileError
from bj_env.text.files import explained, read_journal, write_atomically
from bj_env.text.settings import check_version

VERSION = 1
RIGHT_ANSWERS_OWED = 2  # for a missed cell


class Answer(NamedTuple):
    day: str
    drill: str  # "table" for a game
    cell: str  # such as "hard 16 v T"; empty in the counting drills
    right: bool


class Progress:
    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or platformdirs.user_data_path("bj-env", appauthor=False)
        self.path = folder / "progress.jsonl"
        self._off_mark = folder / "progress-off"
        self.last_game = folder / "last-game.jsonl"

    @property
    def is_on(self) -> bool:
        return not self._off_mark.exists()

    def switch(self, *, on: bool) -> None:
        with explained("write", self._off_mark):
            self._off_mark.parent.mkdir(parents=True, exist_ok=True)
            if on:
                self._off_mark.unlink(missing_ok=True)
            else:
                self._off_mark.touch()

    def erase(self) -> None:
        with explained("erase", self.path):
            self.path.unlink(missing_ok=True)
            self.last_game.unlink(missing_ok=True)

    def keep_game(self, lines: Iterable[str]) -> bool:
        """In place of the last one. As with `note`, a failure is only a warning."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.last_game, "".join(lines), overwrite=True)
        except (OSError, FileError) as error:
            warnings.warn(f"Cannot keep this game: {error}", stacklevel=1)
            return False
        return True

    def note(self, drill: str, cell: str, right: bool) -> None:
        """A folder that cannot be written gets a warning, and never stops the game."""
        answer = Answer(datetime.date.today().isoformat(), drill, cell, bool(right))
        # The line end comes first, so that a line torn by a crash cannot spoil this one.
        line = "\n" + json.dumps({"version": VERSION, **answer._asdict()})
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                file.write(line.encode())
        except OSError as error:
            warnings.warn(f"Cannot keep your progress in {self.path}: {error}.", stacklevel=1)

    def answers(self) -> Iterator[Answer]:
        if not self.path.is_file():
            return
        for written in read_journal(self.path, limits.RECORDING_BYTES):
            check_version(written.get("version", VERSION), VERSION, self.path)
            if written.keys() >= set(Answer._fields):
                day, drill, cell = (str(written[key]) for key in ("day", "drill", "cell"))
                yield Answer(day, drill, cell, written["right"] is True)

    def owed(self, *drills: str) -> Counter[str]:
        """How many more right answers each missed cell needs."""
        owed = Counter[str]()
        for answer in self.answers():
            if answer.cell and answer.drill in drills:
                owed[answer.cell] = (
                    max(owed[answer.cell] - 1, 0) if answer.right else RIGHT_ANSWERS_OWED
                )
        return +owed
