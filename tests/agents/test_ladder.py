"""A scripted learner climbs the ladder: in the trainer, in the terminal and by the page's API."""

import pytest
from serving import serving

from bj_agents.plans import Call, Plan, plan_of_system
from bj_agents.trainer.coach import coach_of_plan, coach_of_system
from bj_agents.trainer.drills import HandDrill
from bj_agents.trainer.ladder import Ladder
from bj_agents.trainer.progress import Progress
from bj_env import Rules
from bj_env.counting import load_system
from bj_env.rules.actions import Action

PLAYING = ["hard", "soft", "pairs", "surrender", "insurance"]
COUNTING = ["tags", "running-count", "discard-tray", "true-count", "bets", "deviations"]
VEGAS = Rules.preset("vegas")


def ladder_for(rules=VEGAS, system="hi-lo", progress=None):
    return Ladder(coach_of_system(plan_of_system(load_system(system), rules), "off"), progress, 1)


def answer(drill, *, is_right=True):
    """Answers one question, and gives what was said."""
    if isinstance(drill, HandDrill):
        advice = drill.turn.advice
        wrong = [move for move in advice.view.legal_actions if move not in advice.right]
        move = advice.move if is_right else wrong[0]
        drill.choose(move)
        if drill.correction:
            drill.go_on()
        return move.word
    right = drill.question.right
    said = str((right.chips if isinstance(right, Call) else right) if is_right else 999)
    drill.answer(said)
    return said


def take(ladder, name, *, is_test=True, misses=0):
    attempt = ladder.start(ladder.step(name), is_test=is_test)
    while not attempt.drill.is_over:
        answer(attempt.drill, is_right=attempt.drill.score.asked >= misses)
        ladder.mark(attempt)
    return attempt.outcome


def test_a_learner_who_does_what_is_next_climbs_every_step():
    ladder = ladder_for(progress=Progress())
    climbed = []
    following = ladder.next()
    while following.do != "ready":
        name = following.step.name
        assert following.do == "lesson"
        assert following.step.rules_of_thumb
        assert take(ladder, name, is_test=False).next.do == "test"
        assert name not in ladder.passed()
        following = take(ladder, name).next
        climbed.append(name)
    assert climbed == PLAYING + COUNTING
    assert ladder_for(progress=Progress()).next().do == "ready"
    Progress().erase()
    assert ladder.passed() == set()


def test_the_pass_mark_decides_and_any_step_can_be_tested_out_of():
    ladder = ladder_for()
    assert take(ladder, "pairs", is_test=False, misses=3).next.do == "drill"
    failed = take(ladder, "pairs", misses=3)
    assert failed.verdict == "Not yet: 17 of 20 right, and a pass is 18."
    assert (failed.next.step.name, ladder.passed()) == ("pairs", set())
    assert take(ladder, "pairs", misses=2).next.step.name == "hard"
    assert ladder.passed() == {"pairs"}
    assert take(ladder, "deviations").next.step.name == "tags"


@pytest.mark.parametrize("name", ["hard", "soft", "pairs", "surrender"])
def test_a_test_asks_across_the_moves(name):
    ladder = ladder_for()
    drill = ladder.start(ladder.step(name), is_test=True).drill
    moves = [answer(drill) for _ in range(20)]
    assert max(map(moves.count, moves)) < 15


def test_the_rules_of_thumb_are_the_games_own():
    def rules_of(name, **rules):
        return dict(ladder_for(Rules(penetration=0, **rules)).step(name).rules_of_thumb)

    assert rules_of("hard", hit_soft_17=False)["Hard 11"] == "double against 2 to T, else hit"
    assert rules_of("hard", hit_soft_17=True)["Hard 11"] == "always double"
    assert rules_of("hard", surrender="none")["Hard 13 to 16"] == "stand against 2 to 6, else hit"
    assert ladder_for().step("tags").rules_of_thumb == [
        ("2, 3, 4, 5, 6", "+1"),
        ("7, 8, 9", "0"),
        ("10, J, Q, K, A", "-1"),
    ]


def test_steps_that_a_game_or_a_plan_lacks_are_left_out():
    bare = Rules(penetration=0, max_hands=1, surrender="none", insurance=False)
    assert [step.name for step in ladder_for(bare).steps] == ["hard", "soft"]
    ladder = Ladder(coach_of_plan(Plan(rules=VEGAS, system=load_system("red-7")), "off"), None, 1)
    assert [step.name for step in ladder.steps] == [*PLAYING, "tags", "running-count", "bets"]
    assert ("7", "+1 if red, 0 if black") in ladder.step("tags").rules_of_thumb


def test_a_pass_holds_only_where_the_lesson_does():
    def ladder(system, **changes):
        plan = Plan(rules=VEGAS.replace(**changes), system=load_system(system))
        return Ladder(coach_of_plan(plan, "off"), Progress(), 1)

    for name in ("soft", "tags", "bets"):
        take(ladder("hi-lo"), name)
    assert ladder("hi-lo", min_bet=7).passed() == {"soft", "tags"}
    assert ladder("zen").passed() == {"soft"}
    assert "soft" not in ladder("hi-lo", hit_soft_17=not VEGAS.hit_soft_17).passed()


def test_a_missed_count_is_shown_card_by_card(bj):
    ladder = ladder_for()
    drill = ladder.start(ladder.step("running-count"), is_test=False).drill
    asked = drill.question
    answer(drill, is_right=False)
    assert tuple(each.card for each in drill.recount) == asked.cards
    assert drill.recount[-1].running_count == sum(each.tag for each in drill.recount) == asked.right
    answer(drill)
    assert drill.recount == []

    shown = bj("drill running-count --rules vegas --hands 1 --seed 1", keys="_ " * 8 + "99").out
    counts = [line.split()[1:] for line in shown.splitlines() if line.startswith(" Count ")]
    assert f"the count was {counts[-1][-1]}." in shown


def test_the_whole_ladder_in_the_terminal(bj):
    twin = ladder_for()  # with the same seed, it knows the questions
    keys = []
    for step in twin.steps:
        keys.append("_")  # the lesson
        for is_test in (False, True):
            keys.append("_")
            drill = twin.start(step, is_test=is_test).drill
            while not drill.is_over:
                if step.name == "running-count":
                    keys += "_" * (1 + -(-len(drill.question.cards) // 4))
                keys.append(answer(drill))
    shown = bj("course --rules vegas --seed 1", keys=" ".join([*keys, "a"])).out
    assert shown.count("Passed: ") == shown.count(" passed  ") == len(twin.steps)
    assert "bj ready" in shown


def test_the_terminal_gives_no_hint_in_a_test_and_refuses_a_step_that_is_not_there(bj):
    shown = bj("course insurance --test --rules vegas", keys="hint n n n").out
    assert "says decline" not in shown
    assert "Passed: 3 of 3" in shown
    assert "hard" in bj("course pairs --set max_hands=1 --set penetration=0").refusal


@pytest.mark.slow
def test_the_whole_ladder_by_the_pages_api(tmp_path):
    twin = ladder_for()
    with serving(tmp_path, "--rules", "vegas", "--seed", 1) as served:
        owner = served.owner()

        def do(action, value=None, **more):
            return owner.do(action, value, "/api/course", **more)

        assert owner.ask("/api/course", part="counting")["next"]["step"] == "tags"
        following = owner.ask("/api/course")["next"]
        for step in twin.steps:
            assert do(following["do"], step=following["step"])["title"] == step.title
            do("test", step=step.name)
            assert "error" in do("hint")
            drill = twin.start(step, is_test=True).drill
            while not drill.is_over:
                state = do("move" if isinstance(drill, HandDrill) else "number", answer(drill))
            assert state["verdict"].startswith("Passed")
            following = state["next"]
        assert following["do"] == "ready"
        assert "error" in do("move", Action.HIT.word)
        assert "error" in do("lesson", step=["no such step"])
    assert ladder_for(progress=Progress(served.folder)).next().do == "ready"
