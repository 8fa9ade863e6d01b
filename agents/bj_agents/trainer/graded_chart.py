"""A player's chart, and what its differences from basic strategy cost."""

import dataclasses
import random
from dataclasses import dataclass

from bj_agents.trainer.cells import CHARTED_HANDS, Cell, view_in
from bj_env.evaluation.exact import evaluate_hands
from bj_env.game.views import decision_in
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import VALUES
from bj_env.rules.decisions import (
    FEWEST_CARDS,
    IN_SPLIT,
    ROW,
    ROW_NAMES,
    STATES,
    UP,
    Moves,
    cards_in,
    entries_for,
    entry_for,
    with_hand_sizes,
)
from bj_env.solver import Difference, Solution, solve
from bj_env.strategy.chart import Chart

ON_INSURANCE = (Action.INSURE, Action.DECLINE)  # which no cell shows


@dataclass(frozen=True)
class LaterDifference(Difference):
    """One that a chart cannot show, since the cell's first move is basic strategy's."""

    when: str = ""

    @property
    def cell(self) -> str:
        """Such as "hard 12 v 3 after a split"."""
        return f"{super().cell} {self.when}"


@dataclass(frozen=True)
class GradedChart:
    """`ev` and `regret` are None for a player who has no exact value."""

    chart: Chart
    differences: list[Difference]  # the costliest first
    ev: float | None = None
    regret: float | None = None

    @property
    def marked(self) -> list[Difference]:
        """The differences that the chart shows."""
        return [
            each
            for each in self.differences
            if each.move not in ON_INSURANCE and not isinstance(each, LaterDifference)
        ]

    @property
    def summary(self) -> str:
        if self.ev is None:
            return (
                "Its first move in one hand of each cell, from a fresh shoe. It may play "
                "others otherwise."
            )
        return f"Exact EV {self.ev:+.4%} of a bet; regret {self.regret:z.4%}."


def has_exact_chart(player: ResolvedPlayer) -> bool:
    """Whether it plays by the hand alone."""
    if player.counts_cards:
        return False
    if player.strategy is not None:
        return not player.strategy.reads_the_shoe
    return player.policy is not None and player.choose_bet is None


def graded_chart(player: ResolvedPlayer) -> GradedChart:
    """Exactly, for `bj chart` and the Agents screen alike."""
    value = evaluate_hands(player)
    graded = _graded(value.moves, value.rules)
    return dataclasses.replace(graded, ev=value.ev, regret=value.regret)


def first_moves_chart(player: ResolvedPlayer) -> GradedChart:
    """For any player: basic strategy's, but for one hand of each cell that it is asked about."""
    rules = player.rules
    moves = solve(rules).basic_moves.copy()
    rng = random.Random(1)
    for hand in CHARTED_HANDS:
        for up in VALUES:
            view = view_in(Cell(hand, up), rules, rng)
            moves[entry_for(decision_in(view), len(moves))] = player.choose_move(view)[0]
    return _graded(moves, rules)


def _graded(moves: Moves, rules: Rules) -> GradedChart:
    solution = solve(rules)
    chart = solution.chart_of(moves)
    unsplit = _cells_that_differ_unsplit(moves, solution)

    def placed(each: Difference) -> Difference:
        cell = ROW_NAMES.index(each.hand), each.up, each.cards or FEWEST_CARDS
        if each.move in ON_INSURANCE:
            return each
        if cell not in unsplit:
            return LaterDifference(**dataclasses.asdict(each), when="after a split")
        if chart.code_at(*cell) == solution.chart.code_at(*cell):
            return LaterDifference(**dataclasses.asdict(each), when="later in the hand")
        return each

    return GradedChart(chart, list(map(placed, solution.differences(moves))))


def _cells_that_differ_unsplit(moves: Moves, solution: Solution) -> set[tuple[int, int, int]]:
    """The row, the up card and the number of cards of each."""
    sizes = max(len(moves), len(solution.basic_moves)) // STATES
    differs = with_hand_sizes(moves, sizes) != with_hand_sizes(solution.basic_moves, sizes)
    asked = entries_for(solution.every_decision, len(differs))
    entries = asked[differs[asked] & (IN_SPLIT[asked % STATES] == 0)]
    states = entries % STATES
    return set(zip(ROW[states], UP[states], cards_in(entries), strict=True))
