"""Reads a chart file. Where a reading would be a guess, it refuses."""

from bj_env import limits
from bj_env.cards import VALUES
from bj_env.charts.cells import Cell, Entry, Sheet
from bj_env.charts.chart import CHART_ROWS, Chart
from bj_env.charts.codes import DIGITS, NO_SPLIT, is_for_pairs, read_code, with_fallback
from bj_env.charts.grids import grid_entries
from bj_env.charts.labels import clean, up_card
from bj_env.charts.lists import listed_entries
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
        entries = _entries(_unnumbered(sheet))
        surrenders = [entry for entry in entries if entry.adds_surrender]
        longer = [entry for entry in entries if entry.cards > 2 and not entry.adds_surrender]
        entries = [entry for entry in entries if entry.cards == 2 and not entry.adds_surrender]
        _check_letters(entries)
        codes = _codes(entries)
        if any(clean(entry.cell.text) in DIGITS for entry in entries):
            _check_digits(codes)
        _complete(codes, needs_pairs=rules is None or rules.max_hands > 1)
        _add_surrenders(codes, surrenders)
        return _with_longer_hands(Chart.of(lambda row, up: _code_at(codes, row, up)), longer)
    except FileError as error:
        raise FileError(f"{path}: {error}") from None


def _with_longer_hands(chart: Chart, entries: list[Entry]) -> Chart:
    layers = [list(chart.codes)]
    for cards in range(3, max((entry.cards for entry in entries), default=2) + 1):
        layers.append(layers[-1].copy())
        own = [entry for entry in entries if entry.cards == cards]
        for entry in own:
            if ROW_PAIR[entry.rows].any():
                raise FileError(f"{entry.cell.place}: a hand of {cards} cards is not a pair.")
        for (row, up), code in _codes(own).items():
            layers[-1][row * 10 + up - 1] = code
    return Chart.of_layers(layers)


def _sheet(text: str, path: StrPath) -> Sheet:
    separator, rows = find_separator(text), {}
    for number, cells in numbered_rows(text, separator, path):
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[number] = _rejoined(cells) if separator == "," else cells
    if not rows:
        raise FileError(f"{path} is empty.")
    width = max(map(len, rows.values()))
    if len(rows) * width > _MOST_CELLS:
        raise FileError(f"{path} has more than {_MOST_CELLS:,} cells, so it is not a chart.")
    sheet = []
    for number, cells in rows.items():
        # Where spaces part the cells, labels differ in their number of words: line up the ends.
        first = 1 + (len(cells) - width) * (separator == " ")
        texts = dict(enumerate(cells, 1))
        sheet.append(
            [Cell(texts.get(i, ""), number, max(i, 1)) for i in range(first, first + width)]
        )
    return sheet


def _rejoined(cells: list[str]) -> list[str]:
    """Mends a row whose label, such as A,7 or 8,8, was typed without quotes."""
    if len(cells) != len(VALUES) + 2 or not all(map(read_code, cells[2:])):
        return cells
    is_two_cards = up_card(cells[1]) and cells[0].upper() in ("A", cells[1].upper())
    return [f"{cells[0]},{cells[1]}", *cells[2:]] if is_two_cards else cells


def _unnumbered(sheet: Sheet) -> Sheet:
    """Without a first column that only counts the lines, as pandas writes one."""
    numbers = [line[0].text for line in sheet if line[0].text.isdecimal()]
    counts = ([str(start + n) for n in range(len(numbers))] for start in (0, 1))
    is_counter = len(numbers) > 21 and numbers in counts  # it runs past the highest total
    return [line[1:] for line in sheet] if is_counter and len(sheet[0]) > 1 else sheet


def _entries(sheet: Sheet) -> list[Entry]:
    if entries := list(grid_entries(sheet)) or list(listed_entries(sheet)):
        return entries
    raise FileError(
        "found no labels for the dealer's cards. A chart needs a header with 2 to 10 and A, and a "
        "label for each hand. `bj chart --csv` prints one to edit."
    )


def _codes(entries: list[Entry]) -> Codes:
    codes: Codes = {}
    sources: dict[tuple[int, int], Cell] = {}
    for rows, up, cell, *_ in entries:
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
    """Some charts write S for split. Nobody means to stand on two aces."""
    splits = any(read_code(entry.cell.text) == "P" for entry in entries)
    stands_low = any(
        clean(e.cell.text) == "s" and e.rows[:1] == [total_row(9, False)] for e in entries
    )
    if splits or stands_low:  # the second is a chart that stands on everything, and means it
        return
    for rows, _, cell, *_ in entries:
        if clean(cell.text) == "s" and rows == [ROW_NAMES.index("pair_A")]:
            raise FileError(
                f"{cell.place}: S could mean stand or split here. "
                "Write P for split, or Stand in full."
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


def _complete(codes: Codes, *, needs_pairs: bool) -> None:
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


def _add_surrenders(codes: Codes, entries: list[Entry]) -> None:
    for rows, up, cell, *_ in entries:
        written = read_code(cell.text) if cell.text.strip("-–—. ") else NO_SPLIT
        is_yes = clean(cell.text) in ("y", "yes") or (written or "").startswith("R")
        if not is_yes and written not in (NO_SPLIT, "H", "S"):
            raise FileError(f"{cell.place}: in a table of surrenders, write R or leave it empty.")
        for row in rows if is_yes else ():
            otherwise = _code_at(codes, row, up)
            codes[row, up] = "Rp" if otherwise[0] == "P" else f"R{otherwise[-1].lower()}"


def _code_at(codes: Codes, row: int, up: int) -> str:
    return codes[int(ROW_UNPAIRED[row]) if codes[row, up] == NO_SPLIT else row, up]
