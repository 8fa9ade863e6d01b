import csv
import math

import numpy as np
import pytest

from bj_agents import load_agent
from bj_env import simulate
from bj_env.simulation import simulate_trips

BASIC_WITH_A_CUT_CARD = -0.00359  # to within 0.00001, from 200 million luck-free rounds


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [50, 1_500, 10_000])
def test_intervals_cover_or_are_withheld(rounds):
    basic = load_agent("basic")
    runs = 500
    results = [simulate(basic, rounds=rounds, seed=seed, workers=1) for seed in range(runs)]
    for figures in (results, [result.raw for result in results]):
        shown = [each for each in figures if each.margins["ev"] is not None]
        misses = sum(abs(each.ev - BASIC_WITH_A_CUT_CARD) > each.margins["ev"] for each in shown)
        assert misses <= 0.05 * len(shown) + 2.5 * math.sqrt(0.05 * 0.95 * len(shown))
        assert (len(shown) == 0) if rounds == 50 else (len(shown) > runs / 2)
    assert sum(result.verdict == "wins" for result in results) <= runs / 40


@pytest.mark.slow
def test_errors_by_count_match_the_scatter_between_runs():
    hi_lo = load_agent("hi-lo")
    runs = 200
    results = [simulate(hi_lo, rounds=20_000, seed=seed, workers=1) for seed in range(runs)]
    rows = [row for result in results for row in result.by_count if row.count == 1]
    scatter = np.std([row.edge for row in rows], ddof=1)
    claimed = math.sqrt(np.mean([row.edge_se**2 for row in rows]))
    assert abs(scatter / claimed - 1) < 4 / math.sqrt(2 * runs)
    assert scatter < rows[0].raw.edge_se / 5


def test_fifty_rounds_give_no_verdict(bj):
    shown = bj("simulate --rounds 50 --seed 4").out
    assert "Too few rounds to tell" in shown
    assert "± ?" in shown
    found = bj("simulate --rounds 50 --seed 4 --json").json
    assert (found["raw"]["ev"] > 0, found["verdict"], found["bankroll_needed"]) == (
        True,
        "unknown",
        None,
    )


@pytest.mark.slow
def test_a_martingale_loses_and_gets_no_bankroll(bj):
    command = "simulate --agent martingale --rounds 15000 --seed 3 --bankroll 200 --trips 5"
    found = bj(f"{command} --trip-rounds 2000 --json").json
    assert (found["raw"]["ev"] > 0, found["verdict"], found["follows_results"]) == (
        True,
        "loses",
        True,
    )
    assert (found["bankroll_needed"], found["ruin"]["ever"], found["margins"]["ev"]) == (None,) * 3
    assert found["ruin"]["ruined"] >= 3
    assert "rare huge" in " ".join(bj("simulate --agent martingale --rounds 500").out.split())


def test_in_a_trip_a_short_stack_bets_what_it_can():
    class Plunger:
        act = load_agent("basic").act

        def bet(self, view):
            return 1_000

    trips = simulate_trips(Plunger(), bankroll=5, rounds=500, trips=20, seed=1)
    assert trips.ruined > 15


def test_no_ruin_is_not_no_risk(bj):
    command = "simulate --rounds 1e5 --seed 1 --bankroll 1e4 --trips 100 --trip-rounds 10"
    shown = bj(command).out
    assert "0 of 100 trips of only 10 rounds" in shown
    assert "(0.00% to 4.44%; by formula" in shown


@pytest.mark.slow
def test_the_plain_name_is_what_the_screen_shows(bj, tmp_path):
    run = "simulate --agent hi-lo --rounds 4e5 --seed 1"
    found = bj(f"{run} --json --csv one.csv").json
    shown = bj(run).out
    (row,) = csv.DictReader((tmp_path / "one.csv").open())
    assert f"{found['score']:.1f} ±" in shown
    assert f"needs {found['bankroll_needed']:,.0f}" in " ".join(shown.split())
    for key in ("ev", "score", "bankroll_needed"):
        assert float(row[key]) == found[key] == found["luck_free"][key] != found["raw"][key]
        assert float(row[f"raw_{key}"]) == found["raw"][key]

    for command in (f"{run} --vary decks=2,6", "benchmark hi-lo zen --rounds 4e5 --seed 1"):
        shown = bj(f"{command} --csv many.csv --force").out
        rows = list(csv.DictReader((tmp_path / "many.csv").open()))
        assert [f" {float(row['score']):.1f} ±" in shown for row in rows] == [True, True]

    result = simulate(load_agent("hi-lo"), rounds=400_000, seed=1)
    assert type(result.raw) is type(result.luck_free)
    assert (result.ev, result.margins["ev"]) == (found["ev"], result.luck_free.margins["ev"])
