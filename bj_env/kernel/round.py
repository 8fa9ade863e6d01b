"""A round of blackjack, from the deal to the payout.

Set the seats' bets, and drive it like this, with legal bets and moves only:

    deal(table)
    while play_on(table):
        act(table, one of the moves in table.legal)
"""

import numpy as np

from bj_env.jit.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.legality import INSURANCE_ACTIONS, can_afford, legal_moves
from bj_env.kernel.payouts import is_live, net_against_total, winnings
from bj_env.kernel.shoe import (
    draw,
    forget_seen_cards,
    happens,
    open_round,
    show,
    shuffle,
    shuffle_is_due,
    value_of,
)
from bj_env.kernel.state import (
    CHIP,
    DEALER,
    DOUBLED,
    NONE,
    OPEN,
    STOOD,
    SURRENDERED,
    Record,
    is_lone,
    player_of,
    seat_count,
    seat_of,
)
from bj_env.rules.actions import BETTING, DOUBLE, HIT, INSURE, INSURING, PLAYING, SPLIT, STAND
from bj_env.rules.cards import ACE

# What `advance` takes besides a move.
DEAL = -1
PLAY_ON = -2
_DEALER = unsigned(DEALER)  # of the same type as a slot, so that a helper is compiled once

# [has an ace, hard total]. A lookup, because a branch on each card would often be mispredicted.
TOTALS = np.array([[hard + 10 * (ace and hard <= 11) for hard in range(32)] for ace in (0, 1)])


@inlined
def deal(table: Record) -> bool:
    """False if insurance is on offer, or the peek has ended the round."""
    if shuffle_is_due(table):
        shuffle(table)
    hands = _take_bets(table)
    dealer = table.dealer

    for slot in range(hands):
        table.hands[slot].first = _face_up(table, unsigned(slot))
    dealer.first = _face_up(table, _DEALER)
    for slot in range(hands):
        table.hands[slot].second = _face_up(table, unsigned(slot))
    table.hole_card = draw(table, _DEALER)  # face down
    dealer.second = value_of(table.hole_card)
    for slot in range(hands):
        _add_up(table.hands[slot])
    _add_up(dealer)

    table.active = 0
    if dealer.first != table.rules.insures_against:
        return _begin_play(table)
    _offer_insurance(table)
    return False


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
        hand.is_blackjack = False  # where one may hit
        hand.is_charlie = (hand.cards == table.rules.charlie) & (hand.total <= 21)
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
    while table.phase == PLAYING and not has_choice(table, table.active):
        pass_turn(table)
    return bool(table.phase != BETTING)


@inlined
def has_choice(table: Record, slot: int) -> bool:
    """Give this hand the turn, and its legal moves."""
    hand = table.hands[slot]
    if hand.cards == 1:  # a split hand gets its second card when its turn comes
        hand.second = _deal_to(table, hand, slot)
    table.active = slot
    table.legal = legal_moves(table, hand)
    return bool(table.legal)


@inlined
def pass_turn(table: Record) -> None:
    following = table.hands[table.active].next
    if following == NONE:
        _finish(table)
    else:
        table.active = following


@compiled
def advance(table: Record, action: int) -> None:
    """DEAL or make a move, and PLAY_ON: the same round, for callers that need not inline it."""
    if action == DEAL:
        deal(table)
    elif action != PLAY_ON:
        act(table, action)
    play_on(table)


# Before the players' turns


@inlined
def _take_bets(table: Record) -> int:
    """Open a hand for each bet, and return how many."""
    open_round(table)
    table.hole_shown = False
    table.hand_count = 0
    for number in range(seat_count(table)):
        seat = table.seats[number]
        seat.hands = seat.insurance = seat.insurance_net = seat.net = 0
        if is_lone(table) or seat.bet:
            hand = _open_hand(table, number)
            hand.next = table.hand_count
    table.hands[unsigned(table.hand_count - 1)].next = NONE
    return int64(table.hand_count)


@inlined
def _add_up(hand: Record) -> None:
    _keep_first_card(hand)
    _add_card(hand, hand.second)
    hand.is_blackjack = hand.total == 21


@compiled
def _offer_insurance(table: Record) -> None:
    """To the next hand that can afford it. If there is none, play begins."""
    while table.active < table.hand_count:
        hand = table.hands[table.active]
        if can_afford(table, hand, hand.stake // 2):
            table.phase = INSURING
            table.legal = INSURANCE_ACTIONS
            return
        table.active += 1
    _begin_play(table)


@compiled
def _answer_insurance(table: Record, hand: Record, action: int) -> None:
    if action == INSURE:
        seat_of(table, hand).insurance = _stake(table, hand, hand.stake // 2)
    table.active += 1
    _offer_insurance(table)


@inlined
def _begin_play(table: Record) -> bool:
    table.phase = PLAYING
    table.active = 0
    if table.rules.dealer_peeks and table.dealer.is_blackjack:
        _end_every_hand(table)
        return False
    return True


@compiled
def _end_every_hand(table: Record) -> None:
    for slot in range(table.hand_count):
        table.hands[slot].status = STOOD


# The players' turns


@compiled
def _split(table: Record, hand: Record) -> None:
    slot = table.hand_count
    twin = _open_hand(table, hand.seat)
    twin.next = hand.next
    hand.next = slot
    twin.first = hand.first
    for half in (hand, twin):
        _keep_first_card(half)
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
        _deal_to(table, dealer, _DEALER)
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
        if hand.is_blackjack or hand.is_charlie:
            return True
        is_insured = seat_of(table, hand).insurance > 0
        settles_otherwise = winnings(table, hand) != net_against_total(table, hand, int64(0))
        if table.dealer.is_blackjack and (is_insured or settles_otherwise):
            return True
    return False


@inlined
def _dealer_draws(table: Record) -> bool:
    dealer = table.dealer
    rules = table.rules
    probability = draw_probability(rules, int64(dealer.total))
    if probability >= 0:
        return happens(table.shoe, probability)
    hits_soft_17 = rules.hit_soft_17 & (dealer.hard_total == 7)
    return bool(dealer.total < 17 + hits_soft_17)


@inlined
def draw_probability(rules: Record, total: int) -> float:
    """Negative where the dealer goes by the usual rule."""
    if rules.dealer_draws_by_chance and 16 <= total <= 20:
        return float(rules.dealer_draws[total - 16])
    return -1.0


@inlined
def _settle(table: Record) -> None:
    _pay(table, table.hands[0])  # apart, since most rounds have no other
    for slot in range(1, table.hand_count):
        _pay(table, table.hands[slot])


@inlined
def _pay(table: Record, hand: Record) -> None:
    seat = seat_of(table, hand)
    player = player_of(table, hand)
    net = hand.net = winnings(table, hand)
    seat.net += net
    table.chips[player] += hand.stake + net
    if seat.insurance and not seat.insurance_net:  # once for a seat, however it was split
        seat.insurance_net = seat.insurance * (2 if table.dealer.is_blackjack else -1)
        seat.net += seat.insurance_net
        table.chips[player] += seat.insurance + seat.insurance_net


# Cards and chips


@inlined
def _open_hand(table: Record, seat: int) -> Record:
    hand = table.hands[table.hand_count]
    table.hand_count += 1
    hand.opens_seat = table.seats[seat].hands == 0
    table.seats[seat].hands += 1
    hand.seat = seat
    hand.stake = _stake(table, hand, table.seats[seat].bet * CHIP)
    return hand


@inlined
def _keep_first_card(hand: Record) -> None:
    hand.total = hand.hard_total = hand.cards = hand.net = 0
    hand.has_ace = hand.is_split = hand.is_blackjack = hand.is_charlie = False
    hand.status = OPEN
    hand.first_move = NONE
    _add_card(hand, hand.first)


@inlined
def _stake(table: Record, hand: Record, amount: int) -> int:
    table.chips[player_of(table, hand)] -= amount
    return amount


@inlined
def _deal_to(table: Record, hand: Record, holder: int) -> int:
    value = _face_up(table, holder)
    _add_card(hand, value)
    return value


@inlined
def _face_up(table: Record, holder: int) -> int:
    """Deal a card face up, and return its value."""
    card = draw(table, holder)
    show(table, card)
    return value_of(card)


@inlined
def _add_card(hand: Record, value: int) -> None:
    hard_total = unsigned(hand.hard_total + value)
    has_ace = hand.has_ace | unsigned(value == ACE)
    hand.total = TOTALS[has_ace, hard_total]
    hand.hard_total = hard_total
    hand.has_ace = has_ace
    hand.cards += 1
