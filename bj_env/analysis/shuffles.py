"""Does the shuffle matter? Welch's t test of each pair, corrected for the number of tests."""

import itertools
import math

import pandas as pd
from scipy import stats

from bj_env.analysis.section import Grid, Picture, Section
from bj_env.render import plots
from bj_env.text.wording import counted

_FALSE_ALARMS, _POWER = 0.05, 0.8
_FEWEST_SHOES = 5


def compare_shuffles(shoes: pd.DataFrame) -> Section:
    section = Section("Does the shuffle matter?")
    measures = {"won or pushed": shoes["win_push_pct"]}
    if {"net", "wagered"} <= set(shoes) and shoes["wagered"].all():
        measures["net per chip bet"] = shoes["net"] / shoes["wagered"]
    values = {name: each.groupby(shoes["shuffle_method"]) for name, each in measures.items()}
    summaries = {
        name: each.agg(["mean", "sem", "count"]).query(f"count >= {_FEWEST_SHOES}")
        for name, each in values.items()
    }
    shuffles = list(summaries["won or pushed"].index)
    if len(shuffles) < 2:
        section.sentences = [
            f"A comparison needs two shuffles with {_FEWEST_SHOES} or more shoes each."
        ]
        section.figures = {"shuffles_differ": None}
        return section

    pairs = list(itertools.combinations(shuffles, 2))
    tests = len(pairs) * len(measures)
    rows, real, visible = [], [], dict.fromkeys(measures, 0.0)
    for name, (one, other) in itertools.product(measures, pairs):
        samples = (values[name].get_group(each).dropna() for each in (one, other))
        gap, se, freedom, p_value = _welch(*samples)
        critical = stats.t.isf(_FALSE_ALARMS / tests / 2, freedom)
        p_value = min(p_value * tests, 1)
        visible[name] = max(visible[name], (critical + stats.t.ppf(_POWER, freedom)) * se)
        rows.append(
            [
                name,
                f"{one} less {other}",
                f"{100 * gap:+.2f} ± {100 * critical * se:.2f}",
                f"{p_value:.2g}",
            ]
        )
        if p_value < _FALSE_ALARMS:
            real.append(
                f"{one} differs from {other} by {100 * gap:+.2f} points in {name} "
                f"(p = {p_value:.2g})."
            )

    sizes = ", or ".join(f"{100 * size:.2f} points in {name}" for name, size in visible.items())
    section.figures = {
        "shuffles_differ": bool(real),
        "detectable_difference": float(visible["won or pushed"]),
    }
    section.sentences = [
        *(real or [f"There is no detectable difference between {', '.join(shuffles)}."]),
        f"With this many shoes, {_POWER:.0%} of studies would find a true difference of {sizes}.",
    ]
    caption = f"Welch's t over shoes, with Bonferroni's correction for {counted(tests, 'test')}"
    section.grids = [Grid(caption, ["Measure", "Shuffles", "Points (95%)", "p"], rows)]
    with plots.drawing(10, 1 + 0.45 * len(shuffles), columns=len(measures)) as (figure, all_axes):
        for axes, (name, summary) in zip(all_axes, summaries.items(), strict=True):
            margins = summary["sem"] * stats.t.ppf(0.975, summary["count"] - 1)
            plots.draw_intervals(axes, shuffles, 100 * summary["mean"], 100 * margins)
            axes.set_xlabel(f"{name}, % (95% interval)")
        section.pictures = [Picture("Each shuffle's mean and interval", plots.as_bytes(figure))]
    return section


def _welch(one: pd.Series, other: pd.Series) -> tuple[float, float, float, float]:
    """The difference of two means, its standard error, its degrees of freedom, and its p value."""
    gap, se = one.mean() - other.mean(), math.hypot(one.sem(), other.sem())
    if se < 1e-12:  # neither varies, so the test is undefined
        return gap, 0.0, 1.0, float(abs(gap) < 1e-12)
    test = stats.ttest_ind(one, other, equal_var=False)
    return gap, se, test.df, test.pvalue
