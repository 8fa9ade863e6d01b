"""sb3-contrib's MaskablePPO, with the same updates at a fraction of the cost."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

_ILLEGAL_LOGIT = -1e8
_KEY_WEIGHTS = torch.from_numpy(np.random.default_rng(0).random(1_000))


class DistinctRowsPolicy(MaskableActorCriticPolicy):
    """Thousands of tables hold far fewer different hands, so the network sees each only once."""

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        values, log_probabilities, rows = self._by_distinct_row(obs, torch.as_tensor(action_masks))
        if deterministic:
            actions = log_probabilities.argmax(dim=1)[rows]
        else:
            cumulative = log_probabilities.exp().cumsum(dim=1)[rows]
            draws = torch.rand(len(rows), 1) * cumulative[:, -1:]
            actions = (cumulative <= draws).sum(dim=1)
        return actions, values[rows], log_probabilities[rows, actions]

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        values, log_probabilities, rows = self._by_distinct_row(obs, action_masks)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(dim=1)
        return values[rows], log_probabilities[rows, actions], entropy[rows]

    def _by_distinct_row(
        self, observations: torch.Tensor, masks: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Their values and log probabilities, and which of them each observation is."""
        # An observation tells its mask. Sorting one random sum of it is far quicker than sorting
        # it.
        keys = observations.double() @ _KEY_WEIGHTS[: observations.shape[1]]
        distinct, rows = np.unique(keys.numpy(), return_inverse=True)
        examples = np.empty(len(distinct), np.int64)
        examples[rows] = np.arange(len(rows))
        actor, critic = self.mlp_extractor(observations[examples])
        logits = self.action_net(actor).masked_fill(masks[examples] == 0, _ILLEGAL_LOGIT)
        return self.value_net(critic), logits.log_softmax(dim=1), torch.from_numpy(rows)


class TablesPPO(MaskablePPO):
    def play_on(self, tables: Any, seed: int, reward_scale: float) -> None:
        """Gather from this Gymnasium vector env, which makes no dict for each table."""
        self._tables = tables
        self._reward_scale = reward_scale
        self._now, self._info = tables.reset(seed=seed)
        self._have_ended = np.ones(tables.num_envs, bool)

    @torch.no_grad()
    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        buffer: Any = self.rollout_buffer
        buffer.reset()
        for _step in range(self.n_steps):
            before = self._now
            masks = self._info["action_mask"]
            chosen, values, log_probabilities = self.policy(
                torch.from_numpy(before), action_masks=masks
            )
            actions = chosen.numpy()
            self._now, rewards, ended, _truncated, self._info = self._tables.step(actions)
            rewards = rewards * self._reward_scale
            buffer.add(
                before,
                actions,
                rewards,
                self._have_ended,
                values,
                log_probabilities,
                action_masks=masks,
            )
            self._have_ended = ended
            self.num_timesteps += len(actions)
        last_values = self.policy.predict_values(torch.from_numpy(self._now))
        buffer.compute_returns_and_advantage(last_values, self._have_ended)
        return True
