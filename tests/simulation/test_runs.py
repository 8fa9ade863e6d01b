import dataclasses
import math
import random

import numpy as np
import pytest
from helpers import InPython, any_rules
from hypothesis import given, settings

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, simulate, solve
from bj_env.errors import AgentError
from bj_env.simulation import CountRow, best_ramp, sweep
from bj_env.simulation.result import Edge


class Coin:
    def act(self, view):
        return random.choice(sorted(view.legal_actions))


@pytest.mark.slow
@pytest.mark.parametrize("shuffle", ["random", "riffle_perfect", "riffle_clumpy"])
def test_workers_never_change_a_result(shuffle):
    rules = Rules(shuffle=shuffle)
    agent = load_agent("hi-lo")
    results = [simulate(agent, rules, rounds=1_600_001, seed=4, workers=n) for n in (1, 2, 5)]
    assert results[0].rounds == 1_600_001
    assert results[0] == results[1] == results[2]
    assert results[0].ev != simulate(agent, rules, rounds=1_600_001, seed=5).ev


@pytest.mark.slow
def test_nor_do_processes_for_a_player_in_python(monkeypatch):
    monkeypatch.setattr("bj_env.simulation.chunks._SECONDS_WORTH_PROCESSES", 0)
    results = [simulate(Coin(), rounds=3_000, seed=4, workers=n) for n in (1, 2)]
    assert results[0] == results[1]


@pytest.mark.slow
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


def test_a_counter_who_sits_out_has_company_by_default():
    agent = load_agent("hi-lo", sit_out_below=1)
    by_default = simulate(agent, rounds=5_000, seed=1)
    beside_one = simulate(agent, rounds=5_000, seed=1, others=1)
    assert (by_default.ev, by_default.played) == (beside_one.ev, beside_one.played)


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


@pytest.mark.slow
def test_standard_errors_match_the_scatter_between_runs():
    rules = Rules(decks=1)
    runs = 200
    agent = load_agent("hi-lo", rules)
    results = [simulate(agent, rules, rounds=30_000, seed=s, workers=1) for s in range(runs)]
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_mean_regret_by_decision_is_the_exact_regret():
    from bj_agents.benchmark import benchmark

    dealer = load_agent("dealer")
    board = benchmark(
        {"exact": dealer, "estimated": InPython(dealer)}, rounds=15_000, slow_seconds=1e6, seed=1
    )
    exact, estimated = board.standings
    assert exact.regret == pytest.approx(solve().optimal_ev + 0.0568, abs=0.0002)
    assert abs(estimated.regret - exact.regret) < 3.5 * estimated.regret_se


@pytest.mark.slow
@settings(max_examples=25)
@given(any_rules())
def test_a_raw_run_plays_the_rounds_that_a_logged_one_does(tmp_path_factory, rules):
    agent = load_agent("dealer" if rules.charlie else "basic", rules)
    short_cut, long_way = (
        simulate(agent, rules, rounds=2_000, seed=1, workers=1, raw=True, log=log)
        for log in (None, tmp_path_factory.mktemp("logs"))
    )
    exact = ["rounds", "shoes", "ev", "ev_se", "sd", "played", "average_bet", "won", "lost"]
    assert [getattr(short_cut, name) for name in exact] == [
        getattr(long_way, name) for name in exact
    ]
    assert short_cut.flat_ev == pytest.approx(long_way.flat_ev)
