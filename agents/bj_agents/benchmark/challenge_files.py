"""A challenge's folder: its deals, its guests and their recordings. See docs/formats.md."""

import contextlib
import json
import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bj_agents.trainer.recording import RecordedRound, Recorder, read_recording
from bj_env import limits
from bj_env.errors import BlackjackError, FileError
from bj_env.game.hand_values import given_up
from bj_env.rules import Rules
from bj_env.text.files import explained, read_text, write_atomically
from bj_env.text.parsing import parse_whole
from bj_env.text.settings import check_version

VERSION = 2
INDEX = "challenge.json"
_USUAL_BET = 10
_DAMAGE = (BlackjackError, LookupError, TypeError, ValueError, RecursionError)


class Tally(NamedTuple):
    """What a player's rounds add up to."""

    rounds: int = 0
    given_up: float = 0  # in bets
    net: float = 0

    def after(self, played: RecordedRound) -> "Tally":
        (seat,) = played.seats
        cost = 0.0
        for choice in seat.choices:
            if choice.advised is None:
                raise ValueError("A move has no values.")
            cost += given_up(choice.advised.values, choice.first)
        return Tally(self.rounds + 1, self.given_up + cost, self.net + seat.net)


@dataclass(eq=False)
class Guest:
    """One guest. The recording is read when it is needed, and again only if it was changed."""

    name: str
    recording: Path
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))  # of their own link
    browser: str = ""  # a digest of the one in which they play by the open link
    note: str = ""  # for the owner

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._tally: Tally | None = None
        self._stamp_read: tuple[int, int] | None = None

    @property
    def is_read(self) -> bool:
        """Whether the recording is as it was last read or written."""
        return self._stamp() == self._stamp_read

    def tally(self) -> Tally | None:
        """None if the recording is damaged or missing."""
        with self._lock:
            if not self.is_read:
                stamp = self._stamp()
                try:
                    tally = Tally()
                    for played in self.rounds():
                        tally = tally.after(played)
                    self._tally = tally
                except _DAMAGE:
                    self._tally = None
                self._stamp_read = stamp
            return self._tally

    def rounds(self) -> list[RecordedRound]:
        with explained("read", self.recording):
            is_empty = self.recording.stat().st_size == 0
        rounds = [] if is_empty else read_recording(self.recording)
        if any(seat.player != self.name for played in rounds for seat in played.seats):
            raise FileError(f"{self.recording} is another player's game.")
        return rounds

    def add(self, played: RecordedRound) -> None:
        """Keep a round, or raise `FileError` and keep none of it."""
        with self._lock:
            if self._tally is None or not self.is_read:
                raise FileError(f"{self.recording} was changed during the game.")
            try:
                Recorder(self.recording, played.rules).write(played)
                self._tally = self._tally.after(played)
            finally:
                self._stamp_read = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.recording.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns


class _GuestOfVersion1(Guest):
    """Who had no recording before the first round ended."""

    def tally(self) -> Tally | None:
        return super().tally() if self.recording.exists() else Tally()


@dataclass(eq=False)
class StoredChallenge:
    folder: Path
    rules: Rules
    rounds: int
    seed: int
    token: str  # of the open link
    guests: tuple[Guest, ...] = ()
    version: int = VERSION

    @property
    def bet(self) -> int:
        usual = max(_USUAL_BET, self.rules.min_bet)
        return min(usual, self.rules.max_bet or usual)

    def new_guests(self, names: list[str], browser: str = "") -> list[Guest]:
        """Each with an empty recording that nobody has had. `save` enters them."""
        used = {path.stem for path in self.folder.glob("guest-*")}
        used |= {each.recording.stem for each in self.guests}
        stems = (f"guest-{number:03}" for number in range(1, len(used) + len(names) + 1))
        free = (self.folder / f"{stem}.jsonl" for stem in stems if stem not in used)
        guests = [Guest(name, next(free), browser=browser) for name in names]
        for guest in guests:
            with explained("write", guest.recording):
                guest.recording.touch(exist_ok=False)
        return guests

    def save(self, guests: list[Guest]) -> None:
        """Write the index with these guests. If that fails, the guests stay as they were."""
        entries = [
            {
                "name": each.name,
                "number": int(each.recording.stem.removeprefix("guest-")),
                "token": each.token,
                "browser": each.browser,
                "note": each.note,
            }
            for each in guests
        ]
        index = {
            "version": VERSION,
            "rules": self.rules.as_dict(),
            "rounds": self.rounds,
            "seed": self.seed,
            "token": self.token,
            "guests": entries,
        }
        write_atomically(self.folder / INDEX, json.dumps(index), overwrite=True)
        self.guests = tuple(guests)

    def upgraded(self) -> "StoredChallenge":
        """In the newest format, which it must be in to go on."""
        if self.version == VERSION:
            return self
        for guest in self.guests:
            with explained("write", guest.recording):
                guest.recording.touch()
        self.save(list(self.guests))
        return read_challenge(self.folder)


def read_challenge(folder: Path) -> StoredChallenge:
    """Reads no recording. Raises `FileError` if the index is missing or damaged."""
    path = folder / INDEX
    text = read_text(path, limits.SETTINGS_BYTES)
    try:
        index = json.loads(text)
        check_version(index["version"], VERSION, path)
        if index["version"] == 1:
            stems = sorted({each.stem for each in folder.glob("guest-[0-9][0-9][0-9].json*")})
            guests = [_guest_of_version_1(folder / f"{stem}.jsonl") for stem in stems]
        else:
            guests = [_guest(folder, entry) for entry in index["guests"]]
        return StoredChallenge(
            folder,
            Rules(**index["rules"]),
            parse_whole(index["rounds"], "rounds", 1, limits.CHALLENGE_ROUNDS),
            int(index["seed"]),
            str(index["token"]),
            tuple(guests),
            index["version"],
        )
    except FileError:
        raise
    except _DAMAGE:
        raise FileError(
            f"{path} is damaged. Restore it, or name the recordings beside it to bj benchmark."
        ) from None


def _guest(folder: Path, entry: dict[str, Any]) -> Guest:
    recording = folder / f"guest-{int(entry['number']):03}.jsonl"
    token, browser, note = (str(entry[key]) for key in ("token", "browser", "note"))
    return Guest(str(entry["name"]), recording, token, browser, note)


def _guest_of_version_1(recording: Path) -> Guest:
    """Version 1 had a file for each guest's name. If that is lost, the recording has it too."""
    path = recording.with_suffix(".json")
    with contextlib.suppress(*_DAMAGE):
        entry = json.loads(read_text(path, limits.SETTINGS_BYTES))
        return _GuestOfVersion1(str(entry["name"]), recording, browser=str(entry["browser"]))
    name = recording.stem
    with contextlib.suppress(*_DAMAGE):
        name = read_recording(recording)[0].seats[0].player
    note = f"{path.name} is damaged or missing, so only their own link opens their game"
    return _GuestOfVersion1(name, recording, note=note)
