import dataclasses
import random

import gymnasium as gym
import numpy as np
import pytest

import bj_env
from bj_agents import load_agent
from bj_env import InputError, offline

ROUND = "Blackjack/Round-v0"


def uniform(obs, mask):
    return mask / mask.sum(axis=-1, keepdims=True)


def assert_alike(one, other):
    np.testing.assert_equal(dataclasses.asdict(one), dataclasses.asdict(other))


@pytest.mark.parametrize("name", ["Round", "Classic", "Shoe", "Bankroll", "CountEasy"])
def test_episodes_are_whole_and_in_order(name):
    env = gym.make_vec(f"Blackjack/{name}-v0")
    data = offline.collect(uniform, env, episodes=30, probabilities=True)
    goes_on = ~data.terminated[:-1]
    assert data.episode[data.terminated].tolist() == list(range(30))
    assert data.terminated[-1]
    assert np.array_equal(data.step[1:], (data.step[:-1] + 1) * goes_on)
    assert np.array_equal(data.next_obs[:-1][goes_on], data.obs[1:][goes_on])
    assert data.mask[np.arange(len(data.step)), data.action].all()
    assert np.allclose(data.propensity, 1 / data.mask.sum(axis=1))


def test_an_ending_shows_its_own_last_observation():
    data = offline.collect(lambda obs: obs[0] < 17, gym.make("Blackjack-v1"), episodes=3000)
    has_bust = data.terminated & (data.action == 1)
    assert has_bust.any()
    assert (data.next_obs[has_bust, 0] > 21).all()
    assert np.array_equal(data.next_obs[:, 1], data.obs[:, 1])
    assert (data.propensity == 1).all()


def test_a_table_plays_as_its_function_does_and_earns_its_exact_value():
    env = gym.make_vec(ROUND, observation="discrete")
    table = np.random.default_rng(0).dirichlet(np.ones(7), env.single_observation_space.n)
    given = {"episodes": 100_000, "seed": 4, "probabilities": True}
    data = offline.collect(table, env, **given)
    assert_alike(data, offline.collect(lambda obs: table[obs], env, **given))
    returns = np.bincount(data.episode, data.reward)
    exact = bj_env.evaluate(table, env, probabilities=True).ev
    assert abs(returns.mean() - exact) < 4 * returns.std() / len(returns) ** 0.5


def test_illegal_chances_go_to_the_fallback():
    data = offline.collect(lambda obs: np.full(7, 1 / 7), gym.make(ROUND), probabilities=True)
    stood = data.action == 0
    assert np.allclose(data.propensity[stood], (8 - data.mask[stood].sum(axis=1)) / 7)


def test_the_seed_fixes_the_data():
    first, again, other = (
        offline.collect(uniform, gym.make_vec(ROUND), seed=seed, probabilities=True)
        for seed in (1, 1, 2)
    )
    assert_alike(first, again)
    assert not np.array_equal(first.obs, other.obs)


def test_a_built_in_player_is_logged():
    basic = offline.collect(load_agent("basic"), gym.make(ROUND), episodes=50)
    assert (basic.propensity == 1).all()


def test_a_reader_of_text_is_logged():
    data = offline.collect(lambda obs: "stand", gym.make(ROUND, observation="text"), episodes=5)
    assert set(data.action) == {"stand"}
    assert isinstance(data.next_obs[-1], str)


def test_a_memory_follows_each_episode():
    class HitsOnce:
        def reset(self):
            self.has_hit = False

        def __call__(self, obs):
            action, self.has_hit = int(not self.has_hit), True
            return action

    data = offline.collect(HitsOnce(), gym.make("Blackjack/Classic-v0"), episodes=50)
    assert np.array_equal(data.action, data.step == 0)


@pytest.mark.parametrize("probabilities", [None, True])
def test_a_policy_that_draws_is_refused(probabilities):
    generator = np.random.default_rng(0)
    with pytest.raises(InputError, match="propensities are not known"):
        offline.collect(
            lambda obs: int(generator.random() < 0.01),
            gym.make(ROUND),
            episodes=1,
            probabilities=probabilities,
        )


def test_wrappers_and_other_bad_input_are_refused():
    env = gym.make(ROUND)
    with pytest.raises(InputError, match="has a wrapper"):
        offline.collect(uniform, gym.wrappers.ClipReward(env, -1, 1))
    with pytest.raises(InputError, match="is no env"):
        offline.collect(uniform, "vegas")
    with pytest.raises(InputError, match="episodes"):
        offline.collect(uniform, env, episodes=0)
    with pytest.raises(InputError, match="strict"):
        offline.collect(lambda obs: 3, gym.make(ROUND, strict=True))


def test_a_rare_draw_behind_stated_chances_is_refused():
    coin = random.Random(1)

    def strays(obs):
        return np.eye(2)[int(obs[0] < 17) ^ (coin.random() < 1e-4)]

    with pytest.raises(InputError, match="in two ways"):
        offline.collect(
            strays, gym.make("Blackjack/Classic-v0"), episodes=20_000, probabilities=True
        )


def test_a_policy_may_write_each_answer_over_the_last():
    values = np.zeros(2)

    def reuses(obs):
        values[:] = obs[0] >= 17, obs[0] < 17
        return values

    env = gym.make("Blackjack/Classic-v0")
    data = offline.collect(reuses, env, episodes=200, seed=1)
    assert (data.action == (data.obs[:, 0] < 17)).all()
