"""The text envs through OpenEnv, with a game of its own for each client."""

from typing import Any

import gymnasium as gym
import numpy as np
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from gymnasium.error import ResetNeeded
from openenv.core import env_server
from pydantic import model_validator

from bj_env import limits
from bj_env.errors import BlackjackError, InputError
from bj_env.rules import Rules
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_choice, parse_seed
from bj_env.text.settings import by_known_key

_OPTIONS = ("cards", "unseen", "exploring_start", "state")  # not `rules`, which may name a file
_WANTED = (
    'Send {"message": ...} with a reply in words, such as "hit" or "Answer: bet 2", or with an '
    "action's number, such as 1 to hit."
)
_NO_GAME = (
    "No game is under way. Reset first, over a WebSocket at /ws, as OpenEnv's client does. A plain "
    "HTTP request gets a new env each time, so it cannot step."
)


class Reply(env_server.Action):
    message: str | int  # as the env's `step` takes it

    @model_validator(mode="before")
    @classmethod
    def _check_the_shape(cls, sent: dict[str, Any]) -> dict[str, Any]:
        """Pydantic's own refusals, and any ValueError, reach a client as just "Invalid message"."""
        if sent.keys() - cls.model_fields.keys() or type(sent.get("message")) not in (str, int):
            raise BlackjackError(f"{quoted(str(sent))} is not a step. {_WANTED}")
        return sent


class Prompt(env_server.Observation):
    prompt: str
    unusable: bool  # the last reply
    net: float  # of a round that has just ended


class Blackjack(env_server.Environment[Reply, Prompt, env_server.State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, env: gym.Env[Any, Any], seed: int) -> None:
        super().__init__()
        self._env = env
        self._state = env_server.State()
        env.unwrapped.np_random = np.random.default_rng(seed)  # for a reset without a seed

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        options: Any = None,
        **more: Any,
    ) -> Prompt:
        """The env's options may come in `options`, or beside it."""
        if not isinstance(options, dict | None):
            raise InputError('Give options as an object, such as {"cards": "K 6 6 9"}.')
        given = by_known_key([*(options or {}).items(), *more.items()], "reset option", _OPTIONS)
        prompt, _info = self._env.reset(seed=seed, options=given)
        self._state = env_server.State(episode_id=episode_id)
        return Prompt(prompt=prompt, unusable=False, net=0)

    def step(self, action: Reply, timeout_s: float | None = None, **_: Any) -> Prompt:
        try:
            prompt, reward, ended, cut_short, info = self._env.step(action.message)
        except ResetNeeded:
            raise InputError(_NO_GAME) from None
        self._state.step_count += 1
        return Prompt(
            prompt=prompt,
            unusable=info["illegal_action"],
            net=info["net"],
            reward=float(reward),
            done=ended or cut_short,
        )

    @property
    def state(self) -> env_server.State:
        return self._state


def make_app(env: str, rules: Rules, reward: str, seed: int | None) -> FastAPI:
    """`reward` is one that the text env takes."""
    env = parse_choice(env, "env", ("round", "shoe", "bankroll"))
    if reward == "goal":
        raise InputError("A served game has no goal, so no play could earn it. Use --reward skill.")
    seeds = np.random.default_rng(parse_seed(seed))

    def new_game() -> Blackjack:
        made = gym.make(
            f"Blackjack/{env.title()}-v0", rules=rules, observation="text", reward=reward
        )
        return Blackjack(made, int(seeds.integers(2**63)))

    new_game().reset()  # so that bad settings are refused, and the kernel compiled, before serving
    app: FastAPI = env_server.create_fastapi_app(
        new_game, Reply, Prompt, max_concurrent_envs=limits.CLIENTS
    )
    app.add_exception_handler(BlackjackError, _refusal)
    return app


def _refusal(_request: object, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status_code=400)
