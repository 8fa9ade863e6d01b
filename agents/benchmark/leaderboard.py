"""The result of a benchmark, and its order."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from bj_env.render import plots
from bj_env.rules import Rules
from bj_env.simulation import LuckFree
from bj_env.text.safe import csv_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = [
    "name",
    "bets_flat",
    "rounds",
    "ev",
    "ev_se",
    "vs_basic",
    "vs_basic_se",
    "regret",
    "regret_se",
    "score",
    "score_se",
    "average_bet",
    "won",
    "pushed",
    "lost",
    "net",
    "note",
    "illegal_choices",
    "learnt_luck_free",
]
_LUCK_FREE_COLUMNS = ["ev", "ev_se", "vs_basic", "vs_basic_se", "score", "score_se"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One player's figures: per round, in minimum bets, or if recorded, in the bets then made."""

    name: str
    bets_flat: bool = True
    rounds: int = 0
    ev: float | None = None
    ev_se: float | None = None
    vs_basic: float | None = None
    vs_basic_se: float | None = None
    regret: float | None = None  # None for a player who counts cards
    regret_se: float | None = None  # 0 where the regret is exact; None for too little to go on
    score: float | None = None
    score_se: float | None = None
    average_bet: float | None = None
    won: float | None = None
    pushed: float | None = None
    lost: float | None = None
    net: float | None = None  # in chips, on recorded rounds
    note: str = ""
    illegal_choices: int = 0  # answers for which the env's fallback stood in
    learnt_luck_free: bool = False  # its training leant on the answer key
    luck_free: LuckFree | None = None
    # By figure: half its 95% interval, or None if that is withheld.
    margins: dict[str, float | None] = field(default_factory=dict, hash=False, repr=False)

    def best(self, figure: str) -> tuple[float | None, float | None]:
        """A figure, without luck where that is known, and its margin."""
        source = self.luck_free if hasattr(self.luck_free, figure) else self
        return getattr(source, figure), getattr(source, "margins", {}).get(figure)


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
        agents = [asdict(each) for each in self.standings]
        about = {"rules": self.rules.as_dict(), "seed": self.seed, "interrupted": self.interrupted}
        return {"agents": agents, **about, "luck_note": self.luck_note}

    def as_csv(self) -> str:
        ranked = [*self.flat_bettors, *self.spread_bettors]
        rows = (
            [getattr(each, key) for key in COLUMNS]
            + [getattr(each.luck_free, key, None) for key in _LUCK_FREE_COLUMNS]
            for each in ranked
        )
        return csv_text([COLUMNS + [f"luck_free_{key}" for key in _LUCK_FREE_COLUMNS], *rows])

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
                known = [each for each in standings if each.best(key)[0] is not None]
                values = [scale * (each.best(key)[0] or 0) for each in known]
                margins = [scale * (each.best(key)[1] or 0) for each in known]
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
    value = standing.best(figure)[0]
    return float("inf") if value is None else -value
