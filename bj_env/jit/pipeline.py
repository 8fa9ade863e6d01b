"""Numba's compiler, less the work that our code has no use for. That shortens a first start.

A pass that Numba renames is merely run again.
"""

import gc
from typing import Any

from numba.core.compiler import Compiler

# Each of these walks through every function, in search of something that ours never hold.
_NEEDLESS_PASSES = {
    "with_lifting",  # `with` blocks
    "inline_closure_likes",  # functions within functions
    "make_function_op_code_to_jit_function",
    "rewrite_semantic_constants",  # an array's `ndim`, or a tuple's length, in an `if`
    "Rewrite dynamic raises",
    "inline_inlinables",  # Numba's own inlining. LLVM does ours
    "inline_overloads",
    "find_literally",  # code that depends on an argument's value
    "literal_unroll",
    "LiteralPropagation",
    "nopython_rewrites",  # expressions over whole arrays
    "annotate_types",  # for `inspect_types`
    "dump_parfor_diagnostics",
}


class LeanCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (step, text) for step, text in pipeline.passes if step.name() not in _NEEDLESS_PASSES
        ]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Compiling makes millions of objects, which the collector would go through in vain."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()
