"""Shuffling and drawing. `state.SHOE` shows how the cards lie."""

import numpy as np

from bj_env.jit.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.hand_shuffle import Pile, shuffle_by_hand, swap, wash
from bj_env.kernel.rng import Four, Word, advanced, below, derive, four_below, load, store, uniform
from bj_env.kernel.state import DEALER, MOST_CARDS, RANDOM, RIFFLE_CLUMPY, Record
from bj_env.rules.cards import NEW_DECK

_NEW_CARDS = np.array([card.code for card in NEW_DECK], np.uint8)
LONE_HOLE_CARD = 3  # its place among the round's cards, with one seat
_LOOK_AHEAD = 6  # cards shuffled beyond the cut card at a time: about one round's worth


@inlined
def value_of(card: int) -> int:
    return card & 15


@inlined
def shuffle_is_due(table: Record) -> bool:
    return bool(table.shoe.dealt >= table.shoe.cut and table.shoe.rounds > 0)


@inlined
def forget_seen_cards(table: Record) -> None:
    if not table.shoe.counts_on_demand:
        _count_nothing(table)


@inlined
def _count_nothing(table: Record) -> None:
    for i in range(10):
        table.shoe.unseen[i] = table.rules.full_shoe[i]
        table.shoe.seen_red[i] = 0


@inlined
def open_round(table: Record) -> None:
    shoe = table.shoe
    shoe.round_start = shoe.dealt
    shoe.rounds += 1
    if shoe.counts_on_demand:
        return
    for i in range(10):  # a plain copy, which is the fastest
        shoe.at_deal[i] = shoe.unseen[i]
    if not (table.rules.reveal_hole_card or shoe.keeps_secrets):
        for i in range(10):
            shoe.at_deal[i] -= shoe.never_shown[i]


@inlined
def draw(table: Record, holder: int) -> int:
    """Deal the top card to `holder`."""
    shoe = table.shoe
    if shoe.dealt == shoe.ready:
        _ready_more_cards(table)
    position = shoe.dealt
    shoe.dealt = position + 1
    shoe.holders[position] = holder
    return unsigned(shoe.cards[position])


@inlined
def show(table: Record, card: int) -> None:
    if not table.shoe.counts_on_demand:
        _count(table.shoe, card)


@inlined
def _count(shoe: Record, card: int) -> None:
    place = unsigned(value_of(card) - 1)
    shoe.unseen[place] -= shoe.depletes
    shoe.seen_red[place] += shoe.depletes & card >> 6  # the red suits' numbers are odd


@compiled
def count_on_demand(table: Record) -> None:
    """Count the cards that `show` did not. It needs one seat, and every earlier hole card shown."""
    shoe = table.shoe
    _count_nothing(table)
    if table.legal or not shuffle_is_due(table):
        for place in range(shoe.burnt, shoe.dealt):
            if table.hole_shown or place != shoe.round_start + LONE_HOLE_CARD:
                _count(shoe, unsigned(shoe.cards[place]))


@compiled
def shuffle(table: Record) -> None:
    """Open the next shoe. Its order depends on the seed and its number, never on earlier play."""
    shoe = table.shoe
    rules = table.rules
    shoe.number += 1
    for i in range(4):
        shoe.shuffling_rng[i] = derive(shoe.key[i], shoe.number)
    shoe.has_chance_rng = False

    are_new = rules.shuffle == RANDOM or shoe.number % rules.new_cards_every == 0
    if are_new:
        for top in range(0, int64(rules.shoe_size), 52):  # by decks, which needs no call to copy
            for i in range(52):
                shoe.cards[unsigned(top) + i] = _NEW_CARDS[i]
    shoe.burnt = 0 if shoe.is_given else min(rules.burn_cards, rules.shoe_size)
    shoe.ready = 0
    if rules.shuffle != RANDOM:
        if are_new:
            wash(shoe.cards, shoe.shuffling_rng)
        # Between rounds nobody holds a card, so `holders` is free to serve as scratch space.
        clumpy = rules.shuffle == RIFFLE_CLUMPY
        shuffle_by_hand(shoe.cards, shoe.holders, clumpy, shoe.shuffling_rng)
    elif shoe.burnt:
        _shuffle_up_to(table, int64(shoe.burnt))

    shoe.cut = rules.lowest_cut
    if rules.highest_cut > rules.lowest_cut:
        shoe.cut += below(shoe.shuffling_rng, rules.highest_cut - rules.lowest_cut + 1)
    shoe.dealt = shoe.ready = shoe.round_start = shoe.burnt
    shoe.rounds = shoe.stacked_until = 0
    shoe.ran_dry = False
    shoe.depletes = rules.shoe_size > 0
    for i in range(10):
        shoe.never_shown[i] = 0
    forget_seen_cards(table)
    if shoe.is_given:
        _discard_all_but_given(table)


@inlined
def happens(shoe: Record, probability: float) -> bool:
    _seed_chance(shoe)
    return uniform(shoe.chance_rng) < probability


@inlined
def any_below(shoe: Record, bound: int) -> int:
    _seed_chance(shoe)
    return below(shoe.chance_rng, bound)


@compiled
def _seed_chance(shoe: Record) -> None:
    """On a shoe's first need of it, which in most games never comes."""
    if not shoe.has_chance_rng:
        shoe.has_chance_rng = True
        for i in range(4):
            shoe.chance_rng[i] = derive(shoe.key[4 + i], shoe.number)


@compiled
def _discard_all_but_given(table: Record) -> None:
    shoe = table.shoe
    _count_nothing(table)
    for position in range(int64(table.rules.shoe_size)):
        value = value_of(shoe.cards[position])
        if shoe.unseen[value - 1] > shoe.given_unseen[value - 1]:
            _count(shoe, unsigned(shoe.cards[position]))
            swap(shoe.cards, position, int64(shoe.dealt))
            shoe.dealt += 1
    shoe.ready = shoe.round_start = shoe.dealt
    shoe.is_given = False


@compiled
def _ready_more_cards(table: Record) -> None:
    """Fix the order of the next cards. Doing so in batches keeps `draw` short and fast."""
    shoe = table.shoe
    size = table.rules.shoe_size
    if shoe.dealt == size and shoe.round_start > 0:
        _bring_back_discards(table)
    if shoe.dealt >= size:  # an infinite deck, or every card is on the table
        shoe.depletes = 0
    if shoe.stack_dealt < shoe.stack_size:
        _ready_stacked_card(table)
    elif not shoe.depletes:
        shoe.ready = min(shoe.dealt + _LOOK_AHEAD, MOST_CARDS)
        for position in range(shoe.dealt, shoe.ready):
            shoe.cards[position] = _NEW_CARDS[below(shoe.shuffling_rng, int64(52))]
    elif table.rules.shuffle == RANDOM or shoe.ran_dry:
        _shuffle_a_batch(table)
    else:
        shoe.ready = size


@inlined
def ready_first_cards(table: Record) -> None:
    """What the first `draw` after a random shuffle would do, by a shorter way."""
    shoe = table.shoe
    if shoe.depletes and shoe.stack_dealt == shoe.stack_size:
        _shuffle_a_batch(table)


@inlined
def _shuffle_a_batch(table: Record) -> None:
    end = max(table.shoe.cut, table.shoe.dealt) + _LOOK_AHEAD
    _shuffle_up_to(table, min(end, table.rules.shoe_size))


@compiled
def _shuffle_up_to(table: Record, end: int) -> None:
    """Carry a Fisher-Yates shuffle on as far as `end`: cards behind the cut need no order."""
    shoe = table.shoe
    size = table.rules.shoe_size
    position = int64(shoe.ready)
    state = load(shoe.shuffling_rng)
    while position < min(end, size - 3):
        left = size - position
        word, state = advanced(state)
        position = _pick_four(shoe, position, word, (left, left - 1, left - 2, left - 3))
    while position < end:  # the last three cards, or fewer
        left = size - position
        word, state = advanced(state)
        position = _pick_four(shoe, position, word, (left, max(left - 1, 1), int64(1), int64(1)))
    shoe.ready = min(position, size)
    store(shoe.shuffling_rng, state)


@inlined
def _pick_four(shoe: Record, position: int, word: Word, bounds: Four) -> int:
    offsets, is_fair = four_below(word, bounds)
    if is_fair:
        for offset in offsets:
            swap(shoe.cards, position, position + offset)
            position += 1
    return position


@inlined
def _ready_stacked_card(table: Record) -> None:
    shoe = table.shoe
    wanted = shoe.stack[shoe.stack_dealt]
    if shoe.depletes:
        found = _find(shoe.cards, wanted, int64(shoe.dealt), int64(table.rules.shoe_size))
        if found == table.rules.shoe_size:
            found = _find(shoe.cards, wanted, int64(0), int64(shoe.burnt))
        shoe.cards[found] = shoe.cards[shoe.dealt]
    shoe.cards[shoe.dealt] = wanted
    shoe.stack_dealt += 1
    shoe.ready = shoe.stacked_until = shoe.dealt + 1


@inlined
def _find(cards: Pile, wanted: int, start: int, end: int) -> int:
    while start < end and cards[unsigned(start)] != wanted:
        start += 1
    return start


@inlined
def _bring_back_discards(table: Record) -> None:
    """The shoe ran dry in a round: all that is not on the table goes back in."""
    shoe = table.shoe
    on_table = int64(shoe.dealt) - int64(shoe.round_start)
    for position in range(on_table):
        swap(shoe.cards, position, shoe.round_start + position)
        shoe.holders[position] = shoe.holders[shoe.round_start + position]
    forget_seen_cards(table)
    dealers = 0
    for position in range(on_table):
        dealers += shoe.holders[position] == DEALER
        is_hole_card = dealers == 2 and shoe.holders[position] == DEALER
        if table.hole_shown or not is_hole_card:
            show(table, unsigned(shoe.cards[position]))
    shoe.stacked_until = max(int64(shoe.stacked_until) - int64(shoe.round_start), 0)
    shoe.dealt = shoe.ready = shoe.dry_at = on_table
    shoe.round_start = shoe.burnt = shoe.cut = 0
    shoe.ran_dry = True
