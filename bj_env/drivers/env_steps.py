"""A step of one env, or of many, as Python calls it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.drivers.episodes import (
    ENV,
    RAW_OBSERVATION,
    RESET,
    ROUND_EPISODE,
    WAIT,
    begin,
    look,
    step,
)
from bj_env.jit.compiling import (
    CACHE_LINE,
    compiled,
    env_step,
    inlined,
    int64,
    offset_of,
    prefetch,
    specialised,
)
from bj_env.kernel.state import HAND, SHOE, Record, Records
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import FALLBACK, Moves
from bj_env.strategy.baselines import NO_BASELINES
from bj_env.strategy.potentials import NO_POTENTIALS

Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]

# What a step does with an episode that has ended.
STAY_OVER, RESET_AT_ONCE, RESET_NEXT_STEP = range(3)
_NO_ACTION = MOVES + limits.BET_SIZES

# The two stretches of an env's bytes that most steps touch.
_EPISODE = offset_of(ENV, "episode", "kind")
_PAST_FIRST_HAND = offset_of(ENV, "table", "hands") + HAND.itemsize + CACHE_LINE // 2
_RULES = offset_of(ENV, "table", "rules", "shoe_size")
_PAST_SIX_DECKS = offset_of(ENV, "table", "shoe", "cards") + 6 * 52
_HOLDERS = offset_of(SHOE, "holders")

# Examples of each argument's type.
_GAME = np.zeros(1, ENV), FALLBACK[None], NO_BASELINES, NO_POTENTIALS
_ACTIONS = np.zeros(1, np.int64)
_FLAGS = np.zeros(1, bool)
_RAW_OBSERVATIONS = np.zeros(1, RAW_OBSERVATION)


@env_step
def _step_one(
    envs: Records, basic: Moves, baselines: Records, potentials: Records, action: int
) -> tuple[int, int, float, float, bool, bool]:
    """The next state and total, the reward and net, and whether it is over and was illegal."""
    table = envs[0].table
    episode = envs[0].episode
    raw_obs = envs[0].raw_obs
    takes_bets = episode.kind != ROUND_EPISODE
    reward = 0.0
    net = 0.0
    illegal = False
    if action >= 0:
        reward, net, illegal = step(
            table, episode, takes_bets, basic, baselines, potentials, action
        )
    elif action != WAIT:
        begin(table, episode, takes_bets, baselines, action)
    look(table, episode, takes_bets, raw_obs)
    return raw_obs.state_index, raw_obs.total, reward, net, episode.over, illegal


def _step_for_many(takes_bets: bool) -> Callable[[], Callable[..., None]]:
    @env_step
    def step_all(
        envs: Records,
        basic: Moves,
        baselines: Records,
        potentials: Records,
        actions: Numbers,
        autoreset: int,
        rewards: NDArray[np.float64],
        nets: NDArray[np.float64],
        ended: Flags,
        cut_short: Flags,
        illegal: Flags,
        raw_obs: Records,
        final_raw_obs: Records,
    ) -> None:
        for i in range(len(envs)):
            if i + 2 < len(envs):
                _look_ahead(envs[i + 2], envs[i + 1].table.shoe)
            table = envs[i].table
            episode = envs[i].episode
            action = actions[i]
            if autoreset == RESET_NEXT_STEP and episode.over and action >= 0:
                action = RESET
            if action >= 0:
                rewards[i], nets[i], illegal[i] = step(
                    table, episode, takes_bets, basic, baselines, potentials, action
                )
                episode.steps += 1
                ended[i] = episode.over
                cut_short[i] = episode.steps == episode.step_limit
                episode.over |= cut_short[i]
                if episode.over and autoreset == RESET_AT_ONCE:
                    look(table, episode, takes_bets, final_raw_obs[i])
                    action = RESET
            if action == RESET:  # apart, so that the usual start is compiled without the others
                begin(table, episode, takes_bets, baselines, int64(RESET))
            elif WAIT < action < 0:
                _begin_otherwise(table, episode, takes_bets, baselines, action)
            look(table, episode, takes_bets, raw_obs[i])

    outputs = np.zeros(1), np.zeros(1), _FLAGS, _FLAGS, _FLAGS, _RAW_OBSERVATIONS, _RAW_OBSERVATIONS
    return specialised(step_all, *_GAME, _ACTIONS, STAY_OVER, *outputs)


@compiled
def _begin_otherwise(
    table: Record, episode: Record, takes_bets: bool, baselines: Records, command: int
) -> None:
    begin(table, episode, takes_bets, baselines, command)


@inlined
def _look_ahead(later_env: Record, next_shoe: Record) -> None:
    """A thousand tables do not fit in the processor's nearer caches."""
    for offset in range(_EPISODE, _PAST_FIRST_HAND, CACHE_LINE):
        prefetch(later_env, offset)
    for offset in range(_RULES, _PAST_SIX_DECKS, CACHE_LINE):
        prefetch(later_env, offset)
    prefetch(next_shoe, _HOLDERS + int64(next_shoe.dealt))


@env_step
def _actions_among(numbers: Numbers) -> int:
    """A bit for each. The highest stands for any number that cannot be an action."""
    found = 0
    for i in range(len(numbers)):
        found |= 1 << (int64(numbers[i]) if 0 <= numbers[i] < _NO_ACTION else _NO_ACTION)
    return found


step_single = specialised(_step_one, *_GAME, 0)
step_many_rounds = _step_for_many(False)
step_many_with_bets = _step_for_many(True)
actions_among = specialised(_actions_among, _ACTIONS)
