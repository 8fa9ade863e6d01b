"""95% intervals that cover what they say, and are withheld where they would not."""

import math

import numpy as np
from numpy.typing import NDArray

Z95 = 1.959964  # standard errors each side, given samples without end
FEWEST_SAMPLES = 30
FEWEST_EFFECTIVE = 8  # the smallest effective sample size


def margin_of(
    se: float | None, samples: float, effective_size: float, unseen_event: float = 0
) -> float | None:
    """The half-width, or None where it would not cover."""
    if se is None or samples < FEWEST_SAMPLES or effective_size < FEWEST_EFFECTIVE:
        return None
    return half_width(se, effective_size, unseen_event)


def half_width(se: float, effective_size: float, unseen_event: float) -> float:
    """`unseen_event` is how far one rare round would move the figure, had the run held it."""
    return student(effective_size) * se + unseen_event


def student(freedom: float) -> float:
    """The standard errors each side: Student's t, by its series. SciPy is only an extra."""
    if freedom < 3:  # where the series falls short
        return 12.706 if freedom < 2 else 4.303
    return Z95 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 1.59 / freedom**4


def effective_sample_size(influences: NDArray[np.float64]) -> float:
    """From the influence values, by Satterthwaite's rule. It is small if a few outweigh all."""
    return (
        float((influences**2).sum() ** 2 / (influences**4).sum())
        if influences.any()
        else len(influences)
    )


def share_interval(hits: int, tries: int) -> tuple[float, float]:
    """Agresti and Coull's interval for a probability, which holds near 0 and 1 too."""
    padded = tries + Z95**2
    middle = (hits + Z95**2 / 2) / padded
    margin = Z95 * math.sqrt(middle * (1 - middle) / padded)
    return max(middle - margin, 0.0), min(middle + margin, 1.0)


def interval_of_costs(costs: NDArray[np.float64], slip: float) -> tuple[float, float]:
    """For the mean of costs that may nearly all be 0: Fay and Feuer's gamma interval.

    Its upper end allows for one more cost, of the size of `slip`, that did not happen to come up.
    """
    total = float(costs.sum())
    scatter = float(costs.var()) * len(costs)
    low = _gamma_quantile(total, scatter, -Z95) if total else 0.0
    return low / len(costs), _gamma_quantile(total + slip, scatter + slip**2, Z95) / len(costs)


def margin_of_difference(gaps: NDArray[np.float64], slip: float) -> float:
    """For the mean of differences between such costs, with the same allowance."""
    return (Z95 * math.sqrt(gaps.var() * len(gaps) + slip**2) + slip) / len(gaps)


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    """By Wilson and Hilferty's cube."""
    spread = variance / (9 * mean**2) if mean else 0.0
    return mean * max(1 - spread + z * math.sqrt(spread), 0) ** 3
