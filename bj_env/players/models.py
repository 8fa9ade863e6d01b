"""Torch modules, and anything with Stable-Baselines3's `predict`, as policies."""

import inspect
import sys
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import InputError, OtherRulesWarning
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import HAND_FEATURES, IS_BETTING, SPLIT_HAND, UP_CARD, without_stack
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Masks, Observer
from bj_env.players.policies import Policy, best_legal
from bj_env.players.wrappers import kind_of_env, observer_of_env
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES


def observer_of(model: Any, rules: Rules, given: dict[str, Any], name: str) -> Observer:
    """With the settings, and behind the wrappers, that the model was trained with."""
    settings = made_with(model)
    space = getattr(model, "observation_space", None)
    settings.pop("reward", None)
    if "rules" in settings:
        settings["made_for"] = Rules(**settings.pop("rules"))
        if not settings.get("observe_rules"):
            warn_of_other_rules(name, settings["made_for"], rules)
    own_env = getattr(model, "env", None)
    if not given and kind_of_env(own_env):
        return observer_of_env(own_env, rules, any_reward=True)
    if given.get("env") == "classic":
        return observer_for(rules, "classic")
    if isinstance(space, spaces.Discrete):
        settings["observation"] = "discrete"
    return observer_for(rules, **settings | given)


def model_policy(model: Any, observer: Observer, probabilities: bool, name: str) -> Policy:
    space = getattr(model, "observation_space", None)
    sees_no_chips = _learnt_bankroll_without_chips(space, observer)
    is_alike = space is None or _are_alike(space, observer.observation_space())
    if not (is_alike or sees_no_chips):
        raise InputError(
            f"{name} observes {space}, but Blackjack/{observer.name.title()}-v0 gives "
            f"{observer.observation_space()} under these rules. Give the env that it learnt in."
        )
    predictor = Predictor(model, observer, sees_no_chips=sees_no_chips)
    return predictor.action_probabilities if probabilities else predictor


def _learnt_bankroll_without_chips(space: Any, observer: Observer) -> bool:
    """In files of version 1.1, Bankroll's discrete observation is Shoe's."""
    if observer.name != "bankroll" or not observer.is_discrete or observer.is_wrapped:
        return False
    of_shoe = observer_for(
        observer.rules, "shoe", observation="discrete", bets=[1], shows_cards=observer.shows_cards
    )
    return bool(space == of_shoe.observation_space())


def is_torch_module(player: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(player, torch.nn.Module)


def is_network(player: Any) -> bool:
    """Whether it is a torch module with a `forward` of its own."""
    return (
        is_torch_module(player)
        and type(player).forward is not sys.modules["torch"].nn.Module.forward
    )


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

    def __init__(self, model: Any, observer: Observer, *, sees_no_chips: bool) -> None:
        self._model = model
        self._may_remember = bool(observer.bet_sizes)
        self._sees_no_chips = sees_no_chips
        self.state: Any = None
        self._normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
        if observer.is_wrapped and observer.wrappers.normalises:
            self._normaliser = None
        elif not (observer.is_wrapped or self._normaliser) and _learnt_from_others(model):
            raise InputError(
                "This model learnt from observations that a wrapper, such as VecNormalize, had "
                "changed. In Python, load it with that env, or give the env in place of the rules."
            )

    def forget(self) -> None:
        self.state = None

    def __call__(self, observations: Any, masks: Masks) -> NDArray[Any]:
        is_start = np.full(len(masks), self.state is None)
        given = _taken_by(
            self._model.predict,
            masks,
            state=self.state,
            episode_start=is_start,
            deterministic=True,
        )
        actions, self.state = self._model.predict(self._as_in_training(observations), **given)
        if self.state is not None and not self._may_remember:
            raise InputError(
                "This model has a memory, so it is no fixed table. Train it on Blackjack/Shoe-v0, "
                "where its memory is carried through each shoe, and give it to evaluate_shoe."
            )
        return np.ravel(actions)

    def action_probabilities(self, observations: Any, masks: Masks) -> NDArray[Any]:
        """Of each action, as an SB3 model samples them."""
        if hasattr(self._model, "exploration_rate"):  # DQN explores among all actions, legal or not
            greedy = np.eye(masks.shape[1])[self(observations, masks)]
            return np.asarray(greedy + self._model.exploration_rate * (1 / masks.shape[1] - greedy))
        policy = getattr(self._model, "policy", self._model)
        if not hasattr(policy, "get_distribution") or hasattr(policy, "lstm_actor"):
            raise InputError(
                "This model gives no probabilities by observation. Leave out probabilities=True."
            )
        policy.set_training_mode(False)
        tensor = policy.obs_to_tensor(self._as_in_training(observations))[0]
        found = policy.get_distribution(tensor, **_taken_by(policy.get_distribution, masks))
        return np.asarray(found.distribution.probs.detach().cpu().numpy())

    def _as_in_training(self, observations: Any) -> Any:
        if self._sees_no_chips:
            observations = without_stack(observations)
        return self._normaliser.normalize_obs(observations) if self._normaliser else observations


def _taken_by(method: Any, masks: Masks, **offered: Any) -> dict[str, Any]:
    names = inspect.signature(method).parameters
    offered["action_masks"] = masks.astype(bool)
    has_any = any(each.kind is each.VAR_KEYWORD for each in names.values())
    return {k: v for k, v in offered.items() if k in names or (has_any and k == "deterministic")}


def _learnt_from_others(model: Any) -> bool:
    """SB3 saves the last batch that a model saw, in which our hand's features are all 0 or 1."""
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray):
        return last.ndim == 2 and not np.isin(last[:, :HAND_FEATURES], (0, 1)).all()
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
        return getattr(model, "_last_original_obs", None) is not None  # kept under VecNormalize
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
    if space.shape is None:
        return space == other
    return space.shape == other.shape and getattr(space, "n", 0) == getattr(other, "n", 0)
