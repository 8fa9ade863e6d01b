"""Guards arrays that are shared, so that no user of one can spoil it for the rest."""

from typing import Any, TypeVar

import numpy as np

Array = TypeVar("Array", bound=np.ndarray[Any, Any])


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
