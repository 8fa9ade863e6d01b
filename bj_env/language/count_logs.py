"""What a model bet in the counting task, from what Inspect keeps of each shoe."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bj_env.errors import FileError, InputError
from bj_env.language.counting import VERSION, Bets, Shoe
from bj_env.language.counting_score import score_bets
from bj_env.text.files import StrPath

TASK = "bj_env/count"


class Sitting(NamedTuple):
    played: list[tuple[Shoe, Bets]]
    asked_twice: float  # the share of rounds
    errors: int  # shoes that the provider broke off, which are left out

    @classmethod
    def of(cls, samples: Iterable[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> "Sitting":
        """From each sample's metadata and store. Rounds that a limit cut off have no bet."""
        played: list[tuple[Shoe, Bets]] = []
        asked_twice = errors = 0
        for metadata, store in samples:
            if store.get("failed"):
                errors += 1
                continue
            shoe = Shoe.dealt(metadata["seed"])
            bets = store.get("bets", [])
            played.append((shoe, bets + [None] * (len(shoe.rounds) - len(bets))))
            asked_twice += store.get("asked_twice", 0)
        rounds = sum(len(bets) for _, bets in played)
        return cls(played, asked_twice / max(rounds, 1), errors)

    def figures(self) -> dict[str, float | None]:
        scored = dataclasses.asdict(score_bets(self.played))
        return scored | {"asked_twice": self.asked_twice, "errors": self.errors}


def sitting_in(log: Any, path: StrPath) -> Sitting:
    """Of one of Inspect's logs of this task, whose run finished."""
    if log.eval.task_version != VERSION:
        raise FileError(f"{path} is not of version {VERSION} of {TASK}. Run the task again.")
    try:
        sitting = Sitting.of(
            (each.metadata, {"failed": True} if each.error else each.store)
            for each in log.samples or ()
        )
        sitting.figures()  # so that a fault is told with its file
    except (InputError, KeyError, TypeError) as error:
        raise FileError(f"{path} cannot be scored. {error} Run the task again.") from None
    return sitting
