"""The layers of an env, ours or Blackjack-v1, and a copy of them all to grade on."""

import copy
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text.blackjack import BlackjackEnv

from bj_env.errors import InputError
from bj_env.observations.choosing import observer_with
from bj_env.observations.observers import Observer
from bj_env.observations.settings import fields_of, settings_of
from bj_env.players.taping import forgiving_copy
from bj_env.rules import Rules

# These only watch. They may hold files or windows, which a copy must not touch.
_WATCHERS = {
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "Monitor", "VecMonitor"),
    *("RecordVideo", "VecVideoRecorder", "HumanRendering", "RenderCollection", "DataCollector"),
}
_RUNNING_STATISTICS = {"obs_rms", "ret_rms", "return_rms"}
_SWITCHES_OF_STATISTICS = {"_update_running_mean", "training"}

# While users' code is asked in a grade: the serial numbers of the envs that stand still meanwhile.
ORIGINALS: ContextVar[frozenset[int]] = ContextVar("ORIGINALS", default=frozenset())


def is_env(value: object) -> bool:
    return hasattr(value, "observation_space") and hasattr(value, "step")


def is_vector(env: Any) -> bool:
    return isinstance(env, gym.vector.VectorEnv) or is_sb3(env)


def is_sb3(env: Any) -> bool:
    return hasattr(env, "env_method")


def innermost(env: Any) -> list[Any]:
    """The envs that deal the cards. There are none if they are not ours, or in other processes."""
    return list(filter(_deals, layers(env)))


def layers(env: Any) -> Iterator[Any]:
    """The innermost first."""
    for inner in _inside(env):
        yield from layers(inner)
    yield env


def changing_layers(env: Any) -> list[Any]:
    """Those that may change what a policy meets, or what its actions do."""
    return [layer for layer in layers(env) if _may_change(layer)]


def serial_numbers(env: Any) -> frozenset[int]:
    return frozenset(each._serial for each in innermost(env) if not isinstance(each, BlackjackEnv))


def observer_of_env(env: Any) -> Observer:
    """That of its innermost envs, which must all play one game."""
    dealers = innermost(env)
    if not dealers:
        raise InputError(
            f"{type(env).__name__} holds neither Blackjack-v1 nor one of our envs in this process, "
            "so it cannot be copied. Give one that does, such as a DummyVecEnv of the same envs."
        )
    observer, *others = map(_observer_of, dealers)
    game = observer.rules, observer.settings.seen
    if any((each.rules, each.settings.seen) != game for each in others):
        raise InputError("This env's tables play different games. Grade on one at a time.")
    return observer


def dealt_afresh(rules: Rules) -> Rules:
    """As the Round env deals them."""
    return rules.replace(penetration=0, burn_cards=0, shuffle="random")


def game_of(observer: Observer) -> Rules:
    """As its env deals it."""
    return dealt_afresh(observer.rules) if observer.name == "round" else observer.rules


def settings_to_play(observer: Observer) -> dict[str, Any]:
    """For `gym.make`: those of an env like this one, less all that a grade has no use for."""
    settings = {name: getattr(observer.settings, name) for name in fields_of(observer.name)}
    for unwanted in ("answer_key", "strict", "exploring_starts", "reveal_unseen"):
        settings.pop(unwanted, None)
    if observer.name in ("round", "shoe") and not observer.is_markov:
        settings["reward"] = "chips"
    return settings if observer.name == "classic" else settings | {"rules": observer.rules}


def env_id_of(observer: Observer) -> str:
    return f"Blackjack/{observer.name.title()}-v0"


def copy_to_grade(env: Any) -> Any:
    """Without its watchers, with its statistics frozen, and with Classic for Blackjack-v1."""
    copies: dict[int, Any] = {}
    try:
        for layer in layers(env):
            copies[id(layer)] = _copy_of_layer(layer, copies)
    except Exception as error:  # copying fails in as many ways as there are objects
        raise InputError(
            f"This env cannot be copied ({type(error).__name__}: {error}), and a grade never plays "
            "on your own. Give one without the wrapper that holds a file, a lock or the like."
        ) from error
    return copies[id(env)]


def _copy_of_layer(layer: Any, copies: dict[int, Any]) -> Any:
    if isinstance(layer, BlackjackEnv):
        layer = gym.make("Blackjack/Classic-v0", sab=layer.sab, natural=layer.natural).unwrapped
    if _deals(layer):
        return forgiving_copy(layer)
    if _is_wrapper(layer) and not _may_change(layer):
        return copies[id(_inside(layer)[0])]
    # Not by its own way of being pickled, which for VecNormalize drops the env.
    twin = copies[id(layer)] = object.__new__(type(layer))
    own = dict(vars(layer))
    members = own.pop("class_attributes", None)  # of an SB3 wrapper's class
    vars(twin).update(copy.deepcopy(own, copies), class_attributes=members)
    if own.keys() & _RUNNING_STATISTICS:
        vars(twin).update(dict.fromkeys(own.keys() & _SWITCHES_OF_STATISTICS, False))
    return twin


def _deals(env: Any) -> bool:
    return isinstance(env, BlackjackEnv) or "_observer" in vars(env)


def _inside(env: Any) -> list[Any]:
    if _deals(env):
        return []
    held = vars(env)
    inner: Any = next((held[key] for key in ("env", "venv", "envs", "_tables") if key in held), [])
    return inner if isinstance(inner, list) else [inner]


def _is_wrapper(layer: Any) -> bool:
    return not _deals(layer) and not {"env", "venv"}.isdisjoint(vars(layer))


def _may_change(layer: Any) -> bool:
    if isinstance(layer, BlackjackEnv):
        return False
    if _deals(layer):
        is_a_subclass = not type(layer).__module__.startswith("bj_env.")
        return is_a_subclass or bool(layer._task.episode["step_limit"][0])
    is_a_librarys = type(layer).__module__.startswith(
        ("gymnasium.", "stable_baselines3.", "minari.")
    )
    return _is_wrapper(layer) and not (is_a_librarys and type(layer).__name__ in _WATCHERS)


def _observer_of(env: Any) -> Observer:
    if isinstance(env, BlackjackEnv):
        settings = settings_of("classic", {"sab": env.sab, "natural": env.natural})
        return observer_with(settings.classic_rules, settings, shows_cards=False)
    own: Observer = env._observer
    if len(env._task.games) == 1:
        return own
    if len(set(env._envs["episode"]["game"].tolist())) > 1:
        raise InputError("This env's tables play different games. Grade on one at a time.")
    return observer_with(env.rules, own.settings, own.shows_cards)
