"""As `bulk.play_shoes`, for a player who decides in Python."""

import os
import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bj_env.actions import Action
from bj_env.kernel import stepwise
from bj_env.kernel.bulk import ILLEGAL, Totals
from bj_env.kernel.round import DEAL
from bj_env.kernel.state import CHIP, Records
from bj_env.rules import Rules
from bj_env.simulation.tally import CHANGES, GIVEN_UP, WITH_RESULT, Accounts, hi_lo_count
from bj_env.situations import Moves
from bj_env.table.agent import Agent, illegal_choices
from bj_env.table.driver import Events, round_steps
from bj_env.table.strategy_agent import counts
from bj_env.table.values import given_up, view_values
from bj_env.table.views import View, actions_in, view_of

_TURNS: dict[int, threading.RLock] = {}  # by process, since a fork may copy a lock that is held


class SimulatedTable:
    """A table at which only the last seat is asked: the kernel plays the rest. It tells no events.

    Given two tables, basic strategy sits at the second, as in `bulk.play_shoes`.
    """

    def __init__(self, tables: Records, rules: Rules, basic: Moves) -> None:
        self.tables, self.own, self.rules, self.basic = tables, tables[:1], rules, basic
        self.seat = int(tables["seat_count"][0]) - 1
        self.seating = {self.seat: 0}
        self.last_bet = 0
        self.views: list[View] = []  # the round's: the one for the bet, then one for each move
        self.moves: list[Action] = []

    @property
    def legal_actions(self) -> frozenset[Action]:
        return actions_in(int(self.own["legal"][0]))

    def view(self, player: int | None = None) -> View:
        self.views.append(view_of(self.own, self.rules, player))
        return self.views[-1]

    def bet(self, *bets: int) -> Events:
        self.last_bet = bets[0]
        stepwise.step_among_others(self.own, DEAL, self.last_bet, self.basic)
        return ()

    def act(self, action: Action) -> Events:
        self.moves.append(action)
        stepwise.step_among_others(self.own, int(action), 0, self.basic)
        return ()

    def play_round(self, agent: Agent) -> None:
        self.views, self.moves = [], []
        if len(self.tables) == 2:
            stepwise.follow_basic(self.tables, self.basic)
        deque(round_steps(self, [agent]), maxlen=0)


def play_in_python(
    table: SimulatedTable,
    agent: Agent,
    most_rounds: int,
    accounts: Accounts,
    graded: bool,
    deadline: float,
    seed: int,
) -> tuple[int, bool]:
    """The number of hands logged, and whether Ctrl-C stopped it."""
    shoes, own, shoe, logged = accounts.shoes, table.own, 0, 0
    try:
        with seeded_globals(f"{seed} {own['shoe']['number'][0]}"):
            for played in range(most_rounds):
                is_broke = own["chips"][0, 0] < table.rules.min_bet * CHIP
                if shoe == len(shoes) or is_broke or (played and time.monotonic() > deadline):
                    break
                illegal_before = illegal_choices(agent)
                table.play_round(agent)
                count = _add_round(table, accounts, shoes[shoe], graded)
                shoes[shoe, ILLEGAL] += illegal_choices(agent) - illegal_before
                if len(accounts.hands) and table.last_bet:
                    logged = stepwise.log_hands(own, table.seat, count, accounts.hands, logged)
                if len(accounts.chips):
                    accounts.chips[played] = own["chips"][0, 0] / CHIP
                shoe += stepwise.status(table.tables[-1:])[1]
    except KeyboardInterrupt:
        return logged, True
    return logged, False


def _add_round(table: SimulatedTable, accounts: Accounts, shoe: Totals, graded: bool) -> int:
    """Write the round down, and return the index of the count at which it was bet."""
    at_the_bet = table.views[0]
    count = counts(hi_lo_count(table.rules), at_the_bet)[2]
    stepwise.add_round(table.own, shoe, accounts.by_count[count])
    if len(accounts.guesses):
        at_count = accounts.free_by_count[count : count + 1]
        stepwise.add_luck(table.own, accounts.guesses, accounts.pile, shoe, at_count)
    if graded:
        shoe[GIVEN_UP] += sum(map(given_up, map(view_values, table.views[1:]), table.moves))
    before = at_the_bet.seats[table.seat]
    if before.net and not before.player and before.bet != table.last_bet:
        shoe[CHANGES] += 1
        shoe[WITH_RESULT] += 1 if (before.net > 0) == (table.last_bet > before.bet) else -1
    return count


@contextmanager
def seeded_globals(key: str) -> Iterator[None]:
    """Make agents that use `random` or `numpy.random` repeatable, then undo it.

    A process has one of each, so its threads take turns. They would wait for the GIL anyway.
    """
    with _TURNS.setdefault(os.getpid(), threading.RLock()):
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(key)
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
