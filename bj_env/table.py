"""A table that is played a move or a round at a time, without Gymnasium."""

from bj_env.errors import InputError
from bj_env.game.agent import Agent, round_steps
from bj_env.game.events import (
    CardDealt,
    Event,
    HandSettled,
    HoleCardShown,
    InsuranceSettled,
    MoveMade,
    Shuffled,
)
from bj_env.game.hand_values import view_values
from bj_env.game.strategy_agent import StrategyAgent
from bj_env.game.table import Table
from bj_env.game.views import HandView, SeatView, View
from bj_env.players.resolving import Player, as_agent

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


def play_round(table: Table, *agents: Player) -> list[Event]:
    """Take the bets, and play one round to its end.

    Args:
        table: Between rounds.
        *agents: One for each of its players: anything that `as_agent` takes.

    Returns:
        What happened, in order.

    Raises:
        AgentError: A player failed, or made an illegal bet or move.

    Examples:
        >>> from bj_env import solve
        >>> table = Table(chips=100, cards="T 6 9 T 8")
        >>> events = play_round(table, solve().chart)
        >>> table.chips
        101.0
    """
    if len(agents) != len(table.stacks):
        raise InputError(f"Give an agent for each of the table's {len(table.stacks)} players.")
    players = [as_agent(agent, table.rules) for agent in agents]
    return [event for events in round_steps(table, players) for event in events]
