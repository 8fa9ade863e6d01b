"""What a run found. Money is in minimum bets, and standard errors are clustered by shoe."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from bj_env.kernel.bulk import (
    FLAT_NET,
    ILLEGAL,
    LOST,
    NET,
    NET_SQUARED,
    PLAYED,
    ROUNDS,
    WAGERED,
    WON,
)
from bj_env.kernel.state import CHIP
from bj_env.rules import Rules
from bj_env.simulation.tally import BASIC_NET, BASIC_ROUNDS, GIVEN_UP, Tally
from bj_env.strategy import COUNTS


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
    by_count: tuple[CountRow, ...] = field(default=(), repr=False)

    @property
    def bets_flat(self) -> bool:
        return self.played == self.rounds and self.average_bet in (1, None)

    def as_dict(self) -> dict[str, Any]:
        """The single figures, as JSON values."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        del plain["by_count"]
        return plain | {"rules": self.rules.as_dict()}


def figures_of(tally: Tally, rules: Rules, *, graded: bool, counted: bool) -> dict[str, Any]:
    """The fields of a `Result` that follow from a tally."""
    sums, unit = tally.sums.tolist(), CHIP * rules.min_bet
    rounds, played = tally.rounds, int(sums[PLAYED])
    figures: dict[str, Any] = {"rounds": rounds, "played": played, "shoes": tally.shoes}
    figures["illegal_choices"] = int(sums[ILLEGAL])

    def report(name: str, value: float, gradient: dict[int, float]) -> None:
        figures[name], figures[f"{name}_se"] = value, tally.standard_error(gradient)

    def ratio(top: int, bottom: int, scale: float = 1) -> tuple[float, dict[int, float]]:
        value = scale * sums[top] / sums[bottom]
        return value, {top: scale / sums[bottom], bottom: -value / sums[bottom]}

    if not rounds:
        return figures
    ev, ev_slopes = ratio(NET, ROUNDS, 1 / unit)
    report("ev", ev, ev_slopes)
    report("ev_per_100", *ratio(NET, ROUNDS, 100 / unit))
    if played:
        report("ev_per_chip", *ratio(NET, WAGERED, 1 / CHIP))
        report("flat_ev", *ratio(FLAT_NET, PLAYED))
        figures["average_bet"] = sums[WAGERED] / (played * rules.min_bet)
        figures["won"], figures["lost"] = sums[WON] / played, sums[LOST] / played
        figures["pushed"] = (played - sums[WON] - sums[LOST]) / played

    square, square_slopes = ratio(NET_SQUARED, ROUNDS, 1 / unit**2)
    if (variance := square - ev**2) > 1e-12 * square:
        sd = math.sqrt(variance)
        sd_slopes = _combined(0.5 / sd, square_slopes, -ev / sd, ev_slopes)
        sharpe_slopes = _combined(1 / sd, ev_slopes, -ev / variance, sd_slopes)
        report("sd", sd, sd_slopes)
        report("score", 1e6 * ev * abs(ev) / variance, _combined(2e6 * abs(ev) / sd, sharpe_slopes))
        if ev > 0:
            report("n0", variance / ev**2, _combined(-2 * (sd / ev) ** 3, sharpe_slopes))
    elif rounds > 1:
        figures["sd"] = 0.0

    if sums[BASIC_ROUNDS]:
        basic, basic_slopes = ratio(BASIC_NET, BASIC_ROUNDS, 1 / unit)
        report("vs_basic", ev - basic, _combined(1, ev_slopes, -1, basic_slopes))
    if graded:
        report("given_up", *ratio(GIVEN_UP, ROUNDS))
    if counted:
        figures["by_count"] = count_rows(tally)
    return figures


def count_rows(tally: Tally) -> tuple[CountRow, ...]:
    rows, all_rounds = [], tally.by_count[:, 0].sum()
    for count, sums in zip(COUNTS.tolist(), tally.by_count.tolist(), strict=True):
        rounds, played, net, squares = sums
        edge, square = (net / played, squares / played) if played else (None, None)
        se = (
            math.sqrt(max(squares - net**2 / played, 0) / (played - 1) / played)
            if played > 1
            else None
        )
        if rounds:
            share = float(rounds / all_rounds)
            rows.append(CountRow(count, round(rounds), round(played), share, edge, se, square))
    return tuple(rows)


def _combined(
    weight: float,
    slopes: dict[int, float],
    other_weight: float = 0,
    others: dict[int, float] | None = None,
) -> dict[int, float]:
    others = others or {}
    return {c: weight * slopes.get(c, 0) + other_weight * others.get(c, 0) for c in slopes | others}
