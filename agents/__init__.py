"""Players: scripted, trained, human, and your own. `load_agent` finds any of them by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.loading import load_agent
    from agents.players.perfect import Perfect
    from agents.terminal.human import Human
    from bj_env.table import Agent, play_round

__all__ = ["Agent", "Human", "Perfect", "load_agent", "play_round"]

# These load Numba, so they are imported on first use.
_LAZY = {
    "Agent": "bj_env.table",
    "Human": "agents.terminal.human",
    "Perfect": "agents.players.perfect",
    "load_agent": "agents.loading",
    "play_round": "bj_env.table",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'agents' has no attribute '{name}'")
    return getattr(import_module(_LAZY[name]), name)
