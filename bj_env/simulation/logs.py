"""Streams `hand_data.csv` and `shoe_data.csv` into a folder, in whole rows only."""

import contextlib
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import filelock

from bj_env.errors import FileError, InputError
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.simulation.log_rows import HAND_COLUMNS, SHOE_COLUMNS, hand_rows, shoe_rows
from bj_env.text.files import StrPath, append_together, check_writable, explained
from bj_env.text.safe import quoted
from bj_env.text.wording import counted

HAND_FILE, SHOE_FILE = "hand_data.csv", "shoe_data.csv"

_LOCK_FILE = ".bj-log.lock"
_TAIL_BYTES = 1 << 24  # more than one write, all of which a power cut may turn into zeros


class _End(NamedTuple):
    """How a log ends."""

    next_shoe: int
    opening: bytes  # what must go before its first new row
    torn: bytes = b""


def log_files(folder: StrPath | None) -> list[Path]:
    """All that a run writes in its log folder."""
    names = (HAND_FILE, SHOE_FILE, _LOCK_FILE)
    return [] if folder is None else [Path(folder, name) for name in names]


def is_torn(last_line: str, columns: str) -> bool:
    """Whether what follows the last line end of one of our logs is plainly less than a row."""
    lacks_cells = last_line.count(",") < columns.count(",")
    return bool(last_line.strip()) and (lacks_cells or last_line.endswith(tuple(",-.\0")))


def torn_note(path: Path, torn: str) -> str:
    return f"{path}: its last row was cut short, and is dropped: {quoted(torn)}."


def unended_note(path: Path) -> str:
    return f"{path}: its last row has no line end. It is kept, but its net may be cut short."


class LogWriter:
    """Checks at once that the logs can be written. With `append`, shoe numbers carry on."""

    def __init__(self, folder: StrPath, *, append: bool = False) -> None:
        if not isinstance(folder, str | os.PathLike) or "\0" in str(folder):
            raise InputError(f"A log needs the path of a folder, not {quoted(folder)}.")
        self._hand_path, self._shoe_path, self._lock_path = log_files(folder)
        self._folder, self._may_append = folder, append
        self._first_shoe = self._next_shoe = 0
        self._openings: dict[Path, bytes] = {}
        self._sizes: list[int] | None = None  # of the logs, as this writer last left them
        with explained("write", folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(self._lock_path, timeout=0)
        with self.held():
            pass

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out of the folder. The system frees it if this process is killed."""
        if self._lock.is_locked:
            yield
            return
        with explained("write", self._folder):
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise FileError(
                    f"Another run is logging to {self._folder}. Wait for it to end, or choose "
                    "another folder."
                ) from None
        try:
            if self._sizes != self._sizes_now():
                self._open()
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows removes it on release instead
                self._lock_path.unlink()
            self._lock.release()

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
        try:
            append_together({p: self._openings[p] + text.encode() for p, text in texts.items()})
        except FileError as error:
            raise FileError(f"{error} The rows logged so far are whole.") from error
        self._openings |= dict.fromkeys(texts, b"")
        self._may_append, self._sizes = True, self._sizes_now()

    def _sizes_now(self) -> list[int]:
        with explained("write", self._folder):
            return [_size(self._hand_path), _size(self._shoe_path)]

    def _open(self) -> None:
        """Neither log is changed until both are known to be fit."""
        with explained("write", self._folder):
            hands = _end_of(self._hand_path, HAND_COLUMNS, "shoe", self._may_append)
            shoes = _end_of(self._shoe_path, SHOE_COLUMNS, "index", self._may_append)
            for path, end in ((self._hand_path, hands), (self._shoe_path, shoes)):
                self._openings[path] = end.opening
                if end.torn:
                    warnings.warn(torn_note(path, end.torn.decode(errors="replace")), stacklevel=1)
                    os.truncate(path, _size(path) - len(end.torn))
        if shoes.opening == b"\n" and shoes.next_shoe:
            warnings.warn(unended_note(self._shoe_path), stacklevel=1)
        self._first_shoe = self._next_shoe = max(hands.next_shoe, shoes.next_shoe)
        if hands.next_shoe != shoes.next_shoe:
            warnings.warn(
                f"The logs in {self._folder} disagree: {HAND_FILE} ends after "
                f"{counted(hands.next_shoe, 'shoe')} and {SHOE_FILE} after {shoes.next_shoe:,}. "
                f"All whole rows are kept, and new shoes are numbered from {self._first_shoe}.",
                stacklevel=1,
            )
        self._sizes = self._sizes_now()


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _end_of(path: Path, columns: str, shoe_column: str, append: bool) -> _End:
    size, heading = _size(path), f"{columns}\n".encode()
    if size and not append:
        raise FileError(
            f"{path} already exists. Choose another folder, or add to it: --append, or in Python "
            "LogWriter(folder, append=True)."
        )
    check_writable(path, overwrite=True)
    if not size:
        return _End(0, heading)
    with path.open("r+b") as file:
        header = file.readline(2 * len(heading)).decode("utf-8-sig", "replace").strip()
        file.seek(max(size - _TAIL_BYTES, 0))
        tail = file.read()
    if len(tail) == size and columns.encode().startswith(tail.rstrip(b"\0")):
        return _End(0, b"\n") if header == columns else _End(0, heading, tail)
    if header != columns:
        raise FileError(
            f"Cannot append to {path}: its columns differ, or it is no longer UTF-8 with commas. "
            "Choose another folder."
        )
    unended = tail.rpartition(b"\n")[2]
    torn = unended if is_torn(unended.decode(errors="replace"), columns) else b""
    whole = tail.removesuffix(torn)
    opening = b"" if whole.endswith(b"\n") else b"\n"
    last_line = whole.strip().rpartition(b"\n")[2].decode("utf-8-sig", "replace")
    if last_line == columns:
        return _End(0, opening, torn)
    last_row = dict(zip(columns.split(","), last_line.split(","), strict=False))
    if len(last_row) <= columns.count(",") or not re.fullmatch(
        "[0-9]{1,15}", last_row[shoe_column]
    ):
        raise FileError(
            f"Cannot append to {path}: it ends in {quoted(last_line)}, which is not a whole row. "
            "Mend that line, or choose another folder."
        )
    return _End(int(last_row[shoe_column]) + 1, opening, torn)
