"""Has the planner study one seat or a sweep, and sends what it finds to the screen and to files."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from bj_agents.cli import simulate_json, simulate_report
from bj_agents.cli.output import files_come_next, progress_bar, remark, say, say_json
from bj_agents.seats import Request, Seat
from bj_agents.studies import Run, Study, study, sweep_of
from bj_env.errors import InputError
from bj_env.render import plots
from bj_env.simulation.logs import LogWriter, log_files
from bj_env.simulation.result import results_as_csv
from bj_env.simulation.sweeps import combinations
from bj_env.text.files import check_distinct, check_writable, write_atomically


@dataclasses.dataclass(frozen=True, kw_only=True)
class Outputs:
    as_json: bool
    details: bool
    hours: Sequence[float]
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

    def save_csv(self, rows: list[simulate_json.Json]) -> None:
        if self.csv is not None and rows:
            write_atomically(self.csv, results_as_csv(rows), overwrite=self.overwrite)


def run_one(
    name: str,
    seat: Seat,
    request: Request,
    run: Run,
    outputs: Outputs,
    trips: int,
    trip_rounds: int,
) -> bool:
    """Returns whether it was stopped early."""
    if outputs.save_plan and seat.plan is None:
        raise InputError("A plan needs a counting system. Add --agent hi-lo, or another.")
    if outputs.plot_bankroll and seat.bankroll is None:
        raise InputError("--plot-bankroll needs --bankroll.")
    if request.others == 0 < seat.others:
        remark("nobody deals to a lone player who does not bet, so this plan has one companion.")
    by_count = bool(outputs.by_count or request.spread or outputs.plot_edge)
    log = None if outputs.log is None else LogWriter(outputs.log, append=outputs.append)
    with progress_bar(name) as show:
        found = study(
            seat,
            request,
            run,
            by_count=by_count,
            log=log,
            trips=trips,
            trip_rounds=trip_rounds,
            progress=show,
        )
    result = found.own.earnings.result
    written = simulate_json.of_study(found, outputs.hours, by_count=by_count)
    with files_come_next():
        if outputs.as_json:
            say_json(written)
        elif found.ramps:
            simulate_report.say_recommendation(name, found, outputs.hours)
            _say_the_rest(name, found, outputs)
        else:
            simulate_report.say_answers(name, found, outputs.hours, by_count=by_count)
    pictures = outputs.plot_edge, outputs.plot_bankroll
    simulate_report.draw(name, result, found.trips, *pictures, overwrite=outputs.overwrite)
    outputs.save_csv([written])
    if outputs.save_plan and not found.interrupted:
        _save(found, outputs.save_plan, overwrite=outputs.overwrite)
    return found.interrupted


def _save(found: Study, path: str, *, overwrite: bool) -> None:
    chosen = found.chosen
    if chosen is None or chosen.plan is None:
        raise InputError(f"{path} was not written, since no ramp is safe for this bankroll.")
    chosen.plan.save(path, overwrite=overwrite)
    habit = f", {simulate_report.KINDS[chosen.kind]}" if found.shortfall else ""
    remark(f"saved {path}{habit}. To practise it: bj play --plan {path}")


def _say_the_rest(name: str, found: Study, outputs: Outputs) -> None:
    if outputs.details:
        say("", "The run that it was fitted to, at the player's own bets:")
        simulate_report.say_answers(name, found, outputs.hours, by_count=True)
    elif outputs.by_count:
        simulate_report.say_by_count(found.own.earnings.result)
    else:
        say("", "For other ramps and every figure, add --details.")


def run_sweep(
    title: str,
    values: Mapping[str, Sequence[object]],
    seated: Callable[[dict[str, Any]], Seat],
    request: Request,
    run: Run,
    outputs: Outputs,
) -> bool:
    """Returns whether it was stopped early."""
    varied = combinations(values)
    seats = list(map(seated, varied))
    with progress_bar("sweep") as show:
        swept = sweep_of(varied, seats, request, run, show)
    rows = [
        simulate_json.of_row(number, row, found, outputs.hours)
        for number, (row, found) in enumerate(swept, 1)
    ]
    with files_come_next():
        if outputs.as_json:
            say_json({"rows": rows})
        else:
            simulate_report.say_sweep(title, swept, run.seed)
    outputs.save_csv(rows)
    return len(swept) < len(varied) or swept[-1][1].interrupted
