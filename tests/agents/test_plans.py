"""What you are told is what you practise."""

import dataclasses
import itertools
import random
import re

import pytest
from helpers import DATA

from bj_agents.benchmark.replay import mistakes_in
from bj_agents.plans import Call, load_plan, plan_of_system
from bj_agents.sheets import sheet_of
from bj_agents.trainer.cells import Cell, can_come_up, view_in
from bj_agents.trainer.coach import coach_of_plan
from bj_agents.trainer.count_drills import BetDrill
from bj_agents.trainer.drills import CellDrill
from bj_agents.trainer.game import Game, Setup, Step, seated_by_plan
from bj_agents.trainer.recording import read_recording
from bj_env import Action, Rules, simulate
from bj_env.counting import load_system
from bj_env.game.strategy_agent import counts
from bj_env.game.views import changed
from bj_env.rules.cards import full_shoe, value_name
from bj_env.strategy.chart import CODES, PRINTED_UPS

LETTERS = dict(zip("SHDPR", Action, strict=False))


def random_flags(rng):
    game = rng.choice(["vegas", "double-deck", "european"])
    flags = (
        f"--rules {game} --set min_bet={rng.choice([5, 15])} --agent "
        f"{rng.choice(['hi-lo', 'zen', 'ko'])}"
    )
    choices = ["--spread 8", "--no-split-tens", "--indices 20", "--sit-out-below -3"]
    return " ".join([flags, *(each for each in choices if rng.random() < 0.5)])


def indices_on(sheet):
    """(hand, up, index, the move from there, the move below), from its list or its grid."""
    for hand, up, index, high, low in re.findall(
        r"^(\w+ \w+) v (\w) +([+-]?\d+)  (\w+) +(\w+)(?:  .+)?$", sheet, re.M
    ):
        yield hand.replace(" ", "_"), up, int(index), Action[high.upper()], Action[low.upper()]
    for line in sheet.splitlines():
        for place, up in enumerate(PRINTED_UPS):
            if cell := re.fullmatch(r" *([+-]?\d+)(\w)/(\w)", line[8 + 7 * place : 15 + 7 * place]):
                hand = line[:8].strip().replace(" ", "_")
                yield hand, value_name(up), int(cell[1]), LETTERS[cell[2]], LETTERS[cell[3]]


def at_count(view, plan, coach, count):
    """The same hand, in a shoe that has this count. Only fives and tens are uneven."""
    half = [cards // 2 for cards in full_shoe(plan.rules.decks)]
    for fives in range(2 * half[4] + 1):
        for tens in range(2 * half[9] + 1):
            unseen = [*half[:4], fives, *half[5:9], tens]
            other = changed(view, unseen=unseen, seen_red=None)
            if coach.count_at(other) == count:
                return other
    return None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_sheet_chart_coach_drill_and_simulator_agree(bj, seed):
    rng = random.Random(seed)
    bj(f"simulate {random_flags(rng)} --rounds 2e5 --seed 1 --save-plan plan.toml")
    plan = load_plan("plan.toml")
    coach = coach_of_plan(plan, "off")
    sheet = bj("indices --plan plan.toml").out
    assert len(sheet.splitlines()) <= 64
    assert max(map(len, sheet.splitlines())) <= 80
    printed = set(indices_on(sheet))
    indices = [each for each in plan.system.indices if each.hand != "insurance"]
    assert printed == {(i.hand, value_name(i.up), i.index, i.at_or_above, i.below) for i in indices}

    charts = {}
    for index in (each for each in indices if can_come_up(each, plan.rules)):
        view = view_in(Cell(index.hand, index.up), plan.rules, rng)
        if not {index.at_or_above, index.below} <= view.legal_actions:
            continue
        for count, move in ((index.index, index.at_or_above), (index.index - 1, index.below)):
            drilled = coach.advise_at(view, count).move
            # Splitting and surrender come first, and a pair's row before its total's.
            assert drilled == move or drilled in (Action.SPLIT, Action.SURRENDER), index
            if count not in charts:
                charts[count] = bj(f"chart --plan plan.toml --json --true-count={count}").json[
                    "chart"
                ]
            if (
                len(view.hand.cards) == 2 and view.hand.cards[0].value != view.hand.cards[1].value
            ) or "pair" in index.hand:
                assert CODES[charts[count][index.hand][value_name(index.up)]][0] == drilled, index
            if at_table := at_count(view, plan, coach, count):
                assert coach.advise(at_table).move == plan.player.act(at_table) == drilled

    drill = CellDrill("deviations", coach, seed, None)
    for _ in range(30):
        advice = drill.turn.advice
        assert advice.move == coach.advise_at(advice.view, int(advice.count.split()[-1])).move
        drill.choose(advice.move)
    played = bj("simulate --plan plan.toml --rounds 1e4 --seed 1 --json").json
    assert played["ev"] == simulate(plan.player, others=plan.others, rounds=10_000, seed=1).ev


def plan_with_habits(rng):
    rules = Rules.preset(rng.choice(["vegas", "double-deck", "european"]))
    plan = plan_of_system(
        load_system(rng.choice(["hi-lo", "zen", "ko"])), rules.replace(min_bet=rng.choice([5, 15]))
    )
    middle = plan.middle_count
    ramp = f"{middle - 1}:0,{middle}:1,{middle + 1}:{rng.randint(2, 4)},{middle + 3}:8"
    return dataclasses.replace(
        plan,
        system=dataclasses.replace(plan.system, ramp=ramp),
        two_hands_from=middle + rng.randint(0, 4),
        leave_below=middle - rng.randint(1, 3) if not plan.system.imbalance else start_of(plan),
        others=rng.randint(1, 2),
    )


def start_of(plan):
    return int(plan.system.start_in(plan.rules))


def call_on(sheet, count):
    """What a person who has only the sheet would do."""
    steps = (
        zip(re.split(r"  +", counts)[1:], re.split(r"  +", bets)[1:], strict=True)
        for counts, bets in re.findall(r"^(\w+ count  .*)\n(Bet .*)$", sheet, re.M)
    )
    bet = next(
        bet
        for label, bet in itertools.chain(*steps)
        if "more" in label or count <= int(re.findall(r"[+-]?\d+", label)[-1])
    )
    if bet in ("leave", "sit out"):
        return Call(0, 0, leaves=bet == "leave")
    return Call(int(bet.removeprefix("2 x ")), 1 + bet.startswith("2 x "))


@pytest.mark.parametrize("seed", range(6))
def test_sheet_kernel_drill_coach_and_review_agree_on_every_habit(seed, tmp_path):
    rng = random.Random(seed)
    plan = plan_with_habits(rng)
    sheet = sheet_of(plan, with_forecast=False)

    run = simulate(plan.player, rounds=20_000, seed=seed, others=plan.others)
    rows = [(row, call_on(sheet, row.count)) for row in run.by_count if row.rounds]
    for row, call in rows:
        assert not call.leaves, row
        assert (row.hands if row.played else 0, row.played % row.rounds) == (call.hands, 0), row
    staked = sum(row.played * call.chips * call.hands for row, call in rows)
    assert run.average_bet * plan.rules.min_bet == pytest.approx(staked / run.played)

    drill = BetDrill(plan, seed, None)
    asked = set()
    for _ in range(100):
        call = call_on(sheet, int(drill.question.facts.split()[-1].rstrip(".")))
        drill.answer("leave" if call.leaves else "2x" * (call.hands == 2) + str(call.chips))
        asked.add((call.hands, call.leaves))
    assert drill.score.right == 100
    assert asked >= {(0, True), (2, False)}

    setup = Setup(rules=plan.rules, coach=coach_of_plan(plan, "off"), seed=seed, chips=1e5)
    game = Game(seated_by_plan(setup, plan))
    slips = []
    while game.rounds < 80:
        if game.step == Step.BET:
            call = call_on(sheet, counts(plan.strategy, game.view).to_bet)
            if rng.random() < 0.1:
                game.bet(max(call.chips, plan.rules.min_bet) + 1)
                slips.append(game.rounds + (game.step != Step.GO_ON))
            elif call.leaves and game.may_leave_the_shoe:
                game.leave_the_shoe()
            else:
                game.bet(call.bet_on(game.hand_to_bet))
        elif game.step == Step.MOVE:
            game.move(Action(plan.player.act(game.view)))
        elif game.step == Step.ANOTHER_SHOE:
            game.another_shoe(is_wanted=True)
        else:
            game.go_on()
    (tmp_path / "game.jsonl").write_text("".join(each.as_line() for each in game.recorded))
    rounds = read_recording(tmp_path / "game.jsonl")
    assert rounds == game.recorded
    assert mistakes_in("game", rounds) == game.mistakes
    assert [each.round for each in game.mistakes] == slips


def test_one_name_has_one_set_of_indices(bj):
    for system in ("hi-lo", "hi-lo-illustrious-18"):
        listed = bj(f"indices --system {system} --json").json["indices"]
        (index,) = (
            each["index"] for each in listed if (each["hand"], each["up"]) == ("hard_16", "T")
        )
        charts = (bj(f"chart {system} --json --true-count={index + step}").json for step in (-1, 0))
        assert [each["chart"]["hard_16"]["T"] for each in charts] == ["H", "S"]
    assert len(listed) == 22


def test_a_plan_may_never_split_tens_and_settles_its_table(bj, tmp_path):
    command = "simulate --agent hi-lo --no-split-tens --rounds 1e3 --save-plan plan.toml"
    bj(command)
    tens = bj("chart --plan plan.toml --true-count 20 --json").json["chart"]["pair_T"]
    assert set(tens.values()) == {"S"}
    assert "already exists" in bj(command).refusal
    assert "settles --rules" in bj("play --plan plan.toml --rules vegas").refusal
    assert "--plan" in bj("drill deck --system plan.toml").refusal
    assert "counting system" in bj("simulate --save-plan other.toml").refusal
    (tmp_path / "plan.toml").write_text(
        (tmp_path / "plan.toml").read_text().replace("version = 2", "version = 9")
    )
    assert "Upgrade" in bj("indices --plan plan.toml").refusal


def test_a_stored_plan_opens_whole(bj):
    plan = load_plan(DATA / "formats" / "plan_v1.toml")
    assert (plan.bankroll, plan.rules.min_bet, plan.two_hands_from, plan.others) == (
        30_000,
        15,
        2,
        1,
    )
    assert (len(plan.system.indices), plan.chips_at(-2), plan.chips_at(4)) == (20, 0, 120)
    shown = bj(
        "play --rounds 1 --coach off --seed 1 --plan",
        DATA / "formats" / "plan_v1.toml",
        keys="15 0 s s s",
    ).out
    assert "Right bets       2 of 2" in shown
