"""The result of a benchmark, and its order."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bj_env.render import plots
from bj_env.rules import Rules
from bj_env.simulation import Result
from bj_env.simulation.result import results_as_csv
from bj_env.text.safe import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Standing(Result):
    """One player's result. That of recorded rounds is in the bets then made.

    `regret` is None for a player who counts cards.
    """

    name: str
    note: str = ""
    net: float | None = None  # in chips, on recorded rounds
    learnt_luck_free: bool = False  # its training leant on the answer key

    def with_regret(self, regret: float | None) -> "Standing":
        """With an exact regret, or with none."""
        error = None if regret is None else 0.0
        margins = self.margins | {"regret": error}
        return dataclasses.replace(self, regret=regret, regret_se=error, margins=margins)

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name} | super().as_dict()


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """The standings of a benchmark."""

    rules: Rules
    seed: int
    standings: tuple[Standing, ...]  # in the order named
    is_recorded: bool = False
    interrupted: bool = False
    luck_note: str = ""  # why no standing has `luck_free`

    @property
    def flat_bettors(self) -> list[Standing]:
        """By regret, which luck does not touch. One who has none goes by its lead over basic."""

        def shortfall(standing: Standing) -> float:
            if standing.regret is not None:
                return standing.regret
            return _shortfall_in(standing, "vs_basic")

        return sorted((each for each in self.standings if each.bets_flat), key=shortfall)

    @property
    def spread_bettors(self) -> list[Standing]:
        """By SCORE, which larger bets alone do not raise."""
        spread = (each for each in self.standings if not each.bets_flat)
        return sorted(spread, key=lambda each: _shortfall_in(each, "score"))

    def as_dict(self) -> dict[str, Any]:
        agents = [each.as_dict() for each in self.standings]
        about = {"rules": self.rules.as_dict(), "seed": self.seed, "interrupted": self.interrupted}
        return {"agents": agents, **about, "luck_note": self.luck_note}

    def as_csv(self) -> str:
        return results_as_csv(each.as_dict() for each in (*self.flat_bettors, *self.spread_bettors))

    def plot(self) -> "Figure":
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


def _shortfall_in(standing: Standing, figure: str) -> float:
    value: float | None = getattr(standing, figure)
    return float("inf") if value is None else -value
