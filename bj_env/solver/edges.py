"""The next round's EV from any unseen cards, in microseconds where a solution takes a fifth of a
second.

The chances of the first three cards are exact. Each first move's value is taken as linear in the
shares of the cards that are left, with slopes from solving the full shoe less one card of each
value. The best of the moves is then played, and insurance is taken where it pays.
"""

from functools import lru_cache

import numpy as np

from bj_env.cards import VALUES, full_shoe
from bj_env.rules import Rules
from bj_env.solver.coverage import without_moot_rules
from bj_env.solver.deals import HIGH, LOW, STARTS, Deals
from bj_env.solver.multisets import COUNTS, Floats
from bj_env.solver.solution import solve

_DEALT = (COUNTS[STARTS] + np.eye(10)[:, None]).astype(np.float64)  # [up, starting hand, value]
_ILLEGAL = -9.0


def edge_of(rules: Rules, unseen: Floats) -> float:
    """With the best play, in bets."""
    size = unseen.sum()
    if rules.is_infinite or size < 10:  # so few cards would run out, and the discards come back
        return solve(rules).optimal_ev
    at_no_share, slopes = _linear_values(without_moot_rules(rules))
    shares = (unseen - _DEALT).clip(min=0) / (size - 3)
    values = (at_no_share + np.einsum("usv,usmv->usm", shares, slopes)).max(axis=2)
    if rules.insurance:
        values[0] += np.maximum(1.5 * shares[0, :, -1] - 0.5, 0)
    left = (unseen - np.eye(10)).clip(min=0)
    orders = np.where(LOW == HIGH, left[:, HIGH] - 1, 2 * left[:, HIGH])
    ways = unseen[:, None] * left[:, LOW] * orders
    return float((ways * values).sum() / ways.sum())


@lru_cache(maxsize=8)
def _linear_values(rules: Rules) -> tuple[Floats, Floats]:
    """[up, starting hand, move], and the same with [the value whose share it is the slope in]."""
    full = np.array(full_shoe(rules.decks), np.float64)
    fresh = _start_values(rules, full)
    effects = np.stack([_start_values(rules, shoe) - fresh for shoe in full - np.eye(10)], axis=-1)
    shares = (full - _DEALT) / (full.sum() - 3)
    slopes = -effects * (full.sum() - 4)
    return fresh - np.einsum("usv,usmv->usm", shares, slopes), slopes


def _start_values(rules: Rules, shoe: Floats) -> Floats:
    found = []
    for deals in (Deals(rules, up, shoe) for up in VALUES):
        values = deals.legal_only(deals.values(None)[STARTS]).clip(min=_ILLEGAL)
        found.append(deals.has_choice[:, None] * values + deals.without_a_choice[:, None])
    return np.array(found)
