"""Keeps compiled code on disk, until something that went into it changes.

Numba's own cache watches the function's file alone, and goes stale when a callee changes.
"""

import contextlib
import hashlib
import inspect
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
# Each is called whenever code is about to be compiled into the cache.
BEFORE_COMPILING: list[Callable[[], None]] = []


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
    except (AttributeError, ImportError, RuntimeError, TypeError):
        pass
    # Numba names its files after the function, so this keeps its plain cache from going stale.
    function.__qualname__ += f"_{sources_digest()[:16]}"
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # it has no folder to write to
        _announce_unsaved()
        return dispatcher


@cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache, IndexDataCacheFile
    from numba.core.runtime import rtsys

    start_runtime = rtsys.initialize
    load = FunctionCache._load_overload
    compiler_digest = _digest_of_folder(Path(__file__).parent)  # its options and intrinsics
    locators = FunctionCache._impl_class._locator_classes
    as_told, beside_the_source, in_the_home = locators[:3]

    class ReadOnly(beside_the_source):  # type: ignore[misc, valid-type]
        """The last resort, since Numba's own locators refuse a folder that they cannot write."""

        def ensure_cache_path(self) -> None:
            pass

    class EvenIfReadOnly(FunctionCache._impl_class):  # type: ignore[misc]
        _locator_classes = (*locators, ReadOnly)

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
        _impl_class = EvenIfReadOnly

        def load_overload(self, signature: object, context: object) -> object:
            # Not before now, since a function may call one that is defined below it.
            stamp = compiler_digest + digest_of(self._py_func)
            is_damaged = False
            for folder in self._folders():
                self._cache_file = SealedFiles(folder, self._impl.filename_base, stamp)
                try:
                    # Numba's own method first imports its whole compiler, in a third of a second.
                    start_runtime(context)
                    if (overload := load(self, signature, context)) is not None:
                        return overload
                except Exception:  # a damaged file can fail in any way
                    is_damaged = folder == self._cache_path
            if is_damaged:
                with contextlib.suppress(OSError):
                    self.flush()
            module = self._py_func.__module__
            _COMPILED.append(module)
            can_save = not isinstance(self._impl.locator, ReadOnly)
            announce_compiling(_part_named(module), can_save=can_save)
            for notify in BEFORE_COMPILING if can_save else ():
                notify()
            return None

        def save_overload(self, signature: object, overload: object) -> None:
            try:
                super().save_overload(signature, overload)
            except Exception:  # a full disk must not stop the game
                _announce_unsaved()

        def _folders(self) -> list[str]:
            """Where code may be. The one to save in comes last, so that its files stay in use."""
            kinds = [as_told] if numba.config.CACHE_DIR else [beside_the_source, in_the_home]
            source = inspect.getfile(self._py_func)
            folders = [kind(self._py_func, source).get_cache_path() for kind in kinds]
            return [*(each for each in folders if each != self._cache_path), self._cache_path]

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
def announce_compiling(part: str, *, can_save: bool) -> None:
    promise = "; the code is kept for next time" if can_save else ""
    print(f"bj-env: compiling {part}{promise}...", file=sys.stderr)


@cache
def _announce_unsaved() -> None:
    print(
        "bj-env: the compiled code cannot be saved, so every run will compile it again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written and has room.",
        file=sys.stderr,
    )
