import itertools

import numpy as np
import pytest
from scipy.stats import spearmanr

import bj_env
from bj_env import offline
from bj_env.errors import InputError

NAMES = ["short", "medium", "long", "hidden"]


@pytest.fixture(scope="module")
def short():
    return offline.task("short")


def answering(numbers):
    answers = itertools.cycle(np.ravel(numbers))
    return lambda data, target: next(answers)


def values_of(task):
    return np.array([truth.value for truth in task.truths.values()])


@pytest.mark.parametrize("name", NAMES)
def test_the_data_is_the_behaviours(name):
    task = offline.task(name)
    data = task.data(seed=1)
    chances = task.behaviour(data.obs, data.mask)
    assert np.count_nonzero(data.step == 0) == task.episodes
    assert np.allclose(data.propensity, chances[np.arange(len(chances)), data.action])
    assert np.allclose(data.propensity, 1 / data.mask.sum(axis=1))


def test_a_target_is_what_its_name_says(short):
    def bold_when_behind(obs, mask):
        chances = mask / mask.sum() / 2
        legal = np.flatnonzero(mask)
        chances[legal[-1 if short.env.unwrapped.decode_state(obs).chips < 10 else 0]] += 0.5
        return chances

    graded = bj_env.evaluate(bold_when_behind, short.env, probabilities=True)
    assert short.truths["bold when behind"].value == pytest.approx(graded.ev, abs=1e-12)


def test_hidden_shows_the_rounds_left_and_whether_it_is_behind(short):
    hidden = offline.task("hidden")
    data = hidden.data(seed=2)
    whole = offline.collect(
        short.behaviour, short.env, episodes=hidden.episodes, seed=2, probabilities=True, batch=True
    )
    states = map(short.env.unwrapped.decode_state, range(short.env.observation_space.n))
    shown = np.array([2 * state.rounds_left + (state.chips < 10) for state in states])
    assert np.array_equal(data.obs, shown[whole.obs])
    assert np.array_equal(data.next_obs, shown[whole.next_obs])
    for name, target in hidden.targets.items():
        assert np.array_equal(
            target(data.obs, data.mask), short.targets[name](whole.obs, whole.mask)
        )
    with pytest.raises(InputError, match="observations from 0 to 11"):
        hidden.behaviour(whole.obs, whole.mask)


def test_the_figures_of_a_score(short):
    values = values_of(short)
    estimates = (values + np.random.default_rng(0).normal(0.05, 0.1, (5, 6))).round(1)  # with ties
    score = short.score(answering(estimates), repeats=5)
    errors = estimates - values
    assert score.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert score.bias == pytest.approx(errors.mean())
    se = errors.mean(axis=1).std(ddof=1) / 5**0.5
    assert score.bias_margin == pytest.approx(2.776 * se, rel=0.01)
    correlations = [spearmanr(row, values).statistic for row in estimates]
    assert score.rank_correlation == pytest.approx(np.mean(correlations))


def test_the_truth_is_perfect_and_a_constant_ranks_nothing(short):
    perfect = short.score(answering(values_of(short)), repeats=2)
    assert (perfect.rmse, perfect.bias, perfect.rank_correlation) == pytest.approx((0, 0, 1))
    assert short.score(answering([0]), repeats=2).rank_correlation == 0


def test_a_seed_gives_the_same_data_whatever_an_estimator_does_to_it(short):
    def spoiling(data, target):
        total = data.reward.sum()
        data.reward[:] = 0
        return total

    first, again, other = (short.score(spoiling, repeats=3, seed=s).estimates for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert (first == first[:, :1]).all()


@pytest.mark.parametrize("estimate", [None, np.nan, np.inf, "0.1", [0.1, 0.2], True])
def test_an_estimate_is_one_finite_number(short, estimate):
    with pytest.raises(InputError, match="one finite number"):
        short.score(lambda data, target: estimate)


def test_other_refusals(short):
    with pytest.raises(InputError, match="medium"):
        offline.task("meduim")
    with pytest.raises(InputError, match="repeats"):
        short.score(answering([0]), repeats=1)
    with pytest.raises(InputError, match="function"):
        short.score(0.5)


def test_errors_get_no_interval_where_the_largest_are_too_rare_to_be_drawn():
    score = offline.task("medium").score(lambda data, target: data.reward.mean(), repeats=2)
    assert (score.rmse_margin, score.bias_margin) == (None, None)
    assert str(score).count("± ?") == 2
