"""A user's own Stable-Baselines3 model. Loading one runs whatever code is pickled in it."""

from pathlib import Path
from typing import Any

from agents.loading.importing import imports_from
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
        with imports_from(str(path.resolve().parent)), imports_from(str(Path.cwd())):
            model = _algorithm_of(path).load(path, device="cpu")
    except Exception as error:  # unpickling can fail in any way
        raise FileError(
            f"{path} is not a model that Stable-Baselines3 can load: {error}"
        ) from error
    return as_agent(model, rules, name=str(path))


def _algorithm_of(path: Path) -> Any:
    """By its policy's class, which may be a user's own subclass."""
    import sb3_contrib as contrib
    import stable_baselines3 as sb3
    from stable_baselines3.common.save_util import load_from_zip_file

    data = load_from_zip_file(path, device="cpu")[0] or {}
    for kind in (contrib.RecurrentPPO, contrib.MaskablePPO, contrib.QRDQN, contrib.ARS, sb3.DQN):
        if issubclass(data["policy_class"], tuple(kind.policy_aliases.values())):
            return kind
    if "cg_max_steps" in data:
        return contrib.TRPO
    return sb3.PPO if "clip_range" in data else sb3.A2C
