import gymnasium as gym
import numpy as np
import pytest

import bj_env
from bj_env import InputError, offline

GAMES = {
    "short": (10, 20, 5, "goal"),
    "short-log": (10, 20, 5, "log"),
    "medium": (20, 40, 15, "log"),
    "long": (40, 80, 50, "log"),
}


def bankroll(chips, goal, max_rounds, reward):
    return gym.make(
        "Blackjack/Bankroll-v0",
        rules={"decks": "inf", "max_hands": 1},
        auto_play=True,
        observation="markov",
        bets=(1, 2, 4, 8),
        chips=chips,
        goal=goal,
        max_rounds=max_rounds,
        reward=reward,
    )


def tables(env):
    """A target that leans to the largest bet, and a uniform behaviour."""
    legal = env.unwrapped.model().legal
    uniform = legal / legal.sum(axis=1, keepdims=True)
    largest = np.eye(11)[10 - legal[:, ::-1].argmax(axis=1)]
    return (uniform + largest) / 2, uniform


def assert_within_three_standard_errors(samples, exact):
    assert abs(samples.mean() - exact) < 3 * samples.std() / len(samples) ** 0.5


@pytest.mark.parametrize("game", ["short", "short-log"])
def test_the_exact_figures_match_a_million_episodes(game):
    env = bankroll(*GAMES[game])
    target, behaviour = tables(env)
    exact = offline.truth(target, behaviour, env, probabilities=True)
    data = offline.collect(behaviour, env, episodes=1_000_000, probabilities=True)
    ratios = np.ones((1_000_000, 5))
    rewards = np.zeros(ratios.shape)
    ratios[data.episode, data.step] = target[data.obs, data.action] / data.propensity
    rewards[data.episode, data.step] = data.reward
    estimates = {
        "is": ratios.prod(axis=1) * rewards.sum(axis=1),
        "per-decision": (ratios.cumprod(axis=1) * rewards).sum(axis=1),
    }
    for name, estimate in estimates.items():
        assert_within_three_standard_errors(estimate, exact.value)
        assert_within_three_standard_errors((estimate - exact.value) ** 2, exact.variance[name])

    # Doubly robust, with the true ratio and the true values, attains the bound.
    graded = bj_env.evaluate(target, env, probabilities=True)
    v = np.nan_to_num(np.asarray(graded.v))
    surprise = data.reward + v[data.next_obs] - np.asarray(graded.q)[data.obs, data.action]
    errors = np.bincount(data.episode, exact.ratio[data.obs, data.action] * surprise)
    assert_within_three_standard_errors(errors**2, exact.bound)


def forward_moments(model, target, behaviour):
    """Carries the moments of the past forwards, where the library takes the future's backwards."""
    live = ~model.terminal[model.state]
    state, action, after = model.state[live], model.action[live], model.next_state[live]
    reward = model.reward[live]
    ratio = target[state, action] / behaviour[state, action]
    chance = behaviour[state, action] * model.probability[live]
    # Of the weight w, the return g and the per-decision sum d: 1, w, w², w²g, w²g², wd and d².
    now = np.zeros((7, len(model.initial)))
    now[:3] = model.initial
    ended = np.zeros(7)
    value = 0
    while now.any():
        here = now[0, state] > 0
        one, w, ww, wwg, wwgg, wd, dd = now[:, state[here]]
        r, rho, p = reward[here], ratio[here], chance[here]
        value += p @ (w * rho * r)
        later = [
            one,
            rho * w,
            rho**2 * ww,
            rho**2 * (wwg + r * ww),
            rho**2 * (wwgg + 2 * r * wwg + r**2 * ww),
            rho * wd + rho**2 * r * ww,
            dd + 2 * rho * r * wd + (rho * r) ** 2 * ww,
        ]
        now = np.array([np.bincount(after[here], p * each, now.shape[1]) for each in later])
        ended += now[:, model.terminal].sum(axis=1)
        now[:, model.terminal] = 0
    return value, {"is": ended[4] - value**2, "per-decision": ended[6] - value**2}


@pytest.mark.parametrize("game", GAMES)
def test_the_variances_match_a_separate_recursion(game):
    env = bankroll(*GAMES[game])
    target, behaviour = tables(env)
    exact = offline.truth(target, behaviour, env, probabilities=True)
    value, variance = forward_moments(env.unwrapped.model(), target, behaviour)
    assert exact.value == pytest.approx(value, rel=1e-9)
    assert exact.variance == pytest.approx(variance, rel=1e-9)
    assert 0 < exact.bound < min(variance.values())


def test_on_policy_the_bound_is_not_above_the_variance_and_the_ratio_is_one():
    env = bankroll(*GAMES["short-log"])
    _, behaviour = tables(env)
    exact = offline.truth(behaviour, behaviour, env, probabilities=True)
    assert exact.variance["is"] == pytest.approx(exact.variance["per-decision"])
    assert exact.bound < exact.variance["is"]
    assert set(exact.ratio.ravel()) == {0, 1}


def test_a_bet_that_the_behaviour_never_makes_is_refused():
    with pytest.raises(InputError, match="10 chips and 5 rounds left, the target may bet 2"):
        offline.truth(lambda obs: 8, lambda obs: 7, bankroll(*GAMES["short"]))


def test_weights_beyond_a_float_are_refused():
    env = bankroll(*GAMES["short"])
    target, _ = tables(env)
    timid = np.where(target > 0, 1e-100, 0)
    timid[:, 7] = 1
    with pytest.raises(InputError, match="too large for a float"):
        offline.truth(target, timid, env, probabilities=True)


@pytest.mark.parametrize("name", ["RoundMarkov", "ClassicMarkov", "Shoe", "Bankroll"])
def test_an_env_without_a_model_of_every_reward_is_refused(name):
    with pytest.raises(InputError, match="only Bankroll has one"):
        offline.truth(lambda obs: 0, lambda obs: 0, gym.make(f"Blackjack/{name}-v0"))
