"""A decision: a hand's situation, and how many cards it holds.

The kernel, the solver and every strategy speak of decisions by number. The envs' observations and
the layout of trained files are encodings of them, and are defined elsewhere.

A table of moves has a layer of situations for hands of two cards, another for hands of three, and
so on. It may stop after any layer, and its last then serves all longer hands. Most have just one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import MOVES
from bj_env.rules import Rules
from bj_env.situations import SITUATIONS, Moves

FEWEST_CARDS, MOST_CARDS = 2, 9  # a longer hand counts as one of 9
LAYERS = MOST_CARDS - FEWEST_CARDS + 1
DECISIONS = LAYERS * SITUATIONS

SURELY = np.eye(MOVES)  # [move]: the chance of each move, for a player who makes that one

Numbers = NDArray[np.int64]
Table = NDArray[Any]  # of moves, or of chances: [entry, move]


def layers_for(rules: Rules) -> int:
    """Those that the best play by total needs: one for each number of cards short of a Charlie."""
    return rules.charlie - FEWEST_CARDS if rules.charlie else 1


def decision_number(situation: int, cards: int) -> int:
    return situation + SITUATIONS * (min(cards, MOST_CARDS) - FEWEST_CARDS)


def entry_for(decision: int, table_size: int) -> int:
    """Where a table of moves answers a decision."""
    return min(decision, decision % SITUATIONS + table_size - SITUATIONS)


def decision_numbers(situations: Numbers | int, cards: Numbers | int) -> Numbers:
    layers = np.clip(cards, FEWEST_CARDS, MOST_CARDS) - FEWEST_CARDS
    return np.asarray(situations + SITUATIONS * layers)


def entries_for(decisions: Numbers, table_size: int) -> Numbers:
    return np.minimum(decisions, decisions % SITUATIONS + table_size - SITUATIONS)


def cards_in(decisions: Numbers) -> Numbers:
    return decisions // SITUATIONS + FEWEST_CARDS


def with_layers(moves: Moves, layers: int) -> Moves:
    """The same play in a table of more layers."""
    missing = layers - len(moves) // SITUATIONS
    return np.concatenate([moves, *[moves[-SITUATIONS:]] * missing])


def chances_at(policy: Table, decisions: Numbers | int) -> NDArray[np.float64]:
    """[decision, move], by a table of moves or of their chances."""
    answers = policy[entries_for(np.asarray(decisions), len(policy))]
    return np.asarray(SURELY[answers] if policy.ndim == 1 else answers)
