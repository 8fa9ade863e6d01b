"""Fits ramps to a player and a bankroll, and plays each one, so that its figures are real."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from bj_env.counting.system import Ramp, bets_by_count
from bj_env.players.player import ResolvedPlayer, of_strategy
from bj_env.simulation.ramps import FittedRamp, best_ramp, ramps_by_scale
from bj_env.simulation.result import CountRow, Result
from bj_env.simulation.risk import bankroll_for_risk, risk_of_ruin
from bj_env.simulation.runner import with_a_count
from bj_env.simulation.tally import hi_lo_count

_MOST_TRIES = 4
_TO_SPARE = 1.1  # so that a run on other shoes finds that bankroll enough too


class PlayedRamp(NamedTuple):
    ramp: Ramp
    result: Result  # of playing it, on other shoes than it was fitted to


def with_ramp(player: ResolvedPlayer, ramp: Ramp) -> ResolvedPlayer:
    """With all its other habits. One that keeps no count bets by Hi-Lo's."""
    rules = player.rules
    own = player.strategy
    counting = hi_lo_count(rules) if own is None else with_a_count(own, rules)
    bettor = of_strategy(counting._replace(bets=bets_by_count(ramp, counting.counts)), rules)
    if own is not None:
        return bettor
    return ResolvedPlayer(
        rules=rules,
        choose_move=player.choose_move,
        choose_bet=bettor.choose_bet,
        counts_cards=True,
        illegal_refusal=player.illegal_refusal,
    )


def first_winning_count(rows: Sequence[CountRow]) -> int | None:
    """The lowest at which the player was shown to have the edge."""
    winning = (row.count for row in rows if row.margin and (row.edge or 0) > row.margin)
    return min(winning, default=None)


class Recommender:
    """From a run by count. `play` gives a ramp's result, and `chip` is the step of its bets."""

    def __init__(
        self, found: Result, play: Callable[[Ramp], Result], spread: int, chip: int
    ) -> None:
        self._rows = found.by_count
        self._spread = spread
        self._step = chip / found.rules.min_bet
        self._played = cache(lambda ramp: PlayedRamp(ramp, play(ramp)))

    def for_score(self) -> PlayedRamp:
        return self._unless_it_loses(best_ramp(self._rows, self._spread, step=self._step))

    def for_growth(self, bankroll: float) -> PlayedRamp:
        return self._unless_it_loses(best_ramp(self._rows, self._spread, bankroll, step=self._step))

    def for_risk(
        self, bankroll: float, risk: float, *, sits_out: bool = False
    ) -> PlayedRamp | None:
        """The one that wins most. None if the bankroll, in minimum bets, is too small.

        With `sits_out`, it bets only from the first count that wins.
        """
        rows = self._rows
        if sits_out:
            lowest = first_winning_count(rows)
            if lowest is None:
                return None
            rows = tuple(row if row.count >= lowest else replace(row, played=0) for row in rows)
        return self._safe_among(self._fits(rows), bankroll, risk)

    def _unless_it_loses(self, fit: FittedRamp) -> PlayedRamp:
        """A ramp may win only on the shoes that it was fitted to. Then the minimum is best."""
        played = self._played(fit.ramp)
        if (played.result.ev or 0) > 0:
            return played
        return self._played(self._fits(self._rows)[0].ramp)

    def _fits(self, rows: Sequence[CountRow]) -> list[FittedRamp]:
        return ramps_by_scale(rows, self._spread, self._step)

    def least_bankroll(self, risk: float) -> tuple[float, PlayedRamp] | None:
        """In minimum bets, with the ramp that needs it. None if no ramp wins."""
        winners = [fit for fit in self._fits(self._rows) if fit.ev > 0]
        if not winners:
            return None
        fit = min(winners, key=lambda each: each.sd**2 / each.ev)
        result = self._played(fit.ramp).result
        if result.verdict != "wins" or not result.sd:
            return None
        needs = (
            bankroll_for_risk(fit.ev, fit.sd, risk),
            bankroll_for_risk(_cautious_ev(result), result.sd, risk),
        )
        return _TO_SPARE * max(each or 0 for each in needs), self._played(fit.ramp)

    def _safe_among(
        self, fits: list[FittedRamp], bankroll: float, risk: float
    ) -> PlayedRamp | None:
        doubt = 1.0
        for _ in range(_MOST_TRIES):
            safe = [fit for fit in fits if risk_of_ruin(doubt * fit.ev, fit.sd, bankroll) <= risk]
            if not safe:
                break
            fit = max(safe, key=lambda each: each.ev)
            played = self._played(fit.ramp)
            result = played.result
            if result.verdict != "wins" or not result.sd:
                break
            if risk_of_ruin(_cautious_ev(result), result.sd, bankroll) <= risk:
                return played
            doubt = min(doubt, _cautious_ev(result) / fit.ev * (fit.sd / result.sd) ** 2)
            fits = [each for each in fits if each.ramp != fit.ramp]
        return None


def _cautious_ev(result: Result) -> float:
    """With a standard error to spare, so that a risk holds on other shoes too."""
    return (result.ev or 0) - (result.ev_se or 0)
