"""Users' functions, and what they take. That is found out on a copy, which may have a memory."""

import copy
import inspect
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from bj_env.errors import AgentError, InputError
from bj_env.game.table import Table
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import Masks, Observer
from bj_env.rules import Rules
from bj_env.rules.actions import as_action
from bj_env.rules.decisions import Numbers
from bj_env.solver.solution import solve

Function = Callable[..., Any]


class FunctionPolicy:
    """A function of one observation or of a batch, with or without the mask."""

    def __init__(self, function: Function, observer: Observer, probabilities: bool) -> None:
        self._function = function
        self._observer = observer
        self._takes_mask = takes_mask(function)
        self._answer_size = observer.action_count if probabilities else 1
        ways = ["one by one", "batch", "rows"]
        self.way = self._way_that_works(ways[1::-1] if observer.bet_sizes else ways)

    def __call__(self, observations: Any, masks: Masks) -> Any:
        return self._ask(self._function, self.way, observations, masks)

    def _way_that_works(self, ways: list[str]) -> str:
        """Where none does, the first, whose error or wrong answer will then be reported."""
        # Four rows, so that a batch is not mistaken for one observation or for one of its parts.
        first = np.repeat(solve(self._observer.rules).decisions[0], 4)
        raw_obs = self._observer.at_the_start(first)
        sample = self._observer.observe(raw_obs), self._observer.masks(raw_obs)
        for way in ways:
            try:
                answers = self._ask(copy_of(self._function), way, *sample)
                sizes = [np.size(e.tolist() if hasattr(e, "tolist") else e) for e in answers]
            except Exception:  # it is the user's code that runs here
                continue
            if sizes == [self._answer_size] * len(first):
                return way
        return ways[0]

    def _ask(self, function: Function, way: str, observations: Any, masks: Masks) -> Any:
        given = [masks] if self._takes_mask else []
        if way == "one by one":
            return list(map(function, self._observer.one_by_one(observations), *given))
        return function(np.stack(observations, 1) if way == "rows" else observations, *given)


def copy_of(player: Any) -> Any:
    """With its own copy of what it holds or closes over. What cannot be copied is shared."""
    try:
        if not isinstance(player, types.FunctionType):
            return copy.deepcopy(player)
        held = [copy.deepcopy(cell.cell_contents) for cell in player.__closure__ or ()]
        cells = tuple(map(types.CellType, held))
        defaults = copy.deepcopy(player.__defaults__)
    except Exception:  # copying fails in as many ways as there are objects
        return player
    twin = types.FunctionType(player.__code__, player.__globals__, None, defaults, cells)
    twin.__kwdefaults__ = player.__kwdefaults__
    twin.__dict__ = dict(player.__dict__)
    return twin


def parameters(function: Function) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins have no signature
        return []


def required(function: Function) -> list[str]:
    named = (p for p in parameters(function) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [each.name for each in named if each.default is each.empty]


def takes_mask(function: Function) -> bool:
    listed = parameters(function)
    has_any_number = any(each.kind is each.VAR_POSITIONAL for each in listed)
    return (
        len(required(function)) >= 2 or has_any_number or any("mask" in p.name for p in listed[1:2])
    )


def takes_view(function: Function, rules: Rules) -> bool:
    """By its argument's name, or else by which of the two it can answer."""
    first = next((each.name for each in parameters(function)), "")
    if "view" in first or len(required(function)) >= 2 or first.startswith("obs"):
        return "view" in first and len(required(function)) < 2
    on_observations = _answers(function, observer_for(rules), solve(rules).decisions)
    if not isinstance(on_observations, Exception):
        return False
    table = Table(rules, chips=np.inf, cards="T 6 6 9")
    table.bet(rules.min_bet)
    try:
        as_action(copy_of(function)(table.view()))
    except Exception as on_a_view:  # it is the user's code that runs here
        refuse_a_function_of_tuples(function, rules, probabilities=False)
        raise AgentError(
            f"This function fails on a view ({on_a_view!r}), and on an observation "
            f"({on_observations!r}). Mend the one that it is meant for."
        ) from on_observations
    return True


def refuse_a_function_of_tuples(function: Function, rules: Rules, probabilities: bool) -> None:
    """On one-hot arrays, `obs[0] < 20` would be graded without complaint as always hitting."""
    one_hot = observer_for(rules)
    decisions = solve(rules).decisions
    # A tuple's three places are those of the lowest totals, so leave their hands out.
    beyond = decisions[~one_hot.observe(one_hot.at_the_start(decisions))[:, :3].any(axis=1)]
    answers = _answers(function, one_hot, beyond, probabilities)
    if isinstance(answers, Exception):  # if on only some, it has a fault that grading will show
        is_blind = isinstance(_answers(function, one_hot, beyond[:1], probabilities), Exception)
    else:
        is_blind = len(answers) == 1
    if is_blind:
        on_tuples = _answers(function, observer_for(rules, "classic"), decisions, probabilities)
        if not isinstance(on_tuples, Exception) and len(on_tuples) > 1:
            raise InputError(
                "This function reads Blackjack-v1's tuples, but would be given one-hot arrays. "
                'Give that env in place of the rules, or add observation="classic" in as_agent or '
                "evaluate."
            )


def _answers(
    function: Function, observer: Observer, asked: Numbers, probabilities: bool = False
) -> Any:
    """The different answers of a copy, or else its error."""
    try:
        policy = FunctionPolicy(copy_of(function), observer, probabilities)
        raw_obs = observer.at_the_start(asked)
        answers = policy(observer.observe(raw_obs), observer.masks(raw_obs))
        return np.unique(
            [each.tolist() if hasattr(each, "tolist") else each for each in answers], axis=0
        )
    except Exception as error:  # it is the user's code that runs here
        return error
