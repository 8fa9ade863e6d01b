"""How well a system's tags follow what matters, by Peter Griffin's three measures."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.counting.system import CountingSystem
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, STAND
from bj_env.rules.cards import ONE_DECK, TEN, VALUES, full_shoe
from bj_env.solver.deals import GAIN_PER_PROBABILITY, STARTS, Deals, insurance_gain
from bj_env.solver.multisets import Floats
from bj_env.solver.solution import effects_of_removal

_SHARES = np.array(ONE_DECK) / 52
_CARDS_LEFT = 20  # of one deck: playing efficiency is quoted for this
_TOTALS = range(10, 17)


class Efficiencies(NamedTuple):
    betting_correlation: float | None
    playing_efficiency: float | None
    insurance_correlation: float | None


def efficiencies(system: CountingSystem, rules: Rules) -> Efficiencies:
    if rules.is_infinite or not _spread(np.array(system.tags)):
        return Efficiencies(None, None, None)
    betting = _correlation(system, np.array([*effects_of_removal(rules).values()]))
    insurance = _correlation(system, np.not_equal(VALUES, TEN).astype(np.float64))
    gains = np.zeros(2)
    for probability, lead, effects in _close_calls(rules):
        swing = 51 * _spread(effects) * math.sqrt((52 - _CARDS_LEFT) / (51 * _CARDS_LEFT))
        followed = swing * abs(_correlation(system, effects))
        gains += probability * _gain(lead, followed), probability * _gain(lead, swing)
    return Efficiencies(betting, float(gains[0] / gains[1]), insurance)


@lru_cache(maxsize=4)
def _close_calls(rules: Rules) -> list[tuple[float, float, Floats]]:
    """Hard 10 to 16 against each card, and insurance, in one deck: how often each comes up,
    the lead of hitting over the other move, and that lead once each card is removed.
    """
    game = rules.replace(decks=1, shuffle="random", max_hands=1)
    deck = np.array(full_shoe(1), float)
    tens = np.array([(16 - (value == TEN)) / 50 for value in VALUES])
    calls = [(1 / 13, insurance_gain(16 / 51), GAIN_PER_PROBABILITY * tens)]
    for up in VALUES:
        solved = [Deals(game, up, shoe) for shoe in (deck, *(deck - np.eye(10)))]
        values = np.array([each.unsplit_values(None) for each in solved])
        deals = solved[0]
        held = np.zeros(len(deals.hands.total))
        held[STARTS] = deals.start_probabilities
        deals.hands.spread(held, (deals.hands.best_later(values[0]) == HIT).astype(np.float64))
        for total in _TOTALS:
            own = (deals.hands.total == total) & ~deals.hands.soft
            own &= (deals.hands.cards == 2) | (total > 11)
            leads = values[..., HIT] - values[..., STAND if total > 11 else DOUBLE]
            lead, *without = leads[:, own] @ held[own] / held[own].sum()
            calls.append((_SHARES[up - 1] * held[own].sum(), lead, np.array(without)))
    return calls


def _gain(lead: float, swing: float) -> float:
    """From changing the move whenever a normal swing outweighs its lead."""
    z = abs(lead) / max(swing, 1e-12)
    return swing * (
        math.exp(-z * z / 2) / math.sqrt(math.tau) - z * math.erfc(z / math.sqrt(2)) / 2
    )


def _correlation(system: CountingSystem, effects: Floats) -> float:
    tags = np.array(system.tags)
    spread = math.sqrt(_spread(tags) ** 2 + _SHARES @ np.square(system.red_excess))
    return float(_SHARES @ (tags * (effects - _SHARES @ effects)) / (spread * _spread(effects)))


def _spread(values: Floats) -> float:
    return math.sqrt(_SHARES @ (values - _SHARES @ values) ** 2)
