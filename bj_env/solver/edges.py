"""The next round's EV from any unseen cards, in microseconds where a solution takes a tenth of a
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
_AT_NO_SHARE, _DEALT_TILT = 10, 11  # the last terms of a line


def edge_of(rules: Rules, unseen: Floats) -> float:
    """With the best play, in bets."""
    # Fewer than ten cards would run out, and the discards come back.
    if rules.is_infinite or sum(unseen.tolist()) < 10:
        return solve(rules).optimal_ev
    lines, best = _lines(without_moot_rules(rules)), np.empty(10 * len(STARTS))
    return _mean_of_best(unseen, lines, best, rules.insurance)


@always_compiled
def _mean_of_best(unseen: Floats, lines: Floats, best: Floats, insures: bool) -> float:
    size = all_ways = total = 0.0
    for card in range(10):
        size += unseen[card]
    per_card = 1 / (size - 3)
    for deal in range(len(best)):
        best[deal] = _ILLEGAL
    for line in lines:
        for deal in range(len(best)):
            tilt = -line[_DEALT_TILT, deal]
            for card in range(10):
                tilt += line[card, deal] * unseen[card]
            value = line[_AT_NO_SHARE, deal] + tilt * per_card
            best[deal] = value if value > best[deal] else best[deal]
    for up in range(10):
        for start in range(len(LOW)):
            low, high, value = LOW[start], HIGH[start], best[up * len(LOW) + start]
            lows, highs = unseen[low] - (low == up), unseen[high] - (high == up) - (low == high)
            if insures and up == 0:
                value += max(1.5 * (unseen[9] - (low == 9) - (high == 9)) * per_card - 0.5, 0)
            ways = unseen[up] * max(lows, 0.0) * max(highs, 0.0) * (1 if low == high else 2)
            all_ways, total = all_ways + ways, total + ways * value
    return total / all_ways


@lru_cache(maxsize=8)
def _lines(rules: Rules) -> Floats:
    """[move, term, up card and starting hand]. Ten terms are the slopes in each value's share."""
    full = np.array(full_shoe(rules.decks), np.float64)
    fresh = _start_values(rules, full)
    effects = np.stack([_start_values(rules, shoe) - fresh for shoe in full - np.eye(10)], axis=-1)
    slopes = -effects * (full.sum() - 4)
    at_no_share = fresh - np.einsum("usv,usmv->usm", (full - _DEALT) / (full.sum() - 3), slopes)
    terms = np.stack([at_no_share, np.einsum("usv,usmv->usm", _DEALT, slopes)], axis=-1)
    lines = np.concatenate([slopes, terms], axis=-1).reshape(-1, fresh.shape[-1], 12)
    return np.ascontiguousarray(lines.transpose(1, 2, 0)[(fresh > _ILLEGAL).any(axis=(0, 1))])


def _start_values(rules: Rules, shoe: Floats) -> Floats:
    found = []
    for deals in (Deals(rules, up, shoe) for up in VALUES):
        values = deals.legal_only(deals.values(None)[STARTS]).clip(min=_ILLEGAL)
        found.append(deals.has_choice[:, None] * values + deals.without_a_choice[:, None])
    return np.array(found)
