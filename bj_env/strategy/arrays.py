"""A way to play and bet, as plain arrays that the kernel can follow by itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.jit.arrays import read_only
from bj_env.rules.actions import INSURE, MOVES, SPLIT, Action
from bj_env.rules.decisions import (
    CELL,
    CELLS,
    HAND_SIZES,
    MASKS,
    ROW,
    ROW_UNPAIRED,
    STATES,
    UP,
    Moves,
    hand_state_at,
)
from bj_env.text.parsing import parse_number, parse_switch, parse_whole

# Besides an action, an entry of `Strategy.moves` may say how to find one. FALL_BACK marks a
# policy's illegal answer: the fallback is played, and counted.
AT_RANDOM, BY_COUNT, BY_WEIGHTS, FALL_BACK = range(MOVES, MOVES + 4)

COUNTS = np.arange(-limits.COUNT, limits.COUNT + 1)  # Hi-Lo's, and a `Strategy`'s by default

FLOOR, TRUNCATE, NEAREST = range(3)
NEVER = limits.NAMED_COUNT + 1

_LARGEST_NUMBER = 1e12


def _value_slots() -> NDArray[np.uint16]:
    cells = np.repeat((ROW_UNPAIRED[ROW] * 10 + UP - 1)[:, None], MOVES, axis=1)
    cells[:, SPLIT] = CELL
    cells[:, INSURE:] = 0
    return np.asarray(cells * MOVES + np.arange(MOVES), np.uint16)


# Where a learner keeps its estimate of each [state, move], which is the layout of trained
# files. States with the same total and up card share one, which is learnt many times faster
# than one for each. A table of moves with several hand sizes has a set of slots for each.
VALUE_SLOT = _value_slots()
VALUE_SLOTS = CELLS * MOVES
ROUND_SLOT = -1  # after the moves' slots: what the whole round returns


class Strategy(NamedTuple):
    """Compiled code trusts every entry, so only what `checked` returns may be given to it."""

    moves: Moves  # [decision]
    moves_by_count: NDArray[np.uint8] = np.zeros((0, STATES), np.uint8)  # [count, decision]
    weights: NDArray[np.float64] = np.zeros((0, 10))  # [value slot, card value]: value per card
    bets: NDArray[np.float64] = np.ones(len(COUNTS))  # [count], in minimum bets
    tags: NDArray[np.float64] = np.zeros(10)  # [card value]
    start_count: float = 0.0  # the running count of a fresh shoe
    per_deck: bool = True  # whether the count is a true count, or else the running count
    keeps_count: bool = False
    red_excess: NDArray[np.float64] = np.zeros(10)  # red cards count so much more, black less
    deck_step: int = 1  # the unseen cards are rounded to this many, for a true count
    rounding: int = FLOOR
    ace_points: float = 0.0  # for betting: what each ace above the fair share adds to the count
    two_hands_from: int = NEVER  # these two are counts, and need the simulator
    leaves_below: int = -NEVER
    leave_rounds: int = 10  # that are missed on the way to a new shoe
    lowest_count: int = -limits.COUNT  # the ends of `bets` and `moves_by_count`
    highest_count: int = limits.COUNT

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.arange(self.lowest_count, self.highest_count + 1)

    @property
    def sits_out(self) -> bool:
        return not self.bets.all()

    @property
    def spreads_bets(self) -> bool:
        return bool((self.bets != 1).any())

    @property
    def changes_seats(self) -> bool:
        return self.two_hands_from < NEVER or self.leaves_below > -NEVER

    @property
    def reads_the_shoe(self) -> bool:
        plays_by_it = BY_COUNT in self.moves or BY_WEIGHTS in self.moves
        return self.spreads_bets or plays_by_it or self.changes_seats

    @property
    def is_fixed_table(self) -> bool:
        """Whether it always makes the same bet, and the same move in the same decision."""
        return not self.reads_the_shoe and AT_RANDOM not in self.moves

    def bet_at(self, count: int) -> float:
        return float(self.bets.item(self.place_of(count)))

    def moves_at(self, count: int) -> Moves:
        if not len(self.moves_by_count):
            return self.moves
        by_count = self.moves_by_count[self.place_of(count)]
        return np.where(self.moves == BY_COUNT, by_count, self.moves)

    def move_at(self, count: int, entry: int) -> int:
        move = self.moves.item(entry)
        if move == BY_COUNT:
            move = self.moves_by_count.item(self.place_of(count), entry)
        return int(move)

    def place_of(self, count: int) -> int:
        """In `counts`, or that of its nearer end."""
        return min(max(count, self.lowest_count), self.highest_count) - self.lowest_count

    def checked(self) -> "Strategy":
        """A read-only copy, once every entry is known to be safe to follow."""
        sizes = [(hand_sizes * STATES,) for hand_sizes in range(1, HAND_SIZES + 1)]
        moves = _copy_of(self.moves, "moves", sizes, np.uint8, 0, FALL_BACK)
        lowest = parse_whole(self.lowest_count, "A strategy's lowest_count", 1 - NEVER, NEVER - 1)
        most = min(lowest + limits.COUNTS, NEVER) - 1
        highest = parse_whole(self.highest_count, "A strategy's highest_count", lowest, most)
        counts = highest - lowest + 1
        shape = (counts, len(moves)) if BY_COUNT in moves else (0, STATES)
        given = self.moves_by_count if BY_COUNT in moves else np.zeros(shape)
        by_count = _copy_of(given, "moves_by_count", [shape], np.uint8, 0, MOVES - 1)
        _check_legal(moves, moves < MOVES, "moves")
        if len(by_count):
            _check_legal(by_count, moves == BY_COUNT, "moves_by_count")
        slots = [(len(moves) // STATES * VALUE_SLOTS, 10)]
        if BY_WEIGHTS not in moves:
            slots += [(0, 10), (VALUE_SLOTS, 10)]
        any_number = -_LARGEST_NUMBER, _LARGEST_NUMBER
        return Strategy(
            moves,
            by_count,
            _copy_of(self.weights, "weights", slots, np.float64, *any_number),
            _copy_of(self.bets, "bets", [(counts,)], np.float64, 0, limits.BET),
            _copy_of(self.tags, "tags", [(10,)], np.float64, *any_number),
            parse_number(self.start_count, "A strategy's start_count", *any_number),
            parse_switch(self.per_deck, "A strategy's per_deck"),
            parse_switch(self.keeps_count, "A strategy's keeps_count"),
            _copy_of(self.red_excess, "red_excess", [(10,)], np.float64, *any_number),
            parse_whole(self.deck_step, "A strategy's deck_step", 1, 52),
            parse_whole(self.rounding, "A strategy's rounding", FLOOR, NEAREST),
            parse_number(self.ace_points, "A strategy's ace_points", *any_number),
            parse_whole(self.two_hands_from, "A strategy's two_hands_from", -NEVER, NEVER),
            parse_whole(self.leaves_below, "A strategy's leaves_below", -NEVER, NEVER),
            parse_whole(self.leave_rounds, "The rounds that leaving takes", 0, limits.TRIP_ROUNDS),
            lowest,
            highest,
        )


def best_moves(values: NDArray[np.floating]) -> Moves:
    """The legal move with the highest of `values[state_index, move]` in each state."""
    return np.asarray(np.where(MASKS, values, -np.inf).argmax(axis=1), np.uint8)


def best_by_slot(values: NDArray[np.floating]) -> Moves:
    """The best table of moves by a value for each slot."""
    return np.concatenate(
        [best_moves(each[VALUE_SLOT]) for each in values.reshape(-1, VALUE_SLOTS)]
    )


def _copy_of(
    given: object, name: str, shapes: Sequence[tuple[int, ...]], kind: type, low: float, high: float
) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:  # rows of different lengths
        array = np.asarray(None)
    if array.shape not in shapes or array.dtype.kind not in "biuf":
        raise InputError(f"A strategy's {name} must be numbers in the shape {shapes[0]}.")
    is_within = not array.size or low <= array.min() <= array.max() <= high
    if not is_within or (array.astype(kind) != array).any():
        numbers = "numbers" if kind is np.float64 else "whole numbers"
        raise InputError(f"A strategy's {name} must be {numbers} from {low:g} to {high:g}.")
    return read_only(np.array(array, kind, order="C"))


def _check_legal(moves: Moves, is_used: NDArray[np.bool_], name: str) -> None:
    """`is_used` marks the entries of the last axis that hold actions."""
    state_indices = np.flatnonzero(is_used) % STATES
    used = moves[..., is_used]
    illegal = np.argwhere(MASKS[state_indices, used] == 0).tolist()
    if illegal:
        place = tuple(illegal[0])
        raise InputError(
            f"A strategy's {name} ask to {Action(used[place]).word} where that is illegal "
            f"({hand_state_at(int(state_indices[place[-1]]))}). Choose a legal move there."
        )
