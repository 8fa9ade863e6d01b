import math
from typing import Annotated, Any

import typer

from bj_agents.cli import simulate_answers, simulate_report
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
    load_players,
    named_rules,
    number_option,
    option,
    whole_option,
)
from bj_agents.cli.output import INTERRUPTED, progress_bar, remark, say_json
from bj_env import limits
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.rules.fields import PARSERS
from bj_env.text.files import check_distinct, check_writable, write_atomically
from bj_env.text.parsing import currency_in, parse_money, parse_number, parse_seed, split_list
from bj_env.text.settings import by_known_key, split_assignment

GROUPS = {
    "The game and the player": "--rules --set --others --agent",
    "A counter's habits": "--ramp --sit-out-below --two-hands-from --leave-below --leave-minutes "
    "--deck-estimate --rounding --ace-side-count",
    "A plan": "--spread --chip --bankroll --risk --rounds-per-hour --hours "
    "--trips --trip-rounds --vary",
    "The run": "--rounds --shoes --precision --raw --seed --workers --scheduler",
    "Output": "--by-count --plot-edge --plot-bankroll --csv --log --append --json --force",
}
_NOT_RULES = {"preset": "rules", "rules": "rules", "system": "agent", "agent": "agent"}


def simulate(
    agent: Annotated[
        str, option("--agent", "AGENT", "The player; see bj benchmark --help.")
    ] = "basic",
    rounds: Annotated[Whole, whole_option("--rounds", "[default: 1e7]")] = None,
    shoes: Annotated[Whole, whole_option("--shoes", "Play whole shoes instead.")] = None,
    precision: Annotated[
        Text, option("--precision", "SHARE", "Play until the EV is known to this: 0.01%.")
    ] = None,
    raw: Raw = False,
    others: Annotated[
        int, whole_option("--others", "Basic players in the earlier seats.", 0, limits.SEATS - 1)
    ] = 0,
    ramp: Annotated[
        Text, option("--ramp", "COUNT:BET,...", "A counter's bets: 0:1,2:4 or 0:$25,2:$100.")
    ] = None,
    sit_out: Annotated[Text, option("--sit-out-below", "COUNT", "Watch the worse counts.")] = None,
    two_hands: Annotated[
        Text, option("--two-hands-from", "COUNT", "Play two hands, each at the ramp's bet.")
    ] = None,
    leave: Annotated[Text, option("--leave-below", "COUNT", "Walk to a new shoe.")] = None,
    walk: Annotated[float, number_option("--leave-minutes", "The time that takes.", 0, 600)] = 6,
    deck_estimate: DeckEstimate = None,
    rounding: Rounding = None,
    aces: Annotated[
        Text, option("--ace-side-count", "POINTS", "For betting, per ace above its share.")
    ] = None,
    pace: Annotated[
        float, number_option("--rounds-per-hour", "For the win an hour.", 1, 100_000)
    ] = 100,
    by_count: Annotated[bool, flag("--by-count", "Add frequency and edge by count.")] = False,
    spread: Annotated[
        Whole, whole_option("--spread", "Fit the best ramp from 1 to N.", high=10_000)
    ] = None,
    chip: Annotated[Text, option("--chip", "N", "The smallest, for fitted bets.")] = None,
    bankroll: Annotated[
        Text, option("--bankroll", "CHIPS", "Add its risk, and with --spread, its ramp.")
    ] = None,
    hours: Annotated[
        str, option("--hours", "A,B,...", "Give the range of results.")
    ] = "10,100,1000",
    risk: Annotated[
        float, number_option("--risk", "The risk of ruin to plan for.", 1e-12, 1, metavar="SHARE")
    ] = 0.05,
    trips: Annotated[
        int, whole_option("--trips", "Simulated with --bankroll.", high=limits.TRIPS)
    ] = 1000,
    trip_rounds: Annotated[
        int, whole_option("--trip-rounds", "Rounds in a trip.", high=limits.TRIP_ROUNDS)
    ] = 10000,
    plot_edge: Annotated[Text, option("--plot-edge", "FILE", "Draw the edge by count.")] = None,
    plot_bankroll: Annotated[Text, option("--plot-bankroll", "FILE", "Draw the trips.")] = None,
    vary: Annotated[
        Texts, option("--vary", "KEY=A,B,...", "Compare a rule, preset or system. Repeatable.")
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
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run one player on all cores: its EV, SCORE, best bets and risk.

    \b
    Examples:
      bj simulate --agent hi-lo --rounds 1e8 --spread 12 --bankroll 1000
      bj simulate --vary preset=vegas,double-deck --vary system=hi-lo,ko --spread 8
      bj simulate --agent basic --shoes 1000 --log logs
    """
    named = named_rules(rules_name, changes)
    if rounds is not None and shoes is not None:
        raise InputError("Give --rounds or --shoes, not both.")
    if vary and (log or by_count or plot_edge or plot_bankroll):
        raise InputError("A sweep gives one table. Ask for logs and counts one game at a time.")
    if plot_bankroll and bankroll is None:
        raise InputError("--plot-bankroll needs --bankroll.")
    table: dict[str, Any] = {
        "seed": parse_seed(seed),
        "others": others,
        "workers": workers,
    }
    run: dict[str, Any] = table | {
        "rounds": rounds or (None if shoes or precision else 10_000_000),
        "shoes": shoes,
        "scheduler": scheduler,
        "raw": raw,
        "precision": precision,
    }
    trip: dict[str, Any] = table | {
        "trips": trips,
        "rounds": trip_rounds,
    }
    asked = simulate_answers.Asked(
        spread=spread,
        chip=None if chip is None else math.ceil(parse_money(chip, "--chip", 1, limits.BET)),
        bankroll=None if bankroll is None else parse_money(bankroll, "--bankroll", 1, limits.CHIPS),
        risk=risk,
        pace=pace,
        hours=[parse_number(each, "--hours", 1, 1e6) for each in split_list(hours, "--hours")],
        currency=currency_in(bankroll, ramp, chip),
    )
    walk_rounds = round(walk * asked.pace / 60)
    habits: dict[str, Any] = {
        "ramp": ramp,
        "sit_out_below": sit_out,
        "two_hands_from": two_hands,
        "leave_below": leave,
        "leave_rounds": None if leave is None else walk_rounds,
        "deck_estimate": deck_estimate,
        "rounding": rounding,
        "ace_side_count": aces,
    }
    from bj_agents.loading import kind_of
    from bj_env import simulation
    from bj_env.render import plots
    from bj_env.simulation.logs import log_files
    from bj_env.simulation.result import results_as_csv
    from bj_env.simulation.sweeps import combinations, compare

    check_distinct(
        csv, plot_edge, plot_bankroll, *log_files(log), inputs=filter(None, (agent, rules_name))
    )
    for path in filter(None, (plot_edge, plot_bankroll)):
        plots.check_plot_path(path, overwrite=force)
    if csv is not None:
        check_writable(csv, overwrite=force)

    def resolved_player(change: dict[str, Any]) -> tuple[Any, Rules]:
        own = {_NOT_RULES.get(key, key): value for key, value in change.items()}
        name = own.pop("agent", agent)
        game = chosen_rules(own.pop("rules", rules_name), changes)
        game = game.replace(**own)
        if kind_of(name) == "human":
            raise InputError("A person cannot be simulated. Try: bj benchmark human basic")
        how = habits | {"allow_code_execution": allow_code, "fallback": fallback, "masked": masked}
        (player,), game = load_players([name], game if vary else named, **how)
        asked.check(game)
        return player, game

    if vary:
        varied = combinations(by_known_key(map(_listed, vary), "rule", [*PARSERS, *_NOT_RULES]))
        players_by_label = list(map(resolved_player, varied))
        rows = []

        def play(row: int, seed: int, progress: Any) -> Any:
            result, figures = simulate_answers.sweep_row(
                *players_by_label[row], asked, run | {"seed": seed, "progress": progress}
            )
            rows.append({"row": row + 1, **varied[row], **figures})
            return result

        with progress_bar("sweep") as show:
            swept = compare(varied, play, table["seed"], show)
        for row, each in zip(rows, swept, strict=False):
            row["differs_from"] = " ".join(str(other + 1) for other in each.differs_from)
        figures = {"rows": rows}
        interrupted = len(swept) < len(varied) or swept[-1].result.interrupted
        if not as_json:
            varies_player = any(_NOT_RULES.get(key) == "agent" for key in varied[0])
            simulate_report.say_sweep(
                "" if varies_player else agent, swept, rows, asked, table["seed"]
            )
    else:
        player, rules = resolved_player({})
        counted = bool(by_count or spread or plot_edge)
        went = None
        writer = None if log is None else simulation.LogWriter(log, append=append)
        with progress_bar(agent) as show:
            result = simulation.simulate(
                player, rules, by_count=counted, progress=show, log=writer, **run
            )
        if asked.bankroll is not None and not result.interrupted:
            with progress_bar("trips") as show:
                units = asked.bankroll / rules.min_bet
                went = simulation.simulate_trips(
                    player, rules, bankroll=units, progress=show, **trip
                )
        with progress_bar("playing each ramp") as show:
            plans = simulate_answers.plans(player, result, asked, run | {"progress": show})
        figures = simulate_answers.answers(player, result, counted, asked, went, plans)
        rows = [figures]
        interrupted = result.interrupted or bool(went and went.interrupted)
        if not as_json:
            simulate_report.say_answers(agent, result, figures, asked)
        simulate_report.draw(agent, result, went, plot_edge, plot_bankroll, overwrite=force)

    if as_json:
        say_json(figures)
    if csv is not None and rows:
        write_atomically(csv, results_as_csv(rows), overwrite=force)
    if interrupted:
        about_logs = " The logged rows are whole." if log else ""
        remark(f"stopped early; this is what was gathered.{about_logs}")
        raise typer.Exit(INTERRUPTED)


def _listed(text: str) -> tuple[str, list[str]]:
    key, values = split_assignment(text)
    return key, split_list(values, f"--vary {key}")
