"""What the solver tells the kernel: guesses at what a round, or a part of one, is worth."""

import numpy as np

from bj_env.jit.arrays import read_only
from bj_env.jit.compiling import record_type
from bj_env.rules.decisions import LAYERS

# There is a set of guesses for each tilt of the shoe: a true count by these tags, which are near
# the effects of removal in any usual game.
TAGS = np.array([-1.2, 0.75, 0.9, 1.1, 1.4, 0.9, 0.55, 0, -0.4, -1])
TILT_STEP = 2
STEEPEST_TILT = 12

# Values are in bets on the hand. The last index of each table is the value of the card that falls,
# and a hand is [has an ace, hard total] before it. Cards are indexed by value, so 0 is unused.
GUESSES = record_type(
    edge_per_tilt="f8",
    last_layer="i8",  # of `hit` and `double`
    first=("f4", 11),
    up=("f4", (11, 11)),  # [first]
    second=("f4", (11, 11, 11)),  # [up, first]
    peek=("f4", (11, 11, 11)),  # [up, first, second]: what finding a blackjack changes
    after_split=("f4", (11, 11, 11)),  # [up, pair]
    hit=("f4", (LAYERS, 11, 2, 22, 11)),  # [cards less 2, up, hand]
    double=("f4", (LAYERS, 11, 2, 22, 11)),
    dealer=("f4", (22, 2, 22, 11)),  # [the total that stands, his hand]
)
NO_GUESSES = read_only(np.zeros(0, GUESSES))


# What a split's other hands are worth, for per-hand rewards. Cards are indexed by value less 1.
WORTHS = record_type(
    dealer=("f4", (10, 7)),  # [up, his total less 16]: its chance; 22 is any bust
    blackjack=("f4", 10),  # [up]: the chance that he is yet to show one that takes from these hands
    waiting=("f4", (10, 10, 3, 3)),  # in bets: [up, pair, hands waiting - 1, hands in all - 2]
)
NO_WORTHS = np.zeros(0, WORTHS)
