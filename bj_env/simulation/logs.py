"""Streams `hand_data.csv` and `shoe_data.csv` into a folder, in whole rows only."""

import os
from pathlib import Path

from bj_env.errors import FileError
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.simulation.log_rows import HAND_COLUMNS, SHOE_COLUMNS, hand_rows, shoe_rows
from bj_env.text.files import StrPath, append_together, check_writable, explained

HAND_FILE, SHOE_FILE = "hand_data.csv", "shoe_data.csv"

_TAIL_BYTES = 4096


class LogWriter:
    """Checks at once that the logs can be written. With `append`, shoe numbers carry on."""

    def __init__(self, folder: StrPath, *, append: bool = False) -> None:
        self._hand_path, self._shoe_path = Path(folder, HAND_FILE), Path(folder, SHOE_FILE)
        self._first_shoe = self._next_shoe = 0
        self._openings: dict[Path, bytes] = {}  # what must go before a file's first new row
        with explained("write", folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
            self._open(self._hand_path, HAND_COLUMNS, "shoe", append)
            self._open(self._shoe_path, SHOE_COLUMNS, "index", append)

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

    def _open(self, path: Path, columns: str, shoe_column: str, append: bool) -> None:
        has_rows = path.is_file() and path.stat().st_size > 0
        if has_rows and not append:
            raise FileError(
                f"{path} already exists. Choose another folder, or add to it: --append."
            )
        check_writable(path, overwrite=True)
        if not has_rows:
            self._openings[path] = f"{columns}\n".encode()
            return
        with path.open("r+b") as file:
            header = file.readline(_TAIL_BYTES).decode("utf-8-sig", "replace").strip()
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = file.read().decode(errors="replace")
        if header != columns:
            raise FileError(f"Cannot append to {path}: its columns differ. Choose another folder.")
        self._openings[path] = b"" if tail.endswith("\n") else b"\n"
        last_line = tail.strip().rpartition("\n")[2].lstrip("\ufeff")
        if last_line != columns:
            last_row = dict(zip(columns.split(","), last_line.split(","), strict=False))
            if len(last_row) <= columns.count(",") or not last_row[shoe_column].isdecimal():
                raise FileError(
                    f"Cannot append to {path}: its last row is damaged. Remove that row."
                )
            self._first_shoe = max(self._first_shoe, int(last_row[shoe_column]) + 1)
