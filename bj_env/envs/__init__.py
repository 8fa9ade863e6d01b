"""The Gymnasium envs. `bj_env.envs.sb3` adds a VecEnv for Stable-Baselines3."""

from bj_env.envs.casino import (
    BankrollEnv,
    BankrollVectorEnv,
    RoundEnv,
    RoundVectorEnv,
    ShoeEnv,
    ShoeVectorEnv,
)
from bj_env.envs.classic import ClassicEnv, ClassicVectorEnv
from bj_env.observations.layout import decode_observation, describe_observation

__all__ = [
    "BankrollEnv",
    "BankrollVectorEnv",
    "ClassicEnv",
    "ClassicVectorEnv",
    "RoundEnv",
    "RoundVectorEnv",
    "ShoeEnv",
    "ShoeVectorEnv",
    "decode_observation",
    "describe_observation",
]
