"""Players: scripted, trained, human, and your own. `load_agent` finds any of them by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bj_agents.forecasts import Forecast
    from bj_agents.loading import load_agent
    from bj_agents.planner import make_plan
    from bj_agents.plans import Plan, load_plan
    from bj_agents.pricing import Price, price_play
    from bj_agents.scripted import Perfect
    from bj_agents.terminal.human import Human
    from bj_env.table import Agent, play_round

__all__ = [
    "Agent",
    "Forecast",
    "Human",
    "Perfect",
    "Plan",
    "Price",
    "load_agent",
    "load_plan",
    "make_plan",
    "play_round",
    "price_play",
]

# These load Numba, so they are imported on first use.
_LAZY = {
    "Agent": "bj_env.table",
    "Forecast": "bj_agents.forecasts",
    "Human": "bj_agents.terminal.human",
    "Perfect": "bj_agents.scripted",
    "Plan": "bj_agents.plans",
    "load_agent": "bj_agents.loading",
    "load_plan": "bj_agents.plans",
    "Price": "bj_agents.pricing",
    "price_play": "bj_agents.pricing",
    "make_plan": "bj_agents.planner",
    "play_round": "bj_env.table",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bj_agents' has no attribute '{name}'")
    return getattr(import_module(_LAZY[name]), name)
