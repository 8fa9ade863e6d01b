"""What a run writes down of each round.

The player being studied holds the last seat, and the one before it if it ever plays two hands.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers.luck import round_luck
from bj_env.jit.compiling import compiled, inlined, int64, record_type, unsigned
from bj_env.kernel.state import CHIP, DOUBLED, NONE, Record, Records, is_lone, player_of, seat_count

# The two players. The other seats are the stand-in's too.
STUDIED = 0
STAND_IN = 1

Totals = NDArray[np.float64]


class Sums(NamedTuple):
    """Over some rounds, in hundredths of a chip."""

    rounds: int
    net: int
    net_squared: float
    won: int
    lost: int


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


class Accumulators(NamedTuple):
    shoes: Totals  # a row for each shoe to be played
    by_count: Totals
    hands: Records  # if it has room, the final hands are logged there
    chips: Totals  # if it has room, it gets the stack after each round
    baselines: Records  # given any, luck is taken out
    pile: Records
    free_by_count: Records


@inlined
def place_bet(table: Record, bet: int) -> None:
    """Put `bet` on the last seat. If that sits out alone, a stand-in keeps the cards coming."""
    ours = table.seats[unsigned(seat_count(table) - 1)]
    ours.player = STUDIED if bet else STAND_IN
    ours.bet = bet if bet or seat_count(table) > 1 else table.rules.min_bet


@inlined
def _our_hands(table: Record) -> int:
    """How many of the last seats the player bet on, given that it took part."""
    if seat_count(table) == 1:
        return 1
    before = table.seats[unsigned(seat_count(table) - 2)]
    return 2 if before.bet and before.player == STUDIED else 1


@inlined
def _bet_and_net(table: Record) -> tuple[int, int]:
    bet = net = 0
    for seat in range(seat_count(table) - _our_hands(table), seat_count(table)):
        bet = bet + table.seats[unsigned(seat)].bet
        net = net + table.seats[unsigned(seat)].net
    return bet, net


@inlined
def took_part(table: Record) -> bool:
    return is_lone(table) or table.seats[unsigned(seat_count(table) - 1)].player == STUDIED


@inlined
def is_our_turn(table: Record) -> bool:
    return bool(player_of(table, table.hands[table.active]) == STUDIED)


@inlined
def write_down(table: Record, accumulators: Accumulators, shoe: int, count: int) -> None:
    """A finished round, whose bet was made at this place in `strategy.COUNTS`."""
    add_round(table, accumulators.shoes[shoe], accumulators.by_count[count])
    if len(accumulators.baselines):
        add_luck(
            table,
            accumulators.baselines,
            accumulators.pile[0],
            accumulators.shoes[shoe],
            accumulators.free_by_count[count],
        )


@inlined
def log_our_hands(table: Record, count: int, hands: Records, logged: int) -> int:
    if len(hands):
        for seat in range(seat_count(table)):
            if table.seats[seat].player == STUDIED:
                logged = log_hands(table, seat, count, hands, logged)
    return logged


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
    return Sums(int64(1), net, float(net) * net, is_won, int64(net < 0))


@inlined
def add_rounds(shoe: Totals, at_count: Totals, bet: int, sums: Sums) -> None:
    """Rounds that were all played at this bet."""
    rounds, net, net_squared, won, lost = sums
    per_bet = 1 / (CHIP * bet)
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
def add_luck(
    table: Record, baselines: Records, pile: Record, shoe: Totals, at_count: Record
) -> None:
    if not took_part(table):
        return
    bet, whole_net = _bet_and_net(table)
    free_net = float(whole_net)
    drift = 0.0
    per_bet = 1 / (CHIP * bet)
    for seat in range(seat_count(table) - _our_hands(table), seat_count(table)):
        luck, own_drift = round_luck(table, seat, baselines, pile)
        free_net = free_net - luck
        drift = drift + own_drift
    flat_net = free_net * per_bet
    shoe[FREE_NET] += free_net - drift
    shoe[FREE_FLAT_NET] += flat_net - drift * per_bet
    if bet > table.rules.min_bet:
        shoe[RAISED] += 1
        shoe[FREE_RAISED_NET] += flat_net

    if at_count.last_shoe != table.shoe.number + 1:
        at_count.last_shoe = table.shoe.number + 1
        at_count.last_net = 0
        at_count.last_rounds = 0
        at_count.shoes += 1
    net = at_count.last_net
    rounds = at_count.last_rounds
    at_count.net += flat_net
    at_count.net_squared += flat_net * (2 * net + flat_net)
    at_count.net_by_rounds += net + flat_net * (rounds + 1)
    at_count.rounds_squared += 2 * rounds + 1
    at_count.last_net = net + flat_net
    at_count.last_rounds = rounds + 1


@compiled
def log_hands(table: Record, seat_number: int, count: int, hands: Records, logged: int) -> int:
    """Write the seat's final hands into `hands` from `logged` on, and return where they end."""
    seat = table.seats[seat_number]
    dealer = table.dealer
    slot = unsigned(0)
    while slot != NONE:
        hand = table.hands[slot]
        slot = hand.next
        if hand.seat != seat_number:
            continue
        row = hands[logged]
        row.shoe = table.shoe.number
        row.round = table.shoe.rounds - 1
        row.count = count
        row.opens_seat = hand.opens_seat
        row.is_doubled = hand.status == DOUBLED
        row.bet = seat.bet
        row.hand_net = hand.net
        row.net = hand.net + seat.insurance_net * row.opens_seat
        row.first = hand.first
        row.second = hand.second
        row.first_move = hand.first_move
        row.is_split = hand.is_split
        row.is_blackjack = hand.is_blackjack
        row.up = dealer.first
        row.dealer_total = dealer.total
        row.dealer_cards = dealer.cards
        row.dealer_blackjack = dealer.is_blackjack
        logged += 1
    return logged
