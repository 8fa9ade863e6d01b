"""Reads what a policy answers: an action, or a number for each action. Every kind is read here."""

import contextlib
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.observations.observers import Masks
from bj_env.rules.actions import BY_WORD, DECLINE, MOVES, STAND
from bj_env.rules.decisions import Numbers

Floats = NDArray[np.float64]

_GIVES_NUMBERS = -1  # in place of a row's action
_SUM_TOLERANCE = 1e-4
_WHOLE = (int, np.integer, np.bool_)


class Doubt(IntEnum):
    """Why an answer cannot be played. That matters only in a state that the policy comes to."""

    NONE = 0
    LACKING = 1  # it has no entry, or no value for a legal action
    MASKING = 2  # its largest number is an illegal action's, and nobody has said what to do then


class Choices(NamedTuple):
    """What a policy does in some states. One that gives no chances has one option in each."""

    options: NDArray[Any]  # [state, option]: an action
    chances: Floats  # [state, option]
    doubts: NDArray[np.int8]  # [state]

    @classmethod
    def certain(cls, actions: NDArray[Any], doubts: NDArray[np.int8] | None = None) -> Self:
        doubts = np.zeros(len(actions), np.int8) if doubts is None else doubts
        return cls(actions[:, None], np.ones((len(actions), 1)), doubts)

    @classmethod
    def joined(cls, parts: "list[Choices]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, places: Any) -> "Choices":
        return Choices(self.options[places], self.chances[places], self.doubts[places])

    def drawn(self) -> Numbers:
        """An option in each state, by NumPy's global generator, which a run seeds."""
        if self.chances.shape[1] == 1:
            return np.zeros(len(self.chances), np.int64)
        draws = np.random.random((len(self.chances), 1))  # noqa: NPY002
        return np.asarray((draws < self.chances.cumsum(axis=1)).argmax(axis=1))

    def actions(self, options: Numbers) -> NDArray[Any]:
        if self.options.shape[1] == 1:
            return self.options[:, 0]
        return np.asarray(self.options[np.arange(len(options)), options])

    def by_action(self, action_count: int) -> Floats:
        """[state, action]: the chance of each."""
        table = np.zeros((len(self.options), action_count))
        np.add.at(table, (np.arange(len(table))[:, None], self.options), self.chances)
        return table


class WrongShape(Exception):
    """An answer is neither an action nor a number for each."""

    def __init__(self, answer: object) -> None:
        self.answer = answer


class _Evidence:
    """What answers have shown. It is no memory of the player's, so a pickle leaves it out."""

    are_values = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Evidence, ()


class Reader:
    """Turns answers into choices, by what the caller has said: `as_agent` explains the words."""

    def __init__(
        self, action_count: int, probabilities: bool | None, masked: bool | None, is_wrapped: bool
    ) -> None:
        self._action_count = action_count
        self._probabilities = probabilities
        self._masked = masked
        self._is_wrapped = is_wrapped
        self._evidence = _Evidence()
        self._one_hot = np.eye(action_count)
        self._every_action = np.arange(action_count)[None]
        # Whole numbers could be a batch of actions, from a function that took one row for many.
        self._kinds = "biuf" if probabilities else "f"

    def is_an_action(self, answer: Any) -> bool:
        return isinstance(answer, _WHOLE) and 0 <= int(answer) < self._action_count

    def plain_actions(self, answers: Any, count: int) -> Numbers | None:
        """The usual case, which needs no reading: `count` actions, as numbers."""
        if isinstance(answers, np.ndarray):
            if answers.shape != (count,) or answers.dtype.kind not in "biu":
                return None
            ends = answers.tolist() if count == 1 else (answers.min(), answers.max())
        elif isinstance(answers, list) and len(answers) == count:
            ends = answers
        else:
            return None
        return np.array(answers, np.int64) if all(map(self.is_an_action, ends)) else None

    def read(self, answers: Any, masks: Masks) -> Choices:
        """`answers` has one for each row of `masks`."""
        actions, numbers = self._in_shape(answers, len(masks))
        doubts = np.zeros(len(masks), np.int8)
        rows = slice(None) if len(numbers) == len(masks) else actions == _GIVES_NUMBERS
        if not self._probabilities:
            if len(numbers):
                actions[rows], doubts[rows] = self._best(numbers, self._legal(masks[rows]))
            return Choices.certain(actions, doubts)
        chances = self._one_hot[actions]
        if len(numbers):
            chances[rows], doubts[rows] = self._chances(numbers, self._legal(masks[rows]))
        return Choices(self._every_action.repeat(len(masks), axis=0), chances, doubts)

    def _in_shape(self, answers: Any, count: int) -> tuple[Numbers, Floats]:
        """Each row's action, and the numbers of the rows that give those instead."""
        if isinstance(answers, tuple) and not all(map(np.isscalar, answers)):
            raise WrongShape(answers)
        rows = answers if isinstance(answers, list | tuple) else as_numpy(answers)
        if (plain := self.plain_actions(rows, count)) is not None:
            return plain, self._one_hot[:0]
        if getattr(rows, "ndim", 1) == 0 or len(rows) != count:
            raise WrongShape(answers)
        is_a_table = isinstance(rows, np.ndarray) and rows.shape == (count, self._action_count)
        if is_a_table and as_numpy(rows).dtype.kind in self._kinds:
            return np.full(count, _GIVES_NUMBERS), np.asarray(rows, np.float64)
        read = list(map(self.one_in_shape, rows))
        actions = [each if isinstance(each, int) else _GIVES_NUMBERS for each in read]
        numbers = [each for each in read if not isinstance(each, int)]
        return np.array(actions), np.array(numbers, np.float64)

    def one_in_shape(self, answer: Any) -> int | NDArray[Any]:
        """An action, or a number for each."""
        if self.is_an_action(answer):
            return int(answer)
        # (action, log-probability) would pass for the values of two actions.
        is_mixed = isinstance(answer, list) and any(isinstance(each, _WHOLE) for each in answer)
        if (isinstance(answer, tuple) or is_mixed) and not self._probabilities:
            raise WrongShape(answer)
        meant = BY_WORD.get(answer.strip().lower()) if isinstance(answer, str) else answer
        numbers = as_numpy(meant).squeeze()
        kind = numbers.dtype.kind
        if kind in self._kinds and numbers.shape == (self._action_count,):
            return numbers
        if kind in "biu" and not numbers.ndim and 0 <= numbers < self._action_count:
            return int(numbers)
        raise WrongShape(answer)

    def _legal(self, masks: Masks) -> NDArray[np.bool_]:
        if masks.shape[1] == self._action_count:
            return masks > 0
        if self._masked:
            raise InputError(
                f"This env has {self._action_count} actions, and its mask has {masks.shape[1]}. A "
                "wrapper that changes the actions needs an action_masks() of its own. Or play the "
                "plain argmax: masked=False."
            )
        return np.ones((len(masks), self._action_count), bool)

    def _best(self, numbers: Floats, is_legal: NDArray[np.bool_]) -> tuple[Numbers, Any]:
        self._refuse_what_could_be_chances(numbers)
        values = np.fmax(numbers, -1e300)  # a blank is the least, and still beats an illegal action
        if self._masked is False:
            actions = values.argmax(axis=1)
        else:
            actions = np.where(is_legal, values, -np.inf).argmax(axis=1)
        doubts = np.zeros(len(actions), np.int8)
        if self._masked is None:
            largest = values.argmax(axis=1)
            is_unsure = (largest != actions) & _has_choice(is_legal)
            if not self._is_wrapped:  # behind wrappers, the fallback's number is not known
                is_unsure &= actions != fallback_in(is_legal)
            actions[is_unsure] = largest[is_unsure]
            doubts[is_unsure] = Doubt.MASKING
        if np.count_nonzero(is_blank := np.isnan(numbers) & is_legal):
            is_lacking = is_blank.any(axis=1)
            actions[is_lacking] = fallback_in(is_legal[is_lacking])
            doubts[is_lacking & _has_choice(is_legal)] = Doubt.LACKING
        return actions, doubts

    def _refuse_what_could_be_chances(self, numbers: Floats) -> None:
        if self._probabilities is not None or self._evidence.are_values:
            return
        filled = np.nan_to_num(numbers, neginf=-1, posinf=-1)
        filled = filled[filled.any(axis=1)]
        if not _are_chances(filled):
            self._evidence.are_values = True
        elif (filled.max(axis=1) < 1 - _SUM_TOLERANCE).any():
            raise InputError(
                "This policy's numbers add up to 1, so they have two readings. If they are the "
                "chances of its actions, add probabilities=True (--probabilities). To play the "
                "largest, add probabilities=False (--no-probabilities)."
            )

    def _chances(self, numbers: Floats, is_legal: NDArray[np.bool_]) -> tuple[Floats, Any]:
        chances = numbers
        doubts = np.zeros(len(numbers), np.int8)
        if not _are_chances(chances):
            chances = np.nan_to_num(numbers)
            is_lacking = (np.isnan(numbers) & is_legal).any(axis=1) | ~chances.any(axis=1)
            chances[is_lacking] = self._one_hot[fallback_in(is_legal[is_lacking])]
            doubts[is_lacking & _has_choice(is_legal)] = Doubt.LACKING
            if not _are_chances(chances):
                raise InputError(
                    "A policy's probabilities must not be negative, and must add up to 1. If these "
                    "are logits, apply a softmax. If they are values, leave out probabilities=True."
                )
        if self._masked:
            chances = chances * is_legal
            chances = np.where(chances.any(axis=1, keepdims=True), chances, is_legal)
            chances[~chances.any(axis=1), STAND] = 1  # it has no action for this decision
        return chances / chances.sum(axis=1, keepdims=True), doubts


def fallback_in(masks: NDArray[Any]) -> Numbers:
    """What an env does for an illegal action: it stands, declines, or makes the smallest bet."""
    actions = np.array([each for each in (STAND, DECLINE, MOVES) if each < masks.shape[1]])
    return np.asarray(actions[masks[:, actions].argmax(axis=1)])


def as_numpy(value: Any) -> NDArray[Any]:
    """Of numbers, a tensor or a distribution of actions. Anything else gives an array of None."""
    if isinstance(value, np.ndarray):
        return value
    value = getattr(value, "probs", value)
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        # A tensor may have a gradient, a device or a type that NumPy lacks.
        return np.asarray(value.tolist() if hasattr(value, "tolist") else value)
    return np.asarray(None)


def _has_choice(is_legal: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(is_legal.sum(axis=1) > 1)


def _are_chances(numbers: Floats) -> bool:
    strays = np.abs(numbers.sum(axis=1) - 1)
    return bool(numbers.min(initial=0) >= 0 and strays.max(initial=0) <= _SUM_TOLERANCE)
