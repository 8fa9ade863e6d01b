"""The observer for an env's name and settings."""

from typing import Any

from bj_env.observations.markov import MarkovBankrollObserver, MarkovRoundObserver
from bj_env.observations.observers import BankrollObserver, ClassicObserver, Observer, ShoeObserver
from bj_env.observations.settings import EnvSettings, settings_of
from bj_env.rules import Rules

_OBSERVERS = {
    "round": Observer,
    "shoe": ShoeObserver,
    "bankroll": BankrollObserver,
    "classic": ClassicObserver,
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
    shows_cards = shows_cards or bool((made_for or rules).charlie)
    return observer_with(rules, settings_of(env, settings), shows_cards)


def observer_with(rules: Rules, settings: EnvSettings, shows_cards: bool) -> Observer:
    if settings.observation == "markov":
        kind = MarkovBankrollObserver if settings.takes_bets else MarkovRoundObserver
        return kind(rules, settings, shows_cards)
    return _OBSERVERS[settings.env](rules, settings, shows_cards)
