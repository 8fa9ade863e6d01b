"""Keeps what can be worked out again out of copies and pickles."""

from functools import cached_property
from typing import Any


class CopiedWithoutCaches:
    """A copy or a pickle leaves out each `cached_property`, and works it out if it is read."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
