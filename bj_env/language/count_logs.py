"""What a model bet in the counting task, from what Inspect keeps of each shoe."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bj_env.errors import FileError, InputError
from bj_env.language.counting import BETS, VERSION, Bets, Shoe
from bj_env.language.counting_score import score_bets
from bj_env.text.files import StrPath

TASK = "bj_env/count"


class Sitting(NamedTuple):
    played: list[tuple[Shoe, Bets]]
    asked_twice: float  # the share of rounds
    broken_off: list[tuple[Shoe, Bets]]  # by the provider, with the bets made until then

    @classmethod
    def of(cls, samples: Iterable[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> "Sitting":
        """From each sample's metadata and store. Rounds that a limit cut off have no bet."""
        played: list[tuple[Shoe, Bets]] = []
        broken_off: list[tuple[Shoe, Bets]] = []
        asked_twice = 0
        for metadata, store in samples:
            shoe = Shoe.dealt(metadata["seed"])
            bets = store.get("bets", [])
            if store.get("failed"):
                broken_off.append((shoe, bets))
                continue
            played.append((shoe, _with_no_more_bets(shoe, bets)))
            asked_twice += store.get("asked_twice", 0)
        rounds = sum(len(bets) for _, bets in played)
        return cls(played, asked_twice / max(rounds, 1), broken_off)

    @property
    def errors(self) -> int:
        return len(self.broken_off)

    @property
    def score_bounds(self) -> tuple[float | None, float | None]:
        """The least and the most that the score could be, had every shoe been finished."""
        worst = [(shoe, _with_no_more_bets(shoe, bets)) for shoe, bets in self.broken_off]
        best = [(shoe, _with_the_keys_bets(shoe, bets)) for shoe, bets in self.broken_off]
        return score_bets(self.played + worst).score, score_bets(self.played + best).score

    def figures(self) -> dict[str, float | None]:
        scored = dataclasses.asdict(score_bets(self.played))
        least, most = self.score_bounds
        return scored | {
            "asked_twice": self.asked_twice,
            "errors": self.errors,
            "least_score": least,
            "most_score": most,
        }


def _with_no_more_bets(shoe: Shoe, bets: Bets) -> Bets:
    return [*bets, *(None for _ in shoe.rounds[len(bets) :])]


def _with_the_keys_bets(shoe: Shoe, bets: Bets) -> Bets:
    return [*bets, *(BETS[-1] if each.edge > 0 else BETS[0] for each in shoe.rounds[len(bets) :])]


def sitting_in(log: Any, path: StrPath) -> Sitting:
    """Of one of Inspect's logs of this task, whose run finished."""
    if log.eval.task_version != VERSION:
        raise FileError(f"{path} is not of version {VERSION} of {TASK}. Run the task again.")
    try:
        sitting = Sitting.of(
            (each.metadata, each.store | {"failed": True} if each.error else each.store)
            for each in log.samples or ()
        )
        sitting.figures()  # so that a fault is told with its file
    except (InputError, KeyError, TypeError) as error:
        raise FileError(f"{path} cannot be scored. {error} Run the task again.") from None
    return sitting
