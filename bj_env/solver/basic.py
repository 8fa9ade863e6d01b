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
    ROW_PAIR,
    ROW_UNPAIRED,
    SITUATIONS,
    SURELY,
    Moves,
    chances_at,
    entries_for,
    layers_for,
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
    everywhere = np.arange(SITUATIONS)
    layers = layers_for(rules)
    codes = np.full((layers, CELLS), -1)
    moves = None
    for _ in range(_MOST_SWEEPS):
        worth = np.zeros((layers * SITUATIONS, PLAYS))
        for deals in all_deals:
            _weigh_deals(deals, moves, worth)
        earlier = codes
        codes = _best_codes(worth.reshape(layers, SITUATIONS, PLAYS))
        if (codes == earlier).all():
            break
        moves = by_code[codes[:, CELL], everywhere].ravel()
    names = np.array(list(CODES))[codes].reshape(layers, -1, 10)
    if rules.max_hands == 1:
        names[:, ROW_PAIR > 0] = names[:, ROW_UNPAIRED[ROW_PAIR > 0]]
    return Chart.of_layers([layer[:BUST_ROW].ravel().tolist() for layer in names])


def _best_codes(worth: Floats) -> Ints:
    """[layer, cell]. Longer hands keep the code of shorter ones, unless another is better."""
    moves = np.minimum(moves_by_code(), PLAYS - 1)
    codes = list[Ints]()
    for layer in worth:
        by_situation = layer[np.arange(SITUATIONS), moves]
        scores = np.array([np.bincount(CELL, score, CELLS) for score in by_situation])
        best = scores.argmax(axis=0)
        if codes:
            is_as_good = scores[codes[-1], np.arange(CELLS)] >= scores.max(axis=0)
            best = np.where(is_as_good, codes[-1], best)
        codes.append(best)
    return np.array(codes)


def _weigh_deals(deals: Deals, moves: Moves | None, worth: Floats) -> None:
    """Add each move's weighted value to `worth`. With no chart yet, later play is the best."""
    values = deals.unsplit_values(moves)
    _weigh_later(deals.hands, values, STARTS, deals.start_chances, deals, moves, worth)
    values = values[STARTS]
    for start, split_deals in deals.splits.items():
        split = split_deals.split
        if moves is None:
            values[start, SPLIT] = split.optimal_value()
            continue
        values[start, SPLIT] = split_deals.value(moves, always_resplit=True)
        if moves[deals.first[start]] == SPLIT:
            # Near enough for weighing: two hands, and two more for each resplit.
            chances = 2 * deals.start_chances[start] * split.second_card_chances()
            if split.most_hands > 2:
                resplit_chance = split.second_card_chances()[split.pair - 1]
                chances *= 1 + 2 * resplit_chance
                chances[split.pair - 1] *= resplit_chance
            own = split.hands.values(chances_at(moves, split_deals.later))
            _weigh_later(split.hands, own, SECOND_CARDS, chances, split_deals, moves, worth)
            np.add.at(worth, split_deals.first, chances[:, None] * own[SECOND_CARDS])

    np.add.at(worth, deals.first, deals.start_chances[:, None] * values)
    has_choice = _RARELY * (deals.start_chances[:, None] > 0)
    np.add.at(worth, deals.first_as_totals, has_choice * values)
    np.add.at(worth, CELL[deals.first], has_choice * values)  # with only stand, hit and split


def _weigh_later(
    hands: Hands,
    values: Floats,
    starts: Ints,
    start_chances: Floats,
    decisions: Deals | SplitDeals,
    moves: Moves | None,
    worth: Floats,
) -> None:
    """Weigh the hands that have drawn a card."""
    entries = entries_for(decisions.later, len(worth))
    hits = SURELY[hands.best_later(values) if moves is None else moves[entries], HIT]
    if moves is not None:
        hits[starts] = moves[decisions.first] == HIT
    chances = np.zeros(len(values))
    chances[starts] = start_chances
    hands.spread(chances, hits)
    if len(worth) > SITUATIONS:  # no hand of two cards fills these layers' rare cells in
        chances += _RARELY**2
    for move in (STAND, HIT, DOUBLE):
        weighted = hands.has_later_choice * chances * values[:, move]
        worth[:, move] += np.bincount(entries, weighted, len(worth))
