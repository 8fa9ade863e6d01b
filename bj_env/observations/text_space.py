"""A space of text that works in an `AsyncVectorEnv`.

That reads its shared memory once, and expects the result to follow later writes, as an array does.
Gymnasium's own `Text` is read into strings, which would stay blank for ever.
"""

from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory


class SharedText(spaces.Text):
    """The same space as Gymnasium's, under a type for which we can register a reader."""


class _LiveTexts(Sequence[str]):
    def __init__(self, space: SharedText, memory: Any, n: int = 1) -> None:
        self._place = (space, memory, n)
        self._count = n

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self.__deepcopy__({})[index]

    def __deepcopy__(self, _memo: object) -> tuple[str, ...]:
        """The env hands out copies, and so plain tuples, unless it is told not to."""
        return tuple(read_from_shared_memory.dispatch(spaces.Text)(*self._place))


read_from_shared_memory.register(SharedText)(_LiveTexts)
