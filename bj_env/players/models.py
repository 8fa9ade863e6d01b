"""Anything with Stable-Baselines3's `predict`, as a policy."""

import inspect
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import AgentError, BlackjackError, InputError, OtherRulesWarning
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import HAND_FEATURES, without_stack
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Masks, Observer
from bj_env.players.policies import Interface, Policy
from bj_env.rules import Rules


def observer_of(model: Any, rules: Rules, given: dict[str, Any], name: str) -> Observer:
    """With the settings that the model was trained with, as far as it has a note of them."""
    settings = made_with(model)
    settings.pop("reward", None)
    settings |= settings.pop("pays", {})
    if "rules" in settings:
        settings["made_for"] = Rules(**settings.pop("rules"))
        if not settings.get("observe_rules"):
            warn_of_other_rules(name, settings["made_for"], rules)
    if given.get("env") == "classic":
        return observer_for(rules, "classic")
    if isinstance(getattr(model, "observation_space", None), spaces.Discrete):
        settings.setdefault("observation", "discrete")
    return observer_for(rules, **settings | given)


def warn_of_other_rules(name: str, trained_for: Rules, rules: Rules) -> None:
    if differences := trained_for.differences(rules):
        message = f"{name} was trained for other rules ({', '.join(differences)})."
        warnings.warn(message, OtherRulesWarning, stacklevel=4)


def normaliser_of(model: Any) -> Any:
    """The `VecNormalize` that it is attached to, if any."""
    return model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None


def refuse_without_its_wrappers(model: Any) -> None:
    """For a model with no env, whose file shows that it learnt from changed observations.

    SB3 saves the last batch that it saw, and under VecNormalize, also the batch as the env gave it.
    """
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray):
        was_changed = last.ndim == 2 and not np.isin(last[:, :HAND_FEATURES], (0, 1)).all()
    else:
        was_changed = getattr(model, "_last_original_obs", None) is not None
    if was_changed:
        raise InputError(
            "This model learnt behind a wrapper, such as VecNormalize. In Python, load it with "
            "that env, or give the env in place of the rules."
        )


def learnt_bankroll_without_chips(model: Any, observer: Observer) -> bool:
    """In files of version 1.1, Bankroll's discrete observation is Shoe's."""
    if observer.name != "bankroll" or not observer.is_discrete:
        return False
    of_shoe = observer_for(
        observer.rules, "shoe", observation="discrete", bets=[1], shows_cards=observer.shows_cards
    )
    return bool(getattr(model, "observation_space", None) == of_shoe.observation_space())


def check_spaces(model: Any, interface: Interface, name: str) -> None:
    space = getattr(model, "observation_space", None)
    if space is not None and not _are_alike(space, interface.observations):
        raise InputError(
            f"{name} observes {_briefly(space)}, but this env gives "
            f"{_briefly(interface.observations)}. "
            "Give the env that it learnt in, with its wrappers. For a command, name a "
            "module:object that holds as_agent(model, env)."
        )


def _briefly(space: Any) -> str:
    is_box = isinstance(space, spaces.Box)
    return (
        f"a Box of shape {space.shape}, from {space.low.min():g} to {space.high.max():g}"
        if is_box
        else str(space)
    )


class Predictor(Policy):
    """A model's greedy actions, or its probabilities. It gets the masks if it takes them."""

    def __init__(
        self, model: Any, *, probabilities: bool, normaliser: Any, sees_no_chips: bool
    ) -> None:
        self._model = model
        self._probabilities = probabilities
        self._normaliser = normaliser
        self._sees_no_chips = sees_no_chips
        self._state: Any = None

    @property
    def has_memory(self) -> bool:
        return self._state is not None

    def restart(self) -> None:
        self._state = None

    def batch(self, observations: Any, masks: Masks) -> NDArray[Any]:
        if self._sees_no_chips:
            observations = without_stack(observations)
        if self._normaliser is not None:
            observations = self._normaliser.normalize_obs(observations)
        try:
            answer = self._action_probabilities if self._probabilities else self._actions
            return answer(observations, masks)
        except BlackjackError:
            raise
        except Exception as error:  # it is the user's code that runs here
            raise AgentError(f"The model raised {type(error).__name__}: {error}") from error

    def _actions(self, observations: Any, masks: Masks) -> NDArray[Any]:
        is_start = np.full(len(masks), self._state is None)
        predict = self._model.predict
        given = _taken_by(
            predict, masks, state=self._state, episode_start=is_start, deterministic=True
        )
        actions, self._state = predict(observations, **given)
        return np.atleast_1d(actions)

    def _action_probabilities(self, observations: Any, masks: Masks) -> NDArray[Any]:
        """Of each action, as an SB3 model samples them."""
        if hasattr(self._model, "exploration_rate"):  # DQN explores among all actions, legal or not
            count = self._model.action_space.n
            greedy = np.eye(count)[self._actions(observations, masks)]
            return np.asarray(greedy + self._model.exploration_rate * (1 / count - greedy))
        policy = getattr(self._model, "policy", self._model)
        if not hasattr(policy, "get_distribution") or hasattr(policy, "lstm_actor"):
            raise InputError(
                "This model gives no probabilities by observation. Leave out probabilities=True."
            )
        policy.set_training_mode(False)
        tensor = policy.obs_to_tensor(observations)[0]
        found = policy.get_distribution(tensor, **_taken_by(policy.get_distribution, masks))
        return np.asarray(found.distribution.probs.detach().cpu().numpy())


def _taken_by(method: Any, masks: Masks, **offered: Any) -> dict[str, Any]:
    names = inspect.signature(method).parameters
    offered["action_masks"] = masks.astype(bool)
    has_any = any(each.kind is each.VAR_KEYWORD for each in names.values())
    return {k: v for k, v in offered.items() if k in names or (has_any and k == "deterministic")}


def _are_alike(space: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    if space.shape is None:
        return space == other
    return space.shape == other.shape and getattr(space, "n", 0) == getattr(other, "n", 0)
