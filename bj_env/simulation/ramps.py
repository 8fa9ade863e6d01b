"""The best bet for each count, from a run's frequencies and edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bj_env import limits
from bj_env.counting.system import Ramp, ramp_of, ramp_text
from bj_env.errors import InputError
from bj_env.simulation.result import CountRow
from bj_env.text.values import parse_money, parse_whole

_BEND = 0.002  # how far an edge is expected to lie from a straight line through all the counts
_FEW_ROUNDS = 1_000


@dataclass(frozen=True, slots=True)
class FittedRamp:
    """`ramp` holds (count, bet from that count up). The figures are per round, as fitted."""

    ramp: Ramp
    ev: float
    sd: float

    @property
    def score(self) -> float:
        return 1e6 * self.ev * abs(self.ev) / self.sd**2

    def __str__(self) -> str:
        return ramp_text(self.ramp)


def best_ramp(
    by_count: Sequence[CountRow], spread: int, bankroll: float | None = None
) -> FittedRamp:
    """Whole bets from 1 to `spread`, in proportion to each count's edge over its variance.

    With a `bankroll`, in minimum bets, they are Kelly bets: those that make it grow fastest.
    Without one, they are scaled for the highest SCORE. Counts that were sat out stay so.
    """
    spread = parse_whole(spread, "The spread", 1, 10_000)
    rows = [row for row in by_count if row.played]
    if not rows:
        raise InputError("No rounds were played by count, so there is no ramp to fit.")
    counts, played, frequency, edge, square = np.array(
        [(row.count, row.played, row.frequency, row.edge, row.mean_square) for row in rows]
    ).T
    # Rare counts have noisy figures, so each leans on the others as far as it needs to.
    overall = max(np.average(square, weights=played), 1e-9)
    square = (played * square + _FEW_ROUNDS * overall) / (played + _FEW_ROUNDS)
    noise = square / played
    for place, row in enumerate(rows):
        if row.edge != row.raw.edge and row.edge_se and row.margin:  # it is luck-free
            noise[place] = row.edge_se**2
    line = np.polyval(np.polyfit(counts, edge, min(len(rows) - 1, 1), w=noise**-0.5), counts)
    edge = line + (edge - line) * _BEND**2 / (_BEND**2 + noise)

    def fitted(scale: float) -> FittedRamp:
        bets = np.maximum.accumulate(np.rint(scale * edge / square).clip(1, spread))
        ev = float(frequency @ (bets * edge))
        variance = max(frequency @ (bets**2 * square) - ev**2, 1e-12)
        sat_out = [] if by_count[0].played else [0]  # a bet of 0 below the lowest count played
        ramp = ramp_of(np.append(sat_out, bets), np.append([counts[0] - 1] * len(sat_out), counts))
        return FittedRamp(ramp, ev, float(np.sqrt(variance)))

    if bankroll is not None:
        return fitted(parse_money(bankroll, "The bankroll", 0, limits.CHIPS))
    return max(map(fitted, np.geomspace(10, 1e4 * spread, 400)), key=lambda each: each.score)
