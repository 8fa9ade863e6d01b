import pytest

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, simulate
from bj_env.errors import AgentError
from bj_env.game.strategy_agent import counts
from bj_env.simulation import LogWriter, simulate_trips

RUN = {"rounds": 1_000_000, "seed": 1}


def count_after(cards, decks=2, system="hi-lo", **habits):
    table = Table(Rules(decks=decks), cards=cards)
    play_round(table, lambda view: Action.STAND)
    return counts(load_agent(system, table.rules, **habits).strategy, table.view())


@pytest.mark.slow
def test_ways_of_estimating_and_rounding():
    high = "T T T 9"  # a running count of -3, with 100 cards left: -1.56
    assert [count_after(high, rounding=r)[1] for r in ("floor", "truncate", "round")] == [
        -2,
        -1,
        -2,
    ]
    low = "2 6 3 5 2 2 2"  # +7, with 45 cards left: 8.09
    estimates = ("exact", "whole", "half", "quarter")
    assert [count_after(low, 1, deck_estimate=each)[1] for each in estimates] == [8, 7, 7, 9]


@pytest.mark.slow
def test_an_ace_side_count_changes_only_the_bet():
    assert count_after("A 9 A 8", 1, "hi-opt-ii", ace_side_count=2) == (0, 0, -4)
    plain, sided = (simulate(load_agent("hi-opt-ii", ace_side_count=n), **RUN) for n in (0, 2))
    assert sided.luck_free.score > plain.luck_free.score + 2


@pytest.mark.slow
def test_red_7_counts_red_sevens_alone():
    assert [count_after(f"{cards} 9 9", 1, "red-7")[0] for cards in ("7h 8", "7s 8")] == [-1, -2]
    agent = load_agent("red-7", "no-hole-card")
    slow = type("Slow", (), {"act": staticmethod(agent.act), "bet": staticmethod(agent.bet)})
    runs = [
        simulate(each, "no-hole-card", rounds=2_000, seed=1, workers=1) for each in (agent, slow)
    ]
    assert runs[0].ev == pytest.approx(runs[1].ev)


@pytest.mark.slow
def test_two_hands_at_high_counts(tmp_path):
    rules = Rules(penetration=0)
    always = simulate(load_agent("hi-lo", rules, two_hands_from=-50), rules, others=1, **RUN)
    one = simulate(load_agent("hi-lo", rules), rules, others=2, **RUN)
    assert always.average_bet == 2
    assert abs(always.ev - always.raw.ev) < 3.5 * always.raw.ev_se
    assert always.luck_free.ev == pytest.approx(2 * one.luck_free.ev, abs=0.0003)
    assert 2 * one.sd**2 < always.sd**2 < 4 * one.sd**2  # the hands share a dealer

    agent = load_agent("hi-lo", two_hands_from=2, sit_out_below=0)
    result = simulate(agent, shoes=200, seed=1, log=LogWriter(tmp_path))
    nets = [
        float(line.split(",")[-2])
        for line in (tmp_path / "hand_data.csv").read_text().splitlines()[1:]
    ]
    assert sum(nets) == pytest.approx(result.raw.ev * result.rounds)
    assert simulate_trips(agent, bankroll=20, rounds=2_000, trips=50, seed=1).paths.min() >= 0
    with pytest.raises(InputError, match="0 to 5"):
        simulate(agent, others=6, rounds=10)
    with pytest.raises(AgentError, match="Only simulate"):
        play_round(Table(), agent)


def test_leaving_a_bad_shoe():
    stays, leaves = (simulate(load_agent("hi-lo", leave_below=n), **RUN) for n in (None, -1))
    assert min(row.count for row in leaves.by_count) == -1
    assert leaves.luck_free.ev > stays.luck_free.ev + 0.003
    assert abs(leaves.ev - leaves.raw.ev) < 3.5 * leaves.raw.ev_se
