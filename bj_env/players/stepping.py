"""Steps copies of an env, be it a single one, a vector env of Gymnasium's or one of SB3's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from bj_env.observations.observers import Masks, Observer, one_by_one
from bj_env.players.policy import stacked
from bj_env.players.tape import Tape
from bj_env.players.taping import record_on
from bj_env.players.wrappers import copy_to_grade, innermost, is_sb3, is_vector, layers


class Tables:
    """Each table is a row of every batch, and has the track of that number on the `tape`."""

    def __init__(self, envs: list[Any], observer: Observer) -> None:
        self.tape = Tape(observer)
        for env in envs:
            for dealer in innermost(env):
                record_on(self.tape, dealer)
        self.count = len(self.tape.tracks)
        self._has_own_masks = _wrapper_gives_masks(envs[0])

    def reset(self, seed: int | None, count: int) -> None:
        """Begin an episode at the first `count` tables, at least."""
        raise NotImplementedError

    def step(self, actions: Sequence[Any]) -> None:
        raise NotImplementedError

    def are_done(self) -> bool:
        """Whether all the episodes that `reset` began have ended."""
        raise NotImplementedError

    def observations(self) -> Any:
        raise NotImplementedError

    def rows(self) -> list[Any]:
        """The same observations, one by one."""
        return list(one_by_one(self.observations()))

    def masks(self) -> Masks:
        raise NotImplementedError


def tables_of(env: Any, observer: Observer, copies: int) -> Tables:
    """A vector env is copied once, and a single env so many times."""
    if not is_vector(env):
        return SingleEnvs([copy_to_grade(env) for _ in range(copies)], observer)
    kind = _Sb3Tables if is_sb3(env) else _GymnasiumTables
    return kind(copy_to_grade(env), observer)


class SingleEnvs(Tables):
    """One whose episode has ended waits for the others."""

    def __init__(self, envs: list[Any], observer: Observer) -> None:
        super().__init__(envs, observer)
        self._envs = envs
        self._rows: list[Any] = []
        self._infos: list[dict[str, Any]] = []
        self._playing: list[int] = []

    def reset(self, seed: int | None, count: int) -> None:
        self._playing = list(range(count))
        self._rows = []
        self._infos = []
        for row in self._playing:
            observation, info = self._envs[row].reset(seed=None if seed is None else seed + row)
            self._rows.append(observation)
            self._infos.append(info)

    def step(self, actions: Sequence[Any]) -> None:
        going_on = []
        for row in self._playing:
            observation, _, terminated, truncated, info = self._envs[row].step(actions[row])
            self._rows[row] = observation
            self._infos[row] = info
            if not (terminated or truncated):
                going_on.append(row)
        self._playing = going_on

    def are_done(self) -> bool:
        return not self._playing

    def observations(self) -> Any:
        return stacked(self._rows)

    def rows(self) -> list[Any]:
        return self._rows

    def masks(self) -> Masks:
        return np.array([self.mask(row) for row in range(len(self._rows))])

    def mask(self, row: int) -> Masks:
        mask = self._infos[row].get("action_mask")
        if self._has_own_masks or mask is None:
            mask = self._envs[row].get_wrapper_attr("action_masks")()
        return np.asarray(mask, np.int8)


class _VectorTables(Tables):
    """One whose episode has ended plays on, but nothing of that counts."""

    def __init__(self, env: Any, observer: Observer) -> None:
        super().__init__([env], observer)
        self._env = env
        self._observations: Any = None
        for track in self.tape.tracks:
            track.wants_every_episode = False

    def reset(self, seed: int | None, count: int) -> None:
        for track in self.tape.tracks:
            track.wants_next_episode = True
        self._reset(seed)

    def _reset(self, seed: int | None) -> None:
        raise NotImplementedError

    def are_done(self) -> bool:
        return all(track.episode is None for track in self.tape.tracks)

    def observations(self) -> Any:
        return self._observations


class _GymnasiumTables(_VectorTables):
    def _reset(self, seed: int | None) -> None:
        self._observations, self._info = self._env.reset(seed=seed)

    def step(self, actions: Sequence[Any]) -> None:
        self._observations, _, terminated, truncated, self._info = self._env.step(np.array(actions))
        has_ended = terminated | truncated
        if self._env.metadata.get("autoreset_mode") == AutoresetMode.DISABLED and has_ended.any():
            self._observations, self._info = self._env.reset(options={"reset_mask": has_ended})

    def masks(self) -> Masks:
        outermost = [layer for layer in layers(self._env) if _gives_masks(layer)][-1]
        if self._has_own_masks and not is_vector(outermost):
            masks = self._env.unwrapped.call("action_masks")
        elif self._has_own_masks:
            masks = outermost.action_masks()
        elif isinstance(self._info, dict) and np.all(self._info.get("_action_mask", False)):
            masks = self._info["action_mask"]
        else:
            masks = np.vstack([dealer.action_masks() for dealer in innermost(self._env)])
        return np.asarray(masks, np.int8)


class _Sb3Tables(_VectorTables):
    def _reset(self, seed: int | None) -> None:
        if seed is not None:
            self._env.seed(seed)
        self._observations = self._env.reset()

    def step(self, actions: Sequence[Any]) -> None:
        self._observations = self._env.step(np.array(actions))[0]

    def masks(self) -> Masks:
        return np.asarray(self._env.env_method("action_masks"), np.int8)


def _gives_masks(layer: Any) -> bool:
    return "action_masks" in vars(layer) or hasattr(type(layer), "action_masks")


def _wrapper_gives_masks(env: Any) -> bool:
    return len(list(filter(_gives_masks, layers(env)))) > len(innermost(env))
