"""Plots, which need matplotlib. They use no global state and no screen."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bj_env.errors import FileError, require_extra
from bj_env.text.files import StrPath, check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE = "#2563a8"
ORANGE = "#d1662a"
GREY = "#666666"
_FORMATS = ("png", "svg", "pdf")


def check_plot_path(path: StrPath, *, overwrite: bool) -> None:
    require_extra("analysis", "matplotlib")
    if Path(path).suffix.lower()[1:] not in _FORMATS:
        raise FileError(f"Cannot draw into {path}: end its name in .png, .svg or .pdf.")
    check_writable(path, overwrite=overwrite)


def save(figure: "Figure", path: StrPath, *, overwrite: bool) -> None:
    write_atomically(path, as_bytes(figure, Path(path).suffix.lower()[1:]), overwrite=overwrite)


def saved(figure: "Figure", path: StrPath | None, overwrite: bool) -> "Figure":
    """The figure, which is first saved if there is a path."""
    if path is not None:
        check_plot_path(path, overwrite=overwrite)
        save(figure, path, overwrite=overwrite)
    return figure


def as_bytes(figure: "Figure", kind: str = "png") -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=110)
    return image.getvalue()


@contextmanager
def drawing(
    width: float, height: float, rows: int = 1, columns: int = 1, **axes_settings: Any
) -> Iterator[tuple["Figure", list[Any]]]:
    """A figure and its flat list of axes, on which users' labels are never read as formulas."""
    require_extra("analysis", "matplotlib")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    with rc_context(style):
        figure = Figure((width, height), layout="constrained")
        # A notebook draws figures by itself only once pyplot is in use.
        vars(figure)["_repr_png_"] = partial(as_bytes, figure)
        axes = figure.subplots(rows, columns, squeeze=False, subplot_kw=axes_settings)
        yield figure, list(axes.flat)


def draw_intervals(axes: Any, names: Sequence[str], values: ArrayLike, margins: ArrayLike) -> None:
    places = range(len(names))
    axes.errorbar(values, places, xerr=margins, fmt="o", color=BLUE, capsize=4)
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    axes.locator_params(axis="x", nbins=6)


def edge_by_count(
    counts: ArrayLike, edges: ArrayLike, margins: ArrayLike, frequencies: ArrayLike, title: str
) -> "Figure":
    with drawing(8, 6, rows=2) as (figure, (top, bottom)):
        percent = 100 * np.array([edges, margins, frequencies])
        top.errorbar(counts, percent[0], yerr=percent[1], fmt="o-", color=BLUE, capsize=3)
        top.axhline(0, color=GREY, linewidth=0.8)
        top.set(title=title, ylabel="Edge, % of a bet (95% interval)")
        bottom.sharex(top)
        bottom.bar(counts, percent[2], color=BLUE)
        bottom.set(xlabel="Count when the bet is made", ylabel="% of rounds")
        bottom.locator_params(axis="x", integer=True)
    return figure


def bankroll_fan(rounds: ArrayLike, paths: ArrayLike, title: str) -> "Figure":
    with drawing(8, 5) as (figure, (axes,)):
        for low, shade in ((5, 0.15), (25, 0.3)):
            band = np.percentile(np.asarray(paths), [low, 100 - low], axis=0)
            label = f"middle {100 - 2 * low}% of trips"
            axes.fill_between(rounds, *band, color=BLUE, alpha=shade, linewidth=0, label=label)
        axes.plot(rounds, np.asarray(paths)[:12].T, color=GREY, linewidth=0.5)
        axes.plot(rounds, np.median(np.asarray(paths), axis=0), color=ORANGE, label="median")
        axes.set(title=title, xlabel="Rounds", ylabel="Chips", ylim=(0, None))
        axes.legend(loc="upper left")
    return figure


def learning_curve(steps: ArrayLike, regrets: ArrayLike, basic: float, title: str) -> "Figure":
    with drawing(8, 5) as (figure, (axes,)):
        millions = np.asarray(steps) / 1e6
        percent = 100 * np.maximum(np.asarray(regrets), 1e-7)
        axes.semilogy(millions, percent, "o-", color=BLUE, markersize=3, label="learner")
        if basic > 1e-7:
            axes.axhline(100 * basic, color=ORANGE, linestyle="--", label="basic strategy")
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
        axes.yaxis.set_minor_formatter(lambda *_: "")
        axes.set(title=title, xlabel="Millions of steps", ylabel="Exact regret, % of a bet")
        axes.grid(alpha=0.3)
        axes.legend()
    return figure


def outcome_bars(outcomes: Mapping[float, float], title: str) -> "Figure":
    with drawing(8, 4.5) as (figure, (axes,)):
        axes.bar(list(outcomes), list(outcomes.values()), 0.35, color=BLUE, log=True)
        axes.set(title=title, xlabel="A round's net, in bets", ylabel="Chance")
    return figure


def bets_by_stack(own: Mapping[float, int], best: Mapping[float, int], title: str) -> "Figure":
    with drawing(8, 4.5) as (figure, (axes,)):
        axes.step(list(best), list(best.values()), where="mid", color=ORANGE, label="best")
        axes.plot(list(own), list(own.values()), "o", color=BLUE, markersize=4, label="policy")
        axes.set(
            title=title, xlabel="Chips", ylabel="Bet, with all the rounds left", ylim=(0, None)
        )
        axes.legend()
    return figure


def seed_scores(scores: Sequence[float], margin: float | None) -> "Figure":
    with drawing(6, 4) as (figure, (axes,)):
        runs = range(1, len(scores) + 1)
        mean = float(np.mean(scores))
        axes.axhline(1, color=ORANGE, label="answer key")
        axes.axhline(mean, color=BLUE, linestyle="--", label="mean")
        if margin is not None:
            axes.axhspan(mean - margin, mean + margin, color=BLUE, alpha=0.2, label="95% interval")
        axes.axhline(0, color=GREY, label="flat basic strategy")
        axes.plot(runs, scores, "o", color=BLUE)
        axes.set(xticks=runs, xlabel="Training run", ylabel="Normalised score")
        axes.legend()
    return figure
