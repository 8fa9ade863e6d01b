"""What a policy is, and the checks on its answers."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.observations.observers import Masks
from bj_env.rules.actions import action_number, as_action


class Interface(NamedTuple):
    """What a policy meets at the outside of its env."""

    observations: spaces.Space[Any]
    actions: spaces.Space[Any]
    is_wrapped: bool = False
    is_vector: bool = False

    @property
    def action_count(self) -> int:
        """0 unless the actions are numbered from 0."""
        space = self.actions
        return int(space.n) if isinstance(space, spaces.Discrete) and not space.start else 0

    def answer_size(self, *, probabilities: bool) -> int:
        """How many numbers answer one observation."""
        return self.action_count if probabilities else math.prod(self.actions.shape or ())


class Policy:
    """Answers observations: with actions, or with the probability of each."""

    @property
    def takes_batches(self) -> bool:
        """Whether many episodes may be played side by side, a row for each."""
        return True

    @property
    def has_memory(self) -> bool:
        """Whether it has shown a state, which it carries through an episode."""
        return False

    def batch(self, observations: Any, masks: Masks) -> Any:
        raise NotImplementedError

    def one(self, observation: Any, mask: Masks) -> Any:
        return self.batch(stacked([observation]), mask[None])[0]

    def restart(self) -> None:
        """Every row begins a new episode."""


class BatchPolicy(Policy):
    """One of our own functions of a batch and its masks."""

    def __init__(self, function: Callable[[Any, Masks], Any]) -> None:
        self._function = function

    def batch(self, observations: Any, masks: Masks) -> Any:
        return self._function(observations, masks)


def stacked(rows: Sequence[Any]) -> Any:
    """Observations as a vector env would give them."""
    first = rows[0]
    if isinstance(first, dict):
        return {key: stacked([row[key] for row in rows]) for key in first}
    if isinstance(first, tuple):
        return tuple(map(stacked, zip(*rows, strict=True)))
    return np.array(rows)


def checked_actions(answers: Any, size: int, action_count: int) -> NDArray[np.int64]:
    is_plain = isinstance(answers, np.ndarray) and answers.dtype.kind in "iu"
    if is_plain and answers.shape == (size,) and 0 <= answers.min() <= answers.max() < action_count:
        return np.asarray(answers, np.int64)
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if not hasattr(answers, "__len__") or len(answers) != size:
        raise InputError("A policy must return an action for each observation in a batch.")
    return np.array([checked_action(answer, action_count) for answer in answers], np.int64)


def checked_action(answer: Any, action_count: int) -> int:
    if type(answer) is int and 0 <= answer < action_count:
        return answer
    if isinstance(answer, str):
        answer = as_action(answer)
    numbers = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer)
    if numbers.size == action_count > 1:
        raise InputError(
            "The policy returned a number for each action. If those are its chances, add "
            "probabilities=True. If they are values, return their argmax."
        )
    return action_number(numbers.item() if numbers.size == 1 else answer, action_count)


def checked_probabilities(answers: Any, size: int, action_count: int) -> NDArray[np.float64]:
    try:
        action_probabilities = np.array(
            [each.tolist() if hasattr(each, "tolist") else each for each in answers]
        )
        action_probabilities = action_probabilities.astype(np.float64).reshape(size, action_count)
    except (TypeError, ValueError):
        raise InputError(
            f"With probabilities=True, a policy must return {action_count} numbers for each "
            "observation: the chance of each action."
        ) from None
    sums = action_probabilities.sum(axis=1, keepdims=True)
    if not ((action_probabilities >= 0).all() and np.allclose(sums, 1, atol=1e-4)):
        raise InputError(
            "A policy's probabilities must not be negative, and must add up to 1. If these are "
            "logits, apply a softmax."
        )
    return np.asarray(action_probabilities / sums)


def sampled(action_probabilities: NDArray[np.float64]) -> NDArray[np.int64]:
    """By NumPy's global generator, which a run seeds."""
    draws = np.random.random((len(action_probabilities), 1))  # noqa: NPY002
    return np.asarray((draws < action_probabilities.cumsum(axis=1)).argmax(axis=1))


def best_legal(scores: Any, masks: Masks) -> NDArray[np.int64]:
    scores = np.asarray(scores)
    if (
        scores.shape != masks.shape
        or scores.dtype.kind not in "biuf"
        or np.isnan(scores[masks > 0]).any()
    ):
        raise InputError(f"Action values must be {masks.shape[1]} numbers for each observation.")
    return np.asarray(
        np.where(masks, scores.astype(float).clip(min=-1e300), -np.inf).argmax(axis=1)
    )
