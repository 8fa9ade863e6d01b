"""Users' functions of an observation, as policies over batches."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from bj_env.observations.observers import Masks, Observer, ShoeObserver

Function = Callable[..., Any]


class FunctionPolicy:
    """Its first call finds out whether the function takes one observation, or a batch."""

    def __init__(self, function: Function, observer: Observer, probabilities: bool) -> None:
        self._function, self._observer = function, observer
        self._answer_size = observer.action_count if probabilities else 1
        optional_mask = any("mask" in each.name for each in parameters(function)[1:2])
        self._takes_mask = len(required(function)) >= 2 or optional_mask or _takes_any(function)
        # A function of the betting envs may keep a memory, which trial calls would spoil.
        self._way = "batch" if isinstance(observer, ShoeObserver) else None

    def __call__(self, observations: Any, masks: Masks) -> Any:
        self._way = self._way or self._way_that_works(observations, masks)
        return self._ask(self._way, observations, masks)

    def _way_that_works(self, observations: Any, masks: Masks) -> str:
        """Where none does, the plainest, whose error or wrong answer will then be reported."""
        # Four rows, so that a batch is not mistaken for one observation or for one of its parts.
        rows = np.zeros(4, np.int64)
        is_tuple = isinstance(observations, tuple)
        sample = tuple(part[rows] for part in observations) if is_tuple else observations[rows]
        for way in ("one by one", "batch", "rows") if is_tuple else ("one by one", "batch"):
            try:
                answers = self._ask(way, sample, masks[rows])
                sizes = [
                    np.size(each.tolist() if hasattr(each, "tolist") else each) for each in answers
                ]
            except Exception:  # it is the user's code that runs here
                continue
            if sizes == [self._answer_size] * len(rows):
                return way
        return "one by one"

    def _ask(self, way: str, observations: Any, masks: Masks) -> Any:
        given = [masks] if self._takes_mask else []
        if way == "one by one":
            return list(map(self._function, self._observer.one_by_one(observations), *given))
        return self._function(np.stack(observations, 1) if way == "rows" else observations, *given)


def parameters(function: Function) -> list[inspect.Parameter]:
    listed = _all_parameters(function)
    return [each for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def required(function: Function) -> list[str]:
    return [each.name for each in parameters(function) if each.default is each.empty]


def _all_parameters(function: Function) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins have no signature
        return []


def _takes_any(function: Function) -> bool:
    return any(each.kind is each.VAR_POSITIONAL for each in _all_parameters(function))
