"""A chart in colour, for the terminal and as a picture."""

import io
import math
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image, ImageDraw
from rich.console import Group
from rich.table import Table
from rich.text import Text

from bj_env.render.picture import font
from bj_env.rules import Rules
from bj_env.rules.cards import value_name
from bj_env.rules.decisions import ROW_NAMES
from bj_env.solver.solution import Difference
from bj_env.strategy.chart import COLOURS, PRINTED_ROWS, PRINTED_UPS, Chart

_KEY = (
    "H hit, S stand, P split, Dh/Ds double else hit/stand,\nRh/Rs/Rp surrender else hit/stand/split"
)
_MARK_KEY = (
    "A red frame marks a cell that differs from basic strategy.",
    "Its number is the cost per round, in millionths of a bet.",
)
_CELL_WIDTH = 44
_CELL_HEIGHT = 32
_MARGIN = 20
_LINE = 20

Costs = dict[tuple[int, int, int], float]  # by row, up card and number of cards


class _Section(NamedTuple):
    kind: str
    cards: int
    rows: list[int]

    @property
    def title(self) -> str:
        return f"With {self.cards} cards or more" if self.cards > 2 else ""


def chart_text(chart: Chart, marked: Iterable[Difference] = ()) -> Group:
    """Hard totals beside soft ones and pairs. `marked` cells get a star."""
    costs = _costs(marked)
    width = 4 if costs else 3  # a star needs room, and then the sections do not fit side by side

    def text_of(section: _Section) -> Text:
        text = Text(f"{section.title}\n" if section.title else "", "bold")
        text.append(
            f"{section.kind:<5}" + "".join(f" {value_name(up)}".ljust(width) for up in PRINTED_UPS)
        )
        for row in section.rows:
            text.append(f"\n{ROW_NAMES[row][5:]:>4} ")
            for up in PRINTED_UPS:
                code = chart.code_at(row, up, section.cards)
                star = "*" if (row, up, section.cards) in costs else ""
                text.append(f" {code}{star}".ljust(width), f"not bold black on {COLOURS[code[0]]}")
        return text

    if costs:
        sections = (section for band in _bands(chart, costs) for side in band for section in side)
        return Group(*map(text_of, sections), Text(_KEY))
    columns = Table.grid(padding=(0, 3))
    for band in _bands(chart, costs):
        columns.add_row(*(Group(*map(text_of, side)) for side in band))
    return Group(columns, Text(_KEY))


def chart_picture(
    chart: Chart,
    title: str,
    rules: Rules,
    marked: Iterable[Difference] = (),
    *,
    with_costs: bool = True,
) -> bytes:
    """A PNG. `marked` cells are framed in red, with their cost in millionths of a bet."""
    costs = _costs(marked)
    side_width = 11 * _CELL_WIDTH + _MARGIN
    costs = costs if with_costs else dict.fromkeys(costs, math.nan)
    image = Image.new("RGB", (2 * side_width + _MARGIN, 250 * _CELL_HEIGHT), "white")
    pen = ImageDraw.Draw(image)
    about = textwrap.wrap(rules.describe(), 135)
    pen.text((_MARGIN, 16), title, "black", font(20))
    pen.multiline_text((_MARGIN, 48), "\n".join(about), "#444444", font(15))
    top = 60 + _LINE * len(about)
    for band in _bands(chart, costs):
        bottoms = []
        for across, side in enumerate(band):
            y = top
            for section in side:
                y = _draw_section(pen, _MARGIN + across * side_width, y, chart, section, costs)
            bottoms.append(y)
        top = max(bottoms)
    key = "\n".join([_KEY, *_MARK_KEY[: 2 if with_costs else 1]]) if costs else _KEY
    pen.multiline_text((_MARGIN, top), key, "black", font(15))
    png = io.BytesIO()
    image.crop((0, 0, image.width, top + _LINE * (key.count("\n") + 2))).save(png, "PNG")
    return png.getvalue()


def _costs(marked: Iterable[Difference]) -> Costs:
    return {(ROW_NAMES.index(each.hand), each.up, each.cards or 2): each.cost for each in marked}


def _bands(chart: Chart, costs: Costs) -> list[list[list[_Section]]]:
    """[band, side]: the sections. Later bands hold the rows that change with more cards."""

    def section(kind: str, cards: int, rows: Iterable[int]) -> _Section:
        return _Section(kind, cards, [row for row in rows if ROW_NAMES[row].startswith(kind)])

    hard, soft, pair = (section(kind, 2, PRINTED_ROWS) for kind in ("hard", "soft", "pair"))
    longer = sorted({*chart.longer_rows(), *((row, n) for row, _, n in costs if n > 2)})
    bands = [[[hard], [soft, pair]]]
    for cards in sorted({cards for _, cards in longer}):
        rows = [row for row, held in longer if held == cards]
        sides = (section(kind, cards, rows) for kind in ("hard", "soft"))
        bands.append([[side] if side.rows else [] for side in sides])
    return bands


def _draw_section(
    pen: ImageDraw.ImageDraw, left: int, y: int, chart: Chart, section: _Section, costs: Costs
) -> int:
    """Return where the next may start."""
    if section.title:
        pen.text((left, y), section.title, "black", font(16))
        y += _LINE
    for column, label in enumerate([section.kind, *map(value_name, PRINTED_UPS)]):
        _draw_cell(pen, left + column * _CELL_WIDTH, y, label, "white")
    for row in section.rows:
        y += _CELL_HEIGHT
        _draw_cell(pen, left, y, ROW_NAMES[row][5:], "white")
        for column, up in enumerate(PRINTED_UPS, 1):
            code = chart.code_at(row, up, section.cards)
            cost = costs.get((row, up, section.cards))
            _draw_cell(pen, left + column * _CELL_WIDTH, y, code, COLOURS[code[0]], cost)
    return y + _CELL_HEIGHT + _MARGIN


def _draw_cell(
    pen: ImageDraw.ImageDraw, x: int, y: int, text: str, colour: str, cost: float | None = None
) -> None:
    box = (x, y, x + _CELL_WIDTH - 2, y + _CELL_HEIGHT - 2)
    middle = x + _CELL_WIDTH / 2
    if cost is None:
        pen.rectangle(box, colour)
        pen.text((middle, y + _CELL_HEIGHT / 2), text, "black", font(16), "mm")
        return
    if math.isnan(cost):
        pen.rectangle(box, colour, "#c00000", 3)
        pen.text((middle, y + _CELL_HEIGHT / 2), text, "black", font(16), "mm")
        return
    pen.rectangle(box, colour, "#c00000", 1 + (cost > 1e-5) + (cost > 1e-4))
    pen.text((middle, y + 10), text, "black", font(13), "mm")
    pen.text((middle, y + 22), f"{cost * 1e6:z.0f}", "#a00000", font(11), "mm")
