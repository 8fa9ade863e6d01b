"""Numbers every decision, so that a way to play is one array.

A *situation* is a chart cell (a hand's row and the up card), whether the hand comes from a split,
and the offer: which moves are legal. A *decision* is a situation and the hand's number of cards.
The envs' observations and the layout of trained files are encodings of them.

A table of moves has a layer of situations for hands of two cards, another for hands of three, and
so on. It may stop after any layer, and its last then serves all longer hands. Most have just one.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import (
    DECLINE,
    DOUBLE,
    HIT,
    INSURE,
    MOVES,
    SPLIT,
    STAND,
    SURRENDER,
    Action,
)
from bj_env.rules.cards import ACE, VALUES, value_name

# Rows: hard 4 to 21, soft 12 to 21, pairs of A to T, bust. A pair's row is used only while it
# may be split, so the row tells whether SPLIT is legal.
HARD_ROW = -4
SOFT_ROW = 6
PAIR_ROW = 27  # add the total, or the pair's value
BUST_ROW = 38
ROWS = 39
CELLS = ROWS * 10

# Offers: stand and hit, with DOUBLING and SURRENDERING added as bits; no hit; insurance.
DOUBLING = 1
SURRENDERING = 2
NO_HIT = 4
INSURANCE = 5
OFFERS = 6
SITUATIONS = OFFERS * 2 * CELLS
NO_HAND = SITUATIONS  # stands in for a situation between rounds

Moves = NDArray[np.uint8]  # a table of moves


def situation_number(row: Any, up: Any, in_split: Any, offer: Any) -> Any:
    """Of numbers, or of arrays of them."""
    return (offer * 2 + in_split) * CELLS + row * 10 + up - 1


def total_row(total: int, soft: bool) -> int:
    return BUST_ROW if total > 21 else total + (SOFT_ROW if soft else HARD_ROW)


ROW_NAMES = (
    *(f"hard_{total}" for total in range(4, 22)),
    *(f"soft_{total}" for total in range(12, 22)),
    *(f"pair_{value_name(value)}" for value in VALUES),
    "bust",
)

# The parts of each row.
ROW_TOTAL = np.array([*range(4, 22), *range(12, 22), 12, *range(4, 21, 2), 22])
ROW_IS_SOFT = np.array([name.startswith("soft") or name == "pair_A" for name in ROW_NAMES])
ROW_PAIR = np.array([row - PAIR_ROW if row - PAIR_ROW in VALUES else 0 for row in range(ROWS)])
ROW_UNPAIRED = np.array([total_row(*hand) for hand in zip(ROW_TOTAL, ROW_IS_SOFT, strict=True)])

# The parts of each situation.
OFFER, IN_SPLIT, ROW, UP = np.indices((OFFERS, 2, ROWS, 10)).reshape(4, SITUATIONS)
UP += ACE
CELL = np.arange(SITUATIONS) % CELLS


def _masks() -> NDArray[np.int8]:
    masks = np.zeros((SITUATIONS, MOVES), np.int8)
    playing = OFFER != INSURANCE
    may_hit = OFFER < NO_HIT
    masks[:, STAND] = playing
    masks[:, HIT] = may_hit
    masks[:, DOUBLE] = may_hit & (OFFER & DOUBLING > 0)
    masks[:, SPLIT] = playing & (ROW_PAIR[ROW] > 0)
    masks[:, SURRENDER] = may_hit & (OFFER & SURRENDERING > 0)
    masks[:, INSURE] = masks[:, DECLINE] = ~playing
    return masks


MASKS = read_only(_masks())
# What stands in for an illegal move.
FALLBACK: Moves = read_only(np.where(OFFER == INSURANCE, DECLINE, STAND).astype(np.uint8))


def are_legal(moves: NDArray[np.integer]) -> NDArray[np.bool_]:
    """For each entry of a table of moves."""
    situations = np.arange(moves.shape[-1]) % SITUATIONS
    is_action = (moves >= 0) & (moves < MOVES)
    return np.asarray(is_action & (MASKS[situations, np.where(is_action, moves, 0)] > 0))


def made_legal(moves: NDArray[np.integer]) -> Moves:
    """A table of moves, with the fallback in place of each illegal one."""
    return np.where(are_legal(moves), moves, np.resize(FALLBACK, len(moves))).astype(np.uint8)


def cell_name(row: int, up: int, cards: int | None = None) -> str:
    held = f" with {cards} cards" if cards else ""
    return f"{ROW_NAMES[row].replace('_', ' ')}{held} v {value_name(up)}"


@dataclass(frozen=True, slots=True)
class Situation:
    """A situation in words. Card values run from 1 (an ace) to 10."""

    total: int  # 22 for any bust
    soft: bool
    pair: int | None  # the value of a pair that may be split
    up: int
    in_split: bool
    legal_actions: frozenset[Action]
    cards: int | None = None  # in the hand, where a Charlie makes that matter

    @property
    def cell(self) -> str:
        """Such as "hard 16 v T"."""
        row = PAIR_ROW + self.pair if self.pair else total_row(self.total, self.soft)
        return cell_name(row, self.up, self.cards)

    def __str__(self) -> str:
        origin = " after a split" if self.in_split else ""
        moves = ", ".join(action.word for action in sorted(self.legal_actions))
        return f"{self.cell}{origin}: {moves}"


@cache
def situation_numbered(number: int, cards: int | None = None) -> Situation:
    row = ROW[number]
    return Situation(
        total=int(ROW_TOTAL[row]),
        soft=bool(ROW_IS_SOFT[row]),
        pair=int(ROW_PAIR[row]) or None,
        up=int(UP[number]),
        in_split=bool(IN_SPLIT[number]),
        legal_actions=frozenset(action for action in Action if MASKS[number, action]),
        cards=cards,
    )


FEWEST_CARDS = 2
LONGEST_HAND = 9  # a longer hand counts as one of 9
LAYERS = LONGEST_HAND - FEWEST_CARDS + 1
DECISIONS = LAYERS * SITUATIONS

SURELY = np.eye(MOVES)  # [move]: the chance of each move, for a player who makes that one

Numbers = NDArray[np.int64]
PolicyTable = NDArray[Any]  # of moves, or of chances: [entry, move]


def layers_for(rules: Rules) -> int:
    """Those that the best play by total needs: one for each number of cards short of a Charlie."""
    return rules.charlie - FEWEST_CARDS if rules.charlie else 1


def decision_number(situation: int, cards: int) -> int:
    return situation + SITUATIONS * (min(cards, LONGEST_HAND) - FEWEST_CARDS)


def entry_for(decision: int, table_size: int) -> int:
    """Where a table of moves answers a decision."""
    return min(decision, decision % SITUATIONS + table_size - SITUATIONS)


def decision_numbers(situations: Numbers | int, cards: Numbers | int) -> Numbers:
    layers = np.clip(cards, FEWEST_CARDS, LONGEST_HAND) - FEWEST_CARDS
    return np.asarray(situations + SITUATIONS * layers)


def entries_for(decisions: Numbers, table_size: int) -> Numbers:
    return np.minimum(decisions, decisions % SITUATIONS + table_size - SITUATIONS)


def cards_in(decisions: Numbers) -> Numbers:
    return decisions // SITUATIONS + FEWEST_CARDS


def with_layers(moves: Moves, layers: int) -> Moves:
    """The same play in a table of more layers."""
    missing = layers - len(moves) // SITUATIONS
    return np.concatenate([moves, *[moves[-SITUATIONS:]] * missing])


def chances_at(policy: PolicyTable, decisions: Numbers | int) -> NDArray[np.float64]:
    """[decision, move], by a table of moves or of their chances."""
    answers = policy[entries_for(np.asarray(decisions), len(policy))]
    return np.asarray(SURELY[answers] if policy.ndim == 1 else answers)


def with_fallbacks(wanted: PolicyTable) -> tuple[PolicyTable, NDArray[np.float64]]:
    """Chances with those of illegal moves given to the fallback, and how much that was."""
    legal = wanted * np.resize(MASKS, wanted.shape)
    illegal = (wanted - legal).sum(axis=1)
    legal[np.arange(len(legal)), np.resize(FALLBACK, len(legal))] += illegal
    return legal, illegal


def with_short_stacks(decisions: Numbers) -> Numbers:
    """These, and the same hands for a player who can neither double nor split."""
    each = decisions % SITUATIONS
    offers = np.where(OFFER[each] < NO_HIT, OFFER[each] & ~DOUBLING, OFFER[each])
    short = situation_number(ROW_UNPAIRED[ROW[each]], UP[each], IN_SPLIT[each], offers)
    return np.asarray(np.union1d(decisions, decisions - each + short))
