"""The best bet for each count, from a run's frequencies and edges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bj_env import limits
from bj_env.counting.system import Ramp, ramp_of, ramp_text
from bj_env.errors import InputError
from bj_env.simulation.result import CountRow
from bj_env.text.parsing import parse_money, parse_number, parse_whole

_BEND = 0.002  # how far an edge is expected to lie from a straight line through all the counts
_FEW_ROUNDS = 1_000


@dataclass(frozen=True, slots=True)
class FittedRamp:
    """Bets by count, with their figures as fitted.

    Attributes:
        ramp: (count, the bet from that count up), in minimum bets.
        ev: The mean win of a round.
        sd: The standard deviation of a round.
    """

    ramp: Ramp
    ev: float
    sd: float

    @property
    def score(self) -> float:
        """1e6 times (EV / SD) squared, with the EV's sign."""
        return 1e6 * self.ev * abs(self.ev) / self.sd**2

    def __str__(self) -> str:
        return ramp_text(self.ramp)


def best_ramp(
    by_count: Sequence[CountRow], spread: int, bankroll: float | None = None, *, step: float = 1
) -> FittedRamp:
    """Fit bets in proportion to each count's edge over its variance.

    Counts that were sat out stay so. Where two hands were played, each gets the ramp's bet.
    If the bets would lose, all are the minimum.

    Args:
        by_count: A result's `by_count`.
        spread: The largest bet, in minimum bets.
        bankroll: In minimum bets. With it, the bets are Kelly's, which make it grow fastest.
            Without it, they are scaled for the highest SCORE.
        step: The smallest chip, in minimum bets.

    Returns:
        The ramp.

    Raises:
        InputError: No rounds were played by count, or an argument is out of range.
    """
    if bankroll is not None:
        return _fitter(by_count, spread, step)(
            parse_money(bankroll, "The bankroll", 0, limits.CHIPS)
        )
    return max(ramps_by_scale(by_count, spread, step), key=lambda each: each.score)


def ramps_by_scale(by_count: Sequence[CountRow], spread: int, step: float) -> list[FittedRamp]:
    """From the minimum at every count to the boldest. Each wins the most that its SD allows."""
    fitted = _fitter(by_count, spread, step)
    return list(dict.fromkeys(map(fitted, [0, *np.geomspace(10, 1e4 * spread, 400)])))


def _fitter(
    by_count: Sequence[CountRow], spread: int, step: float
) -> Callable[[float], FittedRamp]:
    step = parse_number(step, "The smallest chip, in minimum bets,", 1 / limits.BET, limits.BET)
    spread = parse_whole(spread, "The spread", 1, 10_000)
    rows = [row for row in by_count if row.played]
    if not rows:
        raise InputError("No rounds were played by count, so there is no ramp to fit.")
    counts, played, frequency, hands, edge, square = np.array(
        [(r.count, r.played, r.frequency, r.hands, r.edge, r.mean_square) for r in rows]
    ).T
    # Rare counts have noisy figures, so each leans on the others as far as it needs to.
    overall = max(np.average(square, weights=played), 1e-9)
    square = (played * square + _FEW_ROUNDS * overall) / (played + _FEW_ROUNDS)
    noise = square / played
    for place, row in enumerate(rows):
        if row.edge != row.raw.edge and row.edge_se and row.margin:  # it is luck-free
            noise[place] = row.edge_se**2
    line = np.polyval(np.polyfit(counts, edge, min(len(rows) - 1, 1), w=noise**-0.5), counts)
    smooth = line + (edge - line) * _BEND**2 / (_BEND**2 + noise)

    def fitted(scale: float) -> FittedRamp:
        bets = (np.rint(scale * smooth / (square * hands) / step) * step).clip(1, spread)
        for alike in (hands == 1, hands == 2):  # each of two hands may get less than one did
            bets[alike] = np.maximum.accumulate(bets[alike])
        # Errors in the edges average out here, where smoothing them would leave a bias.
        ev = float(frequency @ (hands * bets * edge))
        if ev <= 0 and scale:
            return fitted(0)
        variance = max(frequency @ ((hands * bets) ** 2 * square) - ev**2, 1e-12)
        sat_out = [] if by_count[0].played else [0]  # a bet of 0 below the lowest count played
        ramp = ramp_of(
            np.append(sat_out, bets.round(12)), np.append([counts[0] - 1] * len(sat_out), counts)
        )
        return FittedRamp(ramp, ev, float(np.sqrt(variance)))

    return fitted
