"""Numba decorators. With NUMBA_DISABLE_JIT=1 they leave the rules as Python, for a debugger."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bj_env.jit.cache import cached_on_disk
from bj_env.jit.linking import helper_options
from bj_env.jit.pipeline import LeanCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

IS_COMPILED = not numba.config.DISABLE_JIT

# Casts to one integer type. Numba compiles a function again for each literal and width it is given.
int64 = cast(Callable[[Any], int], np.int64)
# For an index, which then needs no test for counting backwards.
unsigned = cast(Callable[[Any], int], np.uint32)


def _if_known(**options: bool) -> dict[str, bool]:
    """Those of Numba's private options that this Numba has. Each only saves time."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


# Compiled code here never allocates, so it needs no reference counting (`_nrt`).
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "pipeline_class": LeanCompiler,
    **_if_known(no_cfunc_wrapper=True, _nrt=False),
}
_HELPER_OPTIONS = {**_OPTIONS, **_if_known(no_cpython_wrapper=True)}
if "no_cpython_wrapper" in _HELPER_OPTIONS:
    _HELPER_OPTIONS |= helper_options()


def inlined(function: Function) -> Function:
    """A small helper, for compiled callers only, that costs no call."""
    return cast(Function, numba.njit(function, forceinline=True, **_HELPER_OPTIONS))


def compiled(function: Function) -> Function:
    """A larger or rarer step, for compiled callers only."""
    if not IS_COMPILED:
        return function
    apart = numba.njit(function, forceinline=False, **_HELPER_OPTIONS)
    # Numba prepares each call when its caller starts. This puts that off until the call is made.
    return cast(Function, inlined(lambda *arguments: apart(*arguments)))


def entry_point(function: Function, *, nogil: bool = True) -> Function:
    """Compiled code that Python calls: cached on disk, and run without the GIL."""
    if not IS_COMPILED:
        return np.errstate(over="ignore")(function)  # the random numbers wrap round on purpose
    return cast(Function, cached_on_disk(function, nogil=nogil, **_OPTIONS))


def env_step(function: Function) -> Function:
    """An entry point that keeps the GIL, so that threads which share an env cannot tear it."""
    return entry_point(function, nogil=False)


def always_compiled(function: Function) -> Function:
    """An entry point that is never left as Python, in which the solver would take minutes."""
    dispatcher = _with_jit(cached_on_disk)(function, nogil=True, **_OPTIONS)
    return cast(
        Function, dispatcher if IS_COMPILED else _with_jit(lambda *given: dispatcher(*given))
    )


def always_inlined(function: Function) -> Function:
    """A helper of one that is `always_compiled`."""
    return _with_jit(inlined)(function)


def _with_jit(function: Function) -> Function:
    """Numba's switch is for all code at once, so it is off while the solver's is compiled."""

    def switched(*arguments: Any, **keywords: Any) -> Any:
        before = numba.config.DISABLE_JIT
        numba.config.DISABLE_JIT = False
        try:
            return function(*arguments, **keywords)
        finally:
            numba.config.DISABLE_JIT = before

    return function if IS_COMPILED else cast(Function, switched)


def specialised(function: Function, *example: object) -> Callable[[], Function]:
    """Gives an entry point for exactly the types of `example`, which it does not check.

    Working out the type of a record array costs more than a whole step of the game.
    """

    @functools.cache
    def compiled_for_example() -> Function:
        dispatcher: Any = function
        direct = dispatcher.compile(tuple(map(numba.typeof, example))) if IS_COMPILED else None
        return cast(Function, direct) if callable(direct) else function

    return compiled_for_example


def record_type(**fields: Any) -> np.dtype[np.void]:
    layout = np.dtype(list(fields.items()), align=True)
    # Compiled code reads any record's fields as attributes. Python needs NumPy's slower class.
    return layout if IS_COMPILED else np.dtype((np.record, layout))


def offset_of(record: np.dtype[np.void], *path: str) -> int:
    """Of a field, or of a field within that, in bytes."""
    field, offset = dict(record.fields or {})[path[0]][:2]
    return int(offset) + (offset_of(field, *path[1:]) if path[1:] else 0)


# Two things that compiled code cannot say in Python. Both only save time.
CACHE_LINE = 64  # bytes
STACK_FLOATS = 64


def _prefetch(_typing: object, record: Any, _offset: object) -> Any:
    def generate(context: Any, builder: Any, _signature: object, arguments: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        place = builder.gep(builder.bitcast(arguments[0], pointer), [arguments[1]])
        data_to_read_and_keep = number(0), number(3), number(1)
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(instruction, [place, *data_to_read_and_keep])
        return context.get_dummy_value()

    return types.none(record, types.int64), generate


def _stack_floats(_typing: object) -> Any:
    def generate(_context: Any, builder: Any, _signature: object, _arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(ir.DoubleType(), STACK_FLOATS)

    return types.CPointer(types.float64)(), generate


# Has the processor fetch the memory at an offset in a record, which will be wanted soon.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch) if IS_COMPILED else lambda *_: None
# Room for STACK_FLOATS numbers. The compiler need not test whether it overlaps an array.
stack_floats: Callable[[], Any] = intrinsic(_stack_floats)
