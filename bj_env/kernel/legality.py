"""Which moves a hand may make, and why it may not make the others."""

from bj_env.jit.compiling import inlined
from bj_env.kernel.state import EARLY_TEN, NO_SURRENDER, OPEN, Record, player_of, seat_of
from bj_env.rules.actions import DECLINE, DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from bj_env.rules.cards import ACE

INSURANCE_ACTIONS = 1 << INSURE | 1 << DECLINE

(
    ALLOWED,
    NOT_TWO_CARDS,
    ONE_CARD_ON_SPLIT_ACES,
    NOT_IN_THIS_GAME,
    NOT_AFTER_SPLIT,
    WRONG_TOTAL,
    NOT_A_PAIR,
    TOO_MANY_HANDS,
    NO_RESPLIT_OF_ACES,
    TOO_FEW_CHIPS,
    NOT_AGAINST_AN_ACE,
) = range(11)


@inlined
def legal_moves(table: Record, hand: Record) -> int:
    """A bit for each move. None if the hand is over, as it is when it could only stand."""
    if hand.status != OPEN or hand.total > table.rules.highest_to_play or hand.is_charlie:
        return 0
    moves = 1 << HIT
    if hand.cards == 2:
        moves = (why_not_hit(table, hand) == ALLOWED) << HIT
        moves |= (why_not_double(table, hand) == ALLOWED) << DOUBLE
        moves |= (why_not_split(table, hand) == ALLOWED) << SPLIT
        moves |= (why_not_surrender(table, hand) == ALLOWED) << SURRENDER
    elif table.rules.double_on_any_cards:
        moves |= (why_not_double(table, hand) == ALLOWED) << DOUBLE
    return moves | 1 << STAND if moves else 0


@inlined
def why_not_hit(table: Record, hand: Record) -> int:
    if hand.is_split and hand.first == ACE and not table.rules.hit_split_aces:
        return ONE_CARD_ON_SPLIT_ACES
    return ALLOWED


@inlined
def why_not_double(table: Record, hand: Record) -> int:
    rules = table.rules
    if not rules.highest_double:
        return NOT_IN_THIS_GAME
    if hand.cards != 2 and not rules.double_on_any_cards:
        return NOT_TWO_CARDS
    if hand.is_split and not rules.double_after_split:
        return NOT_AFTER_SPLIT
    if not rules.lowest_double <= hand.total <= rules.highest_double:  # soft totals start at 12
        return WRONG_TOTAL
    if not can_afford(table, hand, hand.stake):
        return TOO_FEW_CHIPS
    return why_not_hit(table, hand)


@inlined
def why_not_split(table: Record, hand: Record) -> int:
    rules = table.rules
    if rules.max_hands == 1:
        return NOT_IN_THIS_GAME
    if hand.cards != 2 or hand.first != hand.second:
        return NOT_A_PAIR
    if seat_of(table, hand).hands == rules.max_hands:
        return TOO_MANY_HANDS
    if hand.is_split and hand.first == ACE and not rules.resplit_aces:
        return NO_RESPLIT_OF_ACES
    if not can_afford(table, hand, hand.stake):
        return TOO_FEW_CHIPS
    return ALLOWED


@inlined
def why_not_surrender(table: Record, hand: Record) -> int:
    if table.rules.surrender == NO_SURRENDER:
        return NOT_IN_THIS_GAME
    if hand.is_split:
        return NOT_AFTER_SPLIT
    if hand.cards != 2:
        return NOT_TWO_CARDS
    if table.rules.surrender == EARLY_TEN and table.dealer.first == ACE:
        return NOT_AGAINST_AN_ACE
    return ALLOWED


@inlined
def can_afford(table: Record, hand: Record, amount: int) -> bool:
    return bool(table.chips[player_of(table, hand)] >= amount)
