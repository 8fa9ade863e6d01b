"""Values and policies over the player's total and the up card, as in Sutton and Barto's figures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bj_env.render.plots import drawing
from bj_env.rules.actions import MOVES, Action
from bj_env.rules.cards import VALUES, value_name
from bj_env.rules.decisions import (
    ACTION_SET,
    IN_SPLIT,
    INSURANCE,
    ROW,
    ROW_IS_SOFT,
    ROW_PAIR,
    ROW_TOTAL,
    STATES,
    UP,
)
from bj_env.strategy.chart import COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Grid = NDArray[np.float64]  # [soft, total, up card], and for a policy, [move]; NaN where unknown

_SIDES = {1: "usable ace", 0: "no usable ace"}
_LETTERS = "SHDPR"


def by_total(entries: NDArray[np.int64], figures: NDArray[np.float64]) -> Grid:
    """Of the decisions with one total, this shows that of the fewest cards, and never a split's."""
    grid = np.full((2, 22, 11, *figures.shape[1:]), np.nan)
    each = entries % STATES
    for place in np.lexsort((ACTION_SET[each], -(entries // STATES))):
        row = ROW[each[place]]
        if ACTION_SET[each[place]] != INSURANCE and not (ROW_PAIR[row] or IN_SPLIT[each[place]]):
            grid[int(ROW_IS_SOFT[row]), ROW_TOTAL[row], UP[each[place]]] = figures[place]
    return grid


def value_surfaces(grids: Mapping[str, Grid]) -> "Figure":
    """A column for each title."""
    with drawing(5.5 * len(grids), 9, 2, len(grids), projection="3d") as (figure, all_axes):
        for axes, (soft, title) in zip(all_axes, _panels(grids), strict=True):
            ups, totals = np.meshgrid(VALUES, range(12, 22))
            heights = grids[title][soft, totals, ups]
            axes.plot_surface(
                ups, totals, heights, cmap="RdYlBu", vmin=-1, vmax=1, edgecolor="k", lw=0.2
            )
            axes.set(zlim=(-1, 1), zticks=(-1, 0, 1), zlabel="Value")
            axes.set_box_aspect(None, zoom=0.88)
            _label(axes, title, soft)
    return figure


def policy_maps(grids: Mapping[str, Grid]) -> "Figure":
    """Each cell has the letter of its likeliest move, and the moves' colours mixed by chance."""
    from matplotlib.colors import to_rgb

    colours = np.zeros((MOVES, 3))
    colours[: len(_LETTERS)] = [to_rgb(COLOURS[letter]) for letter in _LETTERS]
    shown: set[int] = set()
    with drawing(5.5 * len(grids), 9, 2, len(grids)) as (figure, all_axes):
        for axes, (soft, title) in zip(all_axes, _panels(grids), strict=True):
            lowest = 12 if soft else 8
            probabilities = grids[title][soft, lowest:, 1:]
            box = (0.5, 10.5, lowest - 0.5, 21.5)
            mixed = np.nan_to_num(probabilities @ colours, nan=1).clip(0, 1)
            axes.imshow(mixed, origin="lower", extent=box, aspect="auto")
            for line, column in np.argwhere(~np.isnan(probabilities[..., 0])):
                letter = _LETTERS[probabilities[line, column].argmax()]
                axes.text(column + 1, line + lowest, letter, ha="center", va="center")
            shown.update(np.flatnonzero((probabilities > 0).any(axis=(0, 1))).tolist())
            axes.set_yticks(range(lowest, 22))
            _label(axes, title, soft)
        key = (f"{_LETTERS[move]} {Action(move).word}" for move in sorted(shown))
        figure.supxlabel(", ".join(key), fontsize="medium")
    return figure


def _panels(grids: Mapping[str, Grid]) -> list[tuple[int, str]]:
    return [(soft, title) for soft in _SIDES for title in grids]


def _label(axes: Any, title: str, soft: int) -> None:
    axes.set(title=f"{title}\n{_SIDES[soft]}", xlabel="Dealer shows", ylabel="Player's total")
    axes.set_xticks(VALUES, [value_name(value) for value in VALUES])
