"""Advice holds when it is followed: plans, sheets, the coach and the review."""

import numpy as np
import pytest

from bj_agents import load_agent
from bj_agents.terminal.drill import every_cell
from bj_env import Rules, Table, simulate
from bj_env.counting import SYSTEMS, load_system
from bj_env.rules.cards import value_name
from bj_env.simulation import best_ramp, risk_of_ruin
from bj_env.solver.indices import landmarks

CASINO = "--rules vegas --set min_bet=15 --set NRSA"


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
    ramp = plan["ramp_in_chips"].replace(":", ":$")
    played = simulate(
        load_agent(system, rules, ramp=ramp, **habits), rules, rounds=1_500_000, seed=2
    )
    for figure in ("ev", "sd"):
        assert abs(plan[figure] - getattr(played, figure)) < 2 * plan["margins"][figure]
    assert plan["risk_of_ruin"] <= 0.05
    assert risk_of_ruin(played.ev + played.margins["ev"], played.sd, 4000) < 0.05
    assert plan["win_per_hour"] == pytest.approx(100 * rules.min_bet * plan["ev"])


@pytest.mark.parametrize(("system", "habits"), [("hi-lo", {"two_hands_from": 2}), ("ko", {})])
def test_a_fit_knows_the_players_habits(system, habits):
    run = {"rules": "vegas", "rounds": 3_000_000, "seed": 1}
    fit = best_ramp(simulate(load_agent(system, **habits), **run).by_count, 12)
    played = simulate(load_agent(system, ramp=fit.ramp, **habits), **run)
    assert abs(fit.ev - played.ev) < played.margins["ev"]
    assert fit.sd == pytest.approx(played.sd, rel=0.02)


def test_money_is_answered_in_money_and_a_small_bankroll_is_told_so(bj):
    command = f"simulate {CASINO} --agent hi-lo --rounds 3e5 --seed 1 --trips 5 --ramp 0:$25,2:$100"
    shown = bj(f"{command} --spread 8 --bankroll $900").out
    assert "1:$25,2:$100" in shown
    assert "A bankroll of $900 is too small for this table" in shown
    assert "chips" not in shown.replace("Real chips", "")
    assert bj(f"{command} --json").json["average_bet"] > 25 / 15
    assert "below the table's minimum" in bj(f"{command},3:$10").refusal


def test_the_chance_of_being_behind_is_that_of_real_trips(bj):
    """Within 3 standard errors."""
    (told,) = bj("simulate --agent hi-lo --rounds 1e6 --seed 1 --hours 20 --json").json[
        "after_hours"
    ]
    agent = load_agent("hi-lo", "six-deck")
    nets = 2000 * np.array([simulate(agent, rounds=2000, seed=n, raw=True).ev for n in range(300)])
    assert abs((nets < 0).mean() - told["behind"]) < 3 * 0.5 / 300**0.5
    assert abs(((nets > told["low"]) & (nets < told["high"])).mean() - 0.95) < 3 * 0.0126


def test_leaving_a_shoe_takes_time():
    free, timed = (
        simulate(load_agent("hi-lo", leave_below=-1, leave_rounds=rounds), shoes=5000, seed=1)
        for rounds in (0, None)
    )
    assert timed.played == free.played == free.rounds
    assert 0.5 * 10 * 5000 < timed.rounds - free.rounds <= 10 * 5000
    assert timed.ev == pytest.approx(free.ev * free.rounds / timed.rounds)
    assert simulate(load_agent("hi-lo", leave_below=0), rounds=12_345, seed=1).rounds == 12_345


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


@pytest.mark.parametrize(
    ("system", "decks", "start", "key", "pivot"),
    [("ko", 6, -20, -4, 4), ("ko", 1, 0, 2, 4), ("red-7", 6, -12, -3, 0), ("red-7", 2, -4, -1, 0)],
)
def test_a_sheet_has_the_books_counts(bj, tmp_path, system, decks, start, key, pivot):
    """KO's key counts are Vancura and Fuchs's, to within 1."""
    found = bj(f"indices --system {system} --set decks={decks} --json --out sheet.txt").json
    assert (found["start_count"], found["pivot"]) == (start, pivot)
    assert abs(found["key_count"] - key) <= 1
    assert "the key count is" in (tmp_path / "sheet.txt").read_text()


@pytest.mark.parametrize(
    ("system", "preset"), [("hi-lo", "vegas"), ("zen", "macau"), ("ko", "double-deck")]
)
def test_sheet_and_player_agree_on_every_index(bj, system, preset):
    """A row for other moves is for a hand that is not surrendered."""
    rules = Rules.preset(preset)
    sheet = bj(f"indices --system {system} --rules {preset} --json").json["indices"]
    strategy = load_agent(system, rules).strategy
    for row in (row for row in sheet if row["hand"] != "insurance"):
        kind, size = row["hand"].split("_")
        if kind == "pair":
            hand = size, size
        else:
            high = 11 if kind == "soft" else min(int(size) - 2, 10)
            hand = value_name(high % 11 or 1), value_name(int(size) - high)
        named = row["below"], row["at_or_above"]
        game = rules.replace(insurance=False, max_hands=4 if kind == "pair" else 1)
        if kind != "pair" and "surrender" not in named:
            game = game.replace(surrender="none")
        table = Table(game, cards=[hand[0], row["up"], hand[1], "7"])
        table.bet(1)
        made = strategy.moves_by_count[50 + row["index"] - 1 :, table.view().state_index][:2]
        assert [
            sorted(table.legal_actions, key=lambda m: m != move)[0].word for move in made
        ] == list(named), row


def test_with_a_count_the_coach_goes_by_it(bj):
    command = "play --rules single-deck --bet 10 --rounds 2 --coach comment --cards"
    cards = "2 2 3 3 4 5 4 6 2 T A 6 9"
    keys = "h h s y s"
    told = bj(command, cards, "--count", "show", keys=keys).out
    assert ("Insurance for 5?" in told, "not insure" in told) == (True, False)
    assert "decline, not insure" in bj(command, cards, keys=keys).out


def test_a_hint_says_why(bj):
    told = " ".join(bj("play --bet 1 --rounds 1 --cards", "T 6 6 9", keys="? s").out.split())
    assert "The dealer busts 42% of the time; a card would bust you 61%" in told
    assert "Right decisions 0 of 1 (0%); 1 needed a hint" in told


def test_a_table_is_named_by_its_rules(bj):
    assert str(Rules(decks=8)) == "8 decks, 3:2, S17, DAS"
    assert str(Rules.preset("vegas", min_bet=15)) == "vegas, min_bet=15"
    assert (
        "BLACKJACK  6 decks, 6:5, H17, DAS, LS"
        in bj("play --rules vegas --set blackjack_payout=6:5").out
    )


def test_a_recording_is_reviewed_as_its_game_was_and_drilled(bj):
    command = "play --rules vegas --bet 10 --rounds 2 --coach off --record me.jsonl --cards"
    played = bj(command, "Th As 6d 9c Th 6s Kd 9c 5h 5d", keys="y r h").out
    listed = bj("review me.jsonl").out.split("\n\n")[0]
    assert listed in played
    assert "1. Th 6d v As (insurance)\n      decline, not insure" in listed
    assert [each["right"] for each in bj("review me.jsonl --json").json["mistakes"]] == [
        "decline",
        "stand",
    ]
    assert "Right: 2 of 3" in bj("review me.jsonl --drill", keys="y s n").out
    assert "No game has been kept" in bj("review").refusal


@pytest.mark.parametrize(
    "cell", ["insurance", "hard 5 v A", "hard 19 v 6", "soft 17 with 4 cards v 9"]
)
def test_whatever_a_game_files_a_drill_can_ask(cell):
    assert cell in [each.name for each in every_cell(Rules.preset("online"))]


def test_agents_moves_are_named(bj):
    shown = bj("watch dealer --rounds 1 --cards", "T 6 6 9 5", keys="_ _").out
    assert "dealer chooses hit, which costs 26.8% of the bet. EV in bets: stand" in shown
    shared = bj("play --bet 1 --rounds 1 --with basic --cards", "T 5 6 T 6 9 9", keys="s").out
    assert "(double)" in shared
