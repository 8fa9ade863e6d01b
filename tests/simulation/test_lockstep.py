"""A policy of batches plays many shoes at once, and gets the figures that it would at one table."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, ROUND

from bj_env import as_agent, simulate

FIGURES = ("rounds", "shoes", "ev", "ev_se", "sd", "won", "illegal_choices")


def by_the_sum(obs):
    """An arbitrary move, which is often illegal."""
    return (obs @ np.arange(obs.shape[1])).astype(int) % 5


def hits_to_17(obs):
    return (obs[0] < 17).astype(int)


@pytest.mark.parametrize(
    "player",
    [
        lambda: as_agent(by_the_sum, gym.make_vec(ROUND, 2, rules="vegas")),
        lambda: as_agent(by_the_sum, {"charlie": 5}, observation="one-hot", batch=True),
        lambda: as_agent(lambda obs: obs % 3, "european", observation="discrete", batch=True),
        lambda: as_agent(hits_to_17, gym.make_vec(CLASSIC, 2)),
    ],
    ids=["fresh shoes", "a cut card", "discrete", "classic"],
)
def test_batches_play_as_one_table_does(player, tmp_path):
    at_once = simulate(player(), rounds=1_100, seed=3)
    at_a_table = simulate(player(), rounds=1_100, seed=3, log=tmp_path)  # a log needs one table
    for figure in FIGURES:
        assert getattr(at_once, figure) == pytest.approx(getattr(at_a_table, figure)), figure
    assert at_once.raw.ev == pytest.approx(at_a_table.raw.ev)


def test_each_row_remembers_its_own_round():
    class HitsOnce:
        def reset(self):
            self.has_hit = False

        def __call__(self, obs):
            hits = hits_to_17(obs) * (not self.has_hit)
            self.has_hit = True
            return hits

    class HitsTwoCards:
        def act(self, view):
            return int(view.hand.total < 17 and len(view.hand.cards) == 2)

    envs = gym.make_vec(CLASSIC, 2)
    remembering = simulate(HitsOnce(), envs, rounds=2_000, seed=1)
    seeing = simulate(HitsTwoCards(), envs, rounds=2_000, seed=1)
    assert remembering.raw.ev == pytest.approx(seeing.raw.ev)


def test_a_short_run_asks_about_few_rows():
    sizes = set()

    def noted(obs):
        sizes.add(len(obs[0]))
        return hits_to_17(obs)

    assert simulate(noted, "six-deck", observation="classic", batch=True, rounds=100).rounds == 100
    assert sizes == {3}  # a shoe has some 43 rounds
