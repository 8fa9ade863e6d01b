"""Runs a `bj` command from a clone, or says how to set one up."""

import re
import sys
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent


def _missing_dependencies() -> list[str]:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("bj-env needs Python 3.11 or later.")
    import tomllib

    project = tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = [re.split(r"[<>=]", requirement)[0] for requirement in project["dependencies"]]
    return [name for name in names if not any(metadata.distributions(name=name))]


def prepare() -> None:
    if missing := _missing_dependencies():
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
