"""Logs and recordings after a kill, beside another run, and as other programs write them."""

import contextlib
import os
import shutil
import subprocess
import sys
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_agents.terminal.recording import Recorder, read_recording
from bj_env import Rules, simulate
from bj_env.analysis import read_logs
from bj_env.errors import FileError, InputError
from bj_env.rules.cards import NEW_DECK, hand_total
from bj_env.rules.decisions import ROW_NAMES, ROW_PAIR, ROW_TOTAL
from bj_env.simulation import LogWriter

NAMES = ["hand_data.csv", "shoe_data.csv"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    simulate(load_agent("basic"), shoes=3, seed=1, log=folder)
    return folder


def hands_in(tmp_path, text):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    return read_logs(tmp_path / "log.csv").hands


def test_a_path_will_do_for_a_log(whole, tmp_path):
    simulate(load_agent("basic"), shoes=3, seed=1, log=str(tmp_path))
    assert sorted(file.name for file in tmp_path.glob("*.csv")) == NAMES
    assert (tmp_path / NAMES[0]).read_text() == (whole / NAMES[0]).read_text()
    assert read_logs(tmp_path).notes == ()
    with pytest.raises(FileError, match="append=True"):
        simulate(load_agent("basic"), shoes=1, log=tmp_path)
    with pytest.raises(InputError, match="folder"):
        simulate(load_agent("basic"), shoes=1, log=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=25)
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


def test_the_commands_say_what_was_dropped_and_that_the_logs_disagree(bj, whole, tmp_path):
    shutil.copytree(whole, "d")
    (tmp_path / "d" / NAMES[1]).write_bytes((whole / NAMES[1]).read_bytes()[:-30])
    for command in ("analyze d", "simulate --shoes 1 --log d --append"):
        run = bj(command)
        assert (run.status, run.err.count("dropped"), run.err.count("disagree")) == (0, 1, 1)
    assert "disagree" in (tmp_path / "report.html").read_text()
    rows = (tmp_path / "d" / NAMES[1]).read_text().splitlines()[1:]
    assert [row[0] for row in rows] == list("013")


@pytest.mark.parametrize(("last", "hands"), [("9,12,lo", 1), ("9,1", 1), ("9,12,win", 2)])
def test_the_last_row_of_another_programs_log(tmp_path, last, hands):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(hands_in(tmp_path, f"dealer,hand,result\n5,16,lose\n{last}")) == hands
    assert len(caught) == 2 - hands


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


@pytest.fixture
def game(bj, tmp_path):
    bj(
        "play --bet 1 --rounds 2 --seed 1 --coach off --record me.jsonl --players Zoë",
        keys="s " * 9,
    )
    return tmp_path / "me.jsonl"


@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
@pytest.mark.parametrize(("old", "new"), [('"seats":', '"seats"'), ('"bet"', '"bet'), ("[", "")])
def test_a_damaged_last_round_is_named_and_left_alone(bj, game, ending, old, new):
    first, last = game.read_text().splitlines()
    game.write_bytes(damaged := f"{first}\n{last.replace(old, new, 1)}{ending}".encode())
    for command in ("benchmark me.jsonl", "play --record me.jsonl"):
        assert "line 2: it is damaged" in bj(command).refusal
    assert game.read_bytes() == damaged


def test_a_round_cut_anywhere_is_dropped_with_a_warning(game):
    first, last = game.read_text().splitlines()
    for torn in (*(last[:size] for size in range(1, len(last))), "\0" * 9):
        game.write_text(f"{first}\n{torn}")
        with pytest.warns(UserWarning, match="last line was cut short"):
            assert len(read_recording(game)) == 1


@pytest.mark.parametrize(
    ("header", "outcomes"),
    [
        ("Dealer Upcard,Player Hand,Result", "win loss push"),
        ("dealer_up,player,outcome", "win lose tie"),
        ("Dealer's card,playerTotal,Win/Loss", "W L T"),
        ("dealer_showing,player_sum,reward", "1.5 -1 0"),
        ("upcard,cards,winner", "Player Dealer Draw"),
    ],
)
def test_other_names_for_columns_and_outcomes(tmp_path, header, outcomes):
    win, loss, push = (f"11,15,{word}\n" for word in outcomes.split())
    hands = hands_in(tmp_path, f"{header}\n{win * 48}{loss * 60}{header}\n{push * 12}")
    assert hands["outcome"].value_counts().to_dict() == {"win": 48, "loss": 60, "push": 12}


@pytest.mark.parametrize(
    ("columns", "cells", "hand"),
    [
        ("hand", '"[10, 11]"', "soft_21"),
        ("hand", "2-9", "hard_11"),
        ("hand", "T6", "hard_16"),
        ("hand", "12s", "soft_12"),
        ("hand", '"King of Spades, Queen of Hearts"', "pair_T"),
        ("total,hand", "21,10 6 5", "hard_16"),
        ("card1,card2,total", "A,7,20", "soft_18"),
        ("player_sum,usable_ace", "17,True", "soft_17"),
    ],
)
def test_ways_to_give_a_hand(tmp_path, columns, cells, hand):
    hands = hands_in(tmp_path, f"dealer,{columns},result\nK♠,{cells},win\n")
    assert (ROW_NAMES[hands["player"].item()], hands["dealer_up"].item()) == (hand, 10)


@settings(max_examples=40)
@given(
    cards=st.lists(st.sampled_from(NEW_DECK), min_size=2, max_size=5),
    join=st.sampled_from([" ".join, "".join, ",".join, "-".join, str]),
)
def test_any_cards_give_the_hand_of_the_first_two(tmp_path, cards, join):
    text = join([card.ascii for card in cards])
    row = hands_in(tmp_path, f'dealer,cards,result\n5,"{text}",win\n')["player"].item()
    first, second = (card.value for card in cards[:2])
    assert (ROW_TOTAL[row], ROW_PAIR[row] > 0) == (hand_total([first, second])[0], first == second)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.text('0167aK♠[]", -\n\0wl', max_size=25))
def test_any_rows_give_hands_or_our_own_error(tmp_path, rows):
    with contextlib.suppress(FileError):
        assert len(hands_in(tmp_path, f"dealer,card1,card2,result\n5,A,7,w\n{rows}")) >= 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dealer,hand,win\n5,16,1\n5,16,0\n", "may be codes"),
        ("dealer,hand,result\n5 K,16,win\n", "column dealer: .* several cards"),
        ("dealer,hand,result\n5,16,win\n5,16,maybe", "row 3, column result: .* not an outcome"),
        ("dealer,hand,ending\n5,16,win\n", "lacks the column outcome"),
    ],
)
def test_a_guess_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        hands_in(tmp_path, text)


def test_an_extra_column_that_only_sounds_like_ours_is_left_out(tmp_path):
    with pytest.warns(UserWarning, match="action is not used"):
        assert "move" not in hands_in(tmp_path, "dealer_up,player,outcome,action\n5,9,win,HHS\n")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("rules", "shoes"), [("six-deck", 40), ("single-deck", 200), ("macau", 900)]
)
def test_a_shoe_is_never_counted_twice(tmp_path, rules, shoes):
    def add(seed, count):
        simulate(
            load_agent("basic"), rules, shoes=count, seed=seed, log=LogWriter(tmp_path, append=True)
        )
        return read_logs(tmp_path)

    assert len(add(1, shoes).shoes) == shoes
    assert len(add(2, shoes).shoes) == 2 * shoes
    logs = add(1, 2 * shoes)
    (tmp_path / "runs.jsonl").unlink()  # as in an old log
    for each in (logs, read_logs(tmp_path), read_logs(tmp_path / NAMES[0])):
        assert len(each.shoes) == each.hands["shoe"].nunique() == 3 * shoes
        assert "counted once" in each.notes[0]


@pytest.mark.parametrize(
    ("second", "differ"),
    [("--agent basic", False), ("--agent random", None), ("--set blackjack_payout=1", None)],
)
def test_shuffles_are_compared_only_for_one_player_and_game(bj, second, differ):
    bj("simulate --shoes 150 --seed 1 --log logs")
    bj(f"simulate --shoes 150 --seed 2 --log logs --append --set shuffle=riffle_clumpy {second}")
    run = bj("analyze logs/shoe_data.csv --json")
    assert run.json["shuffles_differ"] is differ
    assert ("different players or games" in run.err) == (differ is None)


def test_a_recording_is_locked_and_a_mixed_one_is_read(bj, tmp_path):
    with Recorder(tmp_path / "me.jsonl", Rules()).held():
        assert "Another game" in bj("play --record me.jsonl").refusal
    for name in ("six-deck", "vegas"):
        bj(
            f"play --rules {name} --bet 1 --rounds 2 --seed 3 --coach off --record {name}",
            keys="n s " * 9,
        )
    games = ((tmp_path / name).read_text().splitlines(True) for name in ("six-deck", "vegas"))
    (tmp_path / "me.jsonl").write_text("".join(map("".join, zip(*games, strict=True))))
    assert bj("review me.jsonl --json").json["rounds"] == 4
    for flags in ("", "--rules vegas"):
        run = bj(f"benchmark me.jsonl basic --json {flags}")
        assert run.json["agents"][0]["rounds"] == 2
        assert "2 rounds of another game" in run.err
