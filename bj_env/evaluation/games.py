"""The game and the observations of an env: ours, or Gymnasium's own Blackjack-v1."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text.blackjack import BlackjackEnv

from bj_env.envs.classic import classic_rules
from bj_env.errors import InputError
from bj_env.kernel.state import Records
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import ClassicObserver, Masks, Observer

_CHANGE_THE_GAME = (
    gym.ActionWrapper,
    gym.RewardWrapper,
    gym.vector.VectorActionWrapper,
    gym.vector.VectorRewardWrapper,
    gym.vector.VectorObservationWrapper,
)


def is_env(value: object) -> bool:
    return hasattr(value, "observation_space") and hasattr(value, "step")


def observer_of_env(env: Any) -> Observer:
    """Through observation wrappers, and through vector envs, whose tables are taken as alike."""
    changes: list[gym.ObservationWrapper[Any, Any, Any]] = []
    while not isinstance(env, BlackjackEnv) and "_observer" not in vars(env):
        if isinstance(env, _CHANGE_THE_GAME):
            raise InputError(f"Cannot grade exactly through {type(env).__name__}. Unwrap the env.")
        if isinstance(env, gym.ObservationWrapper):
            changes.insert(0, env)
        inner = next(
            (vars(env)[k] for k in ("env", "venv", "envs", "_envs") if k in vars(env)), None
        )
        if inner is None:
            raise InputError(f"{type(env).__name__} is not Blackjack-v1 or one of our envs.")
        env = inner[0] if isinstance(inner, list) else inner
    if isinstance(env, BlackjackEnv):
        observer: Observer = ClassicObserver(classic_rules(sab=env.sab, natural=env.natural))
    else:
        observer = env._observer
        if len(env._task.games) > 1:  # grade on the game that its first table has now
            if len(set(env._envs["episode"]["game"].tolist())) > 1:
                raise InputError("This env's tables play different games. Grade on one at a time.")
            settings = {k: v for k, v in observer.settings.items() if k != "reward"}
            observer = observer_for(
                env.rules, observer.name, shows_cards=observer.shows_cards, **settings
            )
    if observer.name not in ("round", "classic"):
        raise InputError(
            f"Play in the {observer.name} env depends on the shoe, so it has no exact value. "
            "Give the policy to evaluate_shoe."
        )
    return _Wrapped(observer, changes) if changes else observer


class _Wrapped(Observer):
    def __init__(self, inner: Observer, changes: list[Any]) -> None:
        super().__init__(inner.rules)
        self._inner, self._changes = inner, changes
        self.name, self.action_count = inner.name, inner.action_count
        self.shows_cards = inner.shows_cards

    def observation_space(self) -> spaces.Space[Any]:
        space: spaces.Space[Any] = self._changes[-1].observation_space
        return space

    def observe(self, visible: Records) -> Any:
        singles = list(self._inner.one_by_one(self._inner.observe(visible)))
        for wrapper in self._changes:
            singles = list(map(wrapper.observation, singles))
        return np.array(singles)

    def masks(self, visible: Records) -> Masks:
        return self._inner.masks(visible)
