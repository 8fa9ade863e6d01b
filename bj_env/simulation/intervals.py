"""95% intervals that cover what they say, and are withheld where they would not."""

import math

from bj_env.text.values import Z95

FEWEST_SAMPLES = 30
FEWEST_THAT_COUNT = 8  # of the samples, once each is weighed by how far it strays


def margin_of(
    se: float | None, samples: float, that_count: float, unseen_event: float = 0
) -> float | None:
    """Half the interval's width.

    `unseen_event` is how far one rare round would move the figure, had the run happened to hold it.
    """
    if se is None or samples < FEWEST_SAMPLES or that_count < FEWEST_THAT_COUNT:
        return None
    return _student(that_count) * se + unseen_event


def share_interval(hits: int, tries: int) -> tuple[float, float]:
    """Agresti and Coull's interval for a chance, which holds near 0 and 1 too."""
    padded = tries + Z95**2
    middle = (hits + Z95**2 / 2) / padded
    margin = Z95 * math.sqrt(middle * (1 - middle) / padded)
    return max(middle - margin, 0.0), min(middle + margin, 1.0)


def _student(freedom: float) -> float:
    """Student's t for 95%, by the first terms of its series. SciPy is only an extra."""
    return Z95 + 2.372 / freedom + 2.823 / freedom**2
