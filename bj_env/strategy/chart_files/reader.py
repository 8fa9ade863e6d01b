"""Reads a chart file. Where a reading would be a guess, it refuses."""

from collections.abc import Sequence
from itertools import pairwise

from bj_env.errors import FileError
from bj_env.rules import Rules
from bj_env.rules.cards import TEN, VALUES, value_name
from bj_env.rules.decisions import PAIR_ROW, ROW_NAMES, ROW_PAIR, ROW_UNPAIRED, cell_name, total_row
from bj_env.strategy.chart import CHART_ROWS, Chart
from bj_env.strategy.chart_files.cells import (
    DIGITS,
    NO_SPLIT,
    SPLITS,
    Cell,
    Entry,
    Page,
    Sheet,
    are_figures,
    is_for_pairs,
    read_code,
    table_in,
    with_fallback,
)
from bj_env.strategy.chart_files.columns import with_plain_columns
from bj_env.strategy.chart_files.grids import (
    grid_entries,
    has_grid_header,
    leaning,
    unknown_dealers_card,
)
from bj_env.strategy.chart_files.lists import (
    best_code,
    has_list_header,
    listed_entries,
    result_heading,
    without_values,
)
from bj_env.strategy.chart_files.notes import report_unread
from bj_env.strategy.chart_files.sources import named_paths, read_pages
from bj_env.strategy.labels import clean, hand_rows, up_card
from bj_env.text.files import StrPath
from bj_env.text.output import quoted
from bj_env.text.sheets import is_figure

# Rows that leave no doubt, and so may be left out.
_OBVIOUS = {
    **{total_row(total, False): "H" for total in range(4, 9)},
    **{total_row(total, False): "S" for total in range(17, 22)},
    total_row(12, True): "H",
    **{total_row(total, True): "S" for total in range(19, 22)},
    PAIR_ROW + 5: NO_SPLIT,
    PAIR_ROW + TEN: NO_SPLIT,
}

_UNKNOWN_FORM = "not in a form that we read"
_OUR_CHART = (
    "Our chart has the header hand,2,3,4,5,6,7,8,9,T,A and rows such as "
    "hard_12,H,H,S,S,S,H,H,H,H,H: `bj chart --csv` prints one to edit."
)
_OUR_OTHER_FORMS = (
    "Our Q table has the header total,dealer,usable_ace,stand,hit and rows such as "
    "16,10,0,-0.58,-0.57. Rules and a counting system are .toml files, and a log is for bj analyze."
)

Codes = dict[tuple[int, int], str]  # by chart row and up card


def read_chart(path: StrPath | Sequence[StrPath], rules: Rules | None = None) -> Chart:
    """Read a chart in any of the layouts of docs/formats.md.

    Args:
        path: A text file, JSON or a workbook; or a folder or a list of files that hold one chart.
        rules: If they never split, the chart needs no rows for pairs.

    Returns:
        The chart.

    Raises:
        FileError: It cannot be read, lacks a row, or could mean two things. The message names the
            place.
    """
    paths = named_paths(path)
    name = ", ".join(map(str, paths))
    passed_over = list[Cell]()
    pages = list[Page]()
    try:
        if not (pages := read_pages(paths, passed_over)):
            raise FileError(f"{name} holds no moves." if passed_over else f"{name} is empty.")
        pages = [Page(with_plain_columns(page.sheet, passed_over), page.kind) for page in pages]
        try:
            entries = _entries(pages, passed_over)
        except FileError as error:  # without its header, a grid fails in misleading ways
            causes = (unknown_dealers_card(page.sheet) for page in pages)
            raise next(filter(None, causes), error) from None
        read = {cell for entry in entries for cell in (entry.cell, *entry.cell.parts)}
        entries = [entry for entry in entries if entry.rows]
        surrenders = [entry for entry in entries if entry.adds_surrender]
        longer = [entry for entry in entries if entry.cards > 2 and not entry.adds_surrender]
        entries = [entry for entry in entries if entry.cards == 2 and not entry.adds_surrender]
        _check_letters(entries)
        _check_short_lines(entries)
        codes = _codes(entries)
        if any(clean(entry.cell.text) in DIGITS for entry in entries):
            _check_digits(codes)
        _complete(codes, needs_pairs=rules is None or rules.max_hands > 1)
        _add_surrenders(codes, surrenders)
        chart = _with_longer_hands(Chart.of(lambda row, up: _code_at(codes, row, up)), longer)
        report_unread(
            pages, read, passed_over, name, has_r=any(code[0] == "R" for code in chart.codes)
        )
    except FileError as error:
        if heading := next(filter(None, (result_heading(table_in(p.sheet)) for p in pages)), None):
            raise FileError(
                f"{name} has a column {quoted(heading.text)}, as a log of hands does, and a log is "
                f"for bj analyze. If it is a chart: {error}"
            ) from None
        is_named = any(str(error).startswith((f"{path}", f"Cannot read {path}")) for path in paths)
        raise FileError(str(error) if is_named else f"{name}: {error}") from None
    return chart


def _with_longer_hands(chart: Chart, entries: list[Entry]) -> Chart:
    by_size = [list(chart.codes)]
    for cards in range(3, max((entry.cards for entry in entries), default=2) + 1):
        by_size.append(by_size[-1].copy())
        own = [entry for entry in entries if entry.cards == cards]
        for entry in own:
            if ROW_PAIR[entry.rows].any():
                raise FileError(f"{entry.cell.place}: a hand of {cards} cards is not a pair.")
        for (row, up), code in _codes(own).items():
            by_size[-1][row * 10 + up - 1] = code
    return Chart.of_hand_sizes(by_size)


def _entries(pages: list[Page], passed_over: list[Cell]) -> list[Entry]:
    # A table of pairs has 2 to A on both sides, so the other tables vote on the way round.
    leanings = [leaning(page.sheet) for page in pages]
    entries = []
    overall = sum(leanings)
    for (sheet, kind), own in zip(pages, leanings, strict=True):
        listed = without_values(table_in(sheet))
        found = list(listed_entries(listed, kind)) if has_list_header(listed) else []
        found = found or list(
            grid_entries(sheet, kind, passed_over, is_turned=(own or overall) > 0)
        )
        found = found or list(listed_entries(listed, kind))
        if are_figures([entry.cell for entry in found]):
            passed_over.append(found[0].cell)
            continue
        moves = ([c for c in line if read_code(c.text) and not is_figure(c.text)] for line in sheet)
        if not found and len(pages) > 1 and any(len(line) >= len(VALUES) for line in moves):
            problem = _fault_of_a_grid(sheet) or f"{sheet[0][0].source} is {_UNKNOWN_FORM}"
            raise FileError(f"{problem}. {_OUR_CHART}")
        entries += found
    if not entries:
        raise _no_table(pages, passed_over)
    return entries


def _no_table(pages: list[Page], passed_over: list[Cell]) -> FileError:
    """It names a cause only where the file is plainly a grid."""
    sheet = max((page.sheet for page in pages), key=len)
    has_figures = any(is_figure(cell.text) or hand_rows(cell.text) for cell in passed_over)
    if has_figures and has_grid_header(sheet):
        return FileError(f"its grid holds figures, but no moves. {_OUR_CHART}")
    if fault := _fault_of_a_grid(sheet):
        return FileError(f"{fault}. {_OUR_CHART}")
    return FileError(f"it is {_UNKNOWN_FORM}. {_OUR_CHART} {_OUR_OTHER_FORMS}")


def _fault_of_a_grid(sheet: Sheet) -> str | None:
    source = f"{sheet[0][0].source}: " if sheet[0][0].source else ""
    if len(sheet[0]) == len(VALUES) and all(read_code(c.text) for line in sheet for c in line):
        return f"{source}its moves have no labels"
    for header, below in pairwise(sheet):
        columns = [column for column, cell in enumerate(header) if up_card(cell.text)]
        lacking = set(VALUES) - {up_card(header[column].text) for column in columns}
        if 1 <= len(lacking) <= 3 and all(read_code(below[column].text) for column in columns):
            cards = ", ".join(map(value_name, sorted(lacking)))
            return f"{header[0].place}: the dealer's cards lack {cards}"
    return None


def _codes(entries: list[Entry]) -> Codes:
    codes: Codes = {}
    sources: dict[tuple[int, int], Cell] = {}
    for rows, up, cell, *_ in entries:
        is_left_to_its_total = not cell.text and ROW_PAIR[rows].all()
        written = NO_SPLIT if is_left_to_its_total else read_code(cell.text)
        if written is None:
            problem = f"unknown code {quoted(cell.text)}" if cell.text else "the cell is empty"
            raise FileError(f"{cell.place}: {problem}. Use H, S, P, Dh, Ds, Rh, Rs, Rp or Ph.")
        for row in rows:
            best = best_code(cell, row, up, _OBVIOUS.get(row)) if cell.values else written
            code = with_fallback(best, row)
            if is_for_pairs(code) and not ROW_PAIR[row]:
                raise FileError(
                    f"{cell.place}: {quoted(cell.text)} is about splitting, but "
                    f"{cell_name(row, up)} is not a pair. If the row is for one, label it as in "
                    "8,8. Otherwise use H, S, Dh, Ds, Rh or Rs here."
                )
            other = sources.setdefault((row, up), cell)
            if codes.setdefault((row, up), code) != code:
                raise FileError(
                    f"{cell.place}: {quoted(cell.text)} for {cell_name(row, up)} conflicts with "
                    f"its duplicate {quoted(other.text)} at {other.place}. If they are for "
                    "different kinds of hand, add the headings Hard, Soft and Pairs above their "
                    "tables. If they are from different charts, give one chart at a time. "
                    "Otherwise correct the wrong one."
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
        if clean(cell.text) == "s" and not cell.values and rows == [ROW_NAMES.index("pair_A")]:
            raise FileError(
                f"{cell.place}: S could mean stand or split here. "
                "Write P for split, or Stand in full."
            )


def _check_short_lines(entries: list[Entry]) -> None:
    """A short line may lack any cell, unless the pairs all stop at their last split."""
    cells = [entry.cell for entry in entries if ROW_PAIR[entry.rows].all()]
    missing = [cell for cell in cells if cell.is_missing]
    if missing and not _stop_at_their_last_split(cells):
        raise FileError(
            f"{missing[0].place}: this row has fewer cells than its header, so its moves may be "
            "out of place. Fill each cell, with N where a pair plays as its total."
        )


def _stop_at_their_last_split(cells: list[Cell]) -> bool:
    """The pairs' cells hold only splits, and none of their lines ends in an empty one."""
    present = sorted((cell for cell in cells if not cell.is_missing), key=lambda cell: cell.column)
    codes = {read_code(cell.text) for cell in present if cell.text}
    last_of_each_line = {(cell.source, cell.row): cell for cell in present}
    return codes.issubset(SPLITS) and all(cell.text for cell in last_of_each_line.values())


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
        advice = "Add it, or give the chart's other files too if it has several."
        raise FileError(f"missing a row or cell for {', '.join(missing[:6])}{others}. {advice}")


def _add_surrenders(codes: Codes, entries: list[Entry]) -> None:
    for rows, up, cell, *_ in entries:
        written = read_code(cell.text) if cell.text.strip("-–—. ") else NO_SPLIT
        is_yes = clean(cell.text) in ("y", "yes") or (written or "").startswith("R")
        if not is_yes and written not in (NO_SPLIT, "H", "S"):
            raise FileError(f"{cell.place}: in a table of surrenders, write R or leave it empty.")
        if is_yes:
            for row in rows:
                otherwise = _code_at(codes, row, up)
                codes[row, up] = "Rp" if otherwise[0] == "P" else f"R{otherwise[-1].lower()}"


def _code_at(codes: Codes, row: int, up: int) -> str:
    return codes[int(ROW_UNPAIRED[row]) if codes[row, up] == NO_SPLIT else row, up]
