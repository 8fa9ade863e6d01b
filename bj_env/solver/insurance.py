"""What insurance is worth."""

from typing import TypeVar

from bj_env.solver.multisets import Floats

Chance = TypeVar("Chance", float, Floats)

GAIN_PER_CHANCE = 1.5  # half a bet is staked, and comes back three times over


def insurance_gain(ten_in_the_hole: Chance) -> Chance:
    """What insuring adds to a round's EV, in bets, given the chance of a ten."""
    return GAIN_PER_CHANCE * ten_in_the_hole - 0.5
