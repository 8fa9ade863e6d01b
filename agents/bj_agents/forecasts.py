"""What a run means at a real table: hours, chips and the risk of ruin."""

from dataclasses import dataclass
from typing import NamedTuple

from bj_env.simulation import Result, bankroll_for_risk, risk_of_ruin
from bj_env.simulation.risk import outlook

RISK = 0.05
# Hands that a dealer gets through in an hour, with his own. It fits the rounds an hour that Kilby,
# Fox and Lucas give for one to seven players, in Casino Operations Management.
_HANDS_AN_HOUR = 420
_FEWEST_SDS = 5  # in a bankroll, for the formulas to hold


def usual_pace(seats: float) -> float:
    """Rounds an hour, with so many hands in play."""
    return float(round(_HANDS_AN_HOUR / (seats + 1)))


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """What a plan earns and risks, in chips.

    Attributes:
        win_per_hour: The mean win of an hour.
        margin: Half its 95% interval, or None if the run was too short for one.
        rounds_per_hour: With those that are sat out, or spent walking to a new shoe.
        sd: The standard deviation of one such round.
        risk: Of ever losing the plan's bankroll. None without a bankroll, or if the run could not
            tell whether the plan wins.
        bankroll_needed: For the risk that the plan accepts. None unless it was shown to win.
        rounds: How many were simulated.
    """

    win_per_hour: float
    margin: float | None = None
    rounds_per_hour: float
    sd: float
    risk: float | None = None
    bankroll_needed: float | None = None
    rounds: int


class Outlook(NamedTuple):
    """After so many hours: the chance of being behind, and the middle 95% of results, in chips."""

    hours: float
    behind: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Earnings:
    """A run of any player, in hours and chips. A figure that it leaves undefined is None."""

    result: Result
    others: int
    given_pace: float | None
    bankroll: float | None
    accepted_risk: float

    @property
    def rounds_per_hour(self) -> float:
        """By default it follows the hands in play. Where all sit out, a stand-in plays."""
        result = self.result
        own = 1.0
        if result.by_count:
            own = sum(row.hands * row.played for row in result.by_count) / max(result.rounds, 1)
            if not self.others:
                own += 1 - result.played / max(result.rounds, 1)
        return self.given_pace or usual_pace(self.others + own)

    @property
    def win_per_hour(self) -> float | None:
        return _times(self.result.ev, self._chips_an_hour)

    @property
    def margin(self) -> float | None:
        return _times(self.result.margins.get("ev"), self._chips_an_hour)

    @property
    def sd_per_hour(self) -> float | None:
        return _times(self.result.sd, self._chips_an_hour / self.rounds_per_hour**0.5)

    @property
    def n0_hours(self) -> float | None:
        return _times(self.result.n0, 1 / self.rounds_per_hour)

    @property
    def n0_hours_margin(self) -> float | None:
        return _times(self.result.margins.get("n0"), 1 / self.rounds_per_hour)

    @property
    def risk(self) -> float | None:
        return self.risk_at(self.result.ev)

    @property
    def bankroll_needed(self) -> float | None:
        return self.bankroll_needed_at(self.result.ev)

    @property
    def forecast(self) -> Forecast:
        return Forecast(
            win_per_hour=self.win_per_hour or 0.0,
            margin=self.margin,
            rounds_per_hour=self.rounds_per_hour,
            sd=(self.result.sd or 0.0) * self.result.rules.min_bet,
            risk=self.risk,
            bankroll_needed=self.bankroll_needed,
            rounds=self.result.rounds,
        )

    def risk_at(self, ev: float | None, rounds: int | None = None) -> float | None:
        """Of losing the bankroll, ever or within `rounds`, by one of the run's estimates of EV."""
        result = self.result
        if ev is None or not result.sd or self.bankroll is None or not self._fits_the_formulas:
            return None
        return risk_of_ruin(ev, result.sd, self.bankroll / result.rules.min_bet, rounds)

    def bankroll_needed_at(self, ev: float | None) -> float | None:
        result = self.result
        if ev is None or not result.sd or not self._fits_the_formulas or result.verdict != "wins":
            return None
        units = bankroll_for_risk(ev, result.sd, self.accepted_risk)
        if units is None or units < _FEWEST_SDS * result.sd:
            return None
        return units * result.rules.min_bet

    def after(self, hours: float) -> Outlook | None:
        result = self.result
        has_intervals = result.margins.get("sd") and result.margins.get("ev")
        if result.ev is None or not result.sd or not has_intervals or result.follows_results:
            return None
        rounds = hours * self.rounds_per_hour
        behind, low, high = outlook(result.ev, result.ev_se or 0, result.sd, rounds)
        return Outlook(hours, behind, low * result.rules.min_bet, high * result.rules.min_bet)

    @property
    def _chips_an_hour(self) -> float:
        return self.rounds_per_hour * self.result.rules.min_bet

    @property
    def _fits_the_formulas(self) -> bool:
        """They are for bets that ignore past results, and need an EV that is known."""
        return self.result.verdict != "unknown" and not self.result.follows_results


def _times(figure: float | None, scale: float) -> float | None:
    return None if figure is None else figure * scale
