import gymnasium as gym
import numpy as np
import pytest

from bj_env.language.served_rewards import Skill


def rewards(env_id, choose):
    env = Skill(gym.make(f"Blackjack/{env_id}-v0", observation="text", answer_key=True))
    _, info = env.reset(seed=1)
    paid = []
    ended = False
    while not ended:
        _, reward, ended, _, info = env.step(choose(info))
        paid.append(reward)
    return np.array(paid)


def best(info):
    return int(info["action_values"].argmax())


@pytest.mark.parametrize("env_id", ["Round", "Shoe"])
def test_only_the_best_play_to_the_end_earns_1(env_id):
    paid = rewards(env_id, best)
    assert paid.sum() == pytest.approx(1)
    assert paid.min() >= 0
    assert paid[:-1].sum() < 1
    assert rewards(env_id, lambda info: "no idea").sum() == 0


@pytest.mark.slow
def test_going_broke_early_earns_little():
    def careless(bet):
        return lambda info: (
            bet(np.flatnonzero(info["action_mask"])) if info["action_mask"][7] else 0
        )

    assert (
        0
        < rewards("Bankroll", careless(max)).sum()
        < 0.3
        < rewards("Bankroll", careless(min)).sum()
        < 1
    )
