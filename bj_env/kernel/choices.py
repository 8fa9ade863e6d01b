"""What a player sees of a table, and how a `Strategy` answers it."""

import math

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import DOUBLE, HIT, INSURE, MOVES, SPLIT, SURRENDER
from bj_env.cards import ACE, hand_total
from bj_env.compiling import compiled, inlined, wide
from bj_env.kernel.rng import derive
from bj_env.kernel.state import CHIP, Record
from bj_env.situations import (
    DOUBLING,
    INSURANCE,
    MASKS,
    NO_HIT,
    PAIR_ROW,
    SURRENDERING,
    situation_number,
    total_row,
)
from bj_env.strategy import AT_RANDOM, BY_COUNT, VALUE_SLOT, Strategy

Unseen = NDArray[np.int32]


def _menu_of(legal: int) -> int:
    if not legal >> HIT & 1:
        return INSURANCE if legal >> INSURE & 1 else NO_HIT
    return DOUBLING * (legal >> DOUBLE & 1) + SURRENDERING * (legal >> SURRENDER & 1)


def _row_of(may_split: int, has_ace: int, hard_total: int) -> int:
    if may_split:
        return PAIR_ROW + hard_total // 2
    return total_row(*hand_total([hard_total - 1, ACE] if has_ace else [hard_total]))


_MENU = np.array([_menu_of(legal) for legal in range(1 << MOVES)], np.uint8)
_ROW = np.fromfunction(np.vectorize(_row_of), (2, 2, 32), dtype=int).astype(np.uint8)
_situation_number = inlined(situation_number)


@inlined
def situation(table: Record) -> int:
    """The active hand's situation. Between rounds, that of the last hand, with only STAND."""
    hand = table.hands[table.active]
    row = _ROW[table.legal >> np.uint32(SPLIT) & np.uint32(1), hand.has_ace, hand.hard_total]
    number = _situation_number(row, table.dealer.first, hand.is_split, _MENU[table.legal])
    return np.uint16(number)  # type: ignore[return-value]


@inlined
def choose_move(table: Record, strategy: Strategy) -> int:
    number = situation(table)
    move = wide(strategy.moves[number])
    if move < MOVES:
        return move
    if move == AT_RANDOM:
        return random_move(table)
    return move_for_shoe(strategy, number, table.rules, table.shoe.unseen)


@compiled
def random_move(table: Record) -> int:
    """A function of the point in the game, so that it draws on no stream that other players use."""
    shoe = table.shoe
    point = wide(shoe.rounds) << 24 | wide(shoe.dealt) << 8 | wide(table.legal)
    word = derive(derive(~shoe.key[0], shoe.number), point)
    while True:
        move = wide(word >> np.uint64(61))
        if table.legal >> move & 1:
            return move
        word = derive(word, point)


@inlined
def move_for_shoe(strategy: Strategy, number: int, rules: Record, unseen: Unseen) -> int:
    """The move in a situation where it depends on the unseen cards."""
    if strategy.moves[number] == BY_COUNT:
        return wide(strategy.moves_by_count[count_index(strategy, rules, unseen), number])
    best_move, best_value = 0, -math.inf
    for move in range(MOVES):
        if MASKS[number, move]:
            value = 0.0
            for i in range(10):
                value += strategy.weights[VALUE_SLOT[number, move], i] * unseen[i]
            if value > best_value:
                best_move, best_value = move, value
    return best_move


@inlined
def running_count(strategy: Strategy, rules: Record, unseen: Unseen) -> float:
    count = strategy.start_count
    for i in range(10):
        count += strategy.tags[i] * (rules.full_shoe[i] - unseen[i])
    return count


@inlined
def count(strategy: Strategy, rules: Record, unseen: Unseen) -> int:
    """The floored true count, or the running count for an unbalanced system."""
    running = running_count(strategy, rules, unseen)
    if not strategy.per_deck:
        return math.floor(running)
    cards = 0
    for i in range(10):
        cards += unseen[i]
    return math.floor(running * 52 / max(cards, 1))


@inlined
def count_index(strategy: Strategy, rules: Record, unseen: Unseen) -> int:
    """Where the count lies in `strategy.COUNTS`."""
    if not strategy.keeps_count:
        return limits.COUNT
    return min(max(count(strategy, rules, unseen), -limits.COUNT), limits.COUNT) + limits.COUNT


@inlined
def placeable_bet(rules: Record, units: int, chips: int) -> int:
    """`units` minimum bets in chips, or as much of that as the table and the stack allow."""
    bet: int = min(units * rules.min_bet, rules.max_bet)
    return bet if bet * CHIP <= chips else chips // CHIP
