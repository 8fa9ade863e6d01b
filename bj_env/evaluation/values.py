"""A grade's values by observation, and how far learnt ones are from them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.jit.arrays import read_only
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import decode_observation
from bj_env.observations.observers import one_by_one
from bj_env.players.q_tables import as_array, is_table
from bj_env.rules import Rules
from bj_env.rules.decisions import IN_SPLIT, STATES, PolicyTable
from bj_env.solver.decision_values import DecisionValues
from bj_env.solver.mdp import Mdp
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.solution import solve
from bj_env.text.output import listed, quoted


class ByObservation(Mapping[Any, Any]):
    """Exact figures, as a mapping from observations, or with `np.asarray`, as an array.

    The array is indexed by the observation, and holds nan where there is no figure.
    """

    def __init__(
        self,
        keys: list[Any],
        figures: Floats,
        shape: tuple[int, ...],
        key_of: Callable[[Any], Any] | None = None,
    ) -> None:
        self._figures = read_only(np.array(figures))
        self._places = {key: place for place, key in enumerate(keys)}
        self._shape = shape
        self._key_of = key_of  # for other ways to write an observation

    def __getitem__(self, observation: Any) -> Any:
        try:
            key = self._key_of(observation) if self._key_of else observation
            figure = self._figures[self._places[key]]
        except (KeyError, TypeError, ValueError):
            raise KeyError(observation) from None
        return figure if figure.ndim else float(figure)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        array = np.full((*self._shape, *self._figures.shape[1:]), np.nan, dtype)
        indices = np.array(list(self._places)).reshape(len(self), -1)
        array[tuple(indices.T)] = self._figures
        return array

    def __repr__(self) -> str:
        return f"<exact figures for {len(self)} observations, such as {next(iter(self))}>"


class ValueSource(Protocol):
    """Works out one kind of figure for every observation."""

    def q(self) -> ByObservation: ...

    def v(self) -> ByObservation: ...

    def visits(self) -> ByObservation: ...

    def optimal_q(self) -> ByObservation: ...


class MarkovValues:
    """By dynamic programming on the env's own model, so they are the means of its returns."""

    def __init__(self, mdp: Mdp, policy: Floats) -> None:
        self._mdp = mdp
        self._policy = policy

    @cached_property
    def _q_and_v(self) -> tuple[Floats, Floats]:
        return self._mdp.values(self._policy)

    def q(self) -> ByObservation:
        return self._by_state(self._q_and_v[0])

    def v(self) -> ByObservation:
        return self._by_state(self._q_and_v[1])

    def visits(self) -> ByObservation:
        return self._by_state(self._mdp.visits(self._policy))

    def optimal_q(self) -> ByObservation:
        return self._by_state(self._mdp.values(None)[0])

    def _by_state(self, figures: Floats) -> ByObservation:
        return ByObservation(list(range(len(figures))), figures, (len(figures),))


class HandValues:
    """Each hand's own, by Classic's tuples or else by discrete or one-hot observations."""

    def __init__(self, rules: Rules, policy: PolicyTable, *, is_classic: bool) -> None:
        self._rules = rules
        self._policy = policy
        self._is_classic = is_classic

    @cached_property
    def by_decision(self) -> DecisionValues:
        return solve(self._rules).values_of(self._policy)

    def q(self) -> ByObservation:
        return self._by_observation(self.by_decision.entries, self.by_decision.q)

    def v(self) -> ByObservation:
        return self._by_observation(self.by_decision.entries, self.by_decision.v)

    def visits(self) -> ByObservation:
        return self._by_observation(self.by_decision.entries, self.by_decision.visits)

    def optimal_q(self) -> ByObservation:
        optimal = solve(self._rules).values_of(None)
        return self._by_observation(optimal.entries, optimal.q)

    def _by_observation(self, entries: Ints, figures: Floats) -> ByObservation:
        if self._is_classic:
            is_unsplit = IN_SPLIT[entries % STATES] == 0  # a tuple cannot tell a split hand
            entries = entries[is_unsplit]
            figures = figures[is_unsplit]
            observer = observer_for(self._rules, "classic")
        else:
            shows_cards = bool(entries.max() >= STATES)
            observer = observer_for(self._rules, observation="discrete", shows_cards=shows_cards)
        observations = observer.observe(observer.at_the_start(entries))
        space: Any = observer.observation_space()
        if self._is_classic:
            keys = list(one_by_one(observations))
            shape = tuple(int(part.n) for part in space)
        else:
            keys = observations.tolist()
            shape = (int(space.n),)
        if figures.ndim == 2:
            figures = figures[:, : observer.action_count]
        by_hand = {decode_observation(key): key for key in keys}
        return ByObservation(keys, figures, shape, _KeyOfHand(by_hand))


@dataclass(frozen=True)
class _KeyOfHand:
    by_hand: dict[Any, Any]

    def __call__(self, observation: Any) -> Any:
        return self.by_hand[decode_observation(observation)]


class Deviation(NamedTuple):
    """How far learnt action values are from the optimal ones.

    Attributes:
        rmse: The root of the mean squared error.
        bias: The mean error, which is above 0 where they overestimate.
    """

    rmse: float
    bias: float


class HasValues:
    """The figures by observation that an exact grade has. Each turns into an array."""

    def _value_source(self) -> ValueSource:
        raise NotImplementedError

    @cached_property
    def q(self) -> ByObservation:
        """The value of each action, if the policy plays on. An illegal one has minus infinity."""
        return self._value_source().q()

    @cached_property
    def v(self) -> ByObservation:
        """The value of playing on by the policy."""
        return self._value_source().v()

    @cached_property
    def visits(self) -> ByObservation:
        """How often the policy comes to each observation in an episode."""
        return self._value_source().visits()

    @cached_property
    def optimal_q(self) -> ByObservation:
        """The value of each action, if play goes on optimally."""
        return self._value_source().optimal_q()

    def value_error(self, learnt: Any) -> Deviation:
        """Hold learnt action values to `optimal_q`.

        Each legal action counts as often as the graded policy visits its observation.

        Args:
            learnt: An array or a dict, in which `learnt[observation]` has a value for each action.
                A dict's keys may also be (observation, action).

        Returns:
            Their `rmse` and their `bias`.

        Raises:
            InputError: It is no table, or a legal action of a visited observation has no finite
                value.
        """
        if not is_table(learnt):
            raise InputError(f"Give the action values as an array or a dict, not {quoted(learnt)}.")
        visited = [key for key, visits in self.visits.items() if visits > 0]
        exact = np.array([self.optimal_q[key] for key in visited])
        is_legal = np.isfinite(exact)
        if not isinstance(learnt, Mapping):
            learnt = as_array(learnt)
        row_of = _row_by_pairs if _is_by_pairs(learnt) else _row_of
        values = np.array([row_of(learnt, key, exact.shape[1]) for key in visited])
        is_lacking = (is_legal & ~np.isfinite(values)).any(axis=1)
        if is_lacking.any():
            lacking = [key for key, lacks in zip(visited, is_lacking, strict=True) if lacks]
            raise InputError(
                f"The table lacks {exact.shape[1]} finite action values for the observations "
                f"{listed(lacking)}. Index it by this env's observation, and then by the action."
            )
        errors = values[is_legal] - exact[is_legal]
        weights = np.repeat([self.visits[key] for key in visited], is_legal.sum(axis=1))
        mean_square = np.average(errors**2, weights=weights)
        return Deviation(float(np.sqrt(mean_square)), float(np.average(errors, weights=weights)))


def _is_by_pairs(table: Any) -> bool:
    """Whether its keys are (observation, action). No observation is a tuple of two."""
    first = next(iter(table), None) if isinstance(table, Mapping) else None
    return isinstance(first, tuple) and len(first) == 2


def _entry_of(table: Any, key: Any) -> Any:
    """A defaultdict gives its default, and is left as it is."""
    if isinstance(table, Mapping) and key not in table:
        default = getattr(table, "default_factory", None)
        return default() if default else np.nan
    return table[key]


def _row_by_pairs(table: Any, observation: Any, actions: int) -> Floats:
    row = [_entry_of(table, (observation, action)) for action in range(actions)]
    return _row_of({observation: row}, observation, actions)


def _row_of(table: Any, observation: Any, actions: int) -> Floats:
    """nan where it has no such row."""
    try:
        row = _entry_of(table, observation)
        if isinstance(row, Mapping):
            row = [row.get(action, np.nan) for action in range(actions)]
        return np.asarray(row, np.float64).reshape(actions)
    except (IndexError, TypeError, ValueError):
        return np.full(actions, np.nan)
