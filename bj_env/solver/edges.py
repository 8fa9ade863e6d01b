"""The next round's EV from any unseen cards, in microseconds where a solution takes a fifth of a
second.

The chances of the first three cards are exact. Each first move's value is taken as linear in the
shares of the cards that are left, with slopes from solving the full shoe less one card of each
value. The best of the moves is then played, and insurance is taken where it pays.
"""

from functools import lru_cache

import numpy as np

from bj_env.cards import VALUES, full_shoe
from bj_env.compiling import always_compiled
from bj_env.rules import Rules
from bj_env.solver.coverage import without_moot_rules
from bj_env.solver.deals import HIGH, LOW, STARTS, Deals
from bj_env.solver.multisets import COUNTS, Floats
from bj_env.solver.solution import solve

_DEALT = (COUNTS[STARTS] + np.eye(10)[:, None]).astype(np.float64)  # [up, starting hand, value]
_ILLEGAL = -9.0


def edge_of(rules: Rules, unseen: Floats) -> float:
    """With the best play, in bets."""
    # Fewer than ten cards would run out, and the discards come back.
    if rules.is_infinite or unseen.sum() < 10:
        return solve(rules).optimal_ev
    at_no_share, slopes = _linear_values(without_moot_rules(rules))
    return _mean_of_best(unseen, at_no_share, slopes, rules.insurance)


@always_compiled
def _mean_of_best(unseen: Floats, at_no_share: Floats, slopes: Floats, insures: bool) -> float:
    size = all_ways = total = 0.0
    for card in range(10):
        size += unseen[card]
    for up in range(10):
        for start in range(len(LOW)):
            low, high = LOW[start], HIGH[start]
            lows, highs = unseen[low] - (low == up), unseen[high] - (high == up) - (low == high)
            if min(unseen[up], lows, highs) <= 0:
                continue
            best = _ILLEGAL
            for move in range(slopes.shape[2]):
                if at_no_share[up, start, move] > _ILLEGAL / 2:
                    slope = slopes[up, start, move]
                    tilt = -slope[up] - slope[low] - slope[high]
                    for card in range(10):
                        tilt += slope[card] * unseen[card]
                    best = max(best, at_no_share[up, start, move] + tilt / (size - 3))
            if insures and up == 0:
                tens = unseen[9] - (low == 9) - (high == 9)
                best += max(1.5 * tens / (size - 3) - 0.5, 0)
            ways = unseen[up] * lows * highs * (1 if low == high else 2)
            all_ways, total = all_ways + ways, total + ways * best
    return total / all_ways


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
