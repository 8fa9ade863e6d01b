"""The Gymnasium envs. `bj_env.envs.sb3` adds a VecEnv for Stable-Baselines3."""

from bj_env.envs.observations import decode_observation, describe_observation
from bj_env.envs.single import BankrollEnv, RoundEnv, ShoeEnv
from bj_env.envs.vector import BankrollVectorEnv, RoundVectorEnv, ShoeVectorEnv

__all__ = [
    "BankrollEnv",
    "BankrollVectorEnv",
    "RoundEnv",
    "RoundVectorEnv",
    "ShoeEnv",
    "ShoeVectorEnv",
    "decode_observation",
    "describe_observation",
]
