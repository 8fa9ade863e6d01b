"""Indices for any tags and rules, and counting as people do it."""

import dataclasses

import pytest
from helpers import DATA, reference

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table, read_chart, simulate
from bj_env.counting import SYSTEMS, load_system
from bj_env.errors import AgentError
from bj_env.game.strategy_agent import counts
from bj_env.rules import PRESETS
from bj_env.simulation import LogWriter, simulate_trips
from bj_env.solver.efficiency import efficiencies
from bj_env.solver.indices import suited
from bj_env.text.parsing import parse_money

RUN = {"rounds": 1_000_000, "seed": 1}
WITH_A_CUT_CARD = [name for name in PRESETS if Rules.preset(name).has_cut_card]


def test_generated_indices_are_within_one_of_the_published_ones(bj):
    found = bj("indices --set insurance=true --set surrender=late --json").json["indices"]
    assert found[0]["hand"] == "insurance"
    by_play = {(i["hand"], i["up"], i["at_or_above"], i["below"]): i["index"] for i in found}
    for row in reference("hi_lo_indices.csv"):
        play = (
            row["hand"],
            {"1": "A", "10": "T"}.get(row["up"], row["up"]),
            row["at_or_above"],
            row["below"],
        )
        assert abs(by_play[play] - int(row["index"])) <= 1, row


@pytest.mark.parametrize(
    ("name", "betting", "playing", "insurance"),
    [
        ("hi-lo", 0.97, 0.51, 0.76),
        ("ko", 0.98, 0.55, 0.78),
        ("zen", 0.96, 0.63, 0.85),
        ("hi-opt-ii", 0.91, 0.67, 0.91),
        ("omega-ii", 0.92, 0.67, 0.85),
        ("halves", 0.99, 0.56, 0.72),
    ],
)
def test_efficiencies_as_commonly_quoted(name, betting, playing, insurance):
    found = efficiencies(load_system(name), Rules())
    assert found[::2] == pytest.approx((betting, insurance), abs=0.02)
    assert found.playing_efficiency == pytest.approx(playing, abs=0.04)


@pytest.mark.parametrize(("preset", "name"), list(zip(WITH_A_CUT_CARD, SYSTEMS[::-1], strict=True)))
def test_indices_pay(preset, name):
    rules = Rules.preset(preset)
    system = load_system(name)
    without = dataclasses.replace(system, indices=(), fits_rules=False)
    own, plain = (simulate(each, rules, **RUN).luck_free for each in (system, without))
    assert own.ev > plain.ev


def test_a_built_in_system_suits_the_game_and_a_file_is_left_alone():
    def move(system, rules, cards):
        table = Table(rules, cards=cards)
        table.bet(1)
        while Action.INSURE in table.legal_actions:
            table.act(Action.DECLINE)
        return load_agent(system, rules).act(table.view())

    assert move("hi-lo", "vegas", "7 A 4 9") == Action.DOUBLE
    assert move(DATA / "formats" / "system_v1.toml", "vegas", "7 A 4 9") == Action.HIT
    european = suited(load_system("hi-lo"), Rules.preset("european")).indices
    assert not [each for each in european if (each.up, each.at_or_above) == (1, Action.DOUBLE)]
    assert suited(load_system("hi-lo"), Rules(decks=8)) == load_system("hi-lo")
    assert suited(load_system("zen"), Rules.preset("vegas")).indices[0].hand == "insurance"


def test_indices_are_saved_as_a_system_or_a_sheet(bj, tmp_path):
    command = "indices --system red-7 --rules vegas --rounding round --best 5"
    assert "Betting correlation" in bj(f"{command} --out mine.toml").out
    mine = load_system(tmp_path / "mine.toml")
    listed = bj(f"{command} --json").json["indices"]
    assert [
        each.as_dict().items() <= row.items()
        for each, row in zip(mine.indices, listed, strict=True)
    ] == [True] * 5
    assert (mine.red_excess, mine.rounding) == (load_system("red-7").red_excess, "round")
    sample = load_system(DATA / "formats" / "system_v2.toml")
    assert (sample.red_excess[6], sample.rounding, len(sample.indices)) == (0.5, "round", 5)
    bj(f"{command} --out sheet.txt")
    for text in ((tmp_path / "sheet.txt").read_text(), bj(command).out):
        assert "insurance v A" in text
        assert "Decide on splitting first, then on surrender." in text
    assert "no count" in bj("indices --rules hit-stand").refusal


def count_after(cards, decks=2, system="hi-lo", **habits):
    table = Table(Rules(decks=decks), cards=cards)
    play_round(table, lambda view: Action.STAND)
    return counts(load_agent(system, table.rules, **habits).strategy, table.view())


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


def test_an_ace_side_count_changes_only_the_bet():
    assert count_after("A 9 A 8", 1, "hi-opt-ii", ace_side_count=2) == (0, 0, -4)
    plain, sided = (simulate(load_agent("hi-opt-ii", ace_side_count=n), **RUN) for n in (0, 2))
    assert sided.luck_free.score > plain.luck_free.score + 2


def test_red_7_counts_red_sevens_alone():
    assert [count_after(f"{cards} 9 9", 1, "red-7")[0] for cards in ("7h 8", "7s 8")] == [-1, -2]
    agent = load_agent("red-7", "no-hole-card")
    slow = type("Slow", (), {"act": staticmethod(agent.act), "bet": staticmethod(agent.bet)})
    runs = [
        simulate(each, "no-hole-card", rounds=2_000, seed=1, workers=1) for each in (agent, slow)
    ]
    assert runs[0].ev == pytest.approx(runs[1].ev)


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


def test_one_run_gives_the_win_an_hour_and_the_risk(bj):
    command = "simulate --agent hi-lo --set min_bet=$25 --rounds 1e6 --seed 1 --trips 20"
    command += " --bankroll $10,000 --ramp 0:$25,2:$100,4:$1,000 --rounds-per-hour 80 --by-count"
    found = bj(f"{command} --json").json
    shown = bj(command).out
    assert (found["ruin"]["bankroll"], found["ramp"]) == (10_000, "1:1,2:4,4:40")
    assert found["win_per_hour"] == pytest.approx(found["luck_free"]["ev"] * 80 * 25)
    assert found["n0_hours"] == pytest.approx(found["luck_free"]["n0"] / 80)
    for words in ("1:$25,2:$100,4:$1000", "Win an hour", "ruin with $10,000", "Rarer counts"):
        assert words in shown


def test_amounts_of_money():
    for text in ("$10,000", "10,000", "10 000 €", "10k", "£10,000.00", "1e4"):
        assert parse_money(text, "It", 0, 1e6) == 10_000
    for text in ("10.000", "$", "-$5"):
        with pytest.raises(InputError):
            parse_money(text, "It", 0, 1e6)


def test_a_systems_chart_keeps_its_marks(bj, tmp_path):
    shown = bj("chart hi-lo --true-count 4 --out four.csv").out
    assert "Dh* Dh*" in shown
    assert "hard_15,S,S,S,S,S,H,H,H,S*,H" in (tmp_path / "four.csv").read_text()
    assert read_chart(tmp_path / "four.csv")[15, 10] == "S"
    assert "at a count of +0" in bj("chart zen --out zen.png").out
    assert "no one chart" in bj("chart counter").refusal
