"""Finds the observer for an env's name and settings."""

from typing import Any

from bj_env.errors import InputError
from bj_env.observations.betting import BankrollObserver, ShoeObserver
from bj_env.observations.observers import ClassicObserver, Observer
from bj_env.rules import Rules
from bj_env.text.values import parse_choice

OBSERVERS = {
    each.name: each for each in (Observer, ShoeObserver, BankrollObserver, ClassicObserver)
}


def observer_for(
    rules: Rules,
    env: str = "round",
    *,
    made_for: Rules | None = None,
    shows_cards: bool = False,
    **settings: Any,
) -> Observer:
    """For a policy that was `made_for` other rules, observations keep the shape that they had."""
    kind = OBSERVERS[parse_choice(env, "env", OBSERVERS)]
    try:
        observer = kind(rules, **settings)
    except TypeError as error:
        raise InputError(f"These are not the {env} env's observation settings: {error}") from None
    observer.shows_cards = shows_cards or observer.shows_rules or bool((made_for or rules).charlie)
    return observer
