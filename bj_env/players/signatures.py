"""What a user's function says of its own arguments."""

import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]

OBSERVATION_NAMES = ("obs", "ob", "observation", "observations", "state", "states", "s", "o", "x")


def parameters(function: Function) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins have no signature
        return []


def required(function: Function) -> list[str]:
    named = (p for p in parameters(function) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [each.name for each in named if each.default is each.empty]


def takes_mask(function: Function) -> bool:
    """Whether it needs a second argument, or has one that is named as the mask."""
    is_named = any(is_mask(each.name) for each in parameters(function)[1:2])
    return len(required(function)) >= 2 or is_named


def is_mask(name: str) -> bool:
    return name.endswith(("mask", "masks"))
