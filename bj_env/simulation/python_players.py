"""Plays a chunk for a player who decides in Python: a decision at a time, or in batches."""

import math
import os
import random
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bj_env import limits
from bj_env.drivers import episodes
from bj_env.drivers.accumulators import FREE_AT_COUNT, ILLEGAL, ROUNDS, Accumulators
from bj_env.drivers.counts import counter_of
from bj_env.drivers.env_steps import STAY_OVER, Numbers, step_many_with_bets
from bj_env.drivers.runs import A_MOVE, RUN, add_steps, play_until_asked
from bj_env.errors import AgentError
from bj_env.game.agent import Agent, ask_bet, ask_move, for_a_bet, illegal_choices
from bj_env.game.hand_values import given_up, view_values
from bj_env.game.table import Table
from bj_env.game.views import changed, view_of, was_counted
from bj_env.kernel.state import DEEP_STACK, Records, seed_table, set_tables
from bj_env.players.functions import copy_of
from bj_env.players.policies import BettingPolicyAgent
from bj_env.rules import Rules
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import Moves
from bj_env.simulation.tally import GIVEN_UP, hi_lo_count
from bj_env.solver.solution import basic_moves
from bj_env.strategy.baselines import NO_BASELINES
from bj_env.strategy.potentials import NO_POTENTIALS

_TURNS: dict[int, threading.RLock] = {}  # by process, since a user's fork may copy a held lock


class Played(NamedTuple):
    logged: int = 0  # hands
    was_stopped: bool = False  # by Ctrl-C
    drew_from_random: bool = False  # Python's global generator
    largest_bet: int = 0
    bet_by_the_shoe: bool = False


class CountsCards(Exception):
    """A player whose moves were being graded for a fresh shoe has looked at the unseen cards."""


def play_in_python(
    agent: Agent,
    tables: Records,
    rules: Rules,
    basic: Moves,
    most_rounds: int,
    accumulators: Accumulators,
    graded: bool,
    deadline: float,
) -> Played:
    run = np.zeros(1, RUN)
    run["most_rounds"] = most_rounds
    run["sizes_bets"] = hasattr(agent, "bet")
    run["counter"] = counter_of(hi_lo_count(rules))
    play = play_until_asked()
    state = (run, tables, np.array(basic), *accumulators)
    seat = int(tables["seat_count"][0]) - 1
    has_deadline = deadline < math.inf
    illegal_before = illegal_choices(agent)
    was_stopped = False
    answer = 0
    largest_bet = 0
    has_counted = False
    random_before = random.getstate()
    try:
        while asked := play(answer, *state):
            if asked == A_MOVE:
                view = view_of(tables, rules)
                answer = move = ask_move(agent, view)
                if graded:
                    accumulators.shoes[run["shoe"][0], GIVEN_UP] += given_up(
                        view_values(view), move
                    )
            else:
                view = for_a_bet(view_of(tables, rules, 0), seat)
                answer = ask_bet(agent, view)
                largest_bet = max(largest_bet, answer)
                has_counted = has_counted or was_counted(view)
            if graded and was_counted(view):
                raise CountsCards
            if has_deadline and time.monotonic() > deadline:
                run["most_rounds"] = 0  # this round is the last
    except KeyboardInterrupt:
        was_stopped = True
    if illegal := illegal_choices(agent) - illegal_before:
        accumulators.shoes[0, ILLEGAL] += illegal
        vars(agent)["illegal_choices"] = illegal_before  # it is the run's count, and no memory
    drew = random.getstate() != random_before
    return Played(int(run["logged"][0]), was_stopped, drew, largest_bet, has_counted)


def largest_bet_of(agent: Agent, rules: Rules) -> int:
    """Of a copy, in shoes that are richer in tens and aces than a short run is likely to meet."""
    table = Table(rules, chips=DEEP_STACK)
    twin = copy_of(agent)
    full = np.array(full_shoe(rules.decks))
    shoes = (
        full * left * np.array([1, *[low] * 6, middle, middle, 1])
        for left in (0.25, 0.6)
        for low, middle in ((0.7, 0.8), (0.4, 0.6), (0.1, 0.3))
    )
    views = (
        changed(
            table.view(), unseen=shoe.round(), cards_left=int(shoe.round().sum()), seen_red=None
        )
        for shoe in shoes
    )
    try:
        return max(ask_bet(twin, view) for view in views)
    except AgentError:  # these shoes are made up, so it need not cope with them
        return 0


@contextmanager
def seeded_globals(key: str) -> Iterator[None]:
    """Make agents that use `random`, `numpy.random` or torch's generator repeatable.

    It is undone afterwards. A process has one of each, so its threads take turns. They would wait
    for the GIL anyway.
    """
    with _TURNS.setdefault(os.getpid(), threading.RLock()):
        python_state = random.getstate()
        numpy_state = np.random.get_state()  # noqa: NPY002
        random.seed(key)
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
        try:
            with _seeded_torch(key):
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def _seeded_torch(key: str) -> Iterator[None]:
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(random.Random(f"torch {key}").getrandbits(63))
        yield


def plays_in_batches(agent: object, rules: Rules) -> bool:
    """A hand shuffle's order comes from the shoe before, so its shoes cannot run side by side."""
    is_of_shoes = isinstance(agent, BettingPolicyAgent) and agent.observer.name == "shoe"
    return is_of_shoes and rules.has_cut_card and rules.shuffle == "random"


def play_in_batches(
    agent: Agent,
    rules: Rules,
    seed: int,
    first_shoe: int,
    most_rounds: int,
    accumulators: Accumulators,
) -> None:
    assert isinstance(agent, BettingPolicyAgent)
    allowed = np.full(len(accumulators.shoes), limits.ROUNDS)
    _play(agent, rules, seed, first_shoe, allowed, accumulators)
    played = accumulators.shoes[:, ROUNDS].astype(np.int64)
    if played.sum() > most_rounds:  # only now is it known where the run ends
        accumulators.shoes[:] = accumulators.by_count[:] = accumulators.free_by_count[:] = 0
        allowed = (most_rounds - played.cumsum() + played).clip(0, played)
        _play(agent, rules, seed, first_shoe, allowed, accumulators)


def _play(
    agent: BettingPolicyAgent,
    rules: Rules,
    seed: int,
    first_shoe: int,
    allowed: Numbers,
    accumulators: Accumulators,
) -> None:
    """The policy always gets a whole batch, in which each row keeps to its own shoe."""
    size = agent.batch_size
    observer = agent.observer
    envs = np.zeros(size, episodes.ENV)
    envs["episode"] = observer.new_episode()
    set_tables(envs["table"], rules)
    seed_table(envs["table"], slice(None), seed)
    envs["table"]["shoe"]["number"] += first_shoe + np.arange(size)

    rounds_left = np.pad(allowed, (0, size - len(allowed)))
    counts = np.zeros(size, np.int64)
    free_by_count = np.zeros((size, len(accumulators.free_by_count)), FREE_AT_COUNT)
    raw_obs = np.zeros(size, episodes.RAW_OBSERVATION)
    illegal = np.zeros(size, bool)
    outputs = *np.zeros((2, size)), *np.zeros((2, size), bool), illegal, raw_obs, raw_obs
    totals = accumulators.shoes, accumulators.by_count, accumulators.baselines, free_by_count
    actions = np.full(size, episodes.RESET)
    moves = basic_moves(rules)[None]
    agent.forget()
    while True:
        step_many_with_bets()(
            envs, moves, NO_BASELINES, NO_POTENTIALS, actions, STAY_OVER, *outputs
        )
        add_steps(envs, illegal, rounds_left, hi_lo_count(rules), counts, *totals)
        if not rounds_left.any():
            break
        actions = np.where(rounds_left, agent.ask(raw_obs), episodes.WAIT)
    agent.forget()
    for name in FREE_AT_COUNT.names or ():
        accumulators.free_by_count[name] += free_by_count[name].sum(axis=0)
