"""Asks a policy behind wrappers about one state at a time, by starting a copy of its env there.

That is only right if the wrappers go by the state alone, so random play first checks that they do.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from bj_env.errors import InputError
from bj_env.kernel.state import CHIP, Records
from bj_env.observations.choosing import observer_for
from bj_env.observations.markov import BankrollState
from bj_env.observations.observers import Masks, Observer, one_by_one
from bj_env.players.answers import Choices, Doubt
from bj_env.players.policy import Interface
from bj_env.players.stepping import Tables
from bj_env.rules.actions import STAND
from bj_env.rules.decisions import FALLBACK, MASKS
from bj_env.solver.starts import can_hold

_STEPS_CHECKED = 1_500
_MASKS_BUT_STAND = np.delete(MASKS, STAND, axis=1)


class OnlySampled(InputError):
    """A player or a wrapper goes by more than the state."""

    def __init__(self, reason: str, alternative: str = "") -> None:
        super().__init__(
            f"{reason} So it has no exact value, and can play only in its env. Give both to "
            "evaluate_shoe if the env has bets, or else to simulate, with no other players. "
            f"{alternative}".strip()
        )


class _Met(NamedTuple):
    """One step of random play."""

    state: Any
    observation: Any  # as the policy would get it
    action: Any  # as the policy would give it
    inner_action: int


class ByState:
    def __init__(self, tables: Tables, observer: Observer, interface: Interface) -> None:
        self._tables = tables
        self._observer = observer
        self._interface = interface
        self._is_checked = False

    def choices(self, raw_obs: Records, ask: Callable[[Tables], Choices]) -> Choices:
        """In the innermost env's actions. A state that it never deals gets the fallback."""
        self._check_once()
        is_possible = self.are_possible(raw_obs)
        batches = self._in_batches(np.flatnonzero(is_possible).tolist())
        asked = Choices.joined([self._choices_in(raw_obs[places], ask) for places in batches])
        found = asked.rows(np.zeros(len(raw_obs), int))
        found.options[~is_possible] = FALLBACK[raw_obs["state_index"][~is_possible], None]
        found.chances[~is_possible] = 1 / found.chances.shape[1]
        found.doubts[~is_possible] = Doubt.NONE
        found.options[is_possible] = asked.options
        found.chances[is_possible] = asked.chances
        found.doubts[is_possible] = asked.doubts
        return found

    def _choices_in(self, raw_obs: Records, ask: Callable[[Tables], Choices]) -> Choices:
        states = self._states_of(raw_obs)
        self._start_in(states)
        outer = ask(self._tables)
        inner = np.zeros(outer.chances.shape, np.int64)
        for option in np.flatnonzero(outer.chances.any(axis=0)).tolist():
            if outer.chances.shape[1] > 1:  # each is tried from the same states
                self._start_in(states)
            inner[:, option] = self._inner_actions(outer.options[:, option].tolist())
        return outer._replace(options=inner * (outer.chances > 0)).rows(slice(len(states)))

    def are_possible(self, raw_obs: Records) -> Any:
        observer = self._observer
        if observer.name != "round" or observer.is_markov:
            return np.ones(len(raw_obs), bool)
        return np.array(
            [
                can_hold(observer.rules, state_index, cards if observer.shows_cards else None)
                for state_index, cards in raw_obs[["state_index", "cards"]].tolist()
            ]
        )

    def _states_of(self, raw_obs: Records) -> list[Any]:
        """As the option `state` takes them."""
        if self._observer.name == "bankroll":
            stacks = raw_obs[["chips", "rounds_left"]].tolist()
            return [BankrollState(chips / CHIP, rounds_left) for chips, rounds_left in stacks]
        return list(one_by_one(self._numbering.observe(raw_obs)))

    @cached_property
    def _numbering(self) -> Observer:
        own = self._observer
        if own.is_markov or own.name == "classic":
            return own
        return observer_for(own.rules, observation="discrete", shows_cards=own.shows_cards)

    def _in_batches(self, items: list[Any]) -> Iterator[list[Any]]:
        size = self._tables.count
        return (items[start : start + size] for start in range(0, len(items), size))

    def _start_in(self, states: list[Any]) -> None:
        """Spare tables take the first state too."""
        tape = self._tables.tape
        tape.rewind()
        for row, track in enumerate(tape.tracks):
            track.state = states[row if row < len(states) else 0]
        self._tables.reset(None, len(states))

    def _inner_actions(self, actions: Any) -> list[int]:
        episodes = list(self._tables.tape.episodes)
        self._tables.step(actions)
        if len(episodes) != len(actions) or any(len(each.steps) != 1 for each in episodes):
            raise _takes_steps()
        return [each.steps[0].action for each in episodes]

    def _check_once(self) -> None:
        if self._is_checked:
            return
        for batch in self._in_batches(self._random_play()):
            self._start_in([met.state for met in batch])
            rows = self._tables.rows()
            if not all(map(data_equivalence, (met.observation for met in batch), rows)):
                raise OnlySampled("What this env shows depends on more than the state.")
            spare = [batch[0].action] * (len(rows) - len(batch))
            inner = self._inner_actions([met.action for met in batch] + spare)
            if inner[: len(batch)] != [met.inner_action for met in batch]:
                raise OnlySampled("What an action does in this env depends on more than the state.")
        self._is_checked = True

    def _random_play(self) -> list[_Met]:
        tables = self._tables
        self._interface.actions.seed(0)
        tables.tape.deal_from(0, 0)
        tables.reset(0, tables.count)
        met: list[_Met] = []
        steps = 0
        while steps < max(_STEPS_CHECKED, 8 * tables.count):
            if tables.are_done():
                if any(track.episode for track in tables.tape.tracks):
                    tables.reset(None, tables.count)  # the tape refuses what was cut short
                    raise OnlySampled("This env ends episodes early.")
                tables.reset(None, tables.count)
            found = self._random_step()
            met += found
            steps += max(len(found), 1)
        return met

    def _random_step(self) -> list[_Met]:
        tables = self._tables
        actions = self._random_actions(tables.masks())
        before = [
            (track.episode, len(track.episode.steps), track.raw_obs.copy(), row, action)
            for track, row, action in zip(tables.tape.tracks, tables.rows(), actions, strict=True)
            if track.episode is not None
        ]
        rows = [np.copy(row) if isinstance(row, np.ndarray) else row for *_, row, _ in before]
        tables.step(actions)
        met = []
        for (episode, taken, raw_obs, _, action), row in zip(before, rows, strict=True):
            if len(episode.steps) != taken + 1:
                raise _takes_steps()
            inner_action = episode.steps[-1].action
            if self._has_a_choice(raw_obs):
                met.append(_Met(self._states_of(raw_obs)[0], row, action, inner_action))
            episode.steps.clear()
        if any(taken for _, taken, *_ in before):
            raise _takes_steps()
        return met

    def _random_actions(self, masks: Masks) -> list[Any]:
        """Legal ones, where the masks are of these actions, so that play goes deep."""
        space = self._interface.actions
        if masks.shape[1] != self._interface.action_count:
            return [space.sample() for _ in masks]
        return list((masks + space.np_random.random(masks.shape)).argmax(axis=1))

    def _has_a_choice(self, raw_obs: Records) -> bool:
        if self._observer.name == "bankroll":
            return True
        return bool(_MASKS_BUT_STAND[raw_obs["state_index"][0]].any())


def _takes_steps() -> OnlySampled:
    return OnlySampled("A wrapper of this env takes steps of its own, or skips some.")
