import pytest

from bj_agents import load_agent
from bj_env import Rules, simulate
from bj_env.simulation import bankroll_for_risk, risk_of_ruin, simulate_trips


@pytest.mark.slow
def test_simulated_ruin_agrees_with_the_formula():
    rules = Rules(blackjack_payout=2, penetration=0)
    agent = load_agent("basic", rules)
    result = simulate(agent, rules, rounds=2_000_000, seed=1)
    assert result.ev_se < result.ev / 500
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
