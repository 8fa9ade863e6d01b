"""What it takes to be a player, and how one is asked for bets and moves."""

import dataclasses
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bj_env.actions import MOVES, Action, as_action
from bj_env.errors import AgentError, BlackjackError, InputError
from bj_env.kernel import stepwise
from bj_env.kernel.state import Records, rules_record
from bj_env.rules import Rules
from bj_env.strategy import AT_RANDOM, Strategy
from bj_env.table.events import Event
from bj_env.table.refusals import checked_bet
from bj_env.table.table import Table, in_hundredths
from bj_env.table.views import View


@runtime_checkable
class Agent(Protocol):
    """A player.

    One that sizes its bets also has `bet(view) -> int`, in chips, with 0 to sit out. One that
    plays by the cards seen sets `counts_cards = True`, and is then not given a regret.
    """

    def act(self, view: View) -> Action:
        """One of `view.legal_actions`."""
        ...


class StrategyAgent:
    """A player who is a set of tables, and so can run inside the kernel."""

    def __init__(self, strategy: Strategy, seed: int | None = None) -> None:
        self.strategy = strategy
        self.rules: Rules | None = None  # those that it was made for, where that is known
        self._rng = np.random.default_rng(seed)

    @property
    def counts_cards(self) -> bool:
        return self.strategy.reads_the_shoe

    def act(self, view: View) -> Action:
        move = int(self.strategy.moves[view.situation])
        if move == AT_RANDOM:
            return sorted(view.legal_actions)[self._rng.integers(len(view.legal_actions))]
        if move >= MOVES:
            move = stepwise.move_for_shoe(self.strategy, view.situation, *_shoe_of(view))
        return Action(move)

    def bet(self, view: View) -> int:
        units = 1
        if self.strategy.spreads_bets:
            units = int(self.strategy.bets[counts(self.strategy, view)[2]])
        return stepwise.placeable_bet(rules_record(view.rules), units, in_hundredths(view.chips))


def counts(strategy: Strategy, view: View) -> tuple[float, int, int]:
    """The running count, the count that decides, and where that lies in `strategy.COUNTS`."""
    return stepwise.counts(strategy, *_shoe_of(view))


def _shoe_of(view: View) -> tuple[Records, stepwise.Unseen]:
    return rules_record(view.rules), np.array(view.unseen, np.int32)


def strategy_of(agent: Agent) -> Strategy | None:
    """The tables by which `agent` plays, unless it decides anything in Python."""
    methods = (getattr(getattr(agent, name, None), "__func__", None) for name in ("act", "bet"))
    if isinstance(agent, StrategyAgent) and tuple(methods) == (
        StrategyAgent.act,
        StrategyAgent.bet,
    ):
        return agent.strategy
    return None


def ask_move(agent: Agent, view: View) -> Action:
    """The agent's move, which is legal."""
    answer = _ask(agent.act, view)
    try:
        move = as_action(answer)
    except InputError as error:
        raise AgentError(f"The agent's answer to {view!r} is wrong. {error}") from None
    if move not in view.legal_actions:
        raise AgentError(
            f"The agent chose {move.word}, which is illegal in {view!r}. "
            "It must choose from view.legal_actions."
        )
    return move


def ask_bet(agent: Agent, view: View) -> int:
    """The agent's bet, which is legal. One that does not size its bets makes the minimum."""
    if view.chips < view.rules.min_bet:
        return 0
    if not hasattr(agent, "bet"):
        return view.rules.min_bet
    try:
        return checked_bet(_ask(agent.bet, view), view.rules, view.chips)
    except InputError as error:
        raise AgentError(f"The agent's bet is wrong. {error}") from None


def _ask(method: Callable[[View], Any], view: View) -> Any:
    try:
        return method(view)
    except (BlackjackError, BrokenPipeError):
        raise
    except Exception as error:
        raise AgentError(
            f"The agent failed on {view!r}: {type(error).__name__}: {error}"
        ) from error


def play_round(table: Table, *agents: Agent) -> list[Event]:
    """Play one round, with an agent for each of the table's players."""
    if len(agents) != len(table.stacks):
        raise InputError(f"Give an agent for each of the table's {len(table.stacks)} players.")
    stacks, bets = list(table.stacks), []
    for seat in table.view().seats:
        view = dataclasses.replace(table.view(seat.player), chips=round(stacks[seat.player], 2))
        bets.append(ask_bet(agents[seat.player], view))
        stacks[seat.player] -= bets[-1]
    events = list(table.bet(*bets))
    while table.legal_actions:
        view = table.view()
        events += table.act(ask_move(agents[view.seats[view.seat].player], view))
    return events
