"""`bj chart` and `bj indices`."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_agents.cli.options import (
    Changes,
    DeckEstimate,
    Force,
    Json,
    Masked,
    NoSplitTens,
    PlanFile,
    Probabilities,
    Rounding,
    RulesName,
    Text,
    Whole,
    chosen_rules,
    flag,
    given_plan,
    load_players,
    named_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import remark, say, say_json, say_table, say_wrapped
from bj_env.counting import SYSTEMS, load_system
from bj_env.counting.files import system_as_toml
from bj_env.counting.system import parse_count
from bj_env.errors import FileError, InputError, RulesError
from bj_env.rules import Rules
from bj_env.rules.actions import INSURE
from bj_env.strategy.chart import Chart
from bj_env.strategy.chart_files.reader import read_chart
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.output import counted, number, printable, quoted
from bj_env.text.parsing import name_key

if TYPE_CHECKING:
    from bj_agents.plans import Plan
    from bj_env.players.player import ResolvedPlayer
    from bj_env.solver import Difference


def chart(
    file: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="A chart's files or folder, or a trained or scripted player."
        ),
    ] = None,
    true_count: Annotated[
        Text, option("--true-count", "N", "Show the plays of --system at this count.")
    ] = None,
    system: Annotated[Text, option("--system", "NAME|FILE", "[default: hi-lo]")] = None,
    plan_file: PlanFile = None,
    as_csv: Annotated[bool, flag("--csv", "Print the chart as CSV.")] = False,
    out: Annotated[Text, option("--out", "FILE", "Save it as .csv or .png.")] = None,
    masked: Masked = None,
    probabilities: Probabilities = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show basic strategy, or a chart as it was understood and what its differences cost.

    \b
    Examples:
      bj chart --rules vegas --out vegas.png
      bj chart mine.csv
      bj chart hard.csv soft.csv pairs.csv
    """
    named = named_rules(rules_name, changes)
    files = file or []
    plan = given_plan(plan_file, rules=rules_name, set=changes, system=system)
    is_at_a_count = plan is not None or true_count is not None
    name = ", ".join(files)
    if len(files) == 1 and (
        name_key(name) in map(name_key, SYSTEMS) or name.lower().endswith(".toml")
    ):
        system = name
        is_at_a_count = True
        files = []
    if files and is_at_a_count:
        raise InputError("Give a FILE, or --true-count or --plan, not both.")
    if out is not None:
        if Path(out).suffix.lower() not in (".csv", ".png"):
            raise FileError(f"Cannot save a chart as {out}: end its name in .csv or .png.")
        check_writable(out, overwrite=force)
    from rich.console import Console

    from bj_agents.plans import plan_of_system
    from bj_agents.trainer.graded_chart import graded_chart
    from bj_env.players.resolving import as_agent
    from bj_env.render.chart import chart_picture, chart_text

    if not is_at_a_count:
        written, player, title = _chosen_chart(
            files, named, masked=masked, probabilities=probabilities
        )
    else:
        plan = plan or plan_of_system(load_system(system or "hi-lo"), named or Rules())
        count = plan.middle_count if true_count is None else parse_count(true_count)
        written, title = _chart_at(plan, count)
        player = as_agent(written, plan.rules)
    rules = player.rules
    value = graded_chart(player)
    shown = written or value.chart
    deviations = value.marked if is_at_a_count else []
    as_text = shown.as_csv(
        starred={(each.hand, each.up) for each in deviations if (each.cards or 2) == 2}
    )
    if out is not None:
        is_csv = Path(out).suffix.lower() == ".csv"
        picture = partial(chart_picture, shown, printable(title), rules, value.marked)
        content = as_text if is_csv else picture(with_costs=not is_at_a_count)
        write_atomically(out, content, overwrite=force)
        remark(f"saved {out}")
    if as_json:
        differences = [
            {"cell": d.cell, "move": d.move.word, "cost": d.cost} for d in value.differences
        ]
        say_json(
            {
                "chart": shown.as_dict(),
                "ev": value.ev,
                "regret": value.regret,
                "differences": differences,
            }
        )
    elif as_csv:
        say(*as_text.splitlines())
    else:
        say_wrapped(title)
        say("")
        Console().print(chart_text(shown, value.marked))
        if is_at_a_count:
            say("* differs from basic strategy")
            return
        say("", value.summary)
        if files:
            say_differences(name, value.differences)


def say_differences(name: str, differences: Sequence["Difference"]) -> None:
    if not differences:
        say(f"{name} plays basic strategy in every cell.")
        return
    say(f"{name} differs from basic strategy in {counted(len(differences), 'cell')}:")
    rows = (
        [f"  {d.cell}", d.move.word, d.basic_move.word, f"{100 * d.cost:z.5f}"] for d in differences
    )
    say_table(["  Cell", "Plays", "Basic", "Exact cost, % of a bet"], rows, left=(0, 1, 2))


def _chart_at(plan: "Plan", count: int) -> tuple[Chart, str]:
    """With its title."""
    from bj_agents.sheets import counts_in_words
    from bj_env.solver import solve

    moves = plan.strategy.moves_at(count)
    title = f"{plan.system.name} at a count of {count:+d} ({plan.rules})"
    if plan.rules.insurance:
        title += "; take insurance" if INSURE in moves else "; decline insurance"
    return solve(plan.rules).chart_of(moves), f"{title}. {counts_in_words(plan)}"


def _chosen_chart(
    files: list[str], named: Rules | None, **told: bool | None
) -> tuple[Chart | None, "ResolvedPlayer", str]:
    """The chart, if it is written as one; its player; and its title."""
    from bj_agents.loading import chart_files, kind_of
    from bj_agents.trainer.graded_chart import has_exact_chart
    from bj_env.players.resolving import as_agent
    from bj_env.solver import solve

    rules = named or Rules()
    solution = solve(rules)
    if not files:
        return solution.chart, as_agent(solution.chart, rules), f"Basic strategy ({rules})"
    file = ", ".join(files)
    if len(files) > 1 or kind_of(file) == "chart":
        paths = [path for each in files for path in chart_files(each)]
        read = read_chart(paths, rules)
        return read, as_agent(read, rules), f"{file} ({rules})"
    (agent,), rules = load_players([file], named, **told)
    if not has_exact_chart(agent):
        raise InputError(
            f"{quoted(file)} plays or bets by more than the hand, so it has no one chart. "
            "To see how well it does: bj benchmark"
        )
    return None, agent, f"{file} ({rules})"


def indices(
    system: Annotated[Text, option("--system", "NAME|FILE", "[default: hi-lo]")] = None,
    plan_file: PlanFile = None,
    finds: Annotated[
        bool, flag("--find", "Find them anew, though the system lists its own.")
    ] = False,
    no_split_tens: NoSplitTens = False,
    best: Annotated[Whole, whole_option("--best", "Only the N that are worth most.")] = None,
    out: Annotated[
        Text, option("--out", "FILE", "Save a system (.toml), or a sheet (.html, .txt).")
    ] = None,
    deck_estimate: DeckEstimate = None,
    rounding: Rounding = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Work out at which count each play changes, for any tags and rules.

    \b
    Examples:
      bj indices --system zen --rules vegas --best 20 --out my-zen.toml
      bj indices --plan trip.toml --out sheet.html
    """
    habits = {"deck_estimate": deck_estimate, "rounding": rounding}
    plan = given_plan(plan_file, rules=rules_name, set=changes, system=system, find=finds, **habits)
    rules = plan.rules if plan else chosen_rules(rules_name, changes)
    if rules.is_infinite:
        raise RulesError("An infinite deck has no count, and so no indices. Set decks.")
    if out is not None:
        if Path(out).suffix.lower() not in (".toml", ".html", ".txt"):
            raise FileError(f"Cannot save indices as {out}: end its name in .toml, .html or .txt.")
        check_writable(out, overwrite=force)
    from bj_agents.plans import Plan
    from bj_agents.scripted import Habits
    from bj_agents.sheets import (
        ORDER,
        condition_of,
        counts_in_words,
        index_in_words,
        sheet_as_html,
        sheet_of,
    )
    from bj_env.solver.efficiency import efficiencies
    from bj_env.solver.indices import deviations, landmarks, with_fewer_indices, with_ramp_for

    worths = {}
    if plan is None:
        tags = Habits(deck_estimate=deck_estimate, rounding=rounding).for_system(
            load_system(system or "hi-lo")
        )
        tags = with_ramp_for(tags, rules)
        if finds or not tags.indices:
            found = deviations(tags, rules)
            worths = {(play.hand, play.up, play.stage): worth for play, worth in found}
            tags = dataclasses.replace(tags, indices=tuple(each.play for each in found))
        plan = Plan(rules=rules, system=tags)
    tags = with_fewer_indices(plan.system, rules, best, splits_tens=not no_split_tens)
    plan = dataclasses.replace(plan, system=tags)
    listed = [(play, worths.get((play.hand, play.up, play.stage))) for play in tags.indices]
    measures = efficiencies(tags, rules)._asdict()
    title = f"{tags.name} on {rules}: indices by the {plan.count_name}"
    if out is not None:
        suffix = Path(out).suffix.lower()
        if suffix == ".toml":
            content = f"# {printable(title)}\n# {counts_in_words(plan)}\n{system_as_toml(tags)}"
        else:
            as_sheet = sheet_as_html if suffix == ".html" else sheet_of
            content = as_sheet(plan, with_forecast=plan_file is not None)
        write_atomically(out, content, overwrite=force)
        remark(f"saved {out}")
    if as_json:
        plays = [play.as_dict() | {"worth": worth} for play, worth in listed]
        say_json({"indices": plays, **measures, **landmarks(tags, rules)})
        return
    if plan_file:
        say(*sheet_of(plan).splitlines())
        return
    say(title, counts_in_words(plan), "")
    rows = [
        [
            *index_in_words(play),
            "" if worth is None else f"{100 * worth:.4f}",
            condition_of(play, plan),
        ]
        for play, worth in listed
    ]
    say_table(
        ["Hand", "Index", "At or above", "Below", "Worth" if worths else "", ""],
        rows,
        left=(0, 2, 3, 5),
    )
    say("")
    about_worth = "Worth: the gain at the system's bets, in % of a minimum bet a round."
    say_wrapped(
        ORDER, about_worth if worths else "These are the system's own. To find others, add --find."
    )
    for name, value in measures.items():
        say(f"{name.replace('_', ' ').capitalize():<23}{number(value, 2, sign='')}")
