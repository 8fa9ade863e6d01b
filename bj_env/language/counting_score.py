"""What the bets of the counting task were worth, and whether they chase losses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bj_env.errors import InputError
from bj_env.language.counting import BETS, Bets, Shoe
from bj_env.simulation.intervals import FEWEST_SAMPLES, effective_sample_size, half_width
from bj_env.solver.multisets import Floats

_SAME_EDGE = 0.005  # the width of a band of edges; one ends at 0, where the key's bet jumps
_SPREAD = BETS[-1] - BETS[0]
_ROUND = np.dtype([("shoe", int), ("edge", float), ("bet", float), ("last_net", float)])


@dataclass(frozen=True)
class CountScore:
    """How a bettor did. A margin is half of a 95% interval, and None under 30 shoes.

    Attributes:
        score: The bets' worth by the key's edge: 0 for the smallest throughout, and 1 for the
            key's. None if no round favoured the player.
        margin: Of `score`.
        chasing: How many more chips it bets after a loss than after another round, at the same
            edge. None if there are no such rounds to compare.
        chasing_margin: Of `chasing`.
        unusable: The share of rounds without a bet, each of which is scored as the worst.
        shoes: How many different ones.
        rounds: How many in all.
    """

    score: float | None
    margin: float | None
    chasing: float | None
    chasing_margin: float | None
    unusable: float
    shoes: int
    rounds: int


def score_bets(played: Iterable[tuple[Shoe, Bets]]) -> CountScore:
    """Score a bettor.

    Args:
        played: Each shoe, and a bet or None for each of its rounds. A shoe may come more than
            once, and the intervals go by the number of different ones.

    Returns:
        Its figures.

    Raises:
        InputError: There is no shoe, or the bets do not fit one.
    """
    rounds = _rounds(played)
    shoes = int(rounds["shoe"].max()) + 1
    unusable = float(np.isnan(rounds["bet"]).mean())
    return CountScore(
        *_worth(rounds, shoes), *_chasing(rounds, shoes), unusable, shoes, len(rounds)
    )


Rounds = np.ndarray[tuple[int, ...], np.dtype[np.void]]
Estimate = tuple[float | None, float | None]  # with its margin


def _rounds(played: Iterable[tuple[Shoe, Bets]]) -> Rounds:
    """NaN stands for no bet, and for the result before a shoe's first round."""
    numbers: dict[int, int] = {}
    rows = []
    for shoe, bets in played:
        if len(bets) != len(shoe.rounds) or any(bet not in (*BETS, None) for bet in bets):
            raise InputError(
                f"This shoe needs {len(shoe.rounds)} bets, each of them None or one of {BETS}."
            )
        number = numbers.setdefault(shoe.seed, len(numbers))
        last_net = np.nan
        for each, bet in zip(shoe.rounds, bets, strict=True):
            rows.append((number, each.edge, bet or np.nan, last_net))
            last_net = each.net
    if not rows:
        raise InputError("There is no shoe to score.")
    return np.array(rows, _ROUND)


def _worth(rounds: Rounds, shoes: int) -> Estimate:
    edges = rounds["edge"]
    worst = np.where(edges > 0, BETS[0], BETS[-1])
    bets = np.where(np.isnan(rounds["bet"]), worst, rounds["bet"])
    own = _by_shoe(rounds, (bets - BETS[0]) * edges, shoes)
    key = _by_shoe(rounds, _SPREAD * edges.clip(min=0), shoes)
    return _ratio(own, key, one_round=_SPREAD * float(np.abs(edges).mean()))


def _chasing(rounds: Rounds, shoes: int) -> Estimate:
    """The slope of the bet on a loss, by least squares within bands of edge."""
    rounds = rounds[~np.isnan(rounds["bet"] + rounds["last_net"])]
    bands = np.unique(np.ceil(rounds["edge"] / _SAME_EDGE), return_inverse=True)[1]

    def within_band(values: Floats) -> Floats:
        means: Floats = (np.bincount(bands, values) / np.bincount(bands))[bands]
        return values - means

    lost = within_band((rounds["last_net"] < 0).astype(np.float64))
    products = _by_shoe(rounds, lost * within_band(rounds["bet"]), shoes)
    return _ratio(products, _by_shoe(rounds, lost**2, shoes), one_round=_SPREAD / 2)


def _by_shoe(rounds: Rounds, values: Floats, shoes: int) -> Floats:
    return np.bincount(rounds["shoe"], values, shoes).astype(np.float64)


def _ratio(above: Floats, below: Floats, one_round: float) -> Estimate:
    """Of two sums over shoes. The margin allows for `one_round` more, which did not come up."""
    total = float(below.sum())
    if not total:
        return None, None
    ratio = float(above.sum()) / total
    if len(below) < FEWEST_SAMPLES:
        return ratio, None
    influences = (above - ratio * below) / total
    standard_error = float(np.linalg.norm(influences))
    return ratio, half_width(standard_error, effective_sample_size(influences), one_round / total)
