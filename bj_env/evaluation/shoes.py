"""Grades a policy that bets, by playing whole shoes."""

import dataclasses
from typing import Any

import numpy as np

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.evaluation.episodes import Episodes, play_episodes
from bj_env.evaluation.normalised import normalised
from bj_env.game.agent import Agent, offered_bet
from bj_env.game.strategy_agent import StrategyAgent, strategy_of
from bj_env.game.views import View
from bj_env.observations.notes import made_with
from bj_env.observations.observers import BankrollObserver, ShoeObserver
from bj_env.observations.settings import settings_of
from bj_env.players.policies import BettingPolicyAgent
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.wrappers import is_env
from bj_env.simulation.jobs import make_job
from bj_env.simulation.result import Result
from bj_env.simulation.runner import Progress, run
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy
from bj_env.text.parsing import parse_seed, parse_whole


def evaluate_shoe(
    policy: Player,
    rules: Game = None,
    *,
    shoes: int = 20_000,
    seed: int | None = None,
    probabilities: bool = False,
    fallback: bool = False,
    progress: Progress | None = None,
    **env_settings: Any,
) -> Result | Episodes:
    """Grade a policy that bets, by playing whole shoes, many at once.

    Args:
        policy: Anything that `as_agent` takes. Each row of a batch keeps to one shoe, and all rows
            start a new shoe together.
        rules: The env, or rules.
        shoes: How many to play, or in Bankroll, how many episodes.
        seed: Fixes the cards.
        probabilities: The policy gives a probability for each action.
        fallback: As for `as_agent`.
        progress: Is called with the share that is done.
        **env_settings: The Shoe env's, if only rules are given. A model brings its own.

    Returns:
        A `Result`, which in a counting task has the `normalised` score; or in Bankroll, `Episodes`.

    Raises:
        InputError: The policy does not fit the env.
        AgentError: It is no player, or it failed.
    """
    shoes = parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    seed = parse_seed(seed)
    seen = settings_of("shoe", env_settings).seen
    own_env = "bankroll" if made_with(policy).get("env") == "bankroll" else "shoe"
    given = {"env": own_env} | {key: value for key, value in env_settings.items() if key in seen}
    if is_env(rules) and env_settings:
        raise InputError("An env has its own settings. Leave out the others.")
    agent, game, observer = resolve_player(
        policy, rules, given, probabilities=probabilities, fallback=fallback
    )
    if observer is None and isinstance(agent, BettingPolicyAgent):
        observer = agent.observer
    elif isinstance(observer, ShoeObserver):
        agent = seated(agent, observer)
    if isinstance(observer, BankrollObserver):
        return play_episodes(agent, observer, shoes, seed, progress)
    if not (game.has_cut_card or is_env(rules)):
        raise RulesError("These rules shuffle before every round, so there is no shoe to play.")
    if isinstance(agent, BettingPolicyAgent) and agent is not policy:
        agent.batch_size = min(agent.batch_size, shoes)
    is_a_task = bool(observer and observer.lists_cards) and game.shuffle == "random"
    job = make_job(agent, game, seed, others=0, keeps_shoes=is_a_task)
    result = run(job, rounds=None, shoes=shoes, workers=1, progress=progress)
    if not (is_a_task and isinstance(observer, ShoeObserver)) or result.interrupted:
        return result
    score, margin = normalised(result.by_shoe, observer, seed)
    margins = result.margins | {"normalised": margin}
    return dataclasses.replace(result, normalised=score, margins=margins, by_shoe=None)


def seated(agent: Agent, observer: ShoeObserver) -> Agent:
    """As it plays in this env: with the bets on offer, and under `auto_play`, not its own hands."""
    if isinstance(agent, BettingPolicyAgent):
        own = agent.observer.settings
        offered = observer.settings
        if (own.env, own.seen) != (offered.env, offered.seen):
            raise InputError(
                f"This player is for the {own.env} env with {own.seen}. Give that env."
            )
        return agent
    strategy = strategy_of(agent)
    if strategy is None or strategy.changes_seats:
        return _Seated(agent, observer)
    bets = np.array(observer.settings.bets)
    moves = basic_moves(observer.rules) if observer.settings.auto_play else strategy.moves
    nearest = bets[(bets.searchsorted(strategy.bets, "right") - 1).clip(min=0)]
    weights = strategy.weights[:0] if observer.settings.auto_play else strategy.weights
    return StrategyAgent(strategy._replace(moves=moves, weights=weights, bets=nearest))


class _Seated:
    counts_cards = True

    def __init__(self, agent: Agent, observer: ShoeObserver) -> None:
        self._bettor = agent
        self._bets = observer.bet_sizes
        basic = StrategyAgent(Strategy(basic_moves(observer.rules)))
        self._player = basic if observer.settings.auto_play else agent

    def act(self, view: View) -> int:
        return self._player.act(view)

    def bet(self, view: View) -> int:
        return self._bets[offered_bet(self._bettor, view, self._bets)]
