from functools import partial

import gymnasium as gym
import pytest
from helpers import ROUND, SHOE

from bj_agents import load_agent
from bj_env import InputError, evaluate


def trained(kind, env, policy="MlpPolicy", **settings):
    return kind(policy, env, seed=0, **settings).learn(32)


@pytest.mark.slow
def test_a_model_trained_further_plays_its_last_bets_or_is_refused(tmp_path):
    from stable_baselines3 import PPO

    def bets(player):
        return set(player.observer.bet_sizes)

    first, second = (
        partial(gym.make, SHOE, bets=sizes, auto_play=True) for sizes in ((1, 2), (5, 9))
    )
    model = trained(PPO, first(), n_steps=32, batch_size=32)
    model.save(tmp_path / "a.zip")
    for move_it in (model.set_env, partial(PPO.load, tmp_path / "a.zip")):
        with pytest.raises(ValueError, match=r"bets=\[1, 2\].* != .*bets=\[5, 9\]"):
            move_it(second())
    model.set_env(first(rules="vegas"))
    env = second()
    moved = PPO.load(tmp_path / "a.zip", env, custom_objects={"action_space": env.action_space})
    moved.learn(32).save(tmp_path / "b.zip")
    assert bets(load_agent(tmp_path / "b.zip", allow_code_execution=True)) == {5, 9}
    assert bets(load_agent(tmp_path / "a.zip", allow_code_execution=True)) == {1, 2}


@pytest.mark.parametrize("normalised", [False, True])
def test_a_model_saved_again_keeps_the_guard_for_normalising(tmp_path, normalised):
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    from bj_env.envs.sb3 import BlackjackVecEnv

    envs = VecNormalize(BlackjackVecEnv(ROUND, 16), norm_obs=normalised)
    model = trained(PPO, envs, n_steps=8, batch_size=64)
    model.save(tmp_path / "a.zip")
    PPO.load(tmp_path / "a.zip", env=envs).save(tmp_path / "b.zip")
    if normalised:
        with pytest.raises(InputError, match="VecNormalize"):
            load_agent(tmp_path / "b.zip", allow_code_execution=True)
    else:
        assert (
            evaluate(load_agent(tmp_path / "b.zip", allow_code_execution=True)).ev
            == evaluate(model).ev
        )


def test_a_subclassed_policy_and_ars_load_and_a_wrong_shape_does_not(tmp_path):
    from sb3_contrib import ARS, MaskablePPO
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3 import PPO

    class Own(MaskableActorCriticPolicy):
        pass

    for model in (
        MaskablePPO(Own, gym.make(ROUND)),
        ARS("MlpPolicy", gym.make(ROUND), zero_policy=False),
    ):
        model.save(tmp_path / "it.zip")
        assert (
            evaluate(load_agent(tmp_path / "it.zip", allow_code_execution=True)).ev
            == evaluate(model).ev
        )
    stacked = gym.wrappers.FlattenObservation(gym.wrappers.FrameStackObservation(gym.make(SHOE), 2))
    PPO("MlpPolicy", stacked).save(tmp_path / "it.zip")
    with pytest.raises(InputError, match="observes"):
        load_agent(tmp_path / "it.zip", allow_code_execution=True)
