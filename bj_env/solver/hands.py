"""The value of each move for every hand that can grow from some first cards.

Under a peek, each value is carried multiplied by the chance that the dealer has no blackjack.
That lets the hole card be treated as if it were dealt last. Divide by `Hands.played` at the end.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, HIT
from bj_env.arrays import read_only
from bj_env.rules import Rules
from bj_env.situations import HARD_ROW, SOFT_ROW
from bj_env.solver.dealer import Dealer
from bj_env.solver.endings import BLACKJACK, LOWEST_TOTAL
from bj_env.solver.multisets import SIZE, Floats, Ints, totals_from
from bj_env.solver.passes import (
    DOUBLED,
    HAND,
    NO_CARD,
    PLAYS,
    TERMS,
    WORTH,
    Records,
    work_backwards,
    work_forwards,
)

Flags = NDArray[np.bool_]

_DOUBLING_TOTALS = {"any": range(22), "9-11": range(9, 12), "10-11": range(10, 12), "none": ()}
# The bets that his blackjack takes from a hand: plain, doubled, and doubled and bust.
_TAKEN = {"all": (1, 2, 2), "original": (1, 1, 1), "original-and-busted": (1, 1, 2)}
_BEST_PLAY = np.zeros((0, PLAYS))
_EVERY_HAND = np.arange(len(SIZE))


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


class Start:
    """What holds in any shoe, for the hands that grow from some first cards against one up card."""

    def __init__(
        self, rules: Rules, up: int, hard_total: int, has_ace: bool, card_count: int, is_split: bool
    ) -> None:
        self.rules, self.dealer = rules, Dealer(rules, up, hard_total)
        self.total, self.soft = totals_from(hard_total, has_ace)
        self.cards, self.hands = _hands_from(rules, hard_total, has_ace, card_count, is_split)
        self.numbers = _EVERY_HAND[: len(self.total)]
        self.terms = _terms(rules, up, is_split)


@lru_cache(maxsize=1024)
def _hands_from(
    rules: Rules, hard_total: int, has_ace: bool, card_count: int, is_split: bool
) -> tuple[Ints, Records]:
    total = totals_from(hard_total, has_ace)[0]
    cards, hands = read_only(SIZE[: len(total)] + card_count), np.zeros(len(total), HAND)
    hands["total"], hands["is_charlie"] = total, cards >= (rules.charlie or np.inf)
    hands["may_hit"] = may_play(rules, total) & ~hands["is_charlie"]
    if rules.double_on_any_cards and (rules.double_after_split or not is_split):
        hands["may_double_later"] = hands["may_hit"] & may_double(rules, total)
    return cards, hands


@lru_cache(maxsize=1024)
def _terms(rules: Rules, up: int, is_split: bool) -> Records:
    is_plain_21 = rules.blackjack_beats_21 != "both"
    makes_blackjack = NO_CARD if is_plain_21 else {1: 9, 10: 0}.get(up, NO_CARD)
    # Where he takes one bet in all, `Split` counts it once, and not for each hand.
    is_settled_apart = rules.dealer_peeks or (is_split and takes_one_bet_in_all(rules))
    taken = (0, 0, 0) if is_settled_apart else _TAKEN[rules.dealer_blackjack_takes]
    terms = (not rules.is_infinite, makes_blackjack, *taken, is_plain_21, rules.surrenders_early)
    return np.array([terms], TERMS)


_start = lru_cache(maxsize=4096)(Start)


def start_of(
    rules: Rules, up: int, first_cards: tuple[int, ...], *, is_split: bool = False
) -> Start:
    return _start(rules, up, sum(first_cards), 1 in first_cards, len(first_cards), is_split)


class Hands:
    """Hands are numbered by the multiset drawn to the first cards, which `unseen` no longer holds.

    Given `numbers`, only those are valued, which must be all that their play can lead to.
    """

    def __init__(self, start: Start, unseen: Floats, numbers: Ints | None = None) -> None:
        self._start, self._rules, self._unseen = (
            start,
            start.rules,
            np.ascontiguousarray(unseen, float),
        )
        self._numbers = start.numbers if numbers is None else numbers
        self._dealer = start.dealer.chances(unseen, self._numbers)
        self.total, self.soft, self.cards = start.total, start.soft, start.cards

    @property
    def may_hit(self) -> Flags:
        return self._start.hands["may_hit"]

    @property
    def may_double_later(self) -> Flags:
        return self._start.hands["may_double_later"]

    @property
    def dealer_blackjack(self) -> Floats:
        chances: Floats = self._dealer[BLACKJACK]
        return chances

    @property
    def doubled(self) -> Floats:
        """Each hand's value if it is what a double has made."""
        return self._worked_out(None)[:, DOUBLED]

    @property
    def played(self) -> Floats:
        """The chance that no peek ends the round."""
        return 1 - self.dealer_blackjack * self._rules.dealer_peeks

    def played_at(self, hand: int) -> float:
        return 1 - self._dealer.item(BLACKJACK, hand) if self._rules.dealer_peeks else 1.0

    def as_blackjack(self, hand: int) -> float:
        """The value of standing, for a hand that is a blackjack."""
        rules, tie = self._rules, self.dealer_blackjack[hand]
        draws_21 = self._dealer[21 - LOWEST_TOTAL, hand]
        pushes = tie + (draws_21 if rules.blackjack_beats_21 == "neither" else 0)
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
        return self._worked_out(later)[:, :PLAYS]

    def _worked_out(self, later: Floats | None) -> Floats:
        start, values = self._start, np.zeros((len(self.total), WORTH + 1))
        plan = _BEST_PLAY if later is None else np.ascontiguousarray(later, np.float64)
        shoe = self._numbers, self._unseen, self._dealer
        work_backwards()(start.terms, start.hands, *shoe, plan, values)
        return values

    def best_later(self, values: Floats) -> Ints:
        """Each hand's best move, had it drawn a card already."""
        allowed = values[:, : DOUBLE + 1].copy()
        allowed[~self.may_hit, HIT] = allowed[~self.may_double_later, DOUBLE] = -np.inf
        return np.asarray(allowed.argmax(axis=1))

    def spread(self, chances: Floats, hits: Floats) -> None:
        """Add to `chances` of holding each hand those of reaching it by `hits` from the others."""
        depletion = 0.0 if self._rules.is_infinite else 1.0
        work_forwards(self._unseen, depletion, hits * self.may_hit, chances)
