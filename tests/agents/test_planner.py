"""The command, its sweeps and Python make the same plan, and its forecast can be earned."""

import dataclasses

import pytest
from helpers import DATA

from bj_agents import load_plan, make_plan
from bj_env import InputError, load_rules, simulate

TABLE = load_rules("vegas").replace(min_bet=25)
FLAGS = "--rules vegas --set min_bet=25 --agent hi-lo --indices 20 --seed 1 --rounds 5e5 --trips 1"
RUN = {"indices": 20, "seed": 1, "rounds": 500_000}


@pytest.mark.parametrize(
    ("bankroll", "is_short"), [("$90,000", False), ("$15,000", True)], ids=["enough", "short"]
)
def test_command_sweep_and_python_agree(bj, bankroll, is_short):
    shares = []
    plan = make_plan(TABLE, "hi-lo", spread=12, bankroll=bankroll, progress=shares.append, **RUN)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    command = f"simulate {FLAGS} --spread 12 --bankroll {bankroll} --json"
    single = bj(f"{command} --save-plan trip.toml").json
    saved = load_plan("trip.toml")
    assert (saved, saved.forecast) == (plan, plan.forecast)
    assert plan.forecast.risk <= 0.05
    assert ("what_would_do" in single) == is_short
    chosen = single["what_would_do"]["best"] if is_short else single["recommended"]
    assert (chosen["win_per_hour"], chosen["others"]) == (plan.forecast.win_per_hour, plan.others)
    row = bj(f"{command} --vary decks=8,6").json["rows"][1]
    assert {key: row[key] for key in chosen} == chosen
    assert (row["seed"], row.get("what_would_do")) == (1, single.get("what_would_do"))


def test_a_bankroll_that_nothing_helps_is_told_what_would_do(bj):
    command = f"simulate {FLAGS} --spread 12 --bankroll $900"
    needed = f"${bj(command, '--json').json['what_would_do']['bankroll']:,.0f} would do"
    with pytest.raises(InputError) as refusal:
        make_plan(TABLE, spread=12, bankroll="$900", **RUN)
    assert needed in str(refusal.value)
    swept = bj(command, "--vary", "decks=6").out
    assert needed in swept
    assert "its ramp, for the smallest bankroll" in swept


@pytest.mark.parametrize(("told", "others"), [(None, 1), (0, 1), (3, 3)])
def test_a_plan_that_sits_out_has_company(told, others):
    plan = make_plan(TABLE, sit_out_below=1, others=told, rounds=50_000, seed=1)
    played = simulate(plan.player, others=others, rounds=50_000, seed=1)
    forecast = plan.forecast
    assert plan.others == others
    assert forecast.rounds_per_hour == round(420 / (1 + others + played.played / played.rounds))
    assert forecast.win_per_hour == pytest.approx(25 * played.ev * forecast.rounds_per_hour)


def test_so_has_a_counter_that_has_no_plan(bj):
    command = "simulate --agent counter --sit-out-below 1 --leave-below=-3 --rounds 5e3 --seed 1"
    alone, beside_one = (bj(f"{command} --others {others} --json").json for others in (0, 1))
    assert (alone["others"], alone["ev"]) == (1, beside_one["ev"])


def test_a_stored_plan_that_sat_out_alone_gets_its_companion(tmp_path):
    text = (DATA / "formats" / "plan_v1.toml").read_text()
    (tmp_path / "alone.toml").write_text(text.replace("others = 1", "others = 0"))
    with pytest.warns(UserWarning, match="one companion"):
        assert load_plan(tmp_path / "alone.toml").others == 1


def test_a_stored_forecast_holds_until_the_plan_changes(tmp_path):
    sample = DATA / "formats" / "plan_v2.toml"
    assert load_plan(sample).forecast.win_per_hour == 54.5321825297853
    plan = make_plan(TABLE, bankroll=50_000, rounds=10_000, seed=1)
    path = tmp_path / "plan.toml"
    plan.save(path)
    path.write_text(f"# My own note\n{path.read_text()}")
    assert load_plan(path).forecast == plan.forecast
    path.write_text(path.read_text().replace("others = 0", "others = 2"))
    edited = load_plan(path)
    assert edited.forecast.rounds_per_hour == 105
    assert dataclasses.replace(plan, others=2).forecast == edited.forecast


def test_saved_plans_are_compared(bj):
    plans = {
        "a.toml": make_plan(TABLE, bankroll="$50,000", rounds=20_000, seed=1),
        "b.toml": make_plan("double-deck", "ko", sit_out_below=0, rounds=20_000, seed=1),
    }
    for path, plan in plans.items():
        plan.save(path)
    command = "simulate --vary plan=a.toml,b.toml --rounds 2e4 --seed 1"
    rows = bj(command, "--json").json["rows"]
    wins = {path: plan.forecast.win_per_hour for path, plan in plans.items()}
    assert {row["plan"]: row["win_per_hour"] for row in rows} == wins
    assert "an hour, with 1 other" in bj(command).out
    assert "plans alone" in bj(command, "--vary", "decks=2").refusal
    assert "settles --rules" in bj(command, "--rules", "vegas").refusal


@pytest.mark.parametrize(
    ("system", "habits"),
    [
        ("hi-lo", {"sit_out_below": 0, "two_hands_from": 2, "leave_below": -2}),
        ("ko", {"two_hands_from": -2, "leave_below": -18}),  # it starts below that
        ("zen", {"leave_below": 0}),
    ],
)
def test_a_plans_calls_are_what_the_kernel_plays(system, habits):
    table = TABLE.replace(max_bet=200)
    plan = make_plan(table, system, rounds=100, seed=1, leave_minutes=0, **habits)
    result = simulate(plan.player, others=plan.others, rounds=50_000, seed=1)
    chips = 0
    for row in result.by_count:
        call = plan.call_at(row.count)
        if call.leaves:  # the kernel is there only on a new shoe
            assert (row.count, row.rounds) == (-20, pytest.approx(result.shoes, abs=1))
            call = plan.call_at(row.count, is_new_shoe=True)
        assert row.hands * row.played == call.hands * row.rounds
        chips += call.chips * call.hands * row.rounds
    assert chips == pytest.approx(25 * result.average_bet * result.played)


@pytest.mark.parametrize(
    "wrong", [{"system": "basic"}, {"spread": 0}, {"risk": 2}, {"others": 9}, {"rounds": 0}]
)
def test_bad_arguments_are_refused(wrong):
    with pytest.raises(InputError):
        make_plan(TABLE, **wrong)
