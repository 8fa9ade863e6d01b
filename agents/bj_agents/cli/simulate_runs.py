"""What `bj simulate` plays: the player with its habits, one run with its ramps, or a sweep."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bj_agents.cli import simulate_answers, simulate_report
from bj_agents.cli.options import load_players
from bj_agents.cli.output import files_come_next, progress_bar, remark, say, say_json
from bj_agents.cli.simulate_answers import Answers, Asked
from bj_agents.loading import kind_of
from bj_agents.plans import LEAVE_MINUTES, Plan, plan_of_system, usual_pace
from bj_agents.scripted import Habits
from bj_env import simulation
from bj_env.counting import SYSTEMS, load_system
from bj_env.counting.system import bets_by_count, parse_count, ramp_of
from bj_env.errors import InputError
from bj_env.players.player import ResolvedPlayer
from bj_env.render import plots
from bj_env.rules import Rules
from bj_env.simulation.logs import log_files
from bj_env.simulation.recommending import with_ramp
from bj_env.simulation.result import results_as_csv
from bj_env.simulation.sweeps import combinations, compare
from bj_env.solver.indices import with_fewer_indices
from bj_env.text.files import check_distinct, check_writable, write_atomically


class Counter(NamedTuple):
    """What the options say of how the player plays."""

    habits: Habits
    leave_minutes: float | None
    best_indices: int | None
    splits_tens: bool
    asked: Asked
    loading: Mapping[str, Any]  # for `load_agent`

    def seated(
        self, name: str, rules: Rules | None, plan: Plan | None = None
    ) -> tuple[ResolvedPlayer, Plan | None]:
        """The player, and if it goes by a counting system, its plan."""
        if plan is not None:
            plan = dataclasses.replace(plan, system=self.habits.for_system(plan.system))
        elif kind_of(name) in (*SYSTEMS, "system"):
            plan = plan_of_system(self.habits.for_system(load_system(name)), rules or Rules())
        plan = plan and self._with_habits(plan)
        player = plan.player if plan else self._loaded(name, rules)
        self.asked.check(player.rules)
        return player, plan

    def _with_habits(self, plan: Plan) -> Plan:
        habits = self.habits
        asked = self.asked
        system = with_fewer_indices(
            plan.system, plan.rules, self.best_indices, splits_tens=self.splits_tens
        )
        counts = system.counts_in(plan.rules)
        bets = habits.bets_for(bets_by_count(system.ramp, counts), counts, plan.rules)
        two_hands = (
            plan.two_hands_from
            if habits.two_hands_from is None
            else parse_count(habits.two_hands_from)
        )
        leaves = plan.leave_below if habits.leave_below is None else parse_count(habits.leave_below)
        return dataclasses.replace(
            plan,
            system=dataclasses.replace(system, ramp=ramp_of(bets, counts)),
            leave_minutes=plan.leave_minutes if self.leave_minutes is None else self.leave_minutes,
            others=asked.others,
            rounds_per_hour=asked.pace,
            bankroll=asked.bankroll,
            risk=asked.risk,
            currency=asked.currency,
            two_hands_from=two_hands,
            leave_below=leaves,
        )

    def _loaded(self, name: str, rules: Rules | None) -> ResolvedPlayer:
        if kind_of(name) == "human":
            raise InputError("A person cannot be simulated. Try: bj benchmark human basic")
        if self.best_indices is not None or not self.splits_tens:
            raise InputError("Only a counting system has indices. Add --agent hi-lo, or another.")
        habits = dataclasses.asdict(self.habits)
        if self.habits.leave_below is not None:
            minutes = LEAVE_MINUTES if self.leave_minutes is None else self.leave_minutes
            pace = self.asked.pace or usual_pace(self.asked.others + 1)
            habits["leave_rounds"] = round(minutes * pace / 60)
        (player,), _ = load_players([name], rules, **habits, **self.loading)
        return player


@dataclasses.dataclass(frozen=True, kw_only=True)
class Outputs:
    as_json: bool
    details: bool
    by_count: bool
    plot_edge: str | None
    plot_bankroll: str | None
    csv: str | None
    log: str | None
    append: bool
    save_plan: str | None
    overwrite: bool

    def check(self, inputs: Iterable[str]) -> None:
        pictures = self.plot_edge, self.plot_bankroll
        check_distinct(self.csv, self.save_plan, *pictures, *log_files(self.log), inputs=inputs)
        for path in filter(None, pictures):
            plots.check_plot_path(path, overwrite=self.overwrite)
        for path in filter(None, (self.csv, self.save_plan)):
            check_writable(path, overwrite=self.overwrite)

    def save_csv(self, rows: list[Answers]) -> None:
        if self.csv is not None and rows:
            write_atomically(self.csv, results_as_csv(rows), overwrite=self.overwrite)


def run_one(
    name: str,
    player: ResolvedPlayer,
    plan: Plan | None,
    asked: Asked,
    run: Answers,
    trip: Answers,
    outputs: Outputs,
) -> bool:
    """Returns whether it was stopped early."""
    if outputs.save_plan and plan is None:
        raise InputError("A plan needs a counting system. Add --agent hi-lo, or another.")
    rules = player.rules
    counted = bool(outputs.by_count or asked.spread or outputs.plot_edge)
    writer = (
        None if outputs.log is None else simulation.LogWriter(outputs.log, append=outputs.append)
    )
    with progress_bar(name) as show:
        result = simulation.simulate(player, by_count=counted, progress=show, log=writer, **run)
    with progress_bar("playing each ramp") as show:
        fitted = simulate_answers.fit_ramps(player, result, asked, run | {"progress": show})
    best = fitted.recommended
    is_too_small = fitted.shortfall is not None
    trips = None
    if asked.bankroll is not None and not result.interrupted:
        tripper = with_ramp(player, best.ramp) if best else player
        with progress_bar("trips") as show:
            units = asked.bankroll / rules.min_bet
            trips = simulation.simulate_trips(tripper, bankroll=units, progress=show, **trip)
    figures = simulate_answers.answers(player, result, counted, asked, trips, fitted)
    interrupted = result.interrupted or bool(trips and trips.interrupted)

    # A player without a system of its own gets its ramp by Hi-Lo's count.
    shown = plan or Plan(rules=rules, system=load_system("hi-lo"), currency=asked.currency)
    if best is not None:
        shown = dataclasses.replace(shown, system=dataclasses.replace(shown.system, ramp=best.ramp))
    with files_come_next():
        if outputs.as_json:
            say_json(figures)
        elif fitted.ramps:
            simulate_report.say_recommendation(name, shown, plan is not None, figures, asked)
            _say_the_rest(name, result, figures, asked, outputs)
        else:
            simulate_report.say_answers(name, result, figures, asked)
    simulate_report.draw(
        name, result, trips, outputs.plot_edge, outputs.plot_bankroll, overwrite=outputs.overwrite
    )
    outputs.save_csv([figures])
    if outputs.save_plan and is_too_small:
        raise InputError(
            f"{outputs.save_plan} was not written, since no ramp is safe for this bankroll."
        )
    if outputs.save_plan and not interrupted:
        shown.save(outputs.save_plan, overwrite=outputs.overwrite)
        remark(f"saved {outputs.save_plan}. To practise it: bj play --plan {outputs.save_plan}")
    return interrupted


def _say_the_rest(
    name: str, result: simulation.Result, figures: Answers, asked: Asked, outputs: Outputs
) -> None:
    if outputs.details:
        say("", "The run that it was fitted to, at the player's own bets:")
        simulate_report.say_answers(name, result, figures, asked)
    elif outputs.by_count:
        simulate_report.say_by_count(result)
    else:
        say("", "For other ramps and every figure, add --details.")


def run_sweep(
    title: str,
    values: Mapping[str, Sequence[object]],
    seated: Callable[[dict[str, Any]], ResolvedPlayer],
    asked: Asked,
    run: Answers,
    outputs: Outputs,
) -> bool:
    """Returns whether it was stopped early."""
    varied = combinations(values)
    players = list(map(seated, varied))
    rows = []

    def play(row: int, seed: int, progress: Any) -> simulation.Result:
        own = run | {"seed": seed, "progress": progress}
        result, figures = simulate_answers.sweep_row(players[row], players[row].rules, asked, own)
        rows.append({"row": row + 1, **varied[row], **figures})
        return result

    with progress_bar("sweep") as show:
        swept = compare(varied, play, run["seed"], show)
    for row, each in zip(rows, swept, strict=False):
        row["differs_from"] = " ".join(str(other + 1) for other in each.differs_from)
    with files_come_next():
        if outputs.as_json:
            say_json({"rows": rows})
        else:
            simulate_report.say_sweep(title, swept, rows, asked, run["seed"])
    outputs.save_csv(rows)
    return len(swept) < len(varied) or swept[-1].result.interrupted
