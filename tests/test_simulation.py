import csv
import dataclasses
import math
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, simulate, solve
from bj_env.errors import AgentError, ClusterError, FileError
from bj_env.simulation import (
    CountRow,
    LogWriter,
    bankroll_for_risk,
    best_ramp,
    risk_of_ruin,
    simulate_trips,
    sweep,
)
from bj_env.simulation.result import Edge

# A program started in the background inherits an ignored Ctrl-C.
MAIN = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    "from bj_agents.cli import main; main()"
)


class InPython:
    """Hides a player's tables, so that it is asked for each move."""

    def __init__(self, agent):
        self.act = agent.act
        self.bet = agent.bet


class Coin:
    def act(self, view):
        return random.choice(sorted(view.legal_actions))


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("shuffle", ["random", "riffle_perfect", "riffle_clumpy"])
def test_workers_never_change_a_result(shuffle):
    rules = Rules(shuffle=shuffle)
    agent = load_agent("hi-lo")
    results = [simulate(agent, rules, rounds=2_500_001, seed=4, workers=n) for n in (1, 2, 5)]
    assert results[0].rounds == 2_500_001
    assert results[0] == results[1] == results[2]
    assert results[0].ev != simulate(agent, rules, rounds=2_500_001, seed=5).ev


def test_nor_do_processes_for_a_player_in_python(monkeypatch):
    monkeypatch.setattr("bj_env.simulation.chunks._SECONDS_WORTH_PROCESSES", 0)
    results = [simulate(Coin(), rounds=3_000, seed=4, workers=n) for n in (1, 2)]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("name", "settings", "others"),
    [
        ("basic", {}, 0),
        ("ko", {}, 2),
        ("counter", {}, 0),
        ("hi-lo", {"sit_out_below": 0}, 0),
        ("hi-lo", {"sit_out_below": 0}, 3),
    ],
)
def test_a_player_is_the_same_in_the_kernel_and_in_python(name, settings, others):
    agent = load_agent(name, **settings)
    fast, slow = (
        simulate(a, rounds=3_000, seed=1, others=others, workers=1)
        for a in (agent, InPython(agent))
    )
    assert (slow.played, slow.shoes, slow.won) == (fast.played, fast.shoes, fast.won)
    assert (slow.ev, slow.ev_se) == pytest.approx((fast.ev, fast.ev_se))
    assert (fast.played < fast.rounds) == bool(settings)


def test_the_figures_are_those_of_the_rounds_played_at_a_table():
    rules = Rules.preset("vegas", min_bet=5)
    agent = load_agent("hi-lo", rules)
    table = Table(rules, seed=9, chips=math.inf)
    rounds = []
    for shoe in range(40):
        while not rounds or rounds[-1][0] < shoe or not table.view().shuffle_due:
            play_round(table, agent)
            rounds.append((shoe, table.view().seats[0].bet / 5, table.view().seats[0].net / 5))
    shoe, bet, net = np.array(rounds).T
    residuals = np.bincount(shoe.astype(int), net - net.mean())
    result = simulate(agent, rules, shoes=40, seed=9)
    assert result.rounds == len(net)
    assert (result.raw.ev, result.sd, result.lost) == pytest.approx(
        (net.mean(), net.std(), np.mean(net < 0))
    )
    assert result.raw.ev_se == pytest.approx(residuals.std(ddof=1) * math.sqrt(40) / len(net))
    assert (result.raw.ev_per_chip, result.raw.flat_ev) == pytest.approx(
        (net.sum() / bet.sum(), np.mean(net / bet))
    )
    assert result.raw.score == pytest.approx(1e6 * net.mean() * abs(net.mean()) / net.var())


def test_standard_errors_match_the_scatter_between_runs():
    rules = Rules(decks=1)
    runs = 200
    results = [
        simulate(load_agent("hi-lo", rules), rules, rounds=30_000, seed=s, workers=1)
        for s in range(runs)
    ]
    money = ("ev", "ev_per_chip", "flat_ev", "score")
    for runs_of, names in ((results, (*money, "sd")), ([each.raw for each in results], money)):
        for name in names:
            scatter = np.std([getattr(each, name) for each in runs_of], ddof=1)
            claimed = math.sqrt(np.mean([getattr(each, f"{name}_se") ** 2 for each in runs_of]))
            assert abs(scatter / claimed - 1) < 4 / math.sqrt(2 * runs), name


def test_undefined_figures_are_none():
    one = simulate(load_agent("basic"), rounds=1, seed=1)
    assert (one.ev_se, one.sd, one.score) == (None, None, None)
    losing = simulate(load_agent("dealer"), rounds=100_000, seed=1)
    assert (losing.score < 0, losing.n0) == (True, None)


def test_hi_lo_reaches_its_known_figures():
    result = simulate(load_agent("hi-lo"), rounds=10_000_000, seed=1)
    assert abs(result.ev - 0.018) < 0.0005 + 3 * result.ev_se
    assert abs(result.score - 21.2) < 3 * math.hypot(0.3, result.score_se)  # 1e9 raw rounds
    assert result.n0 == pytest.approx(1e6 / result.score)
    assert sum(row.frequency for row in result.by_count) == pytest.approx(1)
    assert str(best_ramp(result.by_count, 12)).startswith("0:1,1:")


def test_the_best_ramp():
    edges = {-1: -0.01, 0: -0.005, 1: 0.004, 2: 0.008, 3: 0.02}
    by_count = [
        CountRow(count, 10**9, 10**9, 0.2, edge, 0, 0, 1.0, Edge(edge, 0))
        for count, edge in edges.items()
    ]
    assert best_ramp(by_count, 10, bankroll=1000).ramp == ((0, 1), (1, 4), (2, 8), (3, 10))
    scores = [best_ramp(by_count, 10, bankroll).score for bankroll in (None, 100, 500, 5000)]
    assert scores[0] == max(scores)


def test_simulated_ruin_agrees_with_the_formula():
    rules = Rules(blackjack_payout=2, penetration=0)
    agent = load_agent("basic", rules)
    result = simulate(agent, rules, rounds=20_000_000, seed=1)
    for rounds in (2_000, 20_000):
        trips = simulate_trips(agent, rules, bankroll=60, rounds=rounds, trips=1_500, seed=1)
        assert (
            abs(trips.risk - risk_of_ruin(result.ev, result.sd, 60, rounds)) < 3.5 * trips.risk_se
        )
    assert risk_of_ruin(0.02, 4, bankroll_for_risk(0.02, 4, "5%")) == pytest.approx(0.05)
    assert (risk_of_ruin(-0.01, 1, 10**6), bankroll_for_risk(-0.01, 1, 0.05)) == (1, None)


def test_ruin_is_checked_every_round_whatever_the_workers():
    runs = [
        simulate_trips(load_agent("hi-lo"), bankroll=5, rounds=200, trips=2_500, seed=1, workers=n)
        for n in (1, 3)
    ]
    assert runs[0].ruined == runs[1].ruined > 1_000
    is_broke = runs[0].paths < 1
    assert (is_broke[:, 1:] >= is_broke[:, :-1]).all()
    assert runs[0].paths.min() >= 0


def test_a_sweep_tells_real_differences_from_luck():
    vary = {"blackjack_payout": [1, 1.5], "burn_cards": [0, 1]}
    swept = sweep(
        lambda rules: load_agent("basic", rules), "six-deck", vary, rounds=500_000, seed=1
    )
    assert [row.differs_from for row in swept] == [(2, 3), (2, 3), (0, 1), (0, 1)]


def test_ctrl_c_keeps_what_was_gathered():
    def interrupt(share):
        raise KeyboardInterrupt

    result = simulate(load_agent("basic"), rounds=10**12, seed=1, progress=interrupt)
    assert result.interrupted
    assert result == dataclasses.replace(
        simulate(load_agent("basic"), rounds=result.rounds, seed=1), interrupted=True
    )


def test_faulty_agents_and_budgets_are_named():
    class Splitter:
        def act(self, view):
            return Action.SPLIT

    with pytest.raises(AgentError, match="split, which is illegal"):
        simulate(Splitter(), rounds=100)
    with pytest.raises(AgentError, match="load_agent"):
        simulate("basic", rounds=100)
    for budget in (
        {},
        {"rounds": 0},
        {"rounds": 1.5},
        {"rounds": 1, "shoes": 1},
        {"rounds": 1, "workers": 10**6},
    ):
        with pytest.raises(InputError):
            simulate(load_agent("basic"), **budget)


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


def test_the_two_logs_agree_with_each_other_and_the_result(tmp_path):
    rules = Rules.preset("vegas", new_cards_every=7)
    result = simulate(
        load_agent("hi-lo", rules), rules, shoes=1_500, seed=1, log=LogWriter(tmp_path)
    )
    hands = rows(tmp_path / "hand_data.csv")
    shoes = rows(tmp_path / "shoe_data.csv")
    assert [int(shoe["index"]) for shoe in shoes] == list(range(1_500))
    assert [int(shoe["num_of_shuffles"]) for shoe in shoes[5:9]] == [6, 7, 1, 2]
    counted = {
        "total_hands": lambda hand: True,
        "player_win": lambda hand: hand["outcome"] == "win",
        "push": lambda hand: hand["outcome"] == "push",
        "doubles_lost": lambda hand: (hand["move"], hand["outcome"]) == ("2", "loss"),
        "player_bj": lambda hand: (hand["player"], hand["is_split"]) == ("soft 21", "False"),
        "dealer_bj": lambda hand: hand["dealer_bj"] == "True",
        "dealer_low_card": lambda hand: hand["dealer_up"] in list("23456"),
        "dealer_bust": lambda hand: hand["dealer_outcome"] == "bust",
        "dealer_ten_up": lambda hand: hand["dealer_up"] == "10",
        "net": lambda hand: float(hand["net"]),
    }
    for column, count in counted.items():
        assert sum(float(shoe[column]) for shoe in shoes) == sum(map(count, hands)), column
    assert sum(int(shoe["rounds"]) for shoe in shoes) == result.rounds
    assert sum(float(shoe["net"]) for shoe in shoes) == pytest.approx(result.raw.ev * result.rounds)
    assert all(
        int(hand["bet"]) == [1, 2, 4, 8, 12][np.clip(int(hand["true_count"]), 0, 4)]
        for hand in hands
    )
    assert {hand["outcome"] for hand in hands if hand["move"] == "4"} == {"loss"}


def test_a_player_in_python_writes_the_same_logs(tmp_path):
    for folder, agent in (("fast", load_agent("hi-lo")), ("slow", InPython(load_agent("hi-lo")))):
        simulate(agent, shoes=40, seed=1, others=1, log=LogWriter(tmp_path / folder))
    for name in ("hand_data.csv", "shoe_data.csv"):
        assert (tmp_path / "fast" / name).read_text() == (tmp_path / "slow" / name).read_text()


def test_logs_are_appended_to_only_on_request_and_if_they_match(tmp_path):
    simulate(load_agent("basic"), shoes=3, log=LogWriter(tmp_path))
    with pytest.raises(FileError, match="--append"):
        LogWriter(tmp_path)
    simulate(load_agent("basic"), shoes=2, log=LogWriter(tmp_path, append=True))
    assert [shoe["index"] for shoe in rows(tmp_path / "shoe_data.csv")] == list("01234")
    (tmp_path / "shoe_data.csv").write_text("index,other\n1,2\n")
    with pytest.raises(FileError, match="columns differ"):
        LogWriter(tmp_path, append=True)


@pytest.mark.parametrize("ending", ["full disk", "Ctrl-C"])
def test_a_run_that_is_cut_short_leaves_whole_rows(tmp_path, ending):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000,) * 2);"
    program = limit * (ending == "full disk") + MAIN
    command = [sys.executable, "-c", program, "simulate", "--shoes", "1e5", "--log", tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        if ending == "Ctrl-C":
            while (
                run.poll() is None and sum(f.stat().st_size for f in tmp_path.glob("*.csv")) < 7e6
            ):
                time.sleep(0.02)
            run.send_signal(signal.SIGINT)
        printed, message = run.communicate()
    assert (run.returncode, "EV per round" in printed) == (
        (2, False) if ending == "full disk" else (130, True)
    )
    assert "whole" in message
    hands = rows(tmp_path / "hand_data.csv")
    shoes = rows(tmp_path / "shoe_data.csv")
    assert hands[-1]["true_count"]
    assert sum(int(shoe["total_hands"]) for shoe in shoes) == len(hands)


def test_mean_regret_by_decision_is_the_exact_regret():
    from bj_agents.benchmark import benchmark

    dealer = load_agent("dealer")
    board = benchmark(
        {"exact": dealer, "estimated": InPython(dealer)}, rounds=15_000, slow_seconds=1e6, seed=1
    )
    exact, estimated = board.standings
    assert exact.regret == pytest.approx(solve().optimal_ev + 0.0568, abs=0.0002)
    assert abs(estimated.regret - exact.regret) < 3.5 * estimated.regret_se
