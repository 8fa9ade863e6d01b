"""Exact splits and resplits, from the values of single hands.

Under a fixed strategy, random or not, the order of dealing does not change an expectation, so deal
all second cards first.

Write F(a, b) for a hand's value times the probability that the first of those are `a`
given pair cards and `b` others. The next card is a pair card or not, so
F(a, b + 1) = F(a, b) - F(a + 1, b), and only shoes that lack some more pair cards need solving.
"""

import operator
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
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
    may_double,
    may_play,
    start_of,
    takes_one_bet_in_all,
)
from bj_env.solver.multisets import WITH_CARD, Floats, totals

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
        self._solved: dict[int, Hands] = {}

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
        start = self._start
        count = len(start.total)
        unsplit = Hands(start, self._without(-1)).values()
        moves = np.zeros((count, DOUBLE + 1))
        held = np.zeros(count, bool)
        follow_best_play(unsplit, start.hands, self.may_hit, self.may_double, moves, held)
        numbers = np.flatnonzero(held)  # against a low card, few of all the hands
        plan = SplitPlan(moves[SECOND_CARDS], moves)

        @cache
        def hands_without(pair_cards: int) -> Hands:
            return Hands(start, self._without(pair_cards), numbers)

        return ResplitValues(
            never=self._value(plan, 2, hands_without),
            always=self._value(plan, most_hands or self.most_hands, hands_without),
        )

    def again(self, times: int) -> "Split":
        """The same in a shoe without the pair cards of so many more splits."""
        return Split(self._rules, self._up, self.pair, self._without(times))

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
        return self._value(plan, most_hands, self._hands_without)

    def _value(self, plan: SplitPlan, most_hands: int, without: Callable[[int], Hands]) -> float:
        value = 0.0
        probability = 1.0
        pair = self.pair - 1
        resplits = 1.0 if plan.resplit is None else float(plan.resplit[SPLIT])
        first = plan.first[:, : DOUBLE + 1]
        unseen = self._unseen.tolist()
        for gone, (unpaired, at_the_limit, kept) in enumerate(_weights(most_hands, resplits)):
            hands = without(gone)
            size = sum(unseen)
            if not gone and takes_one_bet_in_all(self._rules):
                value -= hands.dealer_blackjack[0]
            values = hands.values(plan.later).take(SECOND_CARDS, 0)[:, : DOUBLE + 1]
            each = list(map(operator.mul, unseen, np.vecdot(values, first).tolist()))
            total = unpaired * (sum(each) - each[pair]) + at_the_limit * each[pair]
            if plan.resplit is not None:
                total += kept * unseen[pair] * values[pair] @ plan.resplit[: DOUBLE + 1]
            value += probability * total / size
            probability *= unseen[pair] / size
            if not probability:
                break
            unseen[pair] -= not self._rules.is_infinite
        return value

    def _without(self, pair_cards: int) -> Floats:
        unseen = self._unseen.copy()
        unseen[self.pair - 1] -= pair_cards * (not self._rules.is_infinite)
        return unseen

    def _hands_without(self, pair_cards: int) -> Hands:
        key = 0 if self._rules.is_infinite else pair_cards
        if key not in self._solved:
            self._solved[key] = Hands(self._start, self._without(key))
        return self._solved[key]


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
