"""A counter with no network: least squares for its bets, and a table of values for its hands.

A bet changes no card, so betting is regression: of a round's result, on the share of each value
among the cards not yet shown. Hands, unless basic strategy plays them, are planned on the
transitions that it has counted, and explored by Thompson sampling.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bj_agents.trained_policies import CELLS, Tensors, cells_of, unseen_shares
from bj_agents.training.settings import Settings, seed_at
from bj_env.observations.layout import HAND_FEATURES, IS_BETTING, IS_NEW_SHOE, LEGAL, SHOWN
from bj_env.observations.settings import EnvSettings
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import full_shoe

Array = NDArray[Any]

_BET = CELLS  # a bet is counted as one more cell, with one move
_SETS = 2**MOVES  # of legal moves
_STATES = CELLS * _SETS  # a cell and its legal moves; state 0 has none, and ends a round
_BITS = 2 ** np.arange(MOVES)
_SWEEPS = 25
_UNTRIED = -1000.0


class LeastSquares:
    def __init__(self, env: Settings, rules: Rules, settings: Settings, seed: int) -> None:
        self._settings = settings
        self._seed = seed
        self._full_shoe = np.array(full_shoe(rules.decks))
        self._smallest_bet = env.get("bets", EnvSettings.bets)[0]
        options = {key: value for key, value in env.items() if key != "env"}
        options |= {"rules": rules, "reward": settings["reward"]}
        self._envs = gym.make_vec("Blackjack/Shoe-v0", settings["envs"], **options)
        self.mean_reward = 0.0
        # Each kind of transition that was met, as (cell and move) * _STATES + next state.
        self._transitions = np.zeros(0, np.int64)
        self._counts: Array = np.zeros(0)
        self._paid = np.zeros((CELLS + 1) * MOVES)
        self._normal_equations = np.zeros((10, 11))  # [X'X | X'y], about each stage's own means
        self._start_from(0)

    def _start_from(self, steps: int) -> None:
        self.steps = steps
        self._rng = np.random.default_rng(seed_at(self._seed, steps))
        self._observations = self._envs.reset(seed=seed_at(self._seed, steps))[0]
        self._seen = self._observations[:, SHOWN:IS_NEW_SHOE].astype(np.float64)
        self._rounds = np.zeros((self._envs.num_envs, 11))  # the shares at the bet, and the return
        self._plan()

    def learn(self, stage: int, until: int) -> None:
        transitions = []
        rounds = []
        while self.steps < until:
            transitions.append(self._step())
            rounds.append(self._rounds[self._observations[:, IS_BETTING] > 0])
            self.steps += self._envs.num_envs
        self._count(np.concatenate(transitions))
        if len(finished := np.concatenate(rounds)):
            self.mean_reward = float(finished[:, -1].mean())
            centred = finished - finished.mean(axis=0)
            self._normal_equations += centred[:, :10].T @ centred
        self._plan()

    def _step(self) -> Array:
        """At the smallest bet. Returns each table's transition."""
        before = self._observations
        is_bet = before[:, IS_BETTING] > 0
        cells = np.where(is_bet, _BET, cells_of(before))
        moves, given_up = self._moves(cells, before[:, LEGAL:HAND_FEATURES] > 0)
        self._rounds[is_bet, :10] = unseen_shares(self._full_shoe, self._seen[is_bet])
        self._rounds[is_bet, 10] = 0

        after, rewards, ended, _, _ = self._envs.step(np.where(is_bet, MOVES, moves))
        rewards = rewards / self._smallest_bet
        self._rounds[:, 10] += rewards + given_up  # as if it had not explored
        self._seen[ended | (after[:, IS_NEW_SHOE] > 0)] = 0
        self._seen += after[:, SHOWN:IS_NEW_SHOE] * (ended | (after[:, IS_NEW_SHOE] == 0))[:, None]
        self._observations = after

        slots = cells * MOVES + moves
        self._paid += np.bincount(slots, rewards, len(self._paid))
        legal_sets = (after[:, LEGAL:HAND_FEATURES] @ _BITS).astype(np.int64)
        return np.asarray(
            slots * _STATES + (legal_sets > 0) * (cells_of(after) * _SETS + legal_sets)
        )

    def _moves(self, cells: Array, is_legal: Array) -> tuple[Array, Array]:
        """Each by a draw from what it believes; and what that seems to give up. A bet's is 0."""
        if not is_legal.any():
            return np.zeros(len(cells), np.int64), np.zeros(len(cells))
        values = np.where(is_legal, self._values[cells], _UNTRIED)
        noise = self._doubt[cells] * self._rng.standard_normal(values.shape)
        moves = np.where(is_legal, values + noise, -np.inf).argmax(axis=1)
        return moves, values.max(axis=1) - values[np.arange(len(moves)), moves]

    def _count(self, transitions: Array) -> None:
        counts = np.append(self._counts, np.ones(len(transitions)))
        self._transitions, places = np.unique(
            np.append(self._transitions, transitions), return_inverse=True
        )
        self._counts = np.bincount(places, counts)

    def _plan(self) -> None:
        """Value iteration on the counted transitions."""
        slots, next_states = np.divmod(self._transitions, _STATES)
        states, places = np.unique(next_states, return_inverse=True)
        cells, legal_sets = np.divmod(states, _SETS)
        is_legal = legal_sets[:, None] & _BITS > 0
        tries = np.bincount(slots, self._counts, len(self._paid))
        values = np.zeros((CELLS + 1, MOVES))
        for _ in range(_SWEEPS):
            best = np.where(is_legal, values[cells], _UNTRIED).max(axis=1) * (legal_sets > 0)
            returns = self._paid + np.bincount(slots, self._counts * best[places], len(tries))
            values = (returns / np.maximum(tries, 1)).reshape(-1, MOVES)
        self._values = values
        self._tries = tries.reshape(-1, MOVES)
        self._doubt = self._settings["doubt"] / np.sqrt(self._tries + 1)

    def tensors(self) -> Tensors:
        squares = self._normal_equations[:, :10] + 1e-6 * np.eye(10)
        slopes = np.linalg.solve(squares, self._normal_equations[:, 10])
        # The shares add up to 1, so the intercept is a part of each weight.
        intercept = self._values[_BET, 0] - slopes @ self._full_shoe / self._full_shoe.sum()
        values = np.where(self._tries > 0, self._values, _UNTRIED)[:CELLS]
        return {"edge": slopes + intercept, "move_values": values.astype(np.float32)}

    def state(self) -> Tensors:
        return {
            "transitions": self._transitions,
            "counts": self._counts,
            "paid": self._paid,
            "normal_equations": self._normal_equations,
        }

    def restore(self, state: Tensors, steps: int) -> None:
        self._transitions = state["transitions"]
        self._counts = state["counts"]
        self._paid[:] = state["paid"]
        self._normal_equations[:] = state["normal_equations"]
        self._start_from(steps)
