"""The plays that depend on the count, for any tags and rules. docs/counting.md has the method."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bj_env.counting.system import (
    CountingSystem,
    Counts,
    Index,
    Ramp,
    bets_by_count,
    check_fit_for_advice,
    ramp_of,
)
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER, Action
from bj_env.rules.cards import ACE, ONE_DECK, VALUES, full_shoe
from bj_env.rules.decisions import (
    DOUBLING,
    MASKS,
    ROW,
    ROW_NAMES,
    ROW_PAIR,
    ROW_TOTAL,
    SURRENDERING,
    state_index_of,
)
from bj_env.solver.deals import STARTS, Deals, insurance_gain
from bj_env.solver.hands import PLAYS, may_double, may_surrender
from bj_env.solver.multisets import CARDS_IN, Floats
from bj_env.solver.solution import basic_moves, solve, without_ev_neutral_rules

# A z-count is a true count by the tags, once they are balanced and scaled to a spread of 1.
_SOLVED_Z_COUNTS = np.linspace(-12, 12, 5)
_Z_COUNTS = np.linspace(-20, 20, 321)
_EDGE_PER_Z_COUNT = 0.0044  # in any usual game: half a point for each of Hi-Lo's counts
_DEPTHS = 24
_LEAST_WORTH = 2e-7


class Deviation(NamedTuple):
    play: Index
    worth: float  # over basic strategy, in minimum bets a round at the system's bets


class _Cell(NamedTuple):
    row: int
    up: int
    first_move: int  # basic strategy's, and its move where it may neither split nor surrender
    plain_move: int
    values: Floats  # [move, z-count], times the probability of the deal; minus infinity if illegal


class _Weights(NamedTuple):
    counts: Counts
    wagered: Floats  # [count, z-count]: the probability, times the bet


def suited(system: CountingSystem, rules: Rules) -> CountingSystem:
    """A built-in system with the ramp for these rules, and their indices unless it lists its own.

    Any other stays as it is.
    """
    if not system.fits_rules:
        return system
    system = with_ramp_for(system, rules)
    if system.indices:
        return system
    return dataclasses.replace(
        system, indices=tuple(each.play for each in deviations(system, rules))
    )


@lru_cache(maxsize=32)
def _ramp_for(system: CountingSystem, rules: Rules) -> Ramp:
    if rules.is_infinite:
        return ((0, 1),) if system.imbalance else system.ramp
    made_for = _edges_by_count(system, Rules())
    edges = _edges_by_count(system, rules)
    bets = np.full(len(edges), system.ramp[0][1], np.float64)
    for count, bet in system.ramp[1:]:
        bets[edges >= np.interp(count - 0.5, system.counts_in(Rules()), made_for)] = bet
    return ramp_of(bets, system.counts_in(rules))


def with_ramp_for(system: CountingSystem, rules: Rules) -> CountingSystem:
    """A built-in ramp was made for `six-deck`. Elsewhere it makes each bet at the same edge."""
    ramp = _ramp_for(system, rules) if system.fits_rules else system.ramp
    return dataclasses.replace(system, ramp=ramp, fits_rules=False)


def _edges_by_count(system: CountingSystem, rules: Rules) -> Floats:
    """Roughly, and never falling."""
    return solve(rules).basic_ev + _EDGE_PER_Z_COUNT * _z_counts_by_count(system, rules)


@lru_cache(maxsize=32)
def _z_counts_by_count(system: CountingSystem, rules: Rules) -> Floats:
    """The mean of each. A count that does not come up is as its nearest that does."""
    probabilities = _probabilities_at(system, rules)
    comes_up = probabilities.sum(axis=1) > 1e-7
    z_counts = probabilities[comes_up] @ _Z_COUNTS / probabilities[comes_up].sum(axis=1)
    places = np.arange(len(probabilities))
    return np.maximum.accumulate(np.interp(places, places[comes_up], z_counts))


@lru_cache(maxsize=128)
def deviations(system: CountingSystem, rules: Rules) -> tuple[Deviation, ...]:
    """The most valuable first."""
    scaled = _scaled_tags(system)
    if rules.is_infinite or not scaled.any():
        return ()
    counts = system.counts_in(rules)
    bets = bets_by_count(system.ramp, counts).clip(min=0.01)
    weights = _Weights(counts, _probabilities_at(system, rules) * bets[:, None])
    cells = _cells(without_ev_neutral_rules(rules), tuple(scaled))
    found = [each for cell in cells for each in _deviations_in(cell, weights)]
    if rules.insurance:
        gain = insurance_gain(_deck_at(scaled, _Z_COUNTS[:, None])[:, -1] / 52) / 13
        found.append(_best_index("insurance", ACE, (Action.INSURE, Action.DECLINE), gain, weights))
    worth_it = (each for each in found if each.worth > _LEAST_WORTH)
    return as_played(sorted(worth_it, key=lambda each: -each.worth), system, rules)


def with_fewer_indices(
    system: CountingSystem, rules: Rules, best: int | None, *, splits_tens: bool
) -> CountingSystem:
    """Only the first so many, which are the most valuable."""
    kept = [
        each
        for each in system.indices
        if splits_tens or (each.hand, each.stage) != ("pair_T", SPLIT)
    ]
    if best is not None and best < len(kept):  # what is played on one side may have changed
        kept = [
            each.play
            for each in as_played([Deviation(play, 0) for play in kept[:best]], system, rules)
        ]
    return dataclasses.replace(system, indices=tuple(kept))


def as_played(
    found: Sequence[Deviation], system: CountingSystem, rules: Rules
) -> tuple[Deviation, ...]:
    """Where a player neither splits nor surrenders, each index names the move really made."""
    played = dataclasses.replace(system, indices=tuple(each.play for each in found))
    strategy = played.strategy(rules, basic_moves(rules))
    named = []
    for play, worth in found:
        if play.stage != DOUBLE:
            row = ROW_NAMES.index(play.hand)
            action_set = DOUBLING * int(may_double(rules, ROW_TOTAL[row]))
            action_set += SURRENDERING * may_surrender(rules, play.up)
            state_index = state_index_of(row, play.up, 0, action_set)
            side, count = (
                ("below", play.index - 1)
                if play.at_or_above == play.stage
                else ("at_or_above", play.index)
            )
            made: Any = {side: Action(strategy.move_at(count, state_index))}
            play = dataclasses.replace(play, **made) if made[side] != SPLIT else play
        named.append(Deviation(play, worth))
    return tuple(named)


def landmarks(system: CountingSystem, rules: Rules) -> dict[str, float]:
    """The starting count, and for an unbalanced system, the key count and the pivot.

    From the key count up the player has the edge, so a count that never shows one has none. At
    the pivot, the edge is the same at any depth.
    """
    start = system.start_in(rules)
    marks = {"start_count": start}
    if system.imbalance and not rules.is_infinite:
        winning = system.counts_in(rules)[_edges_by_count(system, rules) >= 0]
        if len(winning):
            marks["key_count"] = int(winning[0])
        marks["pivot"] = start + system.imbalance * rules.decks
    return marks


def typical_shoe(system: CountingSystem, rules: Rules, count: int) -> Floats:
    """The cards of each value in half a shoe, at this count or the nearest that comes up."""
    z_count = np.interp(count, system.counts_in(rules), _z_counts_by_count(system, rules))
    return _deck_at(_scaled_tags(system), z_count) * rules.decks / 2


def _scaled_tags(system: CountingSystem) -> Floats:
    balanced = np.array(system.tags) - system.imbalance / 52
    return np.asarray(balanced / (np.sqrt(np.average(balanced**2, weights=ONE_DECK)) or 1))


def _deck_at(scaled: Floats, z_count: Floats | float) -> Floats:
    """The expected cards in a deck, given its z-count."""
    return np.asarray(ONE_DECK * (1 - scaled * z_count / 52).clip(min=0.05))


def _probabilities_at(system: CountingSystem, rules: Rules) -> Floats:
    """[count, z-count]: the probability that they come together in a round."""
    check_fit_for_advice(system.counting(rules, basic_moves(rules)))
    size = 52 * rules.decks
    counts = system.counts_in(rules)
    start = math.floor(system.start_in(rules))
    spread = np.sqrt(
        np.average((np.array(system.tags) - system.imbalance / 52) ** 2, weights=ONE_DECK)
    )
    last = min(np.mean(rules.cut_range) + 3, size - 10)
    weights = np.zeros((len(counts), len(_Z_COUNTS)))
    for seen in np.linspace(3, max(last, 3), _DEPTHS):
        left = size - seen
        probabilities = np.exp(-((_Z_COUNTS / 52) ** 2) * left * (size - 1) / seen / 2)
        count = (_Z_COUNTS + 1 / 16) * spread  # off the boundaries between counts
        if system.imbalance:
            moved = (system.imbalance * seen + count * left) / 52
            possible = moved.clip(min(system.tags) * seen, max(system.tags) * seen)
            whole = start + np.floor(possible + 0.5)
        elif system.rounding == "truncate":
            whole = np.trunc(count)
        else:
            whole = np.floor(count + 0.5 * (system.rounding == "round"))
        place = whole.clip(counts[0], counts[-1]).astype(int) - counts[0]
        weights[place, np.arange(len(_Z_COUNTS))] += probabilities / probabilities.sum()
    return weights / _DEPTHS


@lru_cache(maxsize=16)
def _cells(rules: Rules, tags: tuple[float, ...]) -> list[_Cell]:
    scaled = np.array(tags)
    basic = basic_moves(rules)
    size = sum(full_shoe(rules.decks))
    cells = []
    for up in VALUES:
        solved = [Deals(rules, up, rules.decks * _deck_at(scaled, t)) for t in _SOLVED_Z_COUNTS]
        deals = solved[len(solved) // 2]
        values = np.array([d.values(None)[STARTS] for d in solved])
        # A player counts the hand and the up card too, which the solved z-counts do not.
        dealt = 52 * (CARDS_IN[STARTS] @ scaled + scaled[up - 1])
        before = (_Z_COUNTS * (size - 3) - dealt[:, None]) / size
        by_z_count = np.einsum("stn,nsm->smt", _interpolation(before), values)
        by_z_count *= (deals.start_probabilities * ONE_DECK[up - 1] / 52)[:, None, None]
        for row in np.unique(ROW[deals.first[deals.start_probabilities > 0]]):
            own = ROW[deals.first] == row
            first = deals.first[own][0]
            as_total = deals.first_as_totals[own][0]
            sums = np.where(MASKS[first, :PLAYS, None], by_z_count[own].sum(axis=0), -np.inf)
            plain = basic[as_total]
            if plain == SURRENDER:
                plain = basic[deals.later[STARTS[own][0]]]
            cells.append(_Cell(int(row), up, int(basic[first]), int(plain), sums))
    return cells


def _interpolation(z_counts: Floats) -> Floats:
    """[..., solved z-count]: the weights of a polynomial through them, which goes on straight."""
    inside = z_counts.clip(_SOLVED_Z_COUNTS[0], _SOLVED_Z_COUNTS[-1])
    basis = np.linalg.inv(np.vander(_SOLVED_Z_COUNTS, increasing=True))
    value = np.polynomial.polynomial.polyval(inside, basis)
    slope = np.polynomial.polynomial.polyval(inside, np.polynomial.polynomial.polyder(basis))
    return np.asarray(np.moveaxis(value + slope * (z_counts - inside), 0, -1))


def _deviations_in(cell: _Cell, weights: _Weights) -> Iterator[Deviation]:
    """A counter decides whether to split, then whether to surrender, then the rest."""
    values = cell.values
    name = ROW_NAMES[cell.row]
    is_legal = np.isfinite(cell.values[:, 0])
    for stage, rivals in (
        (SPLIT, [STAND, HIT, DOUBLE, SURRENDER]),
        (SURRENDER, [STAND, HIT, DOUBLE]),
    ):
        if is_legal[stage] and (stage == SPLIT or not ROW_PAIR[cell.row]):
            gain = values[stage] - values[rivals].max(axis=0)
            other = cell.plain_move
            moves, gain = (
                ((other, stage), -gain) if cell.first_move == stage else ((stage, other), gain)
            )
            yield _best_index(name, cell.up, moves, gain, weights)
    if not ROW_PAIR[cell.row]:
        usual = cell.plain_move
        found = [
            _best_index(name, cell.up, (move, usual), values[move] - values[usual], weights)
            for move in (STAND, HIT, DOUBLE)
            if is_legal[move] and move != usual
        ]
        yield from sorted(found, key=lambda each: each.worth)[-1:]


def _best_index(
    hand: str, up: int, moves: tuple[int, int], gain: Floats, weights: _Weights
) -> Deviation:
    """`gain` is that of the first move over the second, which is basic strategy's."""
    by_count = weights.wagered @ gain
    from_here_up = by_count[::-1].cumsum()[::-1]
    below_here = by_count.sum() - from_here_up
    other, usual = map(Action, moves)
    if from_here_up.max() >= below_here.max():
        place = len(by_count) - 1 - int(from_here_up[::-1].argmax())
        play = Index(hand, up, int(weights.counts[place]), other, usual)
        worth = from_here_up[place]
    else:
        place = int(below_here.argmax())
        play = Index(hand, up, int(weights.counts[place]), usual, other)
        worth = below_here[place]
    return Deviation(play, float(worth))
