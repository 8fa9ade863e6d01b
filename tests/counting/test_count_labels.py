"""Where a count starts, and how large its tags are, must not change the advice."""

import random

import pytest
from helpers import DATA

from bj_env import simulate
from bj_env.counting import CountingSystem
from bj_env.counting.system import parse_ramp
from bj_env.simulation import best_ramp

FAILING = DATA / "failing"
UNBALANCED = [
    "A = -1\n2-7 = 1\n8-9 = 0\nT = -1",
    "A = -1\n2-6 = 1\n7 = 0.5\n8-9 = 0\nT = -1",
    "A = -1\n2-6 = 2\n7 = 1\n8-9 = 0\nT = -2",
    "A = -1\n2-5 = 1\n6-9 = 0\nT = -1",
]


def advice_from(bj, tmp_path, start, tags, rounding, game):
    """With every count told from the start."""
    system = tmp_path / f"from{start}.toml"
    system.write_text(f'start_count = {start}\nrounding = "{rounding}"\n[tags]\n{tags}\n')
    found = bj(f"indices --rules {game} --json --out with{start}.toml --system", system).json
    habits = f"--two-hands-from {start + 30} --leave-below {start - 25}"
    run = f"simulate --rules {game} --agent with{start}.toml --spread 16 --rounds 1e5 --seed 1"
    figures = bj(f"{run} {habits} --json").json
    ramp = parse_ramp(figures["recommended"]["ramp"])
    return {
        "indices": [play | {"index": play["index"] - start} for play in found["indices"]],
        "marks": [found[key] - start for key in ("key_count", "pivot")],
        "edges": [(row["count"] - start, row["edge"]) for row in figures["by_count"]],
        "bets": [bet for _, bet in ramp],
        "raises": [count - start for count, _ in ramp[1:]],
        "win": figures["recommended"]["win_per_hour"],
    }


@pytest.mark.parametrize("seed", range(len(UNBALANCED)))
def test_a_start_changes_nothing_but_the_labels(bj, tmp_path, seed):
    rng = random.Random(seed)
    rounding = rng.choice(["floor", "truncate", "round"])
    game = rng.choice(["double-deck", "six-deck"])
    usual, shifted = (
        advice_from(bj, tmp_path, start, UNBALANCED[seed], rounding, game)
        for start in (0, rng.choice([-1, 1]) * rng.randint(50, 999))
    )
    assert usual["indices"]
    assert shifted == usual


def test_ko_begun_at_100_wins(bj):
    system = FAILING / "start_at_100.toml"
    best = bj("simulate --spread 8 --rounds 1e6 --seed 1 --json --agent", system).json[
        "recommended"
    ]
    assert best["ev"] > best["margins"]["ev"]
    assert bj("indices --json --system", system).json["key_count"] == 117
    assert "at a count of +117" in bj("chart", system).out


def test_a_count_of_tens_and_aces_is_followed_from_its_start():
    system = CountingSystem(name="high cards", tags=(-1, *[0] * 8, -1))
    rows = simulate(system, "six-deck", rounds=50_000, seed=1).by_count
    assert rows[-1].count == 100
    assert max(row.frequency for row in rows) < 0.05
    assert best_ramp(rows, 8).ramp == ((0, 1),)


def test_tags_five_times_larger_win_the_same():
    def win(scale):
        tags = [scale * tag for tag in (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1)]
        system = CountingSystem(name="scaled", tags=tags, ramp={0: 1, 3 * scale: 4, 12 * scale: 20})
        return simulate(system, "single-deck", rounds=50_000, seed=1).ev

    assert win(5) == win(1)


def test_tags_too_large_to_follow_are_refused(bj, tmp_path):
    (tmp_path / "huge.toml").write_text("[tags]\n2-6 = 60\n7-9 = 0\nT-A = -60")
    assert "Divide its tags" in bj("simulate --agent huge.toml").refusal


@pytest.mark.parametrize(
    "command", ["simulate --spread 8 --rounds 2e4 --seed 4 --agent", "indices --system"]
)
def test_turned_signs_get_no_advice(bj, command):
    assert "Turn the sign of every tag" in bj(command, FAILING / "reversed_tags.toml").refusal


def test_a_balanced_count_that_starts_off_zero_gets_no_advice(bj, tmp_path):
    (tmp_path / "off.toml").write_text("start_count = 20\n[tags]\n2-6 = 1\n7-9 = 0\nT-A = -1")
    assert (
        "Leave out start_count" in bj("simulate --spread 8 --rounds 2e4 --agent off.toml").refusal
    )


@pytest.mark.parametrize("seed", range(3))
def test_where_every_ramp_loses_the_minimum_is_recommended(bj, seed):
    run = f"simulate --set blackjack_payout=1:1 --agent hi-lo --spread 4 --rounds 2e4 --seed {seed}"
    ramps = bj(f"{run} --bankroll 9000 --trips 2 --json").json["ramps"]
    assert [ramps[aim]["ramp"] for aim in ("best_score", "kelly")] == ["0:1", "0:1"]
    assert "No ramp within a spread of 4 was shown to win" in bj(run).out
