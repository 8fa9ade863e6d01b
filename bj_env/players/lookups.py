"""Q tables and tables of actions, in arrays or dicts, as policies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.observations.observers import Masks, Observer
from bj_env.players.policies import best_legal


def observation_of(table: Mapping[Any, Any] | NDArray[Any]) -> str:
    """The kind of observation that a table is indexed by."""
    if isinstance(table, np.ndarray):
        return "classic" if table.ndim > 2 else "discrete"
    key = _state_in(next(iter(table), 0))
    if isinstance(key, tuple | bytes):
        return "classic" if len(key) == 3 else "one-hot"
    return "discrete"


class ArrayPolicy:
    """`table[observation]` is an action, or a number for each action."""

    def __init__(self, table: NDArray[Any], observer: Observer, probabilities: bool) -> None:
        space: Any = observer.observation_space()
        sizes = tuple(int(getattr(part, "n", 0)) for part in getattr(space, "spaces", [space]))
        needed = (22, *sizes[1:]) if len(sizes) == 3 else sizes  # busts need no row
        rest = table.shape[len(sizes) :]
        is_large = len(table.shape) >= len(sizes) and all(
            np.less_equal(needed, table.shape[: len(sizes)])
        )
        if not (all(sizes) and is_large and rest in ((), (observer.action_count,))):
            raise InputError(
                f"An array must be indexed by a discrete observation, and perhaps the action: "
                f"{(*sizes, observer.action_count)}, not {table.shape}."
            )
        self._table, self._picks_best = table, bool(rest) and not probabilities

    def __call__(self, observations: Any, masks: Masks) -> Any:
        found = self._table[observations]
        return best_legal(found, masks) if self._picks_best else _whole(found)


class DictPolicy:
    """`table[observation]` is an action, or a number for each in a list or a dict. Keys may also be
    (observation, action). What is missing counts as 0, or as a defaultdict would fill it in.
    """

    def __init__(self, table: Mapping[Any, Any], observer: Observer, probabilities: bool) -> None:
        self._observer, self._probabilities = observer, probabilities
        default = getattr(table, "default_factory", None)
        self._table: dict[Any, Any] = {}
        is_flat = any(_state_in(key) is not key for key in table)
        self._filler = default() if default else None
        self._missing_value = float(self._filler or 0) if is_flat else 0.0
        for key, value in table.items():
            if is_flat:
                self._table.setdefault(key[0], {})[key[1]] = value
            else:
                self._table[key] = value
        if is_flat or self._filler is None:
            self._filler = 0 if any(map(np.isscalar, self._table.values())) else {}

    def __call__(self, observations: Any, masks: Masks) -> Any:
        found = [self._entry(each) for each in self._observer.one_by_one(observations)]
        if np.isscalar(found[0]):
            return _whole(np.array(found))
        return found if self._probabilities else best_legal(found, masks)

    def _entry(self, observation: Any) -> Any:
        is_array = isinstance(observation, np.ndarray)
        keys = (tuple(observation.tolist()), observation.tobytes()) if is_array else (observation,)
        entry = next((self._table[key] for key in keys if key in self._table), self._filler)
        if not isinstance(entry, Mapping):
            return entry
        return [
            entry.get(action, self._missing_value) for action in range(self._observer.action_count)
        ]


def _state_in(key: Any) -> Any:
    return key[0] if isinstance(key, tuple) and len(key) == 2 else key


def _whole(found: NDArray[Any]) -> NDArray[Any]:
    """Actions are often kept in arrays of floats."""
    are_actions = found.ndim == 1 and bool((found % 1 == 0).all())
    return found.astype(np.int64) if are_actions else found
