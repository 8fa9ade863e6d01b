"""The trainer needs no terminal."""

import random
import re

import pytest

from bj_agents.plans import Plan
from bj_agents.trainer.coach import basic_coach, coach_of_plan, coach_of_system
from bj_agents.trainer.count_drills import COUNT_DRILLS
from bj_agents.trainer.drills import CellDrill, ReviewDrill, comes_back
from bj_agents.trainer.game import Game, Setup, Step, seated_by_plan
from bj_agents.trainer.lessons import Lesson, posed_view
from bj_agents.trainer.progress import Progress
from bj_env import Action, InputError, Rules, solve
from bj_env.counting import CountingSystem, Index, load_system

HI_LO = load_system("hi-lo").tags


def game_of(rules, cards, mode="warn", **more):
    rules = Rules.preset(rules)
    return Game(Setup(rules=rules, coach=basic_coach(rules, mode), cards=cards, seed=1, **more))


def advice_on(rules, cards, up):
    rules = Rules.preset(rules)
    return basic_coach(rules).advise(posed_view(rules, cards, up, random.Random(1)))


def test_a_game_takes_answers_and_gives_the_next_step():
    game = game_of("six-deck", "T 6 6 T T", rounds=1)
    with pytest.raises(InputError, match="does not fit"):
        game.move(Action.HIT)
    game.bet(10)
    game.move(Action.HIT)
    assert (game.step, game.turn.warned) == (Step.MOVE, Action.HIT)
    game.move(Action.STAND)
    assert (game.step, game.view.chips, len(game.mistakes)) == (Step.GO_ON, 1010, 1)
    game.go_on()
    assert game.step == Step.OVER

    review = ReviewDrill(game.mistakes, None)
    review.choose(Action.HIT)
    assert "stand against 2 to 6" in review.correction
    review.go_on()
    review.choose(Action.STAND)
    review.choose(Action.STAND)
    assert (review.is_over, str(review.score)) == (True, "Right: 2 of 3 (67%)")


@pytest.mark.parametrize(
    ("rules", "cards", "up", "said"),
    [
        ("six-deck", (10, 6), 7, "Hard 16: stand against 2 to 6, else hit. Standing wins only 26%"),
        ("vegas", (10, 6), 9, "surrender against 9 to A; stand against 2 to 6, else hit"),
        ("six-deck", (9, 9), 7, "Pair 9: stand against 7, T and A, else split"),
        ("six-deck", (8, 8), 10, "Pair 8: always split. Two hands that start with 8 lose less"),
        ("six-deck", (1, 2, 5), 4, "Soft 18 with 3 cards: stand against 2 to 8, else hit"),
    ],
)
def test_a_reason_gives_the_rule_of_thumb_and_what_decides(rules, cards, up, said):
    assert said in advice_on(rules, cards, up).why


def test_where_chart_and_cards_differ_by_a_hair_either_is_right():
    advice = advice_on("double-deck", (1, 6), 2)
    assert advice.right == {Action.HIT, Action.DOUBLE}
    assert "by a hair: either is right" in advice.hint
    for move in advice.right:
        game = game_of("double-deck", "A 2 6 9 4", bet=1)
        game.move(move)
        assert (game.step, game.mistakes) == (Step.GO_ON, [])


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "taught"),
    [
        ("vegas", "6 A 5 9", ["decline", "stand"], Action.DOUBLE),  # six-deck hits
        ("six-deck", "A 4 2 9 5 T", ["hit", "hit", "stand"], Action.STAND),  # two cards double
    ],
)
def test_a_mistake_comes_back_as_it_was_made(tmp_path, rules, cards, moves, taught):
    progress = Progress(tmp_path)
    game = game_of(rules, cards, "off", bet=1, progress=progress)
    for move in moves:
        game.move(Action[move.upper()])
    for _ in range(2):
        drill = CellDrill("all", basic_coach(Rules()), 1, progress)
        assert (drill.turn.advice.move, drill.turn.advice.view.rules) == (
            taught,
            Rules.preset(rules),
        )
        drill.choose(taught)
    assert progress.missed() == {"basic": [], "deviations": []}


def test_a_plan_is_practised_with_its_habits():
    index = Index("hard_16", 10, 1, Action.STAND, Action.HIT)
    system = CountingSystem(name="mine", tags=HI_LO, ramp="-1:0,0:1,2:4", indices=(index,))
    plan = Plan(rules=Rules(decks=1, min_bet=5), system=system, two_hands_from=2, leave_below=-2)
    setup = Setup(rules=plan.rules, coach=coach_of_plan(plan, "warn"), cards="T T T T 6 T", seed=1)
    game = Game(seated_by_plan(setup, plan))
    game.bet(5)
    game.bet(5)
    assert game.notice == "You bet 5. At a count of 0, your plan sits this hand out."
    while game.step == Step.MOVE:
        game.move(game.turn.advice.move)
    game.go_on()
    game.leave_the_shoe()
    assert (game.notice, game.view.shuffle_due) == ("Right: on to a new shoe.", True)
    game.bet(5)
    game.bet(0)
    while game.step == Step.MOVE:
        game.move(game.turn.advice.move)
    assert str(game.bets) == "Right: 4 of 5 (80%)"


@pytest.mark.parametrize("bet", [1, 0])
def test_a_plan_that_sits_out_has_company_in_every_round(bet):
    system = CountingSystem(name="mine", tags=HI_LO, ramp="-1:0,0:1,2:4")
    plan = Plan(rules=Rules(), system=system)
    setup = Setup(rules=plan.rules, coach=coach_of_plan(plan, "off"), seed=1)
    game = Game(seated_by_plan(setup, plan))
    game.bet(bet)
    assert [bool(seat.hands) for seat in game.view.seats] == [bool(bet), True]


def test_wrong_bets_reach_the_review_and_progress(bj, tmp_path):
    system = CountingSystem(name="mine", tags=HI_LO, ramp="0:0,9:1")
    plan = Plan(rules=Rules(), system=system)
    progress = Progress()
    setup = Setup(rules=plan.rules, coach=coach_of_plan(plan, "off"), seed=1, progress=progress)
    game = Game(seated_by_plan(setup, plan))
    game.bet(0)
    assert "sat out" in bj("benchmark", progress.last_game).refusal
    game.go_on()
    game.bet(400)
    while game.step == Step.MOVE:
        game.move(game.turn.advice.move)
    verdict = "you chose to bet 400; to sit out was right"
    assert re.search(rf"2\. The bet \(true count .*\)\n +{verdict}", bj("review").out)
    (wrong,) = bj("review --json").json["wrong_bets"]
    assert (wrong["round"], wrong["bet"], wrong["right"]) == (2, 400, 0)
    assert "Only bets were wrong" in bj("review --drill").refusal
    (bets,) = (day for day in bj("progress --json").json["days"] if day["drill"] == "table-bets")
    assert (bets["right"], bets["asked"]) == (1, 2)


def plan_with_16_v_10(name="mine", index=1):
    indices = (Index("hard_16", 10, index, Action.STAND, Action.HIT),)
    system = CountingSystem(name=name, tags=HI_LO, indices=indices)
    return Plan(rules=Rules.preset("vegas"), system=system)


def test_deviations_asks_the_index_that_surrender_would_hide():
    drill = CellDrill("deviations", coach_of_plan(plan_with_16_v_10(), "off"), 1, None)
    asked = set()
    for _ in range(20):
        advice = drill.turn.advice
        asked.add((int(advice.count.split()[-1]) >= 1, advice.move))
        drill.choose(advice.move)
    assert asked == {(True, Action.STAND), (False, Action.HIT)}


def miss_a_deviation(coach, progress):
    drill = CellDrill("deviations", coach, 1, progress)
    drill.choose(Action.HIT if drill.turn.advice.move == Action.STAND else Action.STAND)


def test_a_question_from_another_system_names_it(tmp_path):
    progress = Progress(tmp_path)
    miss_a_deviation(coach_of_system(plan_with_16_v_10("Zen"), "off"), progress)
    for name, start in (("Zen", "True count"), ("Mine", "By Zen.  True count")):
        coach = coach_of_system(plan_with_16_v_10(name), "off")
        assert CellDrill("deviations", coach, 1, progress).status.startswith(start)


@pytest.mark.parametrize("index", [-9, -30, 9])
def test_to_practise_lists_just_what_a_plans_drill_asks(tmp_path, index):
    progress = Progress(tmp_path)
    miss_a_deviation(coach_of_plan(plan_with_16_v_10(index=-9), "off"), progress)
    (lesson,) = progress.repeats().owed
    coach = coach_of_plan(plan_with_16_v_10(index=index), "off")
    is_listed = bool(progress.missed(lambda each: comes_back(each, coach))["deviations"])
    is_asked = "coming back" in CellDrill("deviations", coach, 1, progress).notice
    assert is_listed == is_asked == (index == -9 or (index < -9) == (lesson.move == Action.STAND))


def test_insurance_is_not_drilled_where_there_is_none(bj):
    assert "no insurance" in bj("drill insurance --set insurance=false").refusal
    lesson = Lesson(cell="insurance", rules=Rules(insurance=False), cards=(10, 8))
    Progress().note("basic", False, lesson)
    assert Progress().missed()["basic"] == []


@pytest.mark.parametrize("typed", ["", "x", "2x", "-5", "2.5", "3x5", "2xleave"])
def test_the_bets_drill_refuses_what_is_no_bet(typed):
    drill = COUNT_DRILLS["bets"](plan_with_16_v_10(), 1, None)
    with pytest.raises(InputError, match="is not a bet"):
        drill.answer(typed)
    assert drill.score.asked == 0


def test_no_true_count_is_asked_beyond_the_cut_card():
    plan = Plan(rules=Rules(decks=2, penetration=0.5), system=load_system("hi-lo"))
    facts = (COUNT_DRILLS["true-count"](plan, seed, None).question.facts for seed in range(40))
    assert {float(each.split()[4]) for each in facts} == {1, 1.25, 1.5, 1.75}


@pytest.mark.parametrize("kind", COUNT_DRILLS.values())
def test_the_counting_drills_mark_right_and_wrong(kind):
    drill = kind(Plan(rules=Rules(), system=load_system("hi-lo")), 1, None, 2)
    question = drill.question
    if question.cards:
        assert question.right == sum(HI_LO[card.value - 1] for card in question.cards)
    drill.answer(question.right.chips if drill.name == "bets" else question.right)
    drill.answer(999)
    assert (drill.is_over, drill.score.right, drill.notice[:7]) == (True, 1, "No, not")


def test_six_to_five_costs_what_is_commonly_quoted():
    game = Rules.preset("six-to-five")
    assert solve(game.replace(blackjack_payout=1.5)).basic_ev - solve(
        game
    ).basic_ev == pytest.approx(0.0136, abs=1e-4)
