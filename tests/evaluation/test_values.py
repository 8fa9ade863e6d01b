"""A grade's values as arrays, and the error of learnt ones."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC

from bj_env import InputError, evaluate, solve


def test_values_turn_into_arrays_by_observation():
    graded = evaluate(solve().chart)
    for figures, shape in ((graded.v, (4680,)), (graded.optimal_q, (4680, 7))):
        array = np.asarray(figures)
        assert array.shape == shape
        assert np.array_equal(array[list(figures)], list(figures.values()))
        assert np.isnan(np.delete(array, list(figures), axis=0)).all()
    classic = evaluate(lambda obs: obs[0] < 20, gym.make(CLASSIC))
    assert np.asarray(classic.q)[13, 2, 1, 1] == pytest.approx(-0.2772, abs=1e-4)


def test_the_error_is_weighted_by_visits():
    graded = evaluate(lambda obs: obs[0] < 20, gym.make(CLASSIC))
    learnt = np.asarray(graded.optimal_q)
    assert graded.value_error(learnt + 0.25) == pytest.approx((0.25, 0.25))
    learnt[20, 10, 0] -= 1
    share = graded.visits[20, 10, 0] / sum(graded.visits.values())
    assert graded.value_error(learnt) == pytest.approx((share**0.5, -share))


def test_a_dict_is_graded_and_left_as_it_is():
    graded = evaluate(lambda obs: obs[0] < 20, gym.make(CLASSIC))
    zeros = defaultdict(lambda: [0.0, 0.0])
    assert graded.value_error(zeros) == graded.value_error(np.zeros((32, 11, 2, 2)))
    assert not zeros
    for lacking in ({}, np.zeros((5, 2))):
        with pytest.raises(InputError, match="lacks 2 finite action values"):
            graded.value_error(lacking)


def test_other_forms_of_a_table_have_the_same_error():
    import torch

    graded = evaluate(lambda obs: obs[0] < 20, gym.make(CLASSIC))
    halves = np.full((32, 11, 2, 2), 0.5)
    by_pairs = {(state, action): 0.5 for state in graded.v for action in (0, 1)}
    with_a_default = defaultdict(lambda: 0.5, {((20, 10, 0), 0): 0.5})
    for table in (by_pairs, with_a_default, torch.tensor(halves).bfloat16()):
        assert graded.value_error(table) == graded.value_error(halves)
    with pytest.raises(InputError, match="an array or a dict"):
        graded.value_error(lambda obs: [0.5, 0.5])
