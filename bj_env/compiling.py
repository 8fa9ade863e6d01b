"""Numba decorators, with a disk cache that notices a change to any file compiled in."""

import contextlib
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts to one integer type. Numba compiles a function again for each literal and width it is given.
wide = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent
_COMPILED_IN = (
    "kernel/*.py",
    "actions.py",
    "cards.py",
    "compiling.py",
    "limits.py",
    "situations.py",
    "strategy.py",
)
# Compiled code here never allocates, so it needs no reference counting (`_nrt`).
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_HELPER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True}


def inlined(function: Function) -> Function:
    """A small helper, for compiled callers only, that costs no call."""
    return cast(Function, numba.njit(function, forceinline=True, **_HELPER_OPTIONS))


def compiled(function: Function) -> Function:
    """A larger or rarer step, for compiled callers only."""
    return cast(Function, numba.njit(function, forceinline=False, **_HELPER_OPTIONS))


def entry_point(function: Function) -> Function:
    """Compiled code that Python calls: cached on disk, and run without the GIL."""
    dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # with no writable folder, each process compiles
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)


def specialised(function: Function, *example: object) -> Function:
    """An entry point for arguments of exactly the types of `example`, which it does not check.

    Working out the type of a record array costs more than a whole step of the game.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, example))))


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches the function's file alone, and goes stale when a callee changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = (self._cache_file._source_stamp, _sources_digest())

    def load_overload(self, signature: object, context: object) -> object:
        try:
            # Numba's own method first imports its whole compiler, which takes a third of a second.
            rtsys.initialize(context)
            overload = self._load_overload(signature, context)
        except Exception:  # a damaged file can fail in any way: start this cache again
            overload = None
            with contextlib.suppress(OSError):
                self.flush()
        if overload is None:
            _announce_compiling()
        return overload

    def save_overload(self, signature: object, overload: object) -> None:
        with contextlib.suppress(Exception):  # a full disk must not stop the game
            super().save_overload(signature, overload)


@cache
def _sources_digest() -> str:
    paths = sorted(path for pattern in _COMPILED_IN for path in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@cache
def _announce_compiling() -> None:
    print("bj-env: compiling for this machine (some seconds, first use only)...", file=sys.stderr)
