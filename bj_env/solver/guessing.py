"""Fills in `GUESSES` and `WORTHS`. A poor guess costs noise, and never changes a mean return."""

import math
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND
from bj_env.rules.cards import ONE_DECK, VALUES, full_shoe
from bj_env.rules.decisions import FEWEST_CARDS, layers_for
from bj_env.solver.dealer import BLACKJACK, draw_chances
from bj_env.solver.deals import HIGH, IS_BLACKJACK, LOW, PAIR_STARTS, STARTS, Deals
from bj_env.solver.hands import Hands, start_of, takes_one_bet_in_all
from bj_env.solver.multisets import CARDS_IN, HARD, SIZE, WITH_CARD, Floats
from bj_env.solver.solution import MODELLED, without_moot_rules
from bj_env.solver.splits import SECOND_CARDS, split_choices
from bj_env.strategy.guesses import GUESSES, STEEPEST_TILT, TAGS, TILT_STEP, WORTHS

_NOT_AFTER_A_SPLIT = {"blackjack_payout", "dealer_wins_blackjack_tie", "insurance", "surrender"}
_HAS_ACE = (CARDS_IN[:, 0] > 0).astype(np.int64)


@lru_cache(maxsize=64)
def guesses_for(rules: Rules) -> NDArray[Any]:
    """One set for each tilt, or just one where every round has a fresh shoe."""
    return _guesses(without_moot_rules(rules).replace(decks=math.inf), rules.has_cut_card)


@lru_cache(maxsize=8)
def _guesses(endless: Rules, tilts: bool) -> NDArray[Any]:
    all_tilts = range(-STEEPEST_TILT, STEEPEST_TILT + 1, TILT_STEP) if tilts else [0]
    guesses = np.zeros(len(all_tilts), GUESSES)
    edges = []
    for guess, tilt in zip(guesses, all_tilts, strict=True):
        deck = ONE_DECK * (1 - TAGS * tilt / (TAGS**2 @ ONE_DECK))
        for up in VALUES:
            _fill_hands(guess, endless, up, deck)
        guess["up"][1:, 1:] = (guess["second"][1:, 1:, 1:] @ deck).T / 52
        guess["first"][1:] = guess["up"][1:, 1:] @ deck / 52
        _fill_dealer(guess, endless, deck / 52)
        edges.append(guess["first"][1:] @ deck / 52)
    if tilts:
        guesses["edge_per_tilt"] = np.gradient(edges, TILT_STEP)[len(edges) // 2]
    return read_only(guesses)


def _fill_hands(guess: Any, rules: Rules, up: int, deck: Floats) -> None:
    deals = Deals(rules, up, deck)
    hands = deals.hands
    played = deals.hands.played[0]
    values = hands.values() / played
    worth = values[np.arange(len(values)), hands.best_later(values)]

    # In an infinite deck any hand will do for all that have its total and its layer.
    guess["last_layer"] = layers_for(rules) - 1
    layer = np.minimum(SIZE - FEWEST_CARDS, guess["last_layer"])
    each = np.flatnonzero(hands.may_hit & (layer >= 0))
    each = each[np.unique(((layer * 2 + _HAS_ACE) * 22 + HARD)[each], return_index=True)[1]]
    place = (layer[each], up, _HAS_ACE[each], HARD[each], slice(1, None))
    after = WITH_CARD[each]
    # The last hand is a hard 21, so any card busts it.
    guess["hit"][place] = np.where(after < 0, values[-1, HIT], worth[after])
    guess["double"][place] = np.where(after < 0, values[-1, DOUBLE], hands.doubled[after] / played)

    starts = deals.unsplit_values(None)[STARTS] / played
    for pair, start in zip(VALUES, PAIR_STARTS, strict=True):
        two_cards = values[WITH_CARD[SECOND_CARDS[pair - 1]]]
        guess["after_split"][up, pair, 1:] = after_split = _after_split(
            rules, pair, two_cards, deck
        )
        starts[start, SPLIT] = 2 * after_split @ deck / 52
    best = deals.legal_only(starts).max(axis=1)
    before_peek = deals.has_choice * played * best + deals.without_a_choice
    if_found = np.where(IS_BLACKJACK, -float(rules.dealer_wins_blackjack_tie), -1)
    for first, second in ((LOW + 1, HIGH + 1), (HIGH + 1, LOW + 1)):
        guess["second"][up, first, second] = before_peek
        guess["peek"][up, first, second] = (if_found - before_peek) / played


def _after_split(rules: Rules, pair: int, two_cards: Floats, deck: Floats) -> Floats:
    best = _best_of_a_split_hand(rules, pair, two_cards)
    unsplit = best[pair - 1]
    for _ in range(split_choices(rules, pair)[0] - 2):
        best[pair - 1] = max(unsplit, 2 * best @ deck / 52)
    return best


def _best_of_a_split_hand(rules: Rules, pair: int, two_cards: Floats) -> Floats:
    """[..., second card], from [..., second card, move], if it is not split again."""
    _, may_hit, may_double = split_choices(rules, pair)
    best = np.maximum(two_cards[..., STAND], np.where(may_hit, two_cards[..., HIT], -np.inf))
    return np.asarray(np.maximum(best, np.where(may_double, two_cards[..., DOUBLE], -np.inf)))


def _fill_dealer(guess: Any, rules: Rules, chances: Floats) -> None:
    has_ace, hard = np.indices((2, 32))
    soft = (has_ace > 0) & (hard <= 11)
    total = hard + 10 * soft
    draws = draw_chances(rules.hit_soft_17, rules.dealer_draws, total, soft)
    # [the total that stands, his hand], first as if he stopped there.
    worth = np.where(total > 21, 1.0, np.sign(np.arange(22)[:, None, None] - total))
    for now in range(21, 0, -1):
        after = worth[:, :, now + 1 : now + 11].copy()
        after[:, :, 0] = worth[:, 1:, now + 1]
        guess["dealer"][:, :, now, 1:] = after
        worth[:, :, now] += draws[:, now] * (after @ chances - worth[:, :, now])


def worths_for(rules: Rules) -> NDArray[Any]:
    """From a fresh shoe. It is rough, so that an env of thousands of games can afford it."""
    return _worths(
        Rules(**{key: getattr(rules, key) for key in MODELLED.keys() - _NOT_AFTER_A_SPLIT})
    )


@lru_cache(maxsize=4096)
def _worths(rules: Rules) -> NDArray[Any]:
    worths = np.zeros((), WORTHS)
    gone = np.eye(10) * (not rules.is_infinite)
    shoes = full_shoe(rules.decks) - gone
    two_cards = []  # [up, value]
    for up, shoe in zip(VALUES, shoes, strict=True):
        hands = Hands(start_of(rules, up, (), is_split=True), shoe, is_rough=True)
        chances = hands.dealer_chances
        played = hands.played_at(0)
        worths["dealer"][up - 1] = np.append(chances[:BLACKJACK], 1 - chances.sum()) / played
        # Where he takes one bet in all, the hand in play bears it, as in the answer key.
        if not (rules.dealer_peeks or takes_one_bet_in_all(rules)):
            worths["blackjack"][up - 1] = chances[BLACKJACK]
        two_cards.append(hands.values()[WITH_CARD[SECOND_CARDS]] / played)
    by_pair = np.array(two_cards).swapaxes(0, 1)
    best = np.stack([_best_of_a_split_hand(rules, p, by_pair[p - 1]) for p in VALUES], axis=1)
    seconds = shoes[:, None] - 2 * gone  # [up, pair, second card], as `best` is
    seconds = seconds / seconds.sum(axis=2, keepdims=True)
    mean = (seconds * best).sum(axis=2)
    paired = seconds.diagonal(axis1=1, axis2=2)
    kept = best.diagonal(axis1=1, axis2=2)
    most_hands = np.array([split_choices(rules, pair)[0] for pair in VALUES])

    @cache
    def worth(waiting: int, held: int) -> Any:
        """[up, pair]. The next hand may draw a pair card, and split again if that gains."""
        if not waiting:
            return 0
        rest = worth(waiting - 1, held)
        if held == limits.HANDS_PER_SEAT:
            return mean + rest
        gain = (worth(waiting + 1, held + 1) - kept - rest).clip(min=0)
        return mean + rest + paired * (held < most_hands) * gain

    for waiting, held in combinations(range(1, limits.HANDS_PER_SEAT + 1), 2):
        worths["waiting"][..., waiting - 1, held - 2] = worth(waiting, held)
    return read_only(worths)
