"""What `bj simulate` works out from a run, as JSON values. Bankrolls are in chips."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bj_env import limits
from bj_env.counting.system import Ramp, check_fit_for_advice, ramp_as_typed, ramp_of, ramp_text
from bj_env.rules import Rules
from bj_env.strategy.arrays import NEVER
from bj_env.text.output import in_money
from bj_env.text.parsing import parse_money, parse_whole

if TYPE_CHECKING:
    from bj_env.players.player import ResolvedPlayer
    from bj_env.simulation import Result, Trips
    from bj_env.simulation.recommending import PlayedRamp, Shortfall
    from bj_env.strategy.arrays import Strategy

Answers = dict[str, Any]

_USUAL_CHIPS = (100, 25, 5, 1)
_OF_A_PLAN = (
    *("ev", "sd", "score", "margins", "win_per_hour", "win_per_hour_margin", "after_hours"),
    *("bankroll_needed", "risk_of_ruin", "rounds_per_hour"),
)
_FEWEST_SDS = 5  # in a bankroll, for the formulas to hold


@dataclasses.dataclass(frozen=True, kw_only=True)
class Asked:
    spread: int | None
    chip: int | None
    bankroll: float | None
    risk: float
    pace: float | None  # rounds an hour, if they were given
    others: int
    hours: Sequence[float]
    currency: str

    def check(self, rules: Rules) -> None:
        parse_whole(
            self.spread or 1, "--spread, within the table's limits,", 1, rules.widest_spread
        )
        parse_money(self.bankroll or rules.min_bet, "--bankroll", rules.min_bet, limits.CHIPS)

    def pace_of(self, result: "Result") -> float:
        """By default it follows the hands in play. Where all sit out, a stand-in plays."""
        from bj_agents.plans import usual_pace

        own = sum(row.hands * row.played for row in result.by_count) / max(result.rounds, 1)
        own = own if result.by_count else 1
        if not self.others and result.by_count:
            own += 1 - result.played / max(result.rounds, 1)
        return self.pace or usual_pace(self.others + own)

    def money(self, amount: str) -> str:
        """An amount of chips, as the user would write it."""
        if not self.currency:
            return f"{amount} chips"
        return re.sub(r"[0-9][0-9,.]*", lambda found: in_money(found[0], self.currency), amount)


class Fitted(NamedTuple):
    """The ramps that were fitted, by their aims. `for_bankroll` is None if it is too small."""

    ramps: "dict[str, PlayedRamp | None]"
    shortfall: "Shortfall | None" = None

    @property
    def recommended(self) -> "PlayedRamp | None":
        return self.ramps.get("for_bankroll", self.ramps.get("best_score"))


def fit_ramps(player: "ResolvedPlayer", found: "Result", asked: Asked, run: Answers) -> Fitted:
    from bj_env.simulation import simulate
    from bj_env.simulation.recommending import Recommender, with_ramp

    if asked.spread is None or not found.sd or found.interrupted:
        return Fitted({})
    if player.strategy is not None:
        check_fit_for_advice(player.strategy)
    rules = found.rules
    run = run | {"seed": (found.seed + 2**64) % (limits.SEED + 1)}

    def play(ramp: Ramp) -> "Result":
        result = simulate(with_ramp(player, ramp), rules, **run)
        if result.interrupted:
            raise KeyboardInterrupt
        return result

    chip = asked.chip or next(size for size in _USUAL_CHIPS if rules.min_bet % size == 0)
    recommender = Recommender(found, play, asked.spread, chip)
    if asked.bankroll is None:
        return Fitted({"best_score": recommender.for_score()})
    bankroll = asked.bankroll / rules.min_bet
    safe = recommender.for_risk(bankroll, asked.risk)
    ramps = {
        "best_score": recommender.for_score(),
        "kelly": recommender.for_growth(bankroll),
        "for_bankroll": safe,
    }
    return Fitted(ramps, None if safe else recommender.shortfall(bankroll, asked.risk))


def sweep_row(
    player: "ResolvedPlayer", rules: Rules, asked: Asked, run: Answers
) -> "tuple[Result, Answers]":
    """With a spread, it is of the ramp for the bankroll, or else of that with the best SCORE."""
    from bj_env.simulation import simulate

    result = simulate(player, rules, by_count=bool(asked.spread), **run)
    fitted = fit_ramps(player, result, asked, run)
    if plan := fitted.recommended or fitted.ramps.get("best_score"):
        return plan.result, figures_of(plan.result, asked) | _plan(plan, asked)
    return result, figures_of(result, asked)


def figures_of(result: "Result", asked: Asked, trips: "Trips | None" = None) -> Answers:
    """The result's own, and the hours and risks that follow from them."""
    figures = result.as_dict() | _in_hours(result, asked)
    if result.ev is not None and result.sd:
        figures["risk"] = asked.risk
        for each in filter(None, (figures, figures["raw"], figures["luck_free"])):
            each |= _risks(result, each["ev"], asked, trips)
    return figures


def answers(
    player: "ResolvedPlayer",
    result: "Result",
    counted: bool,
    asked: Asked,
    trips: "Trips | None",
    fitted: Fitted,
) -> Answers:

    figures = figures_of(result, asked, None if fitted.recommended else trips)
    if fitted.recommended and trips:  # they played that ramp
        figures["ruin"] = figures_of(fitted.recommended.result, asked, trips)["ruin"]
    strategy = player.strategy
    figures["learnt_luck_free"] = player.learnt_luck_free
    if strategy is not None and strategy.spreads_bets:
        ramp = ramp_of(strategy.bets.clip(max=_top_bet(result.rules)), strategy.counts)
        figures |= _ramp(ramp, result.rules, asked)
        figures["ramp_notes"] = list(_ramp_notes(strategy, result.rules))
    if counted:
        figures["by_count"] = [dataclasses.asdict(row) for row in result.by_count]
    if strategy is not None and strategy.leaves_below > -NEVER:
        figures["leave_minutes"] = strategy.leave_rounds * 60 / figures["rounds_per_hour"]
    if fitted.ramps:
        figures["ramps"] = {
            name: plan and _plan(plan, asked) for name, plan in fitted.ramps.items()
        }
        figures["recommended"] = fitted.recommended and _plan(fitted.recommended, asked)
    if fitted.shortfall is not None:
        needed, sitting_out = fitted.shortfall
        figures["what_would_do"] = {
            "bankroll": needed and _rounded_up(needed * result.rules.min_bet),
            "sitting_out": sitting_out and _plan(sitting_out, asked),
        }
    return figures


def _rounded_up(chips: float) -> float:
    """To two figures."""
    unit = 10.0 ** max(math.floor(math.log10(chips)) - 1, 0)
    return math.ceil(chips / unit) * unit


def _ramp(ramp: Ramp, rules: Rules, asked: Asked) -> Answers:
    """Either means the same as `--ramp`."""
    return {
        "ramp": ramp_text(ramp),
        "ramp_in_chips": ramp_as_typed(ramp, rules.min_bet, asked.currency),
    }


def _in_hours(result: "Result", asked: Asked) -> Answers:
    from bj_env.simulation.risk import outlook

    rounds_per_hour = asked.pace_of(result)
    unit = result.rules.min_bet
    after = []
    chips = rounds_per_hour * unit
    is_known = result.margins.get("sd") and result.margins.get("ev") and not result.follows_results
    if result.ev is not None and result.sd and is_known:
        for hours in asked.hours:
            behind, low, high = outlook(
                result.ev, result.ev_se or 0, result.sd, hours * rounds_per_hour
            )
            after.append({"hours": hours, "behind": behind, "low": low * unit, "high": high * unit})

    def times(figure: float | None, scale: float) -> float | None:
        return None if figure is None else figure * scale

    return {
        "rounds_per_hour": rounds_per_hour,
        "win_per_hour": times(result.ev, chips),
        "win_per_hour_margin": times(result.margins.get("ev"), chips),
        "sd_per_hour": times(result.sd, chips / rounds_per_hour**0.5),
        "n0_hours": times(result.n0, 1 / rounds_per_hour),
        "n0_hours_margin": times(result.margins.get("n0"), 1 / rounds_per_hour),
        "after_hours": after,
    }


def _risks(result: "Result", ev: float, asked: Asked, trips: "Trips | None") -> Answers:
    """The formulas are for bets that ignore past results, and need an EV that is known."""
    from bj_env.simulation import risk_of_ruin

    sd = result.sd or 0
    has_formula = result.verdict != "unknown" and not result.follows_results
    wins = has_formula and result.verdict == "wins"
    figures: Answers = {
        "bankroll_needed": _needed(result.rules, ev, sd, asked.risk) if wins else None
    }
    if asked.bankroll is not None:
        units = asked.bankroll / result.rules.min_bet
        figures["risk_of_ruin"] = risk_of_ruin(ev, sd, units) if has_formula else None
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


def _plan(plan: "PlayedRamp", asked: Asked) -> Answers:
    figures = figures_of(plan.result, asked)
    return {
        "spread": asked.spread,
        **_ramp(plan.ramp, plan.result.rules, asked),
        **{key: figures.get(key) for key in _OF_A_PLAN},
    }


def _top_bet(rules: Rules) -> float:
    return (rules.max_bet or limits.BET) / rules.min_bet


def _ramp_notes(strategy: "Strategy", rules: Rules) -> Iterator[str]:
    """Signs that the bets were meant for another game."""
    from bj_env.game.strategy_agent import counts
    from bj_env.table import Table

    bets = strategy.bets
    widest = _top_bet(rules)
    if bets.max() > widest:
        yield f"Its top bet of {bets.max():,g} minimums is cut to {widest:,g} by max_bet."
    first = strategy.bet_at(counts(strategy, Table(rules).view()).to_bet)
    if first > bets[bets > 0].min(initial=first):
        yield f"It bets {first:,g} on a fresh shoe. To fit a ramp to this game, add --spread."
