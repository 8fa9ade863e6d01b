"""The probability of each net result of a round, with an infinite deck.

Once the dealer's ending is given, a seat's hands are independent. So probabilities are carried for
each of his endings, the hands of a split are convolved, and the endings are mixed last.
"""

from collections import defaultdict
from functools import cache

import numpy as np

from bj_env import limits
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from bj_env.rules.cards import ACE, ONE_DECK, TEN, VALUES
from bj_env.rules.decisions import (
    DOUBLING,
    INSURANCE,
    LONGEST_HAND,
    NO_HIT,
    ONE_HOT_MOVES,
    PAIR_ROW,
    SURRENDERING,
    PolicyTable,
    decision_number,
    probabilities_at,
    state_index_of,
    total_row,
)
from bj_env.solver.advice import dealer_probabilities
from bj_env.solver.hands import may_double, may_play, may_surrender
from bj_env.solver.multisets import Floats

MOST_STAKES = 2 * limits.HANDS_PER_SEAT  # in a round, with the first bet

_DRAWS = [(value, cards / 52) for value, cards in zip(VALUES, ONE_DECK, strict=True)]
# A hand ends as a total up to 21, or as one of these.
_BUST, _CHARLIE, _SURRENDERED, _NATURAL = range(22, 26)
_FINALS = np.eye(26)
# The dealer's endings, in the order of `dealer_probabilities`. His bust is below any total.
_DEALER_TOTALS = np.array([16, 17, 18, 19, 20, 21, 21, 0])
_HIS_BLACKJACK = 6
_ENDINGS = len(_DEALER_TOTALS)
_SEAT_NETS = np.arange(-MOST_STAKES, MOST_STAKES + 1)


def outcomes_of(
    rules: Rules, policy: PolicyTable, spare_stakes: int = MOST_STAKES - 1
) -> dict[float, float]:
    """{net in bets: probability}, for a player who can afford so many doubles and splits."""
    probabilities: dict[float, float] = defaultdict(float)
    for up, share in _DRAWS:
        for nets, weights in _Round(rules, policy, up).results(spare_stakes):
            for net in np.unique(nets[weights > 0]).tolist():
                probabilities[round(net, 2) + 0.0] += share * float(weights[nets == net].sum())
    return dict(sorted(probabilities.items()))


class _Round:
    """Against one up card. A hand's probabilities are [has doubled, how it ends]."""

    def __init__(self, rules: Rules, policy: PolicyTable, up: int) -> None:
        self._rules = rules
        self._policy = policy
        self._up = up
        self._dealer = np.array(list(dealer_probabilities(up, rules).values()))
        self._nets = self._hand_nets()
        self._after_hit = cache(self._drawing)
        self._seat = cache(self._split_hands)

    def results(self, spare: int) -> list[tuple[Floats, Floats]]:
        """Pairs of nets and their probabilities."""
        rules = self._rules
        unsplit = np.zeros((2, 2, len(_FINALS)))
        split = np.zeros((2, _ENDINGS, len(_SEAT_NETS)))
        peeked = np.zeros((2, 2))  # these three start with [has insured]
        for (first, one), (second, other) in ((a, b) for a in _DRAWS for b in _DRAWS):
            hard = first + second
            has_ace = ACE in (first, second)
            is_natural = has_ace and hard == TEN + ACE
            insures = self._insuring(hard, has_ace)
            insured = one * other * np.array([1 - insures, insures])
            pair = first if first == second and rules.max_hands > 1 and spare else 0
            moves = self._moves(hard, has_ace, 2, False, spare > 0, pair)
            ends = self._ends(moves, hard, has_ace, 2, False, spare > 0)
            if is_natural:
                ends[0, 21] -= moves[STAND]
                ends[0, _NATURAL] += moves[STAND]
            unsplit += insured[:, None, None] * ends
            peeked[:, int(is_natural)] += insured
            if moves[SPLIT]:
                split += insured[:, None, None] * moves[SPLIT] * self._seat(first, 2, 2, spare - 1)

        is_blackjack = np.arange(_ENDINGS) == _HIS_BLACKJACK
        insurance = np.outer([0, 1], np.where(is_blackjack, 1, -0.5))  # [has insured, ending]
        dealer = self._dealer * ~(is_blackjack & rules.dealer_peeks)
        nets = self._nets.copy()
        seat_nets = np.tile(_SEAT_NETS, (_ENDINGS, 1))
        if rules.dealer_blackjack_takes == "original" and rules.blackjack_beats_21 == "both":
            seat_nets[_HIS_BLACKJACK] = -1
        on_a_peek = nets[0, [_BUST, _NATURAL], _HIS_BLACKJACK] + insurance[:, [_HIS_BLACKJACK]]
        return [
            (nets + insurance[:, None, None], unsplit[..., None] * dealer),
            (seat_nets + insurance[..., None], split * dealer[:, None]),
            (on_a_peek, peeked * self._dealer[_HIS_BLACKJACK] * rules.dealer_peeks),
        ]

    def _hand_nets(self) -> Floats:
        """[has doubled, how it ends, the dealer's ending], in bets."""
        rules = self._rules
        nets = np.zeros((2, len(_FINALS), _ENDINGS))
        nets[0, :_BUST] = np.sign(np.arange(_BUST)[:, None] - _DEALER_TOTALS)
        nets[0, _BUST] = -1
        nets[0, _CHARLIE] = 1
        nets[0, _SURRENDERED] = -0.5
        beats = (_DEALER_TOTALS != 21) | (rules.blackjack_beats_21 != "neither")
        nets[0, _NATURAL] = rules.blackjack_payout * beats
        nets[1] = 2 * nets[0]
        if rules.blackjack_beats_21 == "both":
            to_his = nets[..., _HIS_BLACKJACK]
            takes = rules.dealer_blackjack_takes
            to_his[0] = -1
            to_his[1] = -2 if takes == "all" else -1
            to_his[1, _BUST] = -1 if takes == "original" else -2
            to_his[0, _SURRENDERED] = -0.5 if rules.surrenders_early else -1
        nets[0, _NATURAL, _HIS_BLACKJACK] = -float(rules.dealer_wins_blackjack_tie)
        return nets

    def _insuring(self, hard: int, has_ace: bool) -> float:
        if not (self._rules.insurance and self._up == ACE):
            return 0.0
        return float(self._asked(total_row(*_total(hard, has_ace)), False, INSURANCE, 2)[INSURE])

    def _asked(self, row: int, is_split: bool, action_set: int, cards: int) -> Floats:
        state_index = state_index_of(row, self._up, is_split, action_set)
        return probabilities_at(self._policy, decision_number(state_index, cards))

    def _moves(
        self, hard: int, has_ace: bool, cards: int, is_split: bool, can_pay: bool, pair: int = 0
    ) -> Floats:
        """The probability of each. A `pair` is one that may be split."""
        rules = self._rules
        total, is_soft = _total(hard, has_ace)
        if not may_play(rules, np.array(total)):
            return np.asarray(ONE_HOT_MOVES[STAND])
        doubles = can_pay and (cards == 2 or rules.double_on_any_cards)
        doubles = doubles and (rules.double_after_split or not is_split)
        action_set = DOUBLING * bool(doubles and may_double(rules, np.array(total)))
        action_set += SURRENDERING * (
            cards == 2 and not is_split and may_surrender(rules, self._up)
        )
        row = PAIR_ROW + pair if pair else total_row(total, is_soft)
        return self._asked(row, is_split, action_set, cards)

    def _ends(
        self, moves: Floats, hard: int, has_ace: bool, cards: int, is_split: bool, can_pay: bool
    ) -> Floats:
        """By all of these moves but a split."""
        ends = np.zeros((2, len(_FINALS)))
        ends[0, _total(hard, has_ace)[0]] = moves[STAND]
        ends[0, _SURRENDERED] = moves[SURRENDER]
        if moves[HIT] or moves[DOUBLE]:
            for card, probability in _DRAWS:
                drawn = hard + card, has_ace or card == ACE, cards + 1
                ends[1] += moves[DOUBLE] * probability * _FINALS[self._final(*drawn)]
                if moves[HIT]:
                    ends += moves[HIT] * probability * self._after_hit(*drawn, is_split, can_pay)
        return ends

    def _final(self, hard: int, has_ace: bool, cards: int) -> int:
        if hard > 21:
            return _BUST
        return _CHARLIE if cards == self._rules.charlie else _total(hard, has_ace)[0]

    def _drawing(
        self, hard: int, has_ace: bool, cards: int, is_split: bool, can_pay: bool
    ) -> Floats:
        if (final := self._final(hard, has_ace, cards)) >= _BUST:
            return np.outer([1, 0], _FINALS[final])
        hand = hard, has_ace, min(cards, LONGEST_HAND), is_split, can_pay
        return self._ends(self._moves(*hand), *hand)

    def _split_hands(self, pair: int, waiting: int, held: int, spare: int) -> Floats:
        """[the dealer's ending, net] of the hands that are `waiting` for their second card."""
        if not waiting:
            return np.tile(_SEAT_NETS == 0, (_ENDINGS, 1)).astype(np.float64)
        rules = self._rules
        ends = np.zeros((2, len(_FINALS)))
        may_resplit = spare and held < rules.max_hands and (pair != ACE or rules.resplit_aces)
        probabilities = np.zeros((_ENDINGS, len(_SEAT_NETS)))
        for card, probability in _DRAWS:
            hand = pair + card, ACE in (pair, card), 2, True, spare > 0
            is_pair = card == pair and may_resplit
            if pair != ACE or rules.hit_split_aces:
                moves = self._moves(*hand, pair if is_pair else 0)
            else:
                moves = (
                    self._asked(PAIR_ROW + ACE, True, NO_HIT, 2)
                    if is_pair
                    else ONE_HOT_MOVES[STAND]
                )
            ends += probability * self._ends(moves, *hand)
            if moves[SPLIT]:
                probabilities += (
                    probability * moves[SPLIT] * self._seat(pair, waiting + 1, held + 1, spare - 1)
                )
        for doubled in np.flatnonzero(ends.any(axis=1)).tolist():
            rest = self._seat(pair, waiting - 1, held, spare - doubled)
            for net in range(-2, 3):
                its_probability = ends[doubled] @ (self._nets[doubled] == net)
                probabilities += its_probability[:, None] * np.roll(rest, net, axis=1)
        return probabilities


def _total(hard: int, has_ace: bool) -> tuple[int, bool]:
    is_soft = has_ace and hard <= 11
    return hard + 10 * is_soft, is_soft
