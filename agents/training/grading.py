"""How good a learner is. Nothing here goes back into its learning."""

import math

import gymnasium as gym
import numpy as np

from agents.files.trained import TrainedFile
from agents.players.trained import trained_agent
from bj_env.cards import ONE_DECK
from bj_env.evaluation import Evaluation, evaluate
from bj_env.simulation import simulate
from bj_env.solver import solve
from bj_env.strategy import Strategy, best_by_slot
from bj_env.toolkit import PolicyAgent, plays_in_batches

_MOST_TEST_ROUNDS = 100_000_000
_MOST_BATCHED_ROUNDS = 2_000_000
_TEST_TABLES = 4_096


def fresh_shoe_play(trained: TrainedFile) -> Evaluation:
    """The exact value of how it plays when the unseen cards are those of a full shoe."""
    agent = trained_agent(trained, trained.rules)
    if isinstance(agent, PolicyAgent):
        moves = agent.table_of_moves(solve(trained.rules).every_decision)
    elif agent.counts_cards:
        moves = best_by_slot(agent.strategy.weights @ ONE_DECK)
    else:
        moves = agent.strategy.moves
    return evaluate(Strategy(moves), trained.rules)


def measured_figures(trained: TrainedFile) -> dict[str, float | None]:
    """A learner that bets has no exact value, so it is tested on cards that it never saw."""
    agent, steps = trained_agent(trained, trained.rules), trained.settings["steps"]
    if not agent.counts_cards:
        return {}
    figures, rounds = {}, min(steps, _MOST_TEST_ROUNDS)
    if isinstance(agent, PolicyAgent):
        if trained.learner == "ppo":
            figures = _episode_returns(agent, trained, max(steps // 4_000_000, 1))
        if not plays_in_batches(agent, trained.rules):
            return figures
        rounds = min(steps, _MOST_BATCHED_ROUNDS)
    workers = 1 if isinstance(agent, PolicyAgent) else None
    result = simulate(agent, trained.rules, rounds=rounds, seed=trained.seed, workers=workers)
    figures |= {key: getattr(result, key) for key in ("rounds", "ev", "ev_se", "score", "score_se")}
    for key in ("ev", "score"):  # without luck, where that can be taken out
        figures[f"best_{key}"] = getattr(result.best, key)
        figures[f"best_{key}_margin"] = result.best.margins.get(key)
    return figures


def _episode_returns(
    agent: PolicyAgent, trained: TrainedFile, batches: int
) -> dict[str, float | None]:
    settings = dict(trained.observation)
    name = settings.pop("env")
    envs = gym.make_vec(
        f"Blackjack/{name.title()}-v0", _TEST_TABLES, rules=trained.rules, **settings
    )
    returns = np.zeros((min(batches, 25) if name == "shoe" else 1, _TEST_TABLES))
    for batch, totals in enumerate(returns):
        observations, info = envs.reset(seed=trained.seed % 2**64 + batch * _TEST_TABLES)
        is_running = np.ones(_TEST_TABLES, bool)
        while is_running.any():
            actions = agent.policy(observations, info["action_mask"])
            observations, rewards, ended, _, info = envs.step(actions)
            totals += is_running * rewards
            is_running &= ~ended
    return {
        "episodes": returns.size,
        "episode_return": float(returns.mean()),
        "episode_return_se": float(returns.std(ddof=1)) / math.sqrt(returns.size),
    }
