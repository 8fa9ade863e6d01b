"""The layout of luck's baselines: the solver's estimates of a round's result after each card."""

import numpy as np

from bj_env.jit.arrays import read_only
from bj_env.jit.compiling import record_type
from bj_env.rules.decisions import HAND_SIZES

# There is a set of baselines for each count bucket. The count is a true count by these tags, which
# are near the effects of removal in any usual game.
TAGS = np.array([-1.2, 0.75, 0.9, 1.1, 1.4, 0.9, 0.55, 0, -0.4, -1])
BUCKET_WIDTH = 2
HIGHEST_BUCKET = 12

# Values are in bets on the hand. The last index of each table is the value of the card that falls,
# and a hand is [has an ace, hard total] before it. Cards are indexed by value, so 0 is unused.
BASELINES = record_type(
    edge_per_count="f8",
    last_size_index="i8",  # of `hit` and `double`
    first=("f4", 11),
    up=("f4", (11, 11)),  # [first]
    second=("f4", (11, 11, 11)),  # [up, first]
    peek=("f4", (11, 11, 11)),  # [up, first, second]: what finding a blackjack changes
    after_split=("f4", (11, 11, 11)),  # [up, pair]
    hit=("f4", (HAND_SIZES, 11, 2, 22, 11)),  # [cards less 2, up, hand]
    double=("f4", (HAND_SIZES, 11, 2, 22, 11)),
    dealer=("f4", (22, 2, 22, 11)),  # [the total that stands, his hand]
)
NO_BASELINES = read_only(np.zeros(0, BASELINES))
