"""A game's rules as numbers from 0 to 1, for a policy that is to play many games."""

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.rules import Rules


def rule_features(rules: Rules) -> NDArray[np.float32]:
    """docs/libraries.md lists them."""
    usual_draws = {16: 1.0, 17: 0.0, 18: 0.0, 19: 0.0, 20: 0.0}
    features = [
        1 / rules.decks,
        np.mean(rules.cut_range) / (52 * rules.decks),
        rules.hit_soft_17,
        *(usual_draws | dict(rules.dealer_draws)).values(),
        rules.dealer_peeks,
        *(rules.dealer_blackjack_takes == each for each in ("original", "original-and-busted")),
        rules.dealer_wins_blackjack_tie,
        rules.blackjack_payout / 3,
        *(rules.blackjack_beats_21 == each for each in ("player", "neither")),
        rules.may_hit_21,
        *(rules.double_on == each for each in ("any", "9-11", "10-11")),
        rules.double_on_any_cards,
        rules.double_after_split,
        rules.max_hands / limits.HANDS_PER_SEAT,
        rules.resplit_aces,
        rules.hit_split_aces,
        *(rules.surrender == each for each in ("late", "early", "early-ten")),
        rules.insurance,
        5 / rules.charlie if rules.charlie else 0,
    ]
    return np.array(features, np.float32)


RULE_FEATURES = len(rule_features(Rules()))
