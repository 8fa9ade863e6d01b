"""Luck-free results are unbiased and sharp, and no verdict or interval claims too much."""

import csv
import itertools
import json
import math

import numpy as np
import pytest
from helpers import DATA, any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, evaluate, simulate, solve
from bj_env.game.luck import luck_as_if_drawn, luck_of
from bj_env.rules.decisions import MASKS, STATES
from bj_env.simulation import simulate_trips
from bj_env.strategy.arrays import Strategy, best_moves

BASIC_WITH_A_CUT_CARD = -0.00359  # to within 0.00001, from 200 million luck-free rounds


def any_table(seed):
    """It splits, insures and surrenders where basic strategy never would."""
    liking = np.random.default_rng(seed).random((STATES, 7)) * [1, 1.5, 1, 3, 0.7, 1, 1]
    return Strategy(best_moves(liking * MASKS))


@settings(max_examples=25)
@given(rules=any_rules(), seed=st.integers(0, 99), others=st.sampled_from([0, 0, 3]))
def test_without_a_cut_card_it_agrees_with_the_solver(rules, seed, others):
    rules = rules.replace(penetration=0, shuffle="random", burn_cards=min(rules.burn_cards, 5))
    player = any_table(seed) if seed % 2 else solve(rules).chart
    free = simulate(player, rules, rounds=400_000, seed=seed, others=others, workers=1).luck_free
    assert abs(free.ev - evaluate(player, rules).ev) < 4 * free.ev_se


@settings(max_examples=25)
@given(
    rules=any_rules(),
    name=st.sampled_from(["random", "dealer", "hi-lo", "wong"]),
    others=st.sampled_from([0, 2, 6]),
)
def test_with_a_cut_card_it_agrees_with_the_real_chips(rules, name, others):
    rules = rules.replace(shuffle="random")
    wongs = name == "wong"
    agent = load_agent("zen" if wongs else name, rules, sit_out_below=0 if wongs else None)
    result = simulate(agent, rules, rounds=400_000, seed=1, others=others, workers=1)
    assert abs(result.ev - result.raw.ev) <= 4 * result.raw.ev_se


@pytest.mark.parametrize("peeks", [True, False])
def test_one_deck_is_sharp_enough_to_show_the_peek(peeks):
    """Leaving out the peek's effect on later cards fails this, and the next."""
    rules = Rules(decks=1, penetration=0, dealer_peeks=peeks, insurance=True)
    free = simulate(solve(rules).chart, rules, rounds=12_000_000, seed=1).luck_free
    assert abs(free.ev - solve(rules).basic_ev) < 3.5 * free.ev_se < 0.00006


@pytest.mark.parametrize("peeks", [True, False])
def test_luck_adds_up_to_nothing_over_every_order_of_a_small_shoe(peeks):
    def insure_and_double(view):
        wishes = (Action.INSURE, Action.DOUBLE, Action.STAND)
        return next(move for move in wishes if move in view.legal_actions)

    rules = Rules(dealer_peeks=peeks, insurance=True)
    cards = "AA999TTTT"
    unseen = [2, 0, 0, 0, 0, 0, 0, 0, 3, 4]
    total = 0
    size = 0
    for order in set(itertools.permutations(cards)):
        table = Table(rules, seed=0, cards=order)
        play_round(table, insure_and_double)
        luck = luck_as_if_drawn(table, rules, unseen)
        total = total + luck
        size = size + abs(luck)
    assert abs(total) < 1e-9 < size - 100


@pytest.mark.parametrize(
    ("name", "penetration", "cut"),
    [("basic", 0, 10_000), ("basic", 0.76, 300), ("hi-lo", 0.76, 110)],
)
def test_the_variance_falls(name, penetration, cut):
    rules = Rules(penetration=penetration)
    result = simulate(load_agent(name, rules), rules, rounds=1_000_000, seed=1)
    assert (result.raw.ev_se / result.ev_se) ** 2 > cut
    assert result.luck_free.score == pytest.approx(
        1e6 * result.luck_free.ev * abs(result.luck_free.ev) / result.sd**2
    )


def test_a_player_in_python_gets_the_same_figures():
    agent = load_agent("hi-lo", "vegas", sit_out_below=-1)
    slow = type("Slow", (), {"act": staticmethod(agent.act), "bet": staticmethod(agent.bet)})
    fast, slow = (simulate(a, "vegas", rounds=1_500, seed=1, others=2) for a in (agent, slow))
    assert (slow.luck_free.ev, slow.luck_free.ev_se) == pytest.approx(
        (fast.luck_free.ev, fast.luck_free.ev_se)
    )
    assert not slow.follows_results


def test_where_there_is_no_such_figure_the_output_says_why(bj):
    for flags, why in (("--raw", "asked for"), ("--set shuffle=riffle_clumpy", "not random")):
        for command in ("simulate", "benchmark basic"):
            run = f"{command} --rounds 5000 --seed 1 {flags}"
            assert why in " ".join(bj(run).out.split())
            found = bj(f"{run} --json").json
            assert found.get("agents", [found])[0]["luck_free"] is None
    raw, free = (bj(f"simulate --rounds 5000 --seed 1 --json {f}").json for f in ("--raw", ""))
    assert (raw["ev"], raw["sd"]) == (free["raw"]["ev"], free["sd"])


def test_a_precision_is_reached_alike_by_any_number_of_workers(bj):
    runs = [bj(f"simulate --precision 0.008% --seed 1 --json --workers {n}").json for n in (1, 3)]
    assert runs[0] == runs[1]
    assert 0.00006 < runs[0]["luck_free"]["margins"]["ev"] <= 0.00008
    assert bj("simulate --precision 0.001% --rounds 1000 --json").json["rounds"] == 1000
    assert "precision" in bj("simulate --precision 0").refusal
    with pytest.raises(InputError, match="no ceiling"):
        simulate(load_agent("martingale"), precision=0.01, workers=1)


def test_solve_shows_what_the_cut_card_costs(bj):
    found = bj("solve --set decks=1 --set penetration=0.75 --json").json
    cost = found["ev"]["basic"] - found["with_cut_card"]["ev"]
    assert cost == pytest.approx(0.00113, abs=0.0003)  # Michael Shackleford's figure
    assert bj("solve --set penetration=0 --json").json["with_cut_card"] is None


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
    assert "0.00 (95% interval: 0.00 to 4.44)" in bj(command).out


def test_a_persons_luck_is_the_same_at_the_table_and_in_the_recording(bj, tmp_path):
    command = "play --bet 10 --rounds 30 --seed 1 --coach off --with basic --record me.jsonl"
    shown = bj(command, keys="s " * 40).out
    seats = [json.loads(line)["seats"][0] for line in (tmp_path / "me.jsonl").open()]
    luck = float(shown.partition("Luck")[2].split()[0])
    assert luck == pytest.approx(sum(seat["luck"] for seat in seats), abs=0.01)
    me, basic = bj("benchmark me.jsonl basic --json").json["agents"]
    assert me["luck_free"]["ev"] == pytest.approx((me["net"] - luck) / 300, abs=1e-4)
    assert me["luck_free"]["vs_basic"] == pytest.approx(-me["regret"], abs=0.02)
    assert abs(basic["luck_free"]["ev"]) < 0.02


def test_stacked_cards_have_no_luck(bj):
    shown = bj("play --bet 10 --rounds 1 --record me.jsonl --cards", "T 9 T T", keys="s").out
    assert "not known: some cards were stacked" in shown
    assert bj("benchmark me.jsonl basic --json").json["agents"][0]["luck_free"] is None
    table = Table(cards="T 9 T T", seed=1)
    lucks = [(play_round(table, load_agent("basic")), luck_of(table, 0))[1] for _ in range(2)]
    assert lucks[0] is None is not lucks[1]


@pytest.mark.parametrize("version", [1, 2])
def test_recordings_of_each_version_get_luck_free_figures(bj, version):
    (person,) = bj("benchmark --json", DATA / "formats" / f"game_v{version}.jsonl").json["agents"]
    assert abs(person["luck_free"]["ev"] + person["regret"]) < 0.05


def test_the_luck_of_the_counts_drift_has_a_mean_of_nothing():
    """The edges by count leave it in, and so add up to the run's EV but for that term."""
    runs = [
        simulate(load_agent("hi-lo"), rounds=200_000, seed=seed, workers=1) for seed in range(50)
    ]
    bets = load_agent("hi-lo").strategy.bets
    drifts = [
        sum(row.frequency * bets[row.count + 50] * row.edge for row in run.by_count)
        - run.luck_free.ev
        for run in runs
    ]
    assert abs(np.mean(drifts)) < 3.5 * np.std(drifts) / math.sqrt(len(runs)) < 0.0006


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
