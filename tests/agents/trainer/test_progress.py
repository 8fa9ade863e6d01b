"""What running games keep, while their progress is erased, switched off or shared."""

import subprocess
import sys

import psutil
import pytest

from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.drills import CellDrill
from bj_agents.trainer.game import Game, Setup, Step
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import read_recording
from bj_env import Rules


def new_game(seed=1):
    rules = Rules()
    return Game(Setup(rules=rules, coach=basic_coach(rules), seed=seed, progress=Progress()))


def play(game, rounds):
    for _ in range(rounds):
        game.bet(1)
        while game.step == Step.MOVE:
            game.move(game.turn.advice.move)
        game.go_on()
        if game.step == Step.ANOTHER_SHOE:
            game.another_shoe(is_wanted=True)


def kept_files():
    paths = Progress().path.parent.rglob("*")
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_erased_rounds_and_answers_stay_erased(bj):
    game = new_game()
    play(game, 5)
    bj("progress --erase")
    assert (kept_files(), game.is_kept) == ({}, False)
    play(game, 2)
    progress = Progress()
    (own,) = progress.games.iterdir()
    assert read_recording(own) == read_recording(progress.last_game) == game.recorded[5:]
    choices = sum(len(each.seats[0].choices) for each in game.recorded[5:])
    assert len(list(progress.answers())) == choices
    assert "No mistakes in 2 rounds" in bj("review").out


def test_nothing_is_written_while_it_is_off(bj):
    game = new_game()
    drill = CellDrill("all", basic_coach(Rules()), 1, Progress())
    play(game, 2)
    bj("progress --off")
    before = kept_files()
    play(game, 3)
    drill.choose(drill.turn.advice.move)
    assert kept_files() == before
    bj("progress --on")
    play(game, 1)
    assert read_recording(Progress().last_game) == [*game.recorded[:2], game.recorded[5]]


KILLED_WHILE_WRITING = """
import os, sys
from bj_env.text.files import write_atomically
os.fsync = lambda _: os._exit(1)
write_atomically(sys.argv[1], "a round", overwrite=True)
"""


def test_a_draft_left_by_a_kill_is_erased_and_other_files_are_not(bj):
    folder = Progress().path.parent
    folder.mkdir(parents=True)
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, Progress().last_game], check=False)
    assert list(kept_files().values()) == [b"a round"]
    (folder / ".mine.tmp").touch()
    bj("progress --erase")
    assert list(kept_files()) == [folder / ".mine.tmp"]


def test_the_last_game_is_the_whole_of_the_one_that_played_last():
    one, other = new_game(1), new_game(2)
    for game in (one, other, other, one, other, one):
        play(game, 1)
        assert read_recording(Progress().last_game) == game.recorded
        assert (one.is_kept, other.is_kept) == (game is one, game is other)


@pytest.mark.parametrize("count", [1, 2])
def test_each_round_is_written_once_though_games_take_turns(count):
    games = [new_game(seed) for seed in range(count)]
    play(new_game(), 60)  # compiling writes too
    Progress().erase()
    before = psutil.Process().io_counters().write_chars
    for game in games * 60:
        play(game, 1)
    written = psutil.Process().io_counters().write_chars - before
    assert written <= sum(map(len, kept_files().values()))


def test_a_folder_that_cannot_be_written_stops_no_game():
    folder = Progress().path.parent
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.touch()
    game = new_game()
    with pytest.warns(UserWarning, match="Cannot keep"):
        play(game, 2)
    assert (game.rounds, game.is_kept) == (2, False)
