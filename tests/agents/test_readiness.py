"""Am I ready? Scripts take every test here."""

import dataclasses
from functools import cache

import pytest

from bj_agents import load_plan, make_plan, price_play
from bj_agents.readiness import ROUNDS, Readiness
from bj_agents.trainer.game import Game, Step
from bj_agents.trainer.progress import Progress
from bj_env import Action, InputError, Rules
from bj_env.rules import load_rules

TABLE = load_rules({"preset": "double-deck", "min_bet": 25})


@cache
def plan_with(ramp="0:1,1:4,2:8,3:12", bankroll=100_000, rounds=4e6):
    return make_plan(TABLE, ramp=ramp, indices=20, bankroll=bankroll, rounds=rounds, seed=1)


def rightly(advice):
    return advice.move


def timidly(advice):
    return Action.STAND if Action.STAND in advice.view.legal_actions else advice.move


def take(readiness, shoes=None, move=rightly, bet=lambda advised: advised):
    game = Game(readiness.setup(1, shoes))
    while game.step != Step.OVER:
        if game.step == Step.BET:
            game.bet(bet(game.setup.coach.advise_bet(game.view).chips))
        elif game.step == Step.MOVE:
            game.move(move(game.turn.advice))
        elif game.step == Step.GO_ON:
            game.go_on()
        else:
            game.another_shoe(is_wanted=True)
    return game


@pytest.mark.parametrize(("move", "answer"), [(rightly, "ready"), (timidly, "not-ready")])
def test_a_basic_player_gets_the_verdict_of_his_play(tmp_path, move, answer):
    readiness = Readiness(Rules(), None, Progress(tmp_path))
    assert readiness.verdict() is None
    game = take(readiness, move=move)
    assert game.rounds == ROUNDS
    verdict = readiness.verdict(game)
    assert verdict.answer == answer
    assert f"{game.scores[0].right} of {game.scores[0].decisions} decisions" in verdict.evidence[0]
    assert readiness.verdict() == verdict
    assert Readiness(TABLE, None, Progress(tmp_path)).verdict() is None


def test_a_few_right_moves_prove_nothing():
    readiness = Readiness(Rules(), None, None)
    game = take(readiness)
    del game.recorded[20:]
    assert readiness.verdict(game).answer == "too-early"


def test_first_tries_drop_out_and_erasing_takes_all(tmp_path):
    progress = Progress(tmp_path)
    readiness = Readiness(Rules(), None, progress)
    first = take(readiness, move=timidly).setup.kept_in
    first.rename(first.with_name(f"2001{first.name[4:]}"))
    take(readiness), take(readiness)
    assert readiness.verdict().answer != "ready"
    take(readiness)
    assert readiness.verdict().answer == "ready"
    progress.erase()
    assert readiness.verdict() is None


def test_a_counters_tests_add_up_to_the_price_of_his_play(tmp_path):
    plan = plan_with()
    readiness = Readiness(TABLE, plan, Progress(tmp_path))
    first = take(readiness, 20)
    assert readiness.verdict().answer == "too-early"
    assert "Play 10 more" in " ".join(readiness.verdict().evidence)
    second = take(readiness, 20)
    assert first.recorded[0] != second.recorded[0]  # though the seed is the same
    plan.save(tmp_path / "trip.toml")
    verdict = Readiness(TABLE, load_plan(tmp_path / "trip.toml"), Progress(tmp_path)).verdict()
    assert verdict.answer == "ready"
    assert verdict.evidence[0] == price_play(plan, [first.recorded, second.recorded]).sentences()[0]
    other = dataclasses.replace(plan, bankroll=1_000)
    assert Readiness(TABLE, other, Progress(tmp_path)).verdict() is None


@pytest.mark.parametrize(
    ("plan", "how", "words"),
    [
        ({}, {"move": timidly}, "you lose"),
        ({"ramp": "0:12,1:1", "rounds": 2e5}, {}, "this plan loses"),
        ({"bankroll": 15_000, "rounds": 1e6}, {}, "bankroll"),
    ],
)
def test_a_counter_is_told_why_he_is_not_ready(plan, how, words):
    readiness = Readiness(TABLE, plan_with(**plan), None)
    verdict = readiness.verdict(take(readiness, 35, **how))
    assert verdict.answer == "not-ready"
    assert words in verdict.headline


def test_a_test_says_nothing_of_a_wrong_bet_and_gives_no_hint():
    game = Game(dataclasses.replace(Readiness(TABLE, plan_with(), None).setup(1), cards="T 6 2 T"))
    game.bet(300)
    assert game.notice == ""
    game.hint()
    assert game.turn.message == "There are no hints in a test."
    game.move(Action.HIT)
    assert game.notice == ""


def test_what_cannot_be_tested_is_refused():
    shuffled = TABLE.replace(penetration=0)
    with pytest.raises(InputError, match="no count to test"):
        Readiness(shuffled, dataclasses.replace(plan_with(), rules=shuffled), None).setup(1)
    with pytest.raises(InputError, match="Only a counter's goes by shoes"):
        Readiness(TABLE, None, None).setup(1, shoes=2)


def test_the_command_plays_a_silent_test_and_gives_its_verdict(bj):
    ran = bj("ready --seed 1", keys="hint s " * 6 + "q")
    assert "Basic strategy says" not in ran.out
    assert "] hint" not in ran.out
    assert "The pass mark is 95%." in " ".join(ran.out.split())
    assert "add --verdict" in bj("ready --json").err
