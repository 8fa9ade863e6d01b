"""Halves the time of a first start, by compiling each helper only as part of an entry point.

Numba optimises every function, with all that it calls, and makes machine code of it. For a helper,
nobody ever runs that code. This uses private parts of Numba. If they change, it has no effect.
"""

from typing import Any


def helper_options() -> dict[str, Any]:
    """For `numba.njit`."""
    try:
        from numba.core.codegen import JITCodeLibrary
        from numba.core.compiler import Compiler
    except ImportError:
        return {}

    class OnlyForLinking(JITCodeLibrary):  # type: ignore[misc]
        def _optimize_final_module(self) -> None:
            defined = [each for each in self._final_module.functions if not each.is_declaration]
            for function in defined:
                if function.linkage.name == "external":
                    function.linkage = "linkonce_odr"  # many callers may bring a copy
            self._shared_module = self._final_module.clone()  # what callers link to
            for function in defined:
                function.linkage = "available_externally"  # so no machine code is made here

    class HelperCompiler(Compiler):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords)
            library = OnlyForLinking(self.state.targetctx.codegen(), "helper")
            if hasattr(library, "_final_module") and hasattr(library, "_shared_module"):
                self.state.library = library

    return {"pipeline_class": HelperCompiler}
