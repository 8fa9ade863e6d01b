"""Who is simulated: a player with its habits, its company and its bankroll."""

import dataclasses
import re
from dataclasses import dataclass, field
from typing import Any

from bj_agents.forecasts import RISK, Earnings
from bj_agents.loading import kind_of, load_in_one_game
from bj_agents.plans import LEAVE_MINUTES, Plan, load_plan, plan_of_system, rounds_missed
from bj_agents.scripted import Habits
from bj_env import limits
from bj_env.counting import SYSTEMS, CountingSystem, load_system
from bj_env.counting.system import Ramp, bets_by_count, ramp_of
from bj_env.errors import InputError
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.simulation import Result
from bj_env.simulation.recommending import with_ramp
from bj_env.solver.indices import with_fewer_indices
from bj_env.text.files import StrPath
from bj_env.text.parsing import parse_money, parse_whole


def parse_spread(spread: object, name: str) -> int:
    top = re.sub(r"^1 ?(?:[-–:]|to) ?", "", str(spread).strip())
    return parse_whole(top, f"{name}, in minimum bets, such as 12 or 1-12,", 1, 10_000)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is asked of the planner, as in `make_plan`. None leaves a plan's setting as it is."""

    habits: Habits = field(default_factory=Habits)
    leave_minutes: float | None = None
    indices: int | None = None
    splits_tens: bool = True
    others: int | None = None
    rounds_per_hour: float | None = None
    bankroll: float | None = None
    risk: float | None = None
    currency: str = ""
    spread: int | None = None
    chip: int | None = None


@dataclass(frozen=True, kw_only=True)
class Seat:
    """A player at a table. It has a `plan` if it goes by a counting system."""

    player: ResolvedPlayer
    plan: Plan | None
    others: int
    rounds_per_hour: float | None
    bankroll: float | None
    risk: float
    currency: str

    @classmethod
    def of_plan(cls, plan: Plan) -> "Seat":
        return cls(
            player=plan.player,
            plan=plan,
            others=plan.others,
            rounds_per_hour=plan.rounds_per_hour,
            bankroll=plan.bankroll,
            risk=plan.risk,
            currency=plan.currency,
        )

    @property
    def rules(self) -> Rules:
        return self.player.rules

    def betting(self, ramp: Ramp) -> "Seat":
        if self.plan is None:
            return dataclasses.replace(self, player=with_ramp(self.player, ramp))
        system = dataclasses.replace(self.plan.system, ramp=ramp)
        return Seat.of_plan(dataclasses.replace(self.plan, system=system))

    def earnings(self, result: Result) -> Earnings:
        return Earnings(
            result=result,
            others=self.others,
            given_pace=self.rounds_per_hour,
            bankroll=self.bankroll,
            accepted_risk=self.risk,
        )


def seat_of(
    who: Plan | CountingSystem | StrPath, rules: Rules | None, request: Request, **loading: Any
) -> Seat:
    """`loading` is for `load_agent`, which finds any player that has no counting system."""
    if isinstance(who, Plan):
        if rules not in (None, who.rules):
            raise InputError("A plan settles its rules. Give None for them.")
        seat = _counter(who, request)
    elif isinstance(who, CountingSystem) or kind_of(who) in (*SYSTEMS, "system"):
        system = who if isinstance(who, CountingSystem) else load_system(who)
        seat = _counter(
            plan_of_system(request.habits.for_system(system), rules or Rules()), request
        )
    elif kind_of(who) == "plan" and rules in (None, (stored := load_plan(who)).rules):
        seat = _counter(stored, request)
    else:
        seat = _other_player(who, rules, request, loading)
    table = seat.rules
    parse_whole(request.spread or 1, "--spread, within the table's limits,", 1, table.widest_spread)
    parse_money(seat.bankroll or table.min_bet, "--bankroll", table.min_bet, limits.CHIPS)
    return seat


def with_habits(plan: Plan, habits: Habits) -> Plan:
    system = habits.for_system(plan.system)
    counts = system.counts_in(plan.rules)
    bets = habits.bets_for(bets_by_count(system.ramp, counts), counts, plan.rules)
    return _changed(
        plan,
        system=dataclasses.replace(system, ramp=ramp_of(bets, counts)),
        two_hands_from=habits.two_hands_count,
        leave_below=habits.leaving_count,
    )


def _changed(plan: Plan, **settings: Any) -> Plan:
    given = {key: value for key, value in settings.items() if value is not None}
    return dataclasses.replace(plan, **given)


def _counter(plan: Plan, request: Request) -> Seat:
    system = with_fewer_indices(
        request.habits.for_system(plan.system),
        plan.rules,
        request.indices,
        splits_tens=request.splits_tens,
    )
    plan = _changed(
        with_habits(dataclasses.replace(plan, system=system), request.habits),
        leave_minutes=request.leave_minutes,
        others=request.others,
        rounds_per_hour=request.rounds_per_hour,
        bankroll=request.bankroll,
        risk=request.risk,
        currency=plan.currency or request.currency,
    )
    return Seat.of_plan(plan)


def _other_player(
    name: StrPath, rules: Rules | None, request: Request, loading: dict[str, Any]
) -> Seat:
    if kind_of(name) == "human":
        raise InputError("A person cannot be simulated. Try: bj benchmark human basic")
    if request.indices is not None or not request.splits_tens:
        raise InputError("Only a counting system has indices. Add --agent hi-lo, or another.")
    (player,), _ = load_in_one_game([name], rules, **dataclasses.asdict(request.habits), **loading)
    others = max(request.others or 0, player.fewest_others)
    if request.habits.leave_below is not None:
        minutes = LEAVE_MINUTES if request.leave_minutes is None else request.leave_minutes
        walking = Habits(leave_rounds=rounds_missed(minutes, request.rounds_per_hour, others))
        player = walking.for_player(player, is_a_system=False)
    return Seat(
        player=player,
        plan=None,
        others=others,
        rounds_per_hour=request.rounds_per_hour,
        bankroll=request.bankroll,
        risk=request.risk or RISK,
        currency=request.currency,
    )
