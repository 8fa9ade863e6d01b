"""Envs that are copied and shared, runs that are killed, and clusters that fail."""

import copy
import json
import pickle
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import joblib
import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from bj_agents import load_agent
from bj_env import Table
from bj_env.errors import ClusterError, InputError
from bj_env.simulation import cluster, simulate
from bj_env.table import play_round

IDS = [f"Blackjack/{name}-v0" for name in ("Round", "Shoe", "Bankroll", "Classic")]


def ten_steps(envs):
    return [envs.step(np.zeros(envs.num_envs, int))[1].tolist() for _ in range(10)]


def twins_from_one_buffer(original, kind):
    buffers = []
    packed = pickle.dumps(original, protocol=5, buffer_callback=buffers.append)
    shared = [kind(buffer.raw()) for buffer in buffers]
    return [pickle.loads(packed, buffers=shared) for _ in range(2)]


def test_a_large_vector_env_plays_in_joblib_as_it_does_here():
    envs = gym.make_vec("Blackjack/Shoe-v0", 1024)
    envs.reset(seed=1)
    steps = joblib.delayed(lambda e: [e.step(np.zeros(1024, int))[1].tolist() for _ in range(10)])
    assert joblib.Parallel(2)([steps(envs), steps(envs)]) == [ten_steps(envs)] * 2


@pytest.mark.parametrize("kind", [bytes, bytearray])
@pytest.mark.parametrize("env_id", IDS)
def test_envs_from_the_same_buffers_share_nothing(env_id, kind):
    envs = gym.make_vec(env_id, 8)
    env = gym.make(env_id)
    envs.reset(seed=1)
    env.reset(seed=1)
    first, second = twins_from_one_buffer(envs, kind)
    assert ten_steps(first) == ten_steps(second) == ten_steps(copy.copy(envs)) == ten_steps(envs)
    first, second = twins_from_one_buffer(env, kind)
    assert first.step(0)[1:3] == second.step(0)[1:3] == env.step(0)[1:3]
    assert first.unwrapped.view() == second.unwrapped.view() == env.unwrapped.view()


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_tables_and_players_from_the_same_buffers_share_nothing(kind):
    pair = Table(seed=1), load_agent("hi-lo")
    first, second = twins_from_one_buffer(pair, kind)
    assert play_round(*first) == play_round(*second) == play_round(*pair)


def test_a_pickle_of_another_layout_is_refused():
    table = Table(seed=1)
    vars(table)["_tables"] = np.zeros(1, [("phase", int)])
    with pytest.raises(InputError, match="another version"):
        pickle.loads(pickle.dumps(table))


def test_the_number_of_tables_cannot_be_changed():
    with pytest.raises(AttributeError):
        gym.make_vec("Blackjack/Round-v0", 8).num_envs = 2


def test_threads_that_share_an_env_take_whole_steps():
    shared, alone = (gym.make_vec("Blackjack/Round-v0", 2000) for _ in range(2))
    shared.reset(seed=1)
    alone.reset(seed=1)
    with ThreadPoolExecutor(4) as pool:
        steps = [step for ten in pool.map(ten_steps, [shared] * 8) for step in ten]
    assert sorted(steps) == sorted(step for _ in range(8) for step in ten_steps(alone))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_no_workers(number):
    command = "simulate --agent martingale --rounds 1e9 --workers 2 --json"
    run = subprocess.Popen(
        [sys.executable, "-m", "bj_agents.cli", *command.split()], stdout=subprocess.PIPE
    )

    def busy():
        return [each for each in psutil.Process(run.pid).children() if each.cpu_times().user > 1]

    while len(workers := busy()) < 2:
        assert run.poll() is None
        time.sleep(0.1)
    run.send_signal(number)
    output = run.communicate(timeout=60)[0]  # the pipe closes when its last writer is gone
    alive = psutil.wait_procs(workers, timeout=1)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    if number == signal.SIGTERM:
        assert run.returncode == 130
        assert json.loads(output)["interrupted"]


@pytest.mark.libraries
def test_a_cluster_is_repeatable_on_threads_and_says_what_is_wrong(monkeypatch):
    class Dice:
        def act(self, view):
            return random.choice(sorted(view.legal_actions))

    class NumPyDice:
        def act(self, view):
            return np.random.choice(sorted(view.legal_actions))  # noqa: NPY002

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=3, **settings) as local:
        there = {"seed": 1, "scheduler": local.scheduler_address}
        here = simulate(NumPyDice(), rounds=12_000, seed=1)
        assert simulate(NumPyDice(), rounds=12_000, **there) == here
        with pytest.warns(UserWarning, match="plays on this machine"):
            assert simulate(Dice(), rounds=3_000, **there) == simulate(Dice(), rounds=3_000, seed=1)

        with monkeypatch.context() as patched:
            patched.setattr(cluster, "_versions", lambda: ("3.99", ""))
            with pytest.raises(ClusterError, match="another version of Python"):
                simulate(load_agent("basic"), rounds=10, **there)
        with monkeypatch.context() as patched:
            patched.setattr(cluster, "sources_digest", lambda: "another")
            with pytest.raises(ClusterError, match="another version of bj-env"):
                simulate(load_agent("basic"), rounds=10, **there)

        monkeypatch.setattr(cluster, "_NEW_WORKER_SECONDS", 0.5)
        with pytest.raises(ClusterError, match="last worker"):
            simulate(load_agent("basic"), rounds=10**10, progress=lambda _: local.scale(0), **there)
