import numpy as np
import pytest
from PIL import Image

from bj_agents import load_agent
from bj_env import InputError, simulate
from bj_env.text.parsing import parse_money

CASINO = "--rules vegas --set min_bet=15 --set NRSA"


@pytest.mark.slow
def test_money_is_answered_in_money_and_a_small_bankroll_is_told_so(bj):
    command = f"simulate {CASINO} --agent hi-lo --rounds 3e5 --seed 1 --trips 5 --ramp 0:$25,2:$100"
    shown = bj(f"{command} --spread 8 --bankroll $900").out
    assert "--ramp='1:$25,2:$100'" in bj(command).out
    assert "A bankroll of $900 is too small for this table" in shown
    assert "chips" not in shown.replace("Real chips", "")
    assert bj(f"{command} --json").json["average_bet"] > 25 / 15
    assert "below the table's minimum" in bj(f"{command},3:$10").refusal


def test_the_chance_of_being_behind_is_that_of_real_trips(bj):
    """Within 3 standard errors."""
    (told,) = bj(
        "simulate --agent hi-lo --rounds 1e6 --seed 1 --hours 20 --rounds-per-hour 100 --json"
    ).json["after_hours"]
    agent = load_agent("hi-lo", "six-deck")
    nets = 2000 * np.array([simulate(agent, rounds=2000, seed=n, raw=True).ev for n in range(300)])
    assert abs((nets < 0).mean() - told["behind"]) < 3 * 0.5 / 300**0.5
    assert abs(((nets > told["low"]) & (nets < told["high"])).mean() - 0.95) < 3 * 0.0126


@pytest.mark.slow
def test_presets_and_systems_are_compared_each_with_its_own_ramp(bj):
    command = "simulate --vary preset=vegas,double-deck --vary system=hi-lo,ko --set min_bet=10"
    command += " --spread 8 --bankroll 20000 --rounds 3e5 --seed 1"
    rows = bj(f"{command} --json").json["rows"]
    assert [(row["rules"]["decks"], row["rules"]["min_bet"]) for row in rows[1:3]] == [
        (6, 10),
        (2, 10),
    ]
    assert rows[0]["ramp"] != rows[1]["ramp"] != rows[3]["ramp"]
    assert all(row["win_per_hour"] > 0 and row["risk_of_ruin"] < 1 for row in rows)
    assert bj(command).out.count("its ramp") == 4


@pytest.mark.slow
def test_simulate_gives_a_counters_answers(bj):
    command = "simulate --agent hi-lo --seed 1 --spread 8 --bankroll 500 --trips 50"
    found = bj(f"{command} --rounds 3e6 --json --plot-edge edge.png --plot-bankroll fan.svg").json
    assert found["rounds"] == sum(row["rounds"] for row in found["by_count"]) == 3_000_000
    assert found["score"] == pytest.approx(1e6 * (found["ev"] / found["sd"]) ** 2)
    assert found["ruin"]["in_a_trip"] < found["ruin"]["ever"] < 1
    assert Image.open("edge.png").width > 500
    fitted = found["ramps"]["best_score"]
    again = bj(
        "simulate --agent hi-lo --rounds 3e6 --seed 1 --raw --json --ramp", fitted["ramp"]
    ).json
    assert (found["ramp"], again["ramp"]) == ("0:1,1:2,2:4,3:8,4:12", fitted["ramp"])
    assert again["sd"] == pytest.approx(fitted["sd"], rel=0.01)


def test_the_details_give_the_ramp_of_the_best_score(bj):
    command = "simulate --agent hi-lo --rounds 2e5 --seed 1 --spread 8 --bankroll 500 --trips 1"
    ramp = bj(command, "--json").json["ramps"]["best_score"]["ramp"]
    assert f"within a spread of 8:\n  --ramp={ramp}" in bj(command, "--details").out


def test_one_run_gives_the_win_an_hour_and_the_risk(bj):
    command = "simulate --agent hi-lo --set min_bet=$25 --rounds 3e5 --seed 1 --trips 20"
    command += " --bankroll $10,000 --ramp 0:$25,2:$100,4:$1,000 --rounds-per-hour 80 --by-count"
    found = bj(f"{command} --json").json
    shown = bj(command).out
    assert (found["ruin"]["bankroll"], found["ramp"]) == (10_000, "1:1,2:4,4:40")
    assert found["win_per_hour"] == pytest.approx(found["luck_free"]["ev"] * 80 * 25)
    assert found["n0_hours"] == pytest.approx(found["luck_free"]["n0"] / 80)
    for words in ("1:$25,2:$100,4:$1000", "Win an hour", "losing $10,000", "Rarer counts"):
        assert words in shown


def test_amounts_of_money():
    for text in ("$10,000", "10,000", "10 000 €", "10k", "£10,000.00", "1e4"):
        assert parse_money(text, "It", 0, 1e6) == 10_000
    for text in ("10.000", "$", "-$5"):
        with pytest.raises(InputError):
            parse_money(text, "It", 0, 1e6)


@pytest.mark.slow
def test_the_answer_comes_first_on_one_screen_and_trips_play_it(bj):
    command = (
        f"simulate {CASINO} --agent hi-lo --rounds 1e6 --seed 1 --trips 20 --spread 1-8 "
        "--bankroll $20,000"
    )
    lines = bj(command).out.splitlines()
    found = bj(f"{command} --json").json
    best = found["recommended"]
    assert len(lines) <= 22
    assert max(map(len, lines)) <= 80
    assert f"  --ramp='{best['ramp_in_chips']}'" in lines
    assert f"${best['win_per_hour']:.2f}" in next(line for line in lines if "an hour  " in line)
    assert found["ruin"]["ever"] == best["risk_of_ruin"] <= 0.05


@pytest.mark.slow
def test_what_is_said_to_do_for_a_small_bankroll_does(bj):
    command = f"simulate {CASINO} --agent hi-lo --rounds 2e6 --trips 1 --spread 8 --json --seed"
    remedy = bj(command, 1, "--bankroll", "$9,000").json["what_would_do"]
    assert remedy["sitting_out"]["risk_of_ruin"] <= 0.05
    assert ":$0," in remedy["sitting_out"]["ramp_in_chips"]
    assert bj(command, 2, "--bankroll", remedy["bankroll"]).json["recommended"]


def test_a_ramp_means_the_same_when_pasted_back_and_the_pace_follows_the_hands(bj):
    command = "simulate --agent hi-lo --set min_bet=15 --rounds 1e4 --seed 1 --json"
    first = bj(command, "--ramp", "0:$15, 1:$40, 3+:$120").json
    for key in ("ramp", "ramp_in_chips"):
        assert bj(command, "--ramp", first[key]).json["ev"] == pytest.approx(first["ev"])
    assert "sign of money" in bj(command, "--ramp", "0:15,1:30").refusal
    assert "ambiguous" in bj(command, "--ramp", "$25,100,200").refusal
    paces = [
        bj(f"{command} {flags}").json["rounds_per_hour"]
        for flags in ("", "--others 3", "--two-hands-from -50")
    ]
    assert paces == [210, 84, 140]
