"""Marking homework: prediction, discounts, the model as arrays, and regret by kind."""

import json
from collections import defaultdict
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from helpers import BET, CLASSIC, ROUND, any_rules, bankroll, stick_on
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_env import Action, InputError, decode_observation, evaluate, solve
from bj_env.errors import NoModelError

ROUND_MARKOV = "Blackjack/RoundMarkov-v0"
CLASSIC_MARKOV = "Blackjack/ClassicMarkov-v0"


def iterated(model, gamma, actions=None):
    """Q and V by plain sweeps: of these actions, or else the optimal ones."""
    v, before = np.zeros(len(model.legal)), None
    while not np.array_equal(v, before):
        returns = model.probability * (model.reward + gamma * v[model.next_state])
        q = np.where(model.legal, 0.0, -np.inf)
        np.add.at(q, (model.state, model.action), returns)
        before = v
        v = q.max(axis=1) if actions is None else q[np.arange(len(q)), actions]
    return q, v


def assert_matches_iteration(env, gamma):
    model = env.unwrapped.model()
    actions = (np.random.default_rng(0).random(model.legal.shape) + model.legal).argmax(axis=1)
    graded = evaluate(lambda state: int(actions[state]), env, gamma=gamma)
    q, v = iterated(model, gamma, actions)
    best_q, best_v = iterated(model, gamma)
    for own, exact in ((graded.q, q), (graded.v, v), (graded.optimal_q, best_q)):
        np.testing.assert_allclose(np.asarray(own), exact, rtol=0, atol=1e-9)
    assert graded.ev == pytest.approx(model.initial @ v, abs=1e-9)
    assert graded.regret == pytest.approx(model.initial @ (best_v - v), abs=1e-9)
    assert sum(graded.regret_by_kind.values()) == pytest.approx(graded.regret, abs=1e-9)
    assert graded.regret_by_kind.get("other", 0) == 0
    assert json.loads(json.dumps(graded.as_dict()))["gamma"] == gamma
    return graded, best_q


@settings(max_examples=4, deadline=None, derandomize=True)
@given(any_rules(), st.floats(0.1, 1))
def test_discounted_values_match_value_iteration(rules, gamma):
    hands = min(rules.max_hands, 2)  # which keeps the model small
    rules = replace(rules, decks=float("inf"), shuffle="random", max_hands=hands)
    assert_matches_iteration(gym.make(ROUND_MARKOV, rules=rules), gamma)


@pytest.mark.parametrize("gamma", [0, 0.5, 1])
def test_classic_has_a_discount(gamma):
    assert_matches_iteration(gym.make(CLASSIC_MARKOV), gamma)


@pytest.mark.parametrize("reward", ["goal", "log"])
def test_bankroll_has_a_discount(reward):
    env = bankroll(observation="markov", chips=4, goal=10, max_rounds=6, bets=[1, 2], reward=reward)
    graded, best_q = assert_matches_iteration(env, 0.6)
    start = env.reset(seed=0)[0]
    assert graded.best_bets[4] == [1, 2][best_q[start].argmax() - BET]


def test_discounted_values_of_tuples_match_their_own_model():
    env = gym.make(CLASSIC)
    P = env.unwrapped.P
    v = dict.fromkeys(P, 0.0)
    for _ in range(20):
        v = {s: sum(p * (r + 0.8 * v[s2]) for p, s2, r, _ in P[s][int(s[0] < 20)]) for s in P}
    graded = evaluate(stick_on(20), env, gamma=0.8)
    ev = sum(p * v[state] for state, p in env.unwrapped.initial_state_distrib.items())
    assert graded.ev == pytest.approx(ev, abs=1e-9)
    for state, value in graded.v.items():
        if state[::2] != (21, 1):  # which may be a blackjack
            assert value == pytest.approx(v[state], abs=1e-9)


def test_a_discount_of_nearly_1_changes_nothing_in_blackjack_v1():
    env = gym.make("Blackjack-v1")
    plain, nearly = (evaluate(stick_on(20), env, gamma=gamma) for gamma in (1, 1 - 1e-12))
    assert nearly.regret_by_kind == pytest.approx(plain.regret_by_kind, abs=1e-9)
    for name in ("v", "q", "optimal_q", "visits"):
        np.testing.assert_allclose(getattr(nearly, name), getattr(plain, name), atol=1e-9)


def test_a_discount_is_refused_without_a_model():
    for game in ("six-deck", {"decks": "inf"}, gym.make(ROUND), bankroll()):
        with pytest.raises(NoModelError, match="whole model"):
            evaluate(solve().chart, game, gamma=0.9)
    for gamma in (-0.1, 1.1, float("nan"), None):
        with pytest.raises(InputError, match="gamma must be"):
            evaluate(stick_on(20), gym.make(CLASSIC), gamma=gamma)


def test_a_discount_leaves_the_variance_of_the_net_alone():
    plain, discounted = (evaluate(stick_on(20), gym.make(CLASSIC), gamma=g) for g in (1, 0.5))
    assert discounted.variance == pytest.approx(plain.variance)


def test_a_perfect_prediction_has_no_error():
    graded = evaluate(stick_on(20), gym.make(CLASSIC))
    as_dicts = dict(graded.v), defaultdict(float, graded.v)
    for learnt in (*as_dicts, np.asarray(graded.v), np.asarray(graded.q)):
        assert graded.value_error(learnt, against="policy") == (0, 0)
        assert graded.value_error(learnt).bias < -0.05
    best_v = np.asarray(graded.optimal_q).max(axis=-1)
    assert graded.value_error(best_v + 0.5) == pytest.approx((0.5, 0.5))
    with pytest.raises(InputError, match="lacks a finite value"):
        graded.value_error({(20, 10, 0): 0.4})
    with pytest.raises(InputError, match="against"):
        graded.value_error(best_v, against="mine")


def test_the_textbooks_200_states_are_marked_as_the_refusal_says():
    graded = evaluate(stick_on(20), gym.make(CLASSIC))
    learnt = {obs: value + 0.25 for obs, value in graded.v.items() if obs[0] >= 12}
    with pytest.raises(InputError, match=r"where=lambda obs: obs\[0\] >= 12"):
        graded.value_error(learnt, against="policy")
    error = graded.value_error(learnt, against="policy", where=lambda obs: obs[0] >= 12)
    assert (len(learnt), error) == (200, pytest.approx((0.25, 0.25)))
    with pytest.raises(InputError, match="every observation"):
        graded.value_error(learnt, where=lambda obs: False)


def test_other_rules_for_a_markov_id_must_keep_the_infinite_deck():
    with pytest.raises(InputError, match='decks="inf"'):
        gym.make(ROUND_MARKOV, rules={"max_hands": 1})
    assert gym.make(ROUND_MARKOV, rules={"max_hands": 1, "decks": "inf"}).rules.max_hands == 1


def test_the_arrays_are_p_and_are_the_callers_own():
    env = gym.make(CLASSIC_MARKOV).unwrapped
    model = env.model()
    ends = model.terminal[model.next_state]
    rows = zip(
        model.state, model.action, model.probability, model.next_state, model.reward, ends,
        strict=True,
    )  # fmt: skip
    legal = np.argwhere(model.legal)
    assert list(rows) == [(s, a, *each) for s, a in legal for each in env.P[s][a]]
    model.reward[:] = 0
    assert env.model().reward.any()
    with pytest.raises(NoModelError, match="markov"):
        gym.make(CLASSIC).unwrapped.model()


@pytest.mark.parametrize(
    ("kind", "cell", "move"),
    [
        ("doubling", "hard 11 v 6", Action.HIT),
        ("doubling", "hard 19 v 6", Action.DOUBLE),
        ("splitting", "pair 8 v 6", Action.DOUBLE),
        ("surrender", "hard 11 v 6", Action.SURRENDER),
        ("insurance", "hard 19 v A", Action.INSURE),
        ("soft hands", "soft 20 v 8", Action.HIT),
        ("hard hands", "hard 19 v 8", Action.HIT),
    ],
)
def test_one_mistake_is_of_one_kind(kind, cell, move):
    rules = {"decks": "inf", "max_hands": 2, "surrender": "late", "insurance": True}
    env = gym.make(ROUND, rules=rules, observation="discrete")
    best = evaluate(solve(rules).chart, env).optimal_q

    def policy(obs):
        hand = decode_observation(obs)
        if hand.cell == cell and move in hand.legal_actions:
            return int(move)
        return int(best[obs].argmax()) if obs in best else 0

    graded = evaluate(policy, env)
    parts = {name: cost for name, cost in graded.regret_by_kind.items() if abs(cost) > 1e-10}
    assert parts == pytest.approx({kind: graded.regret})
