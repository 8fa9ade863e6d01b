"""Stable-Baselines3's DQN, limited to the legal moves."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import RolloutReturn
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from bj_env.observations.layout import HAND_FEATURES, LEGAL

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
    """SB3's DQN, exploring among the legal moves alone."""

    def play_on(self, tables: Any, seed: int, reward_scale: float) -> None:
        """Gather from this Gymnasium vector env, which makes no dict for each table."""
        self._tables = tables
        self._reward_scale = reward_scale
        self._now = tables.reset(seed=seed)[0]

    def collect_rollouts(self, *_: Any, **__: Any) -> RolloutReturn:
        before = self._now
        actions = self._actions(self._now)
        self._now, rewards, ended, _truncated, _info = self._tables.step(actions)
        buffer: Any = self.replay_buffer
        buffer.add(before, self._now, actions, rewards * self._reward_scale, ended, [])
        self.num_timesteps += len(actions)
        self._on_step()
        return RolloutReturn(len(actions), 0, continue_training=True)

    def _actions(self, observations: NDArray[Any]) -> NDArray[np.int64]:
        """Each table explores by itself."""
        noise = torch.rand(len(observations), HAND_FEATURES - LEGAL + 1).numpy()
        at_random = (noise[:, 1:] + observations[:, LEGAL:HAND_FEATURES]).argmax(axis=1)
        with torch.no_grad():
            greedy = self.q_net(torch.from_numpy(observations)).numpy().argmax(axis=1)
        return np.asarray(np.where(noise[:, 0] < self.exploration_rate, at_random, greedy))
