"""Four frozen tasks of off-policy evaluation, in the Bankroll env. A change takes a new name."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from bj_env.errors import InputError
from bj_env.observations.markov import MarkovBankrollObserver
from bj_env.offline.collecting import Dataset, collect
from bj_env.offline.scoring import Score, score_of
from bj_env.offline.truths import Truth, truth
from bj_env.players.answers import as_numpy
from bj_env.players.wrappers import observer_of_env
from bj_env.rules.actions import MOVES
from bj_env.solver.multisets import Floats, Ints
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_choice, parse_seed, parse_whole

Target = Callable[[ArrayLike, ArrayLike], Floats]

_BETS = (1, 2, 4, 8)
_MOST_REPEATS = 1_000_000
_FAVOURITES = {  # a target's bet when it is behind, and when it is not
    "bet 1": (1, 1),
    "bet 2": (2, 2),
    "bet 4": (4, 4),
    "bet 8": (8, 8),
    "bold when behind": (8, 1),
    "bold unless behind": (1, 8),
}


class _Settings(NamedTuple):
    chips: int
    goal: int
    max_rounds: int
    reward: str
    episodes: int = 1_000
    hides_chips: bool = False
    has_rare_weights: bool = False  # most of importance sampling's variance is never drawn


_TASKS = {
    "short": _Settings(10, 20, 5, "goal"),
    "medium": _Settings(20, 40, 15, "log", has_rare_weights=True),
    "long": _Settings(40, 80, 50, "log", has_rare_weights=True),
    "hidden": _Settings(10, 20, 5, "goal", episodes=20_000, hides_chips=True),
}


@dataclass(frozen=True, eq=False)
class _Bettor:
    """Spreads its chances over the legal bets, but for the half that any favourite bet takes."""

    is_behind: NDArray[np.bool_]  # by observation
    favourites: tuple[int, int] | None = None

    def __call__(self, obs: ArrayLike, mask: ArrayLike) -> Floats:
        observations, is_legal = self._checked(obs, mask)
        counts = is_legal.sum(axis=-1)
        uniform: Floats = is_legal / counts[..., None]
        if self.favourites is None:
            return uniform
        wanted = np.where(self.is_behind[observations], *map(_BETS.index, self.favourites))
        action = MOVES + np.minimum(wanted, counts - 1)
        favourite: Floats = np.eye(MOVES + len(_BETS)).take(action, axis=0)
        return (uniform + favourite) / 2

    def _checked(self, obs: ArrayLike, mask: ArrayLike) -> tuple[Ints, NDArray[np.bool_]]:
        observations, masks = as_numpy(obs), as_numpy(mask)
        count = len(self.is_behind)
        if (
            observations.dtype.kind not in "iu"
            or ((observations < 0) | (observations >= count)).any()
            or masks.shape != (*observations.shape, MOVES + len(_BETS))
            or not masks[..., MOVES].all()
        ):
            raise InputError(
                f"This task's policies take observations from 0 to {count - 1:,}, each with its "
                "mask, as in target(data.obs, data.mask)."
            )
        return observations, masks > 0


class Task:
    """A game, a behaviour and six targets, whose values are to be estimated. `task` makes one.

    Attributes:
        name: As given to `task`.
        episodes: How many a dataset holds.
        env: The Bankroll env behind it, which shows the whole state even in `hidden`.
        behaviour: A function from observations and masks, as the data has them, to chances.
        targets: Six more such functions, by name.
    """

    def __init__(self, name: str) -> None:
        self.name = parse_choice(name, "task", _TASKS)
        settings = _TASKS[self.name]
        self.episodes = settings.episodes
        self.env: gym.Env[Any, Any] = gym.make(
            "Blackjack/Bankroll-v0",
            rules={"decks": "inf", "max_hands": 1},
            observation="markov",
            auto_play=True,
            bets=_BETS,
            chips=settings.chips,
            goal=settings.goal,
            max_rounds=settings.max_rounds,
            reward=settings.reward,
        )
        observer = observer_of_env(self.env)
        assert isinstance(observer, MarkovBankrollObserver)
        self._masks = observer.mdp.masks
        states = np.arange(observer.state_count)
        places, rounds_left = observer.model.parts_of(states)
        is_behind = places < observer.model.start
        self._shown = 2 * rounds_left + is_behind if settings.hides_chips else states
        is_shown_behind = np.zeros(self._shown.max() + 1, bool)
        is_shown_behind[self._shown] = is_behind
        self.behaviour: Target = _Bettor(is_shown_behind)
        self.targets: dict[str, Target] = {
            name: _Bettor(is_shown_behind, bets) for name, bets in _FAVOURITES.items()
        }

    def __repr__(self) -> str:
        return f"<Task {self.name}: {self.episodes:,} episodes>"

    @cached_property
    def truths(self) -> dict[str, Truth]:
        """Each target's `Truth`. In `hidden`, its `bound` and `ratio` go by the whole state."""
        behaviour = self._table_of(self.behaviour)
        return {
            name: truth(self._table_of(target), behaviour, self.env, probabilities=True)
            for name, target in self.targets.items()
        }

    def data(self, seed: int | None = 0) -> Dataset:
        """Play the behaviour.

        Args:
            seed: The same one gives the same data. None takes a new one.

        Returns:
            The task's number of episodes, with the observations that it shows.
        """
        behaviour = self._table_of(self.behaviour)
        data = collect(behaviour, self.env, episodes=self.episodes, seed=seed, probabilities=True)
        return replace(data, obs=self._shown[data.obs], next_obs=self._shown[data.next_obs])

    def score(
        self,
        estimator: Callable[[Dataset, Target], float],
        *,
        repeats: int = 20,
        seed: int | None = 0,
    ) -> Score:
        """Hold an estimator to the exact values.

        Args:
            estimator: `estimator(data, target)` gives the target's mean return, as one number.
                `target(data.obs, data.mask)` gives its chances, by [step, action].
            repeats: How many datasets to draw, from 2 up. Each serves all six targets.
            seed: The same one gives every estimator the same datasets. None takes a new one.

        Returns:
            Its error, bias and rank correlation, beside importance sampling's exact error.

        Raises:
            InputError: It is no function, or an estimate is not one finite number.
        """
        if not callable(estimator):
            raise InputError(
                f"An estimator is a function of (data, target), not {quoted(estimator)}."
            )
        repeats = parse_whole(repeats, "repeats", 2, _MOST_REPEATS)
        seeds = np.random.SeedSequence(parse_seed(seed)).generate_state(repeats, np.uint64)
        estimates = [
            # Each call gets a copy, since an estimator may work in place.
            [
                _checked_estimate(estimator(copy.deepcopy(data), target), name)
                for name, target in self.targets.items()
            ]
            for data in map(self.data, seeds.tolist())
        ]
        values = np.array([each.value for each in self.truths.values()])
        variance = np.mean([each.variance["is"] for each in self.truths.values()])
        return score_of(
            np.array(estimates),
            values,
            math.sqrt(variance / self.episodes),
            has_rare_weights=_TASKS[self.name].has_rare_weights,
        )

    def _table_of(self, policy: Target) -> Floats:
        return policy(self._shown, self._masks)


def task(name: str) -> Task:
    """One of the frozen tasks of off-policy evaluation.

    Args:
        name: "short", "medium", "long" or "hidden".

    Returns:
        The `Task`, whose `score` runs an estimator.

    Raises:
        InputError: There is none of that name.
    """
    return Task(name)


def _checked_estimate(estimate: object, target: str) -> float:
    number = as_numpy(estimate)
    if number.ndim or number.dtype.kind not in "iuf" or not np.isfinite(number):
        raise InputError(
            f'For the target "{target}", the estimator gave {quoted(estimate)}. It must give one '
            "finite number: the target's mean return."
        )
    return float(number)
