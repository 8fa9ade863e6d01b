from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import BANKROLL, ROUND, SHOE

every_env = pytest.mark.parametrize("env_id", [ROUND, SHOE, BANKROLL])


@every_env
def test_the_sb3_vec_env_equals_a_dummy_one(env_id):
    from stable_baselines3.common.vec_env import DummyVecEnv

    from bj_env.envs.sb3 import BlackjackVecEnv

    settings = {"rules": "single-deck"} | ({"max_rounds": 5} if env_id == BANKROLL else {})
    pair = (
        BlackjackVecEnv(env_id, 3, independent_seeds=False, **settings),
        DummyVecEnv([partial(gym.make, env_id, **settings)] * 3),
    )
    for envs in pair:
        envs.seed(1)
    assert data_equivalence(pair[0].reset(), pair[1].reset())
    for chosen in np.random.default_rng(0).integers(0, pair[0].action_space.n, (100, 3)):
        (*ours, infos), (*theirs, their_infos) = (envs.step(chosen) for envs in pair)
        assert data_equivalence(ours, theirs)
        assert data_equivalence(*(np.stack(envs.env_method("action_masks")) for envs in pair))
        for info, their_info in zip(infos, their_infos, strict=True):
            assert np.array_equal(
                info.get("terminal_observation"), their_info.get("terminal_observation")
            )


def test_the_sb3_vec_env_renders_as_text(capsys):
    from bj_env.envs.sb3 import BlackjackVecEnv

    envs = BlackjackVecEnv(num_envs=2, render_mode="human")
    envs.reset()
    capsys.readouterr()
    envs.render()
    assert capsys.readouterr().out.count("Dealer:") == 2


def test_the_sb3_vec_env_has_a_dummy_ones_infos():
    from stable_baselines3.common.vec_env import DummyVecEnv

    from bj_env.envs.sb3 import BlackjackVecEnv

    pair = (
        BlackjackVecEnv(ROUND, 3, answer_key=True, independent_seeds=False),
        DummyVecEnv([partial(gym.make, ROUND, answer_key=True)] * 3),
    )
    for envs in pair:
        envs.seed(1)
        envs.reset()
    for chosen in np.random.default_rng(0).integers(0, 4, (30, 3)):
        assert data_equivalence(*(list(envs.reset_infos) for envs in pair))
        ours, theirs = (envs.step(chosen)[3] for envs in pair)
        assert [info.pop("episode", None) is None for info in ours] == [
            "terminal_observation" not in info for info in theirs
        ]
        assert data_equivalence(ours, theirs)
    assert pair[0].get_attr("action_space") == pair[1].get_attr("action_space")
