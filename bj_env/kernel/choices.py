"""What a player sees of a table, and how a `Strategy` answers it."""

import math

import numpy as np

from bj_env.actions import DOUBLE, HIT, INSURE, MOVES, SPLIT, SURRENDER
from bj_env.cards import ACE, hand_total
from bj_env.compiling import compiled, inlined, int64, unsigned
from bj_env.decisions import decision_number, entry_for
from bj_env.kernel.counts import count_index
from bj_env.kernel.rng import derive
from bj_env.kernel.state import CHIP, Record
from bj_env.situations import (
    DOUBLING,
    FALLBACK,
    INSURANCE,
    MASKS,
    NO_HIT,
    PAIR_ROW,
    SITUATIONS,
    SURRENDERING,
    Moves,
    situation_number,
    total_row,
)
from bj_env.strategy import AT_RANDOM, BY_COUNT, FALL_BACK, VALUE_SLOT, VALUE_SLOTS, Strategy


def _offer_of(legal: int) -> int:
    if not legal >> HIT & 1:
        return INSURANCE if legal >> INSURE & 1 else NO_HIT
    return DOUBLING * (legal >> DOUBLE & 1) + SURRENDERING * (legal >> SURRENDER & 1)


def _row_of(may_split: int, has_ace: int, hard_total: int) -> int:
    if may_split:
        return PAIR_ROW + hard_total // 2
    return total_row(*hand_total([hard_total - 1, ACE] if has_ace else [hard_total]))


_OFFER = np.array([_offer_of(legal) for legal in range(1 << MOVES)], np.uint8)
_ROW = np.fromfunction(np.vectorize(_row_of), (2, 2, 32), dtype=int).astype(np.uint8)
_situation_number = inlined(situation_number)
_decision_number = inlined(decision_number)
_entry_for = inlined(entry_for)


@inlined
def situation(table: Record) -> int:
    """The active hand's situation. Between rounds, that of the last hand, with only STAND."""
    hand = table.hands[table.active]
    row = _ROW[table.legal >> unsigned(SPLIT) & unsigned(1), hand.has_ace, hand.hard_total]
    up, in_split, offer = (
        int64(table.dealer.first),
        int64(hand.is_split),
        int64(_OFFER[table.legal]),
    )
    number = _situation_number(int64(row), up, in_split, offer)
    return np.uint16(number)  # type: ignore[return-value]


@inlined
def entry(table: Record, moves: Moves) -> int:
    """Where a table of moves answers the active hand's decision."""
    if len(moves) == SITUATIONS:  # the usual case, which the rest would only slow down
        return int64(situation(table))
    cards = int64(table.hands[table.active].cards)
    return _entry_for(_decision_number(int64(situation(table)), cards), len(moves))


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
    return int64(FALLBACK[situation(table)])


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
    first_slot, number = number // SITUATIONS * VALUE_SLOTS, number % SITUATIONS
    best_move, best_value = 0, -math.inf
    for move in range(MOVES):
        if MASKS[number, move]:
            value = 0.0
            for i in range(10):
                value += strategy.weights[first_slot + VALUE_SLOT[number, move], i] * shoe.unseen[i]
            if value > best_value:
                best_move, best_value = move, value
    return best_move


@inlined
def placeable_bet(rules: Record, units: int, chips: int) -> int:
    """`units` minimum bets in chips, or as much of that as the table and the stack allow."""
    bet: int = min(units * rules.min_bet, rules.max_bet)
    return bet if bet * CHIP <= chips else chips // CHIP
