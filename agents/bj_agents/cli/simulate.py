import math
from typing import Annotated, Any

import typer

from bj_agents.cli.options import (
    AllowCode,
    Append,
    Changes,
    DeckEstimate,
    Fallback,
    Force,
    Json,
    Log,
    Masked,
    NoSplitTens,
    PlanFile,
    Probabilities,
    Raw,
    Rounding,
    RulesName,
    Seed,
    Text,
    Texts,
    Whole,
    Workers,
    chosen_rules,
    flag,
    given_plan,
    named_rules,
    number_option,
    option,
    whole_option,
)
from bj_agents.cli.output import INTERRUPTED, remark
from bj_env import limits
from bj_env.errors import InputError
from bj_env.rules.fields import PARSERS
from bj_env.text.parsing import (
    currency_in,
    parse_money,
    parse_number,
    parse_seed,
    split_list,
)
from bj_env.text.settings import by_known_key, split_assignment

GROUPS = {
    "The game and the player": "--rules --set --others --agent --plan",
    "A counter's habits": "--ramp --sit-out-below --two-hands-from --leave-below --leave-minutes "
    "--deck-estimate --rounding --ace-side-count --indices --no-split-tens",
    "A plan": "--save-plan --spread --chip --bankroll --risk --rounds-per-hour --hours "
    "--trips --trip-rounds --vary",
    "The run": "--rounds --shoes --precision --raw --seed --workers --scheduler",
    "Output": (
        "--details --by-count --plot-edge --plot-bankroll --csv --log --append --json --force"
    ),
}
_NOT_RULES = {"preset": "rules", "rules": "rules", "system": "agent", "agent": "agent"}


def _spread(text: str, name: str) -> int:
    from bj_agents.seats import parse_spread

    return parse_spread(text, name)


def simulate(
    agent: Annotated[
        Text, option("--agent", "AGENT", "See bj benchmark --help.  [default: basic]")
    ] = None,
    plan_file: PlanFile = None,
    save_plan: Annotated[
        Text, option("--save-plan", "FILE", "Write the table, the system and its bets.")
    ] = None,
    best: Annotated[
        Whole, whole_option("--indices", "Play only the N that are worth most.", 0)
    ] = None,
    no_split_tens: NoSplitTens = False,
    details: Annotated[
        bool, flag("--details", "With --spread, add every figure and ramp.")
    ] = False,
    rounds: Annotated[Whole, whole_option("--rounds", "[default: 1e7]")] = None,
    shoes: Annotated[Whole, whole_option("--shoes", "Play whole shoes instead.")] = None,
    precision: Annotated[
        Text, option("--precision", "SHARE", "Play until the EV is known to this: 0.01%.")
    ] = None,
    raw: Raw = False,
    others: Annotated[
        Whole, whole_option("--others", "Basic players in the earlier seats.", 0, limits.SEATS - 1)
    ] = None,
    ramp: Annotated[
        Text, option("--ramp", "COUNT:BET,...", "A counter's bets: 0:1,2:4 or 0:$25,2:$100.")
    ] = None,
    sit_out: Annotated[Text, option("--sit-out-below", "COUNT", "Watch the worse counts.")] = None,
    two_hands: Annotated[
        Text, option("--two-hands-from", "COUNT", "Play two hands, each at the ramp's bet.")
    ] = None,
    leave: Annotated[Text, option("--leave-below", "COUNT", "Walk to a new shoe.")] = None,
    walk: Annotated[
        float | None, number_option("--leave-minutes", "The time that takes.  [default: 6]", 0, 600)
    ] = None,
    deck_estimate: DeckEstimate = None,
    rounding: Rounding = None,
    aces: Annotated[
        Text, option("--ace-side-count", "POINTS", "For betting, per ace above its share.")
    ] = None,
    pace: Annotated[
        float | None,
        number_option("--rounds-per-hour", "[default: by the hands in play]", 1, 100_000),
    ] = None,
    by_count: Annotated[bool, flag("--by-count", "Add frequency and edge by count.")] = False,
    spread: Annotated[
        Whole, option("--spread", "N|1-N", "Fit the best ramp from 1 to N.", _spread)
    ] = None,
    chip: Annotated[Text, option("--chip", "N", "The smallest, for fitted bets.")] = None,
    bankroll: Annotated[
        Text, option("--bankroll", "CHIPS", "Add its risk, and with --spread, its ramp.")
    ] = None,
    hours: Annotated[
        str, option("--hours", "A,B,...", "Give the range of results.")
    ] = "10,100,1000",
    risk: Annotated[
        float | None,
        number_option("--risk", "Of ruin, to plan for.  [default: 5%]", 1e-12, 1, metavar="SHARE"),
    ] = None,
    trips: Annotated[
        int, whole_option("--trips", "Simulated with --bankroll.", high=limits.TRIPS)
    ] = 1000,
    trip_rounds: Annotated[
        int, whole_option("--trip-rounds", "Rounds in a trip.", high=limits.TRIP_ROUNDS)
    ] = 10000,
    plot_edge: Annotated[Text, option("--plot-edge", "FILE", "Draw the edge by count.")] = None,
    plot_bankroll: Annotated[Text, option("--plot-bankroll", "FILE", "Draw the trips.")] = None,
    vary: Annotated[
        Texts,
        option("--vary", "KEY=A,B,...", "Compare a rule, preset, system or plan. Repeatable."),
    ] = None,
    csv: Annotated[Text, option("--csv", "FILE", "Save the figures, a row for each game.")] = None,
    log: Log = None,
    append: Append = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Annotated[Text, option("--scheduler", "URL", "Run on a Dask cluster.")] = None,
    allow_code: AllowCode = False,
    fallback: Fallback = False,
    masked: Masked = None,
    probabilities: Probabilities = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run one player on all cores: its EV, SCORE, best bets and risk.

    \b
    Examples:
      bj simulate --agent hi-lo --spread 8 --bankroll '$20,000' --save-plan trip.toml
      bj simulate --vary preset=vegas,double-deck --vary system=hi-lo,ko --spread 8
      bj simulate --vary plan=a.toml,b.toml
      bj simulate --agent basic --shoes 1000 --log logs
    """
    named = named_rules(rules_name, changes)
    if rounds is not None and shoes is not None:
        raise InputError("Give --rounds or --shoes, not both.")
    if vary and (log or by_count or plot_edge or plot_bankroll):
        raise InputError("A sweep gives one table. Ask for logs and counts one game at a time.")
    if vary and (plan_file or save_plan):
        raise InputError("A plan is for one game. To compare saved ones: --vary plan=A,B")
    plan = given_plan(plan_file, rules=rules_name, set=changes, agent=agent)
    from bj_agents.cli.simulate_runs import Outputs, run_one, run_sweep
    from bj_agents.scripted import Habits
    from bj_agents.seats import Request, Seat, seat_of
    from bj_agents.studies import Run
    from bj_env.rehearsing import simulator_compiled_meanwhile
    from bj_env.simulation.runner import parse_precision

    run = Run(
        seed=parse_seed(seed),
        rounds=rounds,
        shoes=shoes,
        precision=None if precision is None else parse_precision(precision),
        raw=raw,
        workers=workers,
        scheduler=scheduler,
    )
    habits = Habits(
        ramp=ramp,
        sit_out_below=sit_out,
        two_hands_from=two_hands,
        leave_below=leave,
        deck_estimate=deck_estimate,
        rounding=rounding,
        ace_side_count=aces,
    )
    loading = {
        "allow_code_execution": allow_code,
        "fallback": fallback,
        "masked": masked,
        "probabilities": probabilities,
    }
    request = Request(
        habits=habits,
        leave_minutes=walk,
        indices=best,
        splits_tens=not no_split_tens,
        others=others,
        rounds_per_hour=pace,
        bankroll=None if bankroll is None else parse_money(bankroll, "--bankroll", 1, limits.CHIPS),
        risk=risk,
        currency=currency_in(bankroll, ramp, chip, *changes or ()),
        spread=spread,
        chip=None if chip is None else math.ceil(parse_money(chip, "--chip", 1, limits.BET)),
    )
    outputs = Outputs(
        as_json=as_json,
        details=details,
        hours=[parse_number(each, "--hours", 1, 1e6) for each in split_list(hours, "--hours")],
        by_count=by_count,
        plot_edge=plot_edge,
        plot_bankroll=plot_bankroll,
        csv=csv,
        log=log,
        append=append,
        save_plan=save_plan,
        overwrite=force,
    )
    outputs.check(inputs=filter(None, (agent, rules_name)))
    name = plan_file or agent or "basic"
    if vary:
        varied = by_known_key(map(_listed, vary), "rule", [*PARSERS, *_NOT_RULES, "plan"])
        if "plan" in varied and len(varied) > 1:
            raise InputError("A plan settles its table and its system. Vary plans alone.")
        outputs.check(inputs=varied.get("plan", ()))

        def seated(change: dict[str, Any]) -> Seat:
            if saved := given_plan(change.get("plan"), rules=rules_name, set=changes, agent=agent):
                return seat_of(saved, None, request)
            own = {_NOT_RULES.get(key, key): value for key, value in change.items()}
            spec = own.pop("agent", name)
            game = chosen_rules(own.pop("rules", rules_name), changes).replace(**own)
            return seat_of(spec, game, request, **loading)

        title = "" if varied.keys() & {"agent", "system", "plan"} else name
        interrupted = run_sweep(title, varied, seated, request, run, outputs)
    else:
        with simulator_compiled_meanwhile(is_wanted=workers != 1 and not raw):
            seat = seat_of(plan or name, named, request, **loading)
        interrupted = run_one(name, seat, request, run, outputs, trips, trip_rounds)
    if interrupted:
        about_logs = " The logged rows are whole." if log else ""
        remark(f"stopped early; this is what was gathered.{about_logs}")
        raise typer.Exit(INTERRUPTED)


def _listed(text: str) -> tuple[str, list[str]]:
    key, values = split_assignment(text)
    return key, split_list(values, f"--vary {key}")
