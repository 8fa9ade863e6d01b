"""Users' functions. Each is called as its env would call it, and otherwise only if that fails."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from bj_env.errors import AgentError, BlackjackError, InputError
from bj_env.game.views import View
from bj_env.observations.observers import Masks, one_by_one
from bj_env.players.player import ChooseMove
from bj_env.players.policies import Interface, Policy, stacked
from bj_env.rules.actions import Action

Function = Callable[..., Any]

ONE = "one observation"
BATCH = "a batch"
ROWS = "a batch of rows"  # in place of a tuple of columns

_OTHER_KINDS = (
    " A function of Blackjack-v1's tuples needs that env in place of the rules, or "
    'observation="classic". One of the view has no exact value: give it to simulate.'
)


class NoFormFits(AgentError):
    """A function's first call failed in every form."""


class _Learnt:
    """What a function's first call showed. It is no memory of the player's, so copies share it,
    and a pickle leaves it out.
    """

    form: str | None = None
    unused: tuple[Any, Any] | None = None  # the first observation, and the answer to it

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Learnt, ()


class FunctionPolicy(Policy):
    """A function of one observation or of a batch, with or without the mask.

    It `is_untold` if nobody has said which kind of observation it takes.
    """

    def __init__(
        self,
        function: Function,
        interface: Interface,
        *,
        probabilities: bool,
        batch: bool | None,
        is_untold: bool,
    ) -> None:
        self._function = function
        self._takes_mask = takes_mask(function)
        self._answer_size = interface.answer_size(probabilities=probabilities)
        self._is_untold = is_untold
        batches = [BATCH, ROWS] if interface.observations.shape is None else [BATCH]
        if batch is None:
            self._forms = [*batches, ONE] if interface.is_vector else [ONE, *batches]
        else:
            self._forms = batches if batch else [ONE]
        self._learnt = _Learnt()

    @property
    def takes_batches(self) -> bool:
        return (self._learnt.form or self._forms[0]) != ONE

    def begin_with(self, observations: Any, masks: Masks) -> None:
        """Make the first call of a run now, to learn its form. Play then takes up its answer."""
        if self._learnt.form is None and len(self._forms) > 1:
            answers = self._first_call(observations, masks)
            self._learnt.unused = next(iter(one_by_one(observations))), answers

    def one(self, observation: Any, mask: Masks) -> Any:
        if self._learnt.form == ONE and self._learnt.unused is None:
            return self._call(observation, mask)
        return self._answers([observation], stacked([observation]), mask[None])[0]

    def batch(self, observations: Any, masks: Masks) -> Any:
        return self._answers(one_by_one(observations), observations, masks)

    def _answers(self, rows: Any, observations: Any, masks: Masks) -> Any:
        learnt = self._learnt
        if learnt.form is None:
            rows = list(rows)
            known = self._first_call(observations, masks, rows[0])
            if learnt.form != ONE:
                return known
            return [*known, *map(self._call, rows[1:], masks[1:])]
        if learnt.unused is not None:
            rows = list(rows)
            first, answers = learnt.unused
            learnt.unused = None
            if len(answers) == len(masks) and np.array_equal(first, rows[0]):
                return answers
        if learnt.form == ONE:
            return list(map(self._call, rows, masks))
        return self._call(_in_form(observations, learnt.form), masks)

    def _first_call(self, observations: Any, masks: Masks, first: Any = None) -> Any:
        """The answers to the whole batch, or in the form ONE, a list of the first row's."""
        first = next(iter(one_by_one(observations))) if first is None else first
        failures: dict[str, BlackjackError] = {}
        for form in self._forms:
            try:
                if form == ONE:
                    answers = [self._call(first, masks[0])]
                else:
                    answers = self._call(_in_form(observations, form), masks)
                self._check_sizes(answers, 1 if form == ONE else len(masks))
            except BlackjackError as error:
                failures[form] = error
            else:
                self._refuse_a_test_of_a_tuple(answers[0])
                self._learnt.form = form
                return answers
        listed = " ".join(f"On {form}: {error}" for form, error in failures.items())
        hint = _OTHER_KINDS if self._is_untold else ""
        raise NoFormFits(f"This function fails. {listed}{hint}") from failures[self._forms[0]]

    def _call(self, observations: Any, masks: Masks) -> Any:
        try:
            if self._takes_mask:
                return self._function(observations, masks)
            return self._function(observations)
        except (BlackjackError, BrokenPipeError):
            raise
        except Exception as error:  # it is the user's code that runs here
            raise AgentError(f"The policy raised {type(error).__name__}: {error}.") from error

    def _check_sizes(self, answers: Any, count: int) -> None:
        answers = answers.tolist() if hasattr(answers, "tolist") else answers
        if not isinstance(answers, list | tuple) or len(answers) != count:
            raise InputError("It must give an answer for each observation.")
        first = answers[0]
        size = np.array(first.tolist() if hasattr(first, "tolist") else first, object).size
        if size != self._answer_size:
            raise InputError(
                f"It gave {size} numbers, and not {self._answer_size}. For a policy that gives "
                "each action's chance, add probabilities=True; of values, return their argmax."
            )

    def _refuse_a_test_of_a_tuple(self, answer: Any) -> None:
        """On one-hot arrays, `obs[0] < 20` would be graded without complaint as always hitting."""
        if self._is_untold and isinstance(answer, np.bool_):
            raise InputError(
                "This function returns a test of its observation, as one of Blackjack-v1's tuples "
                'does. Give its env in place of the rules, or say which: observation="classic" or '
                'observation="one-hot".'
            )


def _in_form(observations: Any, form: str) -> Any:
    is_by_column = form == ROWS and isinstance(observations, tuple)
    return np.stack(observations, 1) if is_by_column else observations


class ObservationOrView:
    """Chooses moves by a function that did not say which it takes: the observation, if it can."""

    def __init__(self, by_observation: ChooseMove, by_view: ChooseMove) -> None:
        self._by_observation = by_observation
        self._by_view = by_view
        self._learnt = _Learnt()

    def __call__(self, view: View) -> tuple[Action, bool]:
        if self._learnt.form:
            return self._by_view(view)
        try:
            return self._by_observation(view)
        except NoFormFits as on_observations:
            try:
                answer = self._by_view(view)
            except BlackjackError as on_a_view:
                raise AgentError(f"{on_observations} On a view: {on_a_view}") from on_a_view
        self._learnt.form = "a view"
        return answer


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
    listed = parameters(function)
    has_any_number = any(each.kind is each.VAR_POSITIONAL for each in listed)
    is_named = any(each.name.endswith(("mask", "masks")) for each in listed[1:2])
    return len(required(function)) >= 2 or has_any_number or is_named


def takes_view(function: Function) -> bool:
    """Whether it says so, by calling its first argument `view`."""
    return [each.name for each in parameters(function)[:1]] == ["view"]


class ViewFunction:
    """A function of the view, as an agent."""

    def __init__(self, function: Callable[[View], int]) -> None:
        self.act = function
        self.counts_cards = getattr(function, "counts_cards", False)
