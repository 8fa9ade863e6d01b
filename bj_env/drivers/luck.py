"""The luck in a round so far. docs/luck.md explains the method.

The round's cards are gone through in the order in which they were shown. Each card's luck is the
baseline at the seat's result with that card, less the mean baseline over the cards that could have
come. That has a mean of zero, whatever the baselines and the play, if the probabilities are right
and the baseline uses nothing that came later. So a term may be left out, but never because of a
later card.
"""

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.compiling import compiled, inlined, int64, record_type, unsigned
from bj_env.kernel.payouts import is_live, net_against_blackjack, net_against_total
from bj_env.kernel.round import TOTALS, draw_probability
from bj_env.kernel.shoe import value_of
from bj_env.kernel.state import CHIP, DEALER, DOUBLED, NONE, Record, Records
from bj_env.rules.actions import BETTING, INSURING
from bj_env.rules.cards import ACE, TEN
from bj_env.strategy.baselines import BUCKET_WIDTH, HIGHEST_BUCKET, TAGS

Baseline = NDArray[np.float32]  # [the value of the card that falls]

# The cards that could still come, the hole card among them.
PILE = record_type(
    left=("f8", 11),  # by value; 0 is unused
    cards_left="f8",
    depletes="f8",
    ruled_out="u8",  # the value that a peek has shown the hole card not to be, or else 0
    # If the shoe's `at_deal` still holds earlier hole cards: by the value that a peek ruled out.
    hidden_not_ace="f8",
    hidden_not_ten="f8",
    place="i8",  # in the shoe, of the next card to go through
    end="i8",  # where the known probabilities, or the round's cards, come to an end
)

_BLACKJACK_WITH = np.array([0, TEN, 0, 0, 0, 0, 0, 0, 0, 0, ACE], np.uint64)  # [up card]
_INSURANCE_SWING = 3  # from losing the stake to winning two
_CARDS_PER_HAND = 2.7


@inlined
def round_luck(table: Record, seat: int, baselines: Records, pile: Record) -> tuple[float, float]:
    """In hundredths of a chip: the round's luck, and the luck of the cards that it left."""
    true_count = _open_pile(table, pile)
    steps = (min(max(true_count, -HIGHEST_BUCKET), HIGHEST_BUCKET) + HIGHEST_BUCKET) / BUCKET_WIDTH
    baseline = baselines[int64(steps + 0.5) if len(baselines) > 1 else 0]
    slot = hands_dealt = int64(0)
    for number in range(table.seat_count):
        slot += number < seat and table.seats[number].bet > 0
        hands_dealt += table.seats[number].bet > 0
    bet = float(table.seats[seat].bet * CHIP)
    drift = bet * baseline.edge_per_count * _drift(table, pile, true_count, hands_dealt)
    return _seat_luck(table, seat, slot, hands_dealt, baseline, pile), drift


@inlined
def _open_pile(table: Record, pile: Record) -> float:
    """Fill it as at the deal, and return its true count."""
    shoe = table.shoe
    size = 0.0
    tagged = 0.0
    for i in range(10):
        pile.left[i + 1] = shoe.at_deal[i]
        size += shoe.at_deal[i]
        tagged += TAGS[i] * shoe.at_deal[i]
    if pile.hidden_not_ace or pile.hidden_not_ten:
        size = _take_hidden(pile, TEN, pile.hidden_not_ten, size)
        size = _take_hidden(pile, ACE, pile.hidden_not_ace, size)
    pile.cards_left = size
    pile.depletes = table.rules.shoe_size > 0
    pile.ruled_out = 0
    pile.place = shoe.round_start
    pile.end = shoe.dry_at if shoe.ran_dry else shoe.dealt
    if pile.depletes:
        pile.end = min(pile.end, pile.place + int64(size) - 1)
    return -52 * tagged / max(size, 1.0)


@compiled
def _take_hidden(pile: Record, ruled_out: int, cards: float, size: float) -> float:
    """Take out its share of these cards from each value that they may have. Returns the size."""
    share = cards / max(size - pile.left[ruled_out], cards, 1.0)
    for value in range(ACE, TEN + 1):
        pile.left[value] *= 1 - share * (value != ruled_out)
    return size - cards


@inlined
def _drift(table: Record, pile: Record, true_count: float, hands_dealt: int) -> float:
    """The change in true count, whose mean is zero, times the rounds expected to follow."""
    shoe = table.shoe
    rules = table.rules
    to_the_cut = (rules.lowest_cut + rules.highest_cut) / 2 - rules.burn_cards
    to_the_cut -= rules.shoe_size - pile.cards_left
    rounds_left = to_the_cut / (_CARDS_PER_HAND * (hands_dealt + 1)) - 0.5
    if not pile.depletes or rounds_left <= 0 or pile.place < shoe.stacked_until:
        return 0.0
    tagged = -true_count * pile.cards_left / 52
    for place in range(pile.place, pile.end):
        tagged -= TAGS[value_of(shoe.cards[place]) - 1]
    return float(
        rounds_left * (-52 * tagged / (pile.cards_left - (pile.end - pile.place)) - true_count)
    )


@inlined
def _seat_luck(
    table: Record, seat: int, slot: int, hands_dealt: int, baseline: Record, pile: Record
) -> float:
    start = pile.place
    up = table.dealer.first
    hole_place = start + 2 * hands_dealt + 1
    bet = float(table.seats[seat].bet * CHIP)
    luck = 0.0
    first = unsigned(0)
    second = unsigned(0)
    while pile.place < min(hole_place, pile.end):
        card = _card_at(table, pile.place)
        turn = pile.place - start
        by_chance = bet if pile.place >= table.shoe.stacked_until else 0.0
        if turn == slot:
            luck = luck + by_chance * _card_luck(pile, baseline.first, card)
            first = card
        elif turn == hands_dealt:
            luck += by_chance * _card_luck(pile, baseline.up[first], card)
        elif turn == hands_dealt + 1 + slot:
            luck = luck + by_chance * _card_luck(pile, baseline.second[up, first], card)
            second = card
        _take(pile, card)
        pile.place += 1
    if not table.shoe.stacked_until <= hole_place < pile.end or table.phase == INSURING:
        return luck
    pile.place += 1

    insured = _INSURANCE_SWING * float(table.seats[seat].insurance)
    if table.rules.dealer_peeks:
        luck += _surprise(table, pile) * (bet * float(baseline.peek[up, first, second]) + insured)
        if table.dealer.is_blackjack:
            return luck
        pile.ruled_out = _BLACKJACK_WITH[up]
    luck += bet * _luck_of_draws(table, seat, slot, first, second, baseline, pile)
    if table.phase != BETTING:
        return luck
    if pile.place < table.shoe.dealt and table.shoe.holders[pile.place] != DEALER:
        return luck  # the probabilities came to an end before the players' turns did
    if not table.rules.dealer_peeks and _BLACKJACK_WITH[up]:
        luck += _surprise(table, pile) * (
            _blackjack_swing(table, seat, slot, baseline, pile) + insured
        )
        if table.dealer.is_blackjack:
            return luck
    return luck + _dealer_luck(table, seat, slot, baseline, pile)


@inlined
def _luck_of_draws(
    table: Record, seat: int, slot: int, first: int, second: int, baseline: Record, pile: Record
) -> float:
    """Go through the players' turns, and return the seat's luck in them, in bets."""
    up = table.dealer.first
    luck = 0.0
    playing = NONE if table.hands[slot].is_split else slot
    has_ace = int64(first == ACE or second == ACE)
    hard_total = int64(first + second)
    cards = 2
    while pile.place < pile.end and table.shoe.holders[pile.place] != DEALER:
        card = _card_at(table, pile.place)
        holder = int64(table.shoe.holders[pile.place])
        hand = table.hands[holder]
        if hand.seat == seat:
            size_index = min(cards - 2, baseline.last_size_index)
            if holder != playing:  # a split hand's second card, even if it was split off again
                after = baseline.after_split[up, first]
                playing = holder
                has_ace = int64(first == ACE)
                hard_total = int64(first)
                cards = 1
            elif hand.status == DOUBLED and hand.cards == cards + 1:
                after = baseline.double[size_index, up, has_ace, hard_total]
            else:
                after = baseline.hit[size_index, up, has_ace, hard_total]
            luck += _card_luck(pile, after, card)
            has_ace = has_ace | (card == ACE)
            hard_total = hard_total + int64(card)
            cards = cards + 1
        _take(pile, card)
        pile.place += 1
    return luck


@inlined
def _blackjack_swing(table: Record, seat: int, slot: int, baseline: Record, pile: Record) -> float:
    """What it changes for the seat's finished hands if the hole card makes a blackjack."""
    up = table.dealer.first
    swing = 0.0
    while slot != NONE and table.hands[slot].seat == seat:
        hand = table.hands[slot]
        if is_live(table, hand):
            after = baseline.dealer[hand.total, int64(up == ACE), up]
            without = hand.stake * _mean_without(pile, after, _BLACKJACK_WITH[up])
        else:
            without = net_against_total(table, hand, int64(0))
        swing += net_against_blackjack(table, hand) - without
        slot = int64(hand.next)
    return swing


@inlined
def _dealer_luck(table: Record, seat: int, slot: int, baseline: Record, pile: Record) -> float:
    """Of his hole card, given that it makes no blackjack, and of his draws."""
    up = table.dealer.first
    card = table.dealer.second
    luck = 0.0
    has_ace = int64(up == ACE)
    hard_total = int64(up)
    is_hole = True
    pile.ruled_out = 0
    while True:
        total = TOTALS[has_ace, hard_total]
        probability = -1.0 if is_hole else draw_probability(table.rules, total)
        draws = is_hole or pile.place < table.shoe.dealt
        is_known = is_hole or pile.place < pile.end
        if not is_known and probability < 0:
            return luck
        each = slot
        while each != NONE and table.hands[each].seat == seat:
            hand = table.hands[each]
            each = int64(hand.next)
            if is_live(table, hand):
                after = baseline.dealer[hand.total, has_ace, hard_total]
                mean = _mean_without(pile, after, _BLACKJACK_WITH[up if is_hole else 0])
                if probability >= 0:
                    gain = hand.stake * mean - net_against_total(table, hand, total)
                    luck += (draws - probability) * gain
                if is_known:
                    luck += hand.stake * (after[card] - mean)
        if not is_known:
            return luck
        _take(pile, card)
        has_ace = has_ace | (card == ACE)
        hard_total = hard_total + int64(card)
        pile.place += not is_hole
        card = _card_at(table, pile.place)
        is_hole = False


@inlined
def _surprise(table: Record, pile: Record) -> float:
    """Whether the dealer has a blackjack, less the probability of it."""
    probability = pile.left[_BLACKJACK_WITH[table.dealer.first]] / pile.cards_left
    return float(table.dealer.is_blackjack - probability)


@inlined
def _card_luck(pile: Record, after: Baseline, card: int) -> float:
    """Of a card from the shoe. A value that the hole card is not is that much likelier to come."""
    ruled_out = pile.left[pile.ruled_out]
    at_ruled_out = ruled_out * after[pile.ruled_out]
    others = pile.cards_left - ruled_out
    at_others = (_weighted_sum(pile, after) - at_ruled_out) * (others - pile.depletes)
    mean = (at_ruled_out * others + at_others) / (others * (pile.cards_left - pile.depletes))
    return float(after[card] - mean)


@inlined
def _mean_without(pile: Record, after: Baseline, ruled_out: int) -> float:
    count = pile.left[ruled_out]
    return float(
        (_weighted_sum(pile, after) - count * after[ruled_out]) / max(pile.cards_left - count, 1.0)
    )


@inlined
def _weighted_sum(pile: Record, after: Baseline) -> float:
    odd = even = 0.0  # two sums, which the processor works on side by side
    for value in range(1, 11, 2):
        odd += pile.left[value] * after[value]
        even += pile.left[value + 1] * after[value + 1]
    return odd + even


@inlined
def _card_at(table: Record, place: int) -> int:
    return unsigned(value_of(table.shoe.cards[unsigned(place)]))


@inlined
def _take(pile: Record, value: int) -> None:
    pile.left[value] -= pile.depletes
    pile.cards_left -= pile.depletes
