"""The layout of the shaping potentials, which the solver fills in and the envs pay by."""

import numpy as np

from bj_env.jit.compiling import record_type

# The mean results of a split's other hands. Cards are indexed by value less 1.
POTENTIALS = record_type(
    dealer=("f8", (10, 7)),  # [up, his total less 16]: its probability; 22 is any bust
    # [up]: the probability that he is yet to show one that takes from these hands.
    blackjack=("f8", 10),
    waiting=("f8", (10, 10, 3, 3)),  # in bets: [up, pair, hands waiting - 1, hands in all - 2]
)
NO_POTENTIALS = np.zeros(0, POTENTIALS)
