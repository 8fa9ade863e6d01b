"""Which env a policy plays in, where the caller has given only rules, or nothing."""

from typing import Any, NamedTuple

from bj_env.errors import InputError
from bj_env.observations.choosing import observer_for, observer_with
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Observer
from bj_env.players import models
from bj_env.players.adapters import is_torch_module
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.players.wrappers import changing_layers, game_of, innermost, is_env, observer_of_env
from bj_env.rules import Rules


class Place(NamedTuple):
    """Where a policy plays."""

    observer: Observer
    rules: Rules
    has_own_game: bool
    wrapped: WrappedEnv | None = None
    normaliser: Any = None  # a model's own, which it applies as a part of itself


def place_in(env: Any, player: Any) -> Place:
    observer = observer_of_env(env)
    layers = changing_layers(env)
    normaliser = models.normaliser_of(player)
    if not layers:
        return Place(observer, game_of(observer), True)
    if layers == [normaliser]:
        return Place(observer, game_of(observer), True, normaliser=normaliser)
    return Place(observer, game_of(observer), True, WrappedEnv(env))


def place_by_settings(rules: Rules | None, settings: dict[str, Any]) -> Place:
    settings = _with_classic_as_an_env(settings)
    is_classic = settings.get("env") == "classic"
    game = rules or Rules.preset("sutton-barto" if is_classic else "six-deck")
    return Place(observer_for(game, **settings), game, has_own_game=is_classic and rules is None)


def _with_classic_as_an_env(settings: dict[str, Any]) -> dict[str, Any]:
    return {"env": "classic"} if settings.get("observation") == "classic" else settings


def place_of_model(model: Any, rules: Rules | None, settings: dict[str, Any], name: str) -> Place:
    settings = _with_classic_as_an_env(settings)
    note = made_with(model)
    if note and settings.keys() <= {"env"} and settings.get("env", note["env"]) == note["env"]:
        settings = {}
    attached = getattr(model, "env", None)
    if is_env(attached) and innermost(attached):
        # A wrapper with actions of its own hides the env's note.
        asks_only_for_bets = not note and settings == {"env": "shoe"}
        if not settings or (asks_only_for_bets and observer_of_env(attached).bet_sizes):
            return _place_of_attached(model, attached, rules, name)
    if is_torch_module(model) and rules is None:
        raise InputError(
            "A model's policy alone does not know the wrappers that it learnt behind. Give the "
            "model itself, or also its env."
        )
    if models.normaliser_of(model) is None:
        models.refuse_without_its_wrappers(model)
    is_own_game = rules is None and (note or settings).get("env") in ("bankroll", "classic")
    if is_own_game:
        rules = Rules(**note["rules"]) if note else Rules.preset("sutton-barto")
    observer = models.observer_of(model, rules or Rules(), settings, name)
    is_told = note or not settings.keys().isdisjoint({"observation", "true_count"})
    if observer.bet_sizes and not is_told:
        raise InputError(
            "This model has no note of its env, and two observations have one shape. Give the env "
            'in place of the rules, or say which: observation="one-hot" or observation="cards".'
        )
    return Place(observer, rules or Rules(), is_own_game, normaliser=models.normaliser_of(model))


def _place_of_attached(model: Any, env: Any, rules: Rules | None, name: str) -> Place:
    """A model that holds its env plays behind that env's wrappers, and by default its rules."""
    place = place_in(env, model)
    own = place.observer
    if rules is None and (place.wrapped or own.name != "round" or own.is_markov):
        return place
    if rules is None:  # with their cut card, so that other players can join it
        return place._replace(rules=own.rules)
    if not own.settings.observe_rules:
        models.warn_of_other_rules(name, own.rules, rules)
    if place.wrapped is None:
        observer = observer_with(rules, own.settings, own.shows_cards)
        return Place(observer, rules, False, normaliser=place.normaliser)
    is_other = own.name != "classic" and rules != own.rules
    wrapped = WrappedEnv(env, rules) if is_other else place.wrapped
    return Place(wrapped.observer, rules, False, wrapped)
