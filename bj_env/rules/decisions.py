"""Numbers every decision, so that a way to play is one array.

A *state* is a chart cell (a hand's row and the up card), whether the hand comes from a split, and
the set of legal actions. Its number is its *state index*. A *decision* is a state and the hand's
size, in cards. The envs' observations and the layout of trained files are encodings of them.

A *table of moves* has a move for each state of a two-card hand, then for each state of a three-card
hand, and so on. It may stop after any hand size, which then serves all longer hands. Most have just
one. An *entry* is a place in such a table.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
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
from bj_env.rules.cards import ACE, TEN, VALUES, value_name

# Rows: hard 4 to 21, soft 12 to 21, pairs of A to T, bust. A pair's row is used only while it
# may be split, so the row tells whether SPLIT is legal.
# To get a row, add the total, or the pair's value, to one of these three.
HARD_ROW = -4
SOFT_ROW = 6
PAIR_ROW = 27
BUST_ROW = 38
ROWS = 39
CELLS = ROWS * 10

# Legal-action sets: stand and hit, with DOUBLING and SURRENDERING added as bits; no hit; insurance.
DOUBLING = 1
SURRENDERING = 2
NO_HIT = 4
INSURANCE = 5
ACTION_SETS = 6
STATES = ACTION_SETS * 2 * CELLS
NO_HAND = STATES  # stands in for a state between rounds

Moves = NDArray[np.uint8]  # a table of moves


def state_index_of(row: Any, up: Any, in_split: Any, action_set: Any) -> Any:
    """Of numbers, or of arrays of them."""
    return (action_set * 2 + in_split) * CELLS + row * 10 + up - 1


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

# The parts of each state.
ACTION_SET, IN_SPLIT, ROW, UP = np.indices((ACTION_SETS, 2, ROWS, 10)).reshape(4, STATES)
UP += ACE
CELL = np.arange(STATES) % CELLS


def _masks() -> NDArray[np.int8]:
    masks = np.zeros((STATES, MOVES), np.int8)
    playing = ACTION_SET != INSURANCE
    may_hit = ACTION_SET < NO_HIT
    masks[:, STAND] = playing
    masks[:, HIT] = may_hit
    masks[:, DOUBLE] = may_hit & (ACTION_SET & DOUBLING > 0)
    masks[:, SPLIT] = playing & (ROW_PAIR[ROW] > 0)
    masks[:, SURRENDER] = may_hit & (ACTION_SET & SURRENDERING > 0)
    masks[:, INSURE] = masks[:, DECLINE] = ~playing
    return masks


MASKS = read_only(_masks())
# What stands in for an illegal move.
FALLBACK: Moves = read_only(np.where(ACTION_SET == INSURANCE, DECLINE, STAND).astype(np.uint8))


def are_legal(moves: NDArray[np.integer]) -> NDArray[np.bool_]:
    """For each entry of a table of moves."""
    state_indices = np.arange(moves.shape[-1]) % STATES
    is_action = (moves >= 0) & (moves < MOVES)
    return np.asarray(is_action & (MASKS[state_indices, np.where(is_action, moves, 0)] > 0))


def made_legal(moves: NDArray[np.integer]) -> Moves:
    """A table of moves, with the fallback in place of each illegal one."""
    return np.where(are_legal(moves), moves, np.resize(FALLBACK, len(moves))).astype(np.uint8)


def cell_name(row: int, up: int, cards: int | None = None) -> str:
    held = f" with {cards} cards" if cards else ""
    return f"{ROW_NAMES[row].replace('_', ' ')}{held} v {value_name(up)}"


@dataclass(frozen=True, slots=True)
class HandState:
    """A state in words. Card values run from 1 (an ace) to 10."""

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
def hand_state_at(number: int, cards: int | None = None) -> HandState:
    row = ROW[number]
    return HandState(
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
HAND_SIZES = LONGEST_HAND - FEWEST_CARDS + 1
DECISIONS = HAND_SIZES * STATES

# [move]: the probability of each move, for a player who makes that one.
ONE_HOT_MOVES = np.eye(MOVES)

Numbers = NDArray[np.int64]
PolicyTable = NDArray[Any]  # of moves, or of probabilities: [entry, move]


def hand_sizes_for(rules: Rules) -> int:
    """How many the best play by total tells apart: each that is short of a Charlie."""
    return rules.charlie - FEWEST_CARDS if rules.charlie else 1


def decision_number(state_index: int, cards: int) -> int:
    return state_index + STATES * (min(cards, LONGEST_HAND) - FEWEST_CARDS)


def entry_for(decision: int, table_size: int) -> int:
    """Where a table of moves answers a decision."""
    return min(decision, decision % STATES + table_size - STATES)


def decision_numbers(state_indices: Numbers | int, cards: Numbers | int) -> Numbers:
    hand_sizes = np.clip(cards, FEWEST_CARDS, LONGEST_HAND) - FEWEST_CARDS
    return np.asarray(state_indices + STATES * hand_sizes)


def entries_for(decisions: Numbers, table_size: int) -> Numbers:
    return np.minimum(decisions, decisions % STATES + table_size - STATES)


def cards_in(decisions: Numbers) -> Numbers:
    return decisions // STATES + FEWEST_CARDS


def with_hand_sizes(moves: Moves, hand_sizes: int) -> Moves:
    """The same play in a table that tells more hand sizes apart."""
    missing = hand_sizes - len(moves) // STATES
    return np.concatenate([moves, *[moves[-STATES:]] * missing])


def probabilities_at(policy: PolicyTable, decisions: Numbers | int) -> NDArray[np.float64]:
    """[decision, move], by a table of moves or of their probabilities."""
    answers = policy[entries_for(np.asarray(decisions), len(policy))]
    return np.asarray(ONE_HOT_MOVES[answers] if policy.ndim == 1 else answers)


def with_fallbacks(wanted: PolicyTable) -> tuple[PolicyTable, NDArray[np.float64]]:
    """Probabilities with those of illegal moves given to the fallback, and how much that was."""
    legal = wanted * np.resize(MASKS, wanted.shape)
    illegal = (wanted - legal).sum(axis=1)
    legal[np.arange(len(legal)), np.resize(FALLBACK, len(legal))] += illegal
    return legal, illegal


def with_short_stacks(decisions: Numbers) -> Numbers:
    """These, and the same hands for a player who can neither double nor split."""
    each = decisions % STATES
    action_sets = np.where(
        ACTION_SET[each] < NO_HIT, ACTION_SET[each] & ~DOUBLING, ACTION_SET[each]
    )
    short = state_index_of(ROW_UNPAIRED[ROW[each]], UP[each], IN_SPLIT[each], action_sets)
    return np.asarray(np.union1d(decisions, decisions - each + short))


class Context(NamedTuple):
    """What a Markov state holds beside its decision."""

    is_blackjack: bool = False
    card: int = 0  # the one that was split; or while insurance is on offer, that of a pair
    waiting: int = 0  # hands of the split that play after this one
    hands: int = 1  # of the seat, in all


def context_number(is_blackjack: Any, card: Any, waiting: Any, hands: Any) -> Any:
    """Of a `Context`'s fields."""
    most = limits.HANDS_PER_SEAT
    return ((card * most + hands - 1) * most + waiting) * 2 + is_blackjack


ENDED = context_number(False, TEN + 1, 0, 1)  # in place of a context, once the episode is over


def markov_key(decision: Any, context: Any) -> Any:
    """One number for a decision and its context's number. Of numbers, or of arrays of them."""
    return context * DECISIONS + decision
