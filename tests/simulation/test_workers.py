import json
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from bj_agents import load_agent
from bj_env import simulate
from bj_env.errors import ClusterError
from bj_env.simulation import cluster

SCRIPT = """
from bj_agents import load_agent
from bj_env.simulation import chunks, simulate

chunks._SECONDS_WORTH_PROCESSES = 0
LIMIT = 15
class Bot:
    def act(self, view):
        return int(view.hand.total < LIMIT)

for bot in (Bot(), load_agent("test.py:Bot")):
    alone = simulate(bot, rounds=3000, seed=1, workers=1)
    assert simulate(bot, rounds=3000, seed=1, workers=2) == alone
print("done")
"""


BOT = "LIMIT = 13\nclass Bot:\n    def act(self, view): return int(view.hand.total < LIMIT)"


@pytest.mark.slow
@pytest.mark.parametrize("how", [["script.py"], ["-c", SCRIPT]], ids=["no main guard", "notebook"])
def test_players_reach_spawned_workers(tmp_path, how):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "test.py").write_text(BOT)
    assert subprocess.check_output([sys.executable, *how], cwd=tmp_path, text=True) == "done\n"


@pytest.mark.libraries
def test_a_dask_cluster_gives_the_local_result_even_if_a_worker_is_killed():
    from distributed import Client, LocalCluster

    agent = load_agent("hi-lo")
    killed = []
    local = simulate(agent, rounds=30_000_000, seed=1)
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "threads_per_worker": 1,
        "silence_logs": 50,
    }
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        workers = list(client.run(os.getpid).values())

        def kill_one(share):
            if share > 0.2 and not killed:
                killed.append(workers[0])
                os.kill(workers[0], signal.SIGKILL)

        assert simulate(agent, rounds=30_000_000, seed=1, scheduler=address) == local
        assert (
            simulate(agent, rounds=30_000_000, seed=1, scheduler=address, progress=kill_one)
            == local
        )
        assert killed
    with pytest.raises(ClusterError, match="Cannot reach"):
        simulate(agent, rounds=10, scheduler=address)


@pytest.mark.slow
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
