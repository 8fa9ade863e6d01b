"""Trains a network by PPO or DQN."""

from functools import partial
from typing import Any

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.dqn.policies import DQNPolicy

from bj_agents.trained_policies import Tensors
from bj_agents.training.checkpoints import restore_torch, torch_state
from bj_agents.training.dqn import MaskedDQN, MaskedDQNPolicy
from bj_agents.training.ppo import DistinctRowsPolicy, TablesPPO
from bj_agents.training.settings import Settings, seed_at
from bj_env.envs.sb3 import BlackjackVecEnv
from bj_env.rules import Rules


class Network:
    def __init__(
        self, learner: str, env: Settings, rules: Rules, settings: Settings, seed: int
    ) -> None:
        torch.set_num_threads(1)  # more only wait for each other on a network this small
        torch.distributions.Distribution.set_default_validate_args(False)
        self._settings = settings
        self._seed = seed
        self.steps = 0

        options = {key: value for key, value in env.items() if key != "env"}
        if "exploring_starts" in settings:
            options["exploring_starts"] = settings["exploring_starts"]
        options["reward"] = settings.get("reward", "chips")
        env_id = f"Blackjack/{env['env'].title()}-v0"
        envs = BlackjackVecEnv(env_id, settings["envs"], rules=rules, **options)
        shared: dict[str, Any] = {
            "env": envs,  # for its spaces: the model plays on `_tables`
            "learning_rate": lambda _: settings["learning_rate"] * self._share_left(),
            "batch_size": settings["batch"],
            "gamma": settings["gamma"],
            "policy_kwargs": {"net_arch": [settings["width"]] * 2, "activation_fn": torch.nn.ReLU},
            "seed": seed_at(seed, 0),
            "device": "cpu",
        }
        self._model: Any = None
        self._model = self._ppo(shared) if learner == "ppo" else self._dqn(shared)
        self._model.set_logger(Logger(None, []))
        self._tables = partial(gym.make_vec, env_id, settings["envs"], rules=rules, **options)
        self._deal_anew()

    def _deal_anew(self) -> None:
        seed = seed_at(self._seed, self.steps)
        self._model.play_on(self._tables(), seed, self._settings["reward_scale"])

    def _ppo(self, shared: dict[str, Any]) -> MaskablePPO:
        return TablesPPO(
            DistinctRowsPolicy,
            n_steps=self._settings["rollout"],
            n_epochs=self._settings["epochs"],
            ent_coef=self._settings["entropy"],
            gae_lambda=self._settings["gae_lambda"],
            **shared,
        )

    def _dqn(self, shared: dict[str, Any]) -> DQN:
        return MaskedDQN(
            MaskedDQNPolicy,
            buffer_size=self._settings["buffer"],
            replay_buffer_kwargs={"handle_timeout_termination": False},
            learning_starts=0,
            train_freq=1,
            target_update_interval=self._settings["target_every"],
            exploration_initial_eps=self._settings["epsilon"],
            exploration_final_eps=self._settings["epsilon"],
            **shared,
        )

    def learn(self, stage: int, until: int) -> None:
        if self._settings.get("entropy_falls"):
            self._model.ent_coef = self._settings["entropy"] * self._share_left() ** 2
        self._model.learn(until - self.steps, reset_num_timesteps=False, log_interval=None)
        self.steps = self._model.num_timesteps

    def tensors(self) -> Tensors:
        policy = self._model.policy
        if isinstance(policy, DQNPolicy):
            modules = list(policy.q_net.q_net)
        else:
            modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        layers = [module for module in modules if isinstance(module, torch.nn.Linear)]
        return {
            f"layer{number}.{name}": parameter.detach().numpy().copy()
            for number, layer in enumerate(layers)
            for name, parameter in layer.named_parameters()
        }

    def state(self) -> Tensors:
        """The networks and the optimiser. DQN's replay buffer is left out, and fills again."""
        return torch_state(self._model.policy, self._model.policy.optimizer)

    def restore(self, state: Tensors, steps: int) -> None:
        restore_torch(self._model.policy, self._model.policy.optimizer, state)
        self.steps = self._model.num_timesteps = steps
        self._model.set_random_seed(seed_at(self._seed, steps))
        self._deal_anew()

    def _share_left(self) -> float:
        done = self._model.num_timesteps if self._model else 0
        return float(max(1 - done / self._settings["steps"], 0))
