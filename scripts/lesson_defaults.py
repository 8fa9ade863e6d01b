"""The policy on which a Q-learner settles under each common default, worked out exactly.

A loss or a changed reward needs each reward's distribution, and `P` holds only its mean. So this
goes to the solver's own account of the dealer's hand. lesson.py shows the results.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from bj_env import Action, Rules
from bj_env.rules.decisions import MASKS, STATES
from bj_env.solver.infinite_deck import DRAWS, HIS_BLACKJACK, AgainstUpCard, Hand

Floats = NDArray[np.float64]
# With no splits and no insurance, a round pays once, and the discrete observation is a whole state.
RULES = Rules().replace(decks="inf", max_hands=1, surrender="none", insurance=False)


@dataclass(frozen=True)
class Learner:
    """What a Q-learner is set to aim at. As it stands, that is the mean win."""

    reward: Callable[[Floats], Floats] = lambda net: net
    gamma: float = 1
    delta: float = math.inf  # of Huber's loss, which with no limit is squared error


LEARNERS = {
    "Squared error": Learner(),
    "Huber's loss": Learner(delta=1),
    "Huber's loss, rewards / 4": Learner(lambda net: net / 4, delta=1),
    "Rewards clipped to ±1": Learner(lambda net: net.clip(-1, 1)),
    "1 for a win, else 0": Learner(lambda net: (net > 0).astype(float)),
    "Gamma 0.99": Learner(gamma=0.99),
    "Gamma 0.9": Learner(gamma=0.9),
    "Gamma 0.5": Learner(gamma=0.5),
}


def least_loss(targets: Floats, probabilities: Floats, delta: float) -> float:
    """The estimate with the least mean loss: that at which the clipped errors cancel."""
    if delta == math.inf:
        return float(probabilities @ targets)
    corners = np.unique([targets - delta, targets + delta])  # between them the slope is linear
    slopes = (corners[:, None] - targets).clip(-delta, delta) @ probabilities
    return float(np.interp(0, slopes, corners))


def settled_q(learner: Learner) -> Floats:
    """Its Q table after endless training, by discrete observation."""
    q = np.zeros(MASKS.shape)
    for up, _ in DRAWS:
        _settle(q, learner, AgainstUpCard(RULES, up))
    return q.round(12)  # so that a tie goes to the first move, and not by rounding error


def _settle(q: Floats, learner: Learner, game: AgainstUpCard) -> None:
    """Fills in the rows of one up card."""
    dealer = game.dealer.copy()
    dealer[HIS_BLACKJACK] = 0  # he has peeked before any decision
    dealer /= dealer.sum()

    def ending(hand: Hand, *, has_doubled: bool) -> tuple[Floats, Floats]:
        """The targets, and their probabilities."""
        return learner.reward(game.nets[int(has_doubled), game.ending_of(hand)]), dealer

    def after_card(hand: Hand, *, has_doubled: bool) -> tuple[Floats, Floats]:
        targets = []
        probabilities = []
        for card, share in DRAWS:
            drawn = hand.plus(card)
            if has_doubled or game.decision_of(drawn, 0) is None:
                own, chances = ending(drawn, has_doubled=has_doubled)
            else:
                own, chances = np.array([learner.gamma * value(drawn)]), np.ones(1)
            targets.append(own)
            probabilities.append(share * chances)
        return np.concatenate(targets), np.concatenate(probabilities)

    @cache
    def value(hand: Hand) -> float:
        decision = game.decision_of(hand, 0)
        assert decision is not None
        state = decision % STATES
        legal = np.flatnonzero(MASKS[state])
        for action in legal:
            if action == Action.STAND:
                outcomes = ending(hand, has_doubled=False)
            else:
                outcomes = after_card(hand, has_doubled=action == Action.DOUBLE)
            q[state, action] = least_loss(*outcomes, learner.delta)
        return float(q[state, legal].max())

    for (first, _), (second, _) in product(DRAWS, repeat=2):
        if game.decision_of(hand := Hand.of(first, second), 0) is not None:
            value(hand)
