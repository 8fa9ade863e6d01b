"""The solver's answer key for a view."""

from functools import lru_cache

import numpy as np

from bj_env.actions import INSURE, Action
from bj_env.cards import full_shoe
from bj_env.errors import CardError
from bj_env.rules import Rules
from bj_env.solver.advice import insurance_of, values_of
from bj_env.solver.multisets import Floats
from bj_env.table.views import View


def view_values(view: View, *, counting: bool = False) -> dict[Action, float]:
    """The EV of each legal move, in bets on this hand; for insurance, what it adds.

    The shoe is a fresh one less the hand and the up card, or with `counting`, the cards really
    unseen, as long as enough of them are left to finish the round.
    """
    if not view.legal_actions:
        return {}
    hand = view.hand
    cards = tuple(sorted([card.value for card in hand.cards]))
    hands_held = len(view.seats[view.seat].hands) if hand.is_split else 1
    question = (view.rules, cards, view.up_card.value, view.legal_actions, hands_held)
    if counting:
        try:
            return _values(*question, np.array(view.unseen, np.float64))
        except CardError:
            pass  # the discards would come back in, which makes it much like a fresh shoe
    siblings = (hand.cards[0].value,) * (hands_held - 1)
    return dict(_fresh_values(*question, siblings))


def given_up(values: dict[Action, float], move: Action) -> float:
    return max(values.values()) - values[move]


@lru_cache(maxsize=50_000)
def _fresh_values(
    rules: Rules,
    cards: tuple[int, ...],
    up: int,
    legal: frozenset[Action],
    hands_held: int,
    siblings: tuple[int, ...],
) -> dict[Action, float]:
    shoe = fresh_shoe_less(rules, [*cards, up, *siblings])
    return _values(rules, cards, up, legal, hands_held, shoe)


def fresh_shoe_less(rules: Rules, gone: list[int]) -> Floats:
    shoe = np.array(full_shoe(rules.decks), np.float64)
    return shoe if rules.is_infinite else np.maximum(shoe - np.bincount(gone, minlength=11)[1:], 0)


def _values(
    rules: Rules,
    cards: tuple[int, ...],
    up: int,
    legal: frozenset[Action],
    hands_held: int,
    shoe: Floats,
) -> dict[Action, float]:
    if INSURE in legal:
        return {Action.INSURE: insurance_of(shoe), Action.DECLINE: 0.0}
    return values_of(rules, cards, up, shoe, legal, hands_held)
