"""What `bj simulate` works out from a run, as JSON values. Bankrolls are in chips."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from bj_env.counting.system import ramp_of, ramp_text
from bj_env.rules import Rules

if TYPE_CHECKING:
    from bj_env.simulation import Result, SweepRow, Trips
    from bj_env.strategy.tables import Strategy
    from bj_env.table import Agent

Answers = dict[str, Any]

_FEWEST_SDS = 5  # in a bankroll, for the formulas to hold


def sweep_rows(swept: Sequence["SweepRow"], risk: float, rounds_per_hour: float) -> list[Answers]:
    return [
        {"row": number, **row.changes, **figures_of(row.result, risk, rounds_per_hour)}
        | {"differs_from": " ".join(str(other + 1) for other in row.differs_from)}
        for number, row in enumerate(swept, 1)
    ]


def figures_of(
    result: "Result", risk: float, rounds_per_hour: float, trips: "Trips | None" = None
) -> Answers:
    """The result's own, and the hours and risks that follow from them."""
    figures = result.as_dict() | _in_hours(result, rounds_per_hour)
    if result.ev is not None and result.sd:
        figures["risk"] = risk
        for each in filter(None, (figures, figures["raw"], figures["luck_free"])):
            each |= _risks(result, each["ev"], risk, trips)
    return figures


def answers(
    player: "Agent",
    result: "Result",
    counted: bool,
    spread: int | None,
    risk: float,
    rounds_per_hour: float,
    trips: "Trips | None",
) -> Answers:
    from bj_env.table.agent import learnt_luck_free
    from bj_env.table.strategy_agent import strategy_of

    figures, strategy = figures_of(result, risk, rounds_per_hour, trips), strategy_of(player)
    figures["learnt_luck_free"] = learnt_luck_free(player)
    if strategy is not None and strategy.spreads_bets:
        ramp = ramp_of(strategy.bets.clip(max=result.rules.widest_spread))
        figures |= {"ramp": ramp_text(ramp), "ramp_in_chips": ramp_text(ramp, result.rules.min_bet)}
        figures["ramp_notes"] = list(_ramp_notes(strategy, result.rules))
    if counted:
        figures["by_count"] = [dataclasses.asdict(row) for row in result.by_count]
    if spread is not None and result.sd:
        figures["ramps"] = _ramps(result, spread, risk, trips)
    return figures


def _in_hours(result: "Result", rounds_per_hour: float) -> Answers:
    chips = rounds_per_hour * result.rules.min_bet

    def times(figure: float | None, scale: float) -> float | None:
        return None if figure is None else figure * scale

    return {
        "rounds_per_hour": rounds_per_hour,
        "win_per_hour": times(result.ev, chips),
        "win_per_hour_margin": times(result.margins.get("ev"), chips),
        "sd_per_hour": times(result.sd, chips / rounds_per_hour**0.5),
        "n0_hours": times(result.n0, 1 / rounds_per_hour),
        "n0_hours_margin": times(result.margins.get("n0"), 1 / rounds_per_hour),
    }


def _risks(result: "Result", ev: float, risk: float, trips: "Trips | None") -> Answers:
    """The formulas are for bets that ignore past results, and need an EV that is known."""
    from bj_env.simulation import risk_of_ruin

    sd, has_formula = result.sd or 0, result.verdict != "unknown" and not result.follows_results
    wins = has_formula and result.verdict == "wins"
    figures: Answers = {"bankroll_needed": _needed(result.rules, ev, sd, risk) if wins else None}
    if trips is not None:
        bankroll = trips.bankroll
        figures["ruin"] = {
            "bankroll": bankroll * result.rules.min_bet,
            "ever": risk_of_ruin(ev, sd, bankroll) if has_formula else None,
            "trip_rounds": trips.rounds,
            "in_a_trip": risk_of_ruin(ev, sd, bankroll, trips.rounds) if has_formula else None,
            "trips": trips.trips,
            "ruined": trips.ruined,
            "simulated": trips.risk,
            "simulated_se": trips.risk_se,
            "simulated_interval": trips.risk_interval,
        }
    return figures


def _needed(rules: Rules, ev: float, sd: float, risk: float) -> float | None:
    from bj_env.simulation import bankroll_for_risk

    units = bankroll_for_risk(ev, sd, risk)
    return None if units is None or units < _FEWEST_SDS * sd else units * rules.min_bet


def _ramps(result: "Result", spread: int, risk: float, trips: "Trips | None") -> Answers:
    from bj_env.simulation import best_ramp

    fits = {"best_score": best_ramp(result.by_count, spread)}
    if trips is not None:
        fits["kelly"] = best_ramp(result.by_count, spread, trips.bankroll)
    # A ramp that is fitted to noise seems to win, so its bankroll waits for a sharp enough run.
    margin = spread * (result.margins.get("flat_ev") or float("inf"))
    return {
        name: {
            "spread": spread,
            "ramp": str(fit),
            "ramp_in_chips": ramp_text(fit.ramp, result.rules.min_bet),
            "ev": fit.ev,
            "sd": fit.sd,
            "score": fit.score,
            "bankroll_needed": _needed(result.rules, fit.ev, fit.sd, risk)
            if fit.ev > margin
            else None,
        }
        for name, fit in fits.items()
    }


def _ramp_notes(strategy: "Strategy", rules: Rules) -> Iterator[str]:
    """Signs that the bets were meant for another game."""
    from bj_env.table import Table
    from bj_env.table.strategy_agent import counts

    bets, widest = strategy.bets, rules.widest_spread
    if bets.max() > widest:
        yield f"Its top bet of {bets.max():,} minimums is cut to {widest:,} by max_bet."
    first = strategy.bet_at(counts(strategy, Table(rules).view()).to_bet)
    if first > bets[bets > 0].min(initial=first):
        yield f"It bets {first:,} on a fresh shoe. To fit a ramp to this game, add --spread."
