"""A short name for a player in `runs.jsonl`, which is the same in every run of it."""

import hashlib
import io
import pickle
import random
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from bj_env.players.player import ResolvedPlayer
from bj_env.simulation.workers import users_modules
from bj_env.strategy.arrays import Strategy

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def fingerprint_of(player: Strategy | ResolvedPlayer) -> str:
    """Of a player's code and data, but not of its random state or its place in memory."""
    content = io.BytesIO()
    if isinstance(player, Strategy):
        content.writelines(np.asarray(part).tobytes() for part in player)
    else:
        try:
            _StablePickler(content).dump((player.choose_move, player.choose_bet))
        except Exception:  # pickling fails in as many ways as there are objects
            return type(player).__qualname__
    return hashlib.sha256(content.getvalue()).hexdigest()[:16]


class _StablePickler(pickle.Pickler):
    """Writes a stand-in for whatever would be pickled differently in another process."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._users_modules = {"__main__", *(module.__name__ for module in users_modules())}
        self._described: set[object] = set()  # code may name itself

    def persistent_id(self, value: Any) -> object:
        torch = sys.modules.get("torch")
        if isinstance(value, _GENERATORS):
            return b"generator"
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if torch is not None and isinstance(value, torch.Tensor):
            return value.detach().cpu().double().numpy()
        if isinstance(value, FunctionType | type):
            return [value.__qualname__, *self._parts_of(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        """A lock, a file or a connection counts by its kind."""
        if callable(value):
            return NotImplemented
        try:
            return value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        except TypeError:
            return str, (type(value).__qualname__,)

    def _parts_of(self, code: FunctionType | type) -> Iterator[object]:
        if code.__module__ not in self._users_modules or code in self._described:
            return
        self._described.add(code)
        if isinstance(code, type):
            yield code.__bases__
            for name, value in vars(code).items():
                if not name.startswith("__") or callable(value):
                    yield name, value
        else:
            yield code.__code__, code.__defaults__, code.__kwdefaults__
            yield from (cell.cell_contents for cell in code.__closure__ or ())
            yield from (code.__globals__.get(name) for name in code.__code__.co_names)
