"""The game and the observations of an env, ours or Blackjack-v1, through all its wrappers.

Nothing is assumed of a wrapper. A copy of the env is made to deal each hand, to see what comes out
at the top. Another copy is then played, to check that this is what a policy really meets there.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text.blackjack import BlackjackEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from bj_env.errors import InputError
from bj_env.observations.choosing import observer_with
from bj_env.observations.observers import Observer
from bj_env.observations.settings import settings_of
from bj_env.rules import Rules

# These only watch. They may hold files or windows, which a copy must not touch.
_WATCHERS = {
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "Monitor", "VecMonitor"),
    *("RecordVideo", "VecVideoRecorder", "HumanRendering", "RenderCollection", "DataCollector"),
}
_STEPS_CHECKED = 3_000


def is_env(value: object) -> bool:
    return hasattr(value, "observation_space") and hasattr(value, "step")


def observer_of_env(env: Any, rules: Rules | None = None, *, any_reward: bool = False) -> Observer:
    """With other `rules`, it is for that game behind the same wrappers."""
    tables = list(_tables_in(env))
    if not tables:
        raise InputError(
            f"{type(env).__name__} holds neither Blackjack-v1 nor one of our envs in this process."
        )
    observer, *others = map(_observer_of, tables)
    if any(
        (each.rules, each.settings.seen) != (observer.rules, observer.settings.seen)
        for each in others
    ):
        raise InputError("This env's tables play different games. Grade on one at a time.")
    if rules is not None:
        observer = observer_with(rules, observer.settings, observer.shows_cards)
    if names := [type(layer).__name__ for layer in _layers(env) if _may_change(layer)]:
        try:
            observer = _behind_wrappers(observer, env, any_reward)
        except Exception as error:  # it is the user's code that runs here
            reason = (
                str(error) if isinstance(error, InputError) else f"a copy of it failed ({error!r})"
            )
            raise InputError(
                f"Cannot grade through {', '.join(dict.fromkeys(names))}: {reason}. Give the env "
                "inside it, and a policy of that env's observations and actions."
            ) from error
    return observer


def kind_of_env(value: object) -> str | None:
    """Such as "round". None if it is no env, or holds none that we know in this process."""
    return (
        next((_observer_of(table).name for table in _tables_in(value)), None)
        if is_env(value)
        else None
    )


def _is_table(env: Any) -> bool:
    return isinstance(env, BlackjackEnv) or "_observer" in vars(env)


def _inside(env: Any) -> list[Any]:
    inner: Any = next(
        (vars(env)[k] for k in ("env", "venv", "envs", "_tables") if k in vars(env)), []
    )
    return [] if _is_table(env) else inner if isinstance(inner, list) else [inner]


def _layers(env: Any) -> Iterator[Any]:
    """The innermost first."""
    for inner in _inside(env):
        yield from _layers(inner)
    yield env


def _tables_in(env: Any) -> Iterator[Any]:
    return filter(_is_table, _layers(env))


def _is_wrapper(layer: Any) -> bool:
    return not _is_table(layer) and not {"env", "venv"}.isdisjoint(vars(layer))


def _may_change(layer: Any) -> bool:
    return _is_wrapper(layer) and type(layer).__name__ not in _WATCHERS


def _observer_of(table: Any) -> Observer:
    if isinstance(table, BlackjackEnv):
        settings = settings_of("classic", {"sab": table.sab, "natural": table.natural})
        return observer_with(settings.classic_rules, settings, shows_cards=False)
    if len(set(table._envs["episode"]["game"].tolist())) > 1:
        raise InputError("This env's tables play different games. Grade on one at a time.")
    return observer_with(table.rules, table._observer.settings, table._observer.shows_cards)


class _Copy:
    """Of an env, with its statistics frozen. One table, Gymnasium's many and SB3's look alike."""

    def __init__(self, env: Any, *, is_bare: bool = False) -> None:
        copies: dict[int, Any] = {}
        for layer in _layers(env):
            if _is_wrapper(layer) and (is_bare or not _may_change(layer)):
                copies[id(layer)] = copies[id(_inside(layer)[0])]
                continue
            # Not through its own way of being pickled, which for VecNormalize drops the env.
            copies[id(layer)] = object.__new__(type(layer))
            twin = vars(copies[id(layer)])
            own = {key: each for key, each in vars(layer).items() if key != "class_attributes"}
            twin |= vars(layer) | copy.deepcopy(own, copies)  # SB3 lists its class's members there
            twin |= dict.fromkeys(
                twin.keys() & {"_update_running_mean", "training", "norm_reward"}, False
            )
            twin |= dict.fromkeys(twin.keys() & {"render_mode"})
        self.env = copies[id(env)]
        self._is_vector = isinstance(env, gym.vector.VectorEnv)
        self._is_sb3 = hasattr(env, "env_method")
        self.count: int = self.env.num_envs if self._is_vector or self._is_sb3 else 1
        self.space = getattr(
            self.env, "single_observation_space" if self._is_vector else "observation_space"
        )
        self.actions = getattr(
            self.env, "single_action_space" if self._is_vector else "action_space"
        )

    def reset(self, seed: int | None = None) -> list[Any]:
        if not self._is_sb3:
            return self._each(self.env.reset(seed=seed)[0])
        if seed is not None:
            self.env.seed(seed)
        return self._each(self.env.reset())

    def step(self, actions: Any) -> tuple[list[Any], Any, Any]:
        """The observations, the rewards, and where an episode ended."""
        is_single = not (self._is_vector or self._is_sb3)
        observations, rewards, *ends, _ = self.env.step(int(actions[0]) if is_single else actions)
        is_over = np.any(ends, axis=0)
        return self.reset() if is_single and is_over else self._each(observations), rewards, is_over

    def masks(self) -> list[Any]:
        """Those that a wrapper gives in place of the env's own, and then the env's."""
        found = (
            layer
            for layer in _layers(self.env)
            if "action_masks" in {*vars(layer), *dir(type(layer))}
        )
        return [layer.action_masks() for layer in found if not isinstance(layer, BlackjackEnv)]

    def _each(self, observations: Any) -> list[Any]:
        if self._is_vector:
            return list(iterate(self.env.observation_space, observations))
        if self._is_sb3:
            return list(iterate(gym.vector.utils.batch_space(self.space, self.count), observations))
        return [observations]


class _Dealt:
    """Stands in for the `reset` of a table, or of many."""

    def __init__(self, table: Any) -> None:
        self._space = getattr(table, "single_observation_space", None)
        self.count: int = getattr(table, "num_envs", 1)
        self.observations: list[Any] = []

    def __call__(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        if self._space is None:
            return self.observations[0], {}
        empty: Any = create_empty_array(self._space, self.count)
        return concatenate(self._space, self.observations, empty), {}


class Wrappers:
    """Changes observations as an env's wrappers do."""

    def __init__(self, env: Any) -> None:
        self._copy = _Copy(env)
        self.space: spaces.Space[Any] = self._copy.space
        self.normalises = any(hasattr(layer, "normalize_obs") for layer in _layers(env))
        for table in _tables_in(self._copy.env):
            table.reset = _Dealt(table)

    def __call__(self, observations: Iterable[Any]) -> list[Any]:
        left = list(observations)
        changed = list[Any]()
        count = self._copy.count
        for start in range(0, len(left), count):
            batch = left[start : start + count]
            dealt = batch + batch[:1] * (count - len(batch))
            for table in _tables_in(self._copy.env):
                table.reset.observations = dealt[: table.reset.count]
                dealt = dealt[table.reset.count :]
            changed += self._copy.reset()[: len(batch)]
        return changed


def _behind_wrappers(observer: Observer, env: Any, any_reward: bool) -> Observer:
    wrappers = Wrappers(env)
    played = _Copy(env)
    bare = _Copy(env, is_bare=True)
    if played.actions != bare.actions:
        raise InputError("it changes the actions")
    rng = np.random.default_rng(0)
    seen = played.reset(0)
    plain = bare.reset(0)
    for _ in range(max(_STEPS_CHECKED // played.count, 12)):
        # In reverse, so that tables whose wrappers differ are found out too.
        graded = wrappers(plain[::-1])[::-1]
        if not all(map(_are_alike, seen, graded)):
            raise InputError("what a policy meets there does not follow from the hand alone")
        if any(
            not np.array_equal(*pair)
            for pair in zip(
                played.masks()[::-1], bare.masks()[::-1] * (played.count == 1), strict=False
            )
        ):
            raise InputError("it changes the legal actions")
        actions = rng.integers(bare.actions.n, size=bare.count)
        seen, rewards, ended = played.step(actions)
        plain, own_rewards, own_ends = bare.step(actions)
        if not np.array_equal(ended, own_ends) or not (
            any_reward or np.allclose(rewards, own_rewards)
        ):
            raise InputError("it changes the actions, the rewards or the endings")
    observer.wrappers = wrappers
    return observer


def _are_alike(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return all(_are_alike(one[key], other[key]) for key in one)
    if isinstance(one, tuple):
        return all(map(_are_alike, one, other))
    return one == other if isinstance(one, str) else bool(np.allclose(one, other))
