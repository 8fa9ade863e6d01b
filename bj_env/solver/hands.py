"""The value of each move for every hand that can grow from some first cards.

Under a peek, each value is carried multiplied by the chance that the dealer has no blackjack.
That lets the hole card be treated as if it were dealt last. Divide by `Hands.played` at the end.
"""

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, HIT, STAND, SURRENDER
from bj_env.compiling import always_compiled
from bj_env.rules import Rules
from bj_env.situations import HARD_ROW, SOFT_ROW
from bj_env.solver.dealer import BLACKJACK, LOWEST_TOTAL, outcome_chances
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints, totals

Flags = NDArray[np.bool_]
PLAYS = SURRENDER + 1  # the moves that play a hand, as against answering an insurance offer

_DOUBLING_TOTALS = {"any": range(21), "9-11": range(9, 12), "10-11": range(10, 12), "none": ()}
_NO_CARD = -1
# [player's total, dealer's total]: how much less than a win it pays to stand.
_SHORTFALL = 1.0 - np.sign(np.arange(22)[:, None] - np.arange(LOWEST_TOTAL, 22))


def may_double(rules: Rules, total: Ints) -> Flags:
    allowed = np.zeros(22, bool)
    allowed[list(_DOUBLING_TOTALS[rules.double_on])] = True
    return allowed[total]


class Hands:
    """Hands are numbered by the multiset drawn to `first_cards`, which `unseen` no longer holds."""

    def __init__(self, rules: Rules, up: int, first_cards: tuple[int, ...], unseen: Floats) -> None:
        self._rules = rules
        self._unseen = unseen
        self._depletion = 0.0 if rules.is_infinite else 1.0
        self._peeked_card = {1: 9, 10: 0}.get(up, _NO_CARD) if rules.dealer_peeks else _NO_CARD
        self.total, self.soft = totals(first_cards)
        self.cards: Ints = SIZE[: len(self.total)] + len(first_cards)

        dealer = outcome_chances(rules, up, unseen, len(self.total))
        self.dealer_blackjack: Floats = dealer[BLACKJACK].copy()
        shortfall = np.einsum("ho,oh->h", _SHORTFALL[self.total], dealer[:BLACKJACK])
        self._stand = 1 - self.dealer_blackjack - shortfall + self._lost_at_the_end

    @property
    def played(self) -> Floats:
        """The chance that no peek ends the round."""
        return 1 - self.dealer_blackjack * self._rules.dealer_peeks

    @property
    def rows(self) -> Ints:
        """Each hand's chart row, as a total."""
        return np.maximum(self.total + np.where(self.soft, SOFT_ROW, HARD_ROW), 0)

    @property
    def _lost_at_the_end(self) -> Floats:
        return -self.dealer_blackjack * (not self._rules.dealer_peeks)

    def values(self, hits: Flags | None = None) -> Floats:
        """[hand, move], but for splitting. After a hit, play is by `hits`, or else the best."""
        values = np.zeros((len(self.total), PLAYS))
        values[:, STAND] = self._stand
        values[:, SURRENDER] = -(1 - self.dealer_blackjack) / 2 + self._lost_at_the_end
        may_hit = self.total < 21
        _work_backwards(
            self._unseen,
            self._depletion,
            self._peeked_card,
            may_hit if hits is None else may_hit & hits,
            hits is None,
            (COUNTS, SIZE, WITH_CARD),
            values,
            np.empty(len(values)),
        )
        return values

    def spread(self, chances: Floats, hits: Flags) -> None:
        """Add to `chances` of holding each hand those of reaching it by `hits` from the others."""
        hits = hits & (self.total < 21)
        _work_forwards(self._unseen, self._depletion, hits, (COUNTS, SIZE, WITH_CARD), chances)


@always_compiled
def _work_backwards(
    unseen: Floats,
    depletion: float,
    peeked_card: int,
    hits: Flags,
    only_if_better: bool,
    multisets: tuple[Ints, Ints, Ints],
    values: Floats,
    worth: Floats,
) -> None:
    counts, sizes, with_card = multisets
    size = 0.0
    for card in range(10):
        size += unseen[card]
    for hand in range(len(values) - 1, -1, -1):
        left = size - depletion * sizes[hand]
        hit = double = 0.0
        for card in range(10):
            copies = max(unseen[card] - depletion * counts[hand, card], 0.0)
            after = with_card[hand, card]
            if 0 <= after < len(values):
                hit += copies * worth[after]
                double += copies * values[after, STAND]
                continue
            bust = -1.0
            if peeked_card != _NO_CARD:
                gone = counts[hand, peeked_card] + (card == peeked_card)
                bust += (unseen[peeked_card] - depletion * gone) / max(left - depletion, 1.0)
            hit += copies * bust
            double += copies * bust
        values[hand, HIT] = hit / max(left, 1.0)
        values[hand, DOUBLE] = 2 * double / max(left, 1.0)
        does_hit = hits[hand] and (not only_if_better or values[hand, HIT] > values[hand, STAND])
        worth[hand] = values[hand, HIT] if does_hit else values[hand, STAND]


@always_compiled
def _work_forwards(
    unseen: Floats,
    depletion: float,
    hits: Flags,
    multisets: tuple[Ints, Ints, Ints],
    chances: Floats,
) -> None:
    counts, sizes, with_card = multisets
    size = 0.0
    for card in range(10):
        size += unseen[card]
    for hand in range(len(chances)):
        if hits[hand] and chances[hand]:
            for card in range(10):
                if 0 <= with_card[hand, card] < len(chances):
                    copies = max(unseen[card] - depletion * counts[hand, card], 0.0)
                    share = copies / (size - depletion * sizes[hand])
                    chances[with_card[hand, card]] += chances[hand] * share
