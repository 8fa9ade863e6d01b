"""Plays whole shoes with a `Strategy`, and keeps their accounts.

The player being studied holds the last seat, and the one before it if it ever plays two hands. Any
others keep their bets, and play `basic`, a table of moves.
"""

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.compiling import compiled, entry_point, inlined, int64, record_type, unsigned
from bj_env.kernel.choices import (
    choose_move,
    fallback_move,
    listed_move,
    placeable_bet,
)
from bj_env.kernel.counts import bet_index
from bj_env.kernel.luck import round_luck
from bj_env.kernel.round import DEAL, act, advance, deal, play_on
from bj_env.kernel.seats import is_lone, player_of, seat_count
from bj_env.kernel.shoe import forget_seen_cards, shuffle_is_due
from bj_env.kernel.state import CHIP, DOUBLED, NONE, Record, Records
from bj_env.situations import Moves
from bj_env.strategy import FALL_BACK, NEVER, Strategy

Totals = NDArray[np.float64]
Sums = tuple[int, int, float, int, int]  # rounds, net, squared net, rounds won and rounds lost

# Columns of the totals kept for each shoe. NET is in hundredths of a chip, WAGERED in chips, and
# FLAT_NET in bets made. ILLEGAL counts the moves for which the fallback stood in.
ROUNDS, PLAYED, NET, NET_SQUARED, WAGERED, FLAT_NET, WON, LOST, ILLEGAL = range(9)
SHOE_COLUMNS = 9
# Where luck is taken out: NET and FLAT_NET without it, and the number and flat net of the rounds
# at more than the minimum bet.
FREE_NET, FREE_FLAT_NET, RAISED, FREE_RAISED_NET = range(SHOE_COLUMNS, SHOE_COLUMNS + 4)
LUCK_COLUMNS = SHOE_COLUMNS + 4
# Columns of the totals kept for each count.
COUNT_ROUNDS, COUNT_PLAYED, COUNT_FLAT_NET, COUNT_FLAT_SQUARED = range(4)
COUNT_COLUMNS = 4

# The luck-free flat net at one count. Its rounds in one shoe are alike, so errors go by shoe.
FREE_AT_COUNT = record_type(
    net="f8",
    net_squared="f8",  # these three are sums over shoes, of the products of a shoe's totals
    net_by_rounds="f8",
    rounds_squared="f8",
    shoes="f8",
    last_shoe="i8",  # its number plus 1, and its totals so far
    last_net="f8",
    last_rounds="f8",
)

FINAL_HAND = record_type(
    shoe="i8",
    round="i8",  # in its shoe, from 0
    bet="i8",  # of the seat, in whole chips
    net="i8",  # a seat's first hand also carries the result of its insurance
    hand_net="i8",
    count="i8",  # its place in `strategy.COUNTS`, when the bet was made
    first="u1",
    second="u1",
    first_move="u1",
    is_split="?",
    is_doubled="?",
    is_blackjack="?",
    opens_seat="?",  # the seat's first hand in its round
    up="u1",
    dealer_total="u1",
    dealer_cards="u1",
    dealer_blackjack="?",
)


@entry_point
def play_shoes(
    tables: Records,
    strategy: Strategy,
    basic: Moves,
    logged_count: Strategy,
    most_rounds: int,
    shoes: Totals,
    by_count: Totals,
    hands: Records,
    chips: Totals,
    guesses: Records,
    pile: Records,
    free_by_count: Records,
) -> int:
    """Play a shoe for each row of `shoes`, but stop after `most_rounds` or when broke.

    If `hands` has room, the final hands are logged there, and their number returned. If `chips`
    has room, it gets the stack after each round. Given `guesses`, luck is taken out. Given two
    tables, basic strategy sits at the second, and the player starts each round from a copy of it.
    """
    table, basic_table = tables[0], tables[len(tables) - 1]
    rules = table.rules
    shoe = rounds = logged = int64(0)
    while shoe < len(shoes) and rounds < most_rounds and table.chips[0] >= rules.min_bet * CHIP:
        if len(tables) == 2:
            follow_basic(tables, basic)

        count = bet_index(strategy, table)
        true_count = bet_index(logged_count, table) if len(hands) else 0
        place_bet(table, placeable_bet(rules, strategy.bets[count], table.chips[0]))
        if strategy.two_hands_from < NEVER:
            _place_second_bet(table, count - limits.COUNT >= strategy.two_hands_from)
        deal(table)
        while play_on(table):
            move = choose_move(table, strategy) if is_our_turn(table) else listed_move(table, basic)
            if move == FALL_BACK:
                move = fallback_move(table)
                shoes[shoe, ILLEGAL] += 1
            act(table, move)

        add_round(table, shoes[shoe], by_count[count])
        if len(guesses):
            add_luck(table, guesses, pile[0], shoes[shoe], free_by_count[count])
        for seat in range(seat_count(table) if len(hands) else 0):
            if not table.seats[seat].player:
                logged = log_hands(table, seat, true_count, hands, logged)
        if len(chips):
            chips[rounds] = table.chips[0] / CHIP
        if strategy.leaves_below > -NEVER:
            _leave_if_below(table, strategy)
        rounds += 1
        shoe += shuffle_is_due(basic_table)
    return logged


@inlined
def place_bet(table: Record, bet: int) -> None:
    """Put `bet` on the last seat. If that sits out alone, a stand-in keeps the cards coming."""
    ours = table.seats[unsigned(seat_count(table) - 1)]
    ours.player = not bet
    ours.bet = bet if bet or seat_count(table) > 1 else table.rules.min_bet


@inlined
def _place_second_bet(table: Record, is_wanted: bool) -> None:
    first, second = table.seats[seat_count(table) - 1], table.seats[seat_count(table) - 2]
    is_covered = table.chips[0] >= 2 * first.bet * CHIP
    second.bet = first.bet if is_wanted and took_part(table) and is_covered else 0
    if first.player and seat_count(table) == 2:  # it sits out alone
        first.bet = table.rules.min_bet


@inlined
def _leave_if_below(table: Record, strategy: Strategy) -> None:
    """Walk to a table with a new shoe."""
    if bet_index(strategy, table) - limits.COUNT < strategy.leaves_below:
        table.shoe.cut = 0
        forget_seen_cards(table)


@inlined
def _our_hands(table: Record) -> int:
    """How many of the last seats the player bet on, given that it took part."""
    if seat_count(table) == 1:
        return 1
    before = table.seats[unsigned(seat_count(table) - 2)]
    return 2 if before.bet and not before.player else 1


@inlined
def _bet_and_net(table: Record) -> tuple[int, int]:
    bet = net = 0
    for seat in range(seat_count(table) - _our_hands(table), seat_count(table)):
        bet, net = bet + table.seats[unsigned(seat)].bet, net + table.seats[unsigned(seat)].net
    return bet, net


@inlined
def took_part(table: Record) -> bool:
    return is_lone(table) or not table.seats[unsigned(seat_count(table) - 1)].player


@inlined
def is_our_turn(table: Record) -> bool:
    return bool(player_of(table, table.hands[table.active]) == 0)


@inlined
def follow_basic(tables: Records, basic: Moves) -> None:
    """Bring the first table to where the second is, which then plays its round by `basic`."""
    tables[0] = table = tables[1]
    place_bet(table, table.rules.min_bet)
    advance(table, int64(DEAL))
    while table.legal:
        advance(table, listed_move(table, basic))


@inlined
def add_round(table: Record, shoe: Totals, at_count: Totals) -> None:
    if took_part(table):
        bet, net = _bet_and_net(table)
        add_rounds(shoe, at_count, bet, sums_of(net))
    else:
        shoe[ROUNDS] += 1
        at_count[COUNT_ROUNDS] += 1


@inlined
def sums_of(net: int) -> Sums:
    """Of one round."""
    is_won = -net >> 63 & 1  # `net > 0`, without a branch that would be a toss-up
    return 1, net, float(net) * net, is_won, int64(net < 0)


@inlined
def add_rounds(shoe: Totals, at_count: Totals, bet: int, sums: Sums) -> None:
    """Rounds that were all played at this bet."""
    (rounds, net, net_squared, won, lost), per_bet = sums, 1 / (CHIP * bet)
    shoe[ROUNDS] += rounds
    shoe[PLAYED] += rounds
    shoe[NET] += net
    shoe[NET_SQUARED] += net_squared
    shoe[WAGERED] += rounds * bet
    shoe[FLAT_NET] += net * per_bet
    shoe[WON] += won
    shoe[LOST] += lost
    at_count[COUNT_ROUNDS] += rounds
    at_count[COUNT_PLAYED] += rounds
    at_count[COUNT_FLAT_NET] += net * per_bet
    at_count[COUNT_FLAT_SQUARED] += net_squared * (per_bet * per_bet)


@compiled
def add_luck(table: Record, guesses: Records, pile: Record, shoe: Totals, at_count: Record) -> None:
    if not took_part(table):
        return
    bet, whole_net = _bet_and_net(table)
    free_net, drift, per_bet = float(whole_net), 0.0, 1 / (CHIP * bet)
    for seat in range(seat_count(table) - _our_hands(table), seat_count(table)):
        luck, own_drift = round_luck(table, seat, guesses, pile)
        free_net, drift = free_net - luck, drift + own_drift
    flat_net = free_net * per_bet
    shoe[FREE_NET] += free_net - drift
    shoe[FREE_FLAT_NET] += flat_net - drift * per_bet
    if bet > table.rules.min_bet:
        shoe[RAISED] += 1
        shoe[FREE_RAISED_NET] += flat_net

    if at_count.last_shoe != table.shoe.number + 1:
        at_count.last_shoe, at_count.last_net, at_count.last_rounds = table.shoe.number + 1, 0, 0
        at_count.shoes += 1
    net, rounds = at_count.last_net, at_count.last_rounds
    at_count.net += flat_net
    at_count.net_squared += flat_net * (2 * net + flat_net)
    at_count.net_by_rounds += net + flat_net * (rounds + 1)
    at_count.rounds_squared += 2 * rounds + 1
    at_count.last_net, at_count.last_rounds = net + flat_net, rounds + 1


@compiled
def log_hands(table: Record, seat_number: int, count: int, hands: Records, logged: int) -> int:
    """Write the seat's final hands into `hands` from `logged` on, and return where they end."""
    seat, dealer = table.seats[seat_number], table.dealer
    slot = unsigned(0)
    while slot != NONE:
        hand = table.hands[slot]
        slot = hand.next
        if hand.seat != seat_number:
            continue
        row = hands[logged]
        row.shoe, row.round, row.count = table.shoe.number, table.shoe.rounds - 1, count
        row.opens_seat, row.is_doubled = hand.opens_seat, hand.status == DOUBLED
        row.bet, row.hand_net = seat.bet, hand.net
        row.net = hand.net + seat.insurance_net * row.opens_seat
        row.first, row.second, row.first_move = hand.first, hand.second, hand.first_move
        row.is_split, row.is_blackjack = hand.is_split, hand.is_blackjack
        row.up, row.dealer_total, row.dealer_cards = dealer.first, dealer.total, dealer.cards
        row.dealer_blackjack = dealer.is_blackjack
        logged += 1
    return logged
