import dataclasses
import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import DATA, any_rules, reference, rules_of
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_env import Action, Rules, Table, evaluate, move_values, simulate, solve
from bj_env.errors import CardError, TooFewCardsError
from bj_env.rules import PRESETS
from bj_env.rules.decisions import MASKS, STATES, made_legal
from bj_env.solver import (
    basic_chart,
    dealer_probabilities,
    effects_of_removal,
    insurance_value,
    rule_effects,
)
from bj_env.solver.solution import EV_NEUTRAL, MODELLED
from bj_env.strategy.arrays import Strategy
from bj_env.table import StrategyAgent, view_values


def test_the_solver_accounts_for_every_rule():
    fields = [field.name for field in dataclasses.fields(Rules)]
    assert sorted(fields) == sorted([*MODELLED, *EV_NEUTRAL])


EDGES = reference("house_edge.csv")


@pytest.mark.slow
@pytest.mark.parametrize("row", EDGES, ids=range(len(EDGES)))
def test_house_edges(row):
    solution = solve(rules_of(row))
    assert solution.optimal_ev == pytest.approx(float(row["optimal"]), abs=1e-9)
    assert float(row["basic"] or -1) - 2e-5 <= solution.basic_ev <= solution.optimal_ev + 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("name", ["action_ev.csv", "depleted.csv"])
def test_the_value_of_each_move(name):
    for row in reference(name):
        unseen = row["unseen"].split(",") if "unseen" in row else None
        values = move_values(row["hand"], row["dealer"], rules_of(row), unseen=unseen)
        expected = {move: float(row[move.word]) for move in list(Action)[:4] if row[move.word]}
        # The reference resplits whenever it may, which overcharges a bad split.
        if Action.SPLIT in expected and rules_of(row).max_hands > 2:
            once = rules_of(row).replace(max_hands=2)
            never = move_values(row["hand"], row["dealer"], once, unseen=unseen)[Action.SPLIT]
            expected[Action.SPLIT] = max(expected[Action.SPLIT], never)
        assert values == pytest.approx(expected, abs=1e-9), row


@pytest.mark.parametrize(
    ("hand", "up", "value"),
    [("T T", 6, 0.566767), ("T T", "T", 0.052047), ("5 5", 6, 0.136381), ("8 8", "T", -0.474894)],
)
def test_a_split_is_worth_the_better_of_never_and_always_resplitting(hand, up, value):
    assert move_values(hand, up)[Action.SPLIT] == pytest.approx(value, abs=1e-6)


@pytest.mark.slow
@settings(max_examples=12)
@given(any_rules(), st.booleans())
def test_every_key_agrees_with_move_values(rules, is_infinite):
    rules = rules.replace(decks="inf", shuffle="random") if is_infinite else rules
    env = gym.make("Blackjack/Round-v0", rules=rules, observation="discrete", answer_key=True)
    optimal_q = evaluate(basic_chart(rules), env).optimal_q if rules.is_infinite else None
    hands = [f"{card} {card}" for card in "A2345789T"] + ["T 6", "A 7", "6 5"]
    for hand, up in itertools.product(hands, "26T"):
        first, second = hand.split()
        observation, info = env.reset(options={"cards": f"{first} {up} {second} 7"})
        expected = move_values(hand, up, rules)
        legal = np.flatnonzero(info["action_mask"])
        assert dict(zip(legal, info["action_values"][legal], strict=True)) == pytest.approx(
            expected
        )
        if optimal_q is not None:
            assert {move: optimal_q[observation][move] for move in legal} == pytest.approx(expected)


def test_dealer_probabilities():
    for row in reference("dealer_probabilities.csv"):
        rules = Rules(decks=row["decks"], hit_soft_17=row["hit_soft_17"])
        found = dealer_probabilities(
            row["up"], rules, given_no_blackjack=row["given_no_blackjack"] == "1"
        )
        assert list(found.values()) == pytest.approx(
            [0, *map(float, list(row.values())[4:])], abs=1e-9
        )


@pytest.mark.slow
@pytest.mark.parametrize("row", reference("effects_of_removal.csv"), ids=lambda row: row["rules"])
def test_effects_of_removal(row):
    name = row["rules"]
    rules = Rules(
        decks=name[0],
        hit_soft_17="H17" in name,
        double_after_split="NDAS" not in name,
        max_hands=2,
        surrender="late" if "LS" in name else "none",
    )
    expected = {value: float(row[f"remove_{value}"]) for value in range(1, 11)}
    assert effects_of_removal(rules) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("preset", ["six_deck", "no_hole_card"])
def test_basic_strategy_is_the_reference_chart(preset):
    expected = (DATA / "reference" / f"chart_{preset}.csv").read_text().splitlines()
    differing = set(basic_chart(preset).as_csv().splitlines()) ^ set(expected)
    assert all(line.startswith("soft_12") for line in differing)


ODD_RULES = [
    Rules(decks=1, dealer_peeks=False, surrender="late", hit_split_aces=True, max_hands=3),
    Rules(decks="inf", dealer_draws={16: 0.5, 17: 0.3, 20: 0.1}, insurance=True, double_on="9-11"),
    Rules(decks=1, charlie=5, double_on_any_cards=True, hit_split_aces=True),
    Rules(decks=2, dealer_peeks=False, surrender="early", dealer_blackjack_takes="original"),
    Rules(decks=1, dealer_peeks=False, dealer_blackjack_takes="original-and-busted", charlie=6),
    Rules(
        decks=1, dealer_peeks=False, may_hit_21=True, blackjack_beats_21="neither", surrender="late"
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*map(Rules.preset, PRESETS), *ODD_RULES], ids=str)
def test_the_kernel_agrees_with_the_solver(rules):
    rules = rules.replace(penetration=0)
    result = simulate(load_agent("basic", rules), rules, rounds=800_000, seed=1)
    for figures in (result.raw, result.luck_free):
        assert abs(figures.ev - solve(rules).basic_ev) < 4 * figures.ev_se


@pytest.mark.slow
@pytest.mark.parametrize("rules", [Rules.preset("vegas", decks=1), *ODD_RULES], ids=str)
@pytest.mark.parametrize("seed", [1, 2])
def test_any_policy_is_valued_exactly(rules, seed):
    """Arbitrary tables that love to split, insure and surrender reach what basic never does."""
    liking = np.random.default_rng(seed).random((STATES, 7)) * [1, 1, 1, 3, 0.7, 1, 1]
    agent = StrategyAgent(Strategy(made_legal((liking * MASKS).argmax(axis=1))))
    result = simulate(agent, rules.replace(penetration=0), rounds=1_000_000, seed=seed)
    for figures in (result.raw, result.luck_free):
        assert abs(figures.ev - evaluate(agent, rules).ev) < 4 * figures.ev_se


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "ev", "variance"),
    [
        ({"surrender": "late"}, -0.00281, 1.303),
        ({"double_after_split": False, "resplit_aces": False}, -0.00573, 1.295),
        ({"surrender": "late", "hit_soft_17": True}, -0.00473, 1.312),
    ],
)
def test_shacklefords_figures_with_a_cut_card(changes, ev, variance):
    rules = Rules(**changes)
    # His variance without double after split is met by the chart for games that have it.
    chart = basic_chart(rules.replace(double_after_split=True))
    free = simulate(chart, rules, rounds=4_000_000, seed=2).luck_free
    assert abs(free.ev - ev) < 0.00015 + 3 * free.ev_se
    assert simulate(chart, rules, rounds=20_000_000, seed=2, raw=True).sd ** 2 == pytest.approx(
        variance, abs=0.003
    )


@pytest.mark.slow
def test_a_split_equals_the_mean_over_every_order_of_a_small_shoe():
    """The kernel plays out each order of the cards, so the two must agree to rounding."""
    rules = Rules(decks=8, hit_split_aces=False)
    rest = "AAA9999TTTT"
    total = 0
    orders = 0
    for order in set(itertools.product("A9T", repeat=8)):
        ways = math.prod(math.perm(rest.count(card), order.count(card)) for card in "A9T")
        if ways:
            table = Table(rules, seed=0, cards=["A", "9", "A", *order])
            table.bet(1)
            while table.legal_actions:
                table.act(Action.SPLIT)
            total = total + ways * (table.chips - 1000)
            orders = orders + ways
    exact = move_values("A A", 9, rules, unseen=[3, 0, 0, 0, 0, 0, 0, 0, 4, 4])[Action.SPLIT]
    assert total / orders == pytest.approx(exact, abs=1e-12)


def test_insurance_surrender_and_blackjack():
    assert insurance_value("T T", Rules(decks=1)) == pytest.approx(1.5 * 14 / 49 - 0.5)
    assert move_values("T 6", "T", "vegas")[Action.SURRENDER] == pytest.approx(-0.5)
    no_peek = Rules(decks="inf", dealer_peeks=False, surrender="late")
    assert move_values("T 6", "A", no_peek)[Action.SURRENDER] == pytest.approx(-0.5 - 0.5 * 4 / 13)
    assert move_values("A K", "A", no_peek) == pytest.approx({Action.STAND: 1.5 * 9 / 13})


@pytest.mark.parametrize(
    ("hand", "up", "shoe", "message"),
    [
        ("A A A A", "A", {}, "5 cards of value A"),
        ("T 6", "5", {"seen": "5 5 5 5"}, "value 5"),
        ("T 6 T", "5", {}, "bust"),
        ("T", "5", {}, "two cards"),
        ("T 6", "5 5", {}, "one card"),
        ("T 2", "5", {"unseen": [1, 1, 0, 0, 0, 0, 0, 0, 0, 0]}, "Too few cards"),
        ("T 6", "A", {"unseen": [0] * 9 + [9]}, "must have a blackjack"),
        ("T 6", "5", {"unseen": [1, 2, 3]}, "ten counts"),
    ],
)
def test_impossible_hands_and_shoes(hand, up, shoe, message):
    with pytest.raises(CardError, match=message):
        move_values(hand, up, Rules(decks=1), **shoe)


@pytest.mark.slow
def test_perfect_plays_on_where_the_cards_could_run_out():
    rules = Rules(decks=1, penetration=1)
    with pytest.raises(TooFewCardsError):
        move_values("2 2", "2", rules, unseen=[0] * 9 + [3])
    assert (
        simulate(load_agent("perfect", rules), rules, rounds=400, seed=1, workers=1).rounds == 400
    )


def test_the_answer_key_of_a_view_counts_only_when_asked():
    table = Table(cards="5 5 5 T 4  T T 6 7")
    table.bet(1)
    table.act("stand")
    table.bet(1)
    assert view_values(table.view()) == move_values("T 6", "T")
    assert view_values(table.view(), counting=True) == move_values("T 6", "T", seen="5 5 5 T 4")
    assert load_agent("perfect").act(table.view()) == Action.STAND
    assert load_agent("basic").act(table.view()) == Action.HIT


@pytest.mark.slow
def test_rule_effects_are_differences_of_reference_edges():
    effects = dict(rule_effects(Rules(decks=1, resplit_aces=False)))
    assert effects["resplit_aces=true"] == pytest.approx(0.002134711216 - 0.001819343061, abs=1e-9)
    assert "decks=1" not in effects
