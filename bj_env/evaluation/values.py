"""A grade's values by observation, and how far learnt ones are from them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.evaluation.kinds import costs_by_kind
from bj_env.jit.arrays import read_only
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import decode_observation
from bj_env.observations.markov import MarkovRoundObserver
from bj_env.observations.observers import one_by_one
from bj_env.players.q_tables import as_array, is_table
from bj_env.rules import Rules
from bj_env.rules.decisions import (
    IN_SPLIT,
    STATES,
    PolicyTable,
    entries_for,
    hand_sizes_for,
    probabilities_at,
)
from bj_env.solver.decision_values import DecisionValues
from bj_env.solver.mdp import Mdp
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.solution import solve
from bj_env.text.output import listed, quoted
from bj_env.text.parsing import parse_choice

_HARDLY = 1e-30  # the weight of a state that is never visited, so that it still has a value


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
        is_as_listed = type(observation) is int and observation in self._places
        try:
            key = self._key_of(observation) if self._key_of and not is_as_listed else observation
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


class RoundValues(ValueSource, Protocol):
    """Those of a round, in which a mistake has a kind."""

    def costs_by_kind(self) -> dict[str, float]: ...


class MarkovValues:
    """By dynamic programming on the env's own model, so they are the means of its returns."""

    def __init__(self, mdp: Mdp, policy: Floats, gamma: float) -> None:
        self._mdp = mdp
        self._policy = policy
        self._gamma = gamma

    @property
    def ev(self) -> float:
        return float(self._mdp.initial @ self._q_and_v[1])

    @property
    def optimal_ev(self) -> float:
        return float(self._mdp.initial @ self._optimal_q_and_v[1])

    @cached_property
    def _q_and_v(self) -> tuple[Floats, Floats]:
        return self._mdp.values(self._policy, self._gamma)

    @cached_property
    def _optimal_q_and_v(self) -> tuple[Floats, Floats]:
        return self._mdp.values(None, self._gamma)

    def q(self) -> ByObservation:
        return self._by_state(self._q_and_v[0])

    def v(self) -> ByObservation:
        return self._by_state(self._q_and_v[1])

    def visits(self) -> ByObservation:
        return self._by_state(self._mdp.visits(self._policy))

    def optimal_q(self) -> ByObservation:
        return self._by_state(self._optimal_q_and_v[0])

    def _by_state(self, figures: Floats) -> ByObservation:
        return ByObservation(list(range(len(figures))), figures, (len(figures),))


class MarkovRoundValues(MarkovValues):
    """Those of Round or Classic."""

    def __init__(self, observer: MarkovRoundObserver, policy: Floats, gamma: float) -> None:
        super().__init__(observer.mdp, policy, gamma)
        self._rules = observer.rules
        # Of every state but the last, which ends the episode.
        self._decisions = np.array([state.decision for state in observer.model.states])

    def costs_by_kind(self) -> dict[str, float]:
        played = self._mdp.visits(self._policy, self._gamma)[:, None] * self._policy
        return costs_by_kind(self._decisions, played[:-1], self._optimal_q_and_v[0][:-1])


class TupleValues(MarkovRoundValues):
    """Classic's, by its tuples.

    A dealt blackjack shares its tuple with any soft 21. Their values are weighed by their visits.
    """

    def q(self) -> ByObservation:
        return self._means(self._q_and_v[0], self._policy)

    def v(self) -> ByObservation:
        return self._means(self._q_and_v[1], self._policy)

    def visits(self) -> ByObservation:
        return self._by_tuple(self._sums(self._mdp.visits(self._policy)))

    def optimal_q(self) -> ByObservation:
        q = self._optimal_q_and_v[0]
        return self._means(q, np.eye(q.shape[1])[q.argmax(axis=1)])

    def _means(self, figures: Floats, policy: Floats) -> ByObservation:
        weights = self._mdp.visits(policy) + _HARDLY
        if figures.ndim == 2:
            weights = weights[:, None]
        return self._by_tuple(self._sums(weights * figures) / self._sums(weights))

    def _sums(self, by_state: Floats) -> Floats:
        distinct, places = np.unique(self._decisions, return_inverse=True)
        sums = np.zeros((len(distinct), *by_state.shape[1:]))
        np.add.at(sums, places, by_state[:-1])
        return sums

    def _by_tuple(self, figures: Floats) -> ByObservation:
        return _by_observation(self._rules, np.unique(self._decisions), figures, is_classic=True)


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

    def costs_by_kind(self) -> dict[str, float]:
        entries = self.by_decision.entries
        played = self.by_decision.visits[:, None] * probabilities_at(self._policy, entries)
        optimal = solve(self._rules).values_of(None)
        alike = entries_for(entries, hand_sizes_for(self._rules) * STATES)
        return costs_by_kind(entries, played, optimal.q[optimal.entries.searchsorted(alike)])

    def _by_observation(self, entries: Ints, figures: Floats) -> ByObservation:
        return _by_observation(self._rules, entries, figures, is_classic=self._is_classic)


def _by_observation(
    rules: Rules, entries: Ints, figures: Floats, *, is_classic: bool
) -> ByObservation:
    if is_classic:
        is_unsplit = IN_SPLIT[entries % STATES] == 0  # a tuple cannot tell a split hand
        entries = entries[is_unsplit]
        figures = figures[is_unsplit]
        observer = observer_for(rules, "classic")
    else:
        shows_cards = bool(entries.max() >= STATES)
        observer = observer_for(rules, observation="discrete", shows_cards=shows_cards)
    observations = observer.observe(observer.at_the_start(entries))
    space: Any = observer.observation_space()
    if is_classic:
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
    """How far learnt values are from the exact ones.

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

    def value_error(
        self, learnt: Any, *, against: str = "optimal", where: Callable[[Any], bool] | None = None
    ) -> Deviation:
        """Hold learnt state values or action values to the exact ones.

        Each observation, or each legal action of it, counts as often as the graded policy visits
        that observation.

        Args:
            learnt: An array or a dict. In V, `learnt[observation]` is a number. In Q it has a value
                for each action, or a dict's keys are (observation, action).
            against: "optimal" for the values of optimal play, which control learns; or "policy"
                for the graded policy's own `v` or `q`, which prediction learns.
            where: Takes an observation, and says whether it counts. By default all do.

        Returns:
            Their `rmse` and their `bias`.

        Raises:
            InputError: It is no table, or it lacks a finite value that counts, or none counts.
        """
        is_own = parse_choice(against, "against", ("optimal", "policy")) == "policy"
        if not is_table(learnt):
            raise InputError(f"Give the values as an array or a dict, not {quoted(learnt)}.")
        if not isinstance(learnt, Mapping):
            learnt = as_array(learnt)
        visited = [key for key, visits in self.visits.items() if visits > 0]
        visited = [key for key in visited if where is None or where(key)]
        if not visited:
            raise InputError("`where` leaves out every observation that the policy comes to.")
        is_v = _is_of_state_values(learnt, np.size(visited[0]))
        if is_v:
            exact = np.array(
                [[self.v[key] if is_own else self.optimal_q[key].max()] for key in visited]
            )
        else:
            exact = np.array([(self.q if is_own else self.optimal_q)[key] for key in visited])
        is_legal = np.isfinite(exact)
        row_of = _row_by_pairs if _is_by_pairs(learnt) else _row_of
        values = np.array([row_of(learnt, key, exact.shape[1]) for key in visited])
        is_lacking = (is_legal & ~np.isfinite(values)).any(axis=1)
        if is_lacking.any():
            lacking = [key for key, lacks in zip(visited, is_lacking, strict=True) if lacks]
            wanted = "a finite value" if is_v else f"{exact.shape[1]} finite action values"
            raise InputError(
                f"The table lacks {wanted} for the observations {listed(lacking)}. Index V by "
                "this env's observation, and Q by that and then by the action. Or say which "
                "count: for the textbook's 200 states, add `where=lambda obs: obs[0] >= 12`."
            )
        errors = values[is_legal] - exact[is_legal]
        weights = np.repeat([self.visits[key] for key in visited], is_legal.sum(axis=1))
        mean_square = np.average(errors**2, weights=weights)
        return Deviation(float(np.sqrt(mean_square)), float(np.average(errors, weights=weights)))


def _is_of_state_values(table: Any, observation_size: int) -> bool:
    """Whether it has one number for an observation."""
    if not isinstance(table, Mapping):
        return bool(table.ndim == observation_size)
    if _is_by_pairs(table):
        return False
    default = getattr(table, "default_factory", None) or list
    entry = next(iter(table.values())) if table else default()
    return not isinstance(entry, Mapping) and as_array(entry).ndim == 0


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
