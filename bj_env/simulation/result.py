"""What a run found. Money is in minimum bets, and standard errors are clustered by shoe."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from bj_env.rules import Rules
from bj_env.text.safe import counted, csv_text, html_table, interval

Margins = dict[str, float | None]  # by figure: half its 95% interval, or None if that is withheld


@dataclass(frozen=True, slots=True)
class Edge:
    """The win per chip bet."""

    edge: float | None
    edge_se: float | None


@dataclass(frozen=True, slots=True)
class CountRow:
    """The rounds bet at one count. `edge` is per chip bet, and None if all were sat out."""

    count: int
    rounds: int
    played: int
    frequency: float
    edge: float | None  # luck-free where that is valid
    edge_se: float | None
    margin: float | None
    mean_square: float | None
    raw: Edge
    hands: int = 1  # played side by side, each at the ramp's bet


@dataclass(frozen=True, kw_only=True, repr=False)
class Figures:
    """The figures that luck blurs. One that a run leaves undefined is None.

    SCORE and N0 always use the SD of the real chips.
    """

    ev: float | None = None  # per round
    ev_se: float | None = None
    ev_per_100: float | None = None
    ev_per_100_se: float | None = None
    ev_per_chip: float | None = None  # of first bets
    ev_per_chip_se: float | None = None
    flat_ev: float | None = None  # the same play at a flat bet, per round played
    flat_ev_se: float | None = None
    score: float | None = None
    score_se: float | None = None
    n0: float | None = None
    n0_se: float | None = None
    vs_basic: float | None = None  # per round, on the same cards, in a paired run
    vs_basic_se: float | None = None
    margins: Margins = field(default_factory=dict, hash=False)

    def shown(self, figure: str, digits: int, scale: float = 1, sign: str = "+") -> str:
        """A figure and its 95% interval, as every table prints them."""
        return interval(getattr(self, figure), self.margins.get(figure), digits, scale, sign)

    def __repr__(self) -> str:
        return f"<Figures: EV {self.shown('ev', 3, 100)}% of a bet>"


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Figures):
    """What a run found. Its own figures are luck-free where that is valid, and else `raw`."""

    rules: Rules
    seed: int
    rounds: int = 0  # with those sat out
    played: int = 0
    shoes: int = 0
    interrupted: bool = False
    precision_reached: bool | None = None  # None if none was asked for
    average_bet: float | None = None
    sd: float | None = None
    sd_se: float | None = None
    won: float | None = None  # shares of the rounds played
    pushed: float | None = None
    lost: float | None = None
    regret: float | None = None  # per round, where decisions were graded
    regret_se: float | None = None  # 0 where the regret is exact
    illegal_choices: int = 0  # answers for which the env's fallback stood in
    verdict: str = "unknown"  # or "wins" or "loses", in the long run
    follows_results: bool = False  # whether its bets rise and fall with its wins and losses
    raw: Figures = field(default_factory=Figures)  # from the chips really won
    luck_free: Figures | None = None
    luck_note: str = ""  # why there is no `luck_free`
    by_count: tuple[CountRow, ...] = ()
    normalised: float | None = None  # in a counting task: 0 is flat basic, and 1 the answer key
    by_shoe: Any = field(default=None, compare=False)  # what that is worked out from

    @property
    def bets_flat(self) -> bool:
        return self.played == self.rounds and self.average_bet in (1, None)

    def as_dict(self) -> dict[str, Any]:
        """The single figures, as JSON values."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        del plain["by_count"], plain["by_shoe"]
        return plain | {
            "rules": self.rules.as_dict(),
            "bets_flat": self.bets_flat,
            "raw": asdict(self.raw),
            "luck_free": self.luck_free and asdict(self.luck_free),
        }

    def __repr__(self) -> str:
        rounds = counted(self.rounds, "round")
        return f"<Result on {self.rules}: EV {self.shown('ev', 3, 100)}% of a bet, in {rounds}>"

    def _repr_html_(self) -> str:
        shown = {
            "ev": ("EV, % of a bet a round", 3, 100),
            "normalised": ("Normalised score", 3, 1),
            "regret": ("Regret, % of a bet", 3, 100),
            "sd": ("SD of a round, in bets", 3, 1),
            "score": ("SCORE", 1, 1),
        }
        rows = [
            [label, self.shown(name, digits, scale, "")]
            for name, (label, digits, scale) in shown.items()
            if getattr(self, name) is not None
        ]
        header = ["Luck-free" if self.luck_free else "Real chips", "With its 95% interval"]
        return html_table(f"{counted(self.rounds, 'round')} of {self.rules}", [header, *rows])


def results_as_csv(results: Iterable[Mapping[str, Any]]) -> str:
    """A row for each `as_dict`, with any keys added to it. `raw["ev"]` becomes `raw_ev`."""
    rows = [
        _in_columns(result | {"rules": str(Rules(**result["rules"]))})
        for result in map(dict, results)
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return csv_text([names, *([row.get(name) for name in names] for row in rows)])


def _in_columns(figures: Mapping[str, Any]) -> dict[str, Any]:
    row = {key: each for key, each in figures.items() if not isinstance(each, dict | list | tuple)}
    row.pop("luck_free", None)
    row |= {f"{key}_margin": each for key, each in figures["margins"].items()}
    if "raw" in figures:
        row |= {f"raw_{key}": each for key, each in _in_columns(figures["raw"]).items()}
    return row
