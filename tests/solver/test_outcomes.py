import gymnasium as gym
import numpy as np
import pytest
from helpers import random_game

from bj_agents import load_agent
from bj_env import evaluate
from bj_env.solver import basic_chart


@pytest.mark.slow
def test_basic_strategys_outcomes_match_a_separate_calculator():
    graded = evaluate(basic_chart({"decks": "inf"}), {"decks": "inf"})
    known = {-8: 0.0000002352784, -2: 0.0413587244741, 0: 0.0881492536968, 1.5: 0.0450964602080}
    assert {net: graded.outcomes[net] for net in known} == pytest.approx(known, abs=1e-12)
    assert evaluate(basic_chart()).outcomes is None
    assert graded.plot("outcomes").axes[0].patches


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_random_players_outcomes_are_the_solvers_and_the_kernels(seed):
    """Each net's count is within 5 standard errors, with one to spare for the rarest."""
    rules = random_game(seed)
    rng = np.random.default_rng(seed)
    graded = evaluate(load_agent("random"), rules)
    nets, probabilities = np.array(list(graded.outcomes.items())).T
    assert (probabilities.sum(), nets @ probabilities) == pytest.approx((1, graded.ev), abs=1e-12)
    assert graded.variance == pytest.approx(nets**2 @ probabilities - graded.ev**2)
    envs = gym.make_vec("Blackjack/Round-v0", 15_000, rules=rules, observation="discrete")
    size = 15_000
    info = envs.reset(seed=seed)[1]
    won = np.full(size, np.nan)
    while np.isnan(won).any():
        _, _, ended, _, info = envs.step((rng.random((size, 7)) * info["action_mask"]).argmax(1))
        won = np.where(ended & np.isnan(won), info["net"], won)
    counts = np.isclose(won[:, None], nets).sum(axis=0)
    assert counts.sum() == size
    assert (abs(counts - size * probabilities) < 5 * np.sqrt(size * probabilities) + 1).all()
