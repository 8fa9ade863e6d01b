import numpy as np
import pytest

from bj_agents import load_agent
from bj_env import Rules, simulate
from bj_env.counting import SYSTEMS, load_system
from bj_env.simulation import best_ramp, risk_of_ruin
from bj_env.solver.indices import landmarks


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_a_recommended_ramp_plays_as_it_was_promised(bj, seed):
    """On other shoes, within the two runs' 95% margins added, which is about 3 standard errors."""
    rng = np.random.default_rng(seed)
    system = SYSTEMS[(1, 6, 0, 3, 5)[seed]]
    preset = rng.choice(["vegas", "double-deck", "european"])
    rules = Rules.preset(str(preset), min_bet=int(rng.choice([10, 15, 25])))
    key = landmarks(load_system(system), rules).get("key_count", 1)
    habits = [
        {"two_hands_from": key + 1},
        {"sit_out_below": key - 3},
        {},
        {"leave_below": -2},
        {"deck_estimate": "half"},
    ][seed]
    flags = " ".join(f"--{name.replace('_', '-')}={value}" for name, value in habits.items())
    bankroll = 4000 * rules.min_bet
    found = bj(
        f"simulate --agent {system} --rules {preset} --set min_bet={rules.min_bet} {flags} "
        f"--spread 16 --bankroll {bankroll} --rounds 1.5e6 --trips 1 --seed 1 --json"
    ).json
    plan = found["ramps"]["for_bankroll"]
    ramp = plan["ramp_in_chips"]
    pace = plan["rounds_per_hour"]
    if "leave_below" in habits:
        habits["leave_rounds"] = round(found["leave_minutes"] * pace / 60)
    agent = load_agent(system, rules, ramp=ramp, **habits)
    played = simulate(agent, rules, others=plan["others"], rounds=1_500_000, seed=2)
    for figure in ("ev", "sd"):
        assert abs(plan[figure] - getattr(played, figure)) < 2 * plan["margins"][figure]
    assert plan["risk_of_ruin"] <= 0.05
    assert risk_of_ruin(played.ev + played.margins["ev"], played.sd, 4000) < 0.05
    assert plan["win_per_hour"] == pytest.approx(pace * rules.min_bet * plan["ev"])


@pytest.mark.slow
@pytest.mark.parametrize(("system", "habits"), [("hi-lo", {"two_hands_from": 2}), ("ko", {})])
def test_a_fit_knows_the_players_habits(system, habits):
    run = {"rules": "vegas", "rounds": 3_000_000, "seed": 1}
    fit = best_ramp(simulate(load_agent(system, **habits), **run).by_count, 12)
    played = simulate(load_agent(system, ramp=fit.ramp, **habits), **run)
    assert abs(fit.ev - played.ev) < played.margins["ev"]
    assert fit.sd == pytest.approx(played.sd, rel=0.02)


def test_leaving_a_shoe_takes_time():
    free, timed = (
        simulate(load_agent("hi-lo", leave_below=-1, leave_rounds=rounds), shoes=5000, seed=1)
        for rounds in (0, None)
    )
    assert timed.played == free.played == free.rounds
    assert 0.5 * 10 * 5000 < timed.rounds - free.rounds <= 10 * 5000
    assert timed.ev == pytest.approx(free.ev * free.rounds / timed.rounds)
    assert simulate(load_agent("hi-lo", leave_below=0), rounds=12_345, seed=1).rounds == 12_345
