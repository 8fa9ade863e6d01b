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
    Raw,
    Rounding,
    RulesName,
    Seed,
    Text,
    Texts,
    Workers,
    chosen_rules,
    count,
    flag,
    load_player,
    maybe_count,
    option,
)
from bj_agents.cli.output import INTERRUPTED, progress_bar, remark, say_json
from bj_env import limits
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.rules.fields import PARSERS
from bj_env.text.files import check_distinct, check_writable, write_atomically
from bj_env.text.settings import by_known_key, split_assignment
from bj_env.text.values import parse_money, parse_number, parse_seed, parse_whole


def simulate(
    agent: Annotated[
        str, option("--agent", "AGENT", "The player; see bj benchmark --help.")
    ] = "basic",
    rounds: Annotated[Text, option("--rounds", "N", "[default: 1e7]")] = None,
    shoes: Annotated[Text, option("--shoes", "N", "Play whole shoes instead.")] = None,
    precision: Annotated[
        Text, option("--precision", "SHARE", "Play until the EV is known to this: 0.01%.")
    ] = None,
    raw: Raw = False,
    others: Annotated[str, option("--others", "N", "Basic players in the earlier seats.")] = "0",
    ramp: Annotated[
        Text, option("--ramp", "COUNT:BET,...", "A counter's bets: 0:1,2:4 or 0:$25,2:$100.")
    ] = None,
    sit_out: Annotated[Text, option("--sit-out-below", "COUNT", "Watch the worse counts.")] = None,
    two_hands: Annotated[
        Text, option("--two-hands-from", "COUNT", "Play two hands, each at the ramp's bet.")
    ] = None,
    leave: Annotated[Text, option("--leave-below", "COUNT", "Walk to a new shoe.")] = None,
    deck_estimate: DeckEstimate = None,
    rounding: Rounding = None,
    aces: Annotated[
        Text, option("--ace-side-count", "POINTS", "For betting, per ace above its share.")
    ] = None,
    pace: Annotated[str, option("--rounds-per-hour", "N", "For the win an hour.")] = "100",
    by_count: Annotated[bool, flag("--by-count", "Add frequency and edge by count.")] = False,
    spread: Annotated[Text, option("--spread", "N", "Fit the best ramp from 1 to N.")] = None,
    bankroll: Annotated[Text, option("--bankroll", "CHIPS", "Add its risk of ruin.")] = None,
    risk: Annotated[str, option("--risk", "SHARE", "Give the bankroll for this risk.")] = "5%",
    trips: Annotated[str, option("--trips", "N", "Simulated with --bankroll.")] = "1000",
    trip_rounds: Annotated[str, option("--trip-rounds", "N", "Rounds in a trip.")] = "10000",
    plot_edge: Annotated[Text, option("--plot-edge", "FILE", "Draw the edge by count.")] = None,
    plot_bankroll: Annotated[Text, option("--plot-bankroll", "FILE", "Draw the trips.")] = None,
    vary: Annotated[Texts, option("--vary", "KEY=A,B,...", "Sweep a rule. Repeatable.")] = None,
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
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run one player on all cores: its EV, SCORE, best bets and risk.

    \b
    Examples:
      bj simulate --agent hi-lo --rounds 1e8 --spread 12 --bankroll 1000
      bj simulate --agent hi-lo --vary decks=2,4,6 --vary penetration=0.5,0.75
      bj simulate --agent basic --shoes 1000 --log logs
    """
    rules = chosen_rules(rules_name, changes)
    if rounds is not None and shoes is not None:
        raise InputError("Give --rounds or --shoes, not both.")
    if vary and (log or bankroll or spread or by_count or plot_edge):
        raise InputError(
            "A sweep gives one table. Ask for logs, counts and risk one game at a time."
        )
    if plot_bankroll and bankroll is None:
        raise InputError("--plot-bankroll needs --bankroll.")
    table: dict[str, Any] = {
        "seed": parse_seed(seed),
        "others": parse_whole(others, "--others", 0, limits.SEATS - 1),
        "workers": maybe_count(workers, "--workers", limits.WORKERS),
    }
    run: dict[str, Any] = table | {
        "rounds": maybe_count(rounds or (None if shoes or precision else "1e7"), "--rounds"),
        "shoes": maybe_count(shoes, "--shoes"),
        "scheduler": scheduler,
        "raw": raw,
        "precision": precision,
    }
    trip: dict[str, Any] = table | {
        "trips": count(trips, "--trips", limits.TRIPS),
        "rounds": count(trip_rounds, "--trip-rounds", limits.TRIP_ROUNDS),
    }
    if bankroll is not None:
        chips = parse_money(bankroll, "--bankroll", rules.min_bet, limits.CHIPS)
        trip["bankroll"] = chips / rules.min_bet
    widest = min(rules.widest_spread, 10_000)
    top_bet = maybe_count(spread, "--spread, within the table's limits,", widest)
    chosen_risk = parse_number(risk, "--risk", 1e-12, 1)
    hourly = parse_number(pace, "--rounds-per-hour", 1, 100_000)
    habits: dict[str, Any] = {
        "ramp": ramp,
        "sit_out_below": sit_out,
        "two_hands_from": two_hands,
        "leave_below": leave,
        "deck_estimate": deck_estimate,
        "rounding": rounding,
        "ace_side_count": aces,
    }
    from bj_agents.loading import kind_of
    from bj_env import simulation
    from bj_env.render import plots
    from bj_env.simulation.logs import log_files
    from bj_env.simulation.result import results_as_csv

    check_distinct(
        csv, plot_edge, plot_bankroll, *log_files(log), inputs=filter(None, (agent, rules_name))
    )
    for path in filter(None, (plot_edge, plot_bankroll)):
        plots.check_plot_path(path, overwrite=force)
    if csv is not None:
        check_writable(csv, overwrite=force)
    if kind_of(agent) == "human":
        raise InputError("A person cannot be simulated. Try: bj benchmark human basic")

    def player_for(game: Rules) -> Any:
        return load_player(
            agent,
            game,
            bool(rules_name or changes or vary),
            allow_code_execution=allow_code,
            fallback=fallback,
            **habits,
        )

    if vary:
        varied = by_known_key(map(_listed, vary), "rule", PARSERS)
        with progress_bar(agent) as show:
            swept = simulation.sweep(player_for, rules, varied, progress=show, **run)
        rows = simulate_answers.sweep_rows(swept, chosen_risk, hourly)
        figures = {"rows": rows}
        interrupted = not swept or swept[-1].result.interrupted
        if not as_json:
            simulate_report.say_sweep(agent, swept, table["seed"])
    else:
        player, counted, went = player_for(rules), bool(by_count or spread or plot_edge), None
        run["log"] = None if log is None else simulation.LogWriter(log, append=append)
        with progress_bar(agent) as show:
            result = simulation.simulate(player, rules, by_count=counted, progress=show, **run)
        if bankroll is not None and not result.interrupted:
            with progress_bar("trips") as show:
                went = simulation.simulate_trips(player, rules, progress=show, **trip)
        asked = counted, top_bet, chosen_risk, hourly
        figures = simulate_answers.answers(player, result, *asked, went)
        rows = [figures]
        interrupted = result.interrupted or bool(went and went.interrupted)
        if not as_json:
            simulate_report.say_answers(agent, result, figures)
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
    """Values are parted by commas, or by semicolons if they hold commas themselves."""
    key, values = split_assignment(text)
    return key, [
        value.strip() for value in values.split(";" if ";" in values else ",") if value.strip()
    ]
