"""Packs a user's player for workers that cannot import its code: spawned ones, and Dask's."""

import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import cloudpickle

_OURS = ("bj_env", "agents", "__main__")  # cloudpickle always sends the last one's code


def with_its_code(agent: object) -> bytes:
    """Installed packages go by name, and the user's own modules whole."""
    try:
        with ExitStack() as undo:
            for module in _own_modules():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return bytes(cloudpickle.dumps(agent))
    except Exception:  # one of them holds what cannot be sent, so hope that workers can import it
        return bytes(cloudpickle.dumps(agent))


def _own_modules() -> Iterator[ModuleType]:
    installed = {Path(folder).resolve() for folder in sysconfig.get_paths().values()}
    already = cloudpickle.list_registry_pickle_by_value()
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or not file.endswith(".py") or "-packages" in file:
            continue
        is_its_own = module.__name__ == name and name not in already
        if (
            is_its_own
            and name.partition(".")[0] not in _OURS
            and installed.isdisjoint(Path(file).resolve().parents)
        ):
            yield module
