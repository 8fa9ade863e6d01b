"""How the options of a reset have an episode begin."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bj_env.cards import VALUES, full_shoe, take_from_shoe, value_name
from bj_env.errors import InputError
from bj_env.kernel.episodes import RESET, RESET_EXPLORING, RESET_IN_STATE
from bj_env.kernel.state import Records, leave_cards, stack_cards
from bj_env.rules import Rules
from bj_env.text.safe import quoted
from bj_env.text.values import parse_switch, parse_whole


class Start(NamedTuple):
    command: int = RESET
    cards: list[int] | None = None
    unseen: list[int] | None = None
    state: tuple[int, int] | None = None  # one of the kernel's TEXTBOOK_HANDS, and the up card

    def prepare(self, envs: Records, index: int) -> None:
        if self.cards is not None:
            stack_cards(envs["table"], index, self.cards)
        if self.unseen is not None:
            leave_cards(envs["table"], index, self.unseen)
        if self.state is not None:
            envs["episode"]["next_hand"][index], envs["episode"]["next_up"][index] = self.state


def start_for(options: Mapping[str, Any], rules: Rules) -> Start:
    chosen = {name: value for name, value in options.items() if value is not None}
    if not parse_switch(chosen.get("exploring_start", False), "exploring_start"):
        chosen.pop("exploring_start", None)
    if len(chosen) > 1:
        raise InputError(f"{' and '.join(chosen)} each pick the cards. Give one of them.")
    if "cards" in chosen:
        return Start(cards=[card.code for card in take_from_shoe(chosen["cards"], rules.decks)])
    if "unseen" in chosen:
        return Start(unseen=_checked_unseen(chosen["unseen"], rules))
    if "state" in chosen:
        return Start(RESET_IN_STATE, state=_textbook_state(chosen["state"]))
    return Start(RESET_EXPLORING if chosen else RESET)


def _checked_unseen(given: Any, rules: Rules) -> list[int]:
    if rules.is_infinite or rules.shuffle != "random":
        raise InputError("Starting from unseen cards needs finite decks, and shuffle=random.")
    if np.shape(given) != (10,):
        raise InputError("Unseen cards are ten counts: A, 2 ... 9, T.")
    unseen = [
        parse_whole(count, f"The count of unseen {value_name(value)}s", 0, most)
        for value, count, most in zip(VALUES, given, full_shoe(rules.decks), strict=True)
    ]
    if not any(unseen):
        raise InputError("No card is unseen, so there is nothing to deal.")
    return unseen


def _textbook_state(state: Any) -> tuple[int, int]:
    hands = [(total, 0) for total in range(4, 22)] + [(total, 1) for total in range(12, 22)]
    try:
        total, up, ace = state
        return [*hands, (21, 2)].index((total, ace)), VALUES[VALUES.index(up)]
    except (TypeError, ValueError):
        raise InputError(
            f"{quoted(state)} is not a state. Give (total, up card, usable ace): a total of 4 to "
            "21, or from 12 with the ace; a card of 1 to 10; and 0 or 1, or 2 for a blackjack."
        ) from None
