"""The report's sections on whole shoes, and on whether the shuffle matters."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import stats

from bj_env.analysis.section import Grid, Picture, Section
from bj_env.render import plots
from bj_env.simulation.intervals import Z95, student
from bj_env.text.output import counted

NAMES = {
    "win_pct": "share of hands won",
    "win_push_pct": "share won or pushed",
    "total_hands": "hands",
    "net": "net chips",
    "player_bj": "blackjacks",
    "doubles_won": "doubles won",
    "dealer_bust": "dealer busts",
    "dealer_ten_up": "tens showing",
    "dealer_high_card": "high cards showing",
    "dealer_draw": "dealer draws",
    "dealer_drew_21": "dealer draws to 21",
}
_CAUSES = (
    "player_bj",
    "doubles_won",
    "dealer_bust",
    "dealer_ten_up",
    "dealer_draw",
    "dealer_drew_21",
)
_FEWEST_SHOES = 20


def distributions(shoes: pd.DataFrame) -> Section:
    count = len(shoes)
    hands = int(shoes["total_hands"].sum())
    won = float(shoes["win_pct"].mean())
    kept = float(shoes["win_push_pct"].mean())
    good = int((shoes["player_win"] > shoes["player_loss"]).sum())
    low, high = stats.binomtest(good, count).proportion_ci(method="wilson")
    section = Section("The shoes")
    section.figures = {
        "shoes": count,
        "hands": hands,
        "hands_per_shoe": hands / count,
        "win_pct": won,
        "win_push_pct": kept,
        "good_shoes": good / count,
    }
    section.sentences = [
        f"{counted(hands, 'hand')} in {counted(count, 'shoe')}: {hands / count:.1f} to a shoe. "
        f"In the average shoe {won:.2%} are won, and {kept:.2%} won or pushed.",
        f"{good / count:.1%} of the shoes are good, with more wins than losses "
        f"(95% interval {low:.1%} to {high:.1%}).",
    ]
    columns = [name for name in NAMES if name in shoes and name != "dealer_high_card"]
    rows = math.ceil(len(columns) / 4)
    with plots.drawing(10, 2.1 * rows, rows, 4) as (figure, all_axes):
        for axes, name in zip(all_axes, columns, strict=False):
            values = shoes[name] * (100 if name.endswith("_pct") else 1)
            is_count = values.dtype.kind == "i" and values.max() - values.min() < 60
            axes.hist(
                values,
                np.arange(values.min() - 0.5, values.max() + 1) if is_count else 18,
                color=plots.BLUE,
            )
            axes.set(xlabel=NAMES[name] + (", %" if name.endswith("_pct") else ""), yticks=[])
            axes.locator_params(axis="x", integer=True, nbins=5)
        for axes in all_axes[len(columns) :]:
            axes.remove()
        section.pictures = [Picture("Histograms of each statistic over shoes", figure)]
    return section


def without_shoes(totals: pd.DataFrame) -> Section:
    """In place of all that is said by shoe, for hand logs that do not tell their shoes apart."""
    hands = int(totals["total_hands"].sum())
    won, lost = (float(totals[name].sum() / hands) for name in ("player_win", "player_loss"))
    section = Section("The hands")
    section.figures = {"shoes": None, "hands": hands, "win_pct": won, "win_push_pct": 1 - lost}
    section.sentences = [
        f"Of {counted(hands, 'hand')}, {won:.2%} are won, and {1 - lost:.2%} won or pushed.",
        "Nothing shows where each shoe begins, so there are no figures by shoe. They need a shoe "
        "log, a shoe column, or an index column with the rows in their first order.",
    ]
    return section


def what_makes_a_good_shoe(shoes: pd.DataFrame) -> Section:
    section = Section("What goes with a good shoe")
    wanted = [c if c in shoes or c != "dealer_ten_up" else "dealer_high_card" for c in _CAUSES]
    columns = [name for name in wanted if name in shoes and shoes[name].nunique() > 1]
    target = shoes["win_push_pct"].to_numpy()
    design = np.column_stack([np.ones(len(shoes)), shoes[columns].to_numpy(float)])
    if len(shoes) < _FEWEST_SHOES or not columns or np.ptp(target) < 1e-12:
        section.sentences = [f"A regression needs {_FEWEST_SHOES} or more shoes that differ."]
        return section

    inverse = np.linalg.pinv(design.T @ design)
    slopes = inverse @ design.T @ target
    fitted = design @ slopes
    # White's standard errors, which do not assume that short and long shoes vary alike.
    weighted = design * (target - fitted)[:, None]
    spare = len(shoes) - design.shape[1]
    errors = np.sqrt(
        np.diag(inverse @ weighted.T @ weighted @ inverse).clip(0) * len(shoes) / spare
    )
    margins = errors * student(spare)
    explained = 1 - np.var(target - fitted) / np.var(target)
    correlations = {name: float(np.corrcoef(shoes[name], target)[0, 1]) for name in columns}
    effects = dict(
        zip(columns, zip(slopes[1:].tolist(), margins[1:].tolist(), strict=True), strict=True)
    )
    strongest = max(columns, key=lambda name: abs(correlations[name]))

    section.figures = {
        "correlations": correlations,
        "slopes_and_margins": effects,
        "r_squared": float(explained),
    }
    section.sentences = [
        f"The share won or pushed goes most closely with {NAMES[strongest]} (correlation "
        f"{correlations[strongest]:+.2f})."
        f" Together these counts explain {explained:.0%} of how it varies.",
        "They describe a shoe after the fact, and predict nothing about the next. "
        + _next_shoe_sentence(fitted, target),
    ]
    if lacking := [NAMES[name] for name in _CAUSES if name not in shoes]:
        section.sentences.append(f"These logs do not count {' or '.join(lacking)}.")
    rows = [
        [NAMES[name], f"{correlations[name]:+.2f}", f"{100 * slope:+.2f} ± {100 * margin:.2f}"]
        for name, (slope, margin) in effects.items()
    ]
    header = ["Count in the shoe", "Correlation", "Points for one more (95%)"]
    section.grids = [Grid("Regression of the share won or pushed", header, rows)]
    return section


def _next_shoe_sentence(fitted: np.ndarray, target: np.ndarray) -> str:
    if min(np.ptp(fitted[:-1]), np.ptp(target[1:])) < 1e-12:
        return ""
    correlation = np.corrcoef(fitted[:-1], target[1:])[0, 1]
    margin = Z95 / math.sqrt(len(target))
    sentence = f"Their correlation with the next shoe is {correlation:+z.2f} ± {margin:.2f}."
    if abs(correlation) > 2 * margin:
        sentence += " That is more than luck explains: is the log sorted?"
    return sentence


def wins_and_money(shoes: pd.DataFrame, hands: pd.DataFrame | None) -> Section:
    section = Section("Winning hands and winning money")
    won, pushed, lost = (
        shoes[["player_win", "push", "player_loss"]].sum() / shoes["total_hands"].sum()
    )
    section.sentences = [
        f"Of all the hands, {won:.1%} are won, {pushed:.1%} pushed and {lost:.1%} lost."
    ]
    if {"net", "wagered"} <= set(shoes) and shoes["wagered"].sum() and len(shoes) > 1:
        edge = float(shoes["net"].sum() / shoes["wagered"].sum())
        se = (shoes["net"] - edge * shoes["wagered"]).sem() / shoes["wagered"].mean()
        margin = student(len(shoes) - 1) * se
        section.figures = {"net_per_chip": edge}
        section.sentences.append(
            f"At even money that would return {won - lost:+.1%} of the bets. The chips really "
            f"returned {edge:+.2%} ± {margin:.2%}."
        )
    else:
        section.sentences.append(
            "These logs hold too little about chips to say what that returned."
        )
    if hands is not None and "opens_seat" in hands and {"win", "loss"} <= set(hands["outcome"]):
        sizes = (hands["net"] / hands["bet"]).groupby(hands["outcome"]).mean()
        section.sentences.append(
            f"The average win pays {sizes['win']:.2f} bets, "
            f"and the average loss costs {-sizes['loss']:.2f}."
        )
    section.sentences.append(
        "A house edge of 0.5% does not mean winning 49.5% of the hands. The edge measures money: "
        "blackjacks pay extra, doubles and splits raise the stake when the odds are good, and some "
        "hands push."
    )
    return section


_FALSE_ALARMS = 0.05
_POWER = 0.8
_FEWEST_TO_COMPARE = 5


def compare_shuffles(shoes: pd.DataFrame) -> Section:
    section = Section("Does the shuffle matter?")
    caveat = []
    if "setup" in shoes:  # there are several
        setups = shoes.groupby("setup")["shuffle_method"].agg(["nunique", "size"])
        shoes = shoes[shoes["setup"] == setups.sort_values(["nunique", "size"]).index[-1]]
        caveat = [
            "Shuffles are compared only for one player in one game, which leaves "
            f"{counted(len(shoes), 'shoe')}."
        ]
    measures = {"won or pushed": shoes["win_push_pct"]}
    if {"net", "wagered"} <= set(shoes) and shoes["wagered"].all():
        measures["net per chip bet"] = shoes["net"] / shoes["wagered"]
    values = {name: each.groupby(shoes["shuffle_method"]) for name, each in measures.items()}
    summaries = {
        name: each.agg(["mean", "sem", "count"]).query(f"count >= {_FEWEST_TO_COMPARE}")
        for name, each in values.items()
    }
    shuffles = list(summaries["won or pushed"].index)
    if len(shuffles) < 2:
        section.sentences = [
            f"A comparison needs two shuffles with {_FEWEST_TO_COMPARE} or more shoes each.",
            *caveat,
        ]
        section.figures = {"shuffles_differ": None}
        return section

    pairs = list(itertools.combinations(shuffles, 2))
    tests = len(pairs) * len(measures)
    rows = []
    real = []
    raw_obs = dict.fromkeys(measures, 0.0)
    for name, (one, other) in itertools.product(measures, pairs):
        samples = (values[name].get_group(each).dropna() for each in (one, other))
        gap, se, freedom, p_value = _welch(*samples)
        critical = stats.t.isf(_FALSE_ALARMS / tests / 2, freedom)
        p_value = min(p_value * tests, 1)
        raw_obs[name] = max(raw_obs[name], (critical + stats.t.ppf(_POWER, freedom)) * se)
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

    sizes = ", or ".join(f"{100 * size:.2f} points in {name}" for name, size in raw_obs.items())
    section.figures = {
        "shuffles_differ": bool(real),
        "detectable_difference": float(raw_obs["won or pushed"]),
    }
    section.sentences = [
        *(real or [f"There is no detectable difference between {', '.join(shuffles)}."]),
        f"With this many shoes, {_POWER:.0%} of studies would find a true difference of {sizes}.",
        *caveat,
    ]
    caption = f"Welch's t over shoes, with Bonferroni's correction for {counted(tests, 'test')}"
    section.grids = [Grid(caption, ["Measure", "Shuffles", "Points (95%)", "p"], rows)]
    with plots.drawing(10, 1 + 0.45 * len(shuffles), columns=len(measures)) as (figure, all_axes):
        for axes, (name, summary) in zip(all_axes, summaries.items(), strict=True):
            margins = summary["sem"] * (summary["count"] - 1).map(student)
            plots.draw_intervals(axes, shuffles, 100 * summary["mean"], 100 * margins)
            axes.set_xlabel(f"{name}, % (95% interval)")
        section.pictures = [Picture("Each shuffle's mean and interval", figure)]
    return section


def _welch(one: pd.Series, other: pd.Series) -> tuple[float, float, float, float]:
    """The difference of two means, its standard error, its degrees of freedom, and its p value."""
    gap = one.mean() - other.mean()
    se = math.hypot(one.sem(), other.sem())
    if se < 1e-12:  # neither varies, so the test is undefined
        return gap, 0.0, 1.0, float(abs(gap) < 1e-12)
    test = stats.ttest_ind(one, other, equal_var=False)
    return gap, se, test.df, test.pvalue
