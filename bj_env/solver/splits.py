"""Exact splits and resplits, from the values of single hands.

Under a fixed strategy, random or not, the order of dealing does not change an expectation, so deal
all second cards first.

Write F(a, b) for a hand's value times the probability that the first of those are `a`
given pair cards and `b` others. The next card is a pair card or not, so
F(a, b + 1) = F(a, b) - F(a + 1, b), and only shoes that lack some more pair cards need solving.
"""

import operator
from collections.abc import Iterator
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, SPLIT
from bj_env.solver.hands import (
    Flags,
    Hands,
    follow_best_play,
    hands_reached,
    may_double,
    may_play,
    start_of,
    takes_one_bet_in_all,
)
from bj_env.solver.multisets import WITH_CARD, Floats, Ints, totals

SECOND_CARDS = WITH_CARD[0]  # the hands of two cards, by the second's value


class SplitPlan(NamedTuple):
    """The probability of each move, for the hands of a split."""

    first: Floats  # [second card's value less 1, move]
    later: Floats  # [hand, move]
    resplit: Floats | None = None  # [move] for a pair that may be split again; None always does


class ResplitValues(NamedTuple):
    """A split's value, by what is done when a hand pairs up again."""

    never: float
    always: float


class _Term(NamedTuple):
    """A split hand's values by its second card, in a shoe that lacks some more pair cards."""

    by_move: Floats
    as_planned: list[float]
    dealer_blackjack: float

    @classmethod
    def of(cls, hands: Hands, plan: SplitPlan, numbers: Ints) -> "_Term":
        by_move = hands.values(plan.later, numbers)[SECOND_CARDS, : DOUBLE + 1]
        as_planned = np.vecdot(by_move, plan.first[:, : DOUBLE + 1]).tolist()
        return cls(by_move, as_planned, hands.dealer_blackjack.item(0))


@lru_cache(maxsize=256)
def split_choices(rules: Rules, pair: int) -> tuple[int, Flags, Flags]:
    """The most hands, and by the second card's value, whether a hand may hit and may double."""
    total = totals((pair,))[0][SECOND_CARDS]
    may_hit = (pair != 1 or rules.hit_split_aces) & may_play(rules, total)
    most_hands = rules.max_hands if pair != 1 or rules.resplit_aces else 2
    doubles = may_hit & rules.double_after_split & may_double(rules, total)
    return most_hands, read_only(may_hit), read_only(doubles)


class Split:
    """A pair split against one up card. `unseen` holds neither the pair nor the up card."""

    def __init__(self, rules: Rules, up: int, pair: int, unseen: Floats) -> None:
        self.pair = pair
        self.most_hands, self.may_hit, self.may_double = split_choices(rules, pair)
        self._rules = rules
        self._up = up
        self._unseen = unseen
        self._start = start_of(rules, up, (pair,), is_split=True)
        self._solved: dict[float, Hands] = {}  # by the pair cards left
        self._optimal: dict[int, ResplitValues] = {}

    @property
    def hands(self) -> Hands:
        return self._hands_without(0)

    def second_card_probabilities(self) -> Floats:
        return np.asarray(self._unseen / self._unseen.sum())

    def optimal_value(self, most_hands: int | None = None) -> float:
        """The better of never resplitting, and of always doing so up to `most_hands`."""
        return max(self.optimal_values(most_hands))

    def optimal_values(self, most_hands: int | None = None) -> ResplitValues:
        """With each hand played as the same cards are best played unsplit."""
        most_hands = most_hands or self.most_hands
        if most_hands not in self._optimal:
            self._optimal[most_hands] = self._optimal_values(most_hands)
        return self._optimal[most_hands]

    def _optimal_values(self, most_hands: int) -> ResplitValues:
        start = self._start
        count = len(start.total)
        unsplit = Hands(start, self._without(-1)).values()
        moves = np.zeros((count, DOUBLE + 1))
        held = np.zeros(count, bool)
        follow_best_play(unsplit, start.hands, self.may_hit, self.may_double, moves, held)
        numbers = held.nonzero()[0]  # against a low card, few of all the hands
        plan = SplitPlan(moves.take(SECOND_CARDS, 0), moves)
        shoes = [Hands(start, self._without(gone), numbers) for gone in self._gone(most_hands)]
        terms = [_Term.of(hands, plan, numbers) for hands in shoes]
        return ResplitValues(self._sum(terms, plan, 2), self._sum(terms, plan, most_hands))

    def again(self, times: int) -> "Split":
        """The same in a shoe without the pair cards of so many more splits."""
        split = Split(self._rules, self._up, self.pair, self._without(times))
        split._solved = self._solved
        return split

    def second_cards(
        self, most_hands: int, resplits: float
    ) -> Iterator[tuple[Hands, Floats, float]]:
        """Terms, some negative, that add up to how often a split's hands hold each second card.

        Each has the hands of its shoe, the count by second card of those that may not split again,
        and the count of those that may.
        """
        probability = 1.0
        pair = self.pair - 1
        for gone, (unpaired, at_the_limit, may_resplit) in enumerate(
            _weights(most_hands, resplits)
        ):
            unseen = self._without(gone)
            probabilities = probability * unseen / unseen.sum()
            counts = unpaired * probabilities
            counts[pair] = at_the_limit * probabilities[pair]
            yield self._hands_without(gone), counts, may_resplit * probabilities[pair]
            if not (probability := probabilities[pair]):
                return

    def value(self, plan: SplitPlan, most_hands: int) -> float:
        """The sum over all hands, resplitting up to `most_hands`."""
        numbers = hands_reached(SECOND_CARDS, plan.later)
        shoes = map(self._hands_without, self._gone(most_hands))
        return self._sum([_Term.of(hands, plan, numbers) for hands in shoes], plan, most_hands)

    def _gone(self, most_hands: int) -> range:
        """How many pair cards each term's shoe lacks. They end where it has none left."""
        if self._rules.is_infinite:
            return range(1)
        left = self._unseen.item(self.pair - 1)
        terms = 2 * most_hands - 3
        return range(int(left) + 1 if left in range(terms) else terms)

    def _sum(self, terms: list[_Term], plan: SplitPlan, most_hands: int) -> float:
        value = 0.0
        if takes_one_bet_in_all(self._rules):
            value -= terms[0].dealer_blackjack
        probability = 1.0
        pair = self.pair - 1
        resplits = 1.0 if plan.resplit is None else float(plan.resplit[SPLIT])
        depletion = not self._rules.is_infinite
        unseen = self._unseen.tolist()
        for gone, (unpaired, at_the_limit, kept) in enumerate(_weights(most_hands, resplits)):
            term = terms[gone * depletion]
            size = sum(unseen)
            each = list(map(operator.mul, unseen, term.as_planned))
            total = unpaired * (sum(each) - each[pair]) + at_the_limit * each[pair]
            if plan.resplit is not None:
                total += kept * unseen[pair] * term.by_move[pair] @ plan.resplit[: DOUBLE + 1]
            value += probability * total / size
            probability *= unseen[pair] / size
            if not probability:
                break
            unseen[pair] -= depletion
        return value

    def _without(self, pair_cards: int) -> Floats:
        unseen = self._unseen.copy()
        unseen[self.pair - 1] -= pair_cards * (not self._rules.is_infinite)
        return unseen

    def _hands_without(self, pair_cards: int) -> Hands:
        left = self._unseen.item(self.pair - 1) - pair_cards * (not self._rules.is_infinite)
        if left not in self._solved:
            self._solved[left] = Hands(self._start, self._without(pair_cards))
        return self._solved[left]


@lru_cache(maxsize=256)
def _weights(most_hands: int, resplits: float) -> list[list[float]]:
    """[pair cards gone]: how often to count a hand whose second card is no pair card, is one that
    may not be split, and is one that may but is not. The last is still to be weighed by its move.
    """
    weights = np.zeros((2 * most_hands - 3, 3))

    def count(kinds: list[int], times: float, pair_cards: int, others: int) -> None:
        if times:
            for more in range(others + 1):
                weights[pair_cards + more, kinds] += times * (-1) ** more * comb(others, more)

    for split, kept, others in _ways_to_deal(most_hands, 0, 0, 0):
        probability = resplits**split * (1 - resplits) ** kept
        # Its own card is one of the others.
        count([0], others * probability, split + kept, others - 1)
        count([0, 1], (2 + split - kept - others) * probability, split + kept, others)
        if kept:
            count(
                [2], kept * resplits**split * (1 - resplits) ** (kept - 1), split + kept - 1, others
            )
    rows: list[list[float]] = weights.tolist()
    return rows


def _ways_to_deal(most_hands: int, split: int, kept: int, others: int) -> Iterator[tuple[int, ...]]:
    """Each run of second cards, up to where every hand has one or no more may be split."""
    if kept + others == 2 + split or 2 + split == most_hands:
        yield split, kept, others
    else:
        yield from _ways_to_deal(most_hands, split + 1, kept, others)
        yield from _ways_to_deal(most_hands, split, kept + 1, others)
        yield from _ways_to_deal(most_hands, split, kept, others + 1)
