"""Fills in the shaping potentials. A poor one slows learning, and never changes a return."""

from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.cards import VALUES, full_shoe
from bj_env.solver.baselines import best_of_a_split_hand
from bj_env.solver.dealer import BLACKJACK
from bj_env.solver.hands import Hands, start_of, takes_one_bet_in_all
from bj_env.solver.multisets import WITH_CARD
from bj_env.solver.solution import MODELLED
from bj_env.solver.splits import SECOND_CARDS, split_choices
from bj_env.strategy.potentials import POTENTIALS

_NOT_AFTER_A_SPLIT = {"blackjack_payout", "dealer_wins_blackjack_tie", "insurance", "surrender"}


def potentials_for(rules: Rules) -> NDArray[Any]:
    """From a fresh shoe. It is rough, so that an env of thousands of games can afford it."""
    return _potentials(
        Rules(**{key: getattr(rules, key) for key in MODELLED.keys() - _NOT_AFTER_A_SPLIT})
    )


@lru_cache(maxsize=4096)
def _potentials(rules: Rules) -> NDArray[Any]:
    potentials = np.zeros((), POTENTIALS)
    gone = np.eye(10) * (not rules.is_infinite)
    shoes = full_shoe(rules.decks) - gone  # [up, value]
    two_cards = []
    for up, shoe in zip(VALUES, shoes, strict=True):
        hands = Hands(start_of(rules, up, (), is_split=True), shoe, is_rough=True)
        probabilities = hands.dealer_probabilities
        played = hands.played_at(0)
        potentials["dealer"][up - 1] = (
            np.append(probabilities[:BLACKJACK], 1 - probabilities.sum()) / played
        )
        # Where he takes one bet in all, the hand in play bears it, as in the answer key.
        if not (rules.dealer_peeks or takes_one_bet_in_all(rules)):
            potentials["blackjack"][up - 1] = probabilities[BLACKJACK]
        two_cards.append(hands.values()[WITH_CARD[SECOND_CARDS]] / played)
    by_pair = np.array(two_cards).swapaxes(0, 1)
    best = np.stack([best_of_a_split_hand(rules, p, by_pair[p - 1]) for p in VALUES], axis=1)
    seconds = shoes[:, None] - 2 * gone  # [up, pair, second card], as `best` is
    seconds = seconds / seconds.sum(axis=2, keepdims=True)
    mean = (seconds * best).sum(axis=2)
    paired = seconds.diagonal(axis1=1, axis2=2)
    kept = best.diagonal(axis1=1, axis2=2)
    most_hands = np.array([split_choices(rules, pair)[0] for pair in VALUES])

    @cache
    def waiting_value(waiting: int, held: int) -> Any:
        """[up, pair]. The next hand may draw a pair card, and split again if that gains."""
        if not waiting:
            return 0
        rest = waiting_value(waiting - 1, held)
        if held == limits.HANDS_PER_SEAT:
            return mean + rest
        gain = (waiting_value(waiting + 1, held + 1) - kept - rest).clip(min=0)
        return mean + rest + paired * (held < most_hands) * gain

    for waiting, held in combinations(range(1, limits.HANDS_PER_SEAT + 1), 2):
        potentials["waiting"][..., waiting - 1, held - 2] = waiting_value(waiting, held)
    return read_only(potentials)
