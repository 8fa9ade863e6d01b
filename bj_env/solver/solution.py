"""A whole game from a fresh shoe: its house edge, its basic strategy, and any policy's value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bj_env.actions import Action
from bj_env.cards import VALUES, full_shoe
from bj_env.charts.chart import CODES, Chart
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import (
    CELL,
    IN_SPLIT,
    INSURANCE,
    MENU,
    ROW,
    ROW_NAMES,
    UP,
    Moves,
    cell_name,
)
from bj_env.solver.basic import derive_chart
from bj_env.solver.deals import Deals
from bj_env.solver.multisets import Floats, Ints

# Rules that cannot change the value of a round from a fresh shoe.
_MOOT = {
    key: getattr(Rules(), key)
    for key in (
        "reveal_hole_card",
        "penetration",
        "burn_cards",
        "shuffle",
        "new_cards_every",
        "min_bet",
        "max_bet",
    )
}
_ALTERNATIVES: dict[str, tuple[object, ...]] = {
    "decks": (1, 2, 4, 6, 8, "inf"),
    "hit_soft_17": (False, True),
    "dealer_draws": ("none",),
    "dealer_peeks": (False, True),
    "dealer_wins_blackjack_tie": (False, True),
    "blackjack_payout": (1, 1.2, 1.5, 2),
    "double_on": ("any", "9-11", "10-11", "none"),
    "double_after_split": (False, True),
    "max_hands": (1, 2, 3, 4),
    "resplit_aces": (False, True),
    "hit_split_aces": (False, True),
    "surrender": ("none", "late"),
}


@dataclass(frozen=True, slots=True)
class Difference:
    """A chart cell that is not played as basic strategy plays it."""

    hand: str  # a row's name, such as "soft_18"
    up: int
    move: Action
    basic_move: Action
    cost: float  # per round, in bets: what basic strategy would lose by this one change

    @property
    def cell(self) -> str:
        return cell_name(ROW_NAMES.index(self.hand), self.up)

    def __str__(self) -> str:
        return f"{self.cell}: {self.move.word}, not {self.basic_move.word}, costs {self.cost:.4%}"


class Solution:
    """Values are per round, in bets, for one seat. Each is worked out when first asked for."""

    def __init__(self, rules: Rules, shoe: Floats) -> None:
        self._rules = rules
        self._up_chances = shoe / shoe.sum()
        self._deals = [Deals(rules, up, shoe) for up in VALUES]

    @cached_property
    def optimal_ev(self) -> float:
        """With the best move for each hand's exact cards."""
        return float(self._up_chances @ [deals.optimal_value() for deals in self._deals])

    @cached_property
    def basic_ev(self) -> float:
        return self.ev_of(self.basic_moves)

    @cached_property
    def chart(self) -> Chart:
        """Basic strategy."""
        return derive_chart(self._rules, self._deals)

    @cached_property
    def basic_moves(self) -> Moves:
        return self.chart.moves(self._rules)

    @cached_property
    def decisions(self) -> Ints:
        """The situations that can need a choice under these rules."""
        return np.unique(np.concatenate([deals.decisions() for deals in self._deals]))

    def ev_of(self, moves: Moves) -> float:
        return float(self._up_chances @ [deals.value(moves) for deals in self._deals])

    def differences(self, moves: Moves) -> list[Difference]:
        """Where `moves` leave basic strategy, costliest first."""
        basic, found = self.basic_moves, []
        basic_values = [deals.value(basic) for deals in self._deals]
        differing = self.decisions[moves[self.decisions] != basic[self.decisions]]
        cells = CELL[differing] * 2 + (MENU[differing] == INSURANCE)
        for cell in np.unique(cells):
            changed, situations = basic.copy(), differing[cells == cell]
            changed[situations] = moves[situations]
            shown = _plainest(situations)
            up = int(UP[shown])
            loss = basic_values[up - 1] - self._deals[up - 1].value(changed)
            cost = float(self._up_chances[up - 1] * loss)
            move, basic_move = Action(moves[shown]), Action(basic[shown])
            found.append(Difference(ROW_NAMES[ROW[shown]], up, move, basic_move, cost))
        return sorted(found, key=lambda difference: -difference.cost)

    def chart_of(self, moves: Moves) -> Chart:
        """The chart nearest to a policy: its first move in each cell, and its later one."""
        code_of = {wishes: code for code, wishes in CODES.items()}
        decisions = self.decisions[MENU[self.decisions] != INSURANCE]

        def code_at(row: int, up: int) -> str:
            cell = row * 10 + up - 1
            situations = decisions[CELL[decisions] == cell]
            if not len(situations):
                return self.chart.code_at(row, up)
            first = int(moves[_plainest(situations)])
            others = [move for move in moves[situations].tolist() if move != first]
            wishes = [(first,), *((first, move) for move in others), (first, Action.HIT)]
            return next(code_of[wish] for wish in wishes if wish in code_of)

        return Chart.of(code_at)


def _plainest(situations: Ints) -> int:
    """Of situations in one cell, the one nearest to the first move of an unsplit hand."""
    return int(min(situations, key=lambda number: (IN_SPLIT[number], -MENU[number])))


def without_moot_rules(rules: Rules) -> Rules:
    return rules.replace(**_MOOT)


def solve(rules: RulesLike = "six-deck") -> Solution:
    return _solved(without_moot_rules(load_rules(rules)))


@lru_cache(maxsize=8)
def _solved(rules: Rules) -> Solution:
    return Solution(rules, np.array(full_shoe(rules.decks), np.float64))


def basic_chart(rules: RulesLike = "six-deck") -> Chart:
    return solve(rules).chart


@lru_cache(maxsize=64)
def basic_moves(rules: Rules) -> Moves:
    return solve(rules).basic_moves


def effects_of_removal(rules: RulesLike = "six-deck") -> dict[int, float]:
    """The change in the optimal EV when one card of each value leaves the shoe."""
    rules = load_rules(rules)
    if rules.is_infinite:
        return dict.fromkeys(VALUES, 0.0)
    return dict(zip(VALUES, _effects_of_removal(without_moot_rules(rules)), strict=True))


@lru_cache(maxsize=8)
def _effects_of_removal(rules: Rules) -> list[float]:
    shoes = np.array(full_shoe(rules.decks), np.float64) - np.eye(10)
    return [Solution(rules, shoe).optimal_ev - solve(rules).optimal_ev for shoe in shoes]


def rule_effects(rules: RulesLike = "six-deck") -> Iterator[tuple[str, float]]:
    """Each change of one rule, as `key=value`, and what it adds to the optimal EV."""
    rules = without_moot_rules(load_rules(rules))
    as_it_is = solve(rules).optimal_ev
    for key, values in _ALTERNATIVES.items():
        for changed in (rules.replace(**{key: value}) for value in values):
            if changed != rules:
                solution = Solution(changed, np.array(full_shoe(changed.decks), np.float64))
                yield changed.differences(rules)[0], solution.optimal_ev - as_it_is
