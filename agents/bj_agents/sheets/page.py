"""A sheet as one HTML page, for paper and for a phone."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from xml.etree.ElementTree import Element, tostring

from bj_agents.plans import Plan
from bj_agents.sheets.content import (
    GRID_KEY,
    UPS,
    Sheet,
    content_of,
    index_in_words,
    moves_in_letters,
)
from bj_env.counting import Index
from bj_env.rules.cards import value_name
from bj_env.text.output import printable, signed

_ChartRows = list[tuple[str, list[tuple[str, bool]]]]  # a total, its codes, and which have an index

_CHART_KEY = (
    "H hit, S stand, P split. D double and R surrender; if you may not, the small letter. "
    "A marked corner has an index."
)


def sheet_as_html(plan: Plan, *, with_forecast: bool = True) -> str:
    """The sheet as a page that holds no script and fetches nothing.

    Args:
        plan: What to show.
        with_forecast: False for a bare system, which has none.

    Returns:
        The whole document. Its style is in one `style` element.
    """
    sheet = content_of(plan, with_forecast=with_forecast)
    style = Element("style")
    style.text = files("bj_agents.sheets").joinpath("page.css").read_text(encoding="utf-8")
    head = _tag(
        "head",
        Element("meta", charset="utf-8"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", sheet.title),
        style,
    )
    main = _tag(
        "main",
        _tag(
            "header",
            _tag("h1", sheet.system_name, _tag("span", f" {sheet.headline}")),
            _tag("p", sheet.table),
        ),
        _tag("div", _count(sheet), _bets(sheet), kind="band"),
        _tag("div", _chart(sheet), _indices(sheet), kind="band"),
    )
    if sheet.forecast:
        main.append(_section("Forecast", _figures(sheet.forecast, "forecast")))
    page = _tag("html", head, _tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _tag(name: str, *parts: Element | str, kind: str = "", **attributes: str) -> Element:
    """Its text comes before its elements, and is never read as markup. `kind` is its class."""
    element = Element(name, attributes | ({"class": kind} if kind else {}))
    element.text = "".join(printable(part) for part in parts if isinstance(part, str))
    element.extend(part for part in parts if isinstance(part, Element))
    return element


def _section(heading: str, *parts: Element) -> Element:
    return _tag("section", _tag("h2", heading), *parts)


def _heads(*names: str) -> Element:
    return _tag("tr", *(_tag("th", name, scope="col") for name in names))


def _row(name: str, *cells: Element) -> Element:
    return _tag("tr", _tag("th", name, scope="row"), *cells)


def _rows_under(heading: str) -> Element:
    """An empty group of rows. The first of a table has no heading."""
    words = _tag("th", heading, colspan=str(1 + len(UPS)), scope="rowgroup")
    return _tag("tbody", _tag("tr", words)) if heading else _tag("tbody")


def _figures(figures: list[tuple[str, str]], kind: str) -> Element:
    pairs = (_tag("div", _tag("dt", name), _tag("dd", figure)) for name, figure in figures)
    return _tag("dl", *pairs, kind=kind)


def _count(sheet: Sheet) -> Element:
    tags = _row("Tag", *(_tag("td", tag) for tag in sheet.tags))
    table = _tag("table", _heads("Card", *UPS), tags, kind="tags")
    return _section("Count", table, _tag("p", sheet.counting))


def _bets(sheet: Sheet) -> Element:
    section = _section(f"Bet by the {sheet.count_name}", _figures(sheet.ramp, "ramp"))
    if sheet.habits:
        section.append(_tag("p", " ".join(sheet.habits)))
    return section


def _chart(sheet: Sheet) -> Element:
    indexed = {(play.hand, value_name(play.up)) for play, _ in sheet.indices}
    by_size: dict[str, dict[str, _ChartRows]] = defaultdict(lambda: defaultdict(list))
    for label, codes in sheet.chart.as_dict().items():
        hand, _, cards = label.partition(" with ")
        kind, total = hand.split("_")
        cells = [(code, (label, up) in indexed) for up, code in codes.items()]
        by_size[cards][kind.capitalize()].append((total, cells))
    table = _tag("table", kind="chart long" if sheet.chart.longer else "chart")
    for cards, by_kind in by_size.items():
        body = _rows_under(cards and f"With {cards}")
        for kind, rows in by_kind.items():
            body.extend([_heads(kind, *UPS), *_chart_rows(kind, rows)])
        table.append(body)
    return _section("Basic strategy", table, _tag("p", _CHART_KEY, kind="key"))


def _chart_rows(kind: str, rows: _ChartRows) -> Iterator[Element]:
    """Totals that follow each other and play alike share a row."""

    def run_of(place: int) -> object:
        total, cells = rows[place]
        return place if kind == "Pair" else (int(total) - place, cells)

    for _, run in groupby(range(len(rows)), run_of):
        first, *more = run
        total, cells = rows[first]
        label = f"{total}\N{EN DASH}{rows[more[-1]][0]}" if more else total
        yield _row(
            f"{total},{total}" if kind == "Pair" else label,
            *(_tag("td", code, kind=code[0] + " indexed" * has_index) for code, has_index in cells),
        )


def _indices(sheet: Sheet) -> Element:
    if not sheet.indices:
        parts = [_tag("p", "This plan has none.")]
    elif sheet.needs_a_grid:
        insurance = (_tag("p", each, kind="insurance") for each in sheet.insurance)
        parts = [*insurance, _grid(sheet), _tag("p", GRID_KEY, kind="key")]
    else:
        parts = [_list(sheet)]
    return _section(
        f"Indices by the {sheet.count_name}", *parts, _tag("p", sheet.order, kind="key")
    )


def _list(sheet: Sheet) -> Element:
    table = _tag("table", _heads("Hand", "Index", "At or above", "Below"), kind="list")
    for play, condition in sheet.indices:
        hand, *rest = index_in_words(play)
        row = _row(hand, *(_tag("td", each) for each in rest))
        if condition:
            row[0].append(_tag("small", f" {condition}"))
        table.append(row)
    return table


def _grid(sheet: Sheet) -> Element:
    table = _tag("table", kind="grid")
    for condition, rows in sheet.grids.items():
        body = _rows_under(condition.capitalize())
        # The up cards are named anew for each kind of hand, so that a phone has them in view.
        for kind, alike in groupby(rows, lambda row: row.hand.partition(" ")[0]):
            body.append(_heads(kind.capitalize(), *UPS))
            for hand, plays in alike:
                total = hand.rpartition(" ")[2]
                label = f"{total},{total}" if kind == "pair" else total
                body.append(_row(label, *map(_grid_cell, plays)))
        table.append(body)
    return table


def _grid_cell(play: Index | None) -> Element:
    if play is None:
        return _tag("td")
    letters = moves_in_letters(play)
    return _tag("td", _tag("b", signed(play.index)), _tag("span", letters), kind=letters[0])
