"""`bj progress`."""

from typing import TYPE_CHECKING, Annotated

from bj_agents.cli.options import (
    Changes,
    Json,
    RulesName,
    Text,
    flag,
    given_plan,
    money_option,
    named_rules,
    number_option,
    option,
)
from bj_agents.cli.output import say, say_json, say_table
from bj_env import limits
from bj_env.rules import Rules

if TYPE_CHECKING:
    from bj_agents.trainer.progress import Progress
    from bj_agents.trainer.standing import Standing

_MARKS = {"known": "+", "due": "~", "weak": "X", "unknown": "."}
_LISTED = 10  # mistakes


def progress(
    bet: Annotated[
        float | None, money_option("--bet", "Your stake.  [default: 10]", limits.BET)
    ] = None,
    pace: Annotated[
        float | None,
        number_option("--rounds-per-hour", "[default: as alone at a table]", 1, 100_000),
    ] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    plan_file: Annotated[
        Text, option("--plan", "FILE", "Go by this plan's table, smallest bet, pace and drills.")
    ] = None,
    keep: Annotated[bool | None, flag("--on/--off", "Start or stop keeping it.")] = None,
    erase: Annotated[bool, flag("--erase", "Delete all that is kept.")] = False,
    as_json: Json = False,
) -> None:
    """Show what your mistakes cost an hour, what you know of the chart, and your trend.

    Without --rules, the game is the one that you last practised.

    \b
    Example:
      bj progress --bet 25 --rules vegas
    """
    plan = given_plan(plan_file, rules=rules_name, set=changes)
    named = plan.rules if plan else named_rules(rules_name, changes)
    from bj_agents.trainer.progress import Progress
    from bj_agents.trainer.standing import Standing, last_practised, stake_at

    kept = Progress()
    if keep is not None:
        kept.switch(on=keep)
    if erase:
        kept.erase()
    answers = list(kept.answers())
    rules = named or last_practised(answers)
    standing = Standing(kept, rules, stake_at(rules, plan, bet, pace), plan)
    if as_json:
        say_json(_as_dict(kept, standing))
        return
    say(f"Progress is {'kept' if kept.is_on else 'switched off. It was kept'} in {kept.path}", "")
    if not answers:
        say("There is none yet. Try: bj drill")
        return
    _say_money(standing)
    _say_chart(standing)
    _say_days(kept, standing)


def _as_dict(kept: "Progress", standing: "Standing") -> dict[str, object]:
    return {
        "file": str(kept.path),
        "on": kept.is_on,
        "days": [
            {"day": day, "drill": kind, "asked": each.asked, "right": each.right}
            for (day, kind), each in kept.by_day().items()
        ],
        "missed": standing.missed,
        "rules": standing.rules.as_dict(),
        "bet": standing.stake.bet,
        "rounds_per_hour": standing.stake.rounds_per_hour,
        "cost_per_hour": standing.cost_per_hour,
        "house_edge_per_hour": standing.house_edge_per_hour,
        "unknown_share": standing.knowledge.unknown_share,
        "mistakes": [each._asdict() for each in standing.mistakes],
        "trend": [
            {"day": each.day, "cells_met": each.cells_met, "cost_per_hour": each.cost_per_hour}
            for each in standing.trend()
        ],
    }


def _say_money(standing: "Standing") -> None:
    stake = standing.stake
    say(f"For {standing.rules.plain_name()},")
    say(f"at {stake.money(stake.bet)} a hand and {stake.rounds_per_hour:g} rounds an hour:", "")
    say(*(f"  {label:<21} {figure}" for label, figure in standing.figures()), "")
    say(*standing.notes())
    if mistakes := standing.mistakes:
        game = "" if standing.rules == Rules() else ", with this game's --rules or --plan"
        say("", f"To practise, the costliest first: bj drill{game}")
        rows = ([*each[:3], stake.money(each.cost_per_hour)] for each in mistakes[:_LISTED])
        say_table(["Hand", "You chose", "Right move", "An hour"], rows, left=(0, 1, 2))
        if len(mistakes) > _LISTED:
            say(f"and {len(mistakes) - _LISTED} more")
    if standing.unpriced:
        say("", "To practise, with no price in this game", *(f"  {c}" for c in standing.unpriced))


def _say_chart(standing: "Standing") -> None:
    from bj_agents.trainer.cells import CHARTED_HANDS, Cell
    from bj_env.rules.cards import value_name
    from bj_env.strategy.chart import PRINTED_UPS

    if not standing.knowledge.cells_met:
        return
    level = standing.knowledge.level
    rows = (
        [hand.replace("_", " "), *(_MARKS[level(Cell(hand, up))] for up in PRINTED_UPS)]
        for hand in CHARTED_HANDS
        if standing.rules.max_hands > 1 or not hand.startswith("pair")
    )
    say("", "What you know:  + known  ~ due again  X missed  . still to be asked")
    say_table(["", *map(value_name, PRINTED_UPS)], rows)


def _say_days(kept: "Progress", standing: "Standing") -> None:
    money = standing.stake.money
    by_drill = (
        [*key, str(each.asked), f"{each.right / each.asked:.0%}"]
        for key, each in kept.by_day().items()
    )
    say("")
    say_table(["Day", "Drill", "Answers", "Right"], by_drill, left=(0, 1))
    priced = [
        [each.day, str(each.cells_met), money(each.cost_per_hour)]
        for each in standing.trend()
        if each.cost_per_hour is not None
    ]
    if priced:
        say("")
        say_table(["Day", "Cells met", "Mistakes, an hour"], priced)
