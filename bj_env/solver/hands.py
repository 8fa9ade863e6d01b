"""The value of each move for every hand that can grow from some first cards.

Under a peek, each value is carried multiplied by the probability that the dealer has no blackjack.
That lets the hole card be treated as if it were dealt last. Divide by `Hands.played` at the end.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.arrays import read_only
from bj_env.jit.compiling import always_compiled, always_inlined, specialised, unsigned
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_env.rules.decisions import HARD_ROW, SOFT_ROW
from bj_env.solver.dealer import BLACKJACK, LOWEST_TOTAL, Dealer
from bj_env.solver.multisets import CARDS_IN, SIZE, WITH_CARD, Floats, Ints, totals_from

Records = NDArray[Any]

PLAYS = SURRENDER + 1  # the moves that play a hand, as against answering an insurance offer
# More columns of the values: as the hand that a double has made, and as played on from here.
DOUBLED = PLAYS
PLAYED_ON = PLAYS + 1
NO_CARD = -1

# What holds for one hand in any shoe.
HAND_TERMS = np.dtype(
    [("total", "u1"), ("is_charlie", "?"), ("may_hit", "?"), ("may_double_later", "?")]
)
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

_CARDS_IN = CARDS_IN.astype("u1")
_SIZE = SIZE.astype("u1")
_WITH_CARD = WITH_CARD.astype("u2")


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
    """Fill in these rows of `values`. Play is by the probabilities `later`, or else the best."""
    size = _size_of(unseen)
    for place in range(len(numbers) - 1, -1, -1):
        number = unsigned(numbers[place])
        hand = hands[number]
        own = values[number]
        _value_ending(terms[0], hand, dealer[:, number], own)
        _value_drawing(terms[0], len(hands), number, unseen, size, values)
        stand = own[STAND]
        hit = own[HIT]
        double = own[DOUBLE]
        if len(later):
            hits = hand.may_hit * later[number, HIT]
            doubles = hand.may_double_later * later[number, DOUBLE]
            own[PLAYED_ON] = (1 - hits - doubles) * stand + hits * hit + doubles * double
        else:
            best = max(stand, hit) if hand.may_hit else stand
            own[PLAYED_ON] = max(best, double) if hand.may_double_later else best


@always_inlined
def _value_ending(terms: Any, hand: Any, dealer: Floats, own: Floats) -> None:
    """If the hand stands, if it surrenders, and if it is what a double has made."""
    blackjack = dealer[BLACKJACK]
    beats_all = 0.0 if terms.is_plain_21 else blackjack
    won = 1 - beats_all
    if not hand.is_charlie:
        for his in range(max(hand.total, LOWEST_TOTAL), 22):
            as_plain_21 = (his == 21) * (blackjack - beats_all)
            probability = dealer[unsigned(his - LOWEST_TOTAL)] + as_plain_21
            won -= probability if his == hand.total else 2 * probability
    late = -(1 - beats_all) / 2 - terms.takes_plain * beats_all
    own[STAND] = won - terms.takes_plain * beats_all
    own[DOUBLED] = 2 * won - terms.takes_doubled * beats_all
    own[SURRENDER] = -0.5 if terms.surrenders_early else late
    own[SPLIT] = 0


@always_inlined
def _value_drawing(
    terms: Any, count: int, number: int, unseen: Floats, size: float, values: Floats
) -> None:
    """If it hits, and if it doubles."""
    depletion = terms.depletion
    makes_blackjack = terms.makes_blackjack
    left = size - depletion * _SIZE[number]
    hit = 0.0
    double = 0.0
    busts = 0.0
    busts_with_his = 0.0
    for card in range(10):
        copies = _copies(unseen, depletion, number, card)
        after = _WITH_CARD[number, card]
        if after < count:
            hit += copies * values[after, PLAYED_ON]
            double += copies * values[after, DOUBLED]
        else:
            busts += copies
            busts_with_his += copies * (card == makes_blackjack)
    blackjacks = 0.0  # of the cards that bust it, weighted by the probability that he then has one
    if makes_blackjack != NO_CARD:
        his = unseen[makes_blackjack] - depletion * _CARDS_IN[number, makes_blackjack]
        blackjacks = (busts * his - depletion * busts_with_his) / max(left - depletion, 1.0)
    hit -= busts - blackjacks + terms.takes_plain * blackjacks
    double -= 2 * (busts - blackjacks) + terms.takes_doubled_and_bust * blackjacks
    values[number, HIT] = hit / max(left, 1.0)
    values[number, DOUBLE] = double / max(left, 1.0)


@always_compiled
def work_forwards(unseen: Floats, depletion: float, hits: Floats, probabilities: Floats) -> None:
    size = _size_of(unseen)
    for hand in range(len(probabilities)):
        if hits[hand] and probabilities[hand]:
            for card in range(10):
                if _WITH_CARD[hand, card] < len(probabilities):
                    share = _copies(unseen, depletion, hand, card) / (
                        size - depletion * _SIZE[hand]
                    )
                    probabilities[_WITH_CARD[hand, card]] += (
                        probabilities[hand] * hits[hand] * share
                    )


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
        can_hit = hands[number].may_hit
        can_double = hands[number].may_double_later
        if _SIZE[number] == 1:
            for card in range(10):
                if _CARDS_IN[number, card]:
                    can_hit = may_hit[card]
                    can_double = may_double[card]
        best = HIT if can_hit and values[number, HIT] > values[number, STAND] else STAND
        best = DOUBLE if can_double and values[number, DOUBLE] > values[number, best] else best
        plan[number, best] = 1
        if best != STAND or not number:
            for card in range(10):
                if _WITH_CARD[number, card] < len(hands):
                    held[_WITH_CARD[number, card]] = True


@always_inlined
def _copies(unseen: Floats, depletion: float, hand: int, card: int) -> float:
    return float(max(unseen[card] - depletion * _CARDS_IN[hand, card], 0.0))


@always_inlined
def _size_of(unseen: Floats) -> float:
    size = 0.0
    for card in range(10):
        size += unseen[card]
    return size


_GRID = np.zeros((2, 2))
work_backwards = specialised(
    _work_backwards,
    np.zeros(1, TERMS),
    np.zeros(1, HAND_TERMS),
    SIZE,
    np.zeros(10),
    _GRID,
    _GRID,
    _GRID,
)


Flags = NDArray[np.bool_]

_DOUBLING_TOTALS = {"any": range(22), "9-11": range(9, 12), "10-11": range(10, 12), "none": ()}
# The bets that his blackjack takes from a hand: plain, doubled, and doubled and bust.
_TAKEN = {"all": (1, 2, 2), "original": (1, 1, 1), "original-and-busted": (1, 1, 2)}
_BEST_PLAY = np.zeros((0, PLAYS))
_EVERY_HAND = np.arange(len(SIZE))
_EVERY_CARD = np.ones(10)


def may_play(rules: Rules, total: Ints) -> Flags:
    return np.asarray(total < 21 + rules.may_hit_21)


def may_double(rules: Rules, total: Ints) -> Flags:
    allowed = np.zeros(22, bool)
    allowed[list(_DOUBLING_TOTALS[rules.double_on])] = True
    return allowed[total]


def may_surrender(rules: Rules, up: int) -> bool:
    return rules.surrender != "none" and (rules.surrender, up) != ("early-ten", 1)


def takes_one_bet_in_all(rules: Rules) -> bool:
    is_found_last = not rules.dealer_peeks and rules.blackjack_beats_21 == "both"
    return is_found_last and rules.dealer_blackjack_takes == "original"


class Start:
    """What holds in any shoe, for the hands that grow from some first cards against one up card."""

    def __init__(
        self, rules: Rules, up: int, hard_total: int, has_ace: bool, card_count: int, is_split: bool
    ) -> None:
        self.rules = rules
        self.dealer = Dealer(rules, up, hard_total)
        self.total, self.soft = totals_from(hard_total, has_ace)
        self.cards, self.hands = _hands_from(rules, hard_total, has_ace, card_count, is_split)
        self.numbers = _EVERY_HAND[: len(self.total)]
        self.terms = _terms(rules, up, is_split)

    @property
    def rows(self) -> Ints:
        """Each hand's chart row, as a total."""
        return np.maximum(self.total + np.where(self.soft, SOFT_ROW, HARD_ROW), 0)


@lru_cache(maxsize=1024)
def _hands_from(
    rules: Rules, hard_total: int, has_ace: bool, card_count: int, is_split: bool
) -> tuple[Ints, Records]:
    total = totals_from(hard_total, has_ace)[0]
    cards = read_only(SIZE[: len(total)] + card_count)
    hands = np.zeros(len(total), HAND_TERMS)
    hands["total"] = total
    hands["is_charlie"] = cards >= (rules.charlie or np.inf)
    hands["may_hit"] = may_play(rules, total) & ~hands["is_charlie"]
    if rules.double_on_any_cards and (rules.double_after_split or not is_split):
        hands["may_double_later"] = hands["may_hit"] & may_double(rules, total)
    return cards, hands


@lru_cache(maxsize=1024)
def _terms(rules: Rules, up: int, is_split: bool) -> Records:
    is_plain_21 = rules.blackjack_beats_21 != "both"
    makes_blackjack = NO_CARD if is_plain_21 else {1: 9, 10: 0}.get(up, NO_CARD)
    # Where he takes one bet in all, `Split` counts it once, and not for each hand.
    is_settled_apart = rules.dealer_peeks or (is_split and takes_one_bet_in_all(rules))
    taken = (0, 0, 0) if is_settled_apart else _TAKEN[rules.dealer_blackjack_takes]
    terms = (not rules.is_infinite, makes_blackjack, *taken, is_plain_21, rules.surrenders_early)
    return np.array([terms], TERMS)


_start = lru_cache(maxsize=4096)(Start)


def start_of(
    rules: Rules, up: int, first_cards: tuple[int, ...], *, is_split: bool = False
) -> Start:
    return _start(rules, up, sum(first_cards), 1 in first_cards, len(first_cards), is_split)


class Hands:
    """Hands are numbered by the multiset drawn to the first cards, which `unseen` no longer holds.

    Given `numbers`, only those are valued, which must be all that their play can lead to.
    If it `is_rough`, the cards that a hand draws do not change the dealer's probabilities.
    """

    def __init__(
        self, start: Start, unseen: Floats, numbers: Ints | None = None, *, is_rough: bool = False
    ) -> None:
        self._start = start
        self._rules = start.rules
        self._unseen = np.ascontiguousarray(unseen, float)
        self._numbers = start.numbers if numbers is None else numbers
        self._dealer = start.dealer.probabilities(unseen, self._numbers, is_rough=is_rough)
        self.total = start.total
        self.soft = start.soft
        self.cards = start.cards

    @property
    def may_hit(self) -> Flags:
        return self._start.hands["may_hit"]

    @property
    def may_double_later(self) -> Flags:
        return self._start.hands["may_double_later"]

    @property
    def dealer_probabilities(self) -> Floats:
        """[outcome], before any card is drawn."""
        return self._dealer[:, 0]

    @property
    def dealer_blackjack(self) -> Floats:
        probabilities: Floats = self._dealer[BLACKJACK]
        return probabilities

    @property
    def doubled(self) -> Floats:
        """Each hand's value if it is what a double has made."""
        return self._worked_out(None)[:, DOUBLED]

    @property
    def played(self) -> Floats:
        """The probability that no peek ends the round."""
        return 1 - self.dealer_blackjack * self._rules.dealer_peeks

    def played_at(self, hand: int) -> float:
        return 1 - self._dealer.item(BLACKJACK, hand) if self._rules.dealer_peeks else 1.0

    def as_blackjack(self, hand: int) -> float:
        """The value of standing, for a hand that is a blackjack."""
        rules = self._rules
        tie = self.dealer_blackjack[hand]
        draws_21 = self._dealer[21 - LOWEST_TOTAL, hand]
        pushes = tie + (draws_21 if rules.blackjack_beats_21 == "neither" else 0)
        loses = tie if rules.dealer_wins_blackjack_tie and not rules.dealer_peeks else 0
        return float(rules.blackjack_payout * (1 - pushes) - loses)

    @property
    def has_later_choice(self) -> Flags:
        return np.asarray(self.may_hit & (self.cards > 2))

    def values(self, later: Floats | None = None, numbers: Ints | None = None) -> Floats:
        """[hand, move], but for splitting.

        After a hit, play is by the probabilities `later[hand, move]`, or else the best. Given
        `numbers` from `hands_reached`, only the moves that lead to those have their true values.
        """
        return self._worked_out(later, numbers)[:, :PLAYS]

    def _worked_out(self, later: Floats | None, numbers: Ints | None = None) -> Floats:
        start = self._start
        values = np.zeros((len(self.total), PLAYED_ON + 1))
        plan = _BEST_PLAY if later is None else np.ascontiguousarray(later, np.float64)
        shoe = self._numbers if numbers is None else numbers, self._unseen, self._dealer
        work_backwards()(start.terms, start.hands, *shoe, plan, values)
        return values

    def best_later(self, values: Floats) -> Ints:
        """Each hand's best move, had it drawn a card already."""
        allowed = values[:, : DOUBLE + 1].copy()
        allowed[~self.may_hit, HIT] = allowed[~self.may_double_later, DOUBLE] = -np.inf
        return np.asarray(allowed.argmax(axis=1))

    def spread(self, probabilities: Floats, hits: Floats) -> None:
        """Add to `probabilities` of holding each hand those of reaching it by `hits` from the
        others.
        """
        depletion = 0.0 if self._rules.is_infinite else 1.0
        work_forwards(self._unseen, depletion, hits * self.may_hit, probabilities)


def hands_reached(starts: Ints, later: Floats) -> Ints:
    """These hands, those with one card more, and all that play by `later` then leads to."""
    draws = later[:, HIT] + later[:, DOUBLE]
    draws[starts] = 1
    reached = np.zeros(len(later))
    reached[starts] = 1
    work_forwards(_EVERY_CARD, 0.0, draws, reached)
    return reached.nonzero()[0]


def values_in_play(
    rules: Rules, hands: Hands, *, is_split: bool, later: Floats | None = None
) -> Floats:
    """As `Hands.values`, for the hand whose turn it is."""
    values = hands.values(later)
    if is_split and takes_one_bet_in_all(rules):
        values -= hands.dealer_blackjack[:, None]  # as the value of a split counts it
    return values
