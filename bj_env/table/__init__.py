"""The friendly face of the kernel."""

from bj_env.table.agent import Agent, play_round
from bj_env.table.answer_key import view_values
from bj_env.table.events import (
    CardDealt,
    Event,
    HandSettled,
    HoleCardShown,
    InsuranceSettled,
    MoveMade,
    Shuffled,
)
from bj_env.table.strategy_agent import StrategyAgent
from bj_env.table.table import Table
from bj_env.table.views import HandView, SeatView, View

__all__ = [
    "Agent",
    "CardDealt",
    "Event",
    "HandSettled",
    "HandView",
    "HoleCardShown",
    "InsuranceSettled",
    "MoveMade",
    "SeatView",
    "Shuffled",
    "StrategyAgent",
    "Table",
    "View",
    "play_round",
    "view_values",
]
