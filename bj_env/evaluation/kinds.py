"""Divides a regret among kinds of move."""

import numpy as np

from bj_env.rules.actions import DOUBLE, INSURE, MOVES, SPLIT, SURRENDER
from bj_env.rules.decisions import ROW, ROW_IS_SOFT, STATES
from bj_env.solver.multisets import Floats, Ints

KINDS = ("insurance", "splitting", "surrender", "doubling", "soft hands", "hard hands")


def costs_by_kind(decisions: Ints, played: Floats, optimal_q: Floats) -> dict[str, float]:
    """What the moves that are played give up against the best ones.

    A mistake is of the first of `KINDS` that fits either the move played or the best move.

    Args:
        decisions: The number of each.
        played: [decision, move]: how often in a round.
        optimal_q: [decision, move], with minus infinity for an illegal move.
    """
    rows, moves = np.nonzero(played)
    best = optimal_q.argmax(axis=1)[rows]
    costs = played[rows, moves] * (optimal_q[rows, best] - optimal_q[rows, moves])
    is_at_stake = np.eye(MOVES, dtype=bool)[moves] | np.eye(MOVES, dtype=bool)[best]
    is_soft = ROW_IS_SOFT[ROW[decisions[rows] % STATES]]
    fits = np.column_stack([is_at_stake[:, [INSURE, SPLIT, SURRENDER, DOUBLE]], is_soft, ~is_soft])
    totals = np.bincount(fits.argmax(axis=1), costs, len(KINDS))
    return dict(zip(KINDS, totals.tolist(), strict=True))
