"""The result of a benchmark, and its order."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bj_env.render import plots
from bj_env.rules import Rules
from bj_env.simulation import Result
from bj_env.simulation.result import results_as_csv
from bj_env.text.output import html_table, listed, number, printable, quoted, short_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROUNDING = 1e-12  # the same costs, added in another order, may differ by this


@dataclass(frozen=True, kw_only=True, repr=False)
class Standing(Result):
    """One player's `Result`. That of recorded rounds is in the bets then made.

    `regret` is None for a player who counts cards.

    Attributes:
        name: As it was given.
        note: Why it played fewer rounds, if it did.
        net: The chips that it won, on recorded rounds.
        learnt_luck_free: Whether its training leant on the answer key.
    """

    name: str
    note: str = ""
    net: float | None = None
    learnt_luck_free: bool = False

    def with_regret(self, regret: float | None) -> "Standing":
        """The same standing with an exact `regret`, or with none."""
        error = None if regret is None else 0.0
        margins = self.margins | {"regret": error}
        return dataclasses.replace(self, regret=regret, regret_se=error, margins=margins)

    def as_dict(self) -> dict[str, Any]:
        """The name and the single figures, as JSON values."""
        return {"name": self.name} | super().as_dict()

    def __repr__(self) -> str:
        return super().__repr__().replace("Result", f"Standing of {quoted(self.name)}", 1)


@dataclass(frozen=True, kw_only=True, repr=False)
class Leaderboard:
    """The standings of a benchmark.

    Attributes:
        rules: The game.
        seed: Deals the same cards again.
        standings: In the order named.
        is_recorded: Whether the cards are those of a recorded game.
        interrupted: Whether Ctrl-C cut it short.
        luck_note: Why no standing has `luck_free`.
    """

    rules: Rules
    seed: int
    standings: tuple[Standing, ...]
    is_recorded: bool = False
    interrupted: bool = False
    luck_note: str = ""

    @property
    def flat_bettors(self) -> list[Standing]:
        """By regret, which luck does not touch. One who has none goes by its lead over basic."""
        return sorted((each for each in self.standings if each.bets_flat), key=_shortfall)

    @property
    def spread_bettors(self) -> list[Standing]:
        """By SCORE, which larger bets alone do not raise."""
        spread = (each for each in self.standings if not each.bets_flat)
        return sorted(spread, key=lambda each: _shortfall_in(each, "score"))

    def as_dict(self) -> dict[str, Any]:
        """All of it, as JSON values."""
        agents = [each.as_dict() for each in self.standings]
        about = {"rules": self.rules.as_dict(), "seed": self.seed, "interrupted": self.interrupted}
        return {"agents": agents, **about, "luck_note": self.luck_note}

    def as_csv(self) -> str:
        """A row for each player, in order of rank."""
        return results_as_csv(each.as_dict() for each in (*self.flat_bettors, *self.spread_bettors))

    def tables(self) -> list[list[list[str]]]:
        """The rows of each group that played, under their header. Figures are in % of a bet."""
        groups = [
            ("Flat bets", self.flat_bettors, ["Regret"]),
            ("Spread bets", self.spread_bettors, ["SCORE"]),
        ]
        if self.is_recorded:
            groups = [("Player", self.flat_bettors, ["Regret", "Chips"])]
        return [
            [
                [title, "EV", "Lead over basic", *measures, "W/P/L %", "Rounds"],
                *(_row(rank, each, measures) for rank, each in self._placed(played)),
            ]
            for title, group, measures in groups
            if (played := [each for each in group if each.rounds])
        ]

    def _placed(self, ranked: list[Standing]) -> list[tuple[int, Standing]]:
        if not self.is_recorded:
            return list(enumerate(ranked, 1))
        return list(zip(shared_places([_shortfall(each) for each in ranked]), ranked, strict=True))

    def __repr__(self) -> str:
        ranked = [each.name for each in (*self.flat_bettors, *self.spread_bettors)]
        return f"<Leaderboard on {self.rules}: {listed(ranked, 8)}>"

    def _repr_html_(self) -> str:
        caption = f"{self.rules}: {'real chips' if self.luck_note else 'luck-free'}, in % of a bet"
        return "".join(html_table(caption, rows) for rows in self.tables())

    def plot(self) -> "Figure":
        """The standings and their intervals, as a Matplotlib figure."""
        flat = [each for each in self.flat_bettors if each.regret is not None]
        panels = [
            (self.flat_bettors, "ev", 100, "Flat bets: EV, % of a bet"),
            (flat, "regret", 100, "Flat bets: regret, % of a bet (logarithmic above 0.01)"),
            (self.spread_bettors, "score", 1, "Spread bets: SCORE"),
        ]
        panels = [panel for panel in panels if panel[0]]
        height = sum(0.9 + 0.35 * len(panel[0]) for panel in panels) + 0.8
        with plots.drawing(8, height, rows=len(panels)) as (figure, all_axes):
            figure.suptitle(
                f"{self.rules}: {'real chips' if self.luck_note else 'luck-free'}, 95% intervals"
            )
            for axes, (standings, key, scale, label) in zip(all_axes, panels, strict=True):
                known = [each for each in standings if getattr(each, key) is not None]
                values = [scale * getattr(each, key) for each in known]
                margins = [scale * (each.margins.get(key) or 0) for each in known]
                plots.draw_intervals(
                    axes, [printable(s.name)[-30:] for s in known], values, margins
                )
                axes.set_xlabel(label)
                if key == "regret":  # within the linear part alone, the limits would be the ticks
                    axes.set_xscale("symlog", linthresh=0.01)
                    axes.set_xlim(min(0, *values), max(0.012, 1.3 * max(values)))
                    axes.set_xticks(
                        [t for t in (0, 0.005, 0.01, 0.1, 1, 10, 100) if t < axes.get_xlim()[1]]
                    )
                    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        return figure


def shared_places(regrets: Sequence[float]) -> list[int]:
    """The place of each, from 1. Equals share one, as in 1, 1, 3."""
    return [1 + sum(other < own - _ROUNDING for other in regrets) for own in regrets]


def _shortfall(standing: Standing) -> float:
    if standing.regret is not None:
        return standing.regret
    return _shortfall_in(standing, "vs_basic")


def _shortfall_in(standing: Standing, figure: str) -> float:
    value: float | None = getattr(standing, figure)
    return float("inf") if value is None else -value


def _row(rank: int, each: Standing, measures: list[str]) -> list[str]:
    is_basic = each.raw.vs_basic == each.raw.vs_basic_se == 0 and each.regret_se == 0
    return [
        f"{rank} {each.name}",
        _percent(each, "ev"),
        "0" if is_basic else _percent(each, "vs_basic"),
        *(_measure(each, measure) for measure in measures),
        "/".join(number(share, 0, 100, sign="") for share in (each.won, each.pushed, each.lost)),
        short_count(each.rounds),
    ]


def _percent(standing: Standing, figure: str, sign: str = "+") -> str:
    """With as many decimals as its margin makes worth reading."""
    digits = 2
    margin = standing.margins.get(figure)
    if margin is not None and not 0.0001 <= margin < 0.01:
        digits = 3 if margin < 0.0001 else 1
    return standing.shown(figure, digits, 100, sign)


def _measure(standing: Standing, measure: str) -> str:
    if measure == "SCORE":
        return standing.shown("score", 1, sign="")
    if measure == "Chips":
        return number(standing.net, 2).rstrip("0").rstrip(".")
    return "" if standing.regret is None else _percent(standing, "regret", sign="")
