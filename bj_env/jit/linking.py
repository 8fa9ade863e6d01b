"""Saves most of the time of a first start, by compiling each helper only as part of an entry point.

Numba links every function with all that it calls, optimises that, and makes machine code of it. For
a helper, nobody ever runs that code. This uses private parts of Numba. If they are gone, it has no
effect.
"""

import copy
from collections.abc import Iterator
from typing import Any

from bj_env.jit.pipeline import LeanCompiler

_PARTS_OF_A_LIBRARY = (
    "_final_module",
    "_linking_libraries",
    "_finalized",
    "_get_module_for_linking",
)


def helper_options() -> dict[str, Any]:
    """For `numba.njit`."""
    try:
        from numba.core.codegen import JITCodeLibrary
    except ImportError:
        return {}

    class OnlyForLinking(JITCodeLibrary):  # type: ignore[misc]
        def finalize(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, _name: str) -> int:
            return 0  # Python cannot call a helper, so Numba never follows this

        def _get_module_for_linking(self) -> Any:
            """An entry point asks for this: the helper, with all that it calls."""
            module = self._final_module.clone()
            callees = list(self._callees(seen=set()))
            for callee in callees:
                if isinstance(callee, OnlyForLinking):
                    module.link_in(callee._final_module, preserve=True)
            # Numba's own come last, since the linker drops those that nothing calls yet.
            for callee in callees:
                if not isinstance(callee, OnlyForLinking):
                    module.link_in(callee._get_module_for_linking(), preserve=True)
            for function in module.functions:
                if not function.is_declaration and function.linkage.name == "external":
                    function.linkage = "linkonce_odr"  # many helpers may bring a copy
            return module

        def _callees(self, seen: set[object]) -> Iterator[Any]:
            for library in self._linking_libraries:
                if library not in seen:
                    seen.add(library)
                    yield library
                    if isinstance(library, OnlyForLinking):
                        yield from library._callees(seen)

    class HelperCompiler(LeanCompiler):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords)
            codegen = copy.copy(self.state.targetctx.codegen())
            codegen.set_env = lambda *_: None  # it would write into the helper's machine code
            usual = JITCodeLibrary(codegen, "helper")
            if all(hasattr(usual, part) for part in _PARTS_OF_A_LIBRARY):
                self.state.library = OnlyForLinking(codegen, "helper")

    return {"pipeline_class": HelperCompiler}
