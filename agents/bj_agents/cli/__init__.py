"""The `bj` command. Its modules import the engine only when run, which keeps `--help` quick."""

from bj_agents.cli.app import main

__all__ = ["main"]
