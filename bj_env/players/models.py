"""Torch modules, and anything with Stable-Baselines3's `predict`, as policies."""

import inspect
import sys
import warnings
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import InputError, OtherRulesWarning
from bj_env.observations.layout import HAND_FEATURES, IS_BETTING, SPLIT_HAND, UP_CARD
from bj_env.observations.notes import made_with
from bj_env.observations.observers import (
    Masks,
    Observer,
    ShoeObserver,
    observer_for,
)
from bj_env.players.policies import (
    BettingPolicyAgent,
    Policy,
    PolicyAgent,
    best_legal,
    policy_agent,
)
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import (
    DOUBLING,
    IN_SPLIT,
    NO_HIT,
    OFFER,
    ROW,
    ROW_UNPAIRED,
    SITUATIONS,
    UP,
    Numbers,
    situation_number,
)
from bj_env.solver import solve
from bj_env.strategy.tables import Strategy
from bj_env.table.agent import Agent
from bj_env.table.strategy_agent import StrategyAgent


def observer_of(model: Any, rules: Rules, observation: str | None, name: str) -> Observer:
    """With the settings that the model was trained with."""
    settings, space = made_with(model), getattr(model, "observation_space", None)
    settings.pop("reward", None)
    if "rules" in settings:
        settings["made_for"] = Rules(**settings.pop("rules"))
        if not settings.get("observe_rules"):
            warn_of_other_rules(name, settings["made_for"], rules)
    if observation == "classic":
        return observer_for(rules, "classic")
    if observation is not None:
        settings["observation"] = observation
    elif isinstance(space, spaces.Discrete):
        settings["observation"] = "discrete"
    return observer_for(rules, **settings)


def model_agent(model: Any, observer: Observer, probabilities: bool, name: str) -> Agent:
    """One that always gives the same answer to a hand becomes a table."""
    space = getattr(model, "observation_space", None)
    if space is not None and not _are_alike(space, observer.observation_space()):
        raise InputError(
            f"{name} observes {space}, but Blackjack/{observer.name.title()}-v0 gives "
            f"{observer.observation_space()} under these rules. Train it on one of our envs."
        )
    policy: Policy = Predictor(model, may_remember=isinstance(observer, ShoeObserver))
    if probabilities:
        policy = partial(predicted_chances, model)
    agent = policy_agent(policy, observer, probabilities)
    if isinstance(agent, BettingPolicyAgent) and observer.is_discrete:
        agent.batch_size = 1  # SB3 widens each of these observations to a huge one-hot row
    made = agent if agent.counts_cards or probabilities else as_table(agent)
    made.learnt_luck_free = made_with(model).get("reward") == "luck-free"
    return made


def as_table(agent: PolicyAgent) -> StrategyAgent:
    decisions = _with_short_stacks(solve(agent.observer.rules).every_decision)
    return StrategyAgent(Strategy(agent.table_of_moves(decisions)))


def is_torch_module(player: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(player, torch.nn.Module)


def module_outputs(module: Any, probabilities: bool, observations: Any, masks: Masks) -> Any:
    """A torch module gives action values, logits or probabilities, or a distribution of actions."""
    import torch

    batch = np.stack(observations, 1) if isinstance(observations, tuple) else observations
    weights = next(module.parameters(), torch.zeros(()))
    given = torch.as_tensor(batch, device=weights.device)
    if not any(isinstance(part, torch.nn.Embedding) for part in module.modules()):
        given = given.to(weights.dtype).reshape(len(masks), -1)
    modes = {part: part.training for part in module.modules()}
    try:
        with torch.no_grad():
            output = module.eval()(given)
    except RuntimeError as error:
        raise InputError(
            f"The module failed on observations of shape {tuple(given.shape)}: {error}"
        ) from error
    finally:
        for part, was_training in modes.items():
            part.training = was_training
    output = output[0] if isinstance(output, tuple) else output
    scores = getattr(output, "probs", output).cpu().numpy()
    return scores if probabilities or scores.ndim == 1 else best_legal(scores, masks)


def warn_of_other_rules(name: str, trained_for: Rules, rules: Rules) -> None:
    if differences := trained_for.differences(rules):
        message = f"{name} was trained for other rules ({', '.join(differences)})."
        warnings.warn(message, OtherRulesWarning, stacklevel=4)


class Predictor:
    """An SB3 model's greedy actions, masked and normalised as in its training, with its memory."""

    def __init__(self, model: Any, *, may_remember: bool = False) -> None:
        self._model, self._may_remember = model, may_remember
        self._state: Any = None
        self._arguments = set(inspect.signature(model.predict).parameters)

    def forget(self) -> None:
        self._state = None

    def __call__(self, observations: Any, masks: Masks) -> NDArray[Any]:
        offered = {
            "action_masks": masks.astype(bool),
            "state": self._state,
            "episode_start": np.full(len(masks), self._state is None),
        }
        given = {name: value for name, value in offered.items() if name in self._arguments}
        observations = _normalised(self._model, observations)
        actions, self._state = self._model.predict(observations, deterministic=True, **given)
        if self._state is not None and not self._may_remember:
            raise InputError(
                "This model has a memory, so it is no fixed table. Train it on Blackjack/Shoe-v0, "
                "where its memory is carried through each shoe, and give it to evaluate_shoe."
            )
        return np.ravel(actions)


def predicted_chances(model: Any, observations: Any, masks: Masks) -> NDArray[Any]:
    """The chance of each action, as an SB3 model samples them."""
    if hasattr(model, "exploration_rate"):  # DQN explores among all actions, legal or not
        greedy = np.eye(masks.shape[1])[Predictor(model)(observations, masks)]
        return np.asarray(greedy + model.exploration_rate * (1 / masks.shape[1] - greedy))
    policy = getattr(model, "policy", model)
    if not hasattr(policy, "get_distribution") or hasattr(policy, "lstm_actor"):
        raise InputError(
            "This model gives no probabilities by observation alone. Leave out probabilities=True."
        )
    policy.set_training_mode(False)
    tensor = policy.obs_to_tensor(_normalised(model, observations))[0]
    found = policy.get_distribution(tensor, **_masking(policy.get_distribution, masks))
    return np.asarray(found.distribution.probs.detach().cpu().numpy())


def _masking(method: Any, masks: Masks) -> dict[str, Any]:
    takes_masks = "action_masks" in inspect.signature(method).parameters
    return {"action_masks": masks.astype(bool)} if takes_masks else {}


def _normalised(model: Any, observations: Any) -> Any:
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normaliser is not None:
        return normaliser.normalize_obs(observations)
    if _learnt_from_normalised(model):
        raise InputError(
            "This model learnt from normalised observations, and is loaded without its "
            "VecNormalize. In Python, load it with env=VecNormalize.load(...)."
        )
    return observations


def _learnt_from_normalised(model: Any) -> bool:
    """SB3 saves the last batch that a model saw. The hand's own features are never negative."""
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray):
        return last.ndim == 2 and bool((last[:, :HAND_FEATURES] < 0).any())
    return _gradients_are_of_normalised(model)


def _gradients_are_of_normalised(model: Any) -> bool:
    """A model that was loaded and saved again has lost that batch, but still has Adam's means.

    In our observations the up card's features, with "a bet is due", add up to 1. So in a first
    layer their weights' gradients add up to the bias's, unless the observations were changed.
    """
    policy = getattr(model, "policy", None)
    moments = getattr(getattr(policy, "optimizer", None), "state", None)
    extractor = getattr(getattr(policy, "features_extractor_class", None), "__name__", "")
    if policy is None or not moments or extractor != "FlattenExtractor":
        return False
    layer = next((part for part in policy.modules() if hasattr(part, "in_features")), None)
    if layer is None or model.observation_space.shape != (layer.in_features,):
        return False
    if layer.in_features < HAND_FEATURES or "exp_avg" not in moments.get(layer.bias, ()):
        return False
    weights, bias = (moments[each]["exp_avg"].cpu().numpy() for each in (layer.weight, layer.bias))
    parts = weights[:, UP_CARD:SPLIT_HAND].sum(axis=1)
    if model.action_space.n > MOVES:
        parts += weights[:, IS_BETTING]
    return bool(np.abs(parts - bias).sum() > 0.01 * np.abs(bias).sum())


def _are_alike(space: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    return space.shape == other.shape and getattr(space, "n", 0) == getattr(other, "n", 0)


def _with_short_stacks(entries: Numbers) -> Numbers:
    """These, and the same hands for a player who can neither double nor split."""
    each = entries % SITUATIONS
    offers = np.where(OFFER[each] < NO_HIT, OFFER[each] & ~DOUBLING, OFFER[each])
    short = situation_number(ROW_UNPAIRED[ROW[each]], UP[each], IN_SPLIT[each], offers)
    return np.asarray(np.union1d(entries, entries - each + short))
