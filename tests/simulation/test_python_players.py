"""A run keeps a player's memory, claims no more than it saw, and survives its workers."""

import itertools
import json
import multiprocessing
import os
import random
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bj_agents import load_agent
from bj_agents.benchmark import benchmark
from bj_env import Action, as_agent, simulate
from bj_env.errors import ClusterError
from bj_env.simulation import chunks, cluster


class Stands:
    def act(self, view):
        return min(view.legal_actions)


class RaisesLater(Stands):
    rounds = 0

    def bet(self, view):
        self.rounds += 1
        return 1 if self.rounds <= 2_000 else 5


class RaisesAfterARareRound(Stands):
    has_met_it = False

    def bet(self, view):
        self.has_met_it |= len(view.dealer.cards) > 6
        return 5 if self.has_met_it else 1


class Dice:
    def __init__(self):
        self.rng = random.Random(1)

    def act(self, view):
        return self.rng.choice(sorted(view.legal_actions))


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_memory_lasts_for_the_whole_run(workers, monkeypatch):
    monkeypatch.setattr(chunks, "_SECONDS_WORTH_PROCESSES", 0)
    agent = RaisesLater()
    assert simulate(agent, rounds=4_000, seed=1, workers=workers).average_bet == 3
    assert agent.rounds == 0
    late = simulate(RaisesAfterARareRound(), rounds=20_000, seed=2, workers=workers)
    assert 2 < late.average_bet < 4.8
    assert late == simulate(RaisesAfterARareRound(), rounds=20_000, seed=2, workers=1)


def test_an_agents_own_generator_never_repeats_itself():
    drawn = []

    class Noted(Dice):
        def act(self, view):
            drawn.append(self.rng.random())
            return super().act(view)

    simulate(Noted(), rounds=3_000, seed=1)
    assert len(set(drawn)) == len(drawn) > 3_000


def test_an_agent_that_reads_the_unseen_cards_is_a_counter():
    class Peers:
        def act(self, view):
            is_rich = view.unseen[9] > 0.31 * sum(view.unseen)
            return Action.HIT if view.hand.total < (12 if is_rich else 17) else Action.STAND

    players = {
        "peers": Peers(),
        "stands": Stands(),
        "obs": as_agent(lambda obs: 0, observation="one-hot"),
    }
    regrets = [each.regret for each in benchmark(players, rounds=300, seed=1).standings]
    assert [regret is None for regret in regrets] == [True, False, False]


class Plunges:
    act = load_agent("basic").act

    def bet(self, view):
        tens = view.unseen[9] + view.unseen[0]
        low = sum(view.unseen[1:6])
        return 200 if 52 * (tens - low) >= 10 * sum(view.unseen) else 1


@pytest.mark.slow
def test_no_verdict_ignores_a_bet_that_has_not_come_up():
    in_the_kernel = load_agent("hi-lo", ramp="0:1,10:200")
    truth = simulate(in_the_kernel, rounds=3_000_000, seed=1)
    assert truth.verdict == "wins"
    for player, seed in itertools.product([in_the_kernel, Plunges()], range(30)):
        result = simulate(player, rounds=3_000, seed=seed, workers=1)
        assert result.verdict != "loses"
        assert abs(result.ev - truth.ev) < (result.margins["ev"] or np.inf)


def test_a_run_that_stops_short_of_its_precision_says_so(bj):
    short = "simulate --precision 0.001% --rounds 1000 --seed 1"
    assert "short of the precision" in bj(short).out
    assert bj(f"{short} --json").json["precision_reached"] is False
    with warnings.catch_warnings(action="error"):
        assert simulate(load_agent("basic"), precision=0.001, seed=1).precision_reached


AFTER_TORCH = """
import gymnasium as gym, torch, bj_env
from bj_env.simulation import chunks

chunks._SECONDS_WORTH_PROCESSES = 0
torch.set_num_threads(2)
network = torch.nn.Sequential(torch.nn.Linear(61, 512), torch.nn.Linear(512, 12))
network(torch.rand(4096, 61))
env = gym.make("Blackjack/Shoe-v0")
print(bj_env.simulate(network, env, shoes=3000, workers=2, masked=True).shoes)
"""


@pytest.mark.slow
def test_a_torch_policy_runs_on_workers_after_openmp_has():
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", AFTER_TORCH]
    assert subprocess.check_output(command, env=environment, text=True, timeout=300) == "3000\n"


def on_two_workers(_=None):
    chunks._SECONDS_WORTH_PROCESSES = 0
    return simulate(Stands(), rounds=4_000, seed=1, workers=2)


@pytest.mark.slow
def test_runs_in_threads_and_in_a_pool_leave_each_other_alone(monkeypatch):
    monkeypatch.setattr(chunks, "_SECONDS_WORTH_PROCESSES", 0)
    with ThreadPoolExecutor(2) as threads, multiprocessing.get_context("spawn").Pool(1) as pool:
        results = [*threads.map(on_two_workers, range(2)), pool.apply(on_two_workers)]
    assert results == [simulate(Stands(), rounds=4_000, seed=1, workers=1)] * 3


def test_a_worker_of_another_python_unpickles_nothing():
    with pytest.raises(ClusterError, match="another version of Python"):
        cluster.if_alike(("3.99", cluster.sources_digest()), b"not even a pickle")


TORCH_ON_WORKERS = """
import os, torch, bj_env
from bj_env.simulation import chunks

class Samples:
    def act(self, view):
        assert os.getpid() == HERE or torch.get_num_threads() <= max(os.cpu_count() // 2, 1)
        legal = sorted(view.legal_actions)
        return legal[int(torch.randint(len(legal), ()))]

HERE = os.getpid()
chunks._SECONDS_WORTH_PROCESSES = 0
before = torch.get_rng_state()
one, two = (bj_env.simulate(Samples(), rounds=4000, seed=1, workers=n) for n in (1, 2))
print(one == two, torch.equal(before, torch.get_rng_state()))
"""


@pytest.mark.slow
def test_a_player_that_samples_with_torch_plays_alike_on_any_workers():
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", TORCH_ON_WORKERS]
    assert subprocess.check_output(command, env=environment, text=True) == "True True\n"


OWN_PLAYER = """
import random, threading

LIMIT = {limit}

class Mine:
    def __init__(self):
        self.rng, self.lock, self.names = random.Random(), threading.Lock(), {{"a", "b", "c"}}

    def act(self, view):
        return min(view.legal_actions) if view.hand.total >= LIMIT else 1

    def __deepcopy__(self, _):
        return Mine()

def mine(view):
    return Mine().act(view)
"""


@pytest.mark.slow
def test_a_player_in_python_is_one_player_in_every_run(tmp_path):
    for limit in (17, 17, 16):
        (tmp_path / "own.py").write_text(OWN_PLAYER.format(limit=limit))
        command = "-B -m bj_agents.cli simulate --agent own:mine --shoes 2 --log logs --append"
        subprocess.run([sys.executable, *command.split()], cwd=tmp_path, check=True)
    runs = (tmp_path / "logs" / "runs.jsonl").read_text().strip().splitlines()
    first, again, changed = (json.loads(line)["player"] for line in runs)
    assert first == again != changed
