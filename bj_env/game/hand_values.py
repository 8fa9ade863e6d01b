"""The solver's value of each move, for the hand in a `View`."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.errors import CardError
from bj_env.game.views import View
from bj_env.rules import Rules
from bj_env.rules.actions import INSURE, Action
from bj_env.rules.cards import full_shoe
from bj_env.solver.advice import insurance_of, values_of
from bj_env.solver.multisets import Floats


class HandToValue(NamedTuple):
    """All that the values of a hand's moves depend on, but for the shoe."""

    rules: Rules
    cards: tuple[int, ...]  # values, sorted
    up: int
    legal: frozenset[Action]
    split_card: int  # or 0
    hands_held: int


def view_values(view: View, *, counting: bool = False) -> dict[Action, float]:
    """The answer key for the hand whose turn it is.

    Args:
        view: What its player sees.
        counting: Value it for the cards really unseen, while enough are left to finish the round.
            Otherwise the shoe is a fresh one, less the hand and the up card.

    Returns:
        The EV of each legal move, in bets on this hand; for insurance, what it adds. Empty between
        rounds.
    """
    if not view.legal_actions:
        return {}
    return hand_values(hand_to_value(view), np.array(view.unseen, np.float64) if counting else None)


def hand_to_value(view: View) -> HandToValue:
    hand = view.hand
    cards = tuple(sorted([card.value for card in hand.cards]))
    split_card = 0
    hands_held = 1
    if hand.is_split:
        split_card = hand.cards[0].value
        hands_held = len(view.seats[view.seat].hands)
    return HandToValue(
        view.rules, cards, view.up_card.value, view.legal_actions, split_card, hands_held
    )


def hand_values(hand: HandToValue, unseen: Floats | None) -> dict[Action, float]:
    """As `view_values`. Without `unseen`, the shoe is a fresh one."""
    if unseen is not None:
        try:
            return exact_values(hand, unseen)
        except CardError:
            pass  # the discards would come back in, which makes it much like a fresh shoe
    return dict(_fresh_values(hand))


def given_up(values: dict[Action, float], move: Action) -> float:
    return max(values.values()) - values[move]


@lru_cache(maxsize=50_000)
def _fresh_values(hand: HandToValue) -> dict[Action, float]:
    siblings = [hand.split_card] * (hand.hands_held - 1)
    gone = [*hand.cards, hand.up, *siblings]
    return exact_values(hand, fresh_shoe_less(hand.rules, gone))


def fresh_shoe_less(rules: Rules, gone: list[int]) -> Floats:
    shoe = np.array(full_shoe(rules.decks), np.float64)
    return shoe if rules.is_infinite else np.maximum(shoe - np.bincount(gone, minlength=11)[1:], 0)


def exact_values(hand: HandToValue, shoe: Floats) -> dict[Action, float]:
    rules, cards, up, legal, _, hands_held = hand
    if INSURE in legal:
        return {Action.INSURE: insurance_of(shoe), Action.DECLINE: 0.0}
    return values_of(rules, cards, up, shoe, legal, hands_held)
