"""What measure_speed.py times. Every env is given the same random hits and stands."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import bj_env
from bj_agents import load_agent
from bj_env.solver import dealer, hands, solution
from bj_env.table import View

_FIRST_STEP = (
    "import bj_env, gymnasium as g; e = g.make('Blackjack/Classic-v0'); e.reset(); e.step(0)"
)
_TABLES = "import bj_env, gymnasium as g; e = g.make_vec('Blackjack/Round-v0', {}); e.reset(seed=0)"


def _rate(work: Callable[[], float], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    return work() / (clock() - start)


def single_env(env_id: str, rounds: int) -> float:
    env = gym.make(env_id)
    actions = iter(np.random.default_rng(0).integers(0, 2, 3 * rounds).tolist())
    env.reset(seed=0)

    def play() -> int:
        for _ in range(rounds):
            env.reset()
            while not env.step(next(actions))[2]:
                pass
        return rounds

    return _rate(play)


def vector_env(
    tables: int, steps: int, env_id: str = "Blackjack/Round-v0", **settings: Any
) -> float:
    envs = gym.make_vec(env_id, tables, **settings)
    all_actions = np.random.default_rng(0).integers(0, 2, (steps, tables))
    envs.reset(seed=0)
    return _rate(lambda: sum(int(np.count_nonzero(envs.step(a)[2])) for a in all_actions))


def simulator(name: str, rounds: int, workers: int = 1, wall: bool = False) -> float:
    agent = load_agent(name)
    clock = time.perf_counter if wall else time.process_time
    return _rate(
        lambda: bj_env.simulate(agent, rounds=rounds, workers=workers, raw=True).rounds, clock
    )


def luck_free(rounds: int) -> float:
    """In the raw rounds that would give as narrow an interval."""
    agent = load_agent("basic")

    def play() -> float:
        result = bj_env.simulate(agent, rounds=rounds, workers=1)
        return rounds * ((result.raw.margins["ev"] or 0) / (result.margins["ev"] or 1)) ** 2

    return _rate(play)


class _HitsTo17:
    def act(self, view: View) -> bj_env.Action:
        return bj_env.Action.HIT if view.hand.total < 17 else bj_env.Action.STAND


def python_player(rounds: int) -> float:
    return _rate(lambda: bj_env.simulate(_HitsTo17(), rounds=rounds, workers=1).rounds)


def _batch_hits_to_17(observations: Any, masks: Any) -> Any:
    """It makes the first bet on offer, and declines insurance."""
    is_low = observations[:, :13].any(axis=1)  # the totals from 4 to 16
    return np.where(masks[:, bj_env.Action.HIT], is_low, masks.argmax(axis=1))


def batched_function(env_id: str, rounds: int) -> float:
    envs = gym.make_vec(env_id, 8)
    return _rate(lambda: bj_env.simulate(_batch_hits_to_17, envs, rounds=rounds, workers=1).rounds)


def shoe_key(steps: int) -> float:
    """Steps, each with the action that the key likes best."""
    env = gym.make("Blackjack/Shoe-v0", answer_key=True)

    def play() -> int:
        info = env.reset(seed=0)[1]
        for _ in range(steps):
            _, _, is_over, _, info = env.step(int(info["action_values"].argmax()))
            info = env.reset()[1] if is_over else info
        return steps

    return _rate(play)


def logged_hands(shoes: int) -> float:
    agent = load_agent("basic")
    with tempfile.TemporaryDirectory() as folder:
        rate = _rate(
            lambda: bj_env.simulate(agent, shoes=shoes, workers=1, log=folder, raw=True).shoes
        )
        with Path(folder, "hand_data.csv").open() as log:
            return rate * (sum(1 for _ in log) - 1) / shoes


def solves() -> float:
    for cache in (solution._solved, hands._start, hands._hands_from, dealer.endings_from):
        cache.cache_clear()
    return _rate(lambda: bool(bj_env.solve("six-deck").optimal_ev))


def queries() -> float:
    asked = [(f"{a} {b}", up) for a in (2, 5, 10) for b in (1, 3, 6) for up in range(1, 11)]
    return _rate(lambda: len([bj_env.move_values(*hand, seen="2 5 5 9 T T K A") for hand in asked]))


RATES: dict[str, Callable[[], float]] = {
    "gymnasium": lambda: single_env("Blackjack-v1", 10_000),
    "single": lambda: single_env("Blackjack/Round-v0", 150_000),
    "16 tables": lambda: vector_env(16, 40_000),
    "vector": lambda: vector_env(1024, 4_000),
    "vector, answer key": lambda: vector_env(1024, 4_000, answer_key=True),
    "classic vector": lambda: vector_env(1024, 4_000, "Blackjack/Classic-v0"),
    "classic single": lambda: single_env("Blackjack/Classic-v0", 150_000),
    "python player": lambda: python_player(100_000),
    "batches, Round": lambda: batched_function("Blackjack/Round-v0", 30_000),
    "batches, Shoe": lambda: batched_function("Blackjack/Shoe-v0", 500_000),
    "perfect": lambda: simulator("perfect", 4_000),
    "shoe key": lambda: shoe_key(4_000),
    "many tables": lambda: vector_env(100_000, 20),
    "one worker": lambda: simulator("basic", 30_000_000, wall=True),
    "two workers": lambda: simulator("basic", 60_000_000, workers=2, wall=True),
    "long run": lambda: simulator("basic", 100_000_000),
    "logged hands": lambda: logged_hands(10_000),
    "queries": queries,
    "solves": solves,
    "hi-lo": lambda: simulator("hi-lo", 10_000_000),
    "luck-free": lambda: luck_free(5_000_000),
    "basic": lambda: simulator("basic", 10_000_000),
}


def warm_up() -> None:
    single_env("Blackjack/Round-v0", 100)
    vector_env(8, 10)
    vector_env(8, 10, answer_key=True)
    for name in ("basic", "perfect"):
        simulator(name, 100)
    luck_free(100_000)
    python_player(100)
    for env_id in ("Blackjack/Round-v0", "Blackjack/Shoe-v0"):
        batched_function(env_id, 100)
    shoe_key(10)


def first_starts() -> float:
    """From an empty cache to Classic's first step, in wall time."""
    with tempfile.TemporaryDirectory() as empty:
        seconds, _ = _run(["-c", _FIRST_STEP], NUMBA_CACHE_DIR=empty)
    return 1 / seconds


def first_benchmarks() -> float:
    """From an empty cache to the end of `bj benchmark`, in wall time."""
    with tempfile.TemporaryDirectory() as empty:
        seconds, _ = _run(["-m", "bj_agents.cli", "benchmark"], NUMBA_CACHE_DIR=empty)
    return 1 / seconds


def fresh_processes() -> Iterator[tuple[str, tuple[float, float]]]:
    bj = ["-m", "bj_agents.cli"]
    yield "bj --help", _run([*bj, "--help"], times=5)
    yield "Start to first step", _run(["-c", _FIRST_STEP], times=5)
    _run(leaderboard := [*bj, "benchmark", "--workers", "1"])  # so that it is compiled
    yield "bj benchmark, on one core", _run(leaderboard)
    yield "bj solve --json", _run([*bj, "solve", "--json"])
    for rounds in ("1e7", "1e8"):
        yield f"bj simulate --rounds {rounds}", _run([*bj, "simulate", "--rounds", rounds])
    for tables in (1_000, 10_000, 100_000):
        yield f"Make and reset {tables:,} tables", _run(["-c", _TABLES.format(tables)])


def _run(arguments: list[str], times: int = 1, **environment: str) -> tuple[float, float]:
    """The median wall time, and the peak memory in MB."""
    # A small go-between starts it, or the peak that it inherits would be this process's.
    go_between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", go_between, sys.executable, *arguments]
    runs = [
        subprocess.check_output(command, env=os.environ | environment).split() for _ in range(times)
    ]
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return statistics.median(float(run[0]) for run in runs), int(runs[0][1]) / unit
