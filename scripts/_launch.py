"""Runs a `bj` command from a clone, or says how to set one up."""

import sys
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_NEEDED = ("charset_normalizer", "gymnasium", "loky", "numba", "prompt_toolkit", "rich", "typer")


def prepare() -> None:
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        print(
            f"bj-env is not set up for this Python ({', '.join(missing)} missing).\n"
            f"In {_ROOT}, run:\n"
            "  python3 -m venv .venv && . .venv/bin/activate && pip install -e .",
            file=sys.stderr,
        )
        sys.exit(2)
    sys.path[:0] = str(_ROOT), str(_ROOT / "agents")


def launch(command: str) -> None:
    prepare()
    from bj_agents.cli import main

    main([command, *sys.argv[1:]])
