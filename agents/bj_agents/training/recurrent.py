"""A GRU that learns to bet from the cards alone, by policy gradient with a learnt baseline.

Basic strategy plays the hands. A bet changes no card, and only multiplies the reward. So a batch of
shoes is dealt at the smallest bet, and the network then takes each whole shoe in one pass.
"""

import gymnasium as gym
import numpy as np
import torch

from bj_agents.trained import Tensors
from bj_agents.training.checkpoints import restore_torch, seed_at, torch_state
from bj_agents.training.settings import Settings
from bj_env.observations.layout import IS_NEW_SHOE, SHOWN
from bj_env.observations.settings import EnvSettings
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES

_HOLDING_BIAS = 3.0  # of the update gate, so that the network starts out with a long memory


class _Bettor(torch.nn.Module):
    def __init__(self, width: int, bets: int) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(10, width)
        self.head, self.baseline = torch.nn.Linear(width, bets), torch.nn.Linear(width, 1)
        with torch.no_grad():
            self.gru.get_parameter("bias_hh_l0")[width : 2 * width] = _HOLDING_BIAS


class Recurrent:
    def __init__(self, env: Settings, rules: Rules, settings: Settings, seed: int) -> None:
        torch.set_num_threads(1)
        self._settings, self._seed, self.steps, self.mean_reward = settings, seed, 0, 0.0
        options = {key: value for key, value in env.items() if key != "env"}
        options |= {"rules": rules, "reward": settings["reward"], "autoreset_mode": "next_step"}
        self._envs = gym.make_vec("Blackjack/Shoe-v0", settings["envs"], **options)
        self._bets = torch.tensor(env.get("bets", EnvSettings.bets), dtype=torch.float32)
        self._start_from(0)
        self._network = _Bettor(settings["width"], len(self._bets))
        self._optimiser = torch.optim.Adam(self._network.parameters())

    def learn(self, stage: int, until: int) -> None:
        won, start = 0.0, self.steps
        while self.steps < until:
            won += self._update(*self._deal())
        self.mean_reward = won / (self.steps - start)

    def tensors(self) -> Tensors:
        weights = self._network.state_dict().items()
        return {name: each.numpy().copy() for name, each in weights if "baseline" not in name}

    def state(self) -> Tensors:
        return torch_state(self._network, self._optimiser)

    def restore(self, state: Tensors, steps: int) -> None:
        restore_torch(self._network, self._optimiser, state)
        self._start_from(steps)

    def _start_from(self, steps: int) -> None:
        self.steps = steps
        torch.manual_seed(seed_at(self._seed, steps))
        self._envs.reset(seed=seed_at(self._seed, steps))

    def _deal(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """[round, shoe]: the cards shown before it, its reward, and whether the shoe had it."""
        observations, is_on = self._envs.reset()[0], np.ones(self._envs.num_envs, bool)
        smallest_bet, rounds = np.full(len(is_on), MOVES), []
        while is_on.any():
            shown = observations[:, SHOWN:IS_NEW_SHOE]
            observations, rewards, ended, _, _ = self._envs.step(smallest_bet)
            rounds.append((shown, rewards, is_on))
            is_on = is_on & ~ended
        cards, paid, was_on = (
            torch.tensor(np.array(each, np.float32)) for each in zip(*rounds, strict=True)
        )
        return cards, paid / self._bets[0], was_on

    def _update(self, cards: torch.Tensor, paid: torch.Tensor, was_on: torch.Tensor) -> float:
        """One step of learning. Returns the sum of the rewards."""
        share_left = max(1 - self.steps / self._settings["steps"], 0)
        memory = self._network.gru(cards)[0]
        policy = torch.distributions.Categorical(
            logits=self._network.head(memory), validate_args=False
        )
        chosen = policy.sample()
        rewards = paid * self._bets[chosen]
        surprise = rewards - self._network.baseline(memory)[..., 0]
        gain = policy.log_prob(chosen) * surprise.detach() - 0.5 * surprise**2
        gain += self._settings["entropy"] * share_left * policy.entropy()

        self._optimiser.param_groups[0]["lr"] = self._settings["learning_rate"] * share_left
        self._optimiser.zero_grad()
        (-(gain * was_on).sum() / was_on.sum()).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self.steps += int(was_on.sum())
        return float((rewards * was_on).sum())
