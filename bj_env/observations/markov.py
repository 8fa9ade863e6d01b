"""The `markov` observation: the number of a state in the game's whole model."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bj_env.errors import InputError, NoModelError
from bj_env.kernel.state import CHIP, Records
from bj_env.observations.observers import BankrollObserver, Masks, Observer
from bj_env.observations.settings import EnvSettings
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import (
    ENDED,
    STATES,
    HandState,
    cards_in,
    context_number,
    decision_numbers,
    hand_state_at,
    markov_key,
)
from bj_env.solver.mdp import Mdp
from bj_env.solver.multisets import Ints
from bj_env.solver.round_model import RoundModel, round_model
from bj_env.text.parsing import parse_whole


class RoundState(NamedTuple):
    """A state of Round or Classic.

    Attributes:
        hand: As `decode_observation` gives it.
        is_blackjack: Whether it was dealt as one.
        card: The card that was split, or while insurance is on offer, that of a pair; or else 0.
        waiting: The hands of the split that play after this one.
        hands: How many the seat holds in all.
    """

    hand: HandState
    is_blackjack: bool
    card: int
    waiting: int
    hands: int


class BankrollState(NamedTuple):
    """A state of Bankroll."""

    chips: float
    rounds_left: int


class MarkovObserver(Observer):
    """What the envs' `markov` observations share."""

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        if not rules.is_infinite:
            raise NoModelError(
                "With a real shoe, a state would have to hold every card that has gone. For the "
                'markov observation, give rules with decks="inf".'
            )
        super().__init__(rules, settings, shows_cards)

    @property
    def state_count(self) -> int:
        raise NotImplementedError

    @property
    def mdp(self) -> Mdp:
        raise NotImplementedError

    def raw_obs_of(self, states: Ints) -> Records:
        """What the kernel shows in each of these states."""
        raise NotImplementedError

    def decode(self, state: int) -> RoundState | BankrollState | None:
        raise NotImplementedError

    def checked_state(self, state: Any) -> int:
        if isinstance(state, np.ndarray) and not state.ndim:
            state = state.item()
        return parse_whole(state, "A state", 0, self.state_count - 1)

    def add_game(self, rules: Rules) -> None:
        raise NoModelError("Each game numbers its states anew, so a markov env plays only one.")

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.state_count)


class MarkovRoundObserver(MarkovObserver):
    """Round's and Classic's."""

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        super().__init__(rules, settings, shows_cards=bool(rules.charlie))
        self.action_count = 2 if self.name == "classic" else MOVES

    @cached_property
    def _keys(self) -> Ints:
        return self.model.keys

    @property
    def model(self) -> RoundModel:
        return round_model(self.rules, self.action_count)

    @property
    def state_count(self) -> int:
        return len(self._keys)

    @property
    def mdp(self) -> Mdp:
        return self.model.mdp

    def new_episode(self) -> Records:
        episode = super().new_episode()
        episode["shows_context"] = True
        return episode

    def masks(self, raw_obs: Records) -> Masks:
        return super().masks(raw_obs)[:, : self.action_count]

    def raw_obs_of(self, states: Ints) -> Records:
        chosen = [self.model.states[number] for number in states.tolist()]
        raw_obs = self.at_the_start(np.array([state.decision for state in chosen]))
        raw_obs["context"] = [context_number(*state.context) for state in chosen]
        return raw_obs

    def decode(self, state: int) -> RoundState | None:
        if state == len(self.model.states):
            return None
        decision, context = self.model.states[state]
        cards = int(cards_in(np.array(decision))) if self.shows_cards else None
        return RoundState(hand_state_at(decision % STATES, cards), *context)

    def observe(self, raw_obs: Records) -> Any:
        decisions = raw_obs["state_index"]
        if self.shows_cards:
            decisions = decision_numbers(decisions, raw_obs["cards"])
        contexts = raw_obs["context"].astype(np.int64)
        keys = markov_key(np.where(contexts == ENDED, 0, decisions), contexts)
        states = self._keys.searchsorted(keys)
        if (self._keys[states] != keys).any():
            raise InputError(
                "This hand has no markov observation: it is under other rules than the env's, or "
                "it cannot afford its moves."
            )
        return states


class MarkovBankrollObserver(MarkovObserver, BankrollObserver):
    """Bankroll's, under `auto_play`."""

    @property
    def state_count(self) -> int:
        return int(self.model.first_states[-1])

    @property
    def mdp(self) -> Mdp:
        return self.model.mdp

    def raw_obs_of(self, states: Ints) -> Records:
        places, rounds_left = self.model.parts_of(states)
        return self.with_stacks(self.model.stacks_at(places), rounds_left)

    def decode(self, state: int) -> BankrollState:
        (raw_obs,) = self.raw_obs_of(np.array([state]))
        return BankrollState(int(raw_obs["chips"]) / CHIP, int(raw_obs["rounds_left"]))

    def observe(self, raw_obs: Records) -> Any:
        return self.model.states_of(raw_obs["chips"], raw_obs["rounds_left"])
