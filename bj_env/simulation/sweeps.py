"""One player under many rules, and which of the differences are real."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bj_env import limits
from bj_env.errors import InputError
from bj_env.players.resolving import Player
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.simulation.intervals import Z95
from bj_env.simulation.result import Result
from bj_env.simulation.runner import Progress, simulate
from bj_env.text.parsing import parse_seed

_FALSE_ALARMS = 0.05  # the probability of calling any difference real when none is


@dataclass(frozen=True, slots=True)
class SweepRow:
    """One game of a sweep.

    Attributes:
        changes: Its value of each rule that was varied.
        result: Its run.
        differs_from: The rows, from 0, whose EV differs by more than chance (Holm's test at 5%).
    """

    changes: dict[str, object]
    result: Result
    differs_from: tuple[int, ...]


def sweep(
    make_agent: Callable[[Rules], Player],
    rules: RulesLike,
    vary: Mapping[str, Sequence[object]],
    *,
    seed: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> list[SweepRow]:
    """Simulate every combination of some rules. Each row is the single run with this seed.

    Args:
        make_agent: Makes the player for each game.
        rules: The game to start from.
        vary: The values to try, by rule.
        seed: Fixes the cards.
        progress: Is called with the share that is done.
        **settings: For `simulate`, such as `rounds`.

    Returns:
        A row for each game.

    Raises:
        InputError: There are too many combinations, or one is no game.
    """
    changes = combinations(vary)
    games = [load_rules(rules).replace(**change) for change in changes]

    seed = parse_seed(seed)

    def play(row: int, progress: Progress) -> Result:
        return simulate(
            make_agent(games[row]), games[row], seed=seed, progress=progress, **settings
        )

    return compare(changes, play, progress)


def combinations(vary: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    if not 1 <= math.prod(map(len, vary.values())) <= limits.SWEEP_ROWS:
        raise InputError(f"A sweep has from 1 to {limits.SWEEP_ROWS:,} rows.")
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]


def compare(
    changes: list[dict[str, object]],
    play: Callable[[int, Progress], Result],
    progress: Progress | None,
) -> list[SweepRow]:
    """`play` gets a row's number."""
    results: list[Result] = []

    def report(share: float) -> None:
        if progress is not None:
            progress((len(results) + share) / len(changes))

    try:
        for number in range(len(changes)):
            results.append(play(number, report))
            if results[-1].interrupted:
                break
    except KeyboardInterrupt:
        pass  # between two rows; the caller sees that some are missing
    real = _real_differences(results)
    return [
        SweepRow(changes[i], result, tuple(j for j in range(len(results)) if {i, j} in real))
        for i, result in enumerate(results)
    ]


def _real_differences(results: Sequence[Result]) -> set[frozenset[int]]:
    """Two-sided z tests of every pair, with Holm's correction for their number.

    Rows that share their cards rise and fall together, which only makes these tests cautious.
    """
    p_values = {}
    for (i, one), (j, other) in itertools.combinations(enumerate(results), 2):
        margins = one.margins.get("ev"), other.margins.get("ev")
        if one.ev is not None and other.ev is not None and margins[0] and margins[1]:
            z = Z95 * abs(one.ev - other.ev) / math.hypot(margins[0], margins[1])
            p_values[frozenset((i, j))] = math.erfc(z / math.sqrt(2))
    real: set[frozenset[int]] = set()
    for pair in sorted(p_values, key=p_values.__getitem__):
        if p_values[pair] > _FALSE_ALARMS / (len(p_values) - len(real)):
            break
        real.add(pair)
    return real
