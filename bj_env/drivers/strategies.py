"""How a `Strategy` picks its moves and its bets."""

import math

import numpy as np

from bj_env.drivers.counts import count_index
from bj_env.jit.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.hand_state import state_index
from bj_env.kernel.rng import derive
from bj_env.kernel.state import CHIP, Record
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import FALLBACK, MASKS, STATES, Moves, decision_number, entry_for
from bj_env.strategy.arrays import AT_RANDOM, BY_COUNT, FALL_BACK, VALUE_SLOT, VALUE_SLOTS, Strategy

_decision_number = inlined(decision_number)
_entry_for = inlined(entry_for)


@inlined
def entry(table: Record, moves: Moves) -> int:
    """Where a table of moves answers the active hand's decision."""
    if len(moves) == STATES:  # the usual case, which the rest would only slow down
        return int64(state_index(table))
    cards = int64(table.hands[table.active].cards)
    return _entry_for(_decision_number(int64(state_index(table)), cards), len(moves))


@inlined
def listed_move(table: Record, moves: Moves) -> int:
    return int64(moves[unsigned(entry(table, moves))])


@inlined
def choose_move(table: Record, strategy: Strategy) -> int:
    """A legal move, or FALL_BACK."""
    move = listed_move(table, strategy.moves)
    if move < MOVES or move == FALL_BACK:
        return move
    if move == AT_RANDOM:
        return random_move(table)
    return move_for_shoe(strategy, entry(table, strategy.moves), table.rules, table.shoe)


@inlined
def fallback_move(table: Record) -> int:
    return int64(FALLBACK[state_index(table)])


@compiled
def random_move(table: Record) -> int:
    """A function of the point in the game, so that it draws on no stream that other players use."""
    shoe = table.shoe
    point = int64(shoe.rounds) << 24 | int64(shoe.dealt) << 8 | int64(table.legal)
    word = derive(derive(~shoe.key[0], shoe.number), point)
    while True:
        move = int64(word >> np.uint64(61))
        if table.legal >> move & 1:
            return move
        word = derive(word, point)


@inlined
def move_for_shoe(strategy: Strategy, number: int, rules: Record, shoe: Record) -> int:
    """The move for an entry of `strategy.moves` that depends on the unseen cards."""
    if strategy.moves[number] == BY_COUNT:
        return int64(strategy.moves_by_count[count_index(strategy, rules, shoe, False), number])
    first_slot = number // STATES * VALUE_SLOTS
    number = number % STATES
    best_move = 0
    best_value = -math.inf
    for move in range(MOVES):
        if MASKS[number, move]:
            value = 0.0
            for i in range(10):
                value += strategy.weights[first_slot + VALUE_SLOT[number, move], i] * shoe.unseen[i]
            if value > best_value:
                best_move = move
                best_value = value
    return best_move


@inlined
def placeable_bet(rules: Record, units: float, chips: int) -> int:
    """`units` minimum bets in chips, or as much of that as the table and the stack allow."""
    bet: int = min(int64(units * rules.min_bet + 0.5), rules.max_bet)
    return bet if bet * CHIP <= chips else chips // CHIP
