"""How trained networks and tables play, with NumPy alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.observations.layout import (
    HAND_FEATURES,
    IS_NEW_SHOE,
    SHOWN,
    SOFT,
    SPLIT_HAND,
    UP_CARD,
    stack_level,
)
from bj_env.observations.observers import Masks
from bj_env.rules.actions import MOVES

Array = NDArray[Any]
Tensors = dict[str, Array]

CELLS = 2 * SOFT * 10  # of a chart: by total, by whether it is soft, and by the up card


def best_actions(tensors: Tensors, observations: NDArray[Any], masks: Masks) -> NDArray[Any]:
    return np.asarray(np.where(masks, _forward(tensors, observations), -np.inf).argmax(axis=1))


def bets_by_stack(bets: NDArray[Any], observations: NDArray[Any], masks: Masks) -> NDArray[Any]:
    return np.asarray(bets[stack_level(observations)])


def _forward(tensors: Tensors, features: NDArray[Any]) -> NDArray[Any]:
    """Linear layers with ReLU between them."""
    layers = sum(name.startswith("layer") for name in tensors) // 2
    for layer in range(layers):
        features = np.maximum(features, 0) if layer else features
        features = features @ tensors[f"layer{layer}.weight"].T + tensors[f"layer{layer}.bias"]
    return features


class GruPolicy:
    """`recurrent`: a torch GRU, a linear `head` that scores bets, and perhaps layers for moves."""

    def __init__(self, tensors: Tensors, remembers: bool = True) -> None:
        self._tensors = tensors
        self._remembers = remembers
        self._memory: Array | None = None

    def reset(self) -> None:
        self._memory = None

    def __call__(self, observations: Array, masks: Masks) -> Array:
        return np.asarray(np.where(masks, self.scores(observations), -np.inf).argmax(axis=1))

    def scores(self, observations: Array) -> Array:
        """Of each action. It takes in the cards that were shown."""
        weights = self._tensors
        memory = self._memory_after(observations[:, SHOWN:IS_NEW_SHOE])
        moves = np.zeros((len(memory), MOVES))
        if "layer0.weight" in weights:
            moves = _forward(weights, np.hstack([observations[:, :HAND_FEATURES], memory]))
        return np.hstack([moves, memory @ weights["head.weight"].T + weights["head.bias"]])

    def _memory_after(self, shown: Array) -> Array:
        weights = self._tensors
        memory = self._memory
        if memory is None or not self._remembers:
            memory = np.zeros((len(shown), weights["gru.weight_hh_l0"].shape[1]), np.float32)
        given = shown @ weights["gru.weight_ih_l0"].T + weights["gru.bias_ih_l0"]
        kept = memory @ weights["gru.weight_hh_l0"].T + weights["gru.bias_hh_l0"]
        width = memory.shape[1]
        gates = (1 + np.tanh((given[:, : 2 * width] + kept[:, : 2 * width]) / 2)) / 2
        news = np.tanh(given[:, 2 * width :] + gates[:, :width] * kept[:, 2 * width :])
        self._memory = news + gates[:, width:] * (memory - news)
        return np.asarray(self._memory)


class LeastSquaresPolicy:
    """`least-squares`: all or nothing by a linear `edge`, and moves by a table of values."""

    def __init__(self, tensors: Tensors, full_shoe: Sequence[int]) -> None:
        self._edge = tensors["edge"].reshape(10)
        self._move_values = tensors["move_values"].reshape(CELLS, MOVES)
        self._full_shoe = np.array(full_shoe)
        self._seen: Array | float = 0

    def reset(self) -> None:
        self._seen = 0

    def __call__(self, observations: Array, masks: Masks) -> Array:
        is_going_on = observations[:, IS_NEW_SHOE, None] == 0
        self._seen = is_going_on * (self._seen + observations[:, SHOWN:IS_NEW_SHOE])
        edges = unseen_shares(self._full_shoe, self._seen) @ self._edge
        bets = edges[:, None] * np.arange(masks.shape[1] - MOVES)
        scores = np.hstack([self._move_values[cells_of(observations)], bets])
        return np.asarray(np.where(masks, scores, -np.inf).argmax(axis=1))


def cells_of(observations: Array) -> Array:
    totals = observations[:, :SOFT].argmax(axis=1)
    ups = observations[:, UP_CARD:SPLIT_HAND].argmax(axis=1)
    return np.asarray((2 * totals + (observations[:, SOFT] > 0)) * 10 + ups)


def unseen_shares(full_shoe: Array, seen: Array) -> Array:
    unseen = full_shoe - seen
    return np.asarray(unseen / np.maximum(unseen.sum(axis=1, keepdims=True), 1))
