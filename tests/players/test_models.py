from functools import partial

import gymnasium as gym
import pytest
from helpers import ROUND, SHOE, bankroll

from bj_agents import load_agent
from bj_env import InputError, Rules, as_agent, evaluate, evaluate_shoe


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


@pytest.mark.slow
def test_a_normalised_model_is_graded_behind_its_wrapper_or_refused(tmp_path):
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    from bj_env.envs.sb3 import BlackjackVecEnv

    envs = VecNormalize(BlackjackVecEnv(ROUND, 256))
    model = trained(PPO, envs, n_steps=8, batch_size=512)
    model.save(tmp_path / "a.zip")
    PPO.load(tmp_path / "a.zip", env=envs).save(tmp_path / "b.zip")
    for name in ("a.zip", "b.zip"):
        with pytest.raises(InputError, match="VecNormalize"):
            load_agent(tmp_path / name, allow_code_execution=True)
    with pytest.raises(InputError, match="model itself"):
        evaluate(model.policy)
    right = evaluate(model).ev
    assert evaluate(model.policy, envs).ev == pytest.approx(right)
    assert evaluate(PPO.load(tmp_path / "b.zip"), envs).ev == pytest.approx(right)
    bare = gym.make(ROUND)
    in_a_loop = evaluate(lambda obs: model.predict(obs, deterministic=True)[0], bare, batch=True).ev
    assert in_a_loop != pytest.approx(right)
    assert evaluate(model.policy, bare).ev == evaluate(model, bare).ev == pytest.approx(in_a_loop)


def test_a_model_plays_the_rules_of_the_env_that_it_is_attached_to():
    from stable_baselines3 import PPO

    env = gym.make(ROUND, rules="vegas")
    model = PPO("MlpPolicy", env, seed=1)
    assert as_agent(model).rules == Rules.preset("vegas")
    assert evaluate(model).ev == evaluate(model, env).ev


@pytest.mark.parametrize("only_bets", [False, True])
def test_a_model_plays_the_task_that_it_is_attached_to(only_bets):
    from stable_baselines3 import PPO

    env = gym.make("Blackjack/CountMedium-v0")
    if only_bets:
        env = gym.wrappers.TransformAction(env, lambda bet: bet + 7, gym.spaces.Discrete(5))
    model = PPO("MlpPolicy", env, seed=1)
    alone, given = (evaluate_shoe(model, game, shoes=50, seed=1) for game in (None, env))
    assert (alone.rules, alone.ev) == (given.rules, given.ev)


def test_a_model_with_weight_decay_is_not_taken_for_a_normalised_one(tmp_path):
    from stable_baselines3 import PPO

    decay = {"optimizer_kwargs": {"weight_decay": 0.1}}
    model = trained(PPO, gym.make(ROUND), n_steps=32, batch_size=32, policy_kwargs=decay)
    model.save(tmp_path / "a.zip")
    assert evaluate(PPO.load(tmp_path / "a.zip", env=gym.make(ROUND))).ev == evaluate(model).ev


def test_a_model_of_bankroll_keeps_its_goal_and_its_reward(tmp_path):
    from stable_baselines3 import PPO

    env = bankroll(max_rounds=5)
    PPO("MlpPolicy", env, seed=0).save(tmp_path / "a.zip")
    loaded = load_agent(tmp_path / "a.zip", allow_code_execution=True)
    assert evaluate(loaded).ev == evaluate(loaded, env).ev == pytest.approx(evaluate(loaded).goal)
    played = evaluate_shoe(loaded, shoes=200, seed=1)
    assert played.ev == played.goal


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
