import copy
import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROUND, any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent, play_round
from bj_env import Action, Rules, Table, move_values, solve
from bj_env.game.table import inventory
from bj_env.rules.cards import NEW_DECK


@pytest.mark.slow
@settings(max_examples=40)
@given(rules=any_rules(), seed=st.integers(0, 999))
def test_a_clone_looks_the_same_and_plays_on_by_the_rules(rules, seed):
    table = Table(rules, seed=seed, seats=2, chips=10**6)
    agent = load_agent("random", seed=seed)
    for step in range(80):
        twin = table.clone(seed=step)
        assert twin.view() == table.view()
        table = twin
        if table.legal_actions:
            table.act(agent.act(table.view()))
        else:
            table.bet(1)
        assert min(table.view().unseen) >= 0
    assert rules.is_infinite or inventory(table) == Counter(NEW_DECK * rules.decks)


@pytest.mark.slow
@pytest.mark.parametrize("decks", [1, "inf"])
def test_rollouts_on_clones_give_the_solvers_values(decks):
    rules = Rules(decks=decks, burn_cards=20)
    rollouts = 2_500
    env = gym.make(ROUND, rules=rules)
    env.reset(seed=0, options={"cards": "T A 9 9 2"})
    rewards = [env.clone(seed).step(Action.STAND)[1] for seed in range(rollouts)]
    exact = move_values("T 9", "A", rules)[Action.STAND]
    assert abs(np.mean(rewards) - exact) < 3.5 / math.sqrt(rollouts)
    assert rewards[:20] == [env.clone(seed).step(Action.STAND)[1] for seed in range(20)]


def test_a_clone_tells_nothing_of_a_burnt_card_or_an_old_hole_card():
    table = Table(
        Rules(decks=1, burn_cards=30, reveal_hole_card=False, penetration=1),
        seed=0,
        cards="T 5 T A T",
    )
    play_round(table, lambda view: Action.HIT)
    twins = [table.clone(seed) for seed in range(1_500)]
    firsts = Counter(twin.bet(1)[0].card.value for twin in twins)
    for value, count in enumerate(table.view().unseen, 1):
        assert abs(firsts[value] - 1_500 * count / 48) < 4 * math.sqrt(1_500 * count / 48)


@pytest.mark.slow
def test_a_planner_on_clones_does_no_better_than_optimal_play():
    def mean_reward(copy_of, rounds):
        def rollout(twin, move):
            _, reward, ended, _, _ = twin.step(move)
            return reward if ended else twin.step(Action.STAND)[1]

        env = gym.make(ROUND, rules="hit-stand")
        total = 0
        env.reset(seed=0)
        for _ in range(rounds):
            ended = False
            _ = env.reset()
            while not ended:
                move = max((0, 1), key=lambda move: rollout(copy_of(env), move))
                _, reward, ended, _, _ = env.step(move)
            total += reward / rounds
        return total

    seeds = iter(range(10**6))
    best = solve("hit-stand").optimal_ev
    assert mean_reward(lambda env: env.clone(next(seeds)), 1_000) < best
    assert mean_reward(copy.deepcopy, 400) > best + 3 / math.sqrt(400)
