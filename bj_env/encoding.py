"""From a player's view of a table to the observation that an env would give."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.game.views import View
from bj_env.kernel.state import CHIP, DEEP_STACK, Records
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import Observer, ShoeObserver, one_by_one
from bj_env.prompts.prompt import observation_in_words
from bj_env.rules.actions import Phase
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import NO_HAND, Context, context_number

Observation = NDArray[np.float32] | np.int64 | tuple[int, int, int] | str


def encode_observation(view: View, env: str = "round", **settings: Any) -> Observation:
    """The observation that an env would give of a view.

    Args:
        view: What a player sees. It knows of no limit of rounds, so all are shown as left.
        env: "round", "shoe", "bankroll" or "classic".
        **settings: The env's own: `observation`, `bets`, `true_count`, `chips` and `max_rounds`.

    Returns:
        An array, a number, a tuple or text, by the kind of observation.

    Raises:
        InputError: One view cannot give that observation.
    """
    observer = observer_for(view.rules, env, **settings)
    if observer.is_text:
        with_bets = dataclasses.replace(view, bet_sizes=observer.bet_sizes)
        return observation_in_words(with_bets, observer.settings)
    if observer.lists_cards:
        raise InputError("One view cannot say which cards were shown since the last step.")
    batch = observer.observe(raw_obs_of(view, observer))
    observation: Observation = next(iter(one_by_one(batch)))
    return observation


def raw_obs_of(view: View, observer: Observer) -> Records:
    """Where the stack is too deep to matter, it is shown as the one that episodes start with."""
    raw_obs = observer.at_the_start()
    if view.legal_actions or not isinstance(observer, ShoeObserver):
        if not view.dealer.cards:
            raise InputError("The Round env has no observation of a table without cards.")
        raw_obs["state_index"] = view.state_index
        raw_obs["cards"] = len(view.hand.cards)
        raw_obs["total"] = view.hand.total
        if observer.is_markov:
            raw_obs["context"] = context_number(*_context_of(view))
    if raw_obs["state_index"][0] != NO_HAND:
        raw_obs["bet"] = view.seats[view.seat].bet
    if not observer.bet_sizes:  # to read the unseen cards would mark it as a counter
        return raw_obs
    raw_obs["unseen"] = view.unseen
    raw_obs["is_new_shoe"] = not view.legal_actions and view.unseen == full_shoe(view.rules.decks)
    if view.chips < DEEP_STACK / 2:
        raw_obs["chips"] = round(view.chips * CHIP)
    return raw_obs


def _context_of(view: View) -> Context:
    hand = view.hand
    first, second = (card.value for card in hand.cards[:2])
    shows_card = hand.is_split or (view.phase == Phase.INSURING and first == second)
    hands = len(view.seats[view.seat].hands)
    waiting = hands - view.hand_number - 1
    return Context(hand.is_blackjack, first if shows_card else 0, waiting, hands)
