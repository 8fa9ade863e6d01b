"""What the solver says of a table: the value of each move, and the luck in a round."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.errors import CardError
from bj_env.kernel import stepwise
from bj_env.kernel.luck import PILE
from bj_env.kernel.state import CHIP, rules_record
from bj_env.rules import Rules
from bj_env.rules.actions import INSURE, Action
from bj_env.rules.cards import full_shoe
from bj_env.solver.advice import insurance_of, values_of
from bj_env.solver.guessing import guesses_for
from bj_env.solver.multisets import Floats
from bj_env.table.table import Table, records_of
from bj_env.table.views import View


class Question(NamedTuple):
    """All that the values of a hand's moves depend on, but for the shoe."""

    rules: Rules
    cards: tuple[int, ...]  # values, sorted
    up: int
    legal: frozenset[Action]
    split_card: int  # or 0
    hands_held: int


def view_values(view: View, *, counting: bool = False) -> dict[Action, float]:
    """The EV of each legal move, in bets on this hand; for insurance, what it adds.

    The shoe is a fresh one less the hand and the up card, or with `counting`, the cards really
    unseen, as long as enough of them are left to finish the round.
    """
    if not view.legal_actions:
        return {}
    return hand_values(question_of(view), np.array(view.unseen, np.float64) if counting else None)


def question_of(view: View) -> Question:
    hand = view.hand
    cards = tuple(sorted([card.value for card in hand.cards]))
    split_card = 0
    hands_held = 1
    if hand.is_split:
        split_card = hand.cards[0].value
        hands_held = len(view.seats[view.seat].hands)
    return Question(
        view.rules, cards, view.up_card.value, view.legal_actions, split_card, hands_held
    )


def hand_values(question: Question, unseen: Floats | None) -> dict[Action, float]:
    """As `view_values`. Without `unseen`, the shoe is a fresh one."""
    if unseen is not None:
        try:
            return exact_values(question, unseen)
        except CardError:
            pass  # the discards would come back in, which makes it much like a fresh shoe
    return dict(_fresh_values(question))


def given_up(values: dict[Action, float], move: Action) -> float:
    return max(values.values()) - values[move]


@lru_cache(maxsize=50_000)
def _fresh_values(question: Question) -> dict[Action, float]:
    siblings = [question.split_card] * (question.hands_held - 1)
    gone = [*question.cards, question.up, *siblings]
    return exact_values(question, fresh_shoe_less(question.rules, gone))


def fresh_shoe_less(rules: Rules, gone: list[int]) -> Floats:
    shoe = np.array(full_shoe(rules.decks), np.float64)
    return shoe if rules.is_infinite else np.maximum(shoe - np.bincount(gone, minlength=11)[1:], 0)


def exact_values(question: Question, shoe: Floats) -> dict[Action, float]:
    rules, cards, up, legal, _, hands_held = question
    if INSURE in legal:
        return {Action.INSURE: insurance_of(shoe), Action.DECLINE: 0.0}
    return values_of(rules, cards, up, shoe, legal, hands_held)


STACKED = "some cards were stacked"


def why_luck_is_unknown(rules: Rules) -> str | None:
    if rules.shuffle == "random":
        return None
    return f"the {rules.shuffle} shuffle is not random, so the cards' chances are not known"


def luck_of(table: Table, seat: int) -> float | None:
    """In chips. None where the cards did not come by known chances."""
    tables = records_of(table)
    is_stacked = tables["shoe"]["stacked_until"][0] > tables["shoe"]["round_start"][0]
    if is_stacked or why_luck_is_unknown(table.rules):
        return None
    return stepwise.round_luck(tables, seat, guesses_for(table.rules), np.zeros(1, PILE)) / CHIP


def luck_as_if_drawn(table: Table, rules: Rules, unseen: Sequence[int]) -> float:
    """Of a lone seat whose stacked cards stand for ones that were drawn from `unseen`."""
    tables = records_of(table).copy()
    tables["rules"] = rules_record(rules)
    shoe = tables["shoe"]
    shoe["at_deal"] = unseen
    shoe["stacked_until"] = 0
    return stepwise.round_luck(tables, 0, guesses_for(rules), np.zeros(1, PILE)) / CHIP
