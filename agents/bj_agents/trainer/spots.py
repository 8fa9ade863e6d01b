"""The questions that tell how somebody plays a game: each cell, with each set of moves on offer."""

import random
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bj_agents.trainer.cells import INSURANCE, Cell, hand_in, hands_of
from bj_agents.trainer.lessons import view_at
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.decisions import (
    FEWEST_CARDS,
    IN_SPLIT,
    ROW,
    ROW_NAMES,
    STATES,
    Numbers,
    entry_for,
    hand_state_at,
)
from bj_env.solver import solve
from bj_env.table import View


@dataclass(frozen=True, eq=False)
class Spot:
    """Such as soft 18 v 6 where doubling is allowed. With a third card it is another spot."""

    cell: Cell
    legal: frozenset[Action]
    move: Action  # basic strategy's
    entries: Numbers  # of a table of moves
    asked_as: int | None  # its plainest decision. None if no drill can deal one

    def view(self, rules: Rules, rng: random.Random) -> View:
        """A table at which a hand in this spot has its turn."""
        assert self.asked_as is not None
        more_cards, state_index = divmod(self.asked_as, STATES)
        row = "hard_18" if self.cell == INSURANCE else self.cell.row
        hand = hand_in(Cell(row, self.cell.up, FEWEST_CARDS + more_cards), rng)
        return view_at(rules, state_index, hand, rng)


@lru_cache(maxsize=8)
def spots_of(rules: Rules) -> dict[Cell, list[Spot]]:
    """By cell. Those with the most moves on offer come first."""
    solution = solve(rules)
    basic = solution.basic_moves
    decisions = defaultdict(list)
    for decision in solution.every_decision.tolist():
        legal = hand_state_at(decision % STATES).legal_actions
        if len(legal) > 1:
            decisions[_cell_of(entry_for(decision, len(basic))), legal].append(decision)
    spots = defaultdict(list)
    for (cell, legal), own in sorted(decisions.items(), key=lambda each: -len(each[0][1])):
        entries = np.unique([entry_for(each, len(basic)) for each in own])
        plainest_first = sorted(own, key=lambda each: (IN_SPLIT[each % STATES], each))
        asked_as = next(filter(_can_be_dealt, plainest_first), None)
        spots[cell].append(Spot(cell, legal, Action(basic[entries[0]]), entries, asked_as))
    return dict(spots)


def _cell_of(entry: int) -> Cell:
    more_cards, state_index = divmod(entry, STATES)
    hand = hand_state_at(state_index)
    if Action.INSURE in hand.legal_actions:
        return INSURANCE
    cards = FEWEST_CARDS + more_cards if more_cards else None
    return Cell(ROW_NAMES[ROW[state_index]], hand.up, cards)


def _can_be_dealt(decision: int) -> bool:
    more_cards, state_index = divmod(decision, STATES)
    row = int(ROW[state_index])
    if more_cards:
        return bool(hands_of(row, FEWEST_CARDS + more_cards))
    return ROW_NAMES[row] != "soft_21"  # it would be a blackjack
