"""Charts, their cells, and any hand that is looked up."""

import random
from collections.abc import Iterable

from bj_agents.trainer.cells import Cell, view_in
from bj_agents.trainer.coach import Coach, basic_coach
from bj_agents.trainer.lessons import posed_view
from bj_agents.trainer.reasons import cause
from bj_agents.web.states import Json, card_state, values_state
from bj_env import move_values, solve
from bj_env.errors import InputError
from bj_env.game.hand_values import fresh_shoe_less, hand_to_value, hand_values
from bj_env.game.views import changed
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import ACE, hand_total, parse_values, value_name
from bj_env.rules.decisions import ROW_NAMES, cell_name
from bj_env.solver import Difference
from bj_env.solver.indices import typical_shoe
from bj_env.strategy.chart import CODES, PRINTED_ROWS, PRINTED_UPS, Chart

_LEFT_OUT = {"hard_4", "hard_21", "soft_12", "soft_21"}  # two cards make them only as pairs, or 21
CHARTED_HANDS = [ROW_NAMES[row] for row in PRINTED_ROWS if ROW_NAMES[row] not in _LEFT_OUT]
_ON_INSURANCE = (Action.INSURE, Action.DECLINE)  # which no cell shows
_LEVELS = (1e-6, 1e-5, 1e-4)  # of a mistake's cost in a round, from slight to grave


def chart_state(
    chart: Chart, rules: Rules, marked: Iterable[Difference] = (), cards: int = 2
) -> Json:
    costs = {
        (each.hand, each.up): each.cost
        for each in marked
        if (each.cards or 2) == 2 and each.move not in _ON_INSURANCE
    }

    def cell(row: int, up: int) -> Json:
        code = chart.code_at(row, up, cards)
        words = ", else ".join(Action(move).word for move in CODES[code])
        state: Json = {"up": up, "code": code, "name": f"{cell_name(row, up)}: {words}"}
        if (cost := costs.get((ROW_NAMES[row], up))) is not None:
            state["level"] = sum(cost >= level for level in _LEVELS)
        return state

    sections = []
    for kind, title in (("hard", "Hard totals"), ("soft", "Soft totals"), ("pair", "Pairs")):
        rows = [
            {
                "hand": ROW_NAMES[row],
                "label": ROW_NAMES[row][5:],
                "cells": [cell(row, up) for up in PRINTED_UPS],
            }
            for row in PRINTED_ROWS
            if ROW_NAMES[row].startswith(kind) and ROW_NAMES[row] not in _LEFT_OUT
        ]
        if kind != "pair" or rules.max_hands > 1:
            sections.append({"title": title, "rows": rows})
    return {"ups": [value_name(up) for up in PRINTED_UPS], "sections": sections}


def chart_at(coach: Coach, count: int | None) -> Json:
    """Basic strategy's without a count. Cells that leave it are marked."""
    rules = coach.advisor.rules
    solution = solve(rules)
    if count is None:
        return chart_state(solution.chart, rules)
    moves = coach.moves_at(count)
    state = chart_state(solution.chart_of(moves), rules, solution.differences(moves))
    assert coach.plan is not None
    state["count"] = count
    state["countName"] = coach.plan.count_name
    state["counts"] = coach.plan.strategy.counts.tolist()
    if rules.insurance:
        state["note"] = "Take insurance." if Action.INSURE in moves else "Decline insurance."
    return state


def cell_state(coach: Coach, hand: str, up: int, count: int | None) -> Json:
    rules = coach.advisor.rules
    if hand not in CHARTED_HANDS or up not in PRINTED_UPS:
        raise InputError("That is no cell of the chart.")
    view = view_in(Cell(hand, up, 2), rules, random.Random(0))
    advice = coach.advise(view) if count is None else coach.advise_at(view, count)
    values = advice.values
    why = advice.why
    about = "In bets, for these cards and a fresh shoe."
    if count is not None and coach.plan is not None:
        values = hand_values(hand_to_value(view), typical_shoe(coach.plan.system, rules, count))
        about = "In bets, for these cards and a typical shoe at this count."
        if values[advice.move] < max(values.values()):
            why += (
                " In this shoe another move is a little ahead, but a count cannot tell "
                "every shoe apart."
            )
    return {
        "title": advice.hand[0].upper() + advice.hand[1:],
        "cards": [card_state(card) for card in view.hand.cards],
        "up": card_state(view.up_card),
        "verdict": advice.verdict,
        "why": why,
        "about": about,
        "values": values_state(values, advice.move),
    }


def looked_up(rules: Rules, hand: str, up: str, seen: str) -> Json:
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
        "verdict": f"The best move is to {best.word}.",
        "why": why,
        "about": "In bets, for exactly these cards.",
        "values": values_state(values, best),
    }
