"""Runs a `bj` command from a clone, or says how to set one up."""

import sys
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_NEEDED = (
    "gymnasium",
    "loky",
    "numba",
    "numpy",
    "PIL",
    "platformdirs",
    "rich",
    "safetensors",
    "typer",
)


def prepare() -> None:
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        print(
            f"bj-env is not set up for this Python ({', '.join(missing)} missing).\n"
            f"In {_ROOT}, run:\n"
            "  python3 -m venv .venv && . .venv/bin/activate && pip install -e .",
            file=sys.stderr,
        )
        sys.exit(2)
    sys.path.insert(0, str(_ROOT))


def launch(command: str) -> None:
    prepare()
    from agents.cli import main

    main([command, *sys.argv[1:]])
