"""Fits ramps to a player and a bankroll, and plays each one, so that its figures are real."""

from collections.abc import Callable
from typing import NamedTuple

from bj_env.counting.system import Ramp, bets_by_count
from bj_env.players.player import ResolvedPlayer, of_strategy
from bj_env.simulation.ramps import best_ramp, ramps_by_scale
from bj_env.simulation.result import Result
from bj_env.simulation.risk import risk_of_ruin
from bj_env.simulation.runner import with_a_count
from bj_env.simulation.tally import hi_lo_count

_MOST_TRIES = 4


class Plan(NamedTuple):
    ramp: Ramp
    result: Result  # of playing it, on other shoes than it was fitted to


def with_ramp(player: ResolvedPlayer, ramp: Ramp) -> ResolvedPlayer:
    """With all its other habits. One that keeps no count bets by Hi-Lo's."""
    rules = player.rules
    bets = bets_by_count(ramp)
    if player.strategy is not None:
        return of_strategy(with_a_count(player.strategy, rules)._replace(bets=bets), rules)
    bettor = of_strategy(hi_lo_count(rules)._replace(bets=bets), rules)
    return ResolvedPlayer(
        rules=rules,
        choose_move=player.choose_move,
        choose_bet=bettor.choose_bet,
        counts_cards=True,
        illegal_refusal=player.illegal_refusal,
    )


def plans_for(
    found: Result,
    play: Callable[[Ramp], Result],
    spread: int,
    chip: int,
    bankroll: float | None,
    risk: float,
) -> dict[str, Plan | None]:
    """From a run by count. `for_bankroll` is None if `bankroll`, in minimum bets, is too small."""
    step = chip / found.rules.min_bet
    played = dict[Ramp, Plan]()

    def plan_of(ramp: Ramp) -> Plan:
        if ramp not in played:
            played[ramp] = Plan(ramp, play(ramp))
        return played[ramp]

    plans: dict[str, Plan | None] = {
        "best_score": plan_of(best_ramp(found.by_count, spread, step=step).ramp)
    }
    if bankroll is None:
        return plans
    plans["kelly"] = plan_of(best_ramp(found.by_count, spread, bankroll, step=step).ramp)
    plans["for_bankroll"] = None
    fits = ramps_by_scale(found.by_count, spread, step)
    doubt = 1.0
    for _ in range(_MOST_TRIES):
        safe = [fit for fit in fits if risk_of_ruin(doubt * fit.ev, fit.sd, bankroll) <= risk]
        if not safe:
            break
        fit = max(safe, key=lambda each: each.ev)
        result = plan_of(fit.ramp).result
        if result.verdict != "wins" or result.ev is None or not result.sd:
            break
        # A standard error to spare, so that the risk holds on other shoes too.
        cautious = result.ev - (result.ev_se or 0)
        if risk_of_ruin(cautious, result.sd, bankroll) <= risk:
            plans["for_bankroll"] = played[fit.ramp]
            break
        doubt = min(doubt, cautious / fit.ev * (fit.sd / result.sd) ** 2)
        fits = [each for each in fits if each.ramp != fit.ramp]
    return plans
