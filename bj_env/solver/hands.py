"""The value of each move for every hand that can grow from some first cards.

Under a peek, each value is carried multiplied by the chance that the dealer has no blackjack.
That lets the hole card be treated as if it were dealt last. Divide by `Hands.played` at the end.
"""

from typing import NamedTuple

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

_DOUBLING_TOTALS = {"any": range(22), "9-11": range(9, 12), "10-11": range(10, 12), "none": ()}
_NO_CARD = -1
# [player's total, dealer's total]: how much less than a win it pays to stand.
_SHORTFALL = 1.0 - np.sign(np.arange(22)[:, None] - np.arange(LOWEST_TOTAL, 22))


class Taken(NamedTuple):
    """The bets that the dealer's blackjack takes from a hand, once all hands are played."""

    plain: float
    doubled: float
    doubled_and_bust: float


_NOTHING = Taken(0.0, 0.0, 0.0)
_TAKEN = {
    "all": Taken(1.0, 2.0, 2.0),
    "original": Taken(1.0, 1.0, 1.0),
    "original-and-busted": Taken(1.0, 1.0, 2.0),
}


def may_play(rules: Rules, total: Ints) -> Flags:
    return np.asarray(total < 21 + rules.may_hit_21)


def may_double(rules: Rules, total: Ints) -> Flags:
    allowed = np.zeros(22, bool)
    allowed[list(_DOUBLING_TOTALS[rules.double_on])] = True
    return allowed[total]


def may_surrender(rules: Rules, up: int) -> bool:
    return rules.surrender != "none" and (rules.surrender, up) != ("early-ten", 1)


def takes_one_bet_in_all(rules: Rules) -> bool:
    is_found_last = not rules.dealer_peeks and rules.blackjack_beats_21 == "both"
    return is_found_last and rules.dealer_blackjack_takes == "original"


class Hands:
    """Hands are numbered by the multiset drawn to `first_cards`, which `unseen` no longer holds."""

    def __init__(
        self,
        rules: Rules,
        up: int,
        first_cards: tuple[int, ...],
        unseen: Floats,
        *,
        is_split: bool = False,
    ) -> None:
        self._rules, self._unseen = rules, unseen
        self._depletion = 0.0 if rules.is_infinite else 1.0
        self._makes_blackjack = {1: 9, 10: 0}.get(up, _NO_CARD)  # the hole card's value less 1
        # Where he takes one bet in all, `Split` counts it once, and not for each hand.
        is_settled_apart = rules.dealer_peeks or (is_split and takes_one_bet_in_all(rules))
        self._taken = _NOTHING if is_settled_apart else _TAKEN[rules.dealer_blackjack_takes]

        self.total, self.soft = totals(first_cards)
        self.cards: Ints = SIZE[: len(self.total)] + len(first_cards)
        is_charlie = self.cards >= (rules.charlie or np.inf)
        self.may_hit: Flags = may_play(rules, self.total) & ~is_charlie
        doubles_later = rules.double_on_any_cards and (rules.double_after_split or not is_split)
        self.may_double_later: Flags = doubles_later & self.may_hit & may_double(rules, self.total)

        dealer = outcome_chances(rules, up, unseen, len(self.total))
        self.dealer_blackjack: Floats = dealer[BLACKJACK].copy()
        self._dealer_draws_21: Floats = dealer[21 - LOWEST_TOTAL].copy()
        if rules.blackjack_beats_21 != "both":  # his is a plain 21
            dealer[21 - LOWEST_TOTAL] += dealer[BLACKJACK]
            dealer[BLACKJACK], self._makes_blackjack = 0, _NO_CARD
        self._beats_all = beats_all = dealer[BLACKJACK].copy()
        shortfall = np.einsum("ho,oh->h", _SHORTFALL[self.total], dealer[:BLACKJACK])
        won = 1 - beats_all - np.where(is_charlie, 0, shortfall)
        self._stand = won - self._taken.plain * beats_all
        self.doubled: Floats = 2 * won - self._taken.doubled * beats_all

    @property
    def played(self) -> Floats:
        """The chance that no peek ends the round."""
        return 1 - self.dealer_blackjack * self._rules.dealer_peeks

    def as_blackjack(self, hand: int) -> float:
        """The value of standing, for a hand that is a blackjack."""
        rules, tie = self._rules, self.dealer_blackjack[hand]
        pushes = tie + (self._dealer_draws_21[hand] if rules.blackjack_beats_21 == "neither" else 0)
        loses = tie if rules.dealer_wins_blackjack_tie and not rules.dealer_peeks else 0
        return float(rules.blackjack_payout * (1 - pushes) - loses)

    @property
    def rows(self) -> Ints:
        """Each hand's chart row, as a total."""
        return np.maximum(self.total + np.where(self.soft, SOFT_ROW, HARD_ROW), 0)

    @property
    def has_later_choice(self) -> Flags:
        return np.asarray(self.may_hit & (self.cards > 2))

    def values(self, later: Floats | None = None) -> Floats:
        """[hand, move], but for splitting.

        After a hit, play is by the chances `later[hand, move]`, or else the best.
        """
        values, blackjack = np.zeros((len(self.total), PLAYS)), self._beats_all
        values[:, STAND] = self._stand
        values[:, SURRENDER] = -(1 - blackjack) / 2 - self._taken.plain * blackjack
        if self._rules.surrenders_early:
            values[:, SURRENDER] = -0.5
        hits, doubles = (1.0, 1.0) if later is None else (later[:, HIT], later[:, DOUBLE])
        choices = np.where(self.may_hit, hits, 0), np.where(self.may_double_later, doubles, 0)
        shoe = self._unseen, self._depletion, self._makes_blackjack
        multisets, worth = (COUNTS, SIZE, WITH_CARD), np.empty(len(values))
        ends = self.doubled, self._taken
        _work_backwards(shoe, choices, later is None, multisets, ends, values, worth)
        return values

    def best_later(self, values: Floats) -> Ints:
        """Each hand's best move, had it drawn a card already."""
        allowed = np.stack([np.ones_like(self.may_hit), self.may_hit, self.may_double_later], 1)
        return np.asarray(np.where(allowed, values[:, : DOUBLE + 1], -np.inf).argmax(axis=1))

    def spread(self, chances: Floats, hits: Floats) -> None:
        """Add to `chances` of holding each hand those of reaching it by `hits` from the others."""
        hits = hits * self.may_hit
        _work_forwards(self._unseen, self._depletion, hits, (COUNTS, SIZE, WITH_CARD), chances)


@always_compiled
def _work_backwards(
    shoe: tuple[Floats, float, int],
    choices: tuple[Floats, Floats],
    plays_best: bool,
    multisets: tuple[Ints, Ints, Ints],
    ends: tuple[Floats, Taken],
    values: Floats,
    worth: Floats,
) -> None:
    (unseen, depletion, makes_blackjack), (hits, doubles) = shoe, choices
    (counts, sizes, with_card), (doubled, taken) = multisets, ends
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
                double += copies * doubled[after]
                continue
            blackjack = 0.0
            if makes_blackjack != _NO_CARD:
                gone = counts[hand, makes_blackjack] + (card == makes_blackjack)
                blackjack = (unseen[makes_blackjack] - depletion * gone) / max(
                    left - depletion, 1.0
                )
            hit -= copies * (1 - blackjack + taken.plain * blackjack)
            double -= copies * (2 * (1 - blackjack) + taken.doubled_and_bust * blackjack)
        values[hand, HIT] = hit / max(left, 1.0)
        values[hand, DOUBLE] = double / max(left, 1.0)
        stand, hit, double = values[hand, STAND], values[hand, HIT], values[hand, DOUBLE]
        if plays_best:
            worth[hand] = max(
                stand, hit if hits[hand] else stand, double if doubles[hand] else stand
            )
        else:
            stands = 1 - hits[hand] - doubles[hand]
            worth[hand] = stands * stand + hits[hand] * hit + doubles[hand] * double


@always_compiled
def _work_forwards(
    unseen: Floats,
    depletion: float,
    hits: Floats,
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
                    chances[with_card[hand, card]] += chances[hand] * hits[hand] * share
