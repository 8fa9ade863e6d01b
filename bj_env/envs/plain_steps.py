"""A short cut for Round's vector env with its defaults: one kernel call plays and observes.

With a few dozen tables, the general step spends most of its time in Python.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers import round_episodes
from bj_env.drivers.env_steps import Flags, Numbers, look_ahead
from bj_env.drivers.episodes import ENV, RAW_OBSERVATION, RESET
from bj_env.jit.compiling import env_step, int64, specialised
from bj_env.kernel.hand_state import state_index
from bj_env.kernel.state import Records
from bj_env.observations.filling import HAND_ROWS, MASK_ROWS, copy_rows
from bj_env.strategy.potentials import NO_POTENTIALS

Array = NDArray[Any]

_HAND_ROW = HAND_ROWS.dtype
_MASK_ROW = MASK_ROWS.dtype


def step_plainly(
    envs: Records, potentials: Records, raw_obs: Records, final_raw_obs: Records, actions: Numbers
) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
    """What the env's `step` returns. The actions must have been checked."""
    count = len(envs)
    rewards = np.empty(count)
    nets = np.empty(count)
    ended = np.empty(count, bool)
    illegal = np.empty(count, bool)
    hands = np.empty(count, _HAND_ROW)
    masks = np.empty(count, _MASK_ROW)
    final_hands = np.empty(count, _HAND_ROW)
    final_masks = np.empty(count, _MASK_ROW)
    _compiled_step()(
        envs, potentials, raw_obs, final_raw_obs, actions, HAND_ROWS, MASK_ROWS,
        rewards, nets, ended, illegal, hands, masks, final_hands, final_masks,
    )  # fmt: skip
    everywhere = np.empty(count, bool)
    everywhere.fill(True)  # quicker than np.ones
    is_over = ended.copy()
    info = {
        "action_mask": masks["cells"],
        "illegal_action": illegal,
        "net": nets,
        "_action_mask": everywhere,
        "_illegal_action": everywhere,
        "_net": everywhere,
        "final_obs": final_hands["cells"],
        "final_info": {
            "action_mask": final_masks["cells"],
            "illegal_action": illegal,
            "net": nets,
            "_action_mask": is_over,
            "_illegal_action": is_over,
            "_net": is_over,
        },
        "_final_obs": is_over,
        "_final_info": is_over,
    }
    return hands["cells"], rewards, ended, np.zeros(count, bool), info


@env_step
def _step_and_observe(
    envs: Records,
    potentials: Records,
    raw_obs: Records,
    final_raw_obs: Records,
    actions: Numbers,
    hand_rows: Records,
    mask_rows: Records,
    rewards: NDArray[np.float64],
    nets: NDArray[np.float64],
    ended: Flags,
    illegal: Flags,
    hands: Records,
    masks: Records,
    final_hands: Records,
    final_masks: Records,
) -> None:
    for i in range(len(envs)):
        look_ahead(envs, i)
        table = envs[i].table
        episode = envs[i].episode
        rewards[i], nets[i], illegal[i] = round_episodes.step(
            table, episode, None, None, potentials, actions[i]
        )
        ended[i] = episode.over
        final_raw_obs[i].state_index = state_index(table)
        if episode.over:
            round_episodes.begin(table, episode, None, int64(RESET))
        round_episodes.look(table, episode, raw_obs[i])
    # Apart from play, which would keep pushing the rows out of the processor's caches.
    copy_rows(hand_rows, raw_obs, hands)
    copy_rows(mask_rows, raw_obs, masks)
    copy_rows(hand_rows, final_raw_obs, final_hands)
    copy_rows(mask_rows, final_raw_obs, final_masks)


# Examples of each argument's type.
_RAW_OBS = np.zeros(1, RAW_OBSERVATION)
_TABLES = np.zeros(1, ENV), NO_POTENTIALS, _RAW_OBS, _RAW_OBS, np.zeros(1, np.int64)
_ROWS = HAND_ROWS, MASK_ROWS
_RESULTS = np.zeros(1), np.zeros(1), np.zeros(1, bool), np.zeros(1, bool)
_compiled_step = specialised(_step_and_observe, *_TABLES, *_ROWS, *_RESULTS, *_ROWS, *_ROWS)
