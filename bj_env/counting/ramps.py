"""A ramp: the bet for each count."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.strategy import COUNTS
from bj_env.text.values import parse_whole, tidy

Ramp = tuple[tuple[int, int], ...]  # (count, bet from that count up), rising; the first, below too


def parse_ramp(ramp: object) -> Ramp:
    """Bets by count: a mapping, pairs, text like "0:1,2:4", or "1,2,4" for the counts from 0 up."""
    steps: list[tuple[object, object]] = []
    if isinstance(ramp, str):
        words = re.findall(r"[^,; ]+", re.sub(" ?[:=] ?", ":", tidy(ramp)))
        has_counts = all(":" in word for word in words)
        steps += [word.partition(":")[::2] for word in words] if has_counts else enumerate(words)
    elif isinstance(ramp, Mapping):
        steps += ramp.items()
    elif isinstance(ramp, list | tuple):
        are_pairs = all(isinstance(step, list | tuple) and len(step) == 2 for step in ramp)
        steps += ramp if are_pairs else enumerate(ramp)
    bets = {
        parse_count(count): parse_whole(bet, "A bet in the ramp", 0, 1_000_000)
        for count, bet in steps
    }
    if not any(bets.values()):
        raise InputError("The ramp has no bet. Give one for each count, such as 0:1,1:2,2:4.")
    if len(bets) < len(steps):
        raise InputError("The ramp gives a count twice. Keep one bet for each.")
    return tuple(sorted(bets.items()))


def ramp_in_minimum_bets(ramp: object, min_bet: int) -> Ramp:
    """As `parse_ramp`, but text whose bets carry a currency sign is in chips: "0:$25,2:$100"."""
    if not isinstance(ramp, str) or not re.search("[$€£¥]", ramp):
        return parse_ramp(ramp)
    in_chips = parse_ramp(re.sub(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9:]))", "", ramp))
    if any(bet % min_bet for _, bet in in_chips):
        raise InputError(f"Each bet of the ramp must be a multiple of the minimum, {min_bet:,}.")
    return tuple((count, bet // min_bet) for count, bet in in_chips)


def parse_count(count: object) -> int:
    return parse_whole(count, "A count", -limits.COUNT, limits.COUNT)


def bets_by_count(ramp: Ramp) -> NDArray[np.int64]:
    bets = np.full(len(COUNTS), ramp[0][1], np.int64)
    for count, bet in ramp:
        bets[count <= COUNTS] = bet
    return bets


def ramp_of(bets: NDArray[np.int64], counts: NDArray[np.int64] = COUNTS) -> Ramp:
    """The shortest ramp that makes these bets at these counts."""
    changes = np.flatnonzero(np.diff(bets)) + 1
    first = int(counts[changes[0]]) - 1 if len(changes) else 0
    return ((first, int(bets[0])), *((int(counts[i]), int(bets[i])) for i in changes))


def ramp_text(ramp: Ramp, unit: int = 1) -> str:
    return ",".join(f"{count}:{bet * unit}" for count, bet in ramp)
