"""A person's practice, kept in their data folder: a line of JSON for each answer.

Lines are only ever appended, each in one write, so a crash or a second game loses none of them.
Games are kept beside it in the same way. Nothing is written twice, so what is erased stays erased.
"""

import datetime
import json
import secrets
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from bj_agents.trainer.lessons import SOME_COUNT, Lesson, Repeats
from bj_agents.trainer.recording import RecordedRound
from bj_agents.trainer.scorecard import Score
from bj_env import limits
from bj_env.errors import FileError
from bj_env.rules import Rules
from bj_env.rules.actions import Action, as_action
from bj_env.rules.cards import parse_values
from bj_env.rules.decisions import STATES
from bj_env.text.files import (
    append_together,
    drafts_in,
    explained,
    link_atomically,
    locked,
    read_journal,
)
from bj_env.text.output import printable
from bj_env.text.parsing import parse_whole
from bj_env.text.settings import check_version, split_assignment

VERSION = 3
_WAIT_SECONDS = 5  # for another game, which holds the folder for just one write


class Answer(NamedTuple):
    day: str
    drill: str  # "table" for a game
    right: bool
    lesson: Lesson | None  # the counting drills have none
    made: Action | None = None  # the first try. Versions 1 and 2 did not keep it


class Progress:
    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or platformdirs.user_data_path("bj-env", appauthor=False)
        self._folder = folder
        self.path = folder / "progress.jsonl"
        self._off_mark = folder / "progress-off"
        self.last_game = folder / "last-game.jsonl"
        self.games = folder / "games"  # a file for each, since several may be played at once

    @property
    def is_on(self) -> bool:
        return not self._off_mark.exists()

    def switch(self, *, on: bool) -> None:
        with self._held(), explained("write", self._off_mark):
            if on:
                self._off_mark.unlink(missing_ok=True)
            else:
                self._off_mark.touch()

    def erase(self) -> None:
        if not self._folder.is_dir():
            return
        with self._held(), explained("erase", self.path):
            games = self.last_game, *self.games.glob("*.jsonl")
            for path in (self.path, *games, *drafts_in(self._folder)):
                path.unlink(missing_ok=True)

    def new_game(self) -> Path:
        """The file for a game's rounds. It is made when the first is kept."""
        return (
            self.games / f"{datetime.datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(4)}.jsonl"
        )

    def keep_round(self, game: Path, played: RecordedRound) -> None:
        """Add it to that `game`, which becomes the last game."""

        def write() -> None:
            self.games.mkdir(exist_ok=True)
            append_together({game: played.as_line().encode()})
            # With a copy, games that take turns would write all their rounds again each time.
            link_atomically(self.last_game, game)

        self._keep("this game", write)

    def note(
        self, drill: str, right: bool, lesson: Lesson | None = None, *, made: Action | None = None
    ) -> None:
        """Keep an answer. For a hand, `made` is the move that was tried first."""
        cell = lesson.cell if lesson else ""
        written: dict[str, object] = {"drill": drill, "cell": cell, "right": bool(right)}
        if made is not None:
            written["made"] = made.word
        if lesson is not None and lesson.rules is not None:
            written["lesson"] = {
                "rules": lesson.rules.differences(Rules()),
                "state": lesson.state_index,
                "cards": lesson.cards,
                "move": lesson.move.word,
                "count": lesson.count,
                "adviser": lesson.adviser,
            }
        self._append(written)

    def note_step(self, step: str, game: str, *, passed: bool) -> None:
        """Keep the result of a step's test. `game` is any key for what the step was made for."""
        self._append({"step": step, "game": game, "passed": passed})

    def passed_steps(self, game: str) -> set[str]:
        """Those whose test has ever been passed for that `game`."""
        return {
            str(written["step"])
            for written in self._lines()
            if "step" in written and written.get("game") == game and written.get("passed") is True
        }

    def _append(self, written: dict[str, object]) -> None:
        dated = {"version": VERSION, "day": datetime.date.today().isoformat(), **written}
        # The line end comes first, so that a line torn by a crash cannot spoil this one.
        line = "\n" + json.dumps(dated)
        self._keep("your progress", lambda: append_together({self.path: line.encode()}))

    def _keep(self, what: str, write: Callable[[], None]) -> None:
        """Unless it is off. A folder that cannot be written gets a warning, and stops no game."""
        try:
            if self.is_on:
                with self._held():
                    if self.is_on:  # it may have been switched off during the wait
                        write()
        except (OSError, FileError) as error:
            warnings.warn(f"Cannot keep {what}: {error}", stacklevel=1)

    def _held(self) -> AbstractContextManager[None]:
        """So that no write is under way once `switch` or `erase` has returned."""
        with explained("write", self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        refusal = f"Another game is holding {self._folder}. End it, and try again."
        return locked(self._folder / ".progress.lock", refusal, wait_seconds=_WAIT_SECONDS)

    def _lines(self) -> Iterator[dict[str, Any]]:
        if not self.path.is_file():
            return
        for written in read_journal(self.path, limits.RECORDING_BYTES):
            check_version(written.get("version", VERSION), VERSION, self.path)
            yield written

    def answers(self) -> Iterator[Answer]:
        for written in self._lines():
            if written.keys() >= {"day", "drill", "cell", "right"}:
                day, drill = str(written["day"]), str(written["drill"])
                yield Answer(day, drill, written["right"] is True, _lesson(written), _made(written))

    def repeats(self) -> Repeats:
        """What is still owed."""
        repeats = Repeats()
        for answer in self.answers():
            if answer.lesson is not None and answer.lesson.can_come_up:
                repeats.note(answer.lesson, is_right=answer.right)
        return repeats

    def by_day(self) -> dict[tuple[str, str], Score]:
        """By day and drill, in order."""
        scores: dict[tuple[str, str], Score] = defaultdict(Score)
        for answer in self.answers():
            scores[answer.day, answer.drill].add(is_right=answer.right)
        return dict(sorted(scores.items()))

    def missed(self, is_asked: Callable[[Lesson], bool] | None = None) -> dict[str, list[str]]:
        """The cells that are still owed, and asked: without a count, and with one."""
        owed = list(filter(is_asked, self.repeats().owed))
        return {
            "basic": list(dict.fromkeys(each.cell for each in owed if not each.count)),
            "deviations": list(dict.fromkeys(each.cell for each in owed if each.count)),
        }


def _lesson(written: dict[str, Any]) -> Lesson | None:
    """Of version 1, or of a line that is damaged, only the cell is known."""
    cell = printable(str(written["cell"]))
    if not cell:
        return None
    try:
        own = written["lesson"]
        lesson = Lesson(
            cell=cell,
            rules=_rules(*own["rules"]),
            state_index=parse_whole(own["state"], "state", 0, STATES - 1),
            move=as_action(own["move"]),
            count=printable(own["count"]),
            adviser=printable(own["adviser"]),
            cards=tuple(parse_values(own["cards"])),
        )
    except (LookupError, TypeError, ValueError, AttributeError):
        return Lesson(cell=cell, count=SOME_COUNT if written["drill"] == "deviations" else "")
    return lesson


def _made(written: dict[str, Any]) -> Action | None:
    try:
        return as_action(written["made"])
    except (LookupError, TypeError, ValueError):
        return None


@lru_cache(maxsize=100)
def _rules(*changes: str) -> Rules:
    return Rules().replace(**dict(map(split_assignment, changes)))
