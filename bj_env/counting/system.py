"""A counting system, and the tables by which the kernel plays it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DOUBLE, SPLIT, SURRENDER, Action
from bj_env.cards import ONE_DECK, full_shoe
from bj_env.rules import Rules
from bj_env.situations import (
    IN_SPLIT,
    INSURANCE,
    MASKS,
    MENU,
    ROW,
    ROW_NAMES,
    ROW_UNPAIRED,
    SITUATIONS,
    SURRENDERING,
    UP,
    Moves,
    situation_number,
)
from bj_env.strategy import BY_COUNT, COUNTS, Strategy

Ramp = tuple[tuple[int, int], ...]  # (count, bet from that count up), rising; the first, below too


@dataclass(frozen=True, slots=True)
class Index:
    """One play that depends on the count."""

    hand: str  # a chart row such as "hard_16", or "insurance"
    up: int
    index: int
    at_or_above: Action
    below: Action

    @property
    def stage(self) -> int:
        """A counter decides whether to split, then whether to surrender, then the rest."""
        return next((m for m in (SPLIT, SURRENDER) if m in (self.at_or_above, self.below)), DOUBLE)


@dataclass(frozen=True, kw_only=True)
class CountingSystem:
    name: str
    tags: tuple[float, ...]  # A, 2 ... 9, T
    ramp: Ramp = ((0, 1),)  # in minimum bets; 0 sits the round out
    indices: tuple[Index, ...] = ()
    start_count: float | None = None

    @property
    def imbalance(self) -> float:
        """The running count after one whole deck. A balanced system uses the true count."""
        return round(float(np.dot(self.tags, ONE_DECK)), 9)

    def counting(self, rules: Rules, moves: Moves) -> Strategy:
        """Keeps this count while it plays `moves` and bets flat."""
        decks = sum(full_shoe(rules.decks)) // 52
        start = -self.imbalance * (decks - 1) if self.start_count is None else self.start_count
        return Strategy(
            moves,
            tags=np.array(self.tags, np.float64),
            start_count=float(start),
            per_deck=not self.imbalance,
            keeps_count=True,
        )

    def strategy(self, rules: Rules, basic: Moves) -> Strategy:
        by_count = self.moves_by_count(basic)
        moves = np.where((by_count == by_count[0]).all(axis=0), by_count[0], BY_COUNT)
        return self.counting(rules, moves.astype(np.uint8))._replace(
            moves_by_count=by_count, bets=bets_by_count(self.ramp)
        )

    def moves_by_count(self, basic: Moves) -> Moves:
        """[count, situation]: `basic`, changed by the indices."""
        applying: dict[int, list[Index]] = {}
        for index in sorted(self.indices, key=lambda index: index.hand.startswith("pair")):
            for situation in _situations_of(index):
                applying.setdefault(situation, []).append(index)
        moves = np.tile(basic, (len(COUNTS), 1))
        for situation, indices in applying.items():
            moves[:, situation] = _decide(situation, {i.stage: i for i in indices}, basic)
        return moves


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


def ramp_text(ramp: Ramp) -> str:
    return ",".join(f"{count}:{bet}" for count, bet in ramp)


def _situations_of(index: Index) -> list[int]:
    """Where an index applies: in its cell, if both of its moves are legal."""
    applies = (MASKS[:, index.at_or_above] & MASKS[:, index.below] > 0) & (index.up == UP)
    if index.hand != "insurance":
        row = ROW_NAMES.index(index.hand)
        applies &= (row == ROW) | (ROW_UNPAIRED[ROW] == row)
    return [int(number) for number in np.arange(SITUATIONS)[applies]]


def _decide(situation: int, by_stage: dict[int, Index], basic: Moves) -> Moves:
    """The move at each count. Later stages are filled in first, and earlier ones override them."""
    row, menu = ROW[situation], MENU[situation]
    if menu != INSURANCE and basic[situation] in (SPLIT, SURRENDER):
        plain = situation_number(
            ROW_UNPAIRED[row], UP[situation], IN_SPLIT[situation], menu & ~SURRENDERING
        )
        moves = np.full(len(COUNTS), basic[plain])
    else:
        moves = np.full(len(COUNTS), basic[situation])

    is_decided = False
    for stage in (DOUBLE, SURRENDER, SPLIT):
        if index := by_stage.get(stage):
            chosen = np.where(index.index <= COUNTS, index.at_or_above, index.below)
            moves = np.where(chosen == stage, chosen, moves) if is_decided else chosen
            is_decided = True
        elif stage != DOUBLE and basic[situation] == stage:
            moves[:], is_decided = stage, True
    return moves.astype(np.uint8)
