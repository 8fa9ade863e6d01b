"""One hand against one up card, with an infinite deck: its choices, its endings and their nets."""

from typing import NamedTuple

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.cards import ACE, ONE_DECK, TEN, VALUES
from bj_env.rules.decisions import (
    DOUBLING,
    LONGEST_HAND,
    NO_HIT,
    PAIR_ROW,
    SURRENDERING,
    decision_number,
    state_index_of,
    total_row,
)
from bj_env.solver.advice import dealer_probabilities
from bj_env.solver.hands import may_double, may_play, may_surrender
from bj_env.solver.multisets import Floats

DRAWS = [(value, cards / 52) for value, cards in zip(VALUES, ONE_DECK, strict=True)]
# A hand ends as a total up to 21, or as one of these.
BUST, CHARLIE, SURRENDERED, NATURAL = range(22, 26)
HAND_ENDINGS = 26
# The dealer's endings, in the order of `dealer_probabilities`. His bust is below any total.
_DEALER_TOTALS = np.array([16, 17, 18, 19, 20, 21, 21, 0])
HIS_BLACKJACK = 6
DEALER_ENDINGS = len(_DEALER_TOTALS)


class Hand(NamedTuple):
    """All that matters of a hand's cards."""

    hard_total: int  # with every ace as 1
    has_ace: bool
    cards: int

    @classmethod
    def of(cls, first: int, second: int) -> "Hand":
        return cls(first + second, ACE in (first, second), 2)

    @property
    def is_soft(self) -> bool:
        return self.has_ace and self.hard_total <= TEN + ACE

    @property
    def total(self) -> int:
        return self.hard_total + TEN * self.is_soft

    def plus(self, card: int) -> "Hand":
        cards = min(self.cards, LONGEST_HAND) + 1
        return Hand(self.hard_total + card, self.has_ace or card == ACE, cards)


class AgainstUpCard:
    """The rules, as they bear on a hand against this up card.

    Attributes:
        dealer: The probability of each of his endings, before any peek.
        nets: In bets, by [has doubled, how the hand ends, how the dealer ends].
    """

    def __init__(self, rules: Rules, up: int) -> None:
        self.rules = rules
        self.up = up
        self.dealer = np.array(list(dealer_probabilities(up, rules).values()))
        self.nets = _hand_nets(rules)
        self.offers_insurance = rules.insurance and up == ACE
        totals = np.arange(22)
        self._may_play = may_play(rules, totals).tolist()
        self._may_double = may_double(rules, totals).tolist()

    def ending_of(self, hand: Hand) -> int:
        """If it takes no more cards."""
        if hand.hard_total > 21:
            return BUST
        return CHARLIE if hand.cards == self.rules.charlie else hand.total

    def may_split_again(self, card: int, hands: int) -> bool:
        """Whether a seat that holds so many `hands` from this card may split one more."""
        return hands < self.rules.max_hands and (card != ACE or self.rules.resplit_aces)

    def decision_as_total(self, hand: Hand, action_set: int) -> int:
        """Of an unsplit hand that has these legal actions."""
        row = total_row(hand.total, hand.is_soft)
        return decision_number(state_index_of(row, self.up, False, action_set), hand.cards)

    def decision_of(
        self, hand: Hand, split_card: int, *, may_split: bool = False, can_pay: bool = True
    ) -> int | None:
        """None if the hand has no choice. `split_card` is 0 for one that is not split."""
        rules = self.rules
        if self.ending_of(hand) >= BUST or not self._may_play[hand.total]:
            return None
        action_set = 0
        if split_card == ACE and not rules.hit_split_aces:
            if not may_split:
                return None
            action_set = NO_HIT
        else:
            has_right_cards = hand.cards == 2 or rules.double_on_any_cards
            has_right_origin = rules.double_after_split or not split_card
            if can_pay and has_right_cards and has_right_origin and self._may_double[hand.total]:
                action_set += DOUBLING
            if hand.cards == 2 and not split_card and may_surrender(rules, self.up):
                action_set += SURRENDERING
        row = PAIR_ROW + hand.hard_total // 2 if may_split else total_row(hand.total, hand.is_soft)
        return decision_number(state_index_of(row, self.up, split_card > 0, action_set), hand.cards)


def _hand_nets(rules: Rules) -> Floats:
    nets = np.zeros((2, HAND_ENDINGS, DEALER_ENDINGS))
    nets[0, :BUST] = np.sign(np.arange(BUST)[:, None] - _DEALER_TOTALS)
    nets[0, BUST] = -1
    nets[0, CHARLIE] = 1
    nets[0, SURRENDERED] = -0.5
    beats = (_DEALER_TOTALS != 21) | (rules.blackjack_beats_21 != "neither")
    nets[0, NATURAL] = rules.blackjack_payout * beats
    nets[1] = 2 * nets[0]
    if rules.blackjack_beats_21 == "both":
        to_his = nets[..., HIS_BLACKJACK]
        takes = rules.dealer_blackjack_takes
        to_his[0] = -1
        to_his[1] = -2 if takes == "all" else -1
        to_his[1, BUST] = -1 if takes == "original" else -2
        to_his[0, SURRENDERED] = -0.5 if rules.surrenders_early else -1
    nets[0, NATURAL, HIS_BLACKJACK] = -float(rules.dealer_wins_blackjack_tie)
    return nets
