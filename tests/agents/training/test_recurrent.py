import gymnasium as gym
import numpy as np
import pytest

from bj_agents import load_agent
from bj_agents.training import train
from bj_agents.training.report import card_effects
from bj_env import evaluate_shoe
from bj_env.evaluation.protocol import EVALUATION_SEED
from bj_env.solver import effects_of_removal


@pytest.mark.slow
def test_a_network_learns_what_each_card_is_worth(tmp_path):
    outcome = train("recurrent", tmp_path / "it", seed=1, settings={"steps": 1_000_000})
    assert np.corrcoef(card_effects(outcome.trained), [*effects_of_removal().values()])[0, 1] > 0.8
    assert outcome.result.ev > 0.01
    assert (outcome.folder / "cards.png").exists()


@pytest.mark.slow
def test_recurrent_learns_to_play_its_hands(bj, monkeypatch):
    monkeypatch.setattr("bj_agents.training.report._MOST_TEST_SHOES", 100)  # they are only compared
    figures = bj("train recurrent --env Blackjack/CountHard-v0 --steps 4e5 --seed 1 --json").json
    # Seeds give 0.028 to 0.039, and another processor acts as another seed. The dealer's way costs
    # 0.053, and random moves 0.43.
    assert figures["fresh_shoe_regret"] < 0.05
    env = gym.make("Blackjack/CountHard-v0")
    saved = load_agent("recurrent.safetensors")
    again = evaluate_shoe(saved, env, shoes=figures["shoes"], seed=EVALUATION_SEED)
    assert figures["normalised"] == pytest.approx(again.normalised)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "steps", "shoes", "least"),
    [("count-easy", 1e6, 2500, 0.85), ("count-hard", 3e6, 1000, 0.3)],
)
def test_least_squares_counts_on_real_rewards(tmp_path, monkeypatch, task, steps, shoes, least):
    # On count-hard the key solves every hand. So few shoes still give a standard error near 0.04.
    monkeypatch.setattr("bj_agents.training.report._MOST_TEST_SHOES", shoes)
    outcome = train("least-squares", tmp_path / "it", env=task, seed=1, settings={"steps": steps})
    assert outcome.trained.settings["reward"] == "per-hand"
    assert outcome.result.normalised > least
