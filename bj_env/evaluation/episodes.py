"""Plays whole episodes of the Shoe or Bankroll env, with their real chips."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bj_env.kernel.state import CHIP
from bj_env.observations.observers import Observer
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.seeding import seeded_globals
from bj_env.players.wrappers import env_id_of, settings_to_play
from bj_env.simulation.intervals import effective_sample_size, margin_of, share_interval
from bj_env.simulation.python_players import copy_of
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
    player: ResolvedPlayer,
    observer: Observer,
    count: int,
    seed: int,
    progress: Progress | None = None,
) -> Episodes:
    settings = observer.settings
    rows = []
    with seeded_globals(str(seed)):
        for row in itertools.islice(_episodes(copy_of(player), observer, count, seed), count):
            player.check_illegal(int(row.illegal_choices))
            rows.append(row)
            if progress is not None:
                progress(len(rows) / count)
    returns, chips, illegal = np.array(rows).T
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


class _Played(NamedTuple):
    reward: float
    last_chips: float
    illegal_choices: float


def _episodes(
    player: ResolvedPlayer, observer: Observer, count: int, seed: int
) -> Iterator[_Played]:
    agent = player.policy if player.policy and player.policy.observer.bet_sizes else None
    if agent is None:
        return _by_views(player, observer, seed)
    agent.batch_size = min(agent.batch_size, count)
    if agent.policy.takes_batches and not (agent.wrapped or observer.is_text):
        return _in_batches(agent, observer, seed)
    return (
        _Played(each.reward, each.chips / CHIP, sum(step.is_illegal for step in each.steps))
        for each in agent.episodes(seed, 0)
    )


def _by_views(player: ResolvedPlayer, observer: Observer, seed: int) -> Iterator[_Played]:
    settings: dict[str, Any] = settings_to_play(observer) | {"observation": "one-hot"}
    env: Any = gym.make(env_id_of(observer), **settings).unwrapped
    env.reset(seed=seed)
    while True:
        total = 0.0
        illegal = 0
        ended = False
        while not ended:
            view = env.view()
            if view.legal_actions:
                action, is_illegal = player.choose_move(view)
                illegal += is_illegal
            _, reward, ended, _, _ = env.step(action if view.legal_actions else player.act(view))
            total += reward
        yield _Played(total, env.view().chips, illegal)
        env.reset()


def _in_batches(agent: PolicyAgent, observer: Observer, seed: int) -> Iterator[_Played]:
    settings: dict[str, Any] = settings_to_play(observer) | {
        "observation": "cards" if observer.lists_cards else "one-hot"
    }
    size = agent.batch_size
    envs: Any = gym.make_vec(env_id_of(observer), size, autoreset_mode="next_step", **settings)
    envs.reset(seed=seed)
    while True:
        returns, chips, illegal = np.zeros((3, size))
        is_on = np.ones(size, bool)
        agent.policy.reset()
        while is_on.any():
            _, rewards, ended, _, info = envs.step(agent.ask(envs.raw_obs))
            returns += is_on * rewards
            illegal += is_on * info["illegal_action"]
            chips[is_on] = envs.raw_obs["chips"][is_on] / CHIP
            is_on &= ~ended
        yield from map(_Played, returns, chips, illegal)
        envs.reset()
