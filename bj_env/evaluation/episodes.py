"""Plays whole episodes of the Shoe or Bankroll env, with their real chips."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from bj_env.envs.tasks import action_of
from bj_env.game.agent import Agent
from bj_env.kernel.state import CHIP
from bj_env.observations.observers import Observer
from bj_env.observations.settings import fields_of
from bj_env.players.functions import copy_of
from bj_env.players.policies import BettingPolicyAgent
from bj_env.simulation.intervals import effective_sample_size, margin_of, share_interval
from bj_env.simulation.python_players import seeded_globals
from bj_env.simulation.result import Margins
from bj_env.simulation.runner import Progress


@dataclass(frozen=True)
class Episodes:
    """What a policy's episodes in the Bankroll env came to.

    Attributes:
        episodes: How many were played.
        ev: The mean return, in the env's reward.
        goal: The share that reached it.
        ruin: The share that could no longer bet.
        illegal_choices: The answers for which the env's fallback stood in.
        margins: Half the 95% interval of `ev`, `goal` and `ruin`.
    """

    episodes: int
    ev: float
    ev_se: float | None
    goal: float
    ruin: float
    illegal_choices: int
    margins: Margins

    def as_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        return dataclasses.asdict(self)


def play_episodes(
    agent: Agent, observer: Observer, count: int, seed: int, progress: Progress | None = None
) -> Episodes:
    settings = observer.settings
    agent = copy_of(agent)
    size = min(agent.batch_size, count) if isinstance(agent, BettingPolicyAgent) else 1
    given = {name: getattr(settings, name) for name in fields_of(observer.name)}
    given |= {
        "rules": observer.rules,
        "observation": "one-hot",
        "answer_key": False,
        "strict": False,
    }
    if observer.lists_cards:
        given |= {"observation": "cards"}
    envs: Any = gym.make_vec(
        f"Blackjack/{observer.name.title()}-v0", size, autoreset_mode="next_step", **given
    )
    batches = []
    with seeded_globals(str(seed)):
        for first in range(0, count, size):
            batches.append(_play_batch(agent, envs, None if first else seed))
            if progress is not None:
                progress(min((first + size) / count, 1))
    returns, chips, illegal = np.hstack(batches)[:, :count]
    se = float(returns.std(ddof=1)) / math.sqrt(count) if count > 1 else None
    margins: Margins = {"ev": margin_of(se, count, effective_sample_size(returns - returns.mean()))}
    shares = {}
    for name, hits in (
        ("goal", chips >= (settings.goal or np.inf)),
        ("ruin", chips < observer.bet_sizes[0]),
    ):
        shares[name] = share = float(hits.mean())
        low, high = share_interval(int(hits.sum()), count)
        margins[name] = max(share - low, high - share)
    margins["ev"] = margins["goal" if settings.reward == "goal" else "ev"]
    return Episodes(
        count,
        float(returns.mean()),
        se,
        shares["goal"],
        shares["ruin"],
        int(illegal.sum()),
        margins,
    )


def _play_batch(agent: Agent, envs: Any, seed: int | None) -> Any:
    """[return, last chips, illegal choices; table]"""
    envs.reset(seed=seed)
    totals = np.zeros((3, envs.num_envs))
    is_on = np.ones(envs.num_envs, bool)
    getattr(agent, "forget", lambda: None)()
    while is_on.any():
        if isinstance(agent, BettingPolicyAgent):
            actions = agent.ask(envs.raw_obs)
        else:
            actions = np.array([action_of(agent, envs.view(0))])
        _, rewards, ended, _, info = envs.step(actions)
        totals[[0, 2]] += is_on * np.array([rewards, info["illegal_action"]])
        totals[1, is_on] = envs.raw_obs["chips"][is_on] / CHIP
        is_on &= ~ended
    return totals
