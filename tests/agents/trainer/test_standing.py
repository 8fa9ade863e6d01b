"""Progress in money, held to the exact grades of learners whose play is known."""

import datetime
import shutil

import pytest
from helpers import DATA

from bj_agents.trainer.cells import INSURANCE, Cell
from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.drills import CellDrill
from bj_agents.trainer.knowledge import Knowledge
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.standing import Stake, Standing
from bj_env import Rules, evaluate, solve
from bj_env.game.views import decision_in
from bj_env.rules.actions import Action
from bj_env.rules.decisions import ROW_NAMES, entry_for
from bj_env.strategy.chart import Chart

STAKE = Stake(25, 100, "$")
VEGAS = Rules.preset("vegas")
WEAK = {
    ("hard_12", 4): "H",  # which is right with a ten and a two
    ("soft_18", 4): "Dh",  # wrong only with three cards
    ("hard_11", 6): "H",
    ("hard_14", 10): "S",
    ("hard_13", 9): "Ds",  # wrong in two ways
    ("pair_T", 6): "P",  # which leads to hands that basic strategy never holds
}


def chart_with(rules, changes):
    basic = solve(rules).chart
    return Chart.of(lambda row, up: changes.get((ROW_NAMES[row], up), basic.code_at(row, up)))


def practise(progress, rules, chart, hands, seed=1):
    """The cells that were asked."""
    moves = chart.moves(rules)
    drill = CellDrill("all", basic_coach(rules), seed, progress, hands)
    asked = []
    while not drill.is_over:
        advice = drill.turn.advice
        asked.append(advice.hand)
        drill.choose(Action(moves[entry_for(decision_in(advice.view), len(moves))]))
        if drill.correction:
            drill.go_on()
    return asked


@pytest.mark.parametrize("game", ["vegas", "no-hole-card"])
def test_a_learner_is_sent_to_its_weak_cells_by_cost_and_pays_its_exact_regret(tmp_path, game):
    rules, progress = Rules.preset(game), Progress(tmp_path)
    chart = chart_with(rules, WEAK)
    for seed, hands in enumerate([620, 130, 20]):
        practise(progress, rules, chart, hands, seed)
    standing = Standing(progress, rules, STAKE)
    exact = evaluate(chart, rules)
    assert standing.knowledge.unknown_share == 0
    assert standing.cost_per_hour == pytest.approx(2500 * exact.regret, abs=1e-9)
    costs = {each.cell: pytest.approx(2500 * each.cost, abs=1e-9) for each in exact.differences}
    assert len(costs) == len(WEAK)
    assert [(each.cell, each.cost_per_hour) for each in standing.mistakes] == list(costs.items())
    assert list(dict.fromkeys(practise(progress, rules, chart, 30))) == list(costs)


def test_new_hands_come_by_money_at_risk_and_the_rest_is_unknown(tmp_path):
    progress = Progress(tmp_path)
    assert Standing(progress, VEGAS, STAKE).cost_per_hour is None
    asked = practise(progress, VEGAS, solve(VEGAS).chart, 20)
    assert len(set(asked)) == 20
    assert "hard 12 v T" in asked[:3]
    assert not {"hard 20 v T", "pair 2 v T"} & set(asked)  # nobody hits the one; the other is rare
    knowledge = Knowledge(progress.answers(), VEGAS)
    assert 0.5 < knowledge.unknown_share < 0.9
    assert [knowledge.level(Cell(row, 10)) for row in ("pair_T", "pair_2")] == ["known", "unknown"]


def test_a_mistake_fades_with_two_right_answers_and_a_hint_shows_nothing(tmp_path):
    progress = Progress(tmp_path)

    def costs_after(move, *, hint=False):
        drill = CellDrill("insurance", basic_coach(VEGAS), 1, progress)
        if hint:
            drill.turn.hint()
        drill.choose(move)
        return [each.cost_per_hour for each in Standing(progress, VEGAS, STAKE).mistakes]

    always = pytest.approx(2500 / 13 * (1 - 3 * 96 / 311) / 2)  # half a bet, paid 2 to 1
    assert costs_after(Action.INSURE) == costs_after(Action.DECLINE, hint=True) == [always]
    assert [2 * cost for cost in costs_after(Action.DECLINE)] == [always]
    assert costs_after(Action.DECLINE) == []


@pytest.mark.parametrize(
    ("days_ago", "level"), [([2], "known"), ([3], "due"), ([9, 6], "known"), ([10, 7], "due")]
)
def test_what_was_learnt_comes_back_after_days(tmp_path, days_ago, level):
    progress = Progress(tmp_path)
    practise(progress, VEGAS, solve(VEGAS).chart, 1)
    line, today = progress.path.read_text(), datetime.date.today()
    days = (today - datetime.timedelta(each) for each in days_ago)
    progress.path.write_text("".join(line.replace(str(today), str(day)) for day in days))
    assert Knowledge(progress.answers(), VEGAS).level(INSURANCE) == level
    assert (practise(progress, VEGAS, solve(VEGAS).chart, 1) == ["insurance"]) == (level == "due")


def test_every_version_counts_towards_accuracy_and_the_third_is_priced(bj):
    progress = Progress()
    progress.path.parent.mkdir(parents=True)
    samples = [DATA / "formats" / f"progress_v{version}.jsonl" for version in (1, 2, 3)]
    shutil.copy(samples[1], progress.path)
    assert bj("progress --json").json["cost_per_hour"] is None
    progress.path.write_text("\n".join(each.read_text() for each in samples))
    found = bj("progress --json --bet 25 --rounds-per-hour 100").json
    assert [sum(day[key] for day in found["days"]) for key in ("asked", "right")] == [9, 4]
    exact = evaluate(chart_with(VEGAS, {("pair_T", 10): "P", ("hard_11", 10): "H"}), VEGAS)
    assert found["cost_per_hour"] == pytest.approx(2500 * exact.regret)
    assert found["trend"][-1]["cost_per_hour"] == found["cost_per_hour"]
    assert found["missed"]["basic"][0] == "pair T v T"
    assert (
        f"${2500 * exact.regret:,.2f} an hour" in bj("progress --bet 25 --rounds-per-hour 100").out
    )
    assert (progress.passed_steps("vegas"), progress.passed_steps("other")) == ({"hard"}, set())


def test_a_mistake_with_two_cards_is_priced_at_a_table_that_offers_other_moves(tmp_path):
    progress, european = Progress(tmp_path), Rules.preset("european")
    weak = {("hard_12", 10): "S"}
    practise(progress, european, chart_with(european, weak), 6)
    (mistake,) = Standing(progress, VEGAS, STAKE).mistakes
    (exact,) = evaluate(chart_with(VEGAS, weak), VEGAS).differences
    assert mistake.cost_per_hour == pytest.approx(2500 * exact.cost)
