"""What a Stable-Baselines3 model tells of the env that it learnt in."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_env.errors import InputError, OtherRulesWarning
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import HAND_FEATURES
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Observer
from bj_env.players.policy import Interface
from bj_env.players.wrappers import dealt_afresh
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
    differences = trained_for.differences(rules)
    if differences and rules != dealt_afresh(trained_for):  # as Round itself deals them
        message = f"{name} was trained for other rules ({', '.join(differences)})."
        warnings.warn(message, OtherRulesWarning, stacklevel=4)


def normaliser_of(model: Any) -> Any:
    """The `VecNormalize` that it is attached to, if any."""
    return model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None


def refuse_without_its_wrappers(model: Any) -> None:
    """For a model with no env, whose file does not show that it learnt from plain observations.

    SB3 saves the last batch that it saw, and under VecNormalize, also the batch as the env gave it.
    Loading it with an env drops the first, and DQN always keeps the second.
    """
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray):
        was_changed = last.ndim == 2 and not np.isin(last[:, :HAND_FEATURES], (0, 1)).all()
    else:
        was_changed = getattr(model, "_last_original_obs", None) is not None
    if was_changed:
        raise InputError(
            "This model may have learnt behind a wrapper, such as VecNormalize: its file does not "
            "rule that out. Give the env that it learnt in, in place of the rules. For a command, "
            "name a module:object that holds as_agent(model, env)."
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


def _are_alike(space: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    if space.shape is None:
        return space == other
    return space.shape == other.shape and getattr(space, "n", 0) == getattr(other, "n", 0)
