"""The policy that a person's recent answers show, what it loses, and what to practise next."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bj_agents.trainer.cells import Cell
from bj_agents.trainer.lessons import RIGHT_ANSWERS_OWED
from bj_agents.trainer.progress import Answer
from bj_agents.trainer.spots import Spot, spots_of
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.decisions import ONE_HOT_MOVES, PolicyTable, hand_state_at
from bj_env.solver import solve

Level = Literal["known", "due", "weak", "unknown"]

_RECENT = RIGHT_ANSWERS_OWED  # so a mistake stops costing when it stops coming back
_DAYS_UNTIL_DUE = (3, 7, 21, 60)  # once it has been right on one day, on two, and so on
_PLAIN = 0.2  # of a bet. A slip is taken to be e times rarer for each such amount that it loses


class WeakCell(NamedTuple):
    cell: Cell
    made: Action  # the latest wrong move
    move: Action  # the right one
    cost: float  # what basic strategy would lose by this cell alone, in bets a round


class _Try(NamedTuple):
    day: str
    made: Action


class Knowledge:
    """What some answers show of one game. What they leave unknown is taken to be played right."""

    def __init__(self, answers: Iterable[Answer], rules: Rules) -> None:
        self._solution = solve(rules)
        self._spots = spots_of(rules)
        self._tries: dict[Spot, list[_Try]] = {}
        by_name = {(each.cell.name, each.legal): each for each in self._every_spot}
        firsts = {cell.name: each for cell, own in self._spots.items() for each in _asked(own)[:1]}
        for answer in answers:
            lesson = answer.lesson
            if lesson is None or answer.made is None:
                continue
            hand = hand_state_at(lesson.state_index)
            spot = by_name.get((lesson.cell, hand.legal_actions))
            # Another game may offer other moves for the same first two cards.
            if lesson.rules != rules and len(lesson.cards) == 2 and not hand.in_split:
                spot = firsts.get(lesson.cell)
            if spot is not None and _tells_of(spot, answer):
                self._tries.setdefault(spot, []).append(_Try(answer.day, answer.made))

    @property
    def cells_met(self) -> int:
        return len({spot.cell for spot in self._tries})

    @cached_property
    def regret(self) -> float:
        """In bets a round, as `evaluate` gives it."""
        return self._solution.optimal_ev - self._solution.ev_of(self._policy_in(self._every_spot))

    @cached_property
    def weak(self) -> list[WeakCell]:
        """The costliest first."""
        latest = {spot.cell: spot for spot in self._tries if self._wrong_moves(spot)}
        weak = [
            WeakCell(cell, self._wrong_moves(spot)[-1], spot.move, self._cost_of(cell))
            for cell, spot in latest.items()
        ]
        return sorted(weak, key=lambda each: -each.cost)

    @property
    def unknown_share(self) -> float:
        """Of the decisions that this person would face."""
        unknown = sum(self._visits[spot] for spot in self._unknown)
        return unknown / sum(self._visits.values())

    def level(self, cell: Cell) -> Level:
        spots = self._spots.get(cell, [])
        if any(map(self._wrong_moves, spots)):
            return "weak"
        if not any(spot in self._tries for spot in spots):
            return "unknown"
        return "due" if any(map(self._is_due, spots)) else "known"

    def to_practise(self) -> list[Spot]:
        """The weak spots by their cost; then those that are unknown or due, by money at risk."""
        weak = [s for each in self.weak for s in self._spots[each.cell] if self._wrong_moves(s)]
        due = list(filter(self._is_due, self._tries))
        unknown = []
        for spots in self._spots.values():
            if own := [spot for spot in spots if spot in self._unknown]:
                # One answer may settle the rest: the first move, or else what stands in for it.
                unknown.append(own[0] if own[0] is _asked(spots)[0] else own[-1])
        rest = sorted([*due, *unknown], key=lambda spot: -self._at_risk[spot])
        return [spot for spot in (*weak, *rest) if spot.asked_as is not None]

    def cost_of_missing(self, name: str) -> float:
        """A cell's cost, or if the move made is not known, that of its next best move."""
        return self._costs_by_name.get(name, 0.0)

    @cached_property
    def _costs_by_name(self) -> dict[str, float]:
        costs: dict[str, float] = defaultdict(float)
        visits, slips = self._by_entry
        for spot in self._every_spot:
            costs[spot.cell.name] += visits[spot.entries] @ slips[spot.entries]
        return costs | {each.cell.name: each.cost for each in self.weak}

    @property
    def _every_spot(self) -> list[Spot]:
        return [spot for spots in self._spots.values() for spot in spots]

    def _recent(self, spot: Spot) -> list[Action]:
        return [each.made for each in self._tries.get(spot, [])[-_RECENT:]]

    def _wrong_moves(self, spot: Spot) -> list[Action]:
        return [made for made in self._recent(spot) if made != spot.move]

    def _moves_in(self, spot: Spot) -> list[Action | None]:
        """Each is as likely as the next, and None is unknown.

        A spot that was never asked is played as on a chart: by the cell's first move where that is
        allowed, and otherwise by the move made with the fewest on offer.
        """
        if own := self._recent(spot):
            return list(own)
        asked = _asked(self._spots[spot.cell])
        if not asked:
            return [spot.move]
        otherwise = [made if made in spot.legal else None for made in self._recent(asked[-1])]
        return [
            first if first in spot.legal else later
            for first in self._recent(asked[0])
            for later in otherwise or [None]
        ] or [None]

    def _policy_in(self, spots: Iterable[Spot]) -> PolicyTable:
        """Basic strategy, but for the play in these."""
        policy = ONE_HOT_MOVES[self._solution.basic_moves]
        for spot in spots:
            moves = [spot.move if made is None else made for made in self._moves_in(spot)]
            if set(moves) != {spot.move}:
                policy[spot.entries] = ONE_HOT_MOVES[moves].mean(axis=0)
        return policy

    def _cost_of(self, cell: Cell) -> float:
        return self._solution.basic_ev - self._solution.ev_of(self._policy_in(self._spots[cell]))

    @cached_property
    def _by_entry(self) -> tuple[PolicyTable, PolicyTable]:
        """The visits in a round, and what the likeliest slip would lose: to the next best move."""
        values = self._solution.values_of(self._policy_in(self._every_spot))
        visits, slips = np.zeros((2, len(self._solution.basic_moves)))
        ranked = np.sort(values.q)
        visits[values.entries] = values.visits
        slips[values.entries] = ranked[:, -1] - ranked[:, -2]
        return visits, slips

    @cached_property
    def _visits(self) -> dict[Spot, float]:
        visits, _ = self._by_entry
        return {spot: float(visits[spot.entries].sum()) for spot in self._every_spot}

    @cached_property
    def _at_risk(self) -> dict[Spot, float]:
        """Weighed by the chance of a slip, or practice would start with hitting 20."""
        visits, slips = self._by_entry
        likely = visits * np.exp(-slips / _PLAIN)
        return {s: float(likely[s.entries] @ slips[s.entries]) for s in self._every_spot}

    @cached_property
    def _unknown(self) -> set[Spot]:
        """Only those that this person's play can lead to."""
        return {s for s, visits in self._visits.items() if visits > 0 and None in self._moves_in(s)}

    def _is_due(self, spot: Spot) -> bool:
        if spot not in self._tries or self._wrong_moves(spot):
            return False
        right_on: set[str] = set()
        for day, made in self._tries[spot]:
            right_on = right_on | {day} if made == spot.move else set()
        wait = _DAYS_UNTIL_DUE[min(len(right_on), len(_DAYS_UNTIL_DUE)) - 1]
        return max(right_on) <= (datetime.date.today() - datetime.timedelta(wait)).isoformat()


def _asked(spots: list[Spot]) -> list[Spot]:
    return [spot for spot in spots if spot.asked_as is not None]


def _tells_of(spot: Spot, answer: Answer) -> bool:
    """Whether it was to the same question, with the same right move, and given without help."""
    lesson = answer.lesson
    assert lesson is not None
    if lesson.move != spot.move or answer.made not in spot.legal:
        return False
    if answer.made == spot.move:
        return answer.right  # or else it took a hint
    return not (answer.right and lesson.count)  # the cards left may have made it right
