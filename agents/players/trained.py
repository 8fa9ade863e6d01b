"""Plays trained files, with NumPy alone."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.files.trained import Tensors, TrainedFile, read_trained
from agents.players.recurrent import RecurrentBettor
from bj_env.decisions import DECISIONS
from bj_env.errors import FileError
from bj_env.rules import Rules
from bj_env.situations import SITUATIONS
from bj_env.strategy import BY_WEIGHTS, COUNTS, VALUE_SLOTS, Strategy, best_by_slot
from bj_env.table import Agent, StrategyAgent
from bj_env.text.files import StrPath
from bj_env.toolkit import Masks, PolicyAgent, observer_for, policy_agent, warn_of_other_rules


def load_trained(path: StrPath, rules: Rules, name: str) -> Agent:
    trained = read_trained(path)
    try:
        agent = trained_agent(trained, rules)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FileError(f"{path} does not fit its learner or these rules: {error}") from error
    warn_of_other_rules(name, trained.rules, rules)
    agent.learnt_luck_free = trained.settings.get("reward") == "luck-free"
    return agent


def trained_agent(trained: TrainedFile, rules: Rules) -> StrategyAgent | PolicyAgent:
    tensors = trained.tensors
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("some of its numbers are not finite")
    if trained.learner in ("tabular", "counter"):
        return StrategyAgent(linear_strategy(tensors))
    if trained.learner == "recurrent":
        observer = observer_for(rules, made_for=trained.rules, **trained.observation)
        bettor = policy_agent(RecurrentBettor(tensors), observer)
        bettor.ask(observer.at_the_start())  # fails if the network does not fit the env
        return bettor
    if trained.learner not in ("ppo", "dqn"):
        raise ValueError(f"the learner '{trained.learner}' is unknown")
    agent = policy_agent(
        partial(_best_actions, tensors),
        observer_for(rules, made_for=trained.rules, **trained.observation),
    )
    moves = agent.table_of_moves(np.arange(DECISIONS))  # fails if the network does not fit the env
    return agent if agent.counts_cards else StrategyAgent(Strategy(moves))


def linear_strategy(tensors: Tensors) -> Strategy:
    """From a value for each slot, or from weights for the unseen cards and a count to bet by."""
    if "values" in tensors:
        return Strategy(best_by_slot(tensors["values"]))
    return Strategy(
        np.full(tensors["weights"].size // (10 * VALUE_SLOTS) * SITUATIONS, BY_WEIGHTS, np.uint8),
        weights=np.array(tensors["weights"].reshape(-1, 10), np.float64),
        tags=np.array(tensors["tags"].reshape(10), np.float64),
        bets=np.array(tensors["bets"].reshape(len(COUNTS)).clip(0, 10_000), np.int64),
        keeps_count=True,
    )


def _best_actions(tensors: Tensors, observations: NDArray[Any], masks: Masks) -> NDArray[Any]:
    return np.asarray(np.where(masks, _forward(tensors, observations), -np.inf).argmax(axis=1))


def _forward(tensors: Tensors, features: NDArray[Any]) -> NDArray[Any]:
    """Linear layers with ReLU between them."""
    layers = sum(name.startswith("layer") for name in tensors) // 2
    for layer in range(layers):
        features = np.maximum(features, 0) if layer else features
        features = features @ tensors[f"layer{layer}.weight"].T + tensors[f"layer{layer}.bias"]
    return features
