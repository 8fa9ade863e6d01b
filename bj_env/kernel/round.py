"""A round of blackjack, from the deal to the payout.

Set the seats' bets, and drive it like this, with legal bets and moves only:

    deal(table)
    while play_on(table):
        act(table, one of the moves in table.legal)
"""

import numpy as np

from bj_env.actions import BETTING, DOUBLE, HIT, INSURE, INSURING, PLAYING, SPLIT, STAND
from bj_env.cards import ACE
from bj_env.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.legality import INSURANCE_OFFER, can_afford, is_charlie, legal_moves
from bj_env.kernel.payouts import is_blackjack, is_live, net_against_total, winnings
from bj_env.kernel.rng import uniform
from bj_env.kernel.shoe import (
    draw,
    forget_seen_cards,
    open_round,
    show,
    shuffle,
    shuffle_is_due,
    value_of,
)
from bj_env.kernel.state import CHIP, DEALER, DOUBLED, NONE, OPEN, STOOD, SURRENDERED, Record

DEAL = -1

# [has an ace, hard total]. A lookup, because a branch on each card would often be mispredicted.
TOTALS = np.array([[hard + 10 * (ace and hard <= 11) for hard in range(32)] for ace in (0, 1)])


@inlined
def deal(table: Record) -> None:
    if shuffle_is_due(table):
        shuffle(table)
    _take_bets(table)

    dealer = table.dealer
    for slot in range(table.hand_count):
        table.hands[slot].first = _deal_to(table, table.hands[slot], slot)
    dealer.first = _deal_to(table, dealer, DEALER)
    for slot in range(table.hand_count):
        table.hands[slot].second = _deal_to(table, table.hands[slot], slot)
    table.hole_card = draw(table, DEALER)  # face down
    dealer.second = value_of(table.hole_card)
    _add_card(dealer, dealer.second)

    table.active = 0
    if not (table.rules.insurance and dealer.first == ACE and _offer_insurance(table)):
        _begin_play(table)


@inlined
def act(table: Record, action: int) -> None:
    hand = table.hands[table.active]
    if table.phase == INSURING:
        _answer_insurance(table, hand, action)
        return

    hand.first_move = action if hand.cards == 2 else hand.first_move
    if action == STAND:
        hand.status = STOOD
    elif action in (HIT, DOUBLE):
        _deal_to(table, hand, table.active)
        if action == DOUBLE:
            hand.stake += _stake(table, hand, hand.stake)
            hand.status = DOUBLED
    elif action == SPLIT:
        _split(table, hand)
    else:
        hand.status = SURRENDERED


@inlined
def play_on(table: Record) -> bool:
    """Run the game to the next hand that has a choice. False if the round ends first."""
    while table.phase == PLAYING:
        hand = table.hands[table.active]
        if hand.cards == 1:  # a split hand gets its second card when its turn comes
            hand.second = _deal_to(table, hand, table.active)
        table.legal = legal_moves(table, hand)
        if table.legal:
            break
        if hand.next == NONE:
            _finish(table)
            return False
        table.active = hand.next
    return True


@compiled
def advance(table: Record, action: int) -> None:
    """DEAL or make a move, then play on: the same round, for callers that need not inline it."""
    if action == DEAL:
        deal(table)
    else:
        act(table, action)
    play_on(table)


# Before the players' turns


@inlined
def _take_bets(table: Record) -> None:
    open_round(table)
    table.hole_shown = False
    table.hand_count = 0
    _empty(table.dealer)
    for number in range(table.seat_count):
        seat = table.seats[number]
        seat.hands = seat.insurance = seat.insurance_net = seat.net = 0
        if seat.bet:
            hand = _open_hand(table, number)
            hand.next = table.hand_count
    table.hands[unsigned(table.hand_count - 1)].next = NONE


@compiled
def _offer_insurance(table: Record) -> bool:
    """Offer it to the next hand that can afford it. False if there is none."""
    while table.active < table.hand_count:
        hand = table.hands[table.active]
        if can_afford(table, hand, hand.stake // 2):
            table.phase, table.legal = INSURING, INSURANCE_OFFER
            return True
        table.active += 1
    return False


@compiled
def _answer_insurance(table: Record, hand: Record, action: int) -> None:
    if action == INSURE:
        table.seats[hand.seat].insurance = _stake(table, hand, hand.stake // 2)
    table.active += 1
    if not _offer_insurance(table):
        _begin_play(table)


@inlined
def _begin_play(table: Record) -> None:
    table.phase, table.active = PLAYING, 0
    if table.rules.dealer_peeks and is_blackjack(table.dealer):
        _end_every_hand(table)


@compiled
def _end_every_hand(table: Record) -> None:
    for slot in range(table.hand_count):
        table.hands[slot].status = STOOD


# The players' turns


@compiled
def _split(table: Record, hand: Record) -> None:
    slot = table.hand_count
    twin = _open_hand(table, hand.seat)
    twin.next, hand.next = hand.next, slot
    twin.first = hand.first
    for half in (hand, twin):
        _empty(half)
        _add_card(half, hand.first)
        half.is_split = True
    second_card = table.shoe.dealt - 1
    while table.shoe.holders[second_card] != table.active:
        second_card -= 1
    table.shoe.holders[second_card] = slot


# The dealer's turn


@inlined
def _finish(table: Record) -> None:
    dealer = table.dealer
    any_live = _any_hand_is_live(table)
    if table.rules.reveal_hole_card or any_live or _must_show(table):
        table.hole_shown = True
        show(table, unsigned(table.hole_card))
    else:
        table.shoe.never_shown[dealer.second - 1] += table.shoe.depletes
    while any_live and _dealer_draws(table):
        _deal_to(table, dealer, DEALER)
    _settle(table)
    table.phase = BETTING
    if shuffle_is_due(table):  # so the next bet is made on the shoe that it will be dealt from
        forget_seen_cards(table)


@inlined
def _any_hand_is_live(table: Record) -> bool:
    hand = table.hands[0]
    while not is_live(table, hand):
        if hand.next == NONE:
            return False
        hand = table.hands[hand.next]
    return True


@compiled
def _must_show(table: Record) -> bool:
    """With no live hand, whether the hole card still decides a bet."""
    for slot in range(table.hand_count):
        hand = table.hands[slot]
        if is_blackjack(hand) or is_charlie(table, hand):
            return True
        is_insured = table.seats[hand.seat].insurance > 0
        settles_otherwise = winnings(table, hand) != net_against_total(table, hand, int64(0))
        if is_blackjack(table.dealer) and (is_insured or settles_otherwise):
            return True
    return False


@inlined
def _dealer_draws(table: Record) -> bool:
    dealer, rules = table.dealer, table.rules
    chance = draw_chance(rules, int64(dealer.total))
    if chance >= 0:
        return uniform(table.shoe.chance_rng) < chance
    hits_soft_17 = rules.hit_soft_17 & (dealer.hard_total == 7)
    return bool(dealer.total < 17 + hits_soft_17)


@inlined
def draw_chance(rules: Record, total: int) -> float:
    """Negative where the dealer goes by the usual rule."""
    if rules.dealer_draws_by_chance and 16 <= total <= 20:
        return float(rules.dealer_draws[total - 16])
    return -1.0


@inlined
def _settle(table: Record) -> None:
    slot = unsigned(0)
    while slot != NONE:
        hand = table.hands[slot]
        slot = hand.next
        seat = table.seats[hand.seat]
        net = hand.net = winnings(table, hand)
        seat.net += net
        table.chips[seat.player] += hand.stake + net
        if seat.insurance and not seat.insurance_net:  # once for a seat, however it was split
            seat.insurance_net = seat.insurance * (2 if is_blackjack(table.dealer) else -1)
            seat.net += seat.insurance_net
            table.chips[seat.player] += seat.insurance + seat.insurance_net


# Cards and chips


@inlined
def _open_hand(table: Record, seat: int) -> Record:
    hand = table.hands[table.hand_count]
    table.hand_count += 1
    hand.opens_seat = table.seats[seat].hands == 0
    table.seats[seat].hands += 1
    _empty(hand)
    hand.seat = seat
    hand.stake = _stake(table, hand, table.seats[seat].bet * CHIP)
    return hand


@inlined
def _empty(hand: Record) -> None:
    hand.total = hand.hard_total = hand.cards = hand.net = 0
    hand.has_ace = hand.is_split = False
    hand.status = OPEN
    hand.first_move = NONE


@inlined
def _stake(table: Record, hand: Record, amount: int) -> int:
    table.chips[table.seats[hand.seat].player] -= amount
    return amount


@inlined
def _deal_to(table: Record, hand: Record, holder: int) -> int:
    """Deal a card face up, and return its value."""
    card = draw(table, holder)
    show(table, card)
    _add_card(hand, value_of(card))
    return value_of(card)


@inlined
def _add_card(hand: Record, value: int) -> None:
    hard_total, has_ace = unsigned(hand.hard_total + value), hand.has_ace | unsigned(value == ACE)
    hand.total = TOTALS[has_ace, hard_total]
    hand.hard_total, hand.has_ace = hard_total, has_ace
    hand.cards += 1
