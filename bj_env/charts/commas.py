"""Mends labels, such as A,7 or 8,8, that hold the separator and were typed without quotes."""

from itertools import takewhile

from bj_env.cards import VALUES
from bj_env.charts.cells import Rows, trimmed
from bj_env.charts.codes import read_code
from bj_env.charts.labels import is_two_cards, up_card
from bj_env.charts.lists import is_hand_name

_WIDEST = 100


def mended(rows: Rows, separator: str) -> Rows:
    """Only a row with more cells than its header can hold a broken label."""
    list_header = next((cells for cells in rows.values() if sum(map(bool, cells)) >= 3), [])
    grid_width, result = 0, {}
    for number, cells in rows.items():
        if len(cells) > _WIDEST:
            pass
        elif len({up_card(cell) for cell in cells} - {None}) == len(VALUES):
            grid_width = max(len(trimmed(cells)), len(VALUES) + 1)
        elif grid_width:
            cells = _grid_row(cells, grid_width, separator)
        elif len(cells) == len(list_header) + 1:
            cells = _list_row(cells, list_header, separator)
        result[number] = cells
    return result


def _grid_row(cells: list[str], width: int, separator: str) -> list[str]:
    for start in range(len(cells)):
        moves = len(list(takewhile(read_code, cells[start + 2 :])))
        if len(trimmed(cells)) > width and moves in (len(VALUES), len(VALUES) + 3):  # J, Q, K
            cells = _joined(cells, start, separator)
    return cells


def _list_row(cells: list[str], header: list[str], separator: str) -> list[str]:
    start = next((i for i, name in enumerate(header) if is_hand_name(name)), 0)
    has_dealer = any(map(up_card, cells[:start] + cells[start + 2 :]))
    return _joined(cells, start, separator) if has_dealer else cells


def _joined(cells: list[str], start: int, separator: str) -> list[str]:
    halves = cells[start : start + 2]
    label = separator.join(halves)
    is_label = all(halves) and is_two_cards(label)
    return [*cells[:start], label, *cells[start + 2 :]] if is_label else cells
