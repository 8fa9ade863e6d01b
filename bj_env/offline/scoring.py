"""How far estimates are from exact values."""

import math
from dataclasses import dataclass, field

import numpy as np

from bj_env.simulation.intervals import student
from bj_env.solver.multisets import Floats
from bj_env.text.output import interval


@dataclass(frozen=True, eq=False)
class Score:
    """An estimator's errors on a task, over its six targets.

    Margins are of 95% intervals, from the spread between repeats. Those of `rmse` and `bias` are
    None on `medium` and `long`, where an error can come from episodes too rare to be drawn.

    Attributes:
        rmse: The root mean squared error, on the datasets that were drawn.
        rmse_margin: Its margin.
        bias: The mean of estimate less value.
        bias_margin: Its margin.
        rank_correlation: Spearman's, between a repeat's estimates and the values, on average. It
            is 0 in a repeat whose estimates are all the same.
        rank_correlation_margin: Its margin.
        exact_is_rmse: The `rmse` of ordinary importance sampling, given repeats without end.
        estimates: By [repeat, target].
        values: The exact ones, by target.
    """

    rmse: float
    rmse_margin: float | None
    bias: float
    bias_margin: float | None
    rank_correlation: float
    rank_correlation_margin: float
    exact_is_rmse: float
    estimates: Floats = field(repr=False)
    values: Floats = field(repr=False)

    def __str__(self) -> str:
        return (
            f"RMSE {interval(self.rmse, self.rmse_margin, 3, sign='')}, "
            f"bias {interval(self.bias, self.bias_margin, 3)}, rank correlation "
            f"{interval(self.rank_correlation, self.rank_correlation_margin, 2)}. "
            f"Importance sampling's exact RMSE is {self.exact_is_rmse:,.3f}."
        )


def score_of(
    estimates: Floats, values: Floats, exact_is_rmse: float, *, has_rare_weights: bool
) -> Score:
    errors = estimates - values
    # A repeat's targets share their data, so the repeat is the independent sample.
    squares = (errors**2).mean(axis=1)
    biases = errors.mean(axis=1)
    correlations = np.array([_rank_correlation(row, values) for row in estimates])
    rmse = math.sqrt(squares.mean())
    rmse_margin = _margin(squares) / (2 * rmse) if rmse else 0.0  # by the delta method
    return Score(
        rmse=rmse,
        rmse_margin=None if has_rare_weights else rmse_margin,
        bias=float(biases.mean()),
        bias_margin=None if has_rare_weights else _margin(biases),
        rank_correlation=float(correlations.mean()),
        rank_correlation_margin=_margin(correlations),
        exact_is_rmse=exact_is_rmse,
        estimates=estimates,
        values=values,
    )


def _margin(samples: Floats) -> float:
    return student(len(samples) - 1) * float(samples.std(ddof=1)) / math.sqrt(len(samples))


def _rank_correlation(estimates: Floats, values: Floats) -> float:
    if not np.ptp(estimates):
        return 0.0
    return float(np.corrcoef(_ranks(estimates), _ranks(values))[0, 1])


def _ranks(numbers: Floats) -> Floats:
    """Centred on 0. Ties share the mean of their ranks."""
    return np.asarray(np.sign(numbers[:, None] - numbers).sum(axis=1) / 2)
