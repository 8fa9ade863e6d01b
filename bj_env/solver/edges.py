"""The next round's EV from any unseen cards, in microseconds where a solution takes a tenth of a
second.

The probabilities of the first three cards are exact. Each first move's value is taken as linear in
the shares of the cards that are left, with slopes from solving the full shoe less one card of each
value. The best of the moves is then played, and insurance is taken where it pays.

A *line* is that linear model, for one first move of one deal: ten slopes, and two more terms.
"""

import math
from functools import lru_cache

import numpy as np

from bj_env.jit.compiling import (
    STACK_FLOATS,
    always_compiled,
    always_inlined,
    stack_floats,
    unsigned,
)
from bj_env.rules import Rules
from bj_env.rules.cards import VALUES, full_shoe
from bj_env.rules.decisions import Moves, probabilities_at
from bj_env.solver.deals import HIGH, LOW, STARTS, Deals, insurance_gain
from bj_env.solver.hands import PLAYS
from bj_env.solver.multisets import CARDS_IN, Floats, Ints
from bj_env.solver.solution import basic_moves, solve, without_ev_neutral_rules

_DEALT = (CARDS_IN[STARTS] + np.eye(10)[:, None]).astype(np.float64)  # [up, starting hand, value]
_ILLEGAL = -9.0  # below any real value; minus infinity would spoil the slopes
_BATCH = STACK_FLOATS  # lines at a time
_INTERCEPT = 10
_OF_DEALT_CARDS = 11  # the slopes' sum over the deal's three cards, which are no longer unseen
_insurance_gain = always_inlined(insurance_gain)


def edge_of(rules: Rules, unseen: Floats, *, by_basic: bool = False) -> float:
    """An estimate of the next round's EV in bets, with the best play or with basic strategy.

    `unseen` holds ten counts: A, 2 ... 9, T.
    """
    # Fewer than ten cards would run out, and the discards come back.
    if rules.is_infinite or sum(unseen.tolist()) < 10:
        return solve(rules).basic_ev if by_basic else solve(rules).optimal_ev
    lines, deals = _lines(without_ev_neutral_rules(rules), by_basic)
    best = np.empty(10 * len(STARTS))
    return _mean_of_best(unseen, lines, deals, best, rules.insurance and not by_basic)


@always_compiled
def _mean_of_best(unseen: Floats, lines: Floats, deals: Ints, best: Floats, insures: bool) -> float:
    size = 0.0
    for card in range(10):
        size += unseen[card]
    per_card = 1 / (size - 3)
    _find_best(unseen, per_card, lines, deals, best)
    if insures:  # the deals against an ace come first
        for start in range(len(LOW)):
            tens = unseen[9] - (LOW[start] == 9) - (HIGH[start] == 9)
            best[start] += max(_insurance_gain(tens * per_card), 0)
    return _sum_over_deals(unseen, best) / (size * (size - 1) * (size - 2))


@always_inlined
def _find_best(unseen: Floats, per_card: float, lines: Floats, deals: Ints, best: Floats) -> None:
    values = stack_floats()
    for deal in range(len(best)):
        best[deal] = _ILLEGAL
    for batch in range(len(lines)):
        for i in range(_BATCH):
            change = -lines[batch, _OF_DEALT_CARDS, i]
            for card in range(10):
                change += lines[batch, card, i] * unseen[card]
            values[i] = lines[batch, _INTERCEPT, i] + change * per_card
        for i in range(_BATCH):
            deal = unsigned(deals[batch, i])
            best[deal] = values[i] if values[i] > best[deal] else best[deal]


@always_inlined
def _sum_over_deals(unseen: Floats, values: Floats) -> float:
    """Each deal's value, times the ways to draw its three cards."""
    left = stack_floats()
    deal = 0
    total = 0.0
    for up in range(10):
        for card in range(10):
            left[card] = unseen[card] - (card == up)
        for low in range(10):
            with_low = (left[low] - 1) * values[unsigned(deal)]
            for high in range(low + 1, 10):
                with_low += 2 * left[high] * values[unsigned(deal + high - low)]
            total += unseen[up] * left[low] * with_low
            deal += 10 - low
    return total


@lru_cache(maxsize=32)
def _lines(rules: Rules, by_basic: bool) -> tuple[Floats, Ints]:
    """A line for each legal first move, as [batch, term, line], and the number of its deal.

    Ten terms are the slopes in each value's share.
    """
    full = np.array(full_shoe(rules.decks), np.float64)
    policy = basic_moves(rules) if by_basic else None
    fresh = _start_values(rules, full, policy)
    effects = np.stack(
        [_start_values(rules, shoe, policy) - fresh for shoe in full - np.eye(10)], axis=-1
    )
    # A card removed is a share of those that stay unseen: all but it and the three dealt.
    slopes = -effects * (full.sum() - 4)
    intercepts = fresh - np.einsum("usv,usmv->usm", (full - _DEALT) / (full.sum() - 3), slopes)
    terms = np.stack([intercepts, np.einsum("usv,usmv->usm", _DEALT, slopes)], axis=-1)
    lines = np.concatenate([slopes, terms], axis=-1).reshape(-1, fresh.shape[-1], 12)
    legal = np.argwhere(fresh.reshape(len(lines), -1).T > _ILLEGAL)
    # The last batch is filled up with repeats, which change no maximum.
    moves, deals = np.resize(legal, (math.ceil(len(legal) / _BATCH), _BATCH, 2)).transpose(2, 0, 1)
    return np.ascontiguousarray(lines[deals, moves].transpose(0, 2, 1)), deals.copy()


def _start_values(rules: Rules, shoe: Floats, policy: Moves | None) -> Floats:
    found = []
    for deals in (Deals(rules, up, shoe) for up in VALUES):
        values = deals.legal_only(deals.values(policy)[STARTS]).clip(min=_ILLEGAL)
        if policy is not None:  # its own move is the only one
            values = (values * probabilities_at(policy, deals.first)[:, :PLAYS]).sum(axis=1)[
                :, None
            ]
        found.append(deals.has_choice[:, None] * values + deals.without_a_choice[:, None])
    return np.array(found)
