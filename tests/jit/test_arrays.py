import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import joblib
import numpy as np
import pytest

from bj_agents import load_agent
from bj_env import Table
from bj_env.errors import InputError
from bj_env.table import play_round

IDS = [f"Blackjack/{name}-v0" for name in ("Round", "Shoe", "Bankroll", "Classic")]


def ten_steps(envs):
    return [envs.step(np.zeros(envs.num_envs, int))[1].tolist() for _ in range(10)]


def twins_from_one_buffer(original, kind):
    buffers = []
    packed = pickle.dumps(original, protocol=5, buffer_callback=buffers.append)
    shared = [kind(buffer.raw()) for buffer in buffers]
    return [pickle.loads(packed, buffers=shared) for _ in range(2)]


@pytest.mark.slow
def test_a_large_vector_env_plays_in_joblib_as_it_does_here():
    envs = gym.make_vec("Blackjack/Shoe-v0", 1024)
    envs.reset(seed=1)
    steps = joblib.delayed(lambda e: [e.step(np.zeros(1024, int))[1].tolist() for _ in range(10)])
    assert joblib.Parallel(2)([steps(envs), steps(envs)]) == [ten_steps(envs)] * 2


@pytest.mark.parametrize("kind", [bytes, bytearray])
@pytest.mark.parametrize("env_id", IDS)
def test_envs_from_the_same_buffers_share_nothing(env_id, kind):
    envs = gym.make_vec(env_id, 8)
    env = gym.make(env_id)
    envs.reset(seed=1)
    env.reset(seed=1)
    first, second = twins_from_one_buffer(envs, kind)
    assert ten_steps(first) == ten_steps(second) == ten_steps(copy.copy(envs)) == ten_steps(envs)
    first, second = twins_from_one_buffer(env, kind)
    assert first.step(0)[1:3] == second.step(0)[1:3] == env.step(0)[1:3]
    assert first.unwrapped.view() == second.unwrapped.view() == env.unwrapped.view()


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_tables_and_players_from_the_same_buffers_share_nothing(kind):
    pair = Table(seed=1), load_agent("hi-lo")
    first, second = twins_from_one_buffer(pair, kind)
    assert play_round(*first) == play_round(*second) == play_round(*pair)


def test_a_pickle_of_another_layout_is_refused():
    table = Table(seed=1)
    vars(table)["_tables"] = np.zeros(1, [("phase", int)])
    with pytest.raises(InputError, match="another version"):
        pickle.loads(pickle.dumps(table))


def test_the_number_of_tables_cannot_be_changed():
    with pytest.raises(AttributeError):
        gym.make_vec("Blackjack/Round-v0", 8).num_envs = 2


def test_threads_that_share_an_env_take_whole_steps():
    shared, alone = (gym.make_vec("Blackjack/Round-v0", 2000) for _ in range(2))
    shared.reset(seed=1)
    alone.reset(seed=1)
    with ThreadPoolExecutor(4) as pool:
        steps = [step for ten in pool.map(ten_steps, [shared] * 8) for step in ten]
    assert sorted(steps) == sorted(step for _ in range(8) for step in ten_steps(alone))
