"""Works a `Result`'s figures out from a tally."""

import math
from typing import Any, NamedTuple

from bj_env.kernel.bulk import (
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
from bj_env.kernel.state import CHIP, Record
from bj_env.kernel.turns import CHANGES, WITH_RESULT
from bj_env.rules import Rules
from bj_env.simulation.intervals import FEWEST_SAMPLES, margin_of
from bj_env.simulation.result import CountRow, LuckFree, Margins
from bj_env.simulation.tally import (
    BASIC_FREE_NET,
    BASIC_NET,
    BASIC_ROUNDS,
    GIVEN_UP,
    Slopes,
    Tally,
)
from bj_env.strategy import COUNTS

# A progression's rare deep losses are missing from a short run, which so looks calmer than it is.
_FEWEST_FOR_A_PROGRESSION = 100
_BY_THE_BET = {NET, NET_SQUARED, FREE_NET, WAGERED}
_GUESS_ROUNDING = 1e-7  # the noise that is left where the guesses are exact
_RARE_ROUND = 1  # in bets: how far a round that a run has not met may stray from the rest


class _Figure(NamedTuple):
    value: float
    slopes: Slopes
    one_round: float  # how far it moves if one round brings one bet more


class _Sheet:
    """Named figures, with their standard errors and margins."""

    def __init__(self, tally: Tally, rules: Rules) -> None:
        self.tally, self.sums, self.unit = tally, tally.sums.tolist(), CHIP * rules.min_bet
        self.average_bet = self.sums[WAGERED] / (max(self.sums[PLAYED], 1) * rules.min_bet)
        self.margins: Margins = {}
        self.figures: dict[str, Any] = {"margins": self.margins}

    def ratio(self, top: int, bottom: int, scale: float = 1) -> _Figure:
        value, slope = scale * self.sums[top] / self.sums[bottom], scale / self.sums[bottom]
        one_bet = self.average_bet * self.unit if top in _BY_THE_BET else 1
        return _Figure(value, {top: slope, bottom: -value / self.sums[bottom]}, slope * one_bet)

    def margin(self, figure: _Figure) -> float | None:
        tally, that_count = self.tally, self.tally.shoes_that_count(figure.slopes)
        is_progression = follows_results(tally) and _BY_THE_BET & set(figure.slopes)
        if is_progression and that_count < _FEWEST_FOR_A_PROGRESSION:
            return None
        se = tally.standard_error(figure.slopes)
        return margin_of(se, tally.shoes, that_count, _RARE_ROUND * figure.one_round)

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
        margin, size = self.margin(_Figure(ratio, slopes, ev.one_round / sd.value)), abs(ratio)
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
        return _Figure(sd, slopes, 8 * sd / self.sums[ROUNDS])  # a round four SDs out


def figures_of(
    tally: Tally, rules: Rules, *, graded: bool, counted: bool, luck_free: bool
) -> dict[str, Any]:
    """The fields of a `Result` that follow from a tally."""
    real = _Sheet(tally, rules)
    figures, sums, played = real.figures, real.sums, int(real.sums[PLAYED])
    figures |= {"rounds": tally.rounds, "played": played, "shoes": tally.shoes}
    figures |= {"illegal_choices": int(sums[ILLEGAL]), "follows_results": follows_results(tally)}
    if not tally.rounds:
        return figures
    if (sd := real.sd()) is not None:
        real.report("sd", sd)
    elif tally.rounds > 1:
        figures["sd"] = 0.0
    real.report_money(NET, FLAT_NET, BASIC_NET, sd)
    if played:
        figures["average_bet"] = real.average_bet
        figures["won"], figures["lost"] = sums[WON] / played, sums[LOST] / played
        figures["pushed"] = (played - sums[WON] - sums[LOST]) / played
    if graded:
        real.report("given_up", real.ratio(GIVEN_UP, ROUNDS))
    if counted:
        figures["by_count"] = count_rows(tally)

    best = real
    if luck_free:
        best = _Sheet(tally, rules)
        best.report_money(FREE_NET, FREE_FLAT_NET, BASIC_FREE_NET, sd)
        figures["luck_free"] = _luck_free(best)
    return figures | {"verdict": _verdict(best, luck_free)}


def follows_results(tally: Tally) -> bool:
    """Whether the bets are a progression. A counter's go with its results only a little."""
    changes, leaning = tally.sums[CHANGES], abs(tally.sums[WITH_RESULT])
    return bool(leaning > max(0.4 * changes, 4 * math.sqrt(changes)))


def count_rows(tally: Tally) -> tuple[CountRow, ...]:
    rows, all_rounds = [], tally.by_count[:, 0].sum()
    for count, sums, free in zip(COUNTS, tally.by_count.tolist(), tally.free_by_count, strict=True):
        rounds, played, net, squares = sums
        if not rounds:
            continue
        edge, square = (net / played, squares / played) if played else (None, None)
        se = None
        if played > 1:
            se = math.sqrt(max(squares - net**2 / played, 0) / (played - 1) / played)
        free_edge, free_se = _free_edge(free, played)
        best_se, samples = (se, played) if free_edge is None else (free_se, float(free["shoes"]))
        margin = margin_of(best_se, samples, samples / 3, _RARE_ROUND / max(played, 1))
        sizes = int(count), round(rounds), round(played), float(rounds / all_rounds)
        rows.append(CountRow(*sizes, edge, se, square, free_edge, free_se, margin))
    return tuple(rows)


def _free_edge(free: Record, played: float) -> tuple[float | None, float | None]:
    shoes = free["shoes"]
    if not shoes:
        return None, None
    edge = float(free["net"] / played)
    if shoes < 2:
        return edge, None
    spread = free["net_squared"] - 2 * edge * free["net_by_rounds"]
    spread += edge**2 * free["rounds_squared"]
    return edge, math.sqrt(max(spread, 0) * shoes / (shoes - 1)) / played


def _luck_free(sheet: _Sheet) -> LuckFree:
    if sheet.tally.shoes >= FEWEST_SAMPLES:
        rounding = _GUESS_ROUNDING * sheet.average_bet / math.sqrt(sheet.tally.rounds)
        return LuckFree(**sheet.figures | {"ev_se": sheet.figures["ev_se"] or rounding})
    return LuckFree(**{key: each for key, each in sheet.figures.items() if not key.endswith("_se")})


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
