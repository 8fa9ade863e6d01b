"""The text envs through OpenEnv, with a game of its own for each client."""

from typing import Any

import gymnasium as gym
import numpy as np
from fastapi import FastAPI
from openenv.core import env_server

from bj_env import limits
from bj_env.observations.settings import REWARDS
from bj_env.prompts.replies import UNUSABLE_PENALTY
from bj_env.rules import Rules
from bj_env.text.parsing import parse_choice, parse_seed


class Reply(env_server.Action):
    message: str


class Prompt(env_server.Observation):
    prompt: str
    unusable: bool  # the last reply
    net: float  # of a round that has just ended


class Blackjack(env_server.Environment[Reply, Prompt, env_server.State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, env: gym.Env[Any, Any], pays_regret: bool, seed: int) -> None:
        super().__init__()
        self._env = env
        self._pays_regret = pays_regret
        self._state = env_server.State()
        env.unwrapped.np_random = np.random.default_rng(seed)  # for a reset without a seed

    def reset(self, seed: int | None = None, episode_id: str | None = None, **_: Any) -> Prompt:
        prompt, _info = self._env.reset(seed=seed)
        self._state = env_server.State(episode_id=episode_id)
        return Prompt(prompt=prompt, unusable=False, net=0)

    def step(self, action: Reply, timeout_s: float | None = None, **_: Any) -> Prompt:
        prompt, reward, ended, cut_short, info = self._env.step(action.message)
        unusable = info["illegal_action"]
        if self._pays_regret:
            reward = 0 - info["regret"] - UNUSABLE_PENALTY * unusable
        self._state.step_count += 1
        done = ended or cut_short
        return Prompt(
            prompt=prompt, unusable=unusable, net=info["net"], reward=float(reward), done=done
        )

    @property
    def state(self) -> env_server.State:
        return self._state


def make_app(env: str, rules: Rules, reward: str, seed: int | None) -> FastAPI:
    """`reward` is one of the env's own, or "regret": minus what each reply gives up."""
    env = parse_choice(env, "env", ("round", "shoe", "bankroll"))
    reward = parse_choice(reward, "reward", ("regret", *REWARDS[env]))
    settings: dict[str, Any] = {"answer_key": True} if reward == "regret" else {"reward": reward}
    seeds = np.random.default_rng(parse_seed(seed))

    def new_game() -> Blackjack:
        made = gym.make(f"Blackjack/{env.title()}-v0", rules=rules, observation="text", **settings)
        return Blackjack(made, reward == "regret", int(seeds.integers(2**63)))

    new_game().reset()  # so that bad settings are refused, and the kernel compiled, before serving
    return env_server.create_fastapi_app(
        new_game, Reply, Prompt, max_concurrent_envs=limits.CLIENTS
    )
