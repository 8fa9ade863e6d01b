"""A policy's values and visits, for each decision of an unsplit hand.

Many hands share a decision. Its value is their mean, each weighed by how often the policy holds it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bj_env.rules.actions import DECLINE, HIT, INSURE, MOVES
from bj_env.rules.decisions import MASKS, SITUATIONS, SURELY, PolicyTable, chances_at, entries_for
from bj_env.solver.deals import STARTS, Deals
from bj_env.solver.hands import PLAYS
from bj_env.solver.multisets import Floats, Ints

_HARDLY = 1e-30  # the weight of a hand that the policy never holds, so that it still has a value


class DecisionValues(NamedTuple):
    entries: Ints
    q: Floats  # [entry, move]; minus infinity where that is illegal
    v: Floats
    visits: Floats  # in a round, on average


class _Hands(NamedTuple):
    decisions: Ints
    held: Floats  # the chance of coming to each, were there no peek
    could_be_held: Floats  # the same, for a player who always hits
    played: Floats
    values: Floats  # [hand, move], times `played`
    chances: Floats  # [hand, move]


def decision_values(
    all_deals: Sequence[Deals], up_chances: Floats, policy: PolicyTable | None, layers: int
) -> DecisionValues:
    size = max(layers * SITUATIONS, 0 if policy is None else len(policy))
    q, (v, visits, weight) = np.zeros((size, MOVES)), np.zeros((3, size))
    for deals, up_chance in zip(all_deals, up_chances, strict=True):
        for hands in _groups(deals, policy):
            entries = entries_for(hands.decisions, size)
            share = hands.held + _HARDLY * hands.could_be_held
            np.add.at(q, entries, share[:, None] * hands.values)
            np.add.at(v, entries, share * (hands.values * hands.chances).sum(axis=1))
            np.add.at(weight, entries, share * hands.played)
            np.add.at(visits, entries, up_chance * hands.held * hands.played)
    entries = np.flatnonzero(weight)
    q = np.where(MASKS[entries % SITUATIONS], q[entries] / weight[entries, None], -np.inf)
    return DecisionValues(entries, q, v[entries] / weight[entries], visits[entries])


def _groups(deals: Deals, policy: PolicyTable | None) -> Iterator[_Hands]:
    hands = deals.hands
    values = np.pad(deals.values(policy), ((0, 0), (0, MOVES - PLAYS)))
    if policy is None:
        chances = SURELY[hands.best_later(values)]
        chances[STARTS] = SURELY[deals.legal_only(values[STARTS, :PLAYS]).argmax(axis=1)]
    else:
        chances = chances_at(policy, deals.later)
        chances[STARTS] = chances_at(policy, deals.first)
    decisions, (held, could_be_held) = deals.later.copy(), np.zeros((2, len(values)))
    decisions[STARTS] = deals.first
    held[STARTS] = could_be_held[STARTS] = deals.start_chances
    hands.spread(held, chances[:, HIT])
    hands.spread(could_be_held, np.ones(len(values)))
    reach = held * hands.may_hit, could_be_held * hands.may_hit
    yield _Hands(decisions, *reach, hands.played, values, chances)

    if deals.offers_insurance:
        answers = np.zeros((len(STARTS), MOVES))
        playing_on = deals.has_choice * (values * chances)[STARTS].sum(axis=1)
        answers[:, DECLINE] = playing_on + deals.without_a_choice
        answers[:, INSURE] = answers[:, DECLINE] + deals.insuring
        chosen = SURELY[[DECLINE]] if policy is None else chances_at(policy, deals.insurance)
        ones = np.ones(len(STARTS))
        yield _Hands(deals.insurance, deals.chances, deals.chances, ones, answers, chosen)
