"""Trained files, and the players that they hold. docs/formats.md describes them."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import safetensors.numpy

from bj_agents.trained_policies import (
    GruPolicy,
    LeastSquaresPolicy,
    Tensors,
    best_actions,
    bets_by_stack,
)
from bj_env import limits
from bj_env.errors import AgentError, FileError
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import STACK_LEVELS
from bj_env.observations.observers import Observer
from bj_env.players.models import warn_of_other_rules
from bj_env.players.player import ResolvedPlayer, of_strategy
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.policy_players import agent_of, of_policy_agent
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import DECISIONS, STATES, Moves, made_legal
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import BY_WEIGHTS, COUNTS, VALUE_SLOTS, Strategy, best_by_slot
from bj_env.text.files import StrPath, read_bytes, write_atomically
from bj_env.text.settings import check_version

VERSION = 2
_METADATA_KEY = "bj_env"


@dataclass(frozen=True, kw_only=True)
class TrainedFile:
    learner: str
    rules: Rules
    observation: dict[str, Any]  # the env's name, and its settings
    settings: dict[str, Any]
    seed: int
    command: str
    curve: list[list[float]]  # [steps, exact regret from a fresh shoe]
    tensors: Tensors

    def write(self, path: StrPath, *, overwrite: bool) -> None:
        tensors = {name: np.array(tensor, order="C") for name, tensor in self.tensors.items()}
        about = {key: value for key, value in vars(self).items() if key != "tensors"}
        about = {"version": VERSION, **about, "rules": self.rules.as_dict()}
        metadata = json.dumps(about | {"sha256": _digest(about, tensors)})
        content = safetensors.numpy.save(tensors, {_METADATA_KEY: metadata})
        write_atomically(path, content, overwrite=overwrite)


def looks_trained(start: bytes) -> bool:
    """Whether a file that starts with these bytes is safetensors: a length, then JSON."""
    return start[4:9] == b"\0\0\0\0{"


def read_trained(path: StrPath) -> TrainedFile:
    content = read_bytes(path, limits.TRAINED_BYTES)
    try:
        tensors = safetensors.numpy.load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        metadata = header.get("__metadata__") or {}
        if _METADATA_KEY not in metadata:
            raise FileError(f"{path} is safetensors, but `bj train` did not make it.")
        about = json.loads(metadata[_METADATA_KEY])
        check_version(about["version"], VERSION, path)
        if about.pop("sha256") != _digest(about, tensors):
            raise ValueError("its checksum is wrong")
        del about["version"]
        return TrainedFile(**about | {"rules": Rules(**about["rules"]), "tensors": tensors})
    except FileError:
        raise
    except Exception as error:  # damage can surface as any error, in the library or in the JSON
        raise FileError(f"{path} is damaged ({error}). Copy it or train it again.") from error


def _digest(about: dict[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()


def load_trained(path: StrPath, named: Rules | None, name: str) -> ResolvedPlayer:
    """Without rules, a player of the Bankroll env keeps its own, and any other plays `six-deck`."""
    trained = read_trained(path)
    has_own_game = named is None and trained.observation.get("env") == "bankroll"
    rules = trained.rules if has_own_game else named or Rules()
    try:
        player = trained_player(trained, rules)
    except (
        AgentError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise FileError(f"{path} does not fit its learner or these rules: {error}") from error
    warn_of_other_rules(name, trained.rules, rules)
    is_luck_free = trained.settings.get("reward") == "luck-free"
    return dataclasses.replace(player, learnt_luck_free=is_luck_free, has_own_game=has_own_game)


def observer_as_trained(trained: TrainedFile, rules: Rules) -> Observer:
    """In Bankroll, with the reward and the goal by which it was trained."""
    settings = dict(trained.observation)
    if settings.get("env") == "bankroll":
        settings["reward"] = trained.settings.get("reward", "chips")
    return observer_for(rules, made_for=trained.rules, **settings)


def trained_player(trained: TrainedFile, rules: Rules) -> ResolvedPlayer:
    tensors = trained.tensors
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("some of its numbers are not finite")
    if trained.learner in ("tabular", "counter") and "bet_by_stack" not in tensors:
        return of_strategy(linear_strategy(tensors), rules)
    observer = observer_as_trained(trained, rules)
    agent = agent_of(_policy_of(trained, observer), observer)
    if observer.bet_sizes:
        agent.ask(observer.at_the_start())  # fails if the network does not fit the env
        agent.policy.reset()
        return of_policy_agent(agent, rules)
    # Our networks go by the hand alone, so unlike a user's policy they need no trial in an env.
    return of_strategy(Strategy(first_round_moves(agent)), rules)


def first_round_moves(agent: PolicyAgent) -> Moves:
    """A learner's move in each decision, when the shoe is full."""
    observer = agent.observer
    if observer.settings.auto_play:
        return basic_moves(observer.rules)
    entries = np.arange(DECISIONS if observer.shows_cards else STATES)
    return made_legal(agent.ask(observer.at_the_start(entries)))


def _policy_of(trained: TrainedFile, observer: Observer) -> Callable[..., Any]:
    tensors = trained.tensors
    if "bet_by_stack" in tensors:
        actions = np.arange(MOVES, observer.action_count)
        bets = actions[tensors["bet_by_stack"].reshape(STACK_LEVELS)]
        return partial(bets_by_stack, bets)
    if trained.learner == "recurrent":
        return GruPolicy(tensors, trained.settings.get("memory", True))
    if trained.learner == "least-squares":
        return LeastSquaresPolicy(tensors, full_shoe(observer.rules.decks))
    if trained.learner not in ("ppo", "dqn"):
        raise ValueError(f"the learner '{trained.learner}' is unknown")
    return partial(best_actions, tensors)


def linear_strategy(tensors: Tensors) -> Strategy:
    """From a value for each slot, or from weights for the unseen cards and a count to bet by."""
    if "values" in tensors:
        return Strategy(best_by_slot(tensors["values"]))
    return Strategy(
        np.full(tensors["weights"].size // (10 * VALUE_SLOTS) * STATES, BY_WEIGHTS, np.uint8),
        weights=np.array(tensors["weights"].reshape(-1, 10), np.float64),
        tags=np.array(tensors["tags"].reshape(10), np.float64),
        bets=np.array(tensors["bets"].reshape(len(COUNTS)).clip(0, 10_000), np.float64),
        keeps_count=True,
    )
