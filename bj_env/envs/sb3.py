"""Our vector envs as a Stable-Baselines3 VecEnv. Importing this module loads torch."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bj_env.envs.base import frame
from bj_env.envs.vector import TableVectorEnv
from bj_env.errors import InputError, require_extra

require_extra("train", "stable_baselines3")

from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402

__all__ = ["BlackjackVecEnv"]

_OF_A_STEP = ("illegal_action", "net", "regret")


class BlackjackVecEnv(VecEnv):
    """Any of our envs as a Stable-Baselines3 `VecEnv`, which reports episodes as a `Monitor` does.

    Args:
        env_id: Such as "Blackjack/Round-v0".
        num_envs: The number of tables.
        **settings: The env's, such as `rules`.

    Raises:
        InputError: It is not our env, or its observations are tuples or text.
    """

    def __init__(
        self, env_id: str = "Blackjack/Round-v0", num_envs: int = 1024, **settings: Any
    ) -> None:
        envs = gym.make_vec(env_id, num_envs, autoreset_mode="same_step", **settings)
        if not isinstance(envs, TableVectorEnv):
            raise InputError(f"{env_id} is not one of the Blackjack/ envs.")
        if isinstance(envs.single_observation_space, gym.spaces.Tuple):
            raise InputError(
                "Stable-Baselines3 takes no tuples. Wrap Blackjack/Classic-v0 in Gymnasium's "
                "FlattenObservation, or give Blackjack/Round-v0 rules='sutton-barto'."
            )
        if isinstance(envs.single_observation_space, gym.spaces.Text):
            raise InputError("Stable-Baselines3 takes no text. Choose another observation.")
        self._tables = envs
        self._actions = np.zeros(0, np.int64)
        self._start_time = time.time()
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, np.int64)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise InputError("Give the same reset options to every table.")
        seeds = self._seeds[0] if self._tables.independent_seeds else self._seeds
        observations, info = self._tables.reset(
            seed=seeds if any(s is not None for s in self._seeds) else None, options=options
        )
        self.reset_infos = _by_table(info)
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, cut_short, info = self._tables.step(self._actions)
        is_over = ended | cut_short
        # As from a DummyVecEnv: a finished table tells of its ending, and of its reset apart.
        last = {
            key: np.where(is_over.reshape(-1, *[1] * (value.ndim - 1)), value, info[key])
            for key, value in info["final_info"].items()
            if not key.startswith("_")
        }
        infos = _by_table(last | {"TimeLimit.truncated": cut_short & ~ended})
        over = np.flatnonzero(is_over)
        after = {key: info[key][over] for key in last}
        after |= {key: np.zeros_like(after[key]) for key in _OF_A_STEP if key in after}
        for index, final, own in zip(
            over.tolist(), info["final_obs"][over], _by_table(after), strict=True
        ):
            infos[index]["terminal_observation"] = final
            self.reset_infos[index] = own
        self._report_episodes(rewards, over, infos)
        return observations, rewards.astype(np.float32), is_over, infos

    def _report_episodes(self, rewards: NDArray[Any], over: NDArray[Any], infos: list[Any]) -> None:
        """As SB3's Monitor does."""
        self._returns += rewards
        self._lengths += 1
        seconds = round(time.time() - self._start_time, 6)
        ended = over.tolist(), self._returns[over].round(6).tolist(), self._lengths[over].tolist()
        for index, total, length in zip(*ended, strict=True):
            infos[index]["episode"] = {"r": total, "l": length, "t": seconds}
        self._returns[over] = self._lengths[over] = 0

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each [table, action] is legal, for MaskablePPO."""
        return self._tables.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        chosen = self._get_indices(indices)
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(chosen)])
        if method_name == "view":
            return [self._tables.view(index) for index in chosen]
        if method_name == "render":
            return [frame(self._tables.view(index), self.render_mode) for index in chosen]
        raise AttributeError(f"The tables offer action_masks, view and render, not {method_name}.")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        chosen = self._get_indices(indices)
        if attr_name == "rules":
            return [self._tables.view(index).rules for index in chosen]
        is_a_space = attr_name in ("observation_space", "action_space")
        return [
            getattr(self._tables, f"single_{attr_name}" if is_a_space else attr_name)
            for _ in chosen
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("The tables' settings are fixed when the env is made.")

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        return self._tables.render() or []

    def close(self) -> None:
        self._tables.close()


def _by_table(info: dict[str, Any]) -> list[dict[str, Any]]:
    keys = [key for key in info if not key.startswith("_")]
    columns = (info[key].tolist() if info[key].ndim == 1 else info[key] for key in keys)
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
