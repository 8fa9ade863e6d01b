"""The probability of each net result of a round, with an infinite deck.

Once the dealer's ending is given, a seat's hands are independent. So probabilities are carried for
each of his endings, the hands of a split are convolved, and the endings are mixed last.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product

import numpy as np

from bj_env import limits
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from bj_env.rules.cards import ACE
from bj_env.rules.decisions import INSURANCE, ONE_HOT_MOVES, Context, PolicyTable, probabilities_at
from bj_env.solver.hands import takes_one_bet_in_all
from bj_env.solver.infinite_deck import (
    BUST,
    DEALER_ENDINGS,
    DRAWS,
    HAND_ENDINGS,
    HIS_BLACKJACK,
    NATURAL,
    SURRENDERED,
    AgainstUpCard,
    Hand,
)
from bj_env.solver.multisets import Floats

MOST_STAKES = 2 * limits.HANDS_PER_SEAT  # in a round, with the first bet

# From a decision and its context, to each move's probability.
MarkovPolicy = Callable[[int, Context], Floats]

_ENDS_AS = np.eye(HAND_ENDINGS)
_SEAT_NETS = np.arange(-MOST_STAKES, MOST_STAKES + 1)
# By a hand's net: for each of the seat's nets, the place of what the other hands must come to.
_SHIFTED = {net: np.roll(np.arange(len(_SEAT_NETS)), net) for net in range(-2, 3)}


def outcomes_of(rules: Rules, policy: PolicyTable | MarkovPolicy) -> dict[float, float]:
    """{net in bets: probability}, for a player who can afford every double and split."""
    return outcomes_by_spare(rules, policy, [MOST_STAKES - 1])[0]


def outcomes_by_spare(
    rules: Rules, policy: PolicyTable | MarkovPolicy, spare_stakes: Iterable[int]
) -> list[dict[float, float]]:
    """The same for each number of doubles and splits that he can afford. They share their work."""
    rounds = [(_Round(AgainstUpCard(rules, up), policy), share) for up, share in DRAWS]
    return [_mixed(rounds, spare) for spare in spare_stakes]


def _mixed(rounds: list[tuple["_Round", float]], spare: int) -> dict[float, float]:
    probabilities: dict[float, float] = defaultdict(float)
    for against_up_card, share in rounds:
        for nets, weights in against_up_card.results(spare):
            for net in np.unique(nets[weights > 0]).tolist():
                probabilities[round(net, 2) + 0.0] += share * float(weights[nets == net].sum())
    return dict(sorted(probabilities.items()))


class _Round:
    """Against one up card. A hand's probabilities are [has doubled, how it ends]."""

    def __init__(self, game: AgainstUpCard, policy: PolicyTable | MarkovPolicy) -> None:
        self._game = game
        self._policy = policy
        self._after_hit = cache(self._drawing)
        self._after_draw = cache(self._one_more_card)
        self._seat = cache(self._split_hands)

    def results(self, spare: int) -> list[tuple[Floats, Floats]]:
        """Pairs of nets and their probabilities."""
        game = self._game
        rules = game.rules
        # These three start with [has insured].
        unsplit = np.zeros((2, 2, HAND_ENDINGS))
        split = np.zeros((2, DEALER_ENDINGS, len(_SEAT_NETS)))
        peeked = np.zeros((2, 2))
        for (first, one), (second, other) in product(DRAWS, repeat=2):
            hand = Hand.of(first, second)
            is_natural = hand.total == 21
            insures = self._insuring(hand, Context(is_natural, first if first == second else 0))
            insured = one * other * np.array([1 - insures, insures])
            may_split = first == second and rules.max_hands > 1 and spare > 0
            moves = self._moves(hand, Context(is_natural), spare > 0, may_split=may_split)
            ends = self._ends(moves, hand, Context(), spare > 0)
            if is_natural:
                ends[0, 21] -= moves[STAND]
                ends[0, NATURAL] += moves[STAND]
            unsplit += insured[:, None, None] * ends
            peeked[:, int(is_natural)] += insured
            if moves[SPLIT]:
                split += insured[:, None, None] * moves[SPLIT] * self._seat(first, 2, 2, spare - 1)

        is_blackjack = np.arange(DEALER_ENDINGS) == HIS_BLACKJACK
        insurance = np.outer([0, 1], np.where(is_blackjack, 1, -0.5))  # [has insured, ending]
        dealer = game.dealer * ~(is_blackjack & rules.dealer_peeks)
        seat_nets = np.tile(_SEAT_NETS, (DEALER_ENDINGS, 1))
        if takes_one_bet_in_all(rules):
            seat_nets[HIS_BLACKJACK] = -1
        on_a_peek = game.nets[0, [BUST, NATURAL], HIS_BLACKJACK] + insurance[:, [HIS_BLACKJACK]]
        return [
            (game.nets + insurance[:, None, None], unsplit[..., None] * dealer),
            (seat_nets + insurance[..., None], split * dealer[:, None]),
            (on_a_peek, peeked * game.dealer[HIS_BLACKJACK] * rules.dealer_peeks),
        ]

    def _insuring(self, hand: Hand, context: Context) -> float:
        if not self._game.offers_insurance:
            return 0.0
        return float(self._asked(self._game.decision_as_total(hand, INSURANCE), context)[INSURE])

    def _asked(self, decision: int, context: Context) -> Floats:
        if callable(self._policy):
            return self._policy(decision, context)
        return probabilities_at(self._policy, decision)

    def _moves(
        self, hand: Hand, context: Context, can_pay: bool, *, may_split: bool = False
    ) -> Floats:
        """The probability of each."""
        decision = self._game.decision_of(hand, context.card, may_split=may_split, can_pay=can_pay)
        if decision is None:
            return np.asarray(ONE_HOT_MOVES[STAND])
        return self._asked(decision, context)

    def _ends(self, moves: Floats, hand: Hand, context: Context, can_pay: bool) -> Floats:
        """By all of these moves but a split."""
        ends = self._after_draw(moves[HIT], moves[DOUBLE], hand, context, can_pay).copy()
        ends[0, hand.total] += moves[STAND]
        ends[0, SURRENDERED] = moves[SURRENDER]
        return ends

    def _one_more_card(
        self, hits: float, doubles: float, hand: Hand, context: Context, can_pay: bool
    ) -> Floats:
        """By hitting and by doubling, with these probabilities."""
        ends = np.zeros((2, HAND_ENDINGS))
        if hits:
            for card, probability in DRAWS:
                ends += hits * probability * self._after_hit(hand.plus(card), context, can_pay)
        if doubles:
            for card, probability in DRAWS:
                ends[1, self._game.ending_of(hand.plus(card))] += doubles * probability
        return ends

    def _drawing(self, hand: Hand, context: Context, can_pay: bool) -> Floats:
        if (ending := self._game.ending_of(hand)) >= BUST:
            return np.outer([1, 0], _ENDS_AS[ending])
        return self._ends(self._moves(hand, context, can_pay), hand, context, can_pay)

    def _split_hands(self, pair: int, waiting: int, held: int, spare: int) -> Floats:
        """[the dealer's ending, net] of the hands that are `waiting` for their second card."""
        if not waiting:
            return np.tile(_SEAT_NETS == 0, (DEALER_ENDINGS, 1)).astype(np.float64)
        context = Context(card=pair, waiting=waiting - 1, hands=held)
        if not callable(self._policy):  # it plays all split hands alike, so they share their work
            context = Context(card=min(pair, ACE + 1), hands=2)
        may_resplit = spare > 0 and self._game.may_split_again(pair, held)
        ends = np.zeros((2, HAND_ENDINGS))
        probabilities = np.zeros((DEALER_ENDINGS, len(_SEAT_NETS)))
        for card, probability in DRAWS:
            hand = Hand.of(pair, card)
            moves = self._moves(hand, context, spare > 0, may_split=may_resplit and card == pair)
            ends += probability * self._ends(moves, hand, context, spare > 0)
            if moves[SPLIT]:
                resplit = self._seat(pair, waiting + 1, held + 1, spare - 1)
                probabilities += probability * moves[SPLIT] * resplit
        for doubled in np.flatnonzero(ends.any(axis=1)).tolist():
            rest = self._seat(pair, waiting - 1, held, spare - doubled)
            for net, places in _SHIFTED.items():
                its_probability = ends[doubled] @ (self._game.nets[doubled] == net)
                probabilities += its_probability[:, None] * rest.take(places, axis=1)
        return probabilities
