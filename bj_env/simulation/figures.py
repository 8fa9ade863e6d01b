"""Works a `Result`'s figures out from a tally."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bj_env.drivers.accumulators import (
    FLAT_NET,
    FREE_FLAT_NET,
    FREE_NET,
    FREE_RAISED_NET,
    ILLEGAL,
    LOST,
    NET,
    NET_SQUARED,
    PLAYED,
    RAISED,
    ROUNDS,
    WAGERED,
    WON,
)
from bj_env.drivers.runs import CHANGES, WITH_RESULT
from bj_env.kernel.state import CHIP, Record
from bj_env.rules import Rules
from bj_env.simulation.intervals import FEWEST_SAMPLES, margin_of
from bj_env.simulation.result import CountRow, Edge, Figures, Margins, Result
from bj_env.simulation.tally import (
    BASIC_FREE_NET,
    BASIC_NET,
    BASIC_ROUNDS,
    COLUMNS,
    GIVEN_UP,
    Slopes,
    Tally,
)
from bj_env.strategy.arrays import NEVER

# A progression's rare deep losses are missing from a short run, which so looks calmer than it is.
_FEWEST_FOR_A_PROGRESSION = 100
_BY_THE_BET = {NET, NET_SQUARED, FREE_NET, WAGERED}
_BASELINE_ROUNDING = 1e-7  # the noise that is left where the baselines are exact
_RARE_ROUND = 1  # in bets: how far a round that a run has not met may stray from the rest


class _Figure(NamedTuple):
    value: float
    slopes: Slopes
    one_round: float  # how far it moves if one round brings one bet more


class _Sheet:
    """Named figures, with their standard errors and margins."""

    def __init__(self, tally: Tally, rules: Rules, largest_bet: int) -> None:
        self.tally = tally
        self.sums = tally.sums.tolist()
        self.unit = CHIP * rules.min_bet
        self.average_bet = self.sums[WAGERED] / (max(self.sums[PLAYED], 1) * rules.min_bet)
        # A round that the run has not met may be one at the largest bet that the player has.
        self.largest_bet = max(self.average_bet, largest_bet / rules.min_bet)
        self.margins: Margins = {}
        self.figures: dict[str, Any] = {}

    def ratio(self, top: int, bottom: int, scale: float = 1) -> _Figure:
        value = scale * self.sums[top] / self.sums[bottom]
        slope = scale / self.sums[bottom]
        one_bet = self.largest_bet * self.unit if top in _BY_THE_BET else 1
        return _Figure(value, {top: slope, bottom: -value / self.sums[bottom]}, slope * one_bet)

    def margin(self, figure: _Figure) -> float | None:
        tally = self.tally
        effective_size = self.tally.effective_shoes(figure.slopes)
        is_progression = follows_results(tally) and _BY_THE_BET & set(figure.slopes)
        if is_progression and effective_size < _FEWEST_FOR_A_PROGRESSION:
            return None
        se = tally.standard_error(figure.slopes)
        return margin_of(se, tally.shoes, effective_size, _RARE_ROUND * figure.one_round)

    def report(self, name: str, figure: _Figure) -> None:
        self.figures[name] = figure.value
        self.figures[f"{name}_se"] = self.tally.standard_error(figure.slopes)
        self.margins[name] = self.margin(figure)

    def report_money(self, net: int, flat_net: int, basic_net: int, sd: _Figure | None) -> None:
        ev = self.ratio(net, ROUNDS, 1 / self.unit)
        self.report("ev", ev)
        self.report("ev_per_100", self.ratio(net, ROUNDS, 100 / self.unit))
        if self.sums[PLAYED]:
            self.report("ev_per_chip", self.ratio(net, WAGERED, 1 / CHIP))
            self.report("flat_ev", self.ratio(flat_net, PLAYED))
        if self.sums[BASIC_ROUNDS]:
            basic = self.ratio(basic_net, BASIC_ROUNDS, 1 / self.unit)
            slopes = _combined(1, ev.slopes, -1, basic.slopes)
            self.report("vs_basic", _Figure(ev.value - basic.value, slopes, 2 * ev.one_round))
        if sd is not None:
            self._report_score(ev, sd)

    def _report_score(self, ev: _Figure, sd: _Figure) -> None:
        """SCORE and N0 are curved in EV / SD, so their margins reach its interval's far end."""
        ratio = ev.value / sd.value
        slopes = _combined(1 / sd.value, ev.slopes, -ratio / sd.value, sd.slopes)
        margin = self.margin(_Figure(ratio, slopes, ev.one_round / sd.value))
        size = abs(ratio)
        self.report("score", _Figure(1e6 * ratio * size, _combined(2e6 * size, slopes), 0))
        self.margins["score"] = margin and 1e6 * ((size + margin) ** 2 - size**2)
        if ratio > 0:
            self.report("n0", _Figure(ratio**-2, _combined(-2 / ratio**3, slopes), 0))
            is_bounded = margin is not None and margin < ratio
            self.margins["n0"] = (ratio - (margin or 0)) ** -2 - ratio**-2 if is_bounded else None

    def sd(self) -> _Figure | None:
        ev = self.ratio(NET, ROUNDS, 1 / self.unit)
        square = self.ratio(NET_SQUARED, ROUNDS, 1 / self.unit**2)
        if (variance := square.value - ev.value**2) <= 1e-12 * square.value:
            return None
        sd = math.sqrt(variance)
        slopes = _combined(0.5 / sd, square.slopes, -ev.value / sd, ev.slopes)
        unmet = max(
            4 * sd, 2 * self.largest_bet
        )  # a round four SDs out, or its largest bet doubled
        return _Figure(sd, slopes, math.sqrt(variance + unmet**2 / self.sums[ROUNDS]) - sd)


def result_of(
    tally: Tally,
    rules: Rules,
    seed: int,
    luck_note: str,
    largest_bet: int,
    *,
    graded: bool,
    counted: bool = False,
    two_hands_from: int = NEVER,
) -> Result:
    """Without a `luck_note`, the tally has luck-free sums too."""
    rest = _Sheet(tally, rules, largest_bet)
    sums = tally.sums.tolist()
    figures = rest.figures
    played = int(sums[PLAYED])
    figures |= {"rules": rules, "seed": seed, "luck_note": luck_note, "shoes": tally.shoes}
    figures |= {"rounds": tally.rounds, "played": played, "illegal_choices": int(sums[ILLEGAL])}
    if not tally.rounds:
        return Result(**figures)
    if (sd := rest.sd()) is not None:
        rest.report("sd", sd)
    elif tally.rounds > 1:
        figures["sd"] = 0.0
    if played:
        figures["average_bet"] = rest.average_bet
        figures["won"] = sums[WON] / played
        figures["lost"] = sums[LOST] / played
        figures["pushed"] = (played - sums[WON] - sums[LOST]) / played
    if graded:
        rest.report("regret", rest.ratio(GIVEN_UP, ROUNDS))
        figures["regret_se"] = figures["regret_se"] or None  # faultless rounds are no exact answer
    best = real = _Sheet(tally, rules, largest_bet)
    real.report_money(NET, FLAT_NET, BASIC_NET, sd)
    if not luck_note:
        best = _luck_free(tally, rules, largest_bet, sd)
    return Result(
        **figures | best.figures,
        margins=rest.margins | best.margins,
        raw=Figures(**real.figures, margins=real.margins),
        luck_free=None if luck_note else Figures(**best.figures, margins=best.margins),
        verdict=_verdict(best, luck_free=not luck_note),
        follows_results=follows_results(tally),
        by_count=count_rows(tally, two_hands_from) if counted else (),
        by_shoe=np.concatenate(tally.by_shoe) if tally.by_shoe else None,
    )


class PlayedRound(NamedTuple):
    bet: int
    net: float
    given_up: float  # in bets
    luck: float | None


def result_of_rounds(
    rounds: Sequence[PlayedRound],
    basic: Sequence[PlayedRound],
    rules: Rules,
    seed: int,
    luck_note: str,
) -> Result:
    """Of recorded rounds, in the bets then made, beside basic strategy's on the same cards."""
    bets, nets, given_up, lucks = np.array(rounds, np.float64).T
    _, basic_nets, _, basic_lucks = np.array(basic, np.float64).T
    unit = CHIP * rules.min_bet
    tally = Tally()
    flat = nets / bets
    basic_flat = basic_nets / bets
    free = (
        np.zeros((2, len(bets)))
        if luck_note
        else (flat - lucks / bets, basic_flat - basic_lucks / bets)
    )
    columns = {
        **dict.fromkeys((ROUNDS, PLAYED, BASIC_ROUNDS), 1),
        WAGERED: rules.min_bet,
        NET: unit * flat,
        NET_SQUARED: (unit * flat) ** 2,
        FLAT_NET: flat,
        FREE_NET: unit * free[0],
        FREE_FLAT_NET: free[0],
        BASIC_NET: unit * basic_flat,
        BASIC_FREE_NET: unit * free[1],
        WON: nets > 0,
        LOST: nets < 0,
        GIVEN_UP: given_up,
    }
    samples = np.zeros((len(bets), COLUMNS))  # each round is one, as a shoe is in a run
    for column, values in columns.items():
        samples[:, column] = values
    tally.add_shoes(samples)
    result = result_of(tally, rules, seed, luck_note, rules.min_bet, graded=True)
    return dataclasses.replace(result, shoes=0)


def follows_results(tally: Tally) -> bool:
    """Whether the bets are a progression. A counter's go with its results only a little."""
    changes = tally.sums[CHANGES]
    leaning = abs(tally.sums[WITH_RESULT])
    return bool(leaning > max(0.4 * changes, 4 * math.sqrt(changes)))


def count_rows(tally: Tally, two_hands_from: int = NEVER) -> tuple[CountRow, ...]:
    rows = []
    all_rounds = max(tally.by_count[:, 0].sum(), tally.rounds)  # with those missed
    for count, sums, free in zip(
        tally.counts, tally.by_count.tolist(), tally.free_by_count, strict=True
    ):
        rounds, played, net, squares = sums
        if not rounds:
            continue
        edge, square = (net / played, squares / played) if played else (None, None)
        se = None
        if played > 1:
            se = math.sqrt(max(squares - net**2 / played, 0) / (played - 1) / played)
        raw = best = Edge(edge, se)
        if free["shoes"]:
            best = _free_edge(free, played)
        samples = float(free["shoes"]) or played
        margin = margin_of(best.edge_se, samples, samples / 3, _RARE_ROUND / max(played, 1))
        sizes = int(count), round(rounds), round(played), float(rounds / all_rounds)
        rows.append(
            CountRow(
                *sizes,
                best.edge,
                best.edge_se,
                margin,
                square,
                raw,
                1 + int(count >= two_hands_from),
            )
        )
    return tuple(rows)


def _free_edge(free: Record, played: float) -> Edge:
    shoes = free["shoes"]
    edge = float(free["net"] / played)
    if shoes < 2:
        return Edge(edge, None)
    spread = free["net_squared"] - 2 * edge * free["net_by_rounds"]
    spread += edge**2 * free["rounds_squared"]
    return Edge(edge, math.sqrt(max(spread, 0) * shoes / (shoes - 1)) / played)


def _luck_free(tally: Tally, rules: Rules, largest_bet: int, sd: _Figure | None) -> _Sheet:
    sheet = _Sheet(tally, rules, largest_bet)
    sheet.report_money(FREE_NET, FREE_FLAT_NET, BASIC_FREE_NET, sd)
    if tally.shoes < FEWEST_SAMPLES:  # what is left of the noise comes in rare, large lumps
        sheet.figures = {
            key: each for key, each in sheet.figures.items() if not key.endswith("_se")
        }
    elif not sheet.figures["ev_se"]:
        sheet.figures["ev_se"] = _BASELINE_ROUNDING * sheet.average_bet / math.sqrt(tally.rounds)
    return sheet


def _verdict(sheet: _Sheet, luck_free: bool) -> str:
    """Only as far as the evidence goes: by the EV, or for a progression, by the edge."""
    if sheet.margins["ev"] is not None or not follows_results(sheet.tally):
        evidence = [sheet.ratio(FREE_NET if luck_free else NET, ROUNDS, 1 / sheet.unit)]
    elif luck_free and sheet.sums[RAISED]:
        # Past results do not change the edge, but the cards might: so look at raised bets too.
        evidence = [sheet.ratio(FREE_FLAT_NET, PLAYED), sheet.ratio(FREE_RAISED_NET, RAISED)]
    else:
        return "unknown"
    margins = [sheet.margin(figure) or math.inf for figure in evidence]
    leads = [figure.value / margin for figure, margin in zip(evidence, margins, strict=True)]
    if min(leads) > 1:
        return "wins"
    return "loses" if max(leads) < -1 else "unknown"


def _combined(
    weight: float, slopes: Slopes, other_weight: float = 0, others: Slopes | None = None
) -> Slopes:
    others = others or {}
    return {c: weight * slopes.get(c, 0) + other_weight * others.get(c, 0) for c in slopes | others}
