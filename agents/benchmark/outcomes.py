"""A standing from the outcomes of recorded rounds."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.benchmark.leaderboard import Standing
from bj_env.simulation import LuckFree
from bj_env.toolkit import margin_of


class Outcome(NamedTuple):
    bet: int
    net: float
    given_up: float  # in bets
    luck: float | None


def standing_of(name: str, outcomes: Sequence[Outcome], basic: Sequence[Outcome]) -> Standing:
    bets, nets, costs, lucks = np.array(outcomes, np.float64).T
    _, basic_nets, _, basic_lucks = np.array(basic, np.float64).T
    real = _means(ev=nets / bets, vs_basic=(nets - basic_nets) / bets, regret=costs)
    real["regret_se"] = real["regret_se"] or None  # a few faultless rounds are no exact answer
    free, basic_free = (nets - lucks) / bets, (basic_nets - basic_lucks) / bets
    is_known = not np.isnan(free - basic_free).any()
    return Standing(
        name=name,
        rounds=len(nets),
        won=float(np.mean(nets > 0)),
        pushed=float(np.mean(nets == 0)),
        lost=float(np.mean(nets < 0)),
        net=round(float(nets.sum()), 2),
        luck_free=LuckFree(**_means(ev=free, vs_basic=free - basic_free)) if is_known else None,
        **real,
    )


def _means(**samples: NDArray[np.float64]) -> dict[str, Any]:
    """Each sample's mean, with its standard error and its margin."""
    figures: dict[str, Any] = {"margins": {}}
    for name, values in samples.items():
        rounds, strays = len(values), values - values.mean()
        se = float(values.std(ddof=1)) / math.sqrt(rounds) if rounds > 1 else None
        that_count = float((strays**2).sum() ** 2 / (strays**4).sum()) if se else rounds
        figures[name], figures[f"{name}_se"] = float(values.mean()), se
        figures["margins"][name] = margin_of(se, rounds, that_count, 1 / rounds)
    return figures
