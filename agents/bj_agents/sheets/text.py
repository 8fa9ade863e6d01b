"""A sheet as plain text."""

import textwrap
from collections.abc import Iterator

from bj_agents.plans import Plan
from bj_agents.sheets.content import (
    GRID_KEY,
    UPS,
    Sheet,
    content_of,
    index_in_words,
    moves_in_letters,
    ramp_steps,
)
from bj_env.text.output import printable, signed

_WIDTH = 80


def sheet_of(plan: Plan, *, with_forecast: bool = True) -> str:
    """The sheet in 80 columns, without the basic chart, for which one page has no room.

    Args:
        plan: What to show.
        with_forecast: False for a bare system, which has none.

    Returns:
        The text.
    """
    sheet = content_of(plan, with_forecast=with_forecast)
    paragraphs = [
        sheet.title,
        sheet.table,
        "",
        "Card" + "".join(f"{up:>6}" for up in UPS),
        "Tag " + "".join(f"{tag:>6}" for tag in sheet.tags),
        sheet.counting,
        "",
        *ramp_lines(plan),
    ]
    if sheet.habits:
        paragraphs.append(" ".join(sheet.habits))
    if sheet.forecast:
        paragraphs.append(" ".join(f"{name}: {figure}." for name, figure in sheet.forecast))
    lines = [line for each in paragraphs for line in textwrap.wrap(printable(each), _WIDTH) or [""]]
    indices = _as_a_grid(sheet) if sheet.needs_a_grid else _as_a_list(sheet)
    return "\n".join([*lines, "", *indices, "", *textwrap.wrap(sheet.order, _WIDTH), ""])


def ramp_lines(plan: Plan) -> list[str]:
    """The counts above their bets, in as many pairs of lines as they need."""
    heading = plan.count_name.capitalize()
    lines = [heading, "Bet".ljust(len(heading))]
    for counts, bet in ramp_steps(plan):
        width = max(len(counts), len(bet)) + 2
        if len(lines[-1]) + width > _WIDTH - 2:
            lines += lines[0][: len(heading)], lines[1][: len(heading)]
        lines[-2] += counts.rjust(width)
        lines[-1] += bet.rjust(width)
    return lines


def _as_a_list(sheet: Sheet) -> Iterator[str]:
    rows = [[*index_in_words(play), condition] for play, condition in sheet.indices]
    for hand, index, high, low, condition in [["Hand", "Index", "At or above", "Below", ""], *rows]:
        yield f"{hand:<15}{index:>5}  {high:<13}{low:<11}{condition}".rstrip()


def _as_a_grid(sheet: Sheet) -> Iterator[str]:
    yield from sheet.insurance
    yield GRID_KEY
    yield " " * 8 + "".join(f"{up:>7}" for up in UPS)
    for condition, rows in sheet.grids.items():
        if condition:
            yield f"{condition.capitalize()}:"
        for hand, plays in rows:
            cells = (signed(play.index) + moves_in_letters(play) if play else "" for play in plays)
            yield (f"{hand:<8}" + "".join(f"{cell:>7}" for cell in cells)).rstrip()
