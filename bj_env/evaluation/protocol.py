"""Sums up the training seeds of an entry in the counting benchmark."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bj_env.errors import InputError
from bj_env.evaluation.shoes import evaluate_shoe
from bj_env.players.adapting import Game, Player
from bj_env.render import plots
from bj_env.simulation.intervals import student
from bj_env.simulation.result import Margins
from bj_env.text.files import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# An env that is reset with a seed deals that seed's shoes, so this is one that nobody trains with.
EVALUATION_SEED = 2**127 + 21


@dataclass(frozen=True)
class Seeds:
    """The mean score of several training runs. Its 95% margin is for other seeds and shoes."""

    normalised: float
    margins: Margins
    by_seed: tuple[float, ...]

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw each seed's score and their mean, and perhaps save that."""
        figure = plots.seed_scores(self.by_seed, self.margins["normalised"])
        return plots.saved(figure, path, overwrite)


def evaluate_seeds(policies: Sequence[Player], env: Game, *, shoes: int = 20_000) -> Seeds:
    """Grade a policy from each training seed in a counting task, on the evaluation shoes."""
    if not isinstance(policies, list | tuple) or len(policies) < 2:
        raise InputError(
            "Give a list with the policy of each training seed: five, by the protocol."
        )
    scores = []
    margins = []
    for policy in policies:
        result = evaluate_shoe(policy, env, shoes=shoes, seed=EVALUATION_SEED)
        if getattr(result, "interrupted", False):
            raise KeyboardInterrupt
        if (score := getattr(result, "normalised", None)) is None:
            raise InputError("Only a counting task, such as CountMedium, has a normalised score.")
        scores.append(score)
        margins.append(result.margins["normalised"])
    of_seeds = student(len(scores) - 1) * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    known = [margin for margin in margins if margin is not None]  # the shoes are shared, so no root
    margin = math.hypot(of_seeds, float(np.mean(known))) if known == margins else None
    return Seeds(float(np.mean(scores)), {"normalised": margin}, tuple(scores))
