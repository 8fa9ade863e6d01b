"""The game and the observations of an env: ours, or Gymnasium's own Blackjack-v1."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text.blackjack import BlackjackEnv

from bj_env.errors import InputError
from bj_env.kernel.state import Records
from bj_env.observations.observers import (
    Masks,
    Observer,
    observer_for,
    observer_with,
)
from bj_env.observations.settings import EnvSettings, settings_of
from bj_env.players.functions import Function, FunctionPolicy
from bj_env.rules import Rules
from bj_env.rules.decisions import Numbers
from bj_env.solver.solution import solve
from bj_env.text.safe import quoted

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
        settings = settings_of("classic", {"sab": env.sab, "natural": env.natural})
        observer = observer_with(settings.classic_rules, settings, shows_cards=False)
    else:
        observer = env._observer
        if len(env._task.games) > 1:  # grade on the game that its first table has now
            if len(set(env._envs["episode"]["game"].tolist())) > 1:
                raise InputError("This env's tables play different games. Grade on one at a time.")
            observer = observer_with(env.rules, observer.settings, observer.shows_cards)
    if observer.name not in ("round", "classic"):
        raise InputError(
            f"Play in the {observer.name} env depends on the shoe, so it has no exact value. "
            "Give the policy to evaluate_shoe."
        )
    return _Wrapped(observer, changes) if changes else observer


class _Wrapped(Observer):
    def __init__(self, inner: Observer, changes: list[Any]) -> None:
        super().__init__(inner.rules, EnvSettings(env=inner.name), inner.shows_cards)
        self._inner, self._changes = inner, changes
        self.action_count = inner.action_count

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


def refuse_an_env_id(rules: object) -> None:
    if isinstance(rules, str) and rules.startswith("Blackjack") and rules in gym.registry:
        raise InputError(f"{quoted(rules)} is an env's ID. Give the env itself, from gym.make.")


def refuse_a_function_of_tuples(function: Function, rules: Rules, probabilities: bool) -> None:
    """On one-hot arrays, `obs[0] < 20` would be graded without complaint as always hitting."""
    one_hot, decisions = observer_for(rules), solve(rules).decisions

    def different_answers(observer: Observer, asked: Numbers) -> int:
        policy = FunctionPolicy(function, observer, probabilities)
        visible = observer.at_the_start(asked)
        try:
            answers = policy(observer.observe(visible), observer.masks(visible))
            return len(np.unique(np.asarray(answers), axis=0))
        except Exception:  # it is the user's code that runs here
            return 0

    # One that fails on only some observations has a fault of its own, which grading will show.
    fails_at_once = not different_answers(one_hot, decisions[:1])
    is_blind = fails_at_once or different_answers(one_hot, decisions) == 1
    if is_blind and different_answers(observer_for(rules, "classic"), decisions) > 1:
        raise InputError(
            "This function reads Blackjack-v1's tuples, but would be given one-hot arrays. "
            'Add observation="classic", or give the env in place of the rules.'
        )
