import pytest
from helpers import NO_SPLITS, bankroll

from bj_agents import load_agent
from bj_agents.training import train
from bj_env import Rules, evaluate, evaluate_shoe


@pytest.mark.slow
def test_tabular_learns_to_gamble(tmp_path):
    settings = {"chips": 20, "goal": 40, "max_rounds": 100, "reward": "goal", "steps": 8e6}
    out = tmp_path / "gambler.safetensors"
    outcome = train("tabular", out, NO_SPLITS, env="bankroll", seed=1, settings=settings)
    graded = evaluate(load_agent(out, Rules(**NO_SPLITS)), bankroll(observation="discrete"))
    assert graded.regret == outcome.bets.regret < 0.02
    assert (outcome.folder / "bets.png").exists()


@pytest.mark.slow
def test_a_loaded_gambler_is_graded_on_its_own_game_and_reward(tmp_path):
    game = {"steps": 1e5, "chips": 5, "goal": 10, "max_rounds": 5, "reward": "goal"}
    rules = {"decks": "inf", "max_hands": 1}
    outcome = train("tabular", tmp_path / "it", rules, env="bankroll", seed=1, settings=game)
    loaded = load_agent(tmp_path / "it")
    assert evaluate(loaded).ev == outcome.bets.ev == pytest.approx(outcome.bets.goal)
    played = evaluate_shoe(loaded, shoes=500, seed=1)
    assert played.ev == played.goal
