"""A digest of all that goes into one compiled function: its code, its callees and its constants.

Numba freezes each global that a function names into the machine code. So the digest follows those
names, and an edit to anything else leaves the cache valid.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def digest_of(function: Callable[..., Any]) -> str:
    """Changes whenever compiling `function` could give other code, Numba's own part aside."""
    parts = _describe(function, names=(), seen=set())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    """`names` are those in the code that uses `value`: the attributes that it may read."""
    value = getattr(value, "py_func", value)  # a compiled callee stands for its Python source
    if isinstance(value, FunctionType) and _is_ours(value.__module__):
        yield from _describe_function(value, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if _is_ours(value.__name__):
            yield from _describe_named(vars(value), names, seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames))
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
    elif isinstance(value, EnumType):
        yield repr(dict(value.__members__))
    elif callable(value):  # a class or a library's function, whose repr may hold an address
        yield f"{getattr(value, '__name__', type(value))} {getattr(value, '_fields', '')}"
    else:
        yield repr(value)


def _describe_function(function: FunctionType, seen: set[int]) -> Iterator[str]:
    yield function.__qualname__
    if id(function) in seen:
        return
    seen.add(id(function))
    names = tuple(_names_in(function.__code__))
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((function.__code__, function.__defaults__, enclosed), names, seen)
    yield from _describe_named(function.__globals__, names, seen)


def _describe_named(
    namespace: dict[str, Any], names: tuple[str, ...], seen: set[int]
) -> Iterator[str]:
    for name in names:
        if name in namespace:
            yield name
            # Without its own name, a module that holds itself cannot be entered for ever.
            others = tuple(other for other in names if other != name)
            yield from _describe(namespace[name], others, seen)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "bj_env"
