"""Sums up the training seeds of an entry in the counting benchmark."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from bj_env.errors import InputError
from bj_env.evaluation.shoes import evaluate_shoe
from bj_env.observations.observers import Observer
from bj_env.players.resolving import Game, Player
from bj_env.players.wrappers import innermost, is_env, observer_of_env
from bj_env.render import plots
from bj_env.rules import Rules
from bj_env.simulation.intervals import student
from bj_env.simulation.result import Margins, Result
from bj_env.text.files import StrPath
from bj_env.text.output import interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# An env that is reset with a seed deals that seed's shoes, so this is one that nobody trains with.
EVALUATION_SEED = 2**127 + 21


_SEEDS = 5
_SHOES = 20_000


@dataclass(frozen=True, repr=False)
class Seeds:
    """The score of an entry in the counting benchmark.

    Attributes:
        normalised: The mean over its training seeds.
        margins: Half its 95% interval, which is for other seeds and other shoes.
        by_seed: Each one's score.
        task: The ID of the env.
        rules: Its game.
        shoes: How many each policy played.
        departures: How this is not the protocol, as far as that shows here. Empty if it is.
    """

    normalised: float
    margins: Margins
    by_seed: tuple[float, ...]
    task: str | None
    rules: Rules
    shoes: int
    departures: tuple[str, ...]

    def __repr__(self) -> str:
        score = interval(self.normalised, self.margins["normalised"], 3, sign="")
        protocol = f"; not the protocol: {', '.join(self.departures)}" if self.departures else ""
        return f"<Seeds: {score} on {self.task}, {self.rules}, {self.shoes:,} shoes{protocol}>"

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw each seed's score and their mean.

        Args:
            path: Where to save it, if anywhere.
            overwrite: Replace a file that is there.

        Returns:
            A Matplotlib figure. It needs the `analysis` extra.
        """
        figure = plots.seed_scores(self.by_seed, self.margins["normalised"])
        return plots.saved(figure, path, overwrite)


def evaluate_seeds(
    policies: Sequence[Player],
    env: Game,
    *,
    shoes: int = _SHOES,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
) -> Seeds:
    """Grade an entry in the counting benchmark, on the evaluation shoes.

    Args:
        policies: One from each training seed: five, by the protocol.
        env: A counting task, such as `Blackjack/CountMedium-v0`.
        shoes: How many each plays.
        observation: As for `as_agent`.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.

    Returns:
        Their score.

    Raises:
        InputError: There are fewer than two policies, or the env is no counting task.
    """
    if not isinstance(policies, list | tuple) or len(policies) < 2:
        raise InputError(
            "Give a list with the policy of each training seed: two or more, and five by "
            "the protocol."
        )
    if not is_env(env):
        raise InputError("Give the task's env, such as gym.make('Blackjack/CountMedium-v0').")
    scores = []
    margins = []
    for policy in policies:
        result = evaluate_shoe(
            policy,
            env,
            shoes=shoes,
            seed=EVALUATION_SEED,
            observation=observation,
            probabilities=probabilities,
            fallback=fallback,
            masked=masked,
            batch=batch,
        )
        if isinstance(result, Result) and result.interrupted:
            raise KeyboardInterrupt
        if not isinstance(result, Result) or result.normalised is None:
            raise InputError("Only a counting task, such as CountMedium, has a normalised score.")
        scores.append(result.normalised)
        margins.append(result.margins["normalised"])
    of_seeds = student(len(scores) - 1) * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    known = [margin for margin in margins if margin is not None]  # the shoes are shared, so no root
    margin = math.hypot(of_seeds, float(np.mean(known))) if known == margins else None
    observer = observer_of_env(env)
    spec = innermost(env)[0].spec
    task = spec.id if spec else None
    departures = tuple(_departures(task, observer, len(scores), shoes))
    score = float(np.mean(scores))
    return Seeds(
        score, {"normalised": margin}, tuple(scores), task, observer.rules, shoes, departures
    )


def _departures(task: str | None, observer: Observer, seeds: int, shoes: int) -> Iterator[str]:
    if task is None or not task.startswith("Blackjack/Count"):
        yield "no registered counting task"
    else:
        registered = observer_of_env(gym.make(task))
        if observer.rules != registered.rules:
            yield f"other rules than {registered.rules}"
        if observer.settings.seen != registered.settings.seen:
            yield "other bets or observations"
    if seeds != _SEEDS:
        yield f"{seeds} seeds for {_SEEDS}"
    if shoes != _SHOES:
        yield f"{shoes:,} shoes for {_SHOES:,}"
