"""A full-rules blackjack environment with an answer key. Importing it registers the envs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from bj_env.errors import BlackjackError, IllegalActionError, IllegalBetError, InputError
from bj_env.rules import Rules, load_rules
from bj_env.rules.actions import Action, Phase
from bj_env.rules.cards import Card
from bj_env.strategy.chart import Chart
from bj_env.strategy.chart_files.reader import read_chart

if TYPE_CHECKING:
    from bj_env.encoding import encode_observation
    from bj_env.envs import decode_observation, describe_observation
    from bj_env.evaluation import evaluate, evaluate_shoe
    from bj_env.game.table import Table
    from bj_env.game.views import View
    from bj_env.players.resolving import as_agent
    from bj_env.simulation import simulate
    from bj_env.solver import move_values, solve

__version__ = "4.0.0"

__all__ = [
    "Action",
    "BlackjackError",
    "Card",
    "Chart",
    "IllegalActionError",
    "IllegalBetError",
    "InputError",
    "Phase",
    "Rules",
    "Table",
    "View",
    "as_agent",
    "decode_observation",
    "describe_observation",
    "encode_observation",
    "evaluate",
    "evaluate_shoe",
    "load_rules",
    "move_values",
    "read_chart",
    "simulate",
    "solve",
]

# These load Numba, so they are imported on first use.
_LAZY = {
    "Table": "game.table",
    "View": "game.views",
    "as_agent": "players.resolving",
    "decode_observation": "envs",
    "describe_observation": "envs",
    "encode_observation": "encoding",
    "evaluate": "evaluation",
    "evaluate_shoe": "evaluation",
    "move_values": "solver",
    "simulate": "simulation",
    "solve": "solver",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bj_env' has no attribute '{name}'")
    return getattr(import_module(f"bj_env.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__


_ENVS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("Round", "Shoe", "Bankroll", "Classic")},
    "RoundMarkov": ("Round", {"rules": {"decks": "inf"}, "observation": "markov"}),
    "ClassicMarkov": ("Classic", {"observation": "markov"}),
    "CountEasy": ("Shoe", {"rules": "single-deck", "observation": "cards", "auto_play": True}),
    "CountMedium": ("Shoe", {"rules": "six-deck", "observation": "cards", "auto_play": True}),
    "CountHard": ("Shoe", {"rules": "six-deck", "observation": "cards", "auto_play": False}),
}

for _name, (_kind, _settings) in _ENVS.items():
    # The envs enforce the order of calls themselves and the tests run the checkers, so
    # gym.make returns them unwrapped: faster, and with action_masks() in reach.
    gymnasium.register(
        f"Blackjack/{_name}-v0",
        entry_point=f"bj_env.envs:{_kind}Env",
        vector_entry_point=f"bj_env.envs:{_kind}VectorEnv",
        kwargs=_settings,
        order_enforce=False,
        disable_env_checker=True,
    )
