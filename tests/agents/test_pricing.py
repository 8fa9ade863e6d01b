"""What a counter's own play is worth. Scripts play every game here."""

import dataclasses
import itertools
import json
from functools import cache

import numpy as np
import pytest
from helpers import DATA

from bj_agents import load_plan, make_plan, price_play
from bj_agents.trainer.coach import coach_of_plan, is_at_a_new_shoe
from bj_agents.trainer.game import Game, Setup, Step, seated_by_plan
from bj_agents.trainer.recording import read_recording
from bj_env import Action, InputError, simulate
from bj_env.game.strategy_agent import counts
from bj_env.solver.edges import edge_of
from bj_env.table import view_values

RULES = {"preset": "double-deck", "min_bet": 25}
RAMP = "0:1,1:2,2:4,3:6,4:8"


@cache
def plan_with(**habits):
    return make_plan(
        RULES, "hi-lo", ramp=RAMP, indices=20, bankroll=50_000, rounds=2e6, seed=1, **habits
    )


class Follows:
    """Plays some plan, which need not be the one that he is judged by."""

    counts_cards = True

    def __init__(self, plan):
        self.plan = plan
        self.act = plan.player.act

    def call(self, view):
        count = counts(self.plan.strategy, view).to_bet
        return self.plan.call_at(count, is_new_shoe=is_at_a_new_shoe(view))

    def bet(self, view, hand=0):
        return self.call(view).bet_on(hand)


class Chases(Follows):
    def bet(self, view, hand=0):
        has_lost = (view.seats[view.seat].net or 0) < 0
        return max(super().bet(view), 300 * has_lost)


def game_of(player, plan, shoes, seed=1):
    setup = seated_by_plan(
        Setup(rules=plan.rules, coach=coach_of_plan(plan, "off"), seed=seed), plan
    )
    game = Game(dataclasses.replace(setup, chips=5e5))
    opened = 0
    while opened <= shoes:
        if game.step == Step.BET:
            if game.may_leave_the_shoe and player.call(game.view).leaves:
                game.leave_the_shoe()
            else:
                game.bet(player.bet(game.view, game.hand_to_bet))
        elif game.step == Step.MOVE:
            game.move(Action(player.act(game.view)))
        elif game.step == Step.GO_ON:
            opened += game.recorded[-1].new_shoe
            game.go_on()
        else:
            game.another_shoe(is_wanted=True)
    return game.recorded[:-1]


def changed(plan, **system):
    return dataclasses.replace(plan, system=dataclasses.replace(plan.system, **system))


def faulty(fault):
    plan = plan_with()
    indices = plan.system.indices
    if fault == "a missed index":
        return Follows(changed(plan, indices=[i for i in indices if i.hand != "insurance"]))
    if fault == "a count that is off by one":
        ramp = [(count + 1, bet) for count, bet in plan.system.ramp]
        later = [dataclasses.replace(each, index=each.index + 1) for each in indices]
        return Follows(changed(plan, ramp=ramp, indices=later))
    if fault == "timid bets":
        return Follows(changed(plan, ramp="0:1,3:2"))
    return Chases(plan)


FAULTS = ["a missed index", "a count that is off by one", "timid bets", "chasing losses"]


def long_run(player, plan, rounds):
    """Its win an hour at the plan's pace, and the margin."""
    agent = player if isinstance(player, Chases) else player.plan.player
    run = simulate(agent, plan.rules, rounds=rounds, others=plan.others, seed=2, workers=1)
    an_hour = plan.rules.min_bet * plan.forecast.rounds_per_hour
    return run.ev * an_hour, 2 * run.ev_se * an_hour


def in_blocks(rounds, shoes):
    starts = [place for place, each in enumerate(rounds) if each.new_shoe][::shoes]
    return [rounds[start:stop] for start, stop in itertools.pairwise([*starts, len(rounds)])]


@pytest.mark.parametrize(
    "habits", [{}, {"sit_out_below": -1, "two_hands_from": 2}, {"leave_below": -1}]
)
def test_a_game_played_by_the_plan_costs_nothing(habits):
    plan = plan_with(**habits)
    price = price_play(plan, [game_of(Follows(plan), plan, 12)])
    assert price.costs == {"bets": 0, "indices": 0, "basic": 0}
    assert price.your_per_hour == price.plan_per_hour == plan.forecast.win_per_hour
    assert price.your_risk == pytest.approx(plan.forecast.risk)
    assert (price.margin, price.notes) == (None, ())
    assert price.shoes_needed in (18, 19)  # the game ends before he is seen to leave the last


def test_each_cost_is_the_keys_value_of_his_choice_against_the_plans():
    plan = plan_with()
    costs = dict.fromkeys(["bets", "moves"], 0)

    class Careless(Follows):
        def __init__(self):
            self.plan = plan

        def bet(self, view, hand):
            edge = edge_of(plan.rules, np.array(view.unseen, float))
            costs["bets"] += (super().bet(view) - 50) * edge
            history.append(dict(costs, bets=costs["bets"] - (super().bet(view) - 50) * edge))
            return 50

        def act(self, view):
            move = max({Action.STAND, Action.DECLINE} & view.legal_actions)
            values = view_values(view, counting=True)
            costs["moves"] += 50 * (values[plan.player.act(view)] - values[move])
            return move

    history = []
    rounds = game_of(Careless(), plan, 4)
    hours = len(rounds) / plan.forecast.rounds_per_hour
    found = price_play(plan, [rounds]).costs
    assert found["bets"] * hours == pytest.approx(history[-1]["bets"])
    assert (found["indices"] + found["basic"]) * hours == pytest.approx(history[-1]["moves"])
    assert found["basic"] > 10 * abs(found["indices"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_the_interval_of_30_shoes_covers_a_long_run(fault):
    """Five of six is 1.3 standard errors short of 95%. The long run has two of its own to spare."""
    plan = plan_with()
    player = faulty(fault)
    truth, doubt = long_run(player, plan, 60_000 if fault == "chasing losses" else 3_000_000)
    prices = [price_play(plan, [each]) for each in in_blocks(game_of(player, plan, 180), 30)]
    assert sum(abs(each.your_per_hour - truth) < each.margin + doubt for each in prices) >= 5
    is_warned = ["follow your wins and losses" in str(each) for each in prices]
    assert is_warned == [fault == "chasing losses"] * 6


def test_a_loser_is_told_from_the_plan():
    plan = plan_with()
    never_doubles = Follows(plan)
    never_doubles.act = lambda view: (
        Action.HIT if plan.player.act(view) == 2 else plan.player.act(view)
    )
    price = price_play(plan, [game_of(never_doubles, plan, 60)])
    assert price.your_per_hour < 0
    assert price.your_per_hour + price.margin < price.plan_per_hour
    assert price.your_risk == price.your_risk_range[1] == 1


def test_overbetting_raises_the_win_and_the_risk():
    plan = plan_with()
    bold = Follows(changed(plan, ramp="0:1,1:2,2:40,3:120"))
    price = price_play(plan, [game_of(bold, plan, 15)])
    assert price.your_per_hour > price.plan_per_hour
    assert price.your_risk > 5 * price.plan_risk
    assert "You bet up to" in str(price)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planned", "played"), [({"leave_below": -2}, {}), ({}, {"leave_below": 0})]
)
def test_staying_and_leaving_are_priced_with_their_time(planned, played):
    plan = plan_with(**planned)
    player = Follows(plan_with(**played))
    truth, doubt = long_run(player, plan, 3_000_000)
    price = price_play(plan, [game_of(player, player.plan, 150)])
    assert abs(price.your_per_hour - truth) < price.margin + doubt


def test_bj_review_says_what_python_does(bj, tmp_path):
    plan = plan_with()
    plan.save(tmp_path / "trip.toml")
    for seed in (1, 2):
        rounds = game_of(faulty("timid bets"), plan, 3, seed)
        (tmp_path / f"{seed}.jsonl").write_text("".join(each.as_line() for each in rounds))
    price = price_play(load_plan("trip.toml"), ["1.jsonl", "2.jsonl"])
    command = "review --plan trip.toml 1.jsonl 2.jsonl"
    assert json.loads(json.dumps(price.as_dict())).items() <= bj(command, "--json").json.items()
    assert "As you play it" in bj(command).out
    assert "Play 24 more" in " ".join(bj(command).out.split())
    assert "given already" in bj(command, "1.jsonl").refusal
    assert "has no 'Ann'" in bj(command, "--player", "Ann").refusal
    assert "--plan" in bj("review 1.jsonl 2.jsonl").refusal
    with pytest.raises(InputError, match="the plan is for"):
        price_play(make_plan("vegas", "hi-lo", rounds=1e4, seed=1), "1.jsonl")


@pytest.mark.parametrize("path", sorted((DATA / "formats").glob("game_v[1-4].jsonl")), ids=str)
def test_an_older_recording_is_priced_on_what_it_holds(path):
    rounds = read_recording(path)
    plan = make_plan(rounds[0].rules, "hi-lo", rounds=1e4, seed=1)
    price = price_play(plan, path, player=rounds[0].seats[0].player)
    assert "older version" in str(price)
    assert price.your_per_hour == pytest.approx(price.plan_per_hour - sum(price.costs.values()))


def test_a_count_that_starts_below_its_exit_plays_a_first_shoe_with_lasting_company():
    plan = make_plan("vegas", "ko", leave_below=-18, sit_out_below=-19, rounds=1e4, seed=1)
    setup = seated_by_plan(Setup(rules=plan.rules, coach=coach_of_plan(plan, "off"), seed=1), plan)
    game = Game(dataclasses.replace(setup, chips=5))
    assert not game.may_leave_the_shoe
    game.bet(0)
    assert (game.bets.right, game.first_chips) == (1, [5, 1000])
