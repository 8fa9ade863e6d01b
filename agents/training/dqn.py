"""SB3's DQN, masked by the legal moves, with a split as one step.

A split hand's observation says nothing of the other hands, yet the reward is for them all. So
values that are passed back through split hands are wrong, and plain DQN splits far too seldom. Here
those hands are played greedily, as the same cards would be unsplit, and the split gets the reward.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import RolloutReturn
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from bj_env.toolkit import HAND_FEATURES, LEGAL, SPLIT_HAND

_ILLEGAL_PENALTY = 1e4


class _MaskedQNetwork(QNetwork):
    """SB3's DQN knows nothing of masks, but the observation holds the legal moves."""

    def forward(self, obs: Any) -> torch.Tensor:
        penalty: torch.Tensor = _ILLEGAL_PENALTY * (1 - obs[:, LEGAL:HAND_FEATURES])
        return super().forward(obs) - penalty


class MaskedDQNPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        return _MaskedQNetwork(**self._update_features_extractor(self.net_args)).to(self.device)


class MaskedDQN(DQN):
    def play_on(self, tables: Any, seed: int, reward_scale: float) -> None:
        """Gather from this Gymnasium vector env, which makes no dict for each table."""
        self._tables, self._reward_scale = tables, reward_scale
        self._now = tables.reset(seed=seed)[0]
        self._started = self._now.copy(), np.zeros(tables.num_envs, np.int64)
        # Each table's last whole step. One that is in a split stores it again meanwhile.
        self._whole = [self._now.copy(), self._now.copy(), *np.zeros((3, tables.num_envs))]

    def collect_rollouts(self, *_: Any, **__: Any) -> RolloutReturn:
        is_unsplit, count = self._now[:, SPLIT_HAND] == 0, len(self._now)
        self._now[:, SPLIT_HAND] = 0
        actions = self._actions(self._now, is_unsplit)
        for kept, new in zip(self._started, (self._now, actions), strict=True):
            np.copyto(kept.T, new.T, where=is_unsplit)
        self._now, rewards, ended, _truncated, _info = self._tables.step(actions)
        step = self._started[0], self._now, self._started[1], rewards * self._reward_scale, ended
        for kept, new in zip(self._whole, step, strict=True):
            np.copyto(kept.T, new.T, where=self._now[:, SPLIT_HAND] == 0)

        buffer: Any = self.replay_buffer
        buffer.add(*self._whole, [])
        self.num_timesteps += count
        self._on_step()
        return RolloutReturn(count, 0, continue_training=True)

    def _actions(self, observations: NDArray[Any], may_explore: NDArray[Any]) -> NDArray[np.int64]:
        """Each table explores by itself, and among its legal moves."""
        noise = torch.rand(len(observations), HAND_FEATURES - LEGAL + 1).numpy()
        at_random = (noise[:, 1:] + observations[:, LEGAL:HAND_FEATURES]).argmax(axis=1)
        with torch.no_grad():
            greedy = self.q_net(torch.from_numpy(observations)).numpy().argmax(axis=1)
        explores = may_explore & (noise[:, 0] < self.exploration_rate)
        return np.asarray(np.where(explores, at_random, greedy))
