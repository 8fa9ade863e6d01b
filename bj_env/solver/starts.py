"""Draws what a hand's observation leaves open, as often as optimal play holds it."""

import itertools
import random
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.cards import VALUES, full_shoe, hand_total
from bj_env.rules.decisions import FEWEST_CARDS, ROW, ROW_PAIR, STATES, UP, Context
from bj_env.solver.decision_values import hands_held
from bj_env.solver.multisets import CARDS_IN
from bj_env.solver.solution import solve
from bj_env.solver.splits import SECOND_CARDS


class Holding(NamedTuple):
    """A hand that is in some decision."""

    cards: tuple[int, ...]  # values in the order dealt; a split hand's first is the split card
    context: Context


class _Candidates(NamedTuple):
    hands: list[tuple[int, int]]  # the split card or 0, and the multiset drawn to it
    cumulative_weights: list[float]


def can_hold(rules: Rules, state_index: int, cards: int | None) -> bool:
    """Whether any play comes to this decision. `cards` is None for a hand of any size."""
    return (state_index, cards) in _candidates(rules, int(UP[state_index]))


def draw_holding(rules: Rules, state_index: int, cards: int | None, rng: random.Random) -> Holding:
    """For a decision that `can_hold`. Where optimal play never comes, one who always hits does."""
    up = int(UP[state_index])
    candidates = _candidates(rules, up)[state_index, cards]
    ((split_card, drawn),) = rng.choices(
        candidates.hands, cum_weights=candidates.cumulative_weights
    )
    in_order = _in_an_order_of_play(split_card, drawn)
    if not split_card:
        return Holding(in_order, Context())
    contexts = _split_contexts(rules, up, in_order, may_resplit=bool(ROW_PAIR[ROW[state_index]]))
    (context,) = rng.choices(list(contexts), list(contexts.values()))
    return Holding(in_order, context)


@lru_cache(maxsize=160)
def _candidates(rules: Rules, up: int) -> dict[tuple[int, int | None], _Candidates]:
    weights: dict[tuple[int, int | None], dict[tuple[int, int], float]] = defaultdict(dict)
    for split_card, decision, drawn, weight in hands_held(solve(rules).deals_against(up)):
        size_index, state_index = divmod(decision, STATES)
        if split_card and _needs_too_many_of_a_kind(rules, state_index, split_card, drawn):
            continue
        for cards in (None, size_index + FEWEST_CARDS):
            weights[state_index, cards][split_card, drawn] = weight
    return {
        key: _Candidates(list(own), list(itertools.accumulate(own.values())))
        for key, own in weights.items()
    }


def _needs_too_many_of_a_kind(rules: Rules, state_index: int, split_card: int, drawn: int) -> bool:
    """As does a pair in the last of four hands, from a single deck."""
    if drawn != SECOND_CARDS[split_card - 1]:
        return False
    cards = _in_an_order_of_play(split_card, drawn)
    may_resplit = bool(ROW_PAIR[ROW[state_index]])
    return not _split_contexts(rules, int(UP[state_index]), cards, may_resplit=may_resplit)


@cache
def _in_an_order_of_play(split_card: int, drawn: int) -> tuple[int, ...]:
    """One in which the hand is not 21 before its last card, and pairs up only if it must."""

    def completed(hand: tuple[int, ...], rest: list[int]) -> tuple[int, ...] | None:
        if not rest:
            return hand
        if hand_total(hand)[0] == 21:
            return None
        for card in sorted(set(rest), key=lambda card: card == split_card):
            others = rest.copy()
            others.remove(card)
            if whole := completed((*hand, card), others):
                return whole
        return None

    first = (split_card,) if split_card else ()
    cards = np.repeat(VALUES, CARDS_IN[drawn]).tolist()
    return completed(first, cards) or (*first, *cards)  # the second only where 21 may hit


@lru_cache(maxsize=4096)
def _split_contexts(
    rules: Rules, up: int, cards: tuple[int, ...], *, may_resplit: bool
) -> dict[Context, float]:
    """How often a split hand with these cards has each place among the seat's hands."""
    pair = cards[0]
    split = solve(rules).deals_against(up).split_of(pair)
    values = split.optimal_values()
    shoe = full_shoe(rules.decks)
    found: dict[Context, float] = defaultdict(float)

    def share_of_pair_cards(hands: int) -> float:
        if rules.is_infinite:
            return shoe[pair - 1] / 52
        out = [up, *cards, *[pair] * (hands - 1)]
        return max(shoe[pair - 1] - out.count(pair), 0) / (sum(shoe) - len(out))

    def walk(waiting: int, hands: int, weight: float, *, resplits: bool) -> None:
        """From the turn of a hand that has `waiting` more behind it."""
        if waiting < 0 or not weight:
            return
        has_room = hands < split.most_hands
        if cards[1] != pair or len(cards) > 2 or has_room == may_resplit:
            found[Context(card=pair, waiting=waiting, hands=hands)] += weight
        splits = share_of_pair_cards(hands) if resplits and has_room else 0
        walk(waiting + 1, hands + 1, weight * splits, resplits=resplits)
        walk(waiting - 1, hands, weight * (1 - splits), resplits=resplits)

    walk(1, 2, 1.0, resplits=values.always > values.never)
    if not found:  # only a player who resplits comes to the limit of hands
        walk(1, 2, 1.0, resplits=True)
    return found
