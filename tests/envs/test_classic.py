import copy
import math
import random
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import CLASSIC, ROUND, stick_on

from bj_env import Action, InputError, evaluate, solve

FLAGS = [{"sab": True, "natural": True}, {"sab": False}, {"sab": False, "natural": True}]


every_flag = pytest.mark.parametrize("flags", FLAGS, ids=str)


def test_it_has_the_form_of_gymnasiums_env():
    ours = gym.make(CLASSIC, render_mode="rgb_array")
    theirs = gym.make("Blackjack-v1")
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    check_env(ours)
    obs, info = ours.reset(options={"cards": "T 5 K 9 Q"})
    assert (obs, info, {type(part) for part in obs}) == ((20, 5, 0), {}, {int})
    assert (ours.player, ours.dealer) == ([10, 10], [5])
    assert ours.step(np.int64(1)) == ((30, 5, 0), -1.0, True, False, {})


@pytest.mark.slow
@every_flag
def test_it_agrees_with_gymnasiums_env(flags):
    def endings(env, rounds):
        found = Counter()
        coin = random.Random(0)
        env.reset(seed=0)
        for _ in range(rounds):
            obs = env.reset()[0]
            ended = False
            while not ended:
                obs, reward, ended, _, _ = env.step(
                    int(coin.random() < (0.8 if obs[0] < 17 else 0.2))
                )
            found[obs[0], obs[2], reward] += 1 / rounds
        return found

    ours = endings(gym.make(CLASSIC, **flags), 100_000)
    theirs = endings(gym.make("Blackjack-v1", **flags), 15_000)
    assert set(theirs) <= set(ours)
    for ending, share in ours.items():
        assert abs(theirs[ending] - share) < 4.5 * math.sqrt(share * (1 / 15_000 + 1 / 100_000))


@pytest.mark.parametrize(
    ("cards", "moves", "rewards"),
    [
        ("A 5 T 6 T", [0], [1, 0, 0]),
        ("A 5 T 6 9", [0], [1, 1, 1.5]),
        ("A A T T", [0], [0, 0, 0]),
        ("5 A 6 T T", [1, 0], [0, 0, 0]),
        ("A 5 T 6 T 9", [1, 0], [1, 1, 1]),
    ],
)
def test_worked_rounds(cards, moves, rewards):
    for flags, reward in zip(FLAGS, rewards, strict=True):
        env = gym.make(CLASSIC, **flags)
        env.reset(options={"cards": cards})
        assert [env.step(move)[1:3] for move in moves][-1] == (reward, True)


@every_flag
def test_value_iteration_on_the_model_gives_the_solvers_values(flags):
    env = gym.make(CLASSIC, **flags).unwrapped
    value = dict.fromkeys(env.P, 0.0)
    for _ in range(20):
        q = {
            state: [sum(p * (r + value[to]) for p, to, r, _ in each[a]) for a in (0, 1)]
            for state, each in env.P.items()
        }
        value = {state: max(pair) for state, pair in q.items()}
    ev = sum(probability * value[state] for state, probability in env.initial_state_distrib.items())
    assert ev == pytest.approx(solve(env.rules).optimal_ev, abs=1e-12)
    for state, exact in evaluate(stick_on(17), env).optimal_q.items():
        if state[::2] != (21, 1):
            assert q[state] == pytest.approx(exact.tolist(), abs=1e-12)
    assert evaluate(q, env).regret == pytest.approx(0, abs=1e-12)


def test_a_hit_leads_where_the_model_says():
    env = gym.make(CLASSIC)
    env.reset(seed=0)
    seen = set()
    for _ in range(300):
        env.reset(options={"state": (16, 10, 0)})
        seen.add(env.step(1)[:3])
    assert seen == {transition[1:] for transition in env.P[16, 10, 0][1]}


def test_an_episode_can_start_in_any_state():
    env = gym.make(CLASSIC, answer_key=True)
    live = {state: outcomes for state, outcomes in env.P.items() if 4 <= state[0] <= 21}
    assert len(live) == 290
    for state, outcomes in live.items():
        obs, info = env.reset(options={"state": state})
        assert obs == (*state[:2], min(state[2], 1))
        assert info["action_values"][0] == pytest.approx(sum(p * r for p, _, r, _ in outcomes[0]))
    for wrong in ((11, 2, 1), (22, 2, 0), (0, 0, 0), (13, 0, 0), 13):
        with pytest.raises(InputError, match="not a state"):
            env.reset(options={"state": wrong})


def test_exploring_starts_are_uniform_over_states():
    envs = gym.make_vec(CLASSIC, 1_000, exploring_starts=1)
    counts = Counter(zip(*envs.reset(seed=0)[0], strict=True))
    for _ in range(139):
        counts.update(zip(*envs.reset()[0], strict=True))
    assert len(counts) == 280
    assert max(abs(count - 500) for count in counts.values()) < 4.5 * math.sqrt(500)


def test_the_vector_env_equals_single_envs_side_by_side():
    native = gym.make_vec(CLASSIC, 4, independent_seeds=False)
    plain = gym.make_vec(CLASSIC, 4, "sync")
    assert data_equivalence(native.reset(seed=3), plain.reset(seed=3))
    for chosen in np.random.default_rng(0).integers(0, 2, (200, 4)):
        assert data_equivalence(native.step(chosen), plain.step(chosen))


@pytest.mark.parametrize(("cards", "reward"), [("A 6 K 5", 1.5), ("9 T 9 A", -1)])
def test_the_answer_key_of_a_round_without_a_decision_is_its_reward(cards, reward):
    env = gym.make(ROUND, answer_key=True)
    assert env.reset(options={"cards": cards})[1]["action_values"][Action.STAND] == reward
    _, paid, _, _, info = env.step(Action.STAND)
    assert (paid, info["regret"], info["action_values"].max()) == (reward, 0, 0)


@pytest.mark.parametrize("player", [[10, 6], [1, 2], [1, 10], [2, 3, 1, 4], [10, 5, 6]])
def test_a_script_for_blackjack_v1_can_set_the_cards(player):
    def play(env_id):
        env = gym.make(env_id, sab=True)
        env.reset(seed=1)
        env.unwrapped.player = list(player)
        env.unwrapped.dealer[0] = 9
        first = env.unwrapped._get_obs()
        env.unwrapped.dealer = [10, 8]
        return first, env.step(0)[:3], env.unwrapped.player, env.unwrapped.dealer

    assert play(CLASSIC) == play("Blackjack-v1")


def test_cards_that_are_set_belong_to_one_env_and_one_episode():
    env = gym.make(CLASSIC)
    env.reset(options={"cards": "2 5 3 9 4"})
    hand = env.player
    twin = copy.copy(env)
    env.step(1)
    hand.append(10)
    assert (env._get_obs(), twin._get_obs()) == ((19, 5, 0), (5, 5, 0))
    env.player = [10, 10, 10]
    with pytest.raises(InputError, match="state"):
        env.step(0)
    assert env.reset(options={"state": (13, 2, 1)})[0] == env._get_obs()
    with pytest.raises(AttributeError, match=r"Use env\.unwrapped"):
        _ = env.env


def test_classic_takes_wrappers_in_gymnasiums_own_vector_env():
    envs = gym.make_vec(CLASSIC, 2, "sync", wrappers=[gym.wrappers.FlattenObservation])
    assert envs.reset(seed=1)[0].shape == (2, 45)
