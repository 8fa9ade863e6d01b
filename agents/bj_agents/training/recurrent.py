"""A GRU that learns to count from the cards alone, and on it a head for bets and one for hands.

A bet changes no card, and only multiplies the rewards. So a batch of shoes is dealt at the smallest
bet, and the network then takes each whole shoe in one pass. It learns to predict the round's
result, and makes the largest bet where that is above 0. Hands, unless basic strategy plays them,
are learnt by Watkins's Q(1).
"""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch

from bj_agents.trained_policies import GruPolicy, Tensors
from bj_agents.training.checkpoints import restore_torch, torch_state
from bj_agents.training.settings import Settings, seed_at
from bj_env.observations.layout import HAND_FEATURES, IS_BETTING, IS_NEW_SHOE, LEGAL, SHOWN
from bj_env.observations.settings import EnvSettings
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import full_shoe

_HOLDING_BIAS = 4.0  # of the update gate, so that the network starts out with a long memory
_EDGE_SCALE = 0.1  # edges are small, and this keeps their weights near the size of the others
# Takes from the cards shown what is usual for so many. The rest is small beside that, and would be
# learnt far more slowly.
_CENTRING = torch.eye(10) - torch.tensor(full_shoe(1)) / 52
_HAND_WIDTH = 128


class _Network(torch.nn.Module):
    def __init__(self, width: int, plays_hands: bool) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(10, width)
        self.edge = torch.nn.Linear(width, 1)
        with torch.no_grad():
            # It starts out as slowly fading sums of the cards, in the straight part of its tanh.
            for name, weights in self.gru.named_parameters():
                weights.mul_(0.1 if name == "weight_ih_l0" else 0)
            self.gru.get_parameter("bias_hh_l0")[width : 2 * width] = _HOLDING_BIAS
        if plays_hands:
            self.layer0 = torch.nn.Linear(HAND_FEATURES + width, _HAND_WIDTH)
            self.layer1 = torch.nn.Linear(_HAND_WIDTH, _HAND_WIDTH // 2)
            self.layer2 = torch.nn.Linear(_HAND_WIDTH // 2, MOVES)

    def move_values(self, hands: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        hidden = self.layer1(self.layer0(torch.cat([hands, memory], -1)).relu()).relu()
        values: torch.Tensor = self.layer2(hidden)
        return values


class _Shoes(NamedTuple):
    """[step, shoe]"""

    observations: torch.Tensor
    actions: torch.Tensor
    paid: torch.Tensor  # for a bet of 1
    is_on: torch.Tensor


class Recurrent:
    def __init__(self, env: Settings, rules: Rules, settings: Settings, seed: int) -> None:
        torch.set_num_threads(1)
        self._settings = settings
        self._seed = seed
        self.steps = 0
        self.mean_reward = 0.0
        self._plays_hands = not env["auto_play"]
        self._remembers = settings.get("memory", True)
        options = {key: value for key, value in env.items() if key != "env"}
        options |= {"rules": rules, "reward": settings["reward"], "autoreset_mode": "next_step"}
        self._envs = gym.make_vec("Blackjack/Shoe-v0", settings["envs"], **options)
        self._bets = torch.tensor(env.get("bets", EnvSettings.bets), dtype=torch.float32)
        self._start_from(0)
        self._network = _Network(settings["width"], self._plays_hands)
        self._optimiser = torch.optim.Adam(self._network.parameters())

    def learn(self, stage: int, until: int) -> None:
        rewards = []
        while self.steps < until:
            rewards.append(self._update(self._deal()))
        self.mean_reward = float(np.mean(rewards))

    def tensors(self) -> Tensors:
        """The `head` scores each bet as its size times the edge."""
        weights = dict(self._network.state_dict())
        weights["gru.weight_ih_l0"] = weights["gru.weight_ih_l0"] @ _CENTRING.T
        weights["head.weight"] = self._bets[:, None] * weights.pop("edge.weight")
        weights["head.bias"] = self._bets * weights.pop("edge.bias")
        return {name: each.numpy().copy() for name, each in weights.items()}

    def state(self) -> Tensors:
        return torch_state(self._network, self._optimiser)

    def restore(self, state: Tensors, steps: int) -> None:
        if "policy/baseline.weight" in state:  # a checkpoint of 2.0, whose heads were others
            state = {name: state.get(name, fresh) for name, fresh in self.state().items()}
        restore_torch(self._network, self._optimiser, state)
        self._start_from(steps)

    def _start_from(self, steps: int) -> None:
        self.steps = steps
        self._rng = np.random.default_rng(seed_at(self._seed, steps))
        torch.manual_seed(seed_at(self._seed, steps))
        self._envs.reset(seed=seed_at(self._seed, steps))

    def _deal(self) -> _Shoes:
        observations = self._envs.reset()[0]
        is_on = np.ones(self._envs.num_envs, bool)
        player = GruPolicy(self.tensors(), self._remembers)
        steps = []
        while is_on.any():
            actions = self._actions(player, observations)
            after, rewards, ended, _, _ = self._envs.step(actions)
            steps.append((observations, actions, rewards.astype(np.float32), is_on))
            observations = after
            is_on = is_on & ~ended
        shoes = _Shoes(*(torch.tensor(np.array(each)) for each in zip(*steps, strict=True)))
        return shoes._replace(paid=shoes.paid / self._bets[0])

    def _actions(self, player: GruPolicy, observations: Any) -> Any:
        """The smallest bet, and mostly the move that seems best."""
        if not self._plays_hands:
            return np.full(len(observations), MOVES)
        values = player.scores(observations)[:, :MOVES]
        explores = self._rng.random((len(values), 1)) < self._settings["epsilon"]
        values = np.where(explores, self._rng.random(values.shape), values)
        moves = np.where(observations[:, LEGAL:HAND_FEATURES], values, -np.inf).argmax(axis=1)
        return np.where(observations[:, IS_BETTING], MOVES, moves)

    def _update(self, shoes: _Shoes) -> float:
        """One step of learning. Returns the mean reward of a round."""
        share_left = max(1 - self.steps / self._settings["steps"], 0)
        cards = shoes.observations[..., SHOWN:IS_NEW_SHOE] @ _CENTRING
        memory = self._network.gru(cards if self._remembers else cards.reshape(1, -1, 10))[0]
        memory = memory.reshape(*shoes.paid.shape, -1)
        returns = shoes.paid
        loss = torch.zeros(())
        if self._plays_hands:
            returns, loss = self._hands_loss(shoes, memory)
        is_bet = shoes.is_on & (shoes.actions == MOVES)
        edges = _EDGE_SCALE * self._network.edge(memory[is_bet])[:, 0]
        loss = loss + ((returns[is_bet] - edges) ** 2).mean()
        rewards = returns[is_bet] * torch.where(edges > 0, self._bets[-1], self._bets[0])

        self._optimiser.param_groups[0]["lr"] = self._settings["learning_rate"] * share_left
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self.steps += int(shoes.is_on.sum())
        return float(rewards.mean())

    def _hands_loss(self, shoes: _Shoes, memory: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """And first, what the rest of the round returns after each step, under greedy play."""
        is_move = shoes.is_on & (shoes.actions < MOVES)
        hands = shoes.observations[is_move][:, :HAND_FEATURES]
        values = self._network.move_values(hands, memory[is_move])
        taken = values.gather(1, shoes.actions[is_move][:, None])[:, 0]
        best = values.detach().masked_fill(hands[:, LEGAL:] == 0, -torch.inf).max(1).values
        # After a move that explored, the best move's value stands in for what really followed.
        stand_in, follows = np.zeros((2, *is_move.shape), np.float32)
        is_greedy = (taken.detach() >= best).numpy()
        stand_in[is_move] = best.numpy() * ~is_greedy
        follows[is_move] = is_greedy
        returns = shoes.paid.numpy().copy()
        for step in range(len(returns) - 1, 0, -1):
            returns[step - 1] += stand_in[step] + follows[step] * returns[step]
        targets = torch.tensor(returns)
        return targets, ((taken - targets[is_move]) ** 2).mean()
