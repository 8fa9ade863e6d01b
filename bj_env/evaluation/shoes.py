"""Grades a policy that bets, by playing whole shoes."""

import dataclasses
from typing import Any

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.evaluation.episodes import Episodes, play_episodes
from bj_env.evaluation.normalised import normalised
from bj_env.observations.notes import made_with
from bj_env.observations.observers import BankrollObserver, ShoeObserver
from bj_env.observations.settings import settings_of
from bj_env.players.policy import Told
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.wrappers import is_env
from bj_env.simulation.jobs import make_job
from bj_env.simulation.result import Result
from bj_env.simulation.runner import Progress, run
from bj_env.text.parsing import parse_seed, parse_whole


def evaluate_shoe(
    policy: Player,
    rules: Game = None,
    *,
    shoes: int = 20_000,
    seed: int | None = None,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
    progress: Progress | None = None,
    **env_settings: Any,
) -> Result | Episodes:
    """Grade a policy that bets, by playing whole shoes in a copy of its env.

    Args:
        policy: Anything that `as_agent` takes. Each row of a batch keeps to one shoe, and all rows
            start a new shoe together.
        rules: The env, with any wrappers; or rules, which stand for the Shoe env.
        shoes: How many to play, or in Bankroll, how many episodes.
        seed: Fixes the cards.
        observation: As for `as_agent`.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.
        progress: Is called with the share that is done.
        **env_settings: The Shoe env's, if only rules are given. A model brings its own.

    Returns:
        A `Result`, which in a counting task has the `normalised` score; or in Bankroll, `Episodes`.

    Raises:
        InputError: The policy does not fit the env.
        AgentError: It is no player, or it failed.

    Examples:
        >>> import gymnasium as gym
        >>> env = gym.make("Blackjack/Shoe-v0", auto_play=True)
        >>> smallest_bet = lambda obs: 7
        >>> graded = evaluate_shoe(smallest_bet, env, shoes=100, seed=1)
        >>> graded.shoes, graded.average_bet
        (100, 1.0)
    """
    shoes = parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    seed = parse_seed(seed)
    if is_env(rules) and env_settings:
        raise InputError("An env has its own settings. Leave out the others.")
    if observation and not is_env(rules):
        env_settings["observation"] = observation
    seen = settings_of("shoe", env_settings).seen
    given = {key: value for key, value in env_settings.items() if key in seen}
    given["env"] = "bankroll" if made_with(policy).get("env") == "bankroll" else "shoe"
    player = resolve_player(policy, rules, Told(given, probabilities, fallback, masked, batch))
    observer = player.observer or (player.policy and player.policy.observer)
    if isinstance(observer, BankrollObserver):
        return play_episodes(player, observer, shoes, seed, progress)
    if not (player.rules.has_cut_card or player.has_own_game):
        raise RulesError("These rules shuffle before every round, so there is no shoe to play.")
    is_a_task = bool(observer and observer.lists_cards) and player.rules.shuffle == "random"
    job = make_job(player, seed, others=0, keeps_shoes=is_a_task)
    result = run(job, rounds=None, shoes=shoes, workers=1, progress=progress)
    if not (is_a_task and isinstance(observer, ShoeObserver)) or result.interrupted:
        return result
    score, margin = normalised(result.by_shoe, player.rules, observer.settings, seed)
    margins = result.margins | {"normalised": margin}
    return dataclasses.replace(result, normalised=score, margins=margins, by_shoe=None)
