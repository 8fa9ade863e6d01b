"""A GRU that bets by the cards that it has been shown, played with NumPy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.files.trained import Tensors
from bj_env.actions import MOVES
from bj_env.toolkit import IS_NEW_SHOE, SHOWN, Masks

Array = NDArray[Any]


class RecurrentBettor:
    """The tensors are those of a torch GRU, and of a linear `head` with a score for each bet."""

    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self._memory: Array | None = None

    def forget(self) -> None:
        self._memory = None

    def __call__(self, observations: Array, masks: Masks) -> Array:
        scores = self.scores(observations[:, SHOWN:IS_NEW_SHOE])
        return np.asarray(MOVES + np.where(masks[:, MOVES:], scores, -np.inf).argmax(axis=1))

    def scores(self, shown: Array) -> Array:
        """Take in how many cards of each value were shown."""
        weights, memory = self._tensors, self._memory
        if memory is None:
            memory = np.zeros((len(shown), weights["gru.weight_hh_l0"].shape[1]), np.float32)
        given = shown @ weights["gru.weight_ih_l0"].T + weights["gru.bias_ih_l0"]
        kept = memory @ weights["gru.weight_hh_l0"].T + weights["gru.bias_hh_l0"]
        width = memory.shape[1]
        gates = (1 + np.tanh((given[:, : 2 * width] + kept[:, : 2 * width]) / 2)) / 2
        news = np.tanh(given[:, 2 * width :] + gates[:, :width] * kept[:, 2 * width :])
        self._memory = news + gates[:, width:] * (memory - news)
        return np.asarray(self._memory @ weights["head.weight"].T + weights["head.bias"])
