"""Turns JSON into pages: keys inside keys into grids, and lists of rows into sheets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bj_env import limits
from bj_env.errors import FileError
from bj_env.rules.cards import VALUES
from bj_env.strategy.chart_files.cells import Cell, Page, check_cells, read_code, sheet_of
from bj_env.strategy.chart_files.lists import (
    MOVE_NAMES,
    is_dealer_name,
    names_values,
    valued_cell,
    valued_move,
)
from bj_env.strategy.labels import PAIR, hand_rows, kind_in_name, up_card
from bj_env.text.files import StrPath
from bj_env.text.output import quoted
from bj_env.text.sheets import is_figure

Keys = tuple[str, ...]

_MOST_HANDS = 79  # with more keys than this, "4,4" is a hand and a dealer's card
_BOTH = re.compile(r"(.{1,30}?)(?: vs?\.? |, ?|[-|: ])(\w{1,5})")


def looks_like_json(text: str, path: StrPath) -> bool:
    """Spaces and the name are no proof: a grid may start with a label such as [8, 18]."""
    is_named = Path(path).suffix.lower() == ".json" and text.lstrip().startswith(("{", "["))
    return is_named or bool(re.match(r'\s*(\{\s*"|\[\s*[\[{])', text))


def json_pages(text: str, path: StrPath, source: str, passed_over: list[Cell]) -> Iterator[Page]:
    leaves = list(_leaves(_parsed(text, path), (), path))
    check_cells(len(leaves), path)
    headers = {keys[:-1]: leaf for keys, leaf in leaves if _is_header(leaf)}
    grids: dict[tuple[Keys, str | None], dict[str, dict[str, Cell]]] = {}
    for keys, leaf in leaves:
        place = f"{source} at {quoted('/'.join(keys))}".strip() if keys else source
        if _is_key_to_codes(leaf):
            passed_over.append(Cell(keys[-1] if keys else "", 0, 0, place))
            continue
        if _is_table(leaf):
            kind = next(filter(None, map(_kind, reversed(keys))), None)
            yield Page(sheet_of(dict(enumerate(_rows(leaf, path), 1)), place, path), kind)
            continue
        for full, cell in _cells(keys, leaf, headers, Cell("", 0, 0, place), path):
            kind = next(filter(None, map(_kind, reversed(full))), None)
            *group, row, column = ("", "", *(key for key in full if not _kind(key)))
            if row and (up_card(row) or up_card(column)):
                line = grids.setdefault((tuple(group), kind), {}).setdefault(row, {})
                if line.setdefault(column, cell).text != cell.text:
                    raise FileError(f"{path}: {place} is a second, different move for its hand.")
            else:  # a setting or a note
                yield Page([[cell._replace(text=f"{' '.join(full[-2:])} {cell.text}")]], kind)
    for (_, kind), grid in grids.items():
        yield Page(_grid(grid, path), kind)


def _parsed(text: str, path: StrPath) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) != value:
                raise FileError(f"{path}: the key {quoted(key)} has two different values.")
        return found

    try:
        numbers: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), str)
        return json.loads(text, object_pairs_hook=without_repeats, **numbers)
    except json.JSONDecodeError as error:
        raise FileError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise _too_deep(path) from None


def _too_deep(path: StrPath) -> FileError:
    return FileError(f"{path} is nested more than {limits.CHART_DEPTH} deep, so it is not a chart.")


def _leaves(node: Any, keys: Keys, path: StrPath, dealer: Any = None) -> Iterator[tuple[Keys, Any]]:
    if len(keys) > limits.CHART_DEPTH:
        raise _too_deep(path)
    axes = [key for key in node if _is_header(node[key])] if isinstance(node, dict) else []
    named = [key for key in axes if is_dealer_name(key) or key.lower().startswith("col")]
    if named or (len(axes) == 1 and not dealer):
        dealer = node[(named or axes)[0]]
    node = _with_axes(_with_flat_records(node), dealer)
    if isinstance(node, dict) and not _is_one_decision(node):
        for key, inner in node.items():
            parts = _key_parts(key) if len(node) > _MOST_HANDS else (key,)
            yield from _leaves(inner, (*keys, *parts), path, dealer)
    elif isinstance(node, list) and not _is_flat(node) and not _is_table(node):
        for number, inner in enumerate(node, 1):
            yield from _leaves(inner, (*keys, f"item {number}"), path, dealer)
    else:
        yield keys, node


def _key_parts(key: str) -> Keys:
    """A key such as "hard 16 vs 10" or "soft_18,9" names both the hand and the dealer's card."""
    both = _BOTH.fullmatch(key.replace("_", " "))
    return (both[1], both[2]) if both and up_card(both[2]) else (key,)


def _with_flat_records(node: Any) -> Any:
    """A record such as {"total": 16, "moves": {"2": "S", ...}} becomes one row."""
    if not isinstance(node, list) or not all(isinstance(record, dict) for record in node):
        return node
    rows = []
    for record in node:
        row = {key: value for key, value in record.items() if not isinstance(value, dict)}
        inner = [value for value in record.values() if isinstance(value, dict)]
        if len(inner) != 1 or row.keys() & inner[0].keys():
            return node
        rows.append(row | inner[0])
    return rows if _is_table(rows) else node


def _is_flat(node: Any) -> bool:
    items = node.values() if isinstance(node, dict) else node
    return isinstance(node, dict | list) and not any(isinstance(i, dict | list) for i in items)


def _is_table(node: Any) -> bool:
    return isinstance(node, list) and len(set(map(type, node))) == 1 and all(map(_is_flat, node))


def _is_header(node: Any) -> bool:
    is_list = isinstance(node, list) and _is_flat(node)
    return is_list and {up_card(_text(item)) for item in node} == set(VALUES)


def _is_one_decision(node: dict[str, Any]) -> bool:
    return _is_flat(node) and (names_values(node) or bool(MOVE_NAMES & node.keys()))


def _is_key_to_codes(node: Any) -> bool:
    is_named = isinstance(node, dict) and names_values(node) and not MOVE_NAMES & node.keys()
    texts = list(map(_text, node.values())) if is_named else []
    return any(texts) and not any(map(is_figure, texts))


def _with_axes(node: Any, dealer: Any) -> Any:
    """A matrix of moves, beside lists of its hands and of the dealer's cards, becomes a grid."""
    if not isinstance(node, dict):
        return node
    matrices = [k for k, v in node.items() if _is_table(v) and isinstance(v[0], list)]
    lists = (k for k, v in node.items() if isinstance(v, list) and _is_flat(v) and v is not dealer)
    if len(matrices) != 1 or len(axes := list(lists)) != 1 or not dealer:
        return node
    matrix = node[matrices[0]]
    hands = node[axes[0]]
    if {len(row) for row in matrix} == {len(hands)} and len(matrix) == len(dealer) != len(hands):
        matrix = list(zip(*matrix, strict=True))
    if len(matrix) != len(hands):
        return node
    grid = [["", *dealer], *([hand, *row] for hand, row in zip(hands, matrix, strict=True))]
    return {k: v for k, v in node.items() if k != axes[0]} | {matrices[0]: grid}


def _kind(key: str) -> str | None:
    return None if re.search("[0-9]", key) or hand_rows(key) else kind_in_name(key)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).strip()


def _rows(table: list[Any], path: StrPath) -> list[list[str]]:
    if isinstance(table[0], list):
        return [list(map(_text, row)) for row in table]
    names = list(dict.fromkeys(name for record in table for name in record))
    check_cells(len(names) * len(table), path)
    return [names, *([_text(record.get(name)) for name in names] for record in table)]


def _cells(
    keys: Keys, leaf: Any, headers: dict[Keys, list[Any]], blank: Cell, path: StrPath
) -> Iterator[tuple[Keys, Cell]]:
    def cell(value: Any) -> Cell:
        return blank._replace(text=_text(value))

    if isinstance(leaf, dict):
        if named := sorted(MOVE_NAMES & leaf.keys()):
            yield keys, cell(leaf[named[0]])
        else:
            yield keys, valued_cell((valued_move(name), cell(v)) for name, v in leaf.items())
    elif not isinstance(leaf, list):
        yield keys, cell(leaf)
    elif _is_row_of_moves(keys, leaf):
        above = (keys[:depth] for depth in reversed(range(len(keys))))
        ups = next((headers[parent] for parent in above if parent in headers), [])
        if len(ups) != len(leaf):
            raise FileError(
                f"{path}: the list {blank.place} does not say which dealer's card each move is "
                'for. Beside it, list the cards in its order, as in "dealer": [2, 3, ..., "A"].'
            )
        yield from (((*keys, _text(up)), cell(move)) for up, move in zip(ups, leaf, strict=True))
    elif not _is_header(leaf):
        yield keys, cell(", ".join(map(_text, leaf)))


def _is_row_of_moves(keys: Keys, items: list[Any]) -> bool:
    """Some of a pair's may be empty, or all."""
    texts = [text for text in map(_text, items) if text]
    may_be_pair = any(hand_rows(key, PAIR) for key in keys[-1:])
    return len(items) >= len(VALUES) and all(map(read_code, texts)) and (bool(texts) or may_be_pair)


def _grid(grid: dict[str, dict[str, Cell]], path: StrPath) -> list[list[Cell]]:
    first = {column: cell for line in grid.values() for column, cell in line.items()}
    check_cells(len(grid) * len(first), path)
    # Keys come in any order, and a header's cards must stand together.
    columns = sorted(first, key=lambda column: up_card(column) is None)
    corner = next(iter(first.values()))._replace(text="", values=())
    sheet = [[corner, *(first[column]._replace(text=column, values=()) for column in columns)]]
    for row, line in grid.items():
        label = next(iter(line.values()))._replace(text=row, values=())
        gap = label._replace(text="")
        lacking = {c: gap._replace(source=f"{gap.source}, beside it {quoted(c)}") for c in columns}
        sheet.append([label, *(line.get(column, lacking[column]) for column in columns)])
    return sheet
