"""Makes users' random draws repeatable, and the cards that they are dealt."""

import copy
import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

_TURNS: dict[int, threading.RLock] = {}  # by process, since a user's fork may copy a held lock


@contextmanager
def seeded_globals(key: str) -> Iterator[None]:
    """Make agents that use `random`, `numpy.random` or torch's generator repeatable.

    It is undone afterwards. A process has one of each, so its threads take turns. They would wait
    for the GIL anyway.
    """
    with _TURNS.setdefault(os.getpid(), threading.RLock()):
        python_state = random.getstate()
        numpy_state = np.random.get_state()  # noqa: NPY002
        random.seed(key)
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
        try:
            with _seeded_torch(key):
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def _seeded_torch(key: str) -> Iterator[None]:
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(random.Random(f"torch {key}").getrandbits(63))
        yield


def seeded_envs(env_id: str, count: int, seed: int, **settings: Any) -> Any:
    """A new vector env, just reset with this seed."""
    return copy.copy(_first_of_its_kind(env_id, count, seed, **settings))


@lru_cache(maxsize=8)
def _first_of_its_kind(env_id: str, count: int, seed: int, **settings: Any) -> Any:
    """Checks play the same cards again and again, and seeding takes longer than their steps."""
    envs = gym.make_vec(env_id, count, **settings)
    envs.reset(seed=seed)
    return envs
