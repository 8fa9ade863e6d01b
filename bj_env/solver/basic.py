"""Derives basic strategy: the chart that looks only at a hand's total, or its pair.

This is policy iteration. Weigh the value of each move by how often the chart so far leads to each
hand, give every cell the code that is then worth most, and repeat until nothing changes.
"""

from collections.abc import Sequence

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND
from bj_env.rules.decisions import (
    BUST_ROW,
    CELL,
    CELLS,
    ONE_HOT_MOVES,
    ROW_PAIR,
    ROW_UNPAIRED,
    STATES,
    Moves,
    entries_for,
    hand_sizes_for,
    probabilities_at,
)
from bj_env.solver.deals import STARTS, Deals, SplitDeals
from bj_env.solver.hands import PLAYS, Hands
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.splits import SECOND_CARDS
from bj_env.strategy.chart import CODES, Chart, moves_by_code

_MOST_SWEEPS = 12
# The weight of a hand that the chart never meets, so that its cell still makes sense.
_RARELY = 1e-10


def derive_chart(rules: Rules, all_deals: Sequence[Deals]) -> Chart:
    by_code = moves_by_code()
    everywhere = np.arange(STATES)
    hand_sizes = hand_sizes_for(rules)
    codes = np.full((hand_sizes, CELLS), -1)
    moves = None
    for _ in range(_MOST_SWEEPS):
        weighted_values = np.zeros((hand_sizes * STATES, PLAYS))
        for deals in all_deals:
            _weigh_deals(deals, moves, weighted_values)
        earlier = codes
        codes = _best_codes(weighted_values.reshape(hand_sizes, STATES, PLAYS))
        if (codes == earlier).all():
            break
        moves = by_code[codes[:, CELL], everywhere].ravel()
    names = np.array(list(CODES))[codes].reshape(hand_sizes, -1, 10)
    if rules.max_hands == 1:
        names[:, ROW_PAIR > 0] = names[:, ROW_UNPAIRED[ROW_PAIR > 0]]
    return Chart.of_hand_sizes([of_one_size[:BUST_ROW].ravel().tolist() for of_one_size in names])


def _best_codes(weighted_values: Floats) -> Ints:
    """[hand size, cell]. Longer hands keep the code of shorter ones, unless another is better."""
    moves = np.minimum(moves_by_code(), PLAYS - 1)
    codes = list[Ints]()
    for of_one_size in weighted_values:
        by_state = of_one_size[np.arange(STATES), moves]
        scores = np.array([np.bincount(CELL, score, CELLS) for score in by_state])
        best = scores.argmax(axis=0)
        if codes:
            is_as_good = scores[codes[-1], np.arange(CELLS)] >= scores.max(axis=0)
            best = np.where(is_as_good, codes[-1], best)
        codes.append(best)
    return np.array(codes)


def _weigh_deals(deals: Deals, moves: Moves | None, weighted_values: Floats) -> None:
    """Add each move's weighted value to `weighted_values`. With no chart yet, later play is the
    best.
    """
    values = deals.unsplit_values(moves)
    _weigh_later(
        deals.hands, values, STARTS, deals.start_probabilities, deals, moves, weighted_values
    )
    values = values[STARTS]
    for start, split_deals in deals.splits.items():
        split = split_deals.split
        if moves is None:
            values[start, SPLIT] = split.optimal_value()
            continue
        values[start, SPLIT] = split_deals.value(moves, always_resplit=True)
        if moves[deals.first[start]] == SPLIT:
            # Near enough for weighing: two hands, and two more for each resplit.
            probabilities = 2 * deals.start_probabilities[start] * split.second_card_probabilities()
            if split.most_hands > 2:
                resplit_probability = split.second_card_probabilities()[split.pair - 1]
                probabilities *= 1 + 2 * resplit_probability
                probabilities[split.pair - 1] *= resplit_probability
            own = split.hands.values(probabilities_at(moves, split_deals.later))
            _weigh_later(
                split.hands, own, SECOND_CARDS, probabilities, split_deals, moves, weighted_values
            )
            np.add.at(
                weighted_values, split_deals.first, probabilities[:, None] * own[SECOND_CARDS]
            )

    np.add.at(weighted_values, deals.first, deals.start_probabilities[:, None] * values)
    has_choice = _RARELY * (deals.start_probabilities[:, None] > 0)
    np.add.at(weighted_values, deals.first_as_totals, has_choice * values)
    # With only stand, hit and split.
    np.add.at(weighted_values, CELL[deals.first], has_choice * values)


def _weigh_later(
    hands: Hands,
    values: Floats,
    starts: Ints,
    start_probabilities: Floats,
    decisions: Deals | SplitDeals,
    moves: Moves | None,
    weighted_values: Floats,
) -> None:
    """Weigh the hands that have drawn a card."""
    entries = entries_for(decisions.later, len(weighted_values))
    hits = ONE_HOT_MOVES[hands.best_later(values) if moves is None else moves[entries], HIT]
    if moves is not None:
        hits[starts] = moves[decisions.first] == HIT
    probabilities = np.zeros(len(values))
    probabilities[starts] = start_probabilities
    hands.spread(probabilities, hits)
    if len(weighted_values) > STATES:  # no hand of two cards fills longer hands' rare cells in
        probabilities += _RARELY**2
    for move in (STAND, HIT, DOUBLE):
        weighted = hands.has_later_choice * probabilities * values[:, move]
        weighted_values[:, move] += np.bincount(entries, weighted, len(weighted_values))
