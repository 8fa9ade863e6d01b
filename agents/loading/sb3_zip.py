"""A user's own Stable-Baselines3 model. Loading one runs whatever code is pickled in it."""

import json
import zipfile
from pathlib import Path
from typing import Any

from bj_env import as_agent, limits
from bj_env.errors import FileError, require_extra
from bj_env.rules import Rules
from bj_env.table import Agent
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
    return as_agent(model, rules, name=str(path))


def _algorithm_of(path: Path) -> Any:
    import sb3_contrib
    import stable_baselines3

    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    policy = data["policy_class"]["__module__"]
    if "recurrent" in policy:
        return sb3_contrib.RecurrentPPO
    if "maskable" in policy:
        return sb3_contrib.MaskablePPO
    if "dqn" in policy:
        return sb3_contrib.QRDQN if "qrdqn" in policy else stable_baselines3.DQN
    return stable_baselines3.PPO if "clip_range" in data else stable_baselines3.A2C
