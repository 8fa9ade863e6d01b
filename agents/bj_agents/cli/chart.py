"""`bj chart` and `bj indices`."""

import dataclasses
import textwrap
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
    Rounding,
    RulesName,
    Text,
    Whole,
    chosen_rules,
    flag,
    load_players,
    named_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import remark, say, say_json, say_table, say_wrapped, table_lines
from bj_env import limits
from bj_env.counting import SYSTEMS, Index, load_system
from bj_env.counting.files import system_as_toml
from bj_env.counting.system import parse_count
from bj_env.errors import FileError, InputError, RulesError
from bj_env.rules import Rules
from bj_env.rules.actions import INSURE
from bj_env.rules.cards import value_name
from bj_env.rules.decisions import ROW_NAMES
from bj_env.strategy.chart import PRINTED_UPS, Chart
from bj_env.strategy.chart_files.reader import read_chart
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.output import counted, number, printable, quoted
from bj_env.text.parsing import name_key

if TYPE_CHECKING:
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
    system: Annotated[str, option("--system", "NAME|FILE", "A counting system.")] = "hi-lo",
    as_csv: Annotated[bool, flag("--csv", "Print the chart as CSV.")] = False,
    out: Annotated[Text, option("--out", "FILE", "Save it as .csv or .png.")] = None,
    masked: Masked = None,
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
    name = ", ".join(files)
    if len(files) == 1 and (
        name_key(name) in map(name_key, SYSTEMS) or name.lower().endswith(".toml")
    ):
        system = name
        true_count = true_count or "0"
        files = []
    if files and true_count is not None:
        raise InputError("Give a FILE or --true-count, not both.")
    if out is not None:
        if Path(out).suffix.lower() not in (".csv", ".png"):
            raise FileError(f"Cannot save a chart as {out}: end its name in .csv or .png.")
        check_writable(out, overwrite=force)
    from rich.console import Console

    from bj_env.evaluation.exact import evaluate_hands
    from bj_env.players.resolving import as_agent
    from bj_env.render.chart import chart_picture, chart_text

    shown, title, rules = _chosen_chart(files, true_count, system, named, masked)
    value = evaluate_hands(as_agent(shown, rules))
    deviations = [] if true_count is None else value.differences
    as_text = shown.as_csv(
        starred={(each.hand, each.up) for each in deviations if (each.cards or 2) == 2}
    )
    if out is not None:
        is_csv = Path(out).suffix.lower() == ".csv"
        picture = partial(chart_picture, shown, printable(title), rules, value.differences)
        content = as_text if is_csv else picture(with_costs=true_count is None)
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
        Console().print(chart_text(shown, value.differences))
        if true_count is not None:
            say("* differs from basic strategy")
            return
        say("", f"Exact EV {value.ev:+.4%} of a bet; regret {value.regret:z.4%}.")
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


def _chosen_chart(
    files: list[str], true_count: Text, system: str, named: Rules | None, masked: bool | None
) -> tuple[Chart, str, Rules]:
    """With its title and its game."""
    from bj_agents.loading import chart_files, kind_of
    from bj_env.evaluation.exact import evaluate_hands
    from bj_env.solver import solve
    from bj_env.solver.indices import landmarks, suited

    rules = named or Rules()
    solution = solve(rules)
    if true_count is not None:
        count = parse_count(true_count)
        counting = suited(load_system(system), rules)
        moves = counting.moves_by_count(solution.basic_moves)[count + limits.COUNT]
        title = f"{counting.name} at a count of {count:+d} ({rules})"
        if rules.insurance:
            title += "; take insurance" if INSURE in moves else "; decline insurance"
        title += f". {_in_words(landmarks(counting, rules))}"
        return solution.chart_of(moves), title, rules
    if not files:
        return solution.chart, f"Basic strategy ({rules})", rules
    file = ", ".join(files)
    if len(files) > 1 or kind_of(file) == "chart":
        paths = [path for each in files for path in chart_files(each)]
        return read_chart(paths, rules), f"{file} ({rules})", rules
    (agent,), rules = load_players([file], named, masked=masked)
    if agent.counts_cards or (agent.strategy is None and agent.choose_bet is not None):
        raise InputError(
            f"{quoted(file)} plays or bets by more than the hand, so it has no one chart. "
            "To see how well it does: bj benchmark"
        )
    return evaluate_hands(agent).chart, f"{file} ({rules})", rules


_HEADER = ["Hand", "Index", "At or above", "Below", "Worth"]
_ORDER = (
    "Decide on splitting first, then on surrender. If you do neither, and your total has a row "
    "for other moves, follow that row."
)


def indices(
    system: Annotated[str, option("--system", "NAME|FILE", "Whose tags and bets.")] = "hi-lo",
    best: Annotated[Whole, whole_option("--best", "Only the N that are worth most.")] = None,
    out: Annotated[
        Text, option("--out", "FILE", "Save a system (.toml), or a sheet to print (.txt).")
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
    Example:
      bj indices --system zen --rules vegas --best 20 --out my-zen.toml
    """
    rules = chosen_rules(rules_name, changes)
    if rules.is_infinite:
        raise RulesError("An infinite deck has no count, and so no indices. Set decks.")
    if out is not None:
        if Path(out).suffix.lower() not in (".toml", ".txt"):
            raise FileError(f"Cannot save indices as {out}: end its name in .toml or .txt.")
        check_writable(out, overwrite=force)
    from bj_agents.scripted import Habits
    from bj_env.solver.efficiency import efficiencies
    from bj_env.solver.indices import as_played, deviations, landmarks, with_ramp_for

    tags = Habits(deck_estimate=deck_estimate, rounding=rounding).for_system(load_system(system))
    tags = with_ramp_for(tags, rules)
    found = as_played(deviations(tags, rules)[:best], tags, rules)
    measures = efficiencies(tags, rules)._asdict()
    counts = landmarks(tags, rules)
    title = (
        f"{tags.name} on {rules}: indices by the {'running' if tags.imbalance else 'true'} count"
    )
    rows = [[*_words(each.play), f"{100 * each.worth:.4f}"] for each in found]
    if out is not None:
        if Path(out).suffix.lower() == ".toml":
            own = dataclasses.replace(tags, indices=tuple(each.play for each in found))
            text = f"# {printable(title)}\n# {_in_words(counts)}\n{system_as_toml(own)}"
        else:
            by_hand = map(_words, sorted((each.play for each in found), key=_place_on_a_sheet))
            about = [printable(title), *textwrap.wrap(rules.describe(), 78), _in_words(counts), ""]
            table = table_lines(_HEADER[:-1], by_hand, left=(0, 2, 3))
            text = "\n".join([*about, *table, "", *textwrap.wrap(_ORDER, 78), ""])
        write_atomically(out, text, overwrite=force)
        remark(f"saved {out}")
    if as_json:
        listed = [each.play.as_dict() | {"worth": each.worth} for each in found]
        say_json({"indices": listed, **measures, **counts})
        return
    say(title, _in_words(counts), "")
    say_table(_HEADER, rows, left=(0, 2, 3))
    say("")
    say_wrapped(_ORDER, "Worth: the gain at the system's bets, in % of a minimum bet a round.")
    say(
        *(
            f"{name.replace('_', ' ').capitalize():<23}{number(value, 2, sign='')}"
            for name, value in measures.items()
        )
    )


def _in_words(counts: dict[str, float]) -> str:
    names = {
        "start_count": "The count starts at",
        "key_count": "the key count is",
        "pivot": "the pivot is",
    }
    return (
        "; ".join(f"{names[key]} {count:+zg}".replace("+0", "0") for key, count in counts.items())
        + "."
    )


def _words(play: Index) -> list[str]:
    hand = f"{play.hand.replace('_', ' ')} v {value_name(play.up)}"
    return [hand, f"{play.index:+d}", play.at_or_above.word, play.below.word]


def _place_on_a_sheet(play: Index) -> tuple[int, int]:
    return ("insurance", *ROW_NAMES).index(play.hand), PRINTED_UPS.index(play.up)
