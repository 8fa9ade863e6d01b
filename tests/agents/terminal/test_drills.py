import re
import shutil

import pytest
from helpers import DATA

from bj_agents.trainer.cells import every_cell
from bj_agents.trainer.lessons import Lesson
from bj_agents.trainer.progress import Progress
from bj_env import Rules


def test_a_recording_is_reviewed_as_its_game_was_and_drilled(bj):
    command = "play --rules vegas --bet 10 --rounds 2 --coach off --record me.jsonl --cards"
    played = bj(command, "Th As 6d 9c Th 6s Kd 9c 5h 5d", keys="y r h").out
    listed = bj("review me.jsonl").out.split("\n\n")[0]
    assert listed in played
    assert "1. Th 6d v As (insurance)\n      you chose insure; decline was right" in listed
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


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "word"), [("hard", "hard"), ("soft", "soft"), ("pairs", "pair")])
def test_a_drill_brings_missed_cells_back(bj, kind, word):
    shown = bj(f"drill {kind} --seed 1 --hands 60", keys="s " * 60).out
    missed = [line.split(" on ")[1].split(".")[0] for line in shown.splitlines() if "No. " in line]
    assert all(cell.startswith(word) for cell in missed)
    # By probability alone, 60 hands from 80 or more cells would repeat under 30% of the time.
    assert len(set(missed)) < 0.65 * len(missed)
    assert f"Right: {60 - len(missed)} of 60" in shown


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
    asked = re.findall(r"count ([+-]\d+), with ([\d.]+) deck", bj(command, keys="99 " * 6).out)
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
    assert f"No, not 99: the count was {count:+d}. {len(ranks)} cards in " in shown
    assert "Right: 1 of 1" in bj(command, keys=f"{through} {count}").out


def test_progress_survives_a_torn_line_and_can_be_shown_switched_off_and_erased(bj):
    kept = Progress()
    kept.path.parent.mkdir(parents=True)
    shutil.copy(DATA / "formats" / "progress_v1.jsonl", kept.path)
    with kept.path.open("a") as file:
        file.write('\n{"version": 1, "da')
    Progress().note("basic", False, Lesson(cell="hard 12 v 3"))
    found = bj("progress --json").json
    assert found["days"][0] == {"day": "2026-01-02", "drill": "basic", "asked": 3, "right": 1}
    assert found["missed"] == {
        "basic": ["hard 12 v 3", "soft 18 v 9", "pair 9 v 7"],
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
