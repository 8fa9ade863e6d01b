"""Imports users' modules so that namesakes, such as v1/bot.py and v2/bot.py, stay apart."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

_folder_of: dict[str, str] = {}  # by name, for each of the users' modules imported so far


def import_own(name: str) -> ModuleType:
    """A file's path, or a module's name. A file in the current folder comes before any other."""
    is_path = name.endswith(".py")
    path = Path(name if is_path else f"{name}.py").resolve()
    with imports_from(str(path.parent)):
        if not is_path and not path.is_file():
            return importlib.import_module(name)
        # Under its own name where it can be, because that is how other workers find it.
        found = None if "." in path.stem else find_spec(path.stem)
        if found and found.origin and Path(found.origin).resolve() == path:
            return importlib.import_module(path.stem)
        return _run_under_another_name(path)


@contextmanager
def imports_from(folder: str) -> Iterator[None]:
    """Put `folder` after all that is installed, but before the folders of earlier players."""
    for name in list(sys.modules):
        package = name.partition(".")[0]
        if _folder_of.get(package, folder) != folder and PathFinder.find_spec(package, [folder]):
            del sys.modules[name]
    earlier = set(_folder_of.values()) - {folder}
    if folder not in sys.path:
        sys.path.append(folder)
    sys.path.sort(key=earlier.__contains__)

    imported = set(sys.modules)
    yield
    for name in sys.modules.keys() - imported:
        if "." not in name and PathFinder.find_spec(name, [folder]):
            _folder_of[name] = folder


def _run_under_another_name(path: Path) -> ModuleType:
    """For a file such as agents.py or test.py, whose name an installed module holds."""
    name = f"own_{path.stem.replace('.', '_')}"
    spec = spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
