"""The moves that a player can make, and the phases of a round."""

import operator
from enum import IntEnum
from typing import SupportsIndex

from bj_env.errors import InvalidActionError
from bj_env.text.output import quoted


class Action(IntEnum):
    """A move. Its number is the envs' action.

    Attributes:
        STAND: 0. Take no more cards.
        HIT: 1. Take a card.
        DOUBLE: 2. Double the bet, and take exactly one more card.
        SPLIT: 3. Play a pair as two hands, each with a bet.
        SURRENDER: 4. Give the hand up, for half the bet.
        INSURE: 5. Stake half the bet on the dealer's having a blackjack.
        DECLINE: 6. Do not insure.
    """

    STAND = 0
    HIT = 1
    DOUBLE = 2
    SPLIT = 3
    SURRENDER = 4
    INSURE = 5
    DECLINE = 6

    def __repr__(self) -> str:
        return f"Action.{self.name}"

    @property
    def word(self) -> str:
        """Its name in lower case, such as "hit"."""
        return self.name.lower()


class Phase(IntEnum):
    """What a table is waiting for.

    Attributes:
        BETTING: A bet, between rounds.
        INSURING: An answer to the offer of insurance.
        PLAYING: A move.
    """

    BETTING = 0
    INSURING = 1
    PLAYING = 2


# Plain numbers, for compiled code and array indices.
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE, DECLINE = map(int, Action)
BETTING, INSURING, PLAYING = map(int, Phase)
MOVES = len(Action)
BY_WORD = {action.word: action for action in Action}


def action_number(value: SupportsIndex, count: int = MOVES) -> int:
    """`value` as a plain number below `count`."""
    try:
        number = operator.index(value)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        raise InvalidActionError(
            f"{quoted(value)} is not an action. Give an Action, or a number from 0 to {count - 1}."
        )
    return number


def as_action(value: SupportsIndex | str) -> Action:
    """The action with this number or name."""
    if isinstance(value, str) and value.strip().lower() in BY_WORD:
        return BY_WORD[value.strip().lower()]
    return Action(action_number(value))  # type: ignore[arg-type]
