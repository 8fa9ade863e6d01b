import math
import random
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, DATA, ROUND, reference, stick_on
from PIL import Image

from bj_agents import load_agent
from bj_env import (
    Action,
    Chart,
    InputError,
    Rules,
    as_agent,
    decode_observation,
    evaluate,
    move_values,
    read_chart,
    simulate,
    solve,
)
from bj_env.errors import AgentError, BlackjackError
from bj_env.rules.decisions import MASKS, STATES


@pytest.mark.parametrize("env_id", [CLASSIC, "Blackjack-v1"])
@pytest.mark.parametrize("row", reference("blackjack_v1.csv"), ids=lambda row: str(row.values()))
def test_exact_returns(env_id, row):
    env = gym.make(env_id, sab=row["sab"] == "true", natural=row["natural"] == "true")
    if row["policy"] == "coin":
        graded = evaluate(lambda obs: [0.5, 0.5], env, probabilities=True)
    elif row["policy"] == "optimal":
        graded = evaluate(evaluate(stick_on(20), env).optimal_q, env)
        assert abs(graded.regret) < 1e-12
    else:
        graded = evaluate(stick_on(int(row["policy"][-2:])), env)
    assert graded.ev == pytest.approx(float(row["ev"]), abs=1e-9)


def test_example_5_4():
    graded = evaluate(stick_on(20), gym.make(CLASSIC))
    assert graded.v[13, 2, 1] == graded.q[13, 2, 1][1] == pytest.approx(-0.2772041918, abs=1e-9)
    assert len(graded.q) == 280


@pytest.mark.slow
def test_evaluate_takes_what_people_have():
    import torch

    env = gym.make("Blackjack-v1")
    states = list(np.ndindex(32, 11, 2))
    array = np.zeros((32, 11, 2, 2))
    array[:17, ..., 1] = 1
    sparse = defaultdict(lambda: np.zeros(2), {s: array[s] for s in states if s[0] < 17})
    module = torch.nn.Linear(3, 2)
    module.weight.data = torch.tensor([[1.0, 0, 0], [0, 0, 0]])
    module.bias.data = torch.tensor([0, 16.5])
    policies = [
        lambda state: state[0] < 17,
        lambda obs, mask: [-16.5, -1.0 * obs[0]],
        as_agent(lambda obs: (obs[0] < 17).astype(int), env, batch=True),
        array,
        array[..., 1],
        sparse,
        {state: int(state[0] < 17) for state in states},
        {state: dict(enumerate(array[state])) for state in states},
        defaultdict(float, {(state, 1): 0.5 for state in states if state[0] < 17}),
        module,
    ]
    assert [evaluate(policy, env).ev for policy in policies] == pytest.approx(
        [-0.075851660035] * 10
    )
    assert (len(sparse), module.training) == (17 * 22, True)
    assert evaluate(array, "sutton-barto").q[13, 2, 1].shape == (2,)
    result = simulate(array, "sutton-barto", rounds=100_000, seed=1).luck_free
    assert abs(result.ev + 0.075851660035) < 4 * result.ev_se

    flat = gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    assert evaluate(lambda obs: obs[:17].any(), flat).ev == pytest.approx(-0.075851660035)
    for wrong, message in (
        (np.zeros((5, 2)), "must be indexed"),
        (lambda obs: [0.5, 0.5], "probabilities=True"),
    ):
        with pytest.raises(BlackjackError, match=message):
            evaluate(wrong, env)
    with pytest.raises(InputError, match="no exact value"):
        evaluate(array, gym.make("Blackjack/Shoe-v0"))


@pytest.mark.parametrize("rules", ["sutton-barto", "vegas"])
def test_a_function_of_tuples_is_not_graded_on_one_hot_arrays(rules):
    moves = {(total, up): int(total < 17) for total in range(4, 22) for up in range(1, 11)}
    expected = evaluate(
        lambda obs: decode_observation(obs).total < 17, rules, observation="one-hot"
    ).ev
    for function in (lambda obs: obs[0] < 17, lambda obs: moves[obs[:2]], lambda s: moves[s[:2]]):
        with pytest.raises(BlackjackError, match='observation="classic"'):
            evaluate(function, rules)
        assert evaluate(function, rules, observation="classic").ev == pytest.approx(expected)
    assert evaluate(lambda obs: 0, rules, observation="one-hot").ev < expected


def test_a_function_with_a_fault_of_its_own_is_not_blamed_on_tuples():
    def fails_on_pairs(obs):
        hand = decode_observation(obs)
        return {False: int(hand.total < 17)}[bool(hand.pair)]

    with pytest.raises(AgentError, match="KeyError"):
        evaluate(fails_on_pairs, gym.make(ROUND))


@pytest.mark.parametrize("env_id", [CLASSIC, "Blackjack-v1"])
def test_an_env_id_in_place_of_rules_says_to_make_the_env(env_id):
    with pytest.raises(InputError, match=r"gym\.make"):
        evaluate(lambda obs: 0, env_id)


def test_tables_and_batches_for_the_full_game():
    q = np.eye(7)[solve().basic_moves]
    env = gym.make_vec(ROUND, 2, observation="discrete")
    for policy, game in (
        (q, "six-deck"),
        (dict(enumerate(q)), env),
        (lambda obs: q[obs].argmax(1), env),
    ):
        assert evaluate(policy, game).ev == pytest.approx(solve().basic_ev)


def test_a_sampling_function_is_noticed():
    coin = random.Random(0)
    with pytest.raises(InputError, match="probabilities=True"):
        evaluate(lambda obs, mask: int(coin.random() < 0.01), gym.make(ROUND))
    with pytest.raises(InputError, match="softmax"):
        evaluate(lambda obs: np.ones(7), gym.make(ROUND), probabilities=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        Rules(decks=1, hit_split_aces=True, insurance=True, surrender="late", penetration=0),
        Rules(decks="inf", dealer_peeks=False, dealer_blackjack_takes="original", max_hands=3),
    ],
    ids=str,
)
def test_a_stochastic_policy_agrees_with_simulation(rules):
    exact = evaluate(load_agent("random"), rules).ev
    uniform = evaluate(
        lambda obs, mask: mask / mask.sum(), rules, observation="one-hot", probabilities=True
    )
    assert uniform.ev == pytest.approx(exact)
    result = simulate(load_agent("random"), rules, rounds=5_000_000, seed=1).luck_free
    assert abs(result.ev - exact) < 3.5 * result.ev_se

    rng = np.random.default_rng(0)
    probabilities = rng.random((STATES, 7)) * MASKS * [1, 1, 1, 4, 1, 1, 1] + 0.05
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    graded = evaluate(probabilities, rules, probabilities=True)
    result = simulate(
        as_agent(probabilities, rules, probabilities=True), rules, rounds=4_000, seed=1
    )
    assert abs(result.luck_free.ev - graded.ev) < 3.5 * result.luck_free.ev_se
    assert graded.illegal_choices > 0 < result.illegal_choices


@pytest.mark.slow
def test_a_random_resplit_agrees_with_the_vector_env():
    rules = Rules(decks=1, penetration=0)
    tables = 4_000
    rng = np.random.default_rng(0)
    probabilities = MASKS * np.array([1, 0.5, 1, 2, 0, 0, 1])
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    envs = gym.make_vec(
        ROUND, tables, rules=rules, observation="discrete", autoreset_mode="next_step"
    )
    envs.reset(seed=0)
    returns = []
    for _ in range(25):
        obs, _ = envs.reset(options={"cards": "T 6 T"})
        start = obs[0]
        total = np.zeros(tables)
        is_on = np.ones(tables, bool)
        while is_on.any():
            moves = (rng.random((tables, 1)) < probabilities[obs].cumsum(axis=1)).argmax(axis=1)
            obs, rewards, ended, _, _ = envs.step(moves)
            total = total + is_on * rewards
            is_on = is_on & ~ended
        returns.append(total)
    exact = evaluate(probabilities, rules, probabilities=True).v[start]
    assert abs(np.mean(returns) - exact) < 3.5 * np.std(returns) / math.sqrt(25 * tables)


@pytest.mark.slow
def test_an_sb3_model_is_graded_as_it_samples():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import DQN

    model = MaskablePPO("MlpPolicy", gym.make(ROUND), seed=0)  # it starts out almost uniform
    at_random = evaluate(load_agent("random")).ev
    assert evaluate(model, probabilities=True).ev == pytest.approx(at_random, abs=0.01)
    env = gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    explorer = DQN("MlpPolicy", env, buffer_size=10)
    explorer.exploration_rate = 1
    assert evaluate(explorer, env, probabilities=True).ev == pytest.approx(-0.394174557022)


def test_values_and_visits_agree_with_play():
    rules = Rules.preset("vegas", decks=1, penetration=0, max_hands=1)
    tables = 4_000
    basic = solve(rules).basic_moves
    graded = evaluate(load_agent("basic", rules), rules)
    envs = gym.make_vec(
        ROUND, tables, rules=rules, observation="discrete", autoreset_mode="next_step"
    )
    envs.reset(seed=0)
    visits, sums, squares = np.zeros((3, STATES))
    for _ in range(100):
        obs = envs.reset()[0]
        seen = []
        total = np.zeros(tables)
        is_on = np.ones(tables, bool)
        while is_on.any():
            seen.append((obs[is_on], is_on))
            obs, rewards, ended, _, _ = envs.step(basic[obs])
            total = total + is_on * rewards
            is_on = is_on & ~ended
        for states, was_on in seen:
            for sheet, values in (
                (visits, 1),
                (sums, total[was_on]),
                (squares, total[was_on] ** 2),
            ):
                np.add.at(sheet, states, values)
    for state, share in graded.visits.items():
        expected = share * 100 * tables
        assert abs(visits[state] - expected) <= 4.5 * math.sqrt(expected)
        if visits[state] > 100:
            error = math.sqrt(squares[state]) / visits[state]
            assert abs(sums[state] / visits[state] - graded.v[state]) < 4.5 * error


def test_the_optimal_q_of_a_hand_that_has_only_one_form():
    graded = evaluate(load_agent("dealer"))
    obs = gym.make(ROUND).reset(options={"cards": "8 T 8 9"})[0]
    assert graded.optimal_q[obs][:4].tolist() == pytest.approx(
        list(move_values("8 8", "T").values())
    )
    assert graded.v[obs] == graded.q[obs][Action.HIT] <= graded.optimal_q[obs][Action.HIT]
    assert graded.q[obs][Action.SURRENDER] == -math.inf


@pytest.mark.slow
@pytest.mark.parametrize("what", ["value", "policy"])
def test_one_call_draws_it(what, tmp_path):
    evaluate(load_agent("basic", "online"), "online").plot(what, tmp_path / "it.png")
    assert Image.open(tmp_path / "it.png").height > 500


def test_a_policy_picture_names_only_the_moves_that_it_shows(tmp_path):
    graded = evaluate(lambda obs: obs[0] < 20, gym.make(CLASSIC))
    assert graded.plot("policy", tmp_path / "it.png").get_supxlabel() == "S stand, H hit"
    with pytest.raises(InputError, match="overwrite=True"):
        graded.plot("policy", tmp_path / "it.png")


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_evaluate_takes_a_plain_function(observation):
    def like_the_dealer(obs, mask):
        assert mask[Action.STAND]
        return int(decode_observation(obs).total < 17)

    found = evaluate(like_the_dealer, observation=observation)
    assert found.ev == pytest.approx(evaluate(load_agent("dealer")).ev)
    assert found.regret == pytest.approx(solve().optimal_ev - found.ev)
    assert found.mistakes[0].cost == max(each.cost for each in found.differences)


def test_evaluate_applies_the_envs_fallback_and_refuses_non_actions():
    always_surrender = evaluate(lambda obs, mask: Action.SURRENDER, gym.make(ROUND))
    assert always_surrender.ev == evaluate(lambda obs, mask: Action.STAND, gym.make(ROUND)).ev
    assert always_surrender.illegal_choices == len(always_surrender.q)
    with pytest.raises(InputError, match="not an action"):
        evaluate(lambda obs, mask: 9, gym.make(ROUND))
    with pytest.raises(InputError, match="fixed table"):
        evaluate(load_agent("hi-lo"))


def test_a_changed_cell_costs_exactly_what_it_loses():
    basic = read_chart(DATA / "reference" / "chart_six_deck.csv")
    changed = Chart.of(lambda row, up: "S" if (row, up) == (8, 10) else basic.code_at(row, up))
    (difference,) = evaluate(changed).differences
    assert (difference.hand, difference.up, difference.move) == ("hard_12", 10, Action.STAND)
    assert difference.cost == pytest.approx(solve().basic_ev - evaluate(changed).ev, abs=1e-15)
    assert evaluate(changed).chart == changed
