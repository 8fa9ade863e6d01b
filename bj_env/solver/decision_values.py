"""A policy's values and visits, for each decision.

Many hands share a decision. Its value is their mean, each weighed by how often the policy holds it.
A split hand's value is its own, with that of any hands that it is split into.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.actions import DECLINE, DOUBLE, HIT, INSURE, MOVES, SPLIT
from bj_env.rules.decisions import (
    MASKS,
    ONE_HOT_MOVES,
    STATES,
    PolicyTable,
    entries_for,
    probabilities_at,
)
from bj_env.solver.deals import STARTS, Deals, SplitDeals
from bj_env.solver.hands import PLAYS, Hands, values_in_play
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.splits import SECOND_CARDS, Split, SplitPlan

_HARDLY = 1e-30  # the weight of a hand that the policy never holds, so that it still has a value


_ROUNDING = 1e-14  # what is left where the terms of a count cancel


class DecisionValues(NamedTuple):
    entries: Ints
    q: Floats  # [entry, move]; minus infinity where that is illegal
    v: Floats
    visits: Floats  # in a round, on average


class _Hands(NamedTuple):
    decisions: Ints
    held: Floats  # the probability of coming to each, were there no peek
    could_be_held: Floats  # the same, for a player who always hits
    played: Floats
    values: Floats  # [hand, move], times `played`
    probabilities: Floats  # [hand, move]
    drawn: Ints  # the multiset of each one's cards, after any `split_card`
    split_card: int = 0

    @property
    def share(self) -> Floats:
        """Its weight among the hands of its decision, were there no peek."""
        return self.held + _HARDLY * self.could_be_held


def decision_values(
    all_deals: Sequence[Deals],
    up_probabilities: Floats,
    policy: PolicyTable | None,
    hand_sizes: int,
) -> DecisionValues:
    size = max(hand_sizes * STATES, 0 if policy is None else len(policy))
    q = np.zeros((size, MOVES))
    v, visits, weight = np.zeros((3, size))
    for deals, up_probability in zip(all_deals, up_probabilities, strict=True):
        for hands in _groups(deals, policy):
            entries = entries_for(hands.decisions, size)
            share = hands.share
            np.add.at(q, entries, share[:, None] * hands.values)
            np.add.at(v, entries, share * (hands.values * hands.probabilities).sum(axis=1))
            np.add.at(weight, entries, share * hands.played)
            np.add.at(visits, entries, up_probability * hands.held * hands.played)
    entries = np.flatnonzero(weight)
    q = np.where(MASKS[entries % STATES], q[entries] / weight[entries, None], -np.inf)
    return DecisionValues(entries, q, v[entries] / weight[entries], visits[entries])


def hands_held(deals: Deals) -> Iterator[tuple[int, int, int, float]]:
    """Each hand's split card or 0, decision, multiset, and weight under optimal play."""
    for hands in _groups(deals, None):
        weights = hands.share * hands.played
        for row in np.flatnonzero(weights > 0).tolist():
            yield hands.split_card, int(hands.decisions[row]), int(hands.drawn[row]), weights[row]


def _groups(deals: Deals, policy: PolicyTable | None) -> Iterator[_Hands]:
    hands = deals.hands
    values = np.pad(deals.values(policy), ((0, 0), (0, MOVES - PLAYS)))
    if policy is None:
        probabilities = ONE_HOT_MOVES[hands.best_later(values)]
        probabilities[STARTS] = ONE_HOT_MOVES[
            deals.legal_only(values[STARTS, :PLAYS]).argmax(axis=1)
        ]
    else:
        probabilities = probabilities_at(policy, deals.later)
        probabilities[STARTS] = probabilities_at(policy, deals.first)
    decisions = deals.later.copy()
    held, could_be_held = np.zeros((2, len(values)))
    decisions[STARTS] = deals.first
    held[STARTS] = could_be_held[STARTS] = deals.start_probabilities
    hands.spread(held, probabilities[:, HIT])
    hands.spread(could_be_held, np.ones(len(values)))
    reach = held * hands.may_hit, could_be_held * hands.may_hit
    yield _Hands(decisions, *reach, hands.played, values, probabilities, np.arange(len(values)))

    for start, own in deals.splits.items():
        dealt = deals.start_probabilities[start]
        yield _split_hands(
            deals.rules, own, policy, dealt * probabilities[STARTS[start], SPLIT], dealt
        )

    if deals.offers_insurance:
        answers = np.zeros((len(STARTS), MOVES))
        playing_on = deals.has_choice * (values * probabilities)[STARTS].sum(axis=1)
        answers[:, DECLINE] = playing_on + deals.without_a_choice
        answers[:, INSURE] = answers[:, DECLINE] + deals.insuring
        chosen = (
            ONE_HOT_MOVES[[DECLINE]]
            if policy is None
            else probabilities_at(policy, deals.insurance)
        )
        ones = np.ones(len(STARTS))
        yield _Hands(
            deals.insurance, deals.probabilities, deals.probabilities, ones, answers, chosen, STARTS
        )


def _split_hands(
    rules: Rules, deals: SplitDeals, policy: PolicyTable | None, splits: float, dealt: float
) -> _Hands:
    """The hands of a pair that is `dealt` and that the policy `splits` so often in a round.

    The last row is the pair that may be split again.
    """
    split = deals.split
    pair_hand = SECOND_CARDS[deals.split.pair - 1]
    rows = np.append(np.arange(len(deals.later)), pair_hand)
    decisions = np.append(deals.later, deals.resplit)
    decisions[SECOND_CARDS] = deals.first
    probabilities = (
        _best_play(split, decisions) if policy is None else probabilities_at(policy, decisions)
    )
    plan = SplitPlan(probabilities[SECOND_CARDS], probabilities[:-1], probabilities[-1])

    def sums(hands: Hands, seconds: Floats, pairs: float, hits: Floats) -> Floats:
        """[row]: how often it is held, and that times `played` and times each move's value."""
        held = np.zeros(len(rows))
        held[SECOND_CARDS] = seconds
        held[-1] = pairs
        drawn = np.zeros(len(rows) - 1)
        drawn[pair_hand] = pairs * hits[-1]  # it hits by probabilities of its own
        hands.spread(drawn, np.where(rows == pair_hand, 1, hits)[:-1])
        drawn[pair_hand] = 0
        hands.spread(held[:-1], hits[:-1])
        held[:-1] += drawn
        values = values_in_play(rules, hands, is_split=True, later=plan.later)
        figures = np.column_stack([np.ones(len(rows)), hands.played[rows], values[rows]])
        return np.asarray(held[:, None] * figures)

    terms = split.second_cards(split.most_hands, float(probabilities[-1, SPLIT]))
    real = np.sum([sums(*term, probabilities[:, HIT]) for term in terms], axis=0)
    seconds = split.second_card_probabilities()
    possible = sums(split.hands, seconds, seconds[split.pair - 1], np.ones(len(rows)))
    is_held = real[:, 0] > _ROUNDING
    means = np.where(is_held[:, None], real, possible)
    means /= np.maximum(means[:, :1], _HARDLY)
    played = means[:, 1]
    values = np.pad(means[:, 2:], ((0, 0), (0, MOVES - PLAYS)))

    has_choice = split.hands.has_later_choice[rows] & split.may_hit.any()
    has_choice[SECOND_CARDS] = split.may_hit
    has_choice[-1] = split.most_hands > 2
    if split.most_hands > 2 and played[-1]:
        values[-1, SPLIT] = played[-1] * _resplit_value(split, plan, is_best=policy is None)
    could_be_held = dealt * np.maximum(possible[:, 0], real[:, 0] * is_held)
    reach = splits * real[:, 0] * is_held * has_choice, could_be_held * has_choice
    return _Hands(decisions, *reach, played, values, probabilities, rows, split.pair)


def _best_play(split: Split, decisions: Ints) -> Floats:
    values = split.hands.values()
    moves = np.append(split.hands.best_later(values), 0)
    two_cards = np.append(SECOND_CARDS, -1)
    own = values[np.append(SECOND_CARDS, SECOND_CARDS[split.pair - 1]), : DOUBLE + 1]
    moves[two_cards] = np.where(MASKS[decisions[two_cards], : DOUBLE + 1], own, -np.inf).argmax(
        axis=1
    )
    resplitting = split.optimal_values()
    if resplitting.always > resplitting.never:
        moves[-1] = SPLIT
    return np.asarray(ONE_HOT_MOVES[moves])


def _resplit_value(split: Split, plan: SplitPlan, *, is_best: bool) -> float:
    """The mean over the numbers of hands that are held when the choice comes up."""
    assert plan.resplit is not None
    total = so_far = 0.0
    for held in range(2, split.most_hands):
        terms = split.second_cards(held + 1, float(plan.resplit[SPLIT]))
        choices = sum(
            pairs * hands.played_at(SECOND_CARDS[split.pair - 1]) for hands, _, pairs in terms
        )
        if choices - so_far > _ROUNDING:
            again = split.again(held - 1)
            most = split.most_hands - held + 1
            value = again.optimal_value(most) if is_best else again.value(plan, most)
            total = total + (choices - so_far) * value / again.hands.played_at(0)
            so_far = choices
    return total / so_far
