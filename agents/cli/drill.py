from collections import Counter
from typing import Annotated

import typer

from agents.cli.options import (
    Changes,
    Fallback,
    Json,
    RulesName,
    Seed,
    Text,
    chosen_rules,
    flag,
    maybe_count,
    option,
)
from agents.cli.output import say, say_json, say_table
from agents.cli.play import Advisor, NoProgress, System, coach_for, progress_to_keep
from agents.files.progress import Progress
from bj_env.counting import load_system
from bj_env.text.values import parse_choice, parse_seed

_COUNTING_DRILLS = ("deviations", "true-count", "deck")


def drill(
    kind: Annotated[
        str, typer.Argument(metavar="[hard|soft|pairs|all|deviations|true-count|deck]")
    ] = "all",
    hands: Annotated[Text, option("--hands", "N", "Stop after this many questions.")] = None,
    advisor: Advisor = "basic",
    system: System = "hi-lo",
    fallback: Fallback = False,
    no_progress: NoProgress = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Practise basic strategy or counting. What you miss comes back, next time too.

    \b
    Examples:
      bj drill soft --rules vegas --hands 50
      bj drill deviations --system zen
    """
    rules, chosen_seed = chosen_rules(rules_name, changes), parse_seed(seed)
    from agents.terminal.count_drills import DeckDrill, TrueCountDrill
    from agents.terminal.drill import KINDS, DeviationDrill, Drill, basic_cells

    kind = parse_choice("pairs" if kind == "pair" else kind, "drill", (*KINDS, *_COUNTING_DRILLS))
    most, kept = maybe_count(hands, "--hands"), progress_to_keep(no_progress)
    if kind in KINDS:
        coach = coach_for(advisor, "off", rules, chosen_seed, fallback)
        Drill(rules, basic_cells(kind, rules), coach, chosen_seed, kept).play(most)
    elif kind == "deviations":
        DeviationDrill(rules, load_system(system), chosen_seed, kept).play(most)
    else:
        chosen = DeckDrill if kind == "deck" else TrueCountDrill
        chosen(rules, load_system(system), chosen_seed, kept).play(most)


def progress(
    keep: Annotated[bool | None, flag("--on/--off", "Start or stop keeping it.")] = None,
    erase: Annotated[bool, flag("--erase", "Delete all that is kept.")] = False,
    as_json: Json = False,
) -> None:
    """Show your accuracy by day, and the cells that you still have to get right.

    \b
    Example:
      bj progress --json
    """
    kept = Progress()
    if keep is not None:
        kept.switch(on=keep)
    if erase:
        kept.erase()
    asked, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for answer in kept.answers():
        asked[answer.day, answer.drill] += 1
        right[answer.day, answer.drill] += answer.right
    days = [
        {"day": d, "drill": k, "asked": n, "right": right[d, k]}
        for (d, k), n in sorted(asked.items())
    ]
    missed = {
        "basic": list(kept.owed("basic", "table")),
        "deviations": list(kept.owed("deviations")),
    }
    if as_json:
        say_json({"file": str(kept.path), "on": kept.is_on, "days": days, "missed": missed})
        return
    say(f"Progress is {'kept' if kept.is_on else 'switched off. It was kept'} in {kept.path}", "")
    if not days:
        say("There is none yet. Try: bj drill")
        return
    rows = ([*key, str(n), f"{right[key] / n:.0%}"] for key, n in sorted(asked.items()))
    say_table(["Day", "Drill", "Answers", "Right"], rows, left=(0, 1))
    for name, cells in missed.items():
        if cells:
            say("", f"To practise ({name})", *(f"  {cell}" for cell in cells))
