import pytest
from helpers import NO_SPLITS, bankroll

from bj_agents import load_agent
from bj_agents.training import train
from bj_env import Rules, evaluate


@pytest.mark.slow
def test_tabular_learns_to_gamble(tmp_path):
    settings = {"chips": 20, "goal": 40, "max_rounds": 100, "reward": "goal", "steps": 8e6}
    out = tmp_path / "gambler.safetensors"
    outcome = train("tabular", out, NO_SPLITS, env="bankroll", seed=1, settings=settings)
    graded = evaluate(load_agent(out, Rules(**NO_SPLITS)), bankroll(observation="discrete"))
    assert graded.regret == outcome.bets.regret < 0.02
    assert (outcome.folder / "bets.png").exists()
