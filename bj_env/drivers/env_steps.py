"""A step of one env, or of many, as Python calls it."""

from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.drivers import betting_episodes, round_episodes
from bj_env.drivers.episodes import ENV, RAW_OBSERVATION, RESET, WAIT
from bj_env.jit.compiling import (
    CACHE_LINE,
    env_step,
    inlined,
    int64,
    offset_of,
    prefetch,
    specialised,
)
from bj_env.kernel.state import HAND, SHOE, Records
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import FALLBACK, Moves
from bj_env.strategy.baselines import NO_BASELINES
from bj_env.strategy.potentials import NO_POTENTIALS

Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]
# The next state and total, the reward and net, and whether it is over and was illegal.
SingleStep = tuple[int, int, float, float, bool, bool]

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
_ACTIONS = np.zeros(1, np.int64)
_FLAGS = np.zeros(1, bool)
_RAW_OBSERVATIONS = np.zeros(1, RAW_OBSERVATION)


def _game(is_luck_free: bool) -> tuple[object, ...]:
    return np.zeros(1, ENV), FALLBACK[None], NO_BASELINES if is_luck_free else None, NO_POTENTIALS


def _kind(takes_bets: bool) -> ModuleType:
    return betting_episodes if takes_bets else round_episodes


@cache
def step_single(takes_bets: bool, is_luck_free: bool) -> Callable[..., SingleStep]:
    """For one env, compiled with no more than it needs. Real rewards take None for `baselines`."""
    kind = _kind(takes_bets)

    @env_step
    def step_one(
        envs: Records, basic: Moves, baselines: Records | None, potentials: Records, action: int
    ) -> SingleStep:
        table = envs[0].table
        episode = envs[0].episode
        raw_obs = envs[0].raw_obs
        reward = 0.0
        net = 0.0
        illegal = False
        if action >= 0:
            reward, net, illegal = kind.step(table, episode, basic, baselines, potentials, action)
        elif action != WAIT:
            kind.begin(table, episode, baselines, action)
        kind.look(table, episode, raw_obs)
        return raw_obs.state_index, raw_obs.total, reward, net, episode.over, illegal

    return specialised(step_one, *_game(is_luck_free), 0)()


@cache
def step_many(takes_bets: bool, is_luck_free: bool) -> Callable[..., None]:
    """As `step_single`, for a vector env."""
    kind = _kind(takes_bets)

    @env_step
    def step_all(
        envs: Records,
        basic: Moves,
        baselines: Records | None,
        potentials: Records,
        actions: Numbers,
        autoreset: int,
        rewards: NDArray[np.float64],
        nets: NDArray[np.float64],
        ended: Flags,
        cut_short: Flags,
        is_over: Flags,
        illegal: Flags,
        raw_obs: Records,
        final_raw_obs: Records,
    ) -> None:
        for i in range(len(envs)):
            look_ahead(envs, i)
            table = envs[i].table
            episode = envs[i].episode
            action = actions[i]
            if autoreset == RESET_NEXT_STEP and episode.over and action >= 0:
                action = RESET
            if action >= 0:
                rewards[i], nets[i], illegal[i] = kind.step(
                    table, episode, basic, baselines, potentials, action
                )
                episode.steps += 1
                ended[i] = episode.over
                cut_short[i] = episode.steps == episode.step_limit
                episode.over |= cut_short[i]
                is_over[i] = episode.over
                if episode.over and autoreset == RESET_AT_ONCE:
                    kind.look(table, episode, final_raw_obs[i])
                    action = RESET
            if WAIT < action < 0:
                kind.begin(table, episode, baselines, action)
            kind.look(table, episode, raw_obs[i])

    outputs = *[np.zeros(1)] * 2, *[_FLAGS] * 4, *[_RAW_OBSERVATIONS] * 2
    return specialised(step_all, *_game(is_luck_free), _ACTIONS, STAY_OVER, *outputs)()


@inlined
def look_ahead(envs: Records, index: int) -> None:
    """Fetch the next tables early: a thousand do not fit in the processor's nearer caches."""
    if index + 2 >= len(envs):
        return
    later_env = envs[index + 2]
    next_shoe = envs[index + 1].table.shoe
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


actions_among = specialised(_actions_among, _ACTIONS)
