"""Anything with Stable-Baselines3's `predict`, as an agent."""

import inspect
import warnings
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.decisions import Numbers
from bj_env.errors import InputError, OtherRulesWarning
from bj_env.observations.layout import HAND_FEATURES
from bj_env.observations.observers import made_with, observer_for
from bj_env.rules import Rules
from bj_env.situations import (
    DOUBLING,
    IN_SPLIT,
    NO_HIT,
    OFFER,
    ROW,
    ROW_UNPAIRED,
    SITUATIONS,
    UP,
    situation_number,
)
from bj_env.solver import solve
from bj_env.strategy import Strategy
from bj_env.table.agent import Agent
from bj_env.table.policies import policy_agent
from bj_env.table.strategy_agent import StrategyAgent


def model_agent(model: Any, rules: Rules, observation: str | None, name: str) -> Agent:
    """It plays with the settings that it was trained with. One of the Round env becomes a table."""
    settings, space = made_with(model), getattr(model, "observation_space", None)
    if "rules" in settings:
        settings["made_for"] = Rules(**settings.pop("rules"))
        warn_of_other_rules(name, settings["made_for"], rules)
    if observation is not None:
        settings["observation"] = observation
    elif isinstance(space, spaces.Discrete):
        settings["observation"] = "discrete"
    observer = observer_for(rules, **settings)
    if space is not None and not _are_alike(space, observer.observation_space()):
        raise InputError(
            f"{name} observes {space}, but Blackjack/{observer.name.title()}-v0 gives "
            f"{observer.observation_space()} under these rules. Train it on one of our envs."
        )
    agent = policy_agent(partial(predict, model), observer)
    if observer.name != "round":
        return agent
    return StrategyAgent(
        Strategy(agent.table_of_moves(_with_short_stacks(solve(rules).every_decision)))
    )


def warn_of_other_rules(name: str, trained_for: Rules, rules: Rules) -> None:
    if differences := trained_for.differences(rules):
        message = f"{name} was trained for other rules ({', '.join(differences)})."
        warnings.warn(message, OtherRulesWarning, stacklevel=4)


def predict(model: Any, observations: NDArray[Any], masks: NDArray[np.int8]) -> NDArray[Any]:
    """A batch of greedy actions from an SB3 model, masked and normalised as in its training."""
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normaliser is not None:
        observations = normaliser.normalize_obs(observations)
    elif _learnt_from_normalised(model):
        raise InputError(
            "This model learnt from normalised observations, and is loaded without its "
            "VecNormalize. In Python, load it with env=VecNormalize.load(...)."
        )
    takes_masks = "action_masks" in inspect.signature(model.predict).parameters
    masking = {"action_masks": masks.astype(bool)} if takes_masks else {}
    return np.ravel(model.predict(observations, deterministic=True, **masking)[0])


def _learnt_from_normalised(model: Any) -> bool:
    """SB3 saves the last batch that a model saw. The hand's own features are never negative."""
    last = getattr(model, "_last_obs", None)
    is_batch = isinstance(last, np.ndarray) and last.ndim == 2
    return is_batch and bool((np.asarray(last)[:, :HAND_FEATURES] < 0).any())


def _are_alike(space: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    return space.shape == other.shape and getattr(space, "n", 0) == getattr(other, "n", 0)


def _with_short_stacks(entries: Numbers) -> Numbers:
    """These, and the same hands for a player who can neither double nor split."""
    each = entries % SITUATIONS
    offers = np.where(OFFER[each] < NO_HIT, OFFER[each] & ~DOUBLING, OFFER[each])
    short = situation_number(ROW_UNPAIRED[ROW[each]], UP[each], IN_SPLIT[each], offers)
    return np.asarray(np.union1d(entries, entries - each + short))
