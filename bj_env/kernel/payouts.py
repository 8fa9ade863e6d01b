"""What a finished hand wins or loses, in hundredths of a chip."""

from bj_env.jit.compiling import inlined, int64
from bj_env.kernel.state import (
    CHIP,
    EARLY,
    EARLY_TEN,
    SURRENDERED,
    TAKES_ORIGINAL,
    TAKES_ORIGINAL_AND_BUSTED,
    Record,
    seat_of,
)


@inlined
def is_live(table: Record, hand: Record) -> bool:
    """Whether the dealer's total will decide it."""
    has_lost = hand.total > 21 or hand.status == SURRENDERED
    has_won = hand.is_blackjack and table.rules.player_blackjack_beats_21
    return not (has_lost or has_won or hand.is_charlie)


@inlined
def winnings(table: Record, hand: Record) -> int:
    if table.dealer.is_blackjack:
        return net_against_blackjack(table, hand)
    return net_against_total(table, hand, int64(table.dealer.total))


@inlined
def net_against_blackjack(table: Record, hand: Record) -> int:
    rules = table.rules
    stake = int64(hand.stake)
    bet = int64(seat_of(table, hand).bet * CHIP)
    if hand.is_blackjack and hand.status != SURRENDERED:
        return -stake if rules.dealer_wins_blackjack_tie else 0
    if not rules.dealer_blackjack_beats_21:
        return net_against_total(table, hand, int64(21))
    if hand.status == SURRENDERED and rules.surrender in (EARLY, EARLY_TEN):
        return -stake // 2
    if rules.dealer_blackjack_takes == TAKES_ORIGINAL:
        return -bet if hand.opens_seat else 0
    if rules.dealer_blackjack_takes == TAKES_ORIGINAL_AND_BUSTED and hand.total <= 21:
        return -bet
    return -stake


@inlined
def net_against_total(table: Record, hand: Record, dealer_total: int) -> int:
    stake = int64(hand.stake)
    if hand.status == SURRENDERED:
        return -stake // 2
    if hand.is_blackjack:
        wins = table.rules.player_blackjack_beats_21 or dealer_total != 21
        return int64(seat_of(table, hand).bet * table.rules.blackjack_payout) if wins else 0
    if hand.is_charlie:
        return stake
    # A bust hand ranks below even a bust dealer.
    mine = -1 if hand.total > 21 else int64(hand.total)
    to_beat = 0 if dealer_total > 21 else dealer_total
    return stake * (int64(mine > to_beat) - int64(mine < to_beat))
