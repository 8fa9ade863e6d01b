"""Streams `hand_data.csv` and `shoe_data.csv` into a folder, in whole rows only."""

import contextlib
import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from bj_env import limits
from bj_env.drivers import stepwise
from bj_env.drivers.accumulators import FINAL_HAND
from bj_env.errors import FileError, InputError
from bj_env.game.strategy_agent import counts
from bj_env.game.table import Table, records_of
from bj_env.game.views import View
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.simulation.log_rows import HAND_HEADER, SHOE_HEADER, hand_rows, shoe_rows
from bj_env.simulation.tally import hi_lo_count
from bj_env.text.files import (
    StrPath,
    append_together,
    check_writable,
    explained,
    locked,
    mend_end,
    split_torn,
    tail_of,
)
from bj_env.text.output import counted, quoted

HAND_FILE = "hand_data.csv"
SHOE_FILE = "shoe_data.csv"
RUNS_FILE = "runs.jsonl"
RUNS_VERSION = 1

_LOCK_FILE = ".bj-log.lock"


def log_files(folder: StrPath | None) -> list[Path]:
    """All that a run writes in its log folder."""
    names = (HAND_FILE, SHOE_FILE, RUNS_FILE, _LOCK_FILE)
    return [] if folder is None else [Path(folder, name) for name in names]


def is_torn(header: str, last_line: str) -> bool:
    """Whether what follows the last line end of one of our logs is plainly less than a row."""
    lacks_cells = last_line.count(",") < header.count(",")
    is_in_header = last_line != header and header.startswith(last_line)
    ends_badly = last_line.endswith(tuple(",-.\0"))
    return bool(last_line.strip()) and (lacks_cells or is_in_header or ends_badly)


def unended_note(path: Path) -> str:
    return f"{path}: its last row has no line end. It is kept, but its net may be cut short."


class LogWriter:
    """Writes the hand and shoe logs of docs/formats.md. Give it to `simulate` as `log`.

    Args:
        folder: It is made if need be.
        append: Add to logs that are there. Shoe numbers carry on.

    Raises:
        FileError: The logs exist, cannot be added to, or are held by another run.
    """

    def __init__(self, folder: StrPath, *, append: bool = False) -> None:
        if not isinstance(folder, str | os.PathLike) or "\0" in str(folder):
            raise InputError(f"A log needs the path of a folder, not {quoted(folder)}.")
        self._hand_path, self._shoe_path, self._runs_path, self._lock_path = log_files(folder)
        self._folder = folder
        self._may_append = append
        self._first_shoe = self._next_shoe = 0
        self._headers = {self._hand_path: HAND_HEADER, self._shoe_path: SHOE_HEADER}
        self._sizes: list[int] | None = None  # of the logs, as this writer last left them
        with explained("write", folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
        self._is_held = False
        self._run = dict[str, object]()
        with self.held():
            pass

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out of the folder. The system frees it if this process is killed."""
        if self._is_held:
            yield
            return
        refusal = (
            f"Another run is logging to {self._folder}. Wait for it, or choose another folder."
        )
        with locked(self._lock_path, refusal):
            try:
                self._is_held = True
                if self._sizes != self._sizes_now():
                    self._open()
                yield
            finally:
                self._is_held = False

    def begin(self, player: str, rules: Rules, others: int = 0) -> None:
        """Say whose shoes come next, so that a report compares only like with like."""
        game = {key: value for key, value in rules.as_dict().items() if key != "shuffle"}
        self._run = {"player": player, "others": others, "rules": game}

    def write(self, hands: Records, rules: Rules) -> None:
        """Log whole shoes. Shoe 0 starts another run."""
        if len(hands):
            self._note_shoes(hands)
            hand_text = hand_rows(hands, rules, self._first_shoe)
            shoe_text = shoe_rows(hands, rules, self._first_shoe)
            self._append({self._hand_path: hand_text, self._shoe_path: shoe_text})

    def write_hands(self, hands: Records, rules: Rules, first_index: int) -> None:
        """Log part of a shoe as it is played."""
        self._append({self._hand_path: hand_rows(hands, rules, self._first_shoe, first_index)})

    def write_shoe(self, hands: Records, rules: Rules) -> None:
        """Log a shoe whose hands are logged already."""
        self._append({self._shoe_path: shoe_rows(hands, rules, self._first_shoe)})

    def _note_shoes(self, hands: Records) -> None:
        if self._first_shoe + hands["shoe"][0] < self._next_shoe:
            self._first_shoe = self._next_shoe
        self._next_shoe = self._first_shoe + int(hands["shoe"][-1]) + 1

    def _append(self, texts: dict[Path, str]) -> None:
        headed = {p: t if _size(p) else f"{self._headers[p]}\n{t}" for p, t in texts.items()}
        if self._run:
            run = {"version": RUNS_VERSION, "first_shoe": self._first_shoe, **self._run}
            headed = {self._runs_path: f"\n{json.dumps(run)}"} | headed
            self._run = {}
        try:
            append_together({path: text.encode() for path, text in headed.items()})
        except FileError as error:
            raise FileError(f"{error} The rows logged so far are whole.") from error
        self._may_append = True
        self._sizes = self._sizes_now()

    def _sizes_now(self) -> list[int]:
        with explained("write", self._folder):
            return [_size(self._hand_path), _size(self._shoe_path)]

    def _open(self) -> None:
        """Neither log is changed until both are known to be fit."""
        with explained("write", self._folder):
            hands = _shoes_in(self._hand_path, HAND_HEADER, "shoe", self._may_append)
            shoes = _shoes_in(self._shoe_path, SHOE_HEADER, "index", self._may_append)
        for path, header in self._headers.items():
            if _size(path):
                mend_end(path, partial(is_torn, header))
        self._first_shoe = self._next_shoe = max(hands, shoes)
        if hands != shoes:
            warnings.warn(
                f"The logs in {self._folder} disagree: {HAND_FILE} ends after "
                f"{counted(hands, 'shoe')} and {SHOE_FILE} after {shoes:,}. "
                f"All whole rows are kept, and new shoes are numbered from {self._first_shoe}.",
                stacklevel=1,
            )
        self._sizes = self._sizes_now()


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _shoes_in(path: Path, header: str, shoe_column: str, append: bool) -> int:
    """By its last whole row. It refuses a log that cannot be added to."""
    if _size(path) and not append:
        raise FileError(
            f"{path} already exists. Choose another folder, or add to it: --append, or in Python "
            "LogWriter(folder, append=True)."
        )
    check_writable(path, overwrite=True)
    if not _size(path):
        return 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first_line = file.readline(2 * len(header))
    if first_line.strip() != header and not header.startswith(first_line.rstrip("\0")):
        raise FileError(
            f"Cannot append to {path}: its columns differ, or it is no longer UTF-8 with commas. "
            "Choose another folder."
        )
    whole, _ = split_torn(tail_of(path), partial(is_torn, header))
    last_line = whole.strip().rpartition("\n")[2].removeprefix("\ufeff")
    if last_line in ("", header):
        return 0
    row = dict(zip(header.split(","), last_line.split(","), strict=False))
    if len(row) <= header.count(",") or not re.fullmatch("[0-9]{1,15}", row[shoe_column]):
        raise FileError(
            f"Cannot append to {path}: it ends in {quoted(last_line)}, which is not a whole row. "
            "Mend that line, or choose another folder."
        )
    if header == SHOE_HEADER and not whole.endswith("\n"):
        warnings.warn(unended_note(path), stacklevel=1)
    return int(row[shoe_column]) + 1


class GameLog:
    """Logs people's hands after each round, and their shoe when it ends or they leave."""

    def __init__(self, writer: LogWriter, rules: Rules, people: Sequence[str] = ()) -> None:
        writer.begin(f"people: {', '.join(people)}", rules)
        self._writer = writer
        self._rules = rules
        self._shoe = np.zeros(0, FINAL_HAND)

    def add_round(self, table: Table, before: View, seats: Sequence[int]) -> None:
        hi_lo = hi_lo_count(self._rules)
        count = hi_lo.place_of(counts(hi_lo, before).to_bet)
        hands = np.zeros(len(seats) * limits.HANDS_PER_SEAT, FINAL_HAND)
        logged = 0
        for seat in seats:
            logged = stepwise.log_hands(records_of(table), seat, count, hands, logged)
        self._writer.write_hands(hands[:logged], self._rules, first_index=len(self._shoe))
        self._shoe = np.concatenate([self._shoe, hands[:logged]])
        if table.view().shuffle_due:
            self.end_shoe()

    def end_shoe(self) -> None:
        hands = self._shoe
        self._shoe = self._shoe[:0]
        if len(hands):
            self._writer.write_shoe(hands, self._rules)
