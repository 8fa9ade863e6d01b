"""The user's own player, named as `module:object`."""

import inspect
from collections.abc import Callable
from functools import reduce
from typing import Any

from agents.importing import import_own
from agents.sb3_zip import model_agent
from agents.scripted import chart_player
from bj_env.actions import Action
from bj_env.charts import Chart
from bj_env.envs.observations import ONE_HOT
from bj_env.errors import AgentError
from bj_env.rules import Rules
from bj_env.situations import MASKS
from bj_env.table import Agent, View


class _Function:
    """A function of the view, or of the Round env's observation and mask."""

    def __init__(self, function: Callable[..., Action]) -> None:
        self._function = function
        names = _required(function)
        self._takes_view = len(names) < 2 and not any(name.startswith("obs") for name in names)
        second = _parameters(function)[1:2]
        self._takes_mask = len(names) >= 2 or any("mask" in each.name for each in second)
        self.counts_cards = getattr(function, "counts_cards", False)

    def act(self, view: View) -> Action:
        if self._takes_view:
            return self._function(view)
        masks = [MASKS[view.situation].copy()] * self._takes_mask
        return self._function(ONE_HOT[view.situation].copy(), *masks)


def load_own(spec: str, rules: Rules) -> Agent:
    """An agent, its class (made with no argument, or the rules), a function, a model or a chart."""
    module, _, name = spec.rpartition(":")
    try:
        found = reduce(getattr, name.split("."), import_own(module))
        if inspect.isclass(found):
            found = found(rules) if _required(found) else found()
    except Exception as error:  # it is the user's code that runs here
        raise AgentError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error
    return _as_agent(found, spec, rules)


def _as_agent(found: Any, spec: str, rules: Rules) -> Agent:
    if isinstance(found, Agent):
        return found
    if isinstance(found, Chart):
        return chart_player(found, rules)
    if hasattr(found, "predict"):
        return model_agent(found, rules, spec)
    if callable(found):
        return _Function(found)
    raise AgentError(f"{spec} is not an agent. It needs a method act(view), or to be a function.")


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-ins have no signature
        return []
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _required(function: Callable[..., Any]) -> list[str]:
    return [each.name for each in _parameters(function) if each.default is each.empty]
