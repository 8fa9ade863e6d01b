from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agents.cli.options import Changes, Force, Json, RulesName, Text, chosen_rules, flag, option
from agents.cli.output import remark, say, say_json, say_table
from bj_env import limits
from bj_env.actions import INSURE
from bj_env.charts import Chart, read_chart
from bj_env.counting import SYSTEMS, load_system
from bj_env.counting.ramps import parse_count
from bj_env.errors import FileError, InputError
from bj_env.rules import Rules
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.safe import printable, quoted
from bj_env.text.values import name_key
from bj_env.text.wording import counted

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
    rules = chosen_rules(rules_name, changes)
    files = file or []
    name = ", ".join(files)
    if len(files) == 1 and (
        name_key(name) in map(name_key, SYSTEMS) or name.lower().endswith(".toml")
    ):
        system, true_count, files = name, true_count or "0", []
    if files and true_count is not None:
        raise InputError("Give a FILE or --true-count, not both.")
    if out is not None:
        if Path(out).suffix.lower() not in (".csv", ".png"):
            raise FileError(f"Cannot save a chart as {out}: end its name in .csv or .png.")
        check_writable(out, overwrite=force)
    from rich.console import Console

    from bj_env.evaluation import evaluate
    from bj_env.render.chart import chart_picture, chart_text

    shown, title = _chosen_chart(files, true_count, system, rules)
    value = evaluate(shown, rules)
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
        say(title, "")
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
    files: list[str], true_count: Text, system: str, rules: Rules
) -> tuple[Chart, str]:
    from agents.loading import kind_of, load_agent
    from agents.loading.names import chart_files
    from bj_env.evaluation import evaluate
    from bj_env.solver import solve
    from bj_env.toolkit import counts_cards, strategy_of, suited

    solution = solve(rules)
    if true_count is not None:
        count, counting = parse_count(true_count), suited(load_system(system), rules)
        moves = counting.moves_by_count(solution.basic_moves)[count + limits.COUNT]
        title = f"{counting.name} at a count of {count:+d} ({rules})"
        if rules.insurance:
            title += "; take insurance" if INSURE in moves else "; decline insurance"
        return solution.chart_of(moves), title
    if not files:
        return solution.chart, f"Basic strategy ({rules})"
    file = ", ".join(files)
    if len(files) > 1 or kind_of(file) == "chart":
        return read_chart(
            [path for each in files for path in chart_files(each)], rules
        ), f"{file} ({rules})"
    agent = load_agent(file, rules)
    strategy = strategy_of(agent)
    if counts_cards(agent) or (strategy is None and hasattr(agent, "bet")):
        raise InputError(
            f"{quoted(file)} plays or bets by more than the hand, so it has no one chart. "
            "To see how well it does: bj benchmark"
        )
    return evaluate(agent, rules).chart, f"{file} ({rules})"
