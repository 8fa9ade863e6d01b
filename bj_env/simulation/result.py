"""What a run found. Money is in minimum bets, and standard errors are clustered by shoe."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from bj_env.rules import Rules
from bj_env.text.output import counted, csv_text, html_table, interval

Margins = dict[str, float | None]  # by figure: half its 95% interval, or None if that is withheld


@dataclass(frozen=True, slots=True)
class Edge:
    """The win per chip bet."""

    edge: float | None
    edge_se: float | None


@dataclass(frozen=True, slots=True)
class CountRow:
    """The rounds whose bet was made at one count.

    Attributes:
        count: The true count, or an unbalanced system's running count.
        rounds: How many came up.
        played: How many of those were not sat out.
        frequency: Their share of all rounds.
        edge: The win per chip bet, luck-free where that is valid. None if all were sat out.
        edge_se: Its standard error.
        margin: Half its 95% interval.
        mean_square: Of the result per chip bet.
        raw: The edge by the real chips.
        hands: Played side by side, each at the ramp's bet.
    """

    count: int
    rounds: int
    played: int
    frequency: float
    edge: float | None
    edge_se: float | None
    margin: float | None
    mean_square: float | None
    raw: Edge
    hands: int = 1


@dataclass(frozen=True, kw_only=True, repr=False)
class Figures:
    """The figures that luck blurs, in minimum bets. One that a run leaves undefined is None.

    Each has its standard error beside it, as `ev_se` is for `ev`.

    Attributes:
        ev: The mean win of a round.
        ev_per_100: That of 100 rounds.
        ev_per_chip: That of a chip bet before the deal.
        flat_ev: That of a round played, had every bet been 1.
        score: 1e6 times (EV / SD) squared, with the EV's sign. The SD is of the real chips.
        n0: The rounds until the expected win equals one SD.
        vs_basic: The lead over basic strategy on the same cards, in a benchmark.
        margins: By a figure's name: half its 95% interval, or None if that is withheld.
    """

    ev: float | None = None
    ev_se: float | None = None
    ev_per_100: float | None = None
    ev_per_100_se: float | None = None
    ev_per_chip: float | None = None
    ev_per_chip_se: float | None = None
    flat_ev: float | None = None
    flat_ev_se: float | None = None
    score: float | None = None
    score_se: float | None = None
    n0: float | None = None
    n0_se: float | None = None
    vs_basic: float | None = None
    vs_basic_se: float | None = None
    margins: Margins = field(default_factory=dict, hash=False)

    def shown(self, figure: str, digits: int, scale: float = 1, sign: str = "+") -> str:
        """A figure as every table prints it.

        Args:
            figure: Its name.
            digits: After the point.
            scale: Such as 100, for a percentage.
            sign: "+" to show that of a positive one, or "".

        Returns:
            The figure and its 95% margin.
        """
        return interval(getattr(self, figure), self.margins.get(figure), digits, scale, sign)

    def __repr__(self) -> str:
        return f"<Figures: EV {self.shown('ev', 3, 100)}% of a bet>"


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Figures):
    """What a run found. It has all the `Figures`, which are luck-free where that is valid.

    Attributes:
        rules: The game.
        seed: Plays the same run again.
        rounds: With those sat out.
        played: The rounds with a bet.
        shoes: How many were opened.
        interrupted: Whether Ctrl-C cut it short.
        precision_reached: None if no precision was asked for.
        average_bet: In minimum bets.
        sd: The standard deviation of a round, by the real chips.
        won: The share of the rounds played that won.
        pushed: The share that broke even.
        lost: The share that lost.
        regret: The EV that decisions gave up in a round, where they were graded. If it is exact,
            `regret_se` is 0.
        illegal_choices: The answers for which the env's fallback stood in.
        verdict: "wins" or "loses" in the long run, or "unknown".
        follows_results: Whether its bets rise and fall with its wins and losses.
        raw: The figures from the chips really won.
        luck_free: The figures with the luck taken out, or None.
        luck_note: Why there is no `luck_free`.
        by_count: A row for each count that came up.
        normalised: In a counting task: 0 is flat basic strategy, and 1 the answer key.
        by_shoe: Each shoe's rounds and net, while that score is worked out.
    """

    rules: Rules
    seed: int
    rounds: int = 0
    played: int = 0
    shoes: int = 0
    interrupted: bool = False
    precision_reached: bool | None = None
    average_bet: float | None = None
    sd: float | None = None
    sd_se: float | None = None
    won: float | None = None
    pushed: float | None = None
    lost: float | None = None
    regret: float | None = None
    regret_se: float | None = None
    illegal_choices: int = 0
    verdict: str = "unknown"
    follows_results: bool = False
    raw: Figures = field(default_factory=Figures)
    luck_free: Figures | None = None
    luck_note: str = ""
    by_count: tuple[CountRow, ...] = ()
    normalised: float | None = None
    by_shoe: Any = field(default=None, compare=False)

    @property
    def bets_flat(self) -> bool:
        """Whether it bet the minimum on every round."""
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
