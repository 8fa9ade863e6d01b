"""How well the first cards predict a hand."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier, export_text

from bj_env.analysis.section import Grid, Picture, Section
from bj_env.render import plots
from bj_env.rules.cards import ACE, value_name
from bj_env.rules.decisions import ROW_IS_SOFT, ROW_NAMES, ROW_PAIR, ROW_TOTAL, ROWS
from bj_env.simulation.intervals import Z95, student
from bj_env.strategy.chart import PRINTED_ROWS, PRINTED_UPS
from bj_env.text.output import counted

_OUTCOMES = ["win", "push", "loss"]
_HELD_OUT = 0.25
_FEWEST_SHOES = 4


def first_cards(hands: pd.DataFrame | None) -> Section:
    section = Section("The first cards")
    if hands is None:
        section.sentences = ["Heat maps and predictions need a hand log, and none was given."]
        return section
    cells = [hands["start"], hands["dealer_up"]]
    win_rate = (hands["outcome"] == "win").groupby(cells).mean()
    maps = [("Hands won, %", 100 * win_rate, (0, 100), 50)]
    section.sentences = ["Split hands are counted under the pair that they came from."]
    if "opens_seat" in hands:
        rounds = hands["opens_seat"].groupby(cells).sum()
        ev = (hands["net"] / hands["bet"]).groupby(cells).sum() / rounds
        maps.append(("EV, % of a bet", 100 * ev, (-100, 100), 120))
    else:
        section.sentences.append(
            "A map of EV needs the columns bet, net, round and shoe, and the log lacks some."
        )
    sizes = hands.groupby(cells).size()
    section.sentences.append(
        f"The median cell holds {counted(sizes.median(), 'hand')} and the rarest {sizes.min():,}. "
        "A cell is paler the more its colour could be noise. For exact values, use bj advise."
    )

    rows = [row for row in PRINTED_ROWS if row in win_rate.index.get_level_values(0)]
    width = 5 * len(maps)
    height = 1.2 + 0.23 * len(rows)
    with plots.drawing(width, height, columns=len(maps)) as (figure, all_axes):
        for axes, (title, values, scale, sd) in zip(all_axes, maps, strict=True):
            grid, noise = (
                each.unstack().reindex(index=rows, columns=PRINTED_UPS).to_numpy(float)
                for each in (values, sd / np.sqrt(sizes))
            )
            _draw_map(axes, title, grid, noise, rows, scale)
        description = "Heat maps by the first two cards and the dealer's card"
        section.pictures = [Picture(description, figure)]
    return section


def _draw_map(
    axes: Any,
    title: str,
    grid: np.ndarray,
    noise: np.ndarray,
    rows: list[int],
    scale: tuple[int, int],
) -> None:
    """Colour shows only as much of a cell's distance from the middle as is beyond its noise."""
    middle = np.mean(scale)
    beyond = np.sign(grid - middle) * (np.abs(grid - middle) - Z95 * noise).clip(min=0)
    axes.imshow(
        middle + beyond, cmap="RdBu", vmin=scale[0], vmax=scale[1], aspect="auto", alpha=0.7
    )
    axes.set_xticks(range(len(PRINTED_UPS)), map(value_name, PRINTED_UPS))
    # A bare total is not called hard, since a log may not say which hands are soft.
    names = (ROW_NAMES[row].removeprefix("hard_").replace("soft_21", "blackjack") for row in rows)
    labels = [name.replace("_", " ") for name in names]
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    axes.set(title=title, xlabel="Dealer's card")
    for y, x in zip(*np.nonzero(np.isfinite(grid)), strict=True):
        axes.text(x, y, f"{grid[y, x]:z.0f}", ha="center", va="center", fontsize=7)


def predictions(hands: pd.DataFrame) -> Section:
    section = Section("Predicting a hand")
    shoes = hands["shoe"].unique()
    held_out = np.random.default_rng(0).permutation(shoes)[: round(_HELD_OUT * len(shoes))]
    is_test = hands["shoe"].isin(held_out)
    if len(shoes) < _FEWEST_SHOES or hands.loc[~is_test, "outcome"].nunique() < 2:
        section.sentences = [
            f"Predictions need {_FEWEST_SHOES} or more shoes, with mixed outcomes."
        ]
        return section

    # Equal hands are fitted once, with a weight, so that time hardly grows with the log.
    known = (
        hands[~is_test].value_counts(["start", "dealer_up", "outcome"]).sort_index().reset_index()
    )
    test = hands[is_test]
    weights = known["count"]
    majority = weights.groupby(known["outcome"]).sum().idxmax()
    logistic = LogisticRegression(max_iter=2000).fit(_one_hot(known), known["outcome"], weights)
    tree = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0)
    tree.fit(_plain(known), known["outcome"], weights)

    cells = test[["start", "dealer_up"]].drop_duplicates()
    guessed = cells.assign(
        logistic=logistic.predict(_one_hot(cells)), tree=tree.predict(_plain(cells))
    )
    test = test.merge(guessed)
    baseline = test["outcome"] == majority
    section.figures = {"accuracy": {"majority": float(baseline.mean())}}
    section.sentences = [
        f"On {len(held_out):,} held-out shoes ({len(test):,} hands), always guessing '{majority}' "
        f"is right {baseline.mean():.1%} of the time."
    ]
    for key, name in {"logistic": "logistic regression", "tree": "decision tree"}.items():
        is_right = test[key] == test["outcome"]
        gain = is_right.astype(int) - baseline
        by_shoe = (gain - gain.mean()).groupby(test["shoe"]).sum()
        margin = ""
        if len(by_shoe) > 1:
            se = by_shoe.sem() * len(by_shoe) / len(test)
            margin = f" ± {100 * student(len(by_shoe) - 1) * se:.1f}"
        section.figures["accuracy"][key] = float(is_right.mean())
        section.sentences.append(
            f"A {name} on the first two cards and the dealer's card is right {is_right.mean():.1%} "
            f"of the time, a gain of {100 * gain.mean():+.1f}{margin} points."
        )
        matrix = confusion_matrix(test["outcome"], test[key], labels=_OUTCOMES)
        rows = [
            [outcome, *(f"{n:,}" for n in row)]
            for outcome, row in zip(_OUTCOMES, matrix, strict=True)
        ]
        header = ["Outcome", *(f"Guessed {outcome}" for outcome in _OUTCOMES)]
        section.grids.append(Grid(f"Confusion matrix of the {name}", header, rows))
    section.listing = export_text(tree, feature_names=list(tree.feature_names_in_), decimals=1)
    return section


def _one_hot(cells: pd.DataFrame) -> np.ndarray:
    return np.hstack([np.eye(ROWS)[cells["start"]], np.eye(10)[cells["dealer_up"] - 1]])


def _plain(cells: pd.DataFrame) -> pd.DataFrame:
    rows = cells["start"].to_numpy()
    return pd.DataFrame(
        {
            "total": ROW_TOTAL[rows],
            "soft": ROW_IS_SOFT[rows],
            "pair": ROW_PAIR[rows] > 0,
            "dealer's card": cells["dealer_up"].replace(ACE, 11).to_numpy(),
        }
    )
