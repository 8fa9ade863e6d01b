"""Fills in luck's baselines. A poor one leaves more noise, and never changes a mean."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND
from bj_env.rules.cards import ONE_DECK, VALUES
from bj_env.rules.decisions import FEWEST_CARDS, hand_sizes_for
from bj_env.solver.dealer import draw_probabilities
from bj_env.solver.deals import HIGH, IS_BLACKJACK, LOW, PAIR_STARTS, STARTS, Deals
from bj_env.solver.multisets import CARDS_IN, HARD, SIZE, WITH_CARD, Floats
from bj_env.solver.solution import without_ev_neutral_rules
from bj_env.solver.splits import SECOND_CARDS, split_choices
from bj_env.strategy.baselines import BASELINES, BUCKET_WIDTH, HIGHEST_BUCKET, TAGS

_HAS_ACE = (CARDS_IN[:, 0] > 0).astype(np.int64)


@lru_cache(maxsize=64)
def baselines_for(rules: Rules) -> NDArray[Any]:
    """One set for each count bucket, or just one where every round has a fresh shoe."""
    return _baselines(without_ev_neutral_rules(rules).replace(decks=math.inf), rules.has_cut_card)


@lru_cache(maxsize=8)
def _baselines(endless: Rules, has_buckets: bool) -> NDArray[Any]:
    buckets = range(-HIGHEST_BUCKET, HIGHEST_BUCKET + 1, BUCKET_WIDTH) if has_buckets else [0]
    baselines = np.zeros(len(buckets), BASELINES)
    edges = []
    for baseline, true_count in zip(baselines, buckets, strict=True):
        deck = ONE_DECK * (1 - TAGS * true_count / (TAGS**2 @ ONE_DECK))
        for up in VALUES:
            _fill_hands(baseline, endless, up, deck)
        baseline["up"][1:, 1:] = (baseline["second"][1:, 1:, 1:] @ deck).T / 52
        baseline["first"][1:] = baseline["up"][1:, 1:] @ deck / 52
        _fill_dealer(baseline, endless, deck / 52)
        edges.append(baseline["first"][1:] @ deck / 52)
    if has_buckets:
        baselines["edge_per_count"] = np.gradient(edges, BUCKET_WIDTH)[len(edges) // 2]
    return read_only(baselines)


def _fill_hands(baseline: Any, rules: Rules, up: int, deck: Floats) -> None:
    deals = Deals(rules, up, deck)
    hands = deals.hands
    played = deals.hands.played[0]
    values = hands.values() / played
    best_values = values[np.arange(len(values)), hands.best_later(values)]

    # In an infinite deck any hand will do for all that have its total and its size.
    baseline["last_size_index"] = hand_sizes_for(rules) - 1
    size_index = np.minimum(SIZE - FEWEST_CARDS, baseline["last_size_index"])
    each = np.flatnonzero(hands.may_hit & (size_index >= 0))
    each = each[np.unique(((size_index * 2 + _HAS_ACE) * 22 + HARD)[each], return_index=True)[1]]
    place = (size_index[each], up, _HAS_ACE[each], HARD[each], slice(1, None))
    after = WITH_CARD[each]
    # The last hand is a hard 21, so any card busts it.
    baseline["hit"][place] = np.where(after < 0, values[-1, HIT], best_values[after])
    baseline["double"][place] = np.where(
        after < 0, values[-1, DOUBLE], hands.doubled[after] / played
    )

    starts = deals.unsplit_values(None)[STARTS] / played
    for pair, start in zip(VALUES, PAIR_STARTS, strict=True):
        two_cards = values[WITH_CARD[SECOND_CARDS[pair - 1]]]
        baseline["after_split"][up, pair, 1:] = after_split = _after_split(
            rules, pair, two_cards, deck
        )
        starts[start, SPLIT] = 2 * after_split @ deck / 52
    best = deals.legal_only(starts).max(axis=1)
    before_peek = deals.has_choice * played * best + deals.without_a_choice
    if_found = np.where(IS_BLACKJACK, -float(rules.dealer_wins_blackjack_tie), -1)
    for first, second in ((LOW + 1, HIGH + 1), (HIGH + 1, LOW + 1)):
        baseline["second"][up, first, second] = before_peek
        baseline["peek"][up, first, second] = (if_found - before_peek) / played


def _after_split(rules: Rules, pair: int, two_cards: Floats, deck: Floats) -> Floats:
    best = best_of_a_split_hand(rules, pair, two_cards)
    unsplit = best[pair - 1]
    for _ in range(split_choices(rules, pair)[0] - 2):
        best[pair - 1] = max(unsplit, 2 * best @ deck / 52)
    return best


def best_of_a_split_hand(rules: Rules, pair: int, two_cards: Floats) -> Floats:
    """[..., second card], from [..., second card, move], if it is not split again."""
    _, may_hit, may_double = split_choices(rules, pair)
    best = np.maximum(two_cards[..., STAND], np.where(may_hit, two_cards[..., HIT], -np.inf))
    return np.asarray(np.maximum(best, np.where(may_double, two_cards[..., DOUBLE], -np.inf)))


def _fill_dealer(baseline: Any, rules: Rules, probabilities: Floats) -> None:
    has_ace, hard = np.indices((2, 32))
    soft = (has_ace > 0) & (hard <= 11)
    total = hard + 10 * soft
    draws = draw_probabilities(rules.hit_soft_17, rules.dealer_draws, total, soft)
    # [the total that stands, his hand], first as if he stopped there.
    best_values = np.where(total > 21, 1.0, np.sign(np.arange(22)[:, None, None] - total))
    for now in range(21, 0, -1):
        after = best_values[:, :, now + 1 : now + 11].copy()
        after[:, :, 0] = best_values[:, 1:, now + 1]
        baseline["dealer"][:, :, now, 1:] = after
        best_values[:, :, now] += draws[:, now] * (after @ probabilities - best_values[:, :, now])
