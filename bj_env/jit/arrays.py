"""Guards arrays that are shared, so that no user of one can spoil it for the rest."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

from bj_env.errors import InputError

Array = TypeVar("Array", bound=np.ndarray[Any, Any])


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


class OwnsItsArrays:
    """A copied or unpickled one copies its arrays, which compiled code uses without a check.

    Pickle and joblib may hand over arrays that are read-only, unaligned or shared with another.
    """

    _layouts: ClassVar[Mapping[str, np.dtype[np.void]]] = {}  # of the records, by attribute

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, layout in self._layouts.items():
            if getattr(state.get(name), "dtype", None) != layout:
                raise InputError(
                    f"This {type(self).__name__} was pickled by another version of bj-env. "
                    "Load it with that version, or make a new one."
                )
        vars(self).update({name: _own(value) for name, value in state.items()})


def _own(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_own, value))
    return np.array(value, order="C") if isinstance(value, np.ndarray) else value
