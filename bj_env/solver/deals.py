"""All the rounds that begin with one up card, under optimal play or under a given policy."""

from functools import cached_property

import numpy as np

from bj_env.actions import INSURE, SPLIT
from bj_env.decisions import decision_numbers
from bj_env.rules import Rules
from bj_env.situations import (
    DOUBLING,
    INSURANCE,
    MASKS,
    NO_HIT,
    PAIR_ROW,
    SURRENDERING,
    Moves,
    situation_number,
)
from bj_env.solver.hands import PLAYS, Hands, may_double, may_surrender
from bj_env.solver.multisets import COUNTS, WITH_CARD, Floats, Ints
from bj_env.solver.splits import SECOND_CARDS, Split

LOW, HIGH = np.triu_indices(10)  # the 55 starting hands, as values less 1
STARTS = WITH_CARD[WITH_CARD[0, LOW], HIGH]
PAIR_STARTS = np.flatnonzero(LOW == HIGH)
IS_BLACKJACK = (LOW == 0) & (HIGH == 9)


def _decisions(
    rows: Ints | int, up: int, in_split: bool, offers: Ints | int, cards: Ints | int = 2
) -> Ints:
    return decision_numbers(situation_number(rows, up, in_split, offers), cards)


def _later_decisions(hands: Hands, up: int, in_split: bool) -> Ints:
    return _decisions(hands.rows, up, in_split, DOUBLING * hands.may_double_later, hands.cards)


class SplitDeals:
    """A split, with the decisions in which its hands ask a policy for a move."""

    def __init__(self, split: Split, up: int) -> None:
        self.split = split
        rows = split.hands.rows
        offers = np.where(split.may_hit, DOUBLING * split.may_double, NO_HIT)
        self.later = _later_decisions(split.hands, up, True)
        self.first = _decisions(rows[SECOND_CARDS], up, True, offers)
        self.resplit = int(_decisions(PAIR_ROW + split.pair, up, True, offers[split.pair - 1]))

    def value(self, moves: Moves, *, always_resplit: bool = False) -> float:
        split = self.split
        first_moves, most_hands = moves[self.first].astype(np.int64), split.most_hands
        if most_hands > 2 and moves[self.resplit] != SPLIT and not always_resplit:
            first_moves[split.pair - 1], most_hands = moves[self.resplit], 2
        return split.value(first_moves, moves[self.later], most_hands)


class Deals:
    """`shoe` still holds the up card. Values are per round, given that up card."""

    def __init__(self, rules: Rules, up: int, shoe: Floats) -> None:
        self._rules, self._up = rules, up
        depletion = not rules.is_infinite
        self._unseen = unseen = shoe - depletion * (np.arange(10) == up - 1)
        self.hands = Hands(rules, up, (), unseen)

        orders = np.where(LOW == HIGH, unseen[HIGH] - depletion, 2 * unseen[HIGH])
        chances = unseen[LOW] * orders / (unseen.sum() * (unseen.sum() - depletion))
        self._chances = chances
        self.start_chances: Floats = np.where(IS_BLACKJACK, 0, chances)  # of those with a choice

        rows = self.hands.rows
        offers = DOUBLING * may_double(rules, self.hands.total[STARTS])
        offers += SURRENDERING * may_surrender(rules, up)
        self.later = _later_decisions(self.hands, up, False)
        self.first_as_totals = _decisions(rows[STARTS], up, False, offers)
        may_split = (LOW == HIGH) & (rules.max_hands > 1)
        self.first = _decisions(
            np.where(may_split, PAIR_ROW + 1 + LOW, rows[STARTS]), up, False, offers
        )
        self._insurance = _decisions(rows[STARTS], up, False, INSURANCE)
        self._offers_insurance = rules.insurance and up == 1

    @cached_property
    def splits(self) -> dict[int, SplitDeals]:
        """By the pair's place among the starting hands."""
        rules, up, splits = self._rules, self._up, {}
        for pair, start in enumerate(PAIR_STARTS, 1):
            if rules.max_hands > 1 and self._chances[start] > 0:
                unseen = self._unseen - COUNTS[STARTS[start]] * (not rules.is_infinite)
                splits[int(start)] = SplitDeals(Split(rules, up, pair, unseen), up)
        return splits

    def optimal_value(self) -> float:
        values = self.hands.values()[STARTS]
        for start, deals in self.splits.items():
            values[start, SPLIT] = deals.split.optimal_value()
        return float(self.start_chances @ self.best_of(values)) + self._value_without_a_choice

    def best_of(self, values: Floats) -> Floats:
        """Of [starting hand, move], each hand's best legal move."""
        return np.asarray(np.where(MASKS[self.first, :PLAYS], values, -np.inf).max(axis=1))

    def value(self, moves: Moves) -> float:
        """Under a table that has every layer, and whose moves are all legal."""
        values, first_moves = self.hands.values(moves[self.later])[STARTS], moves[self.first]
        for start in np.flatnonzero((first_moves == SPLIT) & (self.start_chances > 0)):
            values[start, SPLIT] = self.splits[int(start)].value(moves)
        value = self.start_chances @ values[np.arange(len(STARTS)), first_moves]
        if self._offers_insurance:
            insured = self._chances * (moves[self._insurance] == INSURE)
            value += insured @ (1.5 * self.hands.dealer_blackjack[STARTS] - 0.5)
        return float(value) + self._value_without_a_choice

    def decisions(self) -> Ints:
        """Those that some line of play comes to."""
        asked = [self.first[self.start_chances > 0], self.later[self.hands.has_later_choice]]
        if self._offers_insurance:
            asked.append(self._insurance)
        for deals in self.splits.values():
            split = deals.split
            asked.append(deals.first[split.may_hit])
            if split.may_hit.any():
                asked.append(deals.later[split.hands.has_later_choice])
            if split.most_hands > 2:
                asked.append(np.array([deals.resplit]))
        return np.unique(np.concatenate(asked))

    @cached_property
    def without_a_choice(self) -> Floats:
        """[starting hand]: what a blackjack wins, or what a peek takes from another hand."""
        rules, both = self._rules, self.hands.dealer_blackjack[STARTS]
        blackjack = rules.blackjack_payout * (1 - both) - rules.dealer_wins_blackjack_tie * both
        return np.asarray(np.where(IS_BLACKJACK, blackjack, self.hands.played[STARTS] - 1))

    @property
    def _value_without_a_choice(self) -> float:
        return float(self._chances @ self.without_a_choice)
