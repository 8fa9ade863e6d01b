"""Monte Carlo control: `tabular` with a value for each move, and `counter` with a linear model.

Each stage plays by the values so far, and then fits them again to all the returns. A stage's
returns are weighted by its number, so those of the early, poor strategies fade away.
"""

import numpy as np
from numpy.typing import NDArray

from bj_agents.trained import linear_strategy
from bj_agents.trained_policies import Tensors
from bj_agents.training.settings import Settings
from bj_env.counting.system import bets_by_count
from bj_env.errors import RulesError
from bj_env.rules import Rules
from bj_env.rules.actions import DECLINE, MOVES
from bj_env.rules.cards import ONE_DECK
from bj_env.rules.decisions import hand_sizes_for
from bj_env.simulation import best_ramp
from bj_env.simulation.experience import gather_experience
from bj_env.simulation.figures import count_rows
from bj_env.simulation.tally import Tally
from bj_env.strategy.arrays import COUNTS, ROUND_SLOT, VALUE_SLOTS

_UNTRIED = -1000.0  # the value of a move that was never legal, so that other rules do not tempt it
_EDGE_PER_COUNT = 0.001


class MonteCarlo:
    features = 1

    def __init__(self, rules: Rules, settings: Settings, seed: int) -> None:
        self._rules = rules.replace(min_bet=1, max_bet=None)
        self._settings = settings
        self._seed = seed
        self._sums = np.zeros(
            (hand_sizes_for(rules) * VALUE_SLOTS + 1, self.features, self.features + 1)
        )
        self._tally = Tally()
        self.steps = 0

    def learn(self, stage: int, until: int) -> None:
        strategy = linear_strategy(self.betting_flat())
        exploring = self._settings.get("exploring", 1.0)
        sums, by_count = gather_experience(
            self._rules, strategy, self._seed, range(self.steps, until), exploring, self.features
        )
        kept = stage / (stage + 1)
        self._sums = kept * self._sums + sums
        self._tally.by_count = kept * self._tally.by_count + by_count
        self.steps = until

    def tensors(self) -> Tensors:
        return self.betting_flat()

    def betting_flat(self) -> Tensors:
        """How it plays while it learns."""
        visits, returns = self._sums[:ROUND_SLOT, 0].T
        values = np.where(visits > 0, returns / np.maximum(visits, 1e-9), _UNTRIED)
        values[DECLINE] = 0
        return {"values": values.reshape(-1, 10, MOVES).astype(np.float32)}

    def state(self) -> Tensors:
        return {"sums": self._sums, "by_count": self._tally.by_count}

    def restore(self, state: Tensors, steps: int) -> None:
        self._sums[:] = state["sums"]
        self._tally.by_count[:] = state["by_count"]
        self.steps = steps


class Tabular(MonteCarlo):
    def __init__(self, rules: Rules, settings: Settings, seed: int) -> None:
        super().__init__(
            rules.replace(penetration=0, burn_cards=0, shuffle="random"), settings, seed
        )


class Counter(MonteCarlo):
    """Each move's value, and the round's, is linear in the shares of the unseen cards."""

    features = 10

    def __init__(self, rules: Rules, settings: Settings, seed: int) -> None:
        if not rules.has_cut_card:
            raise RulesError(
                "These rules shuffle before every round, so there is nothing to count."
            )
        super().__init__(rules, settings, seed)

    def tensors(self) -> Tensors:
        tensors = self.betting_flat()
        rows = count_rows(self._tally)
        if any(row.played for row in rows):
            ramp = best_ramp(rows, self._settings["spread"]).ramp
            tensors["bets"] = bets_by_count(ramp, COUNTS).astype(np.int64)
        return tensors

    def betting_flat(self) -> Tensors:
        weights = self._fitted_weights()
        # The round's weights, less the edge of a fresh shoe, are the tags of a balanced count.
        edge = weights[ROUND_SLOT] - np.average(weights[ROUND_SLOT], weights=ONE_DECK)
        return {
            "weights": weights[:ROUND_SLOT].reshape(-1, 10, MOVES, 10).astype(np.float32),
            "tags": -edge / (52 * _EDGE_PER_COUNT),
            "bets": np.ones(len(COUNTS), np.int64),
        }

    def _fitted_weights(self) -> NDArray[np.float64]:
        """Ridge regression. The shares add up to 1, so it shrinks towards equal weights."""
        lower = self._sums[..., :10]
        targets = self._sums[..., 10:]
        squares = lower + np.tril(lower, -1).transpose(0, 2, 1)
        penalty = self._settings["ridge"] * (np.eye(10) - 0.1) + 1e-9 * np.eye(10)
        weights = np.linalg.solve(squares + penalty, targets)[..., 0]
        weights[~lower.any(axis=(1, 2))] = _UNTRIED
        weights[DECLINE] = 0
        return weights
