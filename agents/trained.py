"""Plays trained files, with NumPy alone."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.trained_file import Tensors, TrainedFile, read_trained
from bj_env.actions import MOVES, Action
from bj_env.cards import full_shoe
from bj_env.envs.observations import ONE_HOT
from bj_env.envs.tasks import TASKS, Masks, Task
from bj_env.errors import FileError, OtherRulesWarning
from bj_env.kernel.state import CHIP, SIGHT, Records
from bj_env.rules import Rules
from bj_env.simulation.jobs import DEEP_STACK
from bj_env.situations import BETTING, FALLBACK, MASKS, SITUATIONS, Moves
from bj_env.strategy import BY_WEIGHTS, COUNTS, VALUE_SLOT, VALUE_SLOTS, Strategy, best_moves
from bj_env.table import Agent, StrategyAgent, View
from bj_env.text.files import StrPath

Policy = Callable[[NDArray[Any], Masks], NDArray[Any]]  # batches of observations and masks


class BettingPolicy:
    """A policy over the observations of the Shoe or Bankroll env, as an Agent.

    At a table there is no limit of rounds, so it is always shown a full one. Where the stack is
    too deep to matter, it is shown the chips that its episodes start with.
    """

    counts_cards = True

    def __init__(self, policy: Policy, task: Task) -> None:
        self.policy, self.task = policy, task

    def act(self, view: View) -> Action:
        if self.task.episode["auto_play"][0]:
            return Action(self.task.auto_moves[view.situation])
        move = self._choose(view, view.situation, view.seats[view.seat].bet)
        is_legal = move < MOVES and MASKS[view.situation, move]
        return Action(move if is_legal else FALLBACK[view.situation])

    def bet(self, view: View) -> int:
        size = self.task.episode["bets"][0, max(self._choose(view, BETTING, 0) - MOVES, 0)]
        return int(min(size, view.chips))

    def fresh_shoe_moves(self) -> Moves:
        """How it plays the first round of a shoe."""
        if self.task.episode["auto_play"][0]:
            return self.task.auto_moves
        sights = self._sights(SITUATIONS)
        sights["situation"], sights["bet"] = np.arange(SITUATIONS), self.task.rules.min_bet
        return np.asarray(self._ask(sights), np.uint8)

    def _choose(self, view: View, situation: int, bet: int) -> int:
        sights = self._sights(1)
        sights["situation"], sights["bet"], sights["unseen"] = situation, bet, view.unseen
        if view.chips < DEEP_STACK / 2:
            sights["chips"] = round(view.chips * CHIP)
        return int(self._ask(sights)[0])

    def _sights(self, count: int) -> Records:
        sights = np.zeros(count, SIGHT)
        sights["unseen"] = full_shoe(self.task.rules.decks)
        sights["chips"] = self.task.episode["start_chips"]
        sights["rounds_left"] = self.task.episode["round_limit"]
        return sights

    def _ask(self, sights: Records) -> NDArray[Any]:
        return self.policy(self.task.observe(sights), self.task.masks(sights))


def load_trained(path: StrPath, rules: Rules, name: str) -> Agent:
    trained = read_trained(path)
    try:
        agent = trained_agent(trained, rules)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FileError(f"{path} does not fit its learner or these rules: {error}") from error
    warn_of_other_rules(name, trained.rules, rules)
    return agent


def warn_of_other_rules(name: str, trained_for: Rules, rules: Rules) -> None:
    if differences := trained_for.differences(rules):
        message = f"{name} was trained for other rules ({', '.join(differences)})."
        warnings.warn(message, OtherRulesWarning, stacklevel=4)


def trained_agent(trained: TrainedFile, rules: Rules) -> StrategyAgent | BettingPolicy:
    tensors = trained.tensors
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("some of its numbers are not finite")
    if trained.learner in ("tabular", "counter"):
        return StrategyAgent(linear_strategy(tensors))
    if trained.learner not in ("ppo", "dqn"):
        raise ValueError(f"the learner '{trained.learner}' is unknown")
    settings = dict(trained.observation)
    env = settings.pop("env")
    if env == "round":
        return StrategyAgent(Strategy(best_moves(_forward(tensors, ONE_HOT[:SITUATIONS]))))
    agent = BettingPolicy(partial(_best_actions, tensors), TASKS[env](rules, **settings))
    agent.fresh_shoe_moves()  # fails now if the network does not fit the env
    return agent


def linear_strategy(tensors: Tensors) -> Strategy:
    """From a value for each slot, or from weights for the unseen cards and a count to bet by."""
    if "values" in tensors:
        return Strategy(best_moves(tensors["values"].reshape(VALUE_SLOTS)[VALUE_SLOT]))
    return Strategy(
        np.full(SITUATIONS, BY_WEIGHTS, np.uint8),
        weights=np.array(tensors["weights"].reshape(VALUE_SLOTS, 10), np.float64),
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
