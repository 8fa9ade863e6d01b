"""The value of each move for every hand that can grow from some first cards.

Under a peek, each value is carried multiplied by the chance that the dealer has no blackjack.
That lets the hole card be treated as if it were dealt last. Divide by `Hands.played` at the end.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_env.arrays import read_only
from bj_env.compiling import always_compiled
from bj_env.rules import Rules
from bj_env.situations import HARD_ROW, SOFT_ROW
from bj_env.solver.dealer import BLACKJACK, LOWEST_TOTAL, outcome_chances
from bj_env.solver.multisets import COUNTS, SIZE, WITH_CARD, Floats, Ints, totals_from

Flags = NDArray[np.bool_]
PLAYS = SURRENDER + 1  # the moves that play a hand, as against answering an insurance offer

_DOUBLING_TOTALS = {"any": range(22), "9-11": range(9, 12), "10-11": range(10, 12), "none": ()}
_NO_CARD = -1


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


@lru_cache(maxsize=2048)
def _shape(
    rules: Rules, hard_total: int, has_ace: bool, card_count: int, is_split: bool
) -> tuple[Ints, Flags, Ints, Flags, Flags, Flags]:
    """What holds for each hand in any shoe."""
    total, soft = totals_from(hard_total, has_ace)
    cards = read_only(SIZE[: len(total)] + card_count)
    is_charlie = cards >= (rules.charlie or np.inf)
    may_hit = read_only(may_play(rules, total) & ~is_charlie)
    doubles_later = rules.double_on_any_cards and (rules.double_after_split or not is_split)
    may_double_later = read_only(doubles_later & may_hit & may_double(rules, total))
    return total, soft, cards, is_charlie, may_hit, may_double_later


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
        known_dealer: Floats | None = None,
    ) -> None:
        self._rules, self._unseen = rules, unseen
        self._depletion = 0.0 if rules.is_infinite else 1.0
        self._makes_blackjack = {1: 9, 10: 0}.get(up, _NO_CARD)  # the hole card's value less 1
        # Where he takes one bet in all, `Split` counts it once, and not for each hand.
        is_settled_apart = rules.dealer_peeks or (is_split and takes_one_bet_in_all(rules))
        self._taken = _NOTHING if is_settled_apart else _TAKEN[rules.dealer_blackjack_takes]

        shape = _shape(rules, sum(first_cards), 1 in first_cards, len(first_cards), is_split)
        self.total, self.soft, self.cards, is_charlie, self.may_hit, self.may_double_later = shape

        self.dealer = dealer = outcome_chances(rules, up, unseen, len(self.total), known_dealer)
        self.dealer_blackjack: Floats = dealer[BLACKJACK]
        self._dealer_draws_21: Floats = dealer[21 - LOWEST_TOTAL]
        is_plain_21 = rules.blackjack_beats_21 != "both"
        if is_plain_21:
            self._makes_blackjack = _NO_CARD
        self._ends = np.empty((len(self.total), PLAYS))
        is_early = rules.surrenders_early
        _end_values(dealer, self.total, is_charlie, is_plain_21, is_early, self._taken, self._ends)
        self.doubled: Floats = self._ends[:, DOUBLE]

    @property
    def played(self) -> Floats:
        """The chance that no peek ends the round."""
        return 1 - self.dealer_blackjack * self._rules.dealer_peeks

    def played_at(self, hand: int) -> float:
        return 1 - float(self.dealer_blackjack[hand]) * self._rules.dealer_peeks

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
        values = self._ends.copy()
        choices: tuple[Any, Any] = self.may_hit, self.may_double_later
        if later is not None:
            choices = self.may_hit * later[:, HIT], self.may_double_later * later[:, DOUBLE]
        shoe = self._unseen, self._depletion, self._makes_blackjack
        multisets, worth = (COUNTS, SIZE, WITH_CARD), np.empty(len(values))
        ends = self.doubled, self._taken
        _work_backwards(shoe, choices, later is None, multisets, ends, values, worth)
        return values

    def best_later(self, values: Floats) -> Ints:
        """Each hand's best move, had it drawn a card already."""
        allowed = values[:, : DOUBLE + 1].copy()
        allowed[~self.may_hit, HIT] = allowed[~self.may_double_later, DOUBLE] = -np.inf
        return np.asarray(allowed.argmax(axis=1))

    def spread(self, chances: Floats, hits: Floats) -> None:
        """Add to `chances` of holding each hand those of reaching it by `hits` from the others."""
        hits = hits * self.may_hit
        _work_forwards(self._unseen, self._depletion, hits, (COUNTS, SIZE, WITH_CARD), chances)


@always_compiled
def _end_values(
    dealer: Floats,
    total: Ints,
    is_charlie: Flags,
    is_plain_21: bool,
    surrenders_early: bool,
    taken: Taken,
    ends: Floats,
) -> None:
    """Each hand's value if it stands, if it surrenders, and if it is what a double has made."""
    for hand in range(len(total)):
        blackjack = dealer[BLACKJACK, hand]
        beats_all = 0.0 if is_plain_21 else blackjack
        won = 1 - beats_all
        for his in range(max(total[hand], LOWEST_TOTAL), 0 if is_charlie[hand] else 22):
            chance = dealer[his - LOWEST_TOTAL, hand] + (his == 21) * (blackjack - beats_all)
            won -= chance if his == total[hand] else 2 * chance
        late = -(1 - beats_all) / 2 - taken.plain * beats_all
        ends[hand, STAND] = won - taken.plain * beats_all
        ends[hand, DOUBLE] = 2 * won - taken.doubled * beats_all
        ends[hand, SURRENDER] = -0.5 if surrenders_early else late
        ends[hand, HIT] = ends[hand, SPLIT] = 0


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
