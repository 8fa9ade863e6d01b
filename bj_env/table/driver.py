"""The loop that asks the players at a `Table` for their bets and moves."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from bj_env.errors import InputError
from bj_env.table.agent import Agent, ask_bet, ask_move
from bj_env.table.events import Event
from bj_env.table.players import Player, as_agent
from bj_env.table.table import Table
from bj_env.table.views import View

Events = tuple[Event, ...]


def play_round(table: Table, *agents: Player) -> list[Event]:
    """Play one round, with an agent (or what `as_agent` takes) for each of the table's players."""
    if len(agents) != len(table.stacks):
        raise InputError(f"Give an agent for each of the table's {len(table.stacks)} players.")
    players = [as_agent(agent, table.rules) for agent in agents]
    return [event for events in round_steps(table, players) for event in events]


def round_steps(table: Table, agents: Sequence[Agent]) -> Iterator[Events]:
    """Play a round, and give the events of the deal, and then those of each move."""
    bets, staked = [], Counter[int]()
    for seat, player in table.seating.items():
        bets.append(ask_bet(agents[player], for_a_bet(table.view(player), seat, staked[player])))
        staked[player] += bets[-1]
    yield table.bet(*bets)
    yield from move_steps(table, agents)


def move_steps(table: Table, agents: Sequence[Agent]) -> Iterator[Events]:
    """Play a round that is dealt already."""
    while table.legal_actions:
        view = table.view()
        yield table.act(ask_move(agents[view.seats[view.seat].player], view))


def for_a_bet(view: View, seat: int, staked: int = 0) -> View:
    """The last round still lies on the table, so a player can see how its seat did."""
    if view.seat != seat:
        last_hand = max(len(view.seats[seat].hands) - 1, 0)
        view = dataclasses.replace(view, seat=seat, hand_number=last_hand)
    return dataclasses.replace(view, chips=round(view.chips - staked, 2)) if staked else view
