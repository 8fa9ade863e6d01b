"""What a run found. Money is in minimum bets, and standard errors are clustered by shoe."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from bj_env.rules import Rules

Margins = dict[str, float | None]  # by figure: half its 95% interval, or None if that is withheld


@dataclass(frozen=True, slots=True)
class CountRow:
    """The rounds bet at one count. `edge` is per chip bet, and None if all were sat out."""

    count: int
    rounds: int
    played: int
    frequency: float
    edge: float | None
    edge_se: float | None
    mean_square: float | None
    luck_free_edge: float | None = None
    luck_free_edge_se: float | None = None
    margin: float | None = None  # half the 95% interval of `best_edge`

    @property
    def best_edge(self) -> float | None:
        return self.edge if self.luck_free_edge is None else self.luck_free_edge


@dataclass(frozen=True, kw_only=True)
class LuckFree:
    """A run's figures with the luck of the cards taken out: the same on average, and far sharper.

    SCORE and N0 still use the SD of the real chips.
    """

    ev: float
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
    margins: Margins = field(default_factory=dict, hash=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a run found, in minimum bets. A figure that it leaves undefined is None."""

    rules: Rules
    seed: int
    rounds: int  # with those sat out
    played: int
    shoes: int
    interrupted: bool = False
    ev: float | None = None  # per round
    ev_se: float | None = None
    ev_per_100: float | None = None
    ev_per_100_se: float | None = None
    ev_per_chip: float | None = None  # of first bets
    ev_per_chip_se: float | None = None
    flat_ev: float | None = None  # the same play at a flat bet, per round played
    flat_ev_se: float | None = None
    average_bet: float | None = None
    sd: float | None = None
    sd_se: float | None = None
    score: float | None = None
    score_se: float | None = None
    n0: float | None = None
    n0_se: float | None = None
    won: float | None = None  # shares of the rounds played
    pushed: float | None = None
    lost: float | None = None
    vs_basic: float | None = None  # per round, on the same cards, in a paired run
    vs_basic_se: float | None = None
    given_up: float | None = None  # per round, in a graded run
    given_up_se: float | None = None
    illegal_choices: int = 0  # answers for which the env's fallback stood in
    luck_free: LuckFree | None = None
    luck_note: str = ""  # why there is no `luck_free`
    verdict: str = "unknown"  # or "wins" or "loses", in the long run
    follows_results: bool = False  # whether its bets rise and fall with its wins and losses
    margins: Margins = field(default_factory=dict, hash=False, repr=False)
    by_count: tuple[CountRow, ...] = field(default=(), repr=False)

    @property
    def bets_flat(self) -> bool:
        return self.played == self.rounds and self.average_bet in (1, None)

    @property
    def best(self) -> "Result | LuckFree":
        """The sharper of the two sets of figures."""
        return self.luck_free or self

    def as_dict(self) -> dict[str, Any]:
        """The single figures, as JSON values."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        del plain["by_count"]
        luck_free = self.luck_free and asdict(self.luck_free)
        return plain | {"rules": self.rules.as_dict(), "luck_free": luck_free}
