import csv
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import InPython
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_env import InputError, Rules, simulate
from bj_env.analysis import read_logs
from bj_env.errors import FileError
from bj_env.simulation import LogWriter


def test_logs_count_a_double_on_three_cards(tmp_path):
    rules = Rules(double_on_any_cards=True)
    simulate(load_agent("basic", rules), rules, shoes=50, seed=1, log=LogWriter(tmp_path))
    hands, shoes = (
        list(csv.DictReader((tmp_path / f"{n}_data.csv").open())) for n in ("hand", "shoe")
    )
    decided = sum(int(shoe["doubles_won"]) + int(shoe["doubles_lost"]) for shoe in shoes)
    doubles = [hand for hand in hands if abs(float(hand["net"])) == 2]
    assert decided == len(doubles) > sum(hand["move"] == "2" for hand in doubles)


NAMES = ["hand_data.csv", "shoe_data.csv"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    simulate(load_agent("basic"), shoes=3, seed=1, log=folder)
    return folder


def test_a_path_will_do_for_a_log(whole, tmp_path):
    simulate(load_agent("basic"), shoes=3, seed=1, log=str(tmp_path))
    assert sorted(file.name for file in tmp_path.glob("*.csv")) == NAMES
    assert (tmp_path / NAMES[0]).read_text() == (whole / NAMES[0]).read_text()
    assert read_logs(tmp_path).notes == ()
    with pytest.raises(FileError, match="append=True"):
        simulate(load_agent("basic"), shoes=1, log=tmp_path)
    with pytest.raises(InputError, match="folder"):
        simulate(load_agent("basic"), shoes=1, log=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=12)
@given(kept=st.integers(0, 420) | st.integers(-120, -1), zeros=st.sampled_from([0, 0, 5000]))
def test_a_log_cut_anywhere_keeps_its_whole_rows(whole, tmp_path, name, kept, zeros):
    shutil.copytree(whole, tmp_path, dirs_exist_ok=True)
    left = (whole / name).read_bytes()[:kept]
    (tmp_path / name).write_bytes(left + bytes(zeros))
    notes = read_logs(tmp_path).notes
    assert notes or (name == NAMES[0] and kept > -4)  # only an unused true count is at stake
    simulate(load_agent("basic"), shoes=1, seed=2, log=LogWriter(tmp_path, append=True))
    assert (tmp_path / name).read_bytes().startswith(left[: left.rfind(b"\n") + 1])
    assert not any("dropped" in note for note in read_logs(tmp_path).notes)


@pytest.mark.slow
def test_the_commands_say_what_was_dropped_and_that_the_logs_disagree(bj, whole, tmp_path):
    shutil.copytree(whole, "d")
    (tmp_path / "d" / NAMES[1]).write_bytes((whole / NAMES[1]).read_bytes()[:-30])
    for command in ("analyze d", "simulate --shoes 1 --log d --append"):
        run = bj(command)
        assert (run.status, run.err.count("dropped"), run.err.count("disagree")) == (0, 1, 1)
    assert "disagree" in (tmp_path / "report.html").read_text()
    rows = (tmp_path / "d" / NAMES[1]).read_text().splitlines()[1:]
    assert [row[0] for row in rows] == list("013")


@pytest.mark.slow
def test_a_second_run_is_refused_until_the_first_is_killed(bj, tmp_path):
    program = (
        "from bj_env.simulation import LogWriter\n"
        "with LogWriter('d').held(): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as first:
        first.stdout.readline()
        for command in ("simulate --shoes 1 --log d", "play --log d --append", "study d"):
            assert "Another run" in bj(command).refusal
        first.kill()
    assert bj("simulate --shoes 1 --log d").status == 0
    assert sorted(file.name for file in (tmp_path / "d").iterdir()) == sorted(
        [*NAMES, "runs.jsonl"]
    )


def test_a_run_holds_its_folder_and_writers_may_take_turns(tmp_path):
    basic = load_agent("basic")
    one, other = (LogWriter(tmp_path, append=True) for _ in "12")

    def intrude(_):
        with pytest.raises(FileError, match="Another run"):
            simulate(basic, shoes=1, log=other)

    for writer, progress in ((one, intrude), (other, None), (one, None)):
        simulate(basic, shoes=2, log=writer, progress=progress)
    assert [row[0] for row in (tmp_path / NAMES[1]).read_text().splitlines()] == list("i012345")


@pytest.mark.parametrize(
    "command",
    [
        "simulate --log new --csv new/hand_data.csv --force",
        "simulate --log new --csv new --force",
        "simulate --log d --append --csv linked.csv --force",
        "simulate --log d --append --csv alias/shoe_data.csv --force",
        "play --log new --record new/../new/shoe_data.csv",
        "analyze d --out d/hand_data.csv --force",
        "benchmark linked.csv --csv linked.csv --force",
    ],
)
def test_no_output_lands_on_another_or_on_an_input(bj, whole, tmp_path, command):
    shutil.copytree(whole, "d")
    os.link("d/hand_data.csv", "linked.csv")
    (tmp_path / "alias").symlink_to("d")
    assert any(cause in bj(command).refusal for cause in ("one file", "an input", "folder for"))
    assert not (tmp_path / "new").exists()
    assert all((tmp_path / "d" / n).read_bytes() == (whole / n).read_bytes() for n in NAMES)


# A program started in the background inherits an ignored Ctrl-C.
MAIN = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    "from bj_agents.cli import main; main()"
)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_two_logs_agree_with_each_other_and_the_result(tmp_path):
    rules = Rules.preset("vegas", new_cards_every=7)
    result = simulate(
        load_agent("hi-lo", rules), rules, shoes=1_500, seed=1, log=LogWriter(tmp_path)
    )
    hands = rows(tmp_path / "hand_data.csv")
    shoes = rows(tmp_path / "shoe_data.csv")
    assert [int(shoe["index"]) for shoe in shoes] == list(range(1_500))
    assert [int(shoe["num_of_shuffles"]) for shoe in shoes[5:9]] == [6, 7, 1, 2]
    counted = {
        "total_hands": lambda hand: True,
        "player_win": lambda hand: hand["outcome"] == "win",
        "push": lambda hand: hand["outcome"] == "push",
        "doubles_lost": lambda hand: (hand["move"], hand["outcome"]) == ("2", "loss"),
        "player_bj": lambda hand: (hand["player"], hand["is_split"]) == ("soft 21", "False"),
        "dealer_bj": lambda hand: hand["dealer_bj"] == "True",
        "dealer_low_card": lambda hand: hand["dealer_up"] in list("23456"),
        "dealer_bust": lambda hand: hand["dealer_outcome"] == "bust",
        "dealer_ten_up": lambda hand: hand["dealer_up"] == "10",
        "net": lambda hand: float(hand["net"]),
    }
    for column, count in counted.items():
        assert sum(float(shoe[column]) for shoe in shoes) == sum(map(count, hands)), column
    assert sum(int(shoe["rounds"]) for shoe in shoes) == result.rounds
    assert sum(float(shoe["net"]) for shoe in shoes) == pytest.approx(result.raw.ev * result.rounds)
    assert all(
        int(hand["bet"]) == [1, 2, 4, 8, 12][np.clip(int(hand["true_count"]), 0, 4)]
        for hand in hands
    )
    assert {hand["outcome"] for hand in hands if hand["move"] == "4"} == {"loss"}


@pytest.mark.slow
def test_a_player_in_python_writes_the_same_logs(tmp_path):
    for folder, agent in (("fast", load_agent("hi-lo")), ("slow", InPython(load_agent("hi-lo")))):
        simulate(agent, shoes=40, seed=1, others=1, log=LogWriter(tmp_path / folder))
    for name in ("hand_data.csv", "shoe_data.csv"):
        assert (tmp_path / "fast" / name).read_text() == (tmp_path / "slow" / name).read_text()


def test_logs_are_appended_to_only_on_request_and_if_they_match(tmp_path):
    simulate(load_agent("basic"), shoes=3, log=LogWriter(tmp_path))
    with pytest.raises(FileError, match="--append"):
        LogWriter(tmp_path)
    simulate(load_agent("basic"), shoes=2, log=LogWriter(tmp_path, append=True))
    assert [shoe["index"] for shoe in rows(tmp_path / "shoe_data.csv")] == list("01234")
    (tmp_path / "shoe_data.csv").write_text("index,other\n1,2\n")
    with pytest.raises(FileError, match="columns differ"):
        LogWriter(tmp_path, append=True)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["full disk", "Ctrl-C"])
def test_a_run_that_is_cut_short_leaves_whole_rows(tmp_path, ending):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000,) * 2);"
    program = limit * (ending == "full disk") + MAIN
    command = [sys.executable, "-c", program, "simulate", "--shoes", "1e5", "--log", tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        if ending == "Ctrl-C":
            while (
                run.poll() is None and sum(f.stat().st_size for f in tmp_path.glob("*.csv")) < 7e6
            ):
                time.sleep(0.02)
            run.send_signal(signal.SIGINT)
        printed, message = run.communicate()
    assert (run.returncode, "EV per round" in printed) == (
        (2, False) if ending == "full disk" else (130, True)
    )
    assert "whole" in message
    hands = rows(tmp_path / "hand_data.csv")
    shoes = rows(tmp_path / "shoe_data.csv")
    assert hands[-1]["true_count"]
    assert sum(int(shoe["total_hands"]) for shoe in shoes) == len(hands)
