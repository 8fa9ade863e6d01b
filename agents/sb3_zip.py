"""A user's own Stable-Baselines3 model. Loading one runs whatever code is pickled in it."""

import json
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from agents.trained import BettingPolicy, warn_of_other_rules
from bj_env import limits
from bj_env.envs.tasks import TASKS, made_with
from bj_env.errors import FileError, require_extra
from bj_env.evaluation import evaluate, predict
from bj_env.rules import Rules
from bj_env.strategy import Strategy
from bj_env.table import Agent, StrategyAgent
from bj_env.text.files import check_size


def load_sb3_zip(path: Path, rules: Rules, *, allow_code: bool) -> Agent:
    if not allow_code:
        raise FileError(
            f"{path} is a Stable-Baselines3 zip, and loading one can run any code. "
            "If you trust it, add --allow-code-execution."
        )
    require_extra("train", "stable_baselines3", "sb3_contrib")
    check_size(path, path.stat().st_size, limits.TRAINED_BYTES)
    try:
        model = _algorithm_of(path).load(path, device="cpu")
    except Exception as error:  # unpickling can fail in any way
        raise FileError(
            f"{path} is not a model that Stable-Baselines3 can load: {error}"
        ) from error
    return model_agent(model, rules, str(path))


def model_agent(model: Any, rules: Rules, name: str) -> Agent:
    """A model of any of our envs, which plays with the settings that it was trained with."""
    settings = made_with(model)
    if "rules" in settings:
        warn_of_other_rules(name, Rules(**settings.pop("rules")), rules)
    if (env := settings.pop("env", "round")) == "round":
        return StrategyAgent(Strategy(evaluate(model, rules).moves))
    return BettingPolicy(partial(predict, model), TASKS[env](rules, **settings))


def _algorithm_of(path: Path) -> Any:
    import sb3_contrib
    import stable_baselines3

    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    policy = data["policy_class"]["__module__"]
    if "maskable" in policy:
        return sb3_contrib.MaskablePPO
    if "dqn" in policy:
        return sb3_contrib.QRDQN if "qrdqn" in policy else stable_baselines3.DQN
    return stable_baselines3.PPO if "clip_range" in data else stable_baselines3.A2C
