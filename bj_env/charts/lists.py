"""Finds a chart's cells in a sheet that has one to a line."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bj_env.cards import ACE, VALUES
from bj_env.charts.cells import Cell, Entry, Sheet, unclear_hand
from bj_env.charts.codes import read_code
from bj_env.charts.labels import PAIR, SOFT, SURRENDER, clean, hand_rows, heading_kind, up_card
from bj_env.errors import FileError
from bj_env.text.safe import quoted

_FEWEST_LINES = 50
_FLAG_NAMES = {"soft": SOFT, "ace": SOFT, "pair": PAIR, "split": PAIR}
_MOVE_NAMES = {"action", "move", "decision", "play", "choice"}
_YES = ("1", "true", "yes", "y")


class _Columns(NamedTuple):
    hand: int
    up: int
    move: int
    kind: int | None
    flags: dict[int, str]  # those that say yes or no to a kind of hand

    def kinds_in(self, line: list[Cell]) -> list[str | None]:
        kinds = [None if self.kind is None else heading_kind(line[self.kind].text)]
        return kinds + [kind for i, kind in self.flags.items() if clean(line[i].text) in _YES]


def listed_entries(sheet: Sheet) -> Iterator[Entry]:
    lines = [line for line in sheet if sum(bool(cell.text) for cell in line) >= 3]
    columns = _columns(lines) if len(lines) >= _FEWEST_LINES else None
    if columns is None:
        return
    pairs = {clean(line[columns.hand].text) for line in lines if PAIR in columns.kinds_in(line)}
    pairs_are_totals = "16" in pairs and all(p.isdecimal() and p[-1] in "02468" for p in pairs)

    for line in lines:
        hand, up, move = line[columns.hand], line[columns.up], line[columns.move]
        kinds, label = columns.kinds_in(line), clean(hand.text)
        kind = PAIR if PAIR in kinds else kinds[-1]
        if kind == PAIR and pairs_are_totals and len(label) <= 2:
            label = str(ACE if SOFT in kinds else int(label) // 2)
        rows, value = hand_rows(label, kind), up_card(up.text)
        if rows is not None and value is not None:
            yield Entry(rows, value, move, adds_surrender=kind == SURRENDER)
        elif read_code(move.text) and rows is None:
            raise unclear_hand(hand, kind)
        elif read_code(move.text):
            raise FileError(f"{up.place}: {quoted(up.text)} is not a dealer's card.")


def _columns(lines: Sheet) -> _Columns | None:
    """Columns are known by what they hold, and by their names where that leaves a doubt."""
    header, free = lines[0], list(range(len(lines[0])))

    def holding(fits: Callable[[str], object], least_variety: int) -> list[int]:
        texts = {column: [line[column].text for line in lines] for column in free}
        return [
            column
            for column in free
            if sum(fits(text) is not None for text in texts[column]) > 0.9 * len(lines)
            and len(set(texts[column])) >= least_variety
        ]

    def take(fitting: list[int]) -> int | None:
        return free.pop(free.index(fitting[0])) if fitting else None

    up = take(holding(up_card, len(VALUES)))
    hand = take(holding(lambda text: hand_rows(text, PAIR) or hand_rows(text), 12))
    kind = take(holding(heading_kind, 2))
    flags = {
        column: flagged
        for column in free
        for word, flagged in _FLAG_NAMES.items()
        if word in clean(header[column].text).split() and read_code(header[column].text) is None
    }
    free = [column for column in free if column not in flags]
    if up is None or hand is None or not free:
        return None
    # With no column of known codes, the last one's unknown codes are reported later.
    moves = holding(read_code, 3) or holding(read_code, 1) or free[-1:]
    named = [column for column in moves if clean(header[column].text) in _MOVE_NAMES]
    if len(moves) > 1 and len(named) != 1:
        raise FileError(
            f"columns {header[moves[0]].column} and {header[moves[1]].column} could each hold the "
            "moves. Remove one, or name the right one 'action'."
        )
    return _Columns(hand, up, (named or moves)[0], kind, flags)
