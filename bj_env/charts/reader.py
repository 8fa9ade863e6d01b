"""Reads a chart file. Where a reading would be a guess, it refuses."""

from bj_env import limits
from bj_env.cards import VALUES
from bj_env.charts.chart import CHART_ROWS, Chart
from bj_env.charts.codes import DIGITS, NO_SPLIT, is_for_pairs, read_code, with_fallback
from bj_env.charts.labels import clean
from bj_env.charts.layouts import Cell, Entry, Sheet, find_entries
from bj_env.errors import FileError
from bj_env.rules import Rules
from bj_env.situations import ROW_NAMES, ROW_PAIR, ROW_UNPAIRED, cell_name, total_row
from bj_env.text.files import StrPath, read_text
from bj_env.text.safe import quoted
from bj_env.text.sheets import find_separator, numbered_rows

_MOST_CELLS = 50_000

# Rows that leave no doubt, and so may be left out.
_OBVIOUS = {
    **{total_row(total, False): "H" for total in range(4, 9)},
    **{total_row(total, False): "S" for total in range(17, 22)},
    total_row(12, True): "H",
    **{total_row(total, True): "S" for total in range(19, 22)},
}

Codes = dict[tuple[int, int], str]  # by chart row and up card


def read_chart(path: StrPath, rules: Rules | None = None) -> Chart:
    """The chart in a CSV file. Under `rules` without splitting, it needs no rows for pairs."""
    sheet = _sheet(read_text(path, limits.SETTINGS_BYTES), path)
    try:
        entries = find_entries(sheet)
        _check_letters(entries)
        codes = _codes(entries)
        if any(clean(entry.cell.text) in DIGITS for entry in entries):
            _check_digits(codes)
        return _completed(codes, needs_pairs=rules is None or rules.max_hands > 1)
    except FileError as error:
        raise FileError(f"{path}: {error}") from None


def _sheet(text: str, path: StrPath) -> Sheet:
    rows = [row for row in numbered_rows(text, find_separator(text), path) if any(row[1])]
    if not rows:
        raise FileError(f"{path} is empty.")
    width = max(max(i for i, cell in enumerate(cells, 1) if cell) for _, cells in rows)
    if len(rows) * width > _MOST_CELLS:
        raise FileError(f"{path} has more than {_MOST_CELLS:,} cells, so it is not a chart.")
    return [
        [Cell(cells[i] if i < len(cells) else "", number, i + 1) for i in range(width)]
        for number, cells in rows
    ]


def _codes(entries: list[Entry]) -> Codes:
    codes: Codes = {}
    sources: dict[tuple[int, int], Cell] = {}
    for rows, up, cell in entries:
        written = read_code(cell.text)
        if written is None:
            problem = f"unknown code {quoted(cell.text)}" if cell.text else "the cell is empty"
            raise FileError(f"{cell.place}: {problem}. Use H, S, P, Dh, Ds, Rh, Rs, Rp or Ph.")
        for row in rows:
            code = with_fallback(written, row)
            if is_for_pairs(code) and not ROW_PAIR[row]:
                raise FileError(
                    f"{cell.place}: {quoted(cell.text)} is about splitting, but "
                    f"{cell_name(row, up)} is not a pair. Use H, S, Dh, Ds, Rh or Rs here."
                )
            other = sources.setdefault((row, up), cell)
            if codes.setdefault((row, up), code) != code:
                raise FileError(
                    f"{cell.place}: {quoted(cell.text)} for {cell_name(row, up)} conflicts with "
                    f"its duplicate {quoted(other.text)} at {other.place}. Keep one."
                )
    return codes


def _check_letters(entries: list[Entry]) -> None:
    """Some charts write S for split, and then something else for stand."""
    written = {clean(entry.cell.text) for entry in entries}
    letter_s = [entry for entry in entries if clean(entry.cell.text) == "s"]
    only_for_pairs = all(ROW_PAIR[row] for entry in letter_s for row in entry.rows)
    if letter_s and only_for_pairs and not written & {"p", "sp", "split", "y"}:
        raise FileError(
            f"{letter_s[0].cell.place}: S could mean stand or split here. "
            "Write S for stand and P for split."
        )


def _check_digits(codes: Codes) -> None:
    """Files number the moves in different ways. Ours is accepted only where it makes sense."""
    unthinkable = {
        **{f"hard_{total}": "S" for total in range(5, 12)},
        **{f"hard_{total}": "HD" for total in range(18, 21)},
        **dict.fromkeys(("hard_13", "hard_14", "hard_15", "hard_16", "pair_8"), "D"),
    }
    for name, moves in unthinkable.items():
        row = [codes.get((ROW_NAMES.index(name), up), "?")[0] for up in VALUES]
        if sum(move in moves for move in row) >= len(VALUES) / 2:
            raise FileError(
                f"read as 0 stand, 1 hit, 2 double and 3 split, the digits make no sense in the "
                f"row for {name.replace('_', ' ')}. Use the letters S, H, D and P."
            )


def _completed(codes: Codes, *, needs_pairs: bool) -> Chart:
    given_rows = {row for row, _ in codes}
    missing = []
    for row in CHART_ROWS:
        default = _OBVIOUS.get(row, None if needs_pairs or not ROW_PAIR[row] else NO_SPLIT)
        if row in given_rows:
            missing += [cell_name(row, up) for up in VALUES if (row, up) not in codes]
        elif default:
            codes |= {(row, up): default for up in VALUES}
        else:
            missing.append(ROW_NAMES[row].replace("_", " "))
    if missing:
        others = f" and {len(missing) - 6} more" if len(missing) > 6 else ""
        raise FileError(f"missing a row or cell for {', '.join(missing[:6])}{others}. Add it.")
    return Chart.of(
        lambda row, up: codes[int(ROW_UNPAIRED[row]) if codes[row, up] == NO_SPLIT else row, up]
    )
