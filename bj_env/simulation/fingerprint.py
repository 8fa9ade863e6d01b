"""A short name for a player in `runs.jsonl`, which is the same in every run of it."""

import hashlib
import io
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from bj_env.observations.observers import Observer
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.players.wrappers import changing_layers
from bj_env.rules import Rules
from bj_env.simulation.workers import users_modules
from bj_env.strategy.arrays import Strategy

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def fingerprint_of(player: Strategy | ResolvedPlayer) -> str:
    """Of a player's code and data, but not of the shuffle, its generators or its caches."""
    content = io.BytesIO()
    if isinstance(player, Strategy):
        content.writelines(np.asarray(part).tobytes() for part in player)
    else:
        try:
            _StablePickler(content).dump(player)
        except Exception:  # pickling fails in as many ways as there are objects
            return type(player).__qualname__
    return hashlib.sha256(content.getvalue()).hexdigest()[:16]


class _StablePickler(pickle.Pickler):
    """Writes a stand-in for whatever would be pickled differently in another run."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._users_modules = {"__main__", *(module.__name__ for module in users_modules())}
        self._described: set[object] = set()  # code may name itself

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, FunctionType | type):
            return [value.__qualname__, *self._parts_of(value)]
        return _of_python(value) or _of_ours(value) or _of_a_library(value)

    def reducer_override(self, value: Any) -> Any:
        try:
            reduced = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        except Exception:  # a lock, a file or a connection counts by its kind
            return str, (type(value).__qualname__,)
        if isinstance(reduced, str):  # its name, as of a function under `functools.cache`
            return list, ([reduced, getattr(value, "__wrapped__", None)],)
        return (*reduced[:2], _without_caches(value, *reduced[2:3]), *reduced[3:])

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
            for cell in code.__closure__ or ():
                with suppress(ValueError):  # it has no value yet
                    yield cell.cell_contents
            yield from map(code.__globals__.get, _names_in(code.__code__))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _without_caches(owner: object, state: object = None) -> object:
    if not isinstance(state, dict):
        return state
    return {
        name: value
        for name, value in state.items()
        if not isinstance(getattr(type(owner), str(name), None), cached_property)
    }


def _of_python(value: Any) -> object:
    # Pickle shows whether equal texts or tuples are one object, unless it gets a new one each time.
    if type(value) is str:
        return ascii(value).encode()
    if type(value) is tuple:
        return [b"tuple", *value]
    if type(value) is dict and all(type(key) is str for key in value):  # tensors load in any order
        return [b"dict", *sorted(value.items())]
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, set | frozenset):
        return [b"set", *sorted(map(repr, value))]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    return None


def _of_ours(value: Any) -> object:
    """Only the parts that decide how it plays."""
    if isinstance(value, Rules):
        return [value.as_dict() | {"shuffle": None}]
    if isinstance(value, Strategy):
        return fingerprint_of(value)
    if isinstance(value, ResolvedPlayer):
        return [value.choose_move, value.choose_bet]
    if isinstance(value, PolicyAgent):
        value.policy.reset()  # as its next episode will
        return [value.policy, value.observer, value.wrapped]
    if isinstance(value, Observer):
        settings = value.settings
        return [value.name, value.rules, value.shows_cards, settings.seen, settings.auto_play]
    if isinstance(value, WrappedEnv):
        return _wrappers_of(value._env)
    return None


def _of_a_library(value: Any) -> object:
    if isinstance(value, _GENERATORS) or _is_a(value, "torch", "Generator"):
        return b"generator"
    if isinstance(value, np.ndarray):
        is_plain = value.dtype.kind not in "OV"  # not addresses, nor records with padding
        return [str(value.dtype), value.shape, value.tobytes() if is_plain else value.tolist()]
    if isinstance(value, gym.Space):
        return repr(value)
    if isinstance(value, gym.Env | gym.vector.VectorEnv):
        return _wrappers_of(value)
    if _is_a(value, "torch", "Tensor"):
        return [value.detach().cpu().double().numpy()]
    if _is_a(value, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        return [type(value), value.policy, getattr(value, "exploration_rate", None)]
    if _is_a(value, "stable_baselines3.common.policies", "BaseModel"):  # it keeps its last answer
        return [type(value), repr(value), dict(value.state_dict())]
    return None


def _is_a(value: object, module: str, kind: str) -> bool:
    """Without importing a library that may not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _wrappers_of(env: Any) -> list[object]:
    """Their code, and the arguments that Gymnasium has a record of, but not their episode."""
    layers = changing_layers(env)
    return [b"env", *([type(each), vars(each).get("_saved_kwargs")] for each in layers)]
