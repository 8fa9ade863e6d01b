"""A step of one env, or of many, as Python calls it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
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
from bj_env.kernel.episodes import ENV, RESET, ROUND_EPISODE, VISIBLE, WAIT, begin, look, step
from bj_env.kernel.state import HAND, SHOE, Record, Records
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import FALLBACK, Moves
from bj_env.strategy.guesses import NO_GUESSES, NO_WORTHS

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
_GAME = np.zeros(1, ENV), FALLBACK[None], NO_GUESSES, NO_WORTHS
_ACTIONS = np.zeros(1, np.int64)
_FLAGS = np.zeros(1, bool)
_VISIBLE = np.zeros(1, VISIBLE)


@env_step
def _step_one(
    envs: Records, basic: Moves, guesses: Records, worths: Records, action: int
) -> tuple[int, int, float, float, bool, bool]:
    """The next situation and total, the reward and net, and whether it is over and was illegal."""
    table = envs[0].table
    episode = envs[0].episode
    visible = envs[0].visible
    takes_bets = episode.kind != ROUND_EPISODE
    reward = 0.0
    net = 0.0
    illegal = False
    if action < 0:
        begin(table, episode, takes_bets, guesses, action)
    else:
        reward, net, illegal = step(table, episode, takes_bets, basic, guesses, worths, action)
    look(table, episode, takes_bets, visible)
    return visible.situation, visible.total, reward, net, episode.over, illegal


def _step_for_many(takes_bets: bool) -> Callable[[], Callable[..., None]]:
    @env_step
    def step_all(
        envs: Records,
        basic: Moves,
        guesses: Records,
        worths: Records,
        actions: Numbers,
        autoreset: int,
        rewards: NDArray[np.float64],
        nets: NDArray[np.float64],
        ended: Flags,
        cut_short: Flags,
        illegal: Flags,
        visible: Records,
        visible_at_end: Records,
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
                    table, episode, takes_bets, basic, guesses, worths, action
                )
                episode.steps += 1
                ended[i] = episode.over
                cut_short[i] = episode.steps == episode.step_limit
                episode.over |= cut_short[i]
                if episode.over and autoreset == RESET_AT_ONCE:
                    look(table, episode, takes_bets, visible_at_end[i])
                    action = RESET
            if action == RESET:  # apart, so that the usual start is compiled without the others
                begin(table, episode, takes_bets, guesses, int64(RESET))
            elif WAIT < action < 0:
                _begin_otherwise(table, episode, takes_bets, guesses, action)
            look(table, episode, takes_bets, visible[i])

    outputs = np.zeros(1), np.zeros(1), _FLAGS, _FLAGS, _FLAGS, _VISIBLE, _VISIBLE
    return specialised(step_all, *_GAME, _ACTIONS, STAY_OVER, *outputs)


@compiled
def _begin_otherwise(
    table: Record, episode: Record, takes_bets: bool, guesses: Records, command: int
) -> None:
    begin(table, episode, takes_bets, guesses, command)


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
