"""Charts, their cells, and any hand that is looked up."""

import random
from collections.abc import Iterable
from typing import NotRequired, TypedDict

from bj_agents.trainer.cells import CHARTED_HANDS, Cell, view_in
from bj_agents.trainer.coach import Coach, basic_coach
from bj_agents.trainer.graded_chart import ON_INSURANCE
from bj_agents.trainer.lessons import posed_view
from bj_agents.trainer.reasons import cause
from bj_agents.web.states import Json, card_state, values_state
from bj_env import move_values, solve
from bj_env.counting.system import indices_for
from bj_env.errors import InputError
from bj_env.game.hand_values import fresh_shoe_less, hand_to_value, hand_values
from bj_env.game.views import View, changed, decision_in
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import ACE, hand_total, parse_values, value_name
from bj_env.rules.decisions import ROW_NAMES, cell_name
from bj_env.solver import Difference, insurance_value
from bj_env.solver.indices import typical_shoe
from bj_env.strategy.chart import CODES, PRINTED_ROWS, PRINTED_UPS, Chart

_LEVELS = (1e-6, 1e-5, 1e-4)  # of a mistake's cost in a round, from slight to grave


class DrawnCell(TypedDict):
    up: int
    code: str
    name: str
    level: NotRequired[int]  # of its cost, if it is marked


class DrawnRow(TypedDict):
    hand: str
    label: str
    cells: list[DrawnCell]


class Section(TypedDict):
    title: str
    rows: list[DrawnRow]


class DrawnChart(TypedDict):
    ups: list[str]
    sections: list[Section]


class ChartAtACount(DrawnChart):
    count: int | None  # None for basic strategy
    countName: str
    counts: list[int]
    note: str


class Explanation(TypedDict):
    verdict: str
    why: str
    about: str
    values: list[Json]


class OpenedCell(Explanation):
    title: str
    cards: list[Json]
    up: Json


class LookedUp(Explanation):
    insurance: str  # empty where none is offered


def chart_state(
    chart: Chart, rules: Rules, marked: Iterable[Difference] = (), cards: int = 2
) -> DrawnChart:
    costs = {
        (each.hand, each.up): each.cost
        for each in marked
        if (each.cards or 2) == 2 and each.move not in ON_INSURANCE
    }

    def cell(row: int, up: int) -> DrawnCell:
        code = chart.code_at(row, up, cards)
        words = ", else ".join(Action(move).word for move in CODES[code])
        state: DrawnCell = {"up": up, "code": code, "name": f"{cell_name(row, up)}: {words}"}
        if (cost := costs.get((ROW_NAMES[row], up))) is not None:
            state["level"] = sum(cost >= level for level in _LEVELS)
        return state

    sections: list[Section] = []
    for kind, title in (("hard", "Hard totals"), ("soft", "Soft totals"), ("pair", "Pairs")):
        rows: list[DrawnRow] = [
            {
                "hand": ROW_NAMES[row],
                "label": ROW_NAMES[row][5:],
                "cells": [cell(row, up) for up in PRINTED_UPS],
            }
            for row in PRINTED_ROWS
            if ROW_NAMES[row].startswith(kind) and ROW_NAMES[row] in CHARTED_HANDS
        ]
        if kind != "pair" or rules.max_hands > 1:
            sections.append({"title": title, "rows": rows})
    return {"ups": [value_name(up) for up in PRINTED_UPS], "sections": sections}


def chart_at(coach: Coach, count: int | None) -> ChartAtACount:
    """Basic strategy's without a count. Cells that leave it are marked."""
    rules = coach.advisor.rules
    solution = solve(rules)
    if count is None:
        basic = chart_state(solution.chart, rules)
        return {**basic, "count": None, "countName": "", "counts": [], "note": ""}
    assert coach.plan is not None
    moves = coach.moves_at(count)
    insurance = "Take insurance." if Action.INSURE in moves else "Decline insurance."
    return {
        **chart_state(solution.chart_of(moves), rules, solution.differences(moves)),
        "count": count,
        "countName": coach.plan.count_name,
        "counts": coach.plan.strategy.counts.tolist(),
        "note": insurance if rules.insurance else "",
    }


def cell_state(coach: Coach, hand: str, up: int, count: int | None) -> OpenedCell:
    rules = coach.advisor.rules
    if hand not in CHARTED_HANDS or up not in PRINTED_UPS:
        raise InputError("That is no cell of the chart.")
    view = view_in(Cell(hand, up), rules, random.Random(0))
    advice = coach.advise(view) if count is None else coach.advise_at(view, count)
    values = advice.values
    why = advice.why
    about = "In bets, for these cards and a fresh shoe."
    if count is not None and coach.plan is not None:
        values = hand_values(hand_to_value(view), typical_shoe(coach.plan.system, rules, count))
        about = "In bets, for these cards and a typical shoe at this count."
        if values[advice.move] < max(values.values()):
            why = f"{why} {_shortfall(coach, view, advice.move, values)}".strip()
    return {
        "title": advice.hand[0].upper() + advice.hand[1:],
        "cards": [card_state(card) for card in view.hand.cards],
        "up": card_state(view.up_card),
        "verdict": advice.verdict,
        "why": why,
        "about": about,
        "values": values_state(values, advice.move),
    }


def _shortfall(coach: Coach, view: View, move: Action, values: dict[Action, float]) -> str:
    """Of a system's move that is not the best in a typical shoe."""
    assert coach.plan is not None
    best = max(values, key=values.__getitem__)
    lead = values[best] - values[move]
    gap = f"In this shoe, to {best.word} is ahead by {100 * lead:.3g}% of the bet"
    indices = indices_for(coach.plan.system, solve(view.rules).basic_moves, decision_in(view))
    if any(best in (each.at_or_above, each.below) for each in indices):
        return f"{gap}, but {coach.name} keeps to its index."
    return f"{gap}, but {coach.name} has no index for that move here."


def _on_insurance(rules: Rules, hand: str, up: int, seen: str) -> str:
    if not rules.insurance or up != ACE or len(parse_values(hand)) != 2:
        return ""
    worth = insurance_value(hand, rules, seen=seen)
    verdict = "take it" if worth > 0 else "decline it"
    return f"Insurance comes first, and adds {worth:+.3f} bets: {verdict}."


def looked_up(rules: Rules, hand: str, up: str, seen: str) -> LookedUp:
    values = move_values(hand, up, rules, seen=seen)
    best = max(values, key=values.__getitem__)
    held = parse_values(hand)
    (dealers,) = parse_values(up)
    # In an order in which it can be drawn without stopping at 21, if there is a plain one.
    held = sorted(held, reverse=held.count(ACE) < 2)
    why = ""
    if len(values) > 1 and all(hand_total(held[:size])[0] < 21 for size in range(2, len(held) + 1)):
        view = posed_view(rules, held, dealers, random.Random(0))
        unseen = fresh_shoe_less(rules, [*held, dealers, *parse_values(seen)])
        by_chart = basic_coach(rules).advise(view)
        rule = (
            by_chart.rule
            if by_chart.move == best
            else f"Basic strategy would {by_chart.move.word}."
        )
        why = f"{cause(changed(view, unseen=unseen), best, values, is_counting=True)} {rule}"
    return {
        "insurance": _on_insurance(rules, hand, dealers, seen),
        "verdict": f"The best move is to {best.word}.",
        "why": why,
        "about": "In bets, for exactly these cards.",
        "values": values_state(values, best),
    }
