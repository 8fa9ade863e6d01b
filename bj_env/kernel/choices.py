"""How a `Strategy` counts the cards seen, and answers a table."""

import math

import numpy as np

from bj_env import limits
from bj_env.jit.compiling import compiled, inlined, int64, record_type, unsigned
from bj_env.kernel.rng import derive
from bj_env.kernel.state import CHIP, Record, Records
from bj_env.rules.actions import DOUBLE, HIT, INSURE, MOVES, SPLIT, SURRENDER
from bj_env.rules.cards import ACE, hand_total
from bj_env.rules.decisions import (
    DOUBLING,
    FALLBACK,
    INSURANCE,
    MASKS,
    NO_HIT,
    PAIR_ROW,
    SITUATIONS,
    SURRENDERING,
    Moves,
    decision_number,
    entry_for,
    situation_number,
    total_row,
)
from bj_env.strategy.tables import (
    AT_RANDOM,
    BY_COUNT,
    FALL_BACK,
    FLOOR,
    NEAREST,
    VALUE_SLOT,
    VALUE_SLOTS,
    Strategy,
)

# The fields of a `Strategy` that count. A record of them serves as well, and is quicker to pass.
COUNTER = record_type(
    tags=("f8", 10),
    red_excess=("f8", 10),
    start_count="f8",
    ace_points="f8",
    deck_step="i8",
    rounding="i8",
    per_deck="?",
    keeps_count="?",
)


def counter_of(strategy: Strategy) -> Records:
    return np.array([tuple(getattr(strategy, name) for name in COUNTER.names or ())], COUNTER)


@inlined
def running_count(strategy: Strategy, rules: Record, shoe: Record) -> float:
    count = strategy.start_count
    for i in range(10):
        seen = rules.full_shoe[i] - shoe.unseen[i]
        count += strategy.tags[i] * seen
        if strategy.red_excess[i]:
            count += strategy.red_excess[i] * (2 * shoe.seen_red[i] - seen)
    return count


@inlined
def count(strategy: Strategy, rules: Record, shoe: Record, to_bet: bool) -> int:
    """The true count, or the running count for an unbalanced system, as a whole number."""
    figure = running_count(strategy, rules, shoe)
    cards = 0
    for i in range(10):
        cards += shoe.unseen[i]
    if to_bet and strategy.ace_points:
        figure += strategy.ace_points * (13 * shoe.unseen[0] - cards) / 13
    if strategy.per_deck:
        step = strategy.deck_step
        estimate = cards if step == 1 else (cards + step // 2) // step * step
        figure = figure * 52 / max(estimate, step)
    if strategy.rounding == FLOOR:
        return math.floor(figure)
    whole = math.floor(abs(figure) + (0.5 if strategy.rounding == NEAREST else 0.0))
    return whole if figure > 0 else -whole


@inlined
def count_index(strategy: Strategy, rules: Record, shoe: Record, to_bet: bool) -> int:
    """Where the count lies in `strategy.COUNTS`."""
    if not strategy.keeps_count:
        return limits.COUNT
    whole = count(strategy, rules, shoe, to_bet)
    return min(max(whole, -limits.COUNT), limits.COUNT) + limits.COUNT


@inlined
def bet_index(strategy: Strategy, table: Record) -> int:
    return count_index(strategy, table.rules, table.shoe, True)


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
    up = int64(table.dealer.first)
    in_split = int64(hand.is_split)
    offer = int64(_OFFER[table.legal])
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
    first_slot = number // SITUATIONS * VALUE_SLOTS
    number = number % SITUATIONS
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
