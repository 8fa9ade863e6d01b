"""Each learner's settings. docs/settings.md explains them."""

import re
from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from bj_env import limits
from bj_env.errors import InputError
from bj_env.observations.settings import REWARDS, EnvSettings
from bj_env.rules import Rules, load_rules
from bj_env.text.parsing import parse_choice, parse_number, parse_switch, parse_whole
from bj_env.text.settings import by_known_key

Settings = dict[str, Any]

_NETWORK = {
    "envs": 1024,
    "width": 64,
    "batch": 1024,
    "gamma": 1.0,
    "exploring_starts": 0.5,
    "reward": "per-hand",
}
DEFAULTS: dict[str, Settings] = {
    "tabular": {"steps": 120_000_000},
    "counter": {"steps": 800_000_000, "spread": 12, "exploring": 0.6, "ridge": 1.0},
    "ppo": {
        "steps": 30_000_000,
        **_NETWORK,
        "envs": 2048,
        "batch": 4096,
        "learning_rate": 3e-3,
        "rollout": 8,
        "epochs": 1,
        # High at first, or rare right moves are dropped for good. Low at last, to settle near ties.
        "entropy": 0.15,
        "entropy_falls": True,
        "gae_lambda": 1.0,
        "reward_scale": 1.0,
    },
    "dqn": {
        "steps": 60_000_000,
        **_NETWORK,
        "envs": 2048,
        "batch": 2048,
        "learning_rate": 3e-3,
        "epsilon": 0.5,
        "target_every": 100_000,
        "buffer": 100_000,
        "reward_scale": 0.125,  # keeps errors inside the quadratic part of the Huber loss
    },
    "least-squares": {"steps": 8_000_000, "envs": 1024, "doubt": 3.0, "reward": "per-hand"},
    "recurrent": {
        "steps": 8_000_000,
        "envs": 128,
        "width": 16,
        "learning_rate": 0.003,
        "reward": "luck-free",
        "memory": True,
    },
}
_COUNT_HARD = {"envs": 64, "epsilon": 0.2}
_EPISODE = {"chips": 0.0, "goal": 0.0, "max_rounds": EnvSettings.max_rounds}  # 0: the env's own
_GAMBLER = {"steps": 50_000_000, "reward": "chips", **_EPISODE}
COUNTING_TASKS = {
    f"count-{grade.lower()}": f"Blackjack/Count{grade}-v0" for grade in ("Easy", "Medium", "Hard")
}
READ_THE_CARDS = ("recurrent", "least-squares")
_ENVS = {
    "round": tuple(DEFAULTS),
    "shoe": ("ppo", "recurrent", "least-squares"),
    "bankroll": ("ppo", "tabular"),
    **dict.fromkeys(COUNTING_TASKS, READ_THE_CARDS),
}
# Rounds are almost independent, so a short horizon loses little and removes much noise.
_BETTING_ENVS = {
    "steps": 20_000_000,
    "reward": "chips",
    "envs": 256,
    "rollout": 64,
    "batch": 1024,
    "entropy": 0.05,
    "entropy_falls": False,
    "gamma": 0.9,
    "gae_lambda": 0.9,
    "reward_scale": 0.25,
    "true_count": True,
    "auto_play": False,
}
_SHOE_ENV = {
    "steps": 24_000_000,
    "reward": "luck-free",
    "envs": 1024,
    "rollout": 16,
    "batch": 2048,
    "gamma": 0.8,
    "reward_scale": 1.0,
    # Doubles and splits are mostly wrong, so with little entropy they are dropped for good. But a
    # player who keeps straying has no edge, and so never learns to raise its bet.
    "entropy": 0.4,
    "entropy_falls": True,
}
_RANGES = {
    "steps": (1, limits.ROUNDS),
    "envs": (1, 100_000),
    "width": (1, 4_096),
    "batch": (2, 1_000_000),
    "rollout": (2, 10_000),
    "epochs": (1, 100),
    "target_every": (1, 10**9),
    "buffer": (1_000, 20_000_000),
    "spread": (1, 10_000),
    "chips": (0, limits.CHIPS),
    "goal": (0, limits.CHIPS),
    "max_rounds": (1, limits.TRIP_ROUNDS),
    "doubt": (0, 100),
    "ridge": (1e-6, 1e6),
    "reward_scale": (1e-6, 1e3),
}  # every other number lies between 0 and 1
_LARGEST_ROLLOUT = 10_000_000


def settings_for(learner: str, env: str, overrides: Iterable[tuple[str, object]]) -> Settings:
    settings: Settings = dict(
        _GAMBLER if (learner, env) == ("tabular", "bankroll") else DEFAULTS[learner]
    )
    if learner == "ppo" and env != "round":
        del settings["exploring_starts"]
        settings |= _BETTING_ENVS | (_SHOE_ENV if env == "shoe" else _EPISODE)
    if (learner, env) == ("recurrent", "count-hard"):
        settings |= _COUNT_HARD
    for key, value in by_known_key(overrides, f"setting of {learner}", settings).items():
        low, high = _RANGES.get(key, (0, 1))
        if key == "reward":
            settings[key] = parse_choice(value, key, REWARDS.get(env, REWARDS["shoe"]))
        elif isinstance(settings[key], bool):
            settings[key] = parse_switch(value, key)
        elif isinstance(settings[key], int):
            settings[key] = parse_whole(value, key, int(low), int(high))
        else:
            settings[key] = parse_number(value, key, low, high)
    if settings.get("envs", 1) * settings.get("rollout", 1) > _LARGEST_ROLLOUT:
        raise InputError(f"envs times rollout may be {_LARGEST_ROLLOUT:,} at most.")
    return settings


def observation_for(learner: str, env: str, settings: Settings, rules: Rules) -> Settings:
    """What the learner sees: the env, and its settings, fitted to the table's limits."""
    if learner == "counter":
        return {"env": "shoe"}
    if learner in READ_THE_CARDS:
        seen: Settings = {"env": "shoe", "observation": "cards", "auto_play": env != "count-hard"}
    elif env == "round":
        return {"env": env}
    elif learner == "tabular":
        seen = {"env": env, "observation": "discrete", "auto_play": True}
    else:
        seen = {"env": env, **{key: settings[key] for key in ("true_count", "auto_play")}}
    if rules.widest_spread < EnvSettings.bets[-1]:
        seen["bets"] = sorted({min(bet, rules.widest_spread) for bet in EnvSettings.bets})
    if env == "bankroll":
        seen["chips"] = settings["chips"] or EnvSettings.chips * rules.min_bet
        seen |= {"goal": settings["goal"] or None, "max_rounds": settings["max_rounds"]}
    return seen


def checked_names(learner: str, env: str) -> tuple[str, str]:
    """An env may also be named by its ID."""
    learner = parse_choice(learner, "learner", DEFAULTS)
    plain = re.sub(r"^blackjack/|-v0$", "", env.lower())
    env = parse_choice(re.sub(r"^count(?=[a-z])", "count-", plain), "env", _ENVS)
    if learner not in _ENVS[env]:
        raise InputError(
            f"Only {' or '.join(_ENVS[env])} trains in the {env} env. "
            f"Leave out --env for {learner}."
        )
    return learner, env


def game_of(env: str) -> Rules:
    """The one that is played unless another is named."""
    return load_rules(
        gym.spec(COUNTING_TASKS[env]).kwargs["rules"] if env in COUNTING_TASKS else "six-deck"
    )


def seed_at(seed: int, steps: int) -> int:
    """So that a resumed run deals new cards, and no run those that a seed of a test would."""
    return int(np.random.SeedSequence([seed, steps]).generate_state(1)[0])
