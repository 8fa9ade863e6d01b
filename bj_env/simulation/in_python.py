"""As `bulk.play_shoes`, for a player who decides in Python."""

import math
import os
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bj_env.kernel.bulk import ILLEGAL
from bj_env.kernel.counts import counter_of
from bj_env.kernel.state import Records
from bj_env.kernel.turns import A_MOVE, RUN, play_until_asked
from bj_env.rules import Rules
from bj_env.simulation.tally import GIVEN_UP, Accounts, hi_lo_count
from bj_env.situations import Moves
from bj_env.table.agent import Agent, ask_bet, ask_move, illegal_choices
from bj_env.table.driver import for_a_bet
from bj_env.table.looking import view_of
from bj_env.table.values import given_up, view_values

_TURNS: dict[int, threading.RLock] = {}  # by process, since a fork may copy a lock that is held


def play_in_python(
    agent: Agent,
    tables: Records,
    rules: Rules,
    basic: Moves,
    most_rounds: int,
    accounts: Accounts,
    graded: bool,
    deadline: float,
) -> tuple[int, bool]:
    """The number of hands logged, and whether Ctrl-C stopped it."""
    run = np.zeros(1, RUN)
    run["most_rounds"], run["sizes_bets"] = most_rounds, hasattr(agent, "bet")
    run["counter"] = counter_of(hi_lo_count(rules))
    play, state = play_until_asked(), (run, tables, np.array(basic), *accounts)
    seat, has_deadline = int(tables["seat_count"][0]) - 1, deadline < math.inf
    illegal_before, was_stopped, answer = illegal_choices(agent), False, 0
    try:
        while asked := play(answer, *state):
            if asked == A_MOVE:
                view = view_of(tables, rules)
                answer = move = ask_move(agent, view)
                if graded:
                    accounts.shoes[run["shoe"][0], GIVEN_UP] += given_up(view_values(view), move)
            else:
                answer = ask_bet(agent, for_a_bet(view_of(tables, rules, 0), seat))
            if has_deadline and time.monotonic() > deadline:
                run["most_rounds"] = 0  # this round is the last
    except KeyboardInterrupt:
        was_stopped = True
    accounts.shoes[0, ILLEGAL] += illegal_choices(agent) - illegal_before
    return int(run["logged"][0]), was_stopped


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
