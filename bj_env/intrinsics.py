"""Two things that compiled code cannot say in Python. Both only save time."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bj_env.compiling import IS_COMPILED

CACHE_LINE = 64  # bytes
STACK_FLOATS = 64


def _prefetch(_typing: object, record: Any, _offset: object) -> Any:
    def generate(context: Any, builder: Any, _signature: object, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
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
