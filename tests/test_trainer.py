"""The counting drills, the coach's judgement of bets, and progress that lasts."""

import re
import shutil

import pytest
from helpers import DATA

from bj_agents.terminal.progress import Progress


def test_the_deviation_drill_shows_a_count_and_teaches_the_index(bj):
    shown = bj("drill deviations --rules vegas --hands 12 --seed 1", keys="h n " * 12).out
    assert re.search(r"True count [+-]\d+\.  Right: 0 of 0", shown)
    said = re.findall(
        r"At ([+-]\d+), hi-lo says (\w+) on .*? The index: (\w+) from ([+-]\d+)",
        " ".join(shown.split()),
    )
    assert said
    assert any(move == high and int(count) >= int(index) for count, move, high, index in said)
    assert "Running count" in bj("drill deviations --system ko --hands 1", keys="n h").out


def test_the_true_count_drill(bj):
    command = "drill true-count --hands 6 --seed 1"
    asked = re.findall(r"count ([+-]\d+), with ([\d.]+) decks", bj(command, keys="99 " * 6).out)
    answers = " ".join(str(int(int(running) // float(decks))) for running, decks in asked)
    assert bj(command, keys=f"x {answers}").out.endswith("Right: 6 of 6 (100%)\n")
    assert "balanced" in bj("drill true-count --system ko").refusal


def test_the_deck_drill(bj):
    command = "drill deck --hands 1 --seed 2"
    through = "_ " * 14
    shown = bj(command, keys=f"{through} 99").out
    ranks = re.findall(r"│(\w+) +│", shown)
    count = sum((rank in "23456") - (rank in ("10", "J", "Q", "K", "A")) for rank in ranks)
    assert 48 <= len(ranks) < 52
    assert f"No: the count was {count:+d}. {len(ranks)} cards in " in shown
    assert "Right: 1 of 1" in bj(command, keys=f"{through} {count}").out


def test_the_coach_judges_bets_and_the_quiz_asks_for_the_true_count(bj):
    command = (
        "play --set decks=1 --set min_bet=5 --coach off --judge-bets --count true-quiz --cards"
    )
    run = bj(
        command, "2 5 3 6 6  4 5 2 6 6  T 9 T T", keys="10 s 5 s 60 s 9 q"
    )  # it starts with an edge
    assert "At a count of +5, the system bets 60, not 5." in run.out
    assert "Right: the true count was +9 (running +7)." in run.out
    assert "Right bets       2 of 3" in run.out


def test_several_hands_are_named_and_not_counted_as_rounds(bj):
    shown = bj(
        "play --hands 3 --rounds 2 --coach off --cards", "T " * 16, keys="1 2 3 s s s " * 2
    ).out
    assert "Your bet on hand 2 of 3" in shown
    assert "Rounds           2, with 6 hands: won 0, pushed 6" in shown


def test_insuring_a_blackjack_is_even_money(bj):
    assert "Even money" in bj("play --rules vegas --bet 10 --cards", "A A K 9", keys="y").out
    assert "Even money" not in bj("play --rules vegas --bet 10 --cards", "9 A K 9", keys="y").out


def test_a_full_table_shows_every_card_of_a_split(bj):
    cards = "T T T T T T 8 6  T T T T T T 8 T  3 9 8 2 4 K 5"
    shown = bj("play --bet 1 --rounds 1 --with" + " basic" * 6, "--cards", cards, keys="s").out
    assert "839 (20) | 824 (14) | 8K (18)" in shown


def test_progress_survives_a_torn_line_and_can_be_shown_switched_off_and_erased(bj):
    kept = Progress()
    kept.path.parent.mkdir(parents=True)
    shutil.copy(DATA / "formats" / "progress_v1.jsonl", kept.path)
    with kept.path.open("a") as file:
        file.write('\n{"version": 1, "da')
    Progress().note("basic", "hard 12 v 3", right=False)
    found = bj("progress --json").json
    assert found["days"][0] == {"day": "2026-01-02", "drill": "basic", "asked": 3, "right": 1}
    assert found["missed"] == {
        "basic": ["soft 18 v 9", "pair 9 v 7", "hard 12 v 3"],
        "deviations": [],
    }
    assert "33%" in bj("progress").out
    assert [bj(f"progress --json {flag}").json["on"] for flag in ("--off", "", "--on")] == [0, 0, 1]
    assert bj("progress --erase --json").json["days"] == []
    kept.path.write_text('{"version": 9, "day": "", "drill": "", "cell": "", "right": true}')
    assert "Upgrade" in bj("progress").refusal


@pytest.mark.parametrize("command", ["drill --hands 2", "play --bet 1 --rounds 1"])
def test_nothing_is_kept_from_a_pipe(bj, command):
    bj(command, keys="s s s s")
    assert not Progress().path.parent.exists()
