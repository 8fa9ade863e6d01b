"""Stored files keep opening, and no bytes at all can crash a reader."""

import contextlib
import dataclasses
import json
import shutil

import pytest
from helpers import DATA
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_agents.benchmark.replay import mistakes_in, rank_recordings
from bj_agents.plans import load_plan
from bj_agents.trained import read_trained
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import read_recording
from bj_env import (
    BlackjackError,
    InputError,
    Rules,
    Table,
    evaluate,
    load_rules,
    read_chart,
    simulate,
)
from bj_env.analysis import read_logs
from bj_env.counting import load_system
from bj_env.language import grade
from bj_env.rules.cards import take_from_shoe
from bj_env.solver.indices import landmarks

FORMATS = DATA / "formats"


def ranked(path):
    rounds = read_recording(path)
    return rank_recordings({"game": rounds}, rounds[0].rules, seed=0).standings[0]


READERS = {
    FORMATS / "rules_v1.toml": lambda path: load_rules(path).cut_range,
    FORMATS / "system_v1.toml": lambda path: load_agent(path).strategy.moves,
    FORMATS / "plan_v1.toml": lambda path: load_plan(path).strategy,
    FORMATS / "plan_v2.toml": lambda path: load_plan(path).strategy,
    FORMATS / "game_v1.jsonl": ranked,
    FORMATS / "game_v5.jsonl": ranked,
    FORMATS / "network_v1.safetensors": load_agent,
    FORMATS / "hand_data.csv": read_logs,
    FORMATS / "shoe_data.csv": read_logs,
    **{
        path: lambda path: read_chart(path).moves(Rules())
        for path in sorted((DATA / "charts").glob("[os]*"))
    },
}


TRICKY = [
    b'"',
    b",",
    b"\n",
    b"\0",
    b"-",
    b"[",
    b"{",
    b"=",
    b"nan",
    b"1e999",
    b"9" * 30,
    b"null",
    b"\xff",
    "²".encode(),
]


EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6), st.integers(0, 6), st.sampled_from(TRICKY) | st.binary(max_size=2)
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.slow
@pytest.mark.parametrize("sample", READERS, ids=lambda path: path.name)
@settings(max_examples=40)
@given(change=EDITS | st.binary(max_size=200))
def test_any_bytes_give_a_value_or_our_own_error(sample, tmp_path, change):
    content = bytearray(change if isinstance(change, bytes) else sample.read_bytes())
    for place, length, inserted in [] if isinstance(change, bytes) else change:
        start = place * 7919 % len(content)
        content[start : start + length] = inserted
    (tmp_path / sample.name).write_bytes(content)
    with contextlib.suppress(BlackjackError):
        assert READERS[sample](tmp_path / sample.name) is not None


@given(st.text("aT10kq♠hsd ,;x", max_size=12) | st.text())
def test_any_text_gives_cards_or_our_own_error(text):
    with contextlib.suppress(BlackjackError):
        cards = take_from_shoe(text, 1)
        assert take_from_shoe(" ".join(map(str, cards)), 1) == cards


def test_version_1_files_open_whole(tmp_path):
    assert load_rules(FORMATS / "rules_v1.toml") == Rules.preset(
        "no-hole-card", dealer_draws="17:0.5"
    )
    assert load_system(FORMATS / "system_v1.toml") == dataclasses.replace(
        load_system("hi-lo-illustrious-18"), name="hi-lo"
    )
    game = ranked(FORMATS / "game_v1.jsonl")
    assert (game.rounds, game.net) == (3, 35)
    assert read_logs(FORMATS).shoes["total_hands"].sum() == len(read_logs(FORMATS).hands) > 80
    for name in ("tabular", "network", "counter"):
        path = FORMATS / f"{name}_v1.safetensors"
        trained = read_trained(path)
        if name == "counter":
            assert simulate(load_agent(path), rounds=1000, seed=1).average_bet > 1
        else:
            assert evaluate(load_agent(path)).regret == pytest.approx(trained.curve[-1][1])
        trained.write(tmp_path / name, overwrite=False)
        assert read_trained(tmp_path / name).curve == trained.curve


def test_version_2_and_3_files_open_whole():
    """A stored Red 7 keeps the start that it was saved with."""
    old, new = (load_system(FORMATS / f"system_v{version}.toml") for version in (2, 3))
    assert [landmarks(each, Rules())["start_count"] for each in (old, new)] == [-10, -12]
    rounds = read_recording(FORMATS / "game_v3.jsonl")
    assert [each.decision.advice.hand for each in mistakes_in("game", rounds)] == [
        "insurance",
        "pair T v 6",
    ]


def test_a_stored_list_of_runs_tells_the_players_of_a_log_apart(tmp_path):
    shutil.copy(FORMATS / "shoe_data.csv", tmp_path)
    shutil.copy(FORMATS / "runs_v1.jsonl", tmp_path / "runs.jsonl")
    assert any("2 different players" in note for note in read_logs(tmp_path).notes)


def test_the_questions_and_answers_of_2_0_grade_together(bj):
    asked, answers = (FORMATS / f"exam_{kind}_2.0.jsonl" for kind in ("questions", "answers"))
    (model,) = bj("exam --json --questions", asked, answers).json["models"]
    assert model["regret"] == pytest.approx(0.0591378089)
    assert (
        "give that as --questions" in bj("exam --track rules --seed 3 --count 40", answers).refusal
    )


@pytest.mark.parametrize("weight", [-1, 1e308, 10**400, None])
def test_a_question_has_a_possible_weight(bj, tmp_path, weight):
    question = json.loads((FORMATS / "exam_questions_2.0.jsonl").read_text().splitlines()[0])
    question["weight"] = weight
    with pytest.raises(InputError, match="weight must be a number from 0 to"):
        grade([question], ["stand"])
    (tmp_path / "q").write_text(json.dumps(question))
    assert "weight" in bj("exam --questions q", FORMATS / "exam_answers_2.0.jsonl").refusal


def test_a_bankroll_model_of_1_1_plays_on_the_observation_that_it_learnt():
    """It bets 4 from a true count of 2, and otherwise 1."""
    agent = load_agent(FORMATS / "bankroll_discrete_1.1.zip", allow_code_execution=True)
    table = Table(cards="5 5 5 6 6 " * 3)
    bets = []
    for _ in range(4):  # the running count is 0, 5, 10 and 15, with nearly six decks left
        bets.append(agent.bet(table.view()))
        table.bet(1)
        while table.legal_actions:
            table.act("stand")
    assert bets == [1, 1, 1, 4]


def test_a_torn_line_in_the_list_of_runs_blocks_nothing(tmp_path):
    shutil.copy(FORMATS / "shoe_data.csv", tmp_path)
    first, second = (FORMATS / "runs_v1.jsonl").read_bytes().strip().split(b"\n")
    torn = first[:30] + bytes(40)
    (tmp_path / "runs.jsonl").write_bytes(b"\n".join([first, torn, second]))
    assert any("2 different players" in note for note in read_logs(tmp_path).notes)


def test_version_5_of_a_game_opens_whole():
    rounds = read_recording(FORMATS / "game_v5.jsonl")
    assert [[bet.chips for bet in each.bets] for each in rounds] == [
        [15, 0],
        [0, 0],
        [400, 15],
        [0, 0],
    ]
    assert [each.left and sum(each.left.unseen) for each in rounds] == [None, None, 299, None]
    assert all(choice.shoe.seen_red for choice in rounds[2].seats[0].choices)
    assert [(each.round, each.verdict) for each in mistakes_in("game", rounds)][:3] == [
        (2, "you chose to sit out; to bet 15 was right"),
        (3, "you chose to leave; to bet 15 was right"),
        (3, "you chose to bet 400; to bet 15 was right"),
    ]
    assert ranked(FORMATS / "game_v5.jsonl").rounds == 3


def test_version_4_of_a_game_and_2_of_progress_open_whole(tmp_path):
    rounds = read_recording(FORMATS / "game_v4.jsonl")
    assert [each.decision.advice.hand for each in mistakes_in("game", rounds)] == ["hard 16 v 6"]
    assert len(rounds[0].seats[0].choices[0].advised.right) == 2
    shutil.copy(FORMATS / "progress_v2.jsonl", tmp_path / "progress.jsonl")
    (lesson,) = Progress(tmp_path).repeats().owed
    assert (lesson.cell, str(lesson.rules), lesson.move.word) == (
        "hard 16 v 6",
        "double-deck",
        "stand",
    )
