"""Keeps compiled code on disk, until something that went into it changes.

Numba's own cache watches the function's file alone, and goes stale when a callee changes.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

from bj_env.jit.reach import digest_of

_PACKAGE = Path(__file__).parents[1]
_PARTS = {  # by a part of a module's name
    **dict.fromkeys(("stepwise", "snapshot"), "the table"),
    **dict.fromkeys(("env_steps", "plain_steps", "value_lookup", "observations"), "the envs"),
    "solver": "the solver",
    "monte_carlo": "the learners",
}
_COMPILED: list[str] = []


def compilations() -> int:
    """How often this process has had to compile."""
    return len(_COMPILED)


def cached_on_disk(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, with our cache if this Numba has the private parts for it.

    A closure may hold only modules.
    """
    # Closures of one function would share a file, and each would throw the others out of it.
    for cell in function.__closure__ or ():
        function.__qualname__ += f".{cell.cell_contents.__name__}"
    dispatcher = numba.njit(function, **options)
    try:
        if hasattr(dispatcher, "_cache"):
            dispatcher._cache = _cache_class()(function)
            return dispatcher
    except RuntimeError:  # with no writable folder, each process compiles
        return dispatcher
    except (AttributeError, ImportError, TypeError):
        pass
    # Numba names its files after the function, so this keeps its plain cache from going stale.
    function.__qualname__ += f"_{sources_digest()[:16]}"
    with contextlib.suppress(RuntimeError):
        return numba.njit(function, cache=True, **options)
    return dispatcher


@cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache, IndexDataCacheFile
    from numba.core.runtime import rtsys

    start_runtime = rtsys.initialize
    load = FunctionCache._load_overload
    compiler_digest = _digest_of_folder(Path(__file__).parent)  # its options and intrinsics

    class SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
        """Machine code is run as it is found. So each file carries a digest of its code and of
        what that was compiled from, and one that is damaged or left over is not used.
        """

        def save(self, key: object, overload: object) -> None:
            code = self._dump(overload)
            super().save(key, (self._seal(key, code), code))

        def load(self, key: object) -> object:
            seal, code = super().load(key) or (None, b"")
            return pickle.loads(code) if seal == self._seal(key, code) else None

        def _seal(self, key: object, code: bytes) -> bytes:
            origin = repr((numba.__version__, self._source_stamp, key))
            return hashlib.sha256(origin.encode() + code).digest()

    class SourceKeyedCache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: object, context: object) -> object:
            # Not before now, since a function may call one that is defined below it.
            stamp = compiler_digest + digest_of(self._py_func)
            self._cache_file = SealedFiles(self._cache_path, self._impl.filename_base, stamp)
            try:
                # Numba's own method first imports its whole compiler, in a third of a second.
                start_runtime(context)
                overload = load(self, signature, context)
            except Exception:  # a damaged file can fail in any way: start this cache again
                overload = None
                with contextlib.suppress(OSError):
                    self.flush()
            if overload is None:
                module = self._py_func.__module__
                _COMPILED.append(module)
                _announce_compiling(_part_named(module))
            return overload

        def save_overload(self, signature: object, overload: object) -> None:
            with contextlib.suppress(Exception):  # a full disk must not stop the game
                super().save_overload(signature, overload)

    return SourceKeyedCache


@cache
def sources_digest() -> str:
    """A digest of all bj_env's code."""
    return _digest_of_folder(_PACKAGE)


def _digest_of_folder(folder: Path) -> str:
    paths = sorted(folder.rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _part_named(module: str) -> str:
    return next((part for word, part in _PARTS.items() if word in module), "the simulator")


@cache
def _announce_compiling(part: str) -> None:
    print(f"bj-env: compiling {part}; the code is kept for next time...", file=sys.stderr)
