"""Makes users' random draws repeatable."""

import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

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
