import json
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList
from helpers import BANKROLL, CLASSIC, ROUND, SHOE


@pytest.mark.parametrize("env_id", [ROUND, SHOE, BANKROLL, CLASSIC])
def test_last_observations_are_those_of_gymnasiums_own_vector_env(env_id):
    more = {"max_rounds": 2} if env_id == BANKROLL else {}
    ours = gym.make_vec(env_id, 3, autoreset_mode="same_step", independent_seeds=False, **more)
    theirs = gym.vector.SyncVectorEnv(
        [partial(gym.make, env_id, **more)] * 3, autoreset_mode=AutoresetMode.SAME_STEP
    )
    ours = DictInfoToList(ours)
    theirs = DictInfoToList(theirs)
    ends = 0
    ours.reset(seed=1)
    theirs.reset(seed=1)
    for _ in range(120):
        for one, other in zip(
            *(each.step(np.zeros(3, int))[4] for each in (ours, theirs)), strict=True
        ):
            assert np.array_equal(one.get("final_obs"), other.get("final_obs"))
            assert one.get("final_info", {}).get("net") == other.get("final_info", {}).get("net")
            ends += "final_obs" in one
    assert ends >= 3


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_spec_with_an_autoreset_mode_is_json(mode):
    text = gym.make_vec(ROUND, 2, autoreset_mode=mode).spec.to_json()
    assert json.loads(text)["kwargs"]["autoreset_mode"] == mode.value
    assert gym.make_vec(EnvSpec.from_json(text)).metadata["autoreset_mode"] is mode


@pytest.mark.slow
def test_text_works_in_an_async_vector_env():
    def texts(mode, **kwargs):
        envs = gym.make_vec(ROUND, 2, mode, kwargs, observation="text")
        seen = [envs.reset(seed=1)[0], envs.step(np.zeros(2, int))[0]]
        envs.close()
        return seen

    shared = texts("async", context="spawn")
    assert shared == texts("sync")
    assert shared[0] != shared[1]


def test_sb3_sees_episodes_as_its_monitor_does():
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecMonitor

    from bj_env.envs.sb3 import BlackjackVecEnv

    def episodes(envs):
        model = PPO("MlpPolicy", envs, n_steps=32, batch_size=64, seed=1).learn(200)
        return [(each["r"], each["l"]) for each in model.ep_info_buffer]

    ours = episodes(BlackjackVecEnv(ROUND, 8))
    assert len(ours) == 100
    assert np.allclose(ours, episodes(VecMonitor(BlackjackVecEnv(ROUND, 8))), atol=1e-5)


def test_the_cards_observation_says_when_the_discards_come_back():
    env = gym.make(
        SHOE, rules={"decks": 1, "penetration": 1}, observation="cards", reveal_unseen=True
    )
    dry = 0
    for seed in range(40):
        obs, info = env.reset(seed=seed)
        ended = False
        while not ended:
            before = info["unseen"]
            obs, _, ended, _, info = env.step(1 if info["action_mask"][1] else 7)
            came_back = (info["unseen"] != before - obs[50:60]).any()
            assert obs[60] == came_back
            dry += came_back and not ended
    assert dry > 5
