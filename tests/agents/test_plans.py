"""What you are told is what you practise."""

import random
import re

import pytest
from helpers import DATA

from bj_agents.plans import load_plan
from bj_agents.trainer.cells import Cell, can_come_up, view_in
from bj_agents.trainer.coach import coach_of_plan
from bj_agents.trainer.count_drills import BetDrill
from bj_agents.trainer.drills import CellDrill
from bj_env import Action, simulate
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
        r"^(\w+ \w+) v (\w) +([+-]?\d+)  (\w+) +(\w+)$", sheet, re.M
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
    bets = BetDrill(plan, seed, None)
    for _ in range(30):
        count = int(bets.question.facts.split()[-1].rstrip("."))
        assert bets.question.right == plan.chips_at(count)
        assert (f"{plan.chips_at(count):,}" if bets.question.right else "sit out") in sheet
        if at_table := at_count(
            changed(view, legal_actions=frozenset(), chips=1e6), plan, coach, count
        ):
            assert coach.right_bet(at_table) == plan.player.bet(at_table) == bets.question.right
        bets.answer(0)
    played = bj("simulate --plan plan.toml --rounds 1e4 --seed 1 --json").json
    assert played["ev"] == simulate(plan.player, rounds=10_000, seed=1).ev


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
        (tmp_path / "plan.toml").read_text().replace("version = 1", "version = 9")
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
