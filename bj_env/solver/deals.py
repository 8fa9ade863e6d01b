"""All the rounds that begin with one up card, under optimal play or under a given policy."""

from functools import cached_property
from typing import TypeVar

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.actions import INSURE, SPLIT, STAND
from bj_env.rules.decisions import (
    DOUBLING,
    INSURANCE,
    MASKS,
    NO_HIT,
    PAIR_ROW,
    SURRENDERING,
    PolicyTable,
    decision_numbers,
    probabilities_at,
    state_index_of,
)
from bj_env.solver.hands import PLAYS, Hands, Start, may_double, may_surrender, start_of
from bj_env.solver.multisets import CARDS_IN, WITH_CARD, Floats, Ints
from bj_env.solver.splits import SECOND_CARDS, Split, SplitPlan

Probability = TypeVar("Probability", float, Floats)

GAIN_PER_PROBABILITY = 1.5  # half a bet is staked, and comes back three times over


def insurance_gain(ten_in_the_hole: Probability) -> Probability:
    """What insuring adds to a round's EV, in bets, given the probability of a ten."""
    return GAIN_PER_PROBABILITY * ten_in_the_hole - 0.5


LOW, HIGH = np.triu_indices(10)  # the 55 starting hands, as values less 1
STARTS = WITH_CARD[WITH_CARD[0, LOW], HIGH]
PAIR_STARTS = np.flatnonzero(LOW == HIGH)
IS_BLACKJACK = (LOW == 0) & (HIGH == 9)
_BLACKJACK = int(STARTS[IS_BLACKJACK][0])


def _decisions(
    rows: Ints | int, up: int, in_split: bool, action_sets: Ints | int, cards: Ints | int = 2
) -> Ints:
    return decision_numbers(state_index_of(rows, up, in_split, action_sets), cards)


def _later_decisions(start: Start, up: int, in_split: bool) -> Ints:
    action_sets = DOUBLING * start.hands["may_double_later"]
    return _decisions(start.rows, up, in_split, action_sets, start.cards)


class SplitDeals:
    """A split, with the decisions in which its hands ask a policy for a move."""

    def __init__(self, rules: Rules, up: int, pair: int, unseen: Floats) -> None:
        self.split = Split(rules, up, pair, unseen)
        self._start = start_of(rules, up, (pair,), is_split=True)
        self._up = up
        self._last_valued = b"", 0.0

    @cached_property
    def first(self) -> Ints:
        """[second card]"""
        return _decisions(self._start.rows[SECOND_CARDS], self._up, True, self._action_sets)

    @cached_property
    def later(self) -> Ints:
        """[hand]"""
        return _later_decisions(self._start, self._up, True)

    @cached_property
    def resplit(self) -> int:
        pair = self.split.pair
        return int(_decisions(PAIR_ROW + pair, self._up, True, self._action_sets[pair - 1]))

    @property
    def _action_sets(self) -> Ints:
        return np.where(self.split.may_hit, DOUBLING * self.split.may_double, NO_HIT)

    @cached_property
    def _asked(self) -> tuple[Ints, Ints]:
        """Each decision once; and the places there of `resplit`, `first` and `later`, in turn."""
        every = np.concatenate([[self.resplit], self.first, self.later])
        return np.unique(every, return_inverse=True)

    def value(self, policy: PolicyTable, *, always_resplit: bool = False) -> float:
        decisions, places = self._asked
        answers = probabilities_at(policy, decisions)
        # One policy after another often differs only in what this split never asks.
        key = answers.tobytes() + bytes([always_resplit])
        last_key, value = self._last_valued
        if key != last_key:
            moves = answers.take(places, 0)
            plan = SplitPlan(moves[1:11], moves[11:], None if always_resplit else moves[0])
            value = self.split.value(plan, self.split.most_hands)
            self._last_valued = key, value
        return value


class Deals:
    """`shoe` still holds the up card. Values are per round, given that up card."""

    def __init__(self, rules: Rules, up: int, shoe: Floats) -> None:
        self.rules = rules
        self._up = up
        depletion = not rules.is_infinite
        self._unseen = unseen = shoe - depletion * (np.arange(10) == up - 1)
        start = start_of(rules, up, ())
        self.hands = Hands(start, unseen)

        orders = np.where(LOW == HIGH, unseen[HIGH] - depletion, 2 * unseen[HIGH])
        probabilities = unseen[LOW] * orders / (unseen.sum() * (unseen.sum() - depletion))
        self.probabilities = probabilities
        self.has_choice = self.hands.may_hit[STARTS]
        self.start_probabilities: Floats = probabilities * self.has_choice

        rows = start.rows
        action_sets = DOUBLING * may_double(rules, self.hands.total[STARTS])
        action_sets += SURRENDERING * may_surrender(rules, up)
        self.later = _later_decisions(start, up, False)
        self.first_as_totals = _decisions(rows[STARTS], up, False, action_sets)
        may_split = (LOW == HIGH) & (rules.max_hands > 1)
        self.first = _decisions(
            np.where(may_split, PAIR_ROW + 1 + LOW, rows[STARTS]), up, False, action_sets
        )
        self.insurance = _decisions(rows[STARTS], up, False, INSURANCE)
        self.offers_insurance = rules.insurance and up == 1

    @cached_property
    def splits(self) -> dict[int, SplitDeals]:
        """By the pair's place among the starting hands."""
        rules = self.rules
        up = self._up
        splits = {}
        for pair, start in enumerate(PAIR_STARTS, 1):
            if rules.max_hands > 1 and self.probabilities[start] > 0:
                unseen = self._unseen - CARDS_IN[STARTS[start]] * (not rules.is_infinite)
                splits[int(start)] = SplitDeals(rules, up, pair, unseen)
        return splits

    def split_of(self, pair: int) -> Split:
        return self.splits[int(PAIR_STARTS[pair - 1])].split

    def values(self, policy: PolicyTable | None) -> Floats:
        """[hand, move], with later play by a policy whose moves are legal, or else the best."""
        values = self.unsplit_values(policy)
        for start, deals in self.splits.items():
            value = deals.split.optimal_value() if policy is None else deals.value(policy)
            values[STARTS[start], SPLIT] = value
        return values

    def unsplit_values(self, policy: PolicyTable | None) -> Floats:
        values = self.hands.values(None if policy is None else probabilities_at(policy, self.later))
        values[_BLACKJACK, STAND] = self.hands.as_blackjack(_BLACKJACK)
        return values

    def optimal_value(self) -> float:
        best = self.legal_only(self.values(None)[STARTS]).max(axis=1)
        return float(self.start_probabilities @ best + self.probabilities @ self.without_a_choice)

    def legal_only(self, values: Floats) -> Floats:
        """[starting hand, move], with minus infinity for each illegal move."""
        return np.where(MASKS[self.first, :PLAYS], values, -np.inf)

    def value(self, policy: PolicyTable) -> float:
        first = probabilities_at(policy, self.first)[:, :PLAYS]
        values = self.unsplit_values(policy)[STARTS]
        for start, deals in self.splits.items():
            if first[start, SPLIT]:
                values[start, SPLIT] = deals.value(policy)
        value = self.start_probabilities @ (values * first).sum(axis=1)
        if self.offers_insurance:
            value += (
                self.probabilities
                * probabilities_at(policy, self.insurance)[:, INSURE]
                @ self.insuring
            )
        return float(value + self.probabilities @ self.without_a_choice)

    @property
    def insuring(self) -> Floats:
        """[starting hand]: what it adds."""
        return np.asarray(insurance_gain(self.hands.dealer_blackjack[STARTS]))

    def decisions(self) -> Ints:
        """Those that some line of play comes to."""
        asked = [self.first[self.start_probabilities > 0], self.later[self.hands.has_later_choice]]
        if self.offers_insurance:
            asked.append(self.insurance)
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
        """[starting hand]: what a peek takes, and what a blackjack that may not choose wins."""
        taken = np.where(IS_BLACKJACK, float(self.rules.dealer_wins_blackjack_tie), 1)
        won = np.where(self.has_choice, 0, self.hands.as_blackjack(_BLACKJACK))
        return np.asarray(won - taken * (1 - self.hands.played[STARTS]))
