"""What the single and vector envs do alike: seeds, frames, and a spec that is plain JSON."""

import dataclasses
import inspect
import os
from collections.abc import Mapping
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from bj_env.drivers.episodes import ENV
from bj_env.envs.tasks import Task
from bj_env.errors import InputError, NoModelError
from bj_env.game.views import View
from bj_env.jit.arrays import OwnsItsArrays
from bj_env.kernel.state import Records
from bj_env.observations.copying import CopiedWithoutCaches
from bj_env.observations.markov import BankrollState, MarkovObserver, RoundState
from bj_env.observations.observers import Observer
from bj_env.observations.settings import fields_of
from bj_env.players.wrappers import ORIGINALS
from bj_env.render.text import render_text
from bj_env.rules import PRESETS, Rules, load_rules
from bj_env.solver.mdp import Model
from bj_env.solver.textbook_model import textbook_first_states, textbook_transitions
from bj_env.text.parsing import name_key, parse_choice


class BaseEnv(OwnsItsArrays, CopiedWithoutCaches):
    name: ClassVar[str]  # of its settings
    _layouts: ClassVar = {"_envs": ENV}
    _observer: Observer
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    __signature__: ClassVar[inspect.Signature]
    _spec: EnvSpec | None = None
    _has_new_generator = False
    _task: Task
    _envs: Records
    _serial: int  # which its copies share
    render_mode: str | None

    def __init_subclass__(cls) -> None:
        """So that `help` and editors list the settings that this env takes."""
        if "name" in vars(cls):
            own = list(inspect.signature(cls.__init__).parameters.values())[1:-1]
            listed = (
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
                for name, each in fields_of(cls.name).items()
            )
            cls.__signature__ = inspect.Signature([*own, *listed])

    @property
    def spec(self) -> EnvSpec | None:
        """How `gym.make` made this env, in plain JSON values."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """A data set keeps it as JSON, and makes the env again from that."""
        if spec is not None:
            kwargs = {key: _plain(value, key == "rules") for key, value in spec.kwargs.items()}
            spec = dataclasses.replace(spec, kwargs=kwargs)
        self._spec = spec

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator, from which a reset without a seed takes one."""
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """The next reset without a seed takes its seed from this."""
        self._np_random = generator
        self._np_random_seed = -1
        self._has_new_generator = True

    @cached_property
    def P(self) -> dict[Any, dict[int, list[Any]]]:
        """The model: `P[state][action]` lists (probability, next state, mean reward, terminated).

        It has every state and every action, as in Gymnasium's FrozenLake. An illegal action does
        what its fallback does. An ending leads to a state that stays put and pays nothing.

        Raises:
            NoModelError: The observation is not `markov`, or the model would be too large.
        """
        if self.name == "classic" and not self._observer.is_markov:
            return textbook_transitions(self._observer.rules)
        return self._markov_observer().mdp.as_toy_text()

    @cached_property
    def initial_state_distrib(self) -> NDArray[np.float64] | dict[Any, float]:
        """The probability that a plain reset deals each state of `P`."""
        if self.name == "classic" and not self._observer.is_markov:
            return textbook_first_states()
        return self._markov_observer().mdp.initial.copy()

    def model(self) -> Model:
        """The model of the `markov` observation, as arrays that are yours to change.

        Returns:
            The parallel arrays `state`, `action`, `next_state`, `probability` and `reward`, for
            legal actions alone; and by state, `legal`, `terminal` and `initial`.

        Raises:
            NoModelError: The observation is not `markov`, or the model would be too large.
        """
        return self._markov_observer().mdp.as_arrays()

    def decode_state(self, state: int) -> RoundState | BankrollState | None:
        """Read a `markov` observation.

        Args:
            state: Its number.

        Returns:
            In Bankroll, its `chips` and `rounds_left`. Otherwise its `hand`, `is_blackjack`, the
            `card` that was split, the hands `waiting` and the `hands` in all; or None for the
            state that ends an episode.
        """
        observer = self._markov_observer()
        return observer.decode(observer.checked_state(state))

    def _markov_observer(self) -> MarkovObserver:
        if not isinstance(self._observer, MarkovObserver):
            raise NoModelError(
                "This env has no model of numbered states. Classic has one with "
                'observation="markov", and so have Round with an infinite deck, and Bankroll with '
                "an infinite deck and auto_play."
            )
        return self._observer

    def _check_not_left_behind(self) -> None:
        if self._serial in ORIGINALS.get():
            raise InputError(
                "A policy or a wrapper reads your own env, which stands still while a copy is "
                "graded. Have it use its arguments alone, such as (obs, mask), or take the view."
            )

    def _own_seed(self) -> int:
        """For a reset that was given none. `np_random_seed` replays it, where that is known."""
        generator = self.np_random
        self._has_new_generator = False
        known = self._np_random_seed
        return int(generator.integers(2**63)) if known is None or known < 0 else known


def _plain(value: Any, is_rules: bool) -> Any:
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(each, is_rules) for each in value]
    is_preset = isinstance(value, str) and name_key(value) in map(name_key, PRESETS)
    if is_rules and not is_preset and isinstance(value, Rules | Mapping | str | os.PathLike):
        return load_rules(value).as_dict()
    if isinstance(value, Enum):
        return value.value
    return value.item() if isinstance(value, np.generic) else value


METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


def checked_mode(mode: str | None) -> str | None:
    return mode and parse_choice(mode, "render_mode", METADATA["render_modes"])


def frame(view: View, mode: str | None) -> str | NDArray[np.uint8] | None:
    if mode == "rgb_array":
        from bj_env.render.picture import render_picture

        return render_picture(view)
    if mode == "human":
        print(render_text(view))
    return render_text(view) if mode == "ansi" else None
