import itertools
import math

import numpy as np
import pytest
from helpers import any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, evaluate, simulate, solve
from bj_env.game.luck import luck_as_if_drawn
from bj_env.rules.decisions import MASKS, STATES
from bj_env.strategy.arrays import Strategy, best_moves


def any_table(seed):
    """It splits, insures and surrenders where basic strategy never would."""
    liking = np.random.default_rng(seed).random((STATES, 7)) * [1, 1.5, 1, 3, 0.7, 1, 1]
    return Strategy(best_moves(liking * MASKS))


@pytest.mark.slow
@settings(max_examples=25)
@given(rules=any_rules(), seed=st.integers(0, 99), others=st.sampled_from([0, 0, 3]))
def test_without_a_cut_card_it_agrees_with_the_solver(rules, seed, others):
    rules = rules.replace(penetration=0, shuffle="random", burn_cards=min(rules.burn_cards, 5))
    player = any_table(seed) if seed % 2 else solve(rules).chart
    free = simulate(player, rules, rounds=400_000, seed=seed, others=others, workers=1).luck_free
    assert abs(free.ev - evaluate(player, rules).ev) < 4 * free.ev_se


@pytest.mark.slow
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
    result = simulate(agent, rules, rounds=150_000, seed=1, others=others, workers=1)
    assert abs(result.ev - result.raw.ev) <= 4 * result.raw.ev_se


@pytest.mark.slow
@pytest.mark.parametrize("peeks", [True, False])
def test_one_deck_is_sharp_enough_to_show_the_peek(peeks):
    """Leaving out the peek's effect on later cards fails this, and the next."""
    rules = Rules(decks=1, penetration=0, dealer_peeks=peeks, insurance=True)
    free = simulate(solve(rules).chart, rules, rounds=12_000_000, seed=1).luck_free
    assert abs(free.ev - solve(rules).basic_ev) < 3.5 * free.ev_se < 0.00006


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_precision_is_reached_alike_by_any_number_of_workers(bj):
    runs = [bj(f"simulate --precision 0.008% --seed 1 --json --workers {n}").json for n in (1, 3)]
    assert runs[0] == runs[1]
    assert 0.00006 < runs[0]["luck_free"]["margins"]["ev"] <= 0.00008
    assert bj("simulate --precision 0.001% --rounds 1000 --json").json["rounds"] == 1000
    assert "precision" in bj("simulate --precision 0").refusal
    with pytest.raises(InputError, match="no ceiling"):
        simulate(load_agent("martingale"), precision=0.01, workers=1)


@pytest.mark.slow
def test_the_luck_of_the_counts_drift_has_a_mean_of_nothing():
    """The edges by count leave it in, and so add up to the run's EV but for that term."""
    agent = load_agent("hi-lo")
    runs = [simulate(agent, rounds=200_000, seed=seed, workers=1) for seed in range(50)]
    bets = agent.strategy.bets
    drifts = [
        sum(row.frequency * bets[row.count + 50] * row.edge for row in run.by_count)
        - run.luck_free.ev
        for run in runs
    ]
    assert abs(np.mean(drifts)) < 3.5 * np.std(drifts) / math.sqrt(len(runs)) < 0.0006
