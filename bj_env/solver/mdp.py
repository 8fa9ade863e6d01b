"""A finite Markov decision process whose episodes always end, and dynamic programming on it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.solver.multisets import Floats, Ints

Transition = tuple[float, int, float, bool]  # probability, next state, mean reward, terminated
ToyText = dict[int, dict[int, list[Transition]]]


@contextmanager
def collector_paused() -> Iterator[None]:
    """While a model's million tuples are made, Python would search them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A game's whole model, as arrays.

    The first five are parallel: a row for each outcome of each legal action, in order of state and
    action.

    Attributes:
        state: Where the step starts.
        action: The action taken there.
        next_state: Where it leads.
        probability: Of this outcome, given the state and the action.
        reward: The mean reward of this outcome.
        legal: Whether each [state, action] is legal.
        terminal: By state, whether it ends an episode. Such a state stays put and pays nothing.
        initial: By state, the probability that a plain reset deals it.
    """

    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    legal: NDArray[np.bool_]
    terminal: NDArray[np.bool_]
    initial: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Mdp:
    """The transitions are parallel arrays, in order of state and action, for legal actions alone.

    Attributes:
        masks: Whether each [state, action] is legal.
        fallback: By state, the action that an illegal one becomes.
        is_terminal: By state. Such a state leads to itself, and pays nothing.
        initial: By state, the probability of starting there.
        stages: Ranges of states. No transition leads to an earlier range.
        origins: By transition: its state times the number of actions, plus its action.
    """

    masks: NDArray[np.bool_]
    fallback: Ints
    is_terminal: NDArray[np.bool_]
    initial: Floats
    stages: list[range]
    origins: Ints
    probabilities: Floats
    next_states: Ints
    rewards: Floats

    def as_arrays(self) -> Model:
        """Copies, since every env of a game shares this."""
        states, actions = np.divmod(self.origins, self.masks.shape[1])
        return Model(
            state=states,
            action=actions,
            next_state=self.next_states.copy(),
            probability=self.probabilities.copy(),
            reward=self.rewards.copy(),
            legal=self.masks.copy(),
            terminal=self.is_terminal.copy(),
            initial=self.initial.copy(),
        )

    @collector_paused()
    def as_toy_text(self) -> ToyText:
        """As `P` in Gymnasium's toy-text envs, for every state and every action."""
        columns = self.probabilities, self.next_states, self.rewards
        ends = self.is_terminal[self.next_states].tolist()
        transitions = list(zip(*map(_as_shared_objects, columns), ends, strict=True))
        edges = self.origins.searchsorted(np.arange(self.masks.size + 1)).tolist()
        listed = [transitions[start:stop] for start, stop in pairwise(edges)]
        actions = self.masks.shape[1]
        return {
            state: {
                action: listed[state * actions + action] or listed[state * actions + fallback][:]
                for action in range(actions)
            }
            for state, fallback in enumerate(self.fallback.tolist())
        }

    def with_fallbacks(self, wanted: Floats) -> tuple[Floats, Floats]:
        """[state, action] probabilities with the illegal ones' on the fallback; and their sums."""
        legal = wanted * self.masks
        illegal = (wanted - legal).sum(axis=1)
        legal[np.arange(len(legal)), self.fallback] += illegal
        return legal, illegal

    def values(self, policy: Floats | None, gamma: float = 1.0) -> tuple[Floats, Floats]:
        """`q` and `v` under legal [state, action] probabilities, or else the optimal ones."""
        q = np.zeros(self.masks.shape)
        v = np.zeros(len(self.masks))
        actions = self.masks.shape[1]
        for stage in reversed(self.stages):
            states = slice(stage.start, stage.stop)
            own = self._transitions_from(stage)
            origins = self.origins[own] - stage.start * actions
            before = None
            while not np.array_equal(before, v[states]):  # type: ignore[arg-type]
                before = v[states].copy()  # no state comes twice, so this ends exactly
                later = gamma * v[self.next_states[own]]
                returns = self.probabilities[own] * (self.rewards[own] + later)
                q[states] = np.bincount(origins, returns, q[states].size).reshape(-1, actions)
                if policy is None:
                    v[states] = np.where(self.masks[states], q[states], -np.inf).max(axis=1)
                else:
                    v[states] = (policy[states] * q[states]).sum(axis=1)
        return np.where(self.masks, q, -np.inf), v

    def visits(self, policy: Floats, gamma: float = 1.0) -> Floats:
        """How often an episode takes a step from each state, with step t counting `gamma**t`."""
        visits = np.zeros(len(self.masks))
        arriving = self.initial.copy()
        for stage in self.stages:
            states = slice(stage.start, stage.stop)
            own = self._transitions_from(stage)
            sources = self.origins[own] // self.masks.shape[1] - stage.start
            shares = gamma * policy.take(self.origins[own]) * self.probabilities[own]
            while (here := arriving[states] * ~self.is_terminal[states]).any():
                visits[states] += here
                arriving[states] = 0
                np.add.at(arriving, self.next_states[own], here[sources] * shares)
        return visits

    def _transitions_from(self, stage: range) -> slice:
        actions = self.masks.shape[1]
        return slice(*self.origins.searchsorted([stage.start * actions, stage.stop * actions]))


def _as_shared_objects(column: NDArray[Any]) -> list[Any]:
    """Python numbers, of which equal ones are one object. That halves a large model's memory."""
    distinct, places = np.unique(column, return_inverse=True)
    shared: list[Any] = distinct.astype(object)[places].tolist()
    return shared
