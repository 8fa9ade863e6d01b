"""`tabular` in Bankroll: it bets at random, counts where each bet leads, and plans on that."""

import gymnasium as gym
import numpy as np

from bj_agents.trained_policies import Tensors
from bj_agents.training.settings import Settings, seed_at
from bj_env.observations.layout import STACK_LEVELS, stack_level
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES

_TABLES = 4_096
_OVER = STACK_LEVELS  # stands for a stack once the episode has ended
_LONGEST_PLAN = 1_000  # rounds


class Gambler:
    def __init__(self, env: Settings, rules: Rules, settings: Settings, seed: int) -> None:
        options = {key: value for key, value in env.items() if key != "env"}
        self._envs = gym.make_vec(
            "Blackjack/Bankroll-v0", _TABLES, rules=rules, reward=settings["reward"], **options
        )
        self._seed = seed
        self._rounds = min(env["max_rounds"], _LONGEST_PLAN)
        bets = int(self._envs.single_action_space.n) - MOVES  # type: ignore[attr-defined]
        self._counts = np.zeros((STACK_LEVELS, bets, _OVER + 1), np.int64)
        self._paid = np.zeros((2, STACK_LEVELS, bets))  # the rewards, and their squares
        self.restore(self.state(), 0)

    def restore(self, state: Tensors, steps: int) -> None:
        self._counts.flat[state["places"]] = state["counts"]
        self._paid[:] = state["paid"]
        self.steps = steps
        self._rng = np.random.default_rng(seed_at(self._seed, steps))
        self._observations, info = self._envs.reset(seed=seed_at(self._seed, steps))
        self._masks = info["action_mask"]

    def learn(self, stage: int, until: int) -> None:
        while self.steps < until:
            levels = stack_level(self._observations)
            affordable = self._masks[:, MOVES:].sum(axis=1)
            bets = (self._rng.random(_TABLES) * affordable).astype(np.int64)
            self._observations, rewards, ended, _, info = self._envs.step(MOVES + bets)
            reached = np.where(ended, _OVER, stack_level(self._observations))
            np.add.at(
                self._counts.ravel(),
                np.ravel_multi_index((levels, bets, reached), self._counts.shape),
                1,
            )
            for sums, paid in zip(self._paid, (rewards, rewards**2), strict=True):
                np.add.at(sums, (levels, bets), paid)
            self._masks = info["action_mask"]
            self.steps = self.steps + _TABLES
        self.mean_reward = float(self._paid[0].sum() / self.steps)

    def tensors(self) -> Tensors:
        met = np.flatnonzero(self._counts.any(axis=(1, 2)))
        tries = self._counts[met].sum(axis=2)
        shares = 1 / tries.clip(min=1)
        values = np.zeros(len(met))
        leads_to = self._counts[met][..., met] * shares[..., None]
        paid, squares = self._paid[:, met] * shares
        for _ in range(self._rounds):
            q = paid + leads_to @ values
            # Less a standard error, or it would waste its rounds on small bets that were lucky.
            q -= np.sqrt((squares + leads_to @ values**2 - q**2).clip(min=0) * shares)
            q[tries == 0] = -np.inf
            values = q.max(axis=1)
        bets = np.zeros(STACK_LEVELS, np.int64)
        bets[met] = q.argmax(axis=1)
        return {"bet_by_stack": bets}

    def state(self) -> Tensors:
        places = np.flatnonzero(self._counts)
        return {"places": places, "counts": self._counts.flat[places], "paid": self._paid}
