"""What a policy may answer to a batch of observations: actions, or their probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import action_number
from bj_env.errors import InputError
from bj_env.observations.observers import Masks

Policy = Callable[[Any, Masks], Any]  # of a batch of observations, and their masks


def checked_actions(answers: Any, size: int, action_count: int) -> NDArray[np.int64]:
    is_plain = isinstance(answers, np.ndarray) and answers.dtype.kind in "iu"
    if is_plain and answers.shape == (size,) and 0 <= answers.min() <= answers.max() < action_count:
        return np.asarray(answers, np.int64)
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if not hasattr(answers, "__len__") or len(answers) != size:
        raise InputError("A policy must return an action for each observation in a batch.")
    return np.array([_action(answer, action_count) for answer in answers], np.int64)


def checked_chances(answers: Any, size: int, action_count: int) -> NDArray[np.float64]:
    try:
        chances = np.array([each.tolist() if hasattr(each, "tolist") else each for each in answers])
        chances = chances.astype(np.float64).reshape(size, action_count)
    except (TypeError, ValueError):
        raise InputError(
            f"With probabilities=True, a policy must return {action_count} numbers for each "
            "observation: the chance of each action."
        ) from None
    sums = chances.sum(axis=1, keepdims=True)
    if not ((chances >= 0).all() and np.allclose(sums, 1, atol=1e-4)):
        raise InputError(
            "A policy's probabilities must not be negative, and must add up to 1. If these are "
            "logits, apply a softmax."
        )
    return np.asarray(chances / sums)


def sampled(chances: NDArray[np.float64]) -> NDArray[np.int64]:
    """By NumPy's global generator, which a run seeds."""
    draws = np.random.random((len(chances), 1))  # noqa: NPY002
    return np.asarray((draws < chances.cumsum(axis=1)).argmax(axis=1))


def best_legal(scores: Any, masks: Masks) -> NDArray[np.int64]:
    scores = np.asarray(scores, np.float64)
    if scores.shape != masks.shape or np.isnan(scores[masks > 0]).any():
        raise InputError(f"Action values must be {masks.shape[1]} numbers for each observation.")
    return np.asarray(np.where(masks, scores.clip(min=-1e300), -np.inf).argmax(axis=1))


def _action(answer: Any, action_count: int) -> int:
    if type(answer) is int and 0 <= answer < action_count:
        return answer
    if np.size(answer) == action_count:
        raise InputError(
            "The policy returned a number for each action. If those are its chances, add "
            "probabilities=True. If they are values, return their argmax."
        )
    single = np.asarray(answer).item() if np.size(answer) == 1 else answer
    return action_number(single, action_count)
