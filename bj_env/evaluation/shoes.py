"""Grades a policy that bets, by playing whole shoes."""

from typing import Any

from bj_env import limits
from bj_env.errors import InputError, RulesError
from bj_env.observations.notes import made_with
from bj_env.observations.observers import observer_for
from bj_env.observations.settings import settings_of
from bj_env.players.adapting import Player, agent_observing, as_agent
from bj_env.players.policies import BettingPolicyAgent
from bj_env.rules import RulesLike, load_rules
from bj_env.simulation.jobs import make_job
from bj_env.simulation.result import Result
from bj_env.simulation.runner import Progress, run
from bj_env.text.values import parse_seed, parse_whole


def evaluate_shoe(
    policy: Player,
    rules: RulesLike = "six-deck",
    *,
    shoes: int = 20_000,
    seed: int | None = None,
    probabilities: bool = False,
    progress: Progress | None = None,
    **env_settings: Any,
) -> Result:
    """Play a policy of the Shoe env, many shoes at once. The result has its EV and SCORE.

    `policy` is a function `(observations, masks) -> actions` for a batch, or anything with SB3's
    `predict`, whose state is carried through each shoe. Each row of a batch keeps to one shoe, and
    all rows start a new shoe together. `env_settings` are the env's; a model brings its own.
    """
    rules, shoes = load_rules(rules), parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    if not rules.has_cut_card:
        raise RulesError("These rules shuffle before every round, so there is no shoe to play.")
    seen = settings_of("shoe", env_settings).seen
    settings = {key: value for key, value in env_settings.items() if key in seen}
    if made_with(policy) and not settings:
        agent = as_agent(policy, rules, probabilities=probabilities)
    else:
        own = {k: v for k, v in made_with(policy).items() if k not in ("env", "rules", "reward")}
        agent = agent_observing(
            policy, observer_for(rules, "shoe", **own | settings), probabilities
        )
    if agent is policy and settings:
        raise InputError("This agent has its own observations and bets. Leave out the settings.")
    if isinstance(agent, BettingPolicyAgent) and agent is not policy:
        agent.batch_size = min(agent.batch_size, shoes)
    job = make_job(agent, rules, parse_seed(seed), others=0)
    return run(job, rounds=None, shoes=shoes, workers=1, progress=progress)
