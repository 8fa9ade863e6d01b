"""Players: scripted, trained, human, and your own. `load_agent` finds any of them by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bj_agents.loading import load_agent
    from bj_agents.plans import load_plan
    from bj_agents.scripted import Perfect
    from bj_agents.terminal.human import Human
    from bj_env.table import Agent, play_round

__all__ = ["Agent", "Human", "Perfect", "load_agent", "load_plan", "play_round"]

# These load Numba, so they are imported on first use.
_LAZY = {
    "Agent": "bj_env.table",
    "Human": "bj_agents.terminal.human",
    "Perfect": "bj_agents.scripted",
    "load_agent": "bj_agents.loading",
    "load_plan": "bj_agents.plans",
    "play_round": "bj_env.table",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bj_agents' has no attribute '{name}'")
    return getattr(import_module(_LAZY[name]), name)
