"""Exact splits and resplits, from the values of single hands.

Under a fixed strategy the order of dealing does not change an expectation, so deal all second
cards first. Write F(a, b) for a hand's value times the chance that the first of those are `a`
given pair cards and `b` others. The next card is a pair card or not, so
F(a, b + 1) = F(a, b) - F(a + 1, b), and only shoes that lack some more pair cards need solving.
"""

from collections.abc import Iterator
from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, HIT
from bj_env.rules import Rules
from bj_env.solver.hands import Flags, Hands, may_double, takes_one_bet_in_all
from bj_env.solver.multisets import WITH_CARD, Floats, Ints, totals

SECOND_CARDS = WITH_CARD[0]  # the hands of two cards, by the second's value


def split_choices(rules: Rules, pair: int) -> tuple[int, Flags, Flags]:
    """The most hands, and by the second card's value, whether a hand may hit and may double."""
    total = totals((pair,))[0][SECOND_CARDS]
    may_hit = (pair != 1 or rules.hit_split_aces) & (total < 21)
    most_hands = rules.max_hands if pair != 1 or rules.resplit_aces else 2
    return most_hands, may_hit, may_hit & rules.double_after_split & may_double(rules, total)


class Split:
    """A pair split against one up card. `unseen` holds neither the pair nor the up card."""

    def __init__(self, rules: Rules, up: int, pair: int, unseen: Floats) -> None:
        self.pair = pair
        self.most_hands, self.may_hit, self.may_double = split_choices(rules, pair)
        self._rules, self._up, self._unseen = rules, up, unseen
        self._solved: dict[int, Hands] = {}
        self.hands = self._hands_without(0)

    def second_card_chances(self, pair_cards: int = 0) -> Floats:
        unseen = self._without(pair_cards)
        return np.asarray(unseen / unseen.sum())

    def optimal_value(self, most_hands: int | None = None) -> float:
        """With each hand played as the same cards are best played unsplit."""
        hands = self._hands_without(-1)
        unsplit = hands.values()
        first = unsplit[SECOND_CARDS, : DOUBLE + 1]
        first[~self.may_hit, HIT] = first[~self.may_double, DOUBLE] = -np.inf
        return self.value(
            first.argmax(axis=1), hands.best_later(unsplit), most_hands or self.most_hands
        )

    def value(self, first_moves: Ints, later: NDArray[np.integer], most_hands: int) -> float:
        """The sum over all hands, resplitting up to `most_hands`."""
        value, chance = 0.0, 1.0
        if takes_one_bet_in_all(self._rules):
            value -= self.hands.dealer_blackjack[0]
        for pair_cards, (unpaired_weight, any_weight) in enumerate(_weights(most_hands)):
            second = self.second_card_chances(pair_cards)
            values = (
                second * self._hands_without(pair_cards).values(later)[SECOND_CARDS, first_moves]
            )
            unpaired = values.sum() - values[self.pair - 1]
            value += chance * (unpaired_weight * unpaired + any_weight * values.sum())
            chance *= second[self.pair - 1]
            if not chance:
                break
        return value

    def _without(self, pair_cards: int) -> Floats:
        unseen = self._unseen.copy()
        unseen[self.pair - 1] -= pair_cards * (not self._rules.is_infinite)
        return unseen

    def _hands_without(self, pair_cards: int) -> Hands:
        key = 0 if self._rules.is_infinite else pair_cards
        if key not in self._solved:
            unseen = self._without(key)
            self._solved[key] = Hands(self._rules, self._up, (self.pair,), unseen, is_split=True)
        return self._solved[key]


@cache
def _weights(most_hands: int) -> list[list[int]]:
    """[pair cards gone]: how often to count a hand with an unpaired second card, and with any."""
    weights = [[0, 0] for _ in range(2 * most_hands - 3)]
    for pair_cards, others in _ways_to_deal(most_hands, 0, 0):
        undealt = 2 + pair_cards - others
        for more in range(others):  # a hand's own second card is one of the others
            weights[pair_cards + more][0] += others * (-1) ** more * comb(others - 1, more)
        for more in range(others + 1 if undealt else 0):
            weights[pair_cards + more][1] += undealt * (-1) ** more * comb(others, more)
    return weights


def _ways_to_deal(most_hands: int, pair_cards: int, others: int) -> Iterator[tuple[int, int]]:
    """Each run of second cards, up to where every hand has one or no more may be split."""
    if others == 2 + pair_cards or 2 + pair_cards == most_hands:
        yield pair_cards, others
    else:
        yield from _ways_to_deal(most_hands, pair_cards + 1, others)
        yield from _ways_to_deal(most_hands, pair_cards, others + 1)
