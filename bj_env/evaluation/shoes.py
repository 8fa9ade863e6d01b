"""Grades a policy that bets, by playing whole shoes."""

from typing import Any

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.observations.settings import settings_of
from bj_env.players.adapting import Game, Player, entrant_of
from bj_env.players.policies import BettingPolicyAgent
from bj_env.players.wrappers import is_env
from bj_env.simulation.jobs import make_job
from bj_env.simulation.result import Result
from bj_env.simulation.runner import Progress, run
from bj_env.text.values import parse_seed, parse_whole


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
) -> Result:
    """Play a policy of the Shoe env, many shoes at once. The result has its EV and SCORE.

    `policy` is a function `(observations, masks) -> actions` for a batch, or anything with SB3's
    `predict`, whose state is carried through each shoe. Each row of a batch keeps to one shoe, and
    all rows start a new shoe together. Give the env in place of the rules, or else its settings.
    A model brings its own.
    """
    shoes = parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    seen = settings_of("shoe", env_settings).seen
    given = {"env": "shoe"} | {key: value for key, value in env_settings.items() if key in seen}
    if is_env(rules) and env_settings:
        raise InputError("An env has its own settings. Leave out the others.")
    agent, game, _ = entrant_of(
        policy, rules, given, probabilities=probabilities, fallback=fallback
    )
    if not (game.has_cut_card or is_env(rules)):
        raise RulesError("These rules shuffle before every round, so there is no shoe to play.")
    if isinstance(agent, BettingPolicyAgent) and agent is not policy:
        agent.batch_size = min(agent.batch_size, shoes)
    job = make_job(agent, game, parse_seed(seed), others=0)
    return run(job, rounds=None, shoes=shoes, workers=1, progress=progress)
