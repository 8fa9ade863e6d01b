"""A chart in colour, for the terminal and as a picture."""

import io
from collections.abc import Iterable

from PIL import Image, ImageDraw
from rich.console import Group
from rich.table import Table
from rich.text import Text

from bj_env.cards import value_name
from bj_env.charts.chart import PRINTED_ROWS, PRINTED_UPS, Chart
from bj_env.render.picture import font
from bj_env.situations import ROW_NAMES
from bj_env.solver.solution import Difference

_COLOURS = {"H": "#e9e9e2", "S": "#f3d45b", "D": "#7fc98f", "P": "#8ab8f0", "R": "#e79ac8"}
_KEY = (
    "H hit, S stand, P split, Dh/Ds double else hit/stand,\nRh/Rs/Rp surrender else hit/stand/split"
)
_SECTIONS = {
    kind: [row for row in PRINTED_ROWS if ROW_NAMES[row].startswith(kind)]
    for kind in ("hard", "soft", "pair")
}
_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 44, 32, 20


def chart_text(chart: Chart, marked: Iterable[Difference] = ()) -> Group:
    """Hard totals beside soft ones and pairs. `marked` cells get a star."""
    stars = {(difference.hand, difference.up) for difference in marked}

    def section(kind: str) -> Text:
        text = Text(f"{kind:<5}" + "".join(f" {value_name(up)} " for up in PRINTED_UPS), "bold")
        for row in _SECTIONS[kind]:
            text.append(f"\n{ROW_NAMES[row][5:]:>4} ")
            for up in PRINTED_UPS:
                code = chart.code_at(row, up)
                star = "*" if (ROW_NAMES[row], up) in stars else " "
                text.append(f"{star}{code:<2}", f"not bold black on {_COLOURS[code[0]]}")
        return text

    columns = Table.grid(padding=(0, 3))
    columns.add_row(section("hard"), Group(section("soft"), section("pair")))
    return Group(columns, Text(_KEY))


def chart_picture(chart: Chart, title: str, marked: Iterable[Difference] = ()) -> bytes:
    """A PNG. `marked` cells are framed in red, with their cost in millionths of a bet."""
    costs = {(difference.hand, difference.up): difference.cost for difference in marked}
    section_width = 11 * _CELL_WIDTH + _MARGIN
    image = Image.new("RGB", (2 * section_width + _MARGIN, 27 * _CELL_HEIGHT + 10), "white")
    pen = ImageDraw.Draw(image)
    pen.text((_MARGIN, 16), title, "black", font(20))
    for kind, (across, down) in {"hard": (0, 2), "soft": (1, 2), "pair": (1, 14)}.items():
        left, top = _MARGIN + across * section_width, down * _CELL_HEIGHT
        for column, label in enumerate([kind, *map(value_name, PRINTED_UPS)]):
            _draw_cell(pen, left + column * _CELL_WIDTH, top, label, "white")
        for line, row in enumerate(_SECTIONS[kind], 1):
            y = top + line * _CELL_HEIGHT
            _draw_cell(pen, left, y, ROW_NAMES[row][5:], "white")
            for column, up in enumerate(PRINTED_UPS, 1):
                code, cost = chart.code_at(row, up), costs.get((ROW_NAMES[row], up))
                _draw_cell(pen, left + column * _CELL_WIDTH, y, code, _COLOURS[code[0]], cost)
    note = "\n\nA red frame marks a cell that differs from basic strategy.\nIts number is "
    note += "the cost per round, in millionths of a bet."
    pen.multiline_text(
        (_MARGIN, 22 * _CELL_HEIGHT), _KEY + (note if costs else ""), "black", font(15)
    )
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def _draw_cell(
    pen: ImageDraw.ImageDraw, x: int, y: int, text: str, colour: str, cost: float | None = None
) -> None:
    box, middle = (x, y, x + _CELL_WIDTH - 2, y + _CELL_HEIGHT - 2), x + _CELL_WIDTH / 2
    if cost is None:
        pen.rectangle(box, colour)
        pen.text((middle, y + _CELL_HEIGHT / 2), text, "black", font(16), "mm")
        return
    pen.rectangle(box, colour, "#c00000", 1 + (cost > 1e-5) + (cost > 1e-4))
    pen.text((middle, y + 10), text, "black", font(13), "mm")
    pen.text((middle, y + 22), f"{cost * 1e6:z.0f}", "#a00000", font(11), "mm")
