"""The compiled passes through a set of hands. `hands.py` says what the values mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_env.compiling import always_compiled, always_inlined, specialised, unsigned
from bj_env.solver.endings import BLACKJACK, LOWEST_TOTAL
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints

Records = NDArray[Any]

PLAYS = SURRENDER + 1  # the moves that play a hand, as against answering an insurance offer
# More columns of the values: as the hand that a double has made, and as played on from here.
DOUBLED, WORTH = PLAYS, PLAYS + 1
NO_CARD = -1

# What holds for one hand in any shoe.
HAND = np.dtype([("total", "u1"), ("is_charlie", "?"), ("may_hit", "?"), ("may_double_later", "?")])
# And for all of them.
TERMS = np.dtype(
    [
        ("depletion", "f8"),
        ("makes_blackjack", "i8"),  # the hole card's value less 1, or NO_CARD
        # The bets that his blackjack takes, once all hands are played, from one that is:
        ("takes_plain", "f8"),
        ("takes_doubled", "f8"),
        ("takes_doubled_and_bust", "f8"),
        ("is_plain_21", "?"),  # his blackjack
        ("surrenders_early", "?"),
    ],
    align=True,
)

_COUNTS, _SIZE, _WITH_CARD = COUNTS.astype("u1"), SIZE.astype("u1"), WITH_CARD.astype("u2")


@always_compiled
def _work_backwards(
    terms: Records,
    hands: Records,
    numbers: Ints,
    unseen: Floats,
    dealer: Floats,
    later: Floats,
    values: Floats,
) -> None:
    """Fill in these rows of `values`. Play is by the chances `later`, or without any, the best."""
    size = _size_of(unseen)
    for place in range(len(numbers) - 1, -1, -1):
        number = unsigned(numbers[place])
        hand, own = hands[number], values[number]
        _value_ending(terms[0], hand, dealer[:, number], own)
        _value_drawing(terms[0], len(hands), number, unseen, size, values)
        stand, hit, double = own[STAND], own[HIT], own[DOUBLE]
        if len(later):
            hits = hand.may_hit * later[number, HIT]
            doubles = hand.may_double_later * later[number, DOUBLE]
            own[WORTH] = (1 - hits - doubles) * stand + hits * hit + doubles * double
        else:
            best = max(stand, hit) if hand.may_hit else stand
            own[WORTH] = max(best, double) if hand.may_double_later else best


@always_inlined
def _value_ending(terms: Any, hand: Any, dealer: Floats, own: Floats) -> None:
    """If the hand stands, if it surrenders, and if it is what a double has made."""
    blackjack = dealer[BLACKJACK]
    beats_all = 0.0 if terms.is_plain_21 else blackjack
    won = 1 - beats_all
    for his in range(max(hand.total, LOWEST_TOTAL), 0 if hand.is_charlie else 22):
        chance = dealer[unsigned(his - LOWEST_TOTAL)] + (his == 21) * (blackjack - beats_all)
        won -= chance if his == hand.total else 2 * chance
    late = -(1 - beats_all) / 2 - terms.takes_plain * beats_all
    own[STAND] = won - terms.takes_plain * beats_all
    own[DOUBLED] = 2 * won - terms.takes_doubled * beats_all
    own[SURRENDER], own[SPLIT] = -0.5 if terms.surrenders_early else late, 0


@always_inlined
def _value_drawing(
    terms: Any, count: int, number: int, unseen: Floats, size: float, values: Floats
) -> None:
    """If it hits, and if it doubles."""
    depletion, makes_blackjack = terms.depletion, terms.makes_blackjack
    left, hit, double, busts, busts_with_his = size - depletion * _SIZE[number], 0.0, 0.0, 0.0, 0.0
    for card in range(10):
        copies, after = _copies(unseen, depletion, number, card), _WITH_CARD[number, card]
        if after < count:
            hit += copies * values[after, WORTH]
            double += copies * values[after, DOUBLED]
        else:
            busts += copies
            busts_with_his += copies * (card == makes_blackjack)
    blackjacks = 0.0  # of the cards that bust it, weighted by the chance that he then has one
    if makes_blackjack != NO_CARD:
        his = unseen[makes_blackjack] - depletion * _COUNTS[number, makes_blackjack]
        blackjacks = (busts * his - depletion * busts_with_his) / max(left - depletion, 1.0)
    hit -= busts - blackjacks + terms.takes_plain * blackjacks
    double -= 2 * (busts - blackjacks) + terms.takes_doubled_and_bust * blackjacks
    values[number, HIT], values[number, DOUBLE] = hit / max(left, 1.0), double / max(left, 1.0)


@always_compiled
def work_forwards(unseen: Floats, depletion: float, hits: Floats, chances: Floats) -> None:
    size = _size_of(unseen)
    for hand in range(len(chances)):
        if hits[hand] and chances[hand]:
            for card in range(10):
                if _WITH_CARD[hand, card] < len(chances):
                    share = _copies(unseen, depletion, hand, card) / (
                        size - depletion * _SIZE[hand]
                    )
                    chances[_WITH_CARD[hand, card]] += chances[hand] * hits[hand] * share


@always_compiled
def follow_best_play(
    values: Floats,
    hands: Records,
    may_hit: Records,
    may_double: Records,
    plan: Floats,
    held: Records,
) -> None:
    """Mark the hands that one card can become, and put the best move of each in `plan`.

    `may_hit` and `may_double` are by the second card.
    """
    held[0] = True
    for number in range(len(hands)):
        if not held[number]:
            continue
        can_hit, can_double = hands[number].may_hit, hands[number].may_double_later
        for card in range(10 if _SIZE[number] == 1 else 0):
            if _COUNTS[number, card]:
                can_hit, can_double = may_hit[card], may_double[card]
        best = HIT if can_hit and values[number, HIT] > values[number, STAND] else STAND
        best = DOUBLE if can_double and values[number, DOUBLE] > values[number, best] else best
        plan[number, best] = 1
        for card in range(10 if best != STAND or not number else 0):
            if _WITH_CARD[number, card] < len(hands):
                held[_WITH_CARD[number, card]] = True


@always_inlined
def _copies(unseen: Floats, depletion: float, hand: int, card: int) -> float:
    return float(max(unseen[card] - depletion * _COUNTS[hand, card], 0.0))


@always_inlined
def _size_of(unseen: Floats) -> float:
    size = 0.0
    for card in range(10):
        size += unseen[card]
    return size


_GRID = np.zeros((2, 2))
work_backwards = specialised(
    _work_backwards, np.zeros(1, TERMS), np.zeros(1, HAND), SIZE, np.zeros(10), _GRID, _GRID, _GRID
)
