"""An env with wrappers, as it was when it was given."""

import copy
from collections.abc import Iterator
from typing import Any, NoReturn, Self

import gymnasium as gym

from bj_env.errors import InputError
from bj_env.observations.observers import Observer
from bj_env.players.by_state import ByState
from bj_env.players.policy import Interface
from bj_env.players.stepping import Tables, tables_of
from bj_env.players.tape import Episode
from bj_env.players.wrappers import (
    copy_to_grade,
    innermost,
    is_sb3,
    is_vector,
    layers,
    observer_of_env,
)
from bj_env.rules import Rules

_ACTION_WRAPPERS = (gym.ActionWrapper, gym.vector.VectorActionWrapper)
_COPIES = 64  # of a single env, for a policy that takes batches


class WrappedEnv:
    """Given other `rules`, it deals those. Every use plays on new copies."""

    def __init__(self, env: Any, rules: Rules | None = None) -> None:
        self._env = copy_to_grade(env)
        if rules is not None:
            for dealer in innermost(self._env):
                dealer.reset(seed=0, options={"rules": rules})
        self.observer: Observer = observer_of_env(self._env)
        prefix = "single_" if is_vector(env) and not is_sb3(env) else ""
        self.interface = Interface(
            getattr(self._env, f"{prefix}observation_space"),
            copy.deepcopy(getattr(self._env, f"{prefix}action_space")),
            is_wrapped=True,
            is_vector=is_vector(env),
            changes_actions=any(isinstance(each, _ACTION_WRAPPERS) for each in layers(self._env)),
        )
        self.episodes: Iterator[Episode] | None = None  # of the run that is under way
        self._by_state: ByState | None = None

    @property
    def step_limit(self) -> float:
        """The steps after which a TimeLimit, or a vector env's own, ends an episode."""
        limits = [vars(layer).get("_max_episode_steps") for layer in layers(self._env)]
        limits += [int(each._task.episode["step_limit"][0]) for each in innermost(self._env)]
        return min(filter(None, limits), default=float("inf"))

    def tables(self, *, takes_batches: bool) -> Tables:
        is_by_hand = self.observer.bet_sizes and self.observer.rules.shuffle != "random"
        if is_by_hand and self.interface.is_vector:
            raise InputError(
                "With a hand shuffle each shoe follows from the last, so they cannot be played "
                "side by side. Give a single env with the same wrappers."
            )
        copies = _COPIES if takes_batches and not is_by_hand else 1
        return tables_of(self._env, self.observer, copies)

    def by_state(self, *, takes_batches: bool) -> ByState:
        if self._by_state is None:
            tables = self.tables(takes_batches=takes_batches)
            self._by_state = ByState(tables, self.observer, self.interface)
        return self._by_state

    def __deepcopy__(self, _memo: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), episodes=None, _by_state=None)
        return twin

    def __reduce__(self) -> NoReturn:
        raise TypeError("its env's wrappers may have a memory, so it plays in this process")
