"""The cells of a chart that drills ask about, and hands that lie in them."""

import random
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from bj_agents.trainer.lessons import posed_view
from bj_env.counting import Index
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import ACE, VALUES, hand_total, value_name
from bj_env.rules.decisions import (
    DOUBLING,
    ROW_IS_SOFT,
    ROW_NAMES,
    ROW_PAIR,
    ROW_TOTAL,
    SURRENDERING,
    cell_name,
    state_index_of,
)
from bj_env.solver.hands import may_double, may_surrender
from bj_env.solver.solution import basic_moves
from bj_env.strategy.chart import PRINTED_ROWS
from bj_env.table import View

KINDS = ("hard", "soft", "pairs", "surrender", "insurance", "all")

_LEFT_OUT = {"hard_4", "hard_21", "soft_12", "soft_21"}  # two cards make them only as pairs, or 21
CHARTED_HANDS = [ROW_NAMES[row] for row in PRINTED_ROWS if ROW_NAMES[row] not in _LEFT_OUT]

_ROWS = {
    "hard": [f"hard_{total}" for total in range(8, 18)],
    "soft": [f"soft_{total}" for total in range(13, 21)],
    "pairs": [f"pair_{value_name(value)}" for value in VALUES],
}


class Cell(NamedTuple):
    row: str  # of a chart, or "insurance"
    up: int
    cards: int | None = None  # in the hand, where a Charlie makes that matter

    @property
    def name(self) -> str:
        if self.row == "insurance":
            return self.row
        return cell_name(ROW_NAMES.index(self.row), self.up, self.cards)


INSURANCE = Cell("insurance", ACE)


def view_in(cell: Cell, rules: Rules, rng: random.Random) -> View:
    is_insurance = cell == INSURANCE
    hand = hand_in(cell._replace(row="hard_18") if is_insurance else cell, rng)
    return posed_view(rules, hand, cell.up, rng, is_insurance=is_insurance)


def hand_in(cell: Cell, rng: random.Random) -> tuple[int, ...]:
    row = ROW_NAMES.index(cell.row)
    if ROW_PAIR[row]:
        return (int(ROW_PAIR[row]),) * 2
    fewest = 3 if ROW_TOTAL[row] == 21 or cell.row == "hard_20" else 2  # T,T is a pair
    fitting = hands_of(row, cell.cards or fewest)
    hand = rng.choice([each for each in fitting if each[0] != each[-1]] or fitting)
    return tuple(rng.sample(hand, 2)) if len(hand) == 2 else hand


@cache
def hands_of(row: int, cards: int) -> list[tuple[int, ...]]:
    """Each in an order in which it can be hit for, and with no more alike than one deck holds."""
    wanted = int(ROW_TOTAL[row]), bool(ROW_IS_SOFT[row])
    return [
        hand
        for hand in combinations_with_replacement(VALUES[::-1], cards)
        if hand_total(hand) == wanted
        and all(hand_total(hand[:size])[0] < 21 for size in range(2, cards))
        and max(map(hand.count, hand)) < 4
    ]


def every_cell(rules: Rules) -> list[Cell]:
    """All that a game can file a mistake under."""
    totals = [row for row in range(len(ROW_NAMES)) if ROW_TOTAL[row] < 21 + rules.may_hit_21]
    longer = [
        Cell(ROW_NAMES[row], up, cards)
        for cards in range(3, rules.charlie or 0)
        for row in totals
        if not ROW_PAIR[row] and hands_of(row, cards)
        for up in VALUES
    ]
    offers = [INSURANCE] if rules.insurance else []
    return [*offers, *(Cell(ROW_NAMES[row], up) for row in totals for up in VALUES), *longer]


def surrendered_rows(rules: Rules) -> list[str]:
    """Those in which basic strategy surrenders against some card."""
    moves = basic_moves(rules)
    ups = [up for up in VALUES if may_surrender(rules, up)]

    def is_surrendered(row: int) -> bool:
        if ROW_PAIR[row] and rules.max_hands == 1:  # it is played as its total
            return False
        action_set = DOUBLING * int(may_double(rules, ROW_TOTAL[row])) + SURRENDERING
        return any(moves[state_index_of(row, up, 0, action_set)] == Action.SURRENDER for up in ups)

    return [row for row in CHARTED_HANDS if is_surrendered(ROW_NAMES.index(row))]


def basic_cells(kind: str, rules: Rules) -> list[Cell]:
    if kind == "surrender":
        if not (rows := surrendered_rows(rules)):
            raise InputError("No hand is surrendered in this game. Try --set surrender=late.")
        return [Cell(row, up) for row in rows for up in VALUES]
    if kind == "insurance":
        if not rules.insurance:
            raise InputError(
                "These rules offer no insurance. Choose a game that does, such as vegas."
            )
        return [INSURANCE]
    if kind == "pairs" and rules.max_hands == 1:
        raise InputError("These rules allow no splitting, so there are no pairs to drill.")
    possible = ["hard", "soft", "pairs"] if rules.max_hands > 1 else ["hard", "soft"]
    kinds = possible if kind == "all" else [kind]
    cells = [Cell(row, up) for each in kinds for row in _ROWS[each] for up in VALUES]
    return [*cells, *([INSURANCE] if kind == "all" and rules.insurance else [])]


def can_come_up(index: Index, rules: Rules) -> bool:
    is_offered = {
        Action.INSURE: rules.insurance,
        Action.SURRENDER: rules.surrender != "none",
        Action.SPLIT: rules.max_hands > 1,
        Action.DOUBLE: rules.double_on != "none",
    }
    has_two_card_hands = index.hand not in ("hard_21", "soft_21", "bust")
    return has_two_card_hands and all(
        is_offered.get(m, True) for m in (index.at_or_above, index.below)
    )
