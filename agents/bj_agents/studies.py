"""The planner's work: it plays a seat, fits ramps to it, and tries habits for a short bankroll."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bj_agents.forecasts import Earnings
from bj_agents.plans import Plan, with_forecast
from bj_agents.scripted import Habits
from bj_agents.seats import Request, Seat, with_habits
from bj_env import limits
from bj_env.counting.system import Ramp, check_fit_for_advice, ramp_of
from bj_env.game.strategy_agent import counts
from bj_env.simulation import LogWriter, Result, SweepRow, Trips, simulate, simulate_trips
from bj_env.simulation.recommending import PlayedRamp, Recommender, first_winning_count
from bj_env.simulation.runner import Progress
from bj_env.simulation.sweeps import compare
from bj_env.strategy.arrays import NEVER
from bj_env.table import Table

Kind = Literal[
    "own",  # the player's own bets
    "best_score",
    "kelly",
    "for_bankroll",
    "least_bankroll",
    "sitting_out",
    "leaving",
    "leaving_and_sitting_out",
    "two_hands",
]

ROUNDS = 10_000_000
_USUAL_CHIPS = (100, 25, 5, 1)
_WORST_ROUNDS = 0.25  # the share of a shoe's rounds at whose counts leaving is tried
_OTHER_SHOES = 2**64  # is added to the seed, so that no ramp is judged where it was fitted


@dataclass(frozen=True, kw_only=True)
class Run:
    """How each simulation is run, as in `simulate`."""

    seed: int
    rounds: int | None = None
    shoes: int | None = None
    precision: float | None = None
    raw: bool = False
    workers: int | None = None
    scheduler: str | None = None

    def play(
        self,
        seat: Seat,
        progress: Progress,
        *,
        by_count: bool = False,
        log: LogWriter | None = None,
    ) -> Result:
        has_a_length = (self.rounds, self.shoes, self.precision) != (None, None, None)
        settings = dataclasses.asdict(self)
        if not has_a_length:
            settings["rounds"] = ROUNDS
        return simulate(
            seat.player,
            others=seat.others,
            by_count=by_count,
            log=log,
            progress=progress,
            **settings,
        )


class Offer(NamedTuple):
    """One way to bet, and what it earned when it was played."""

    kind: Kind
    seat: Seat
    ramp: Ramp | None  # None for a player's own bets, if they do not follow a count
    earnings: Earnings

    @property
    def plan(self) -> Plan | None:
        """With its forecast. None without a counting system."""
        return self.seat.plan and with_forecast(self.seat.plan, self.earnings.forecast)


class Shortfall(NamedTuple):
    """What would do, where no ramp is safe for the bankroll."""

    bankroll: float | None  # in chips, with no new habit; None if no ramp within the spread wins
    safest: Offer | None  # the ramp that needs that bankroll
    remedies: dict[Kind, Offer | None]  # each habit that was tried; None if it was not enough

    @property
    def best(self) -> Offer | None:
        """The remedy that wins most in an hour."""
        safe = filter(None, self.remedies.values())
        return max(safe, key=lambda offer: offer.earnings.win_per_hour or 0, default=None)


@dataclass(frozen=True, kw_only=True)
class Study:
    """All that the planner found. In `ramps`, "for_bankroll" is None if there is a `shortfall`."""

    own: Offer
    spread: int | None
    ramps: dict[Kind, Offer | None] = field(default_factory=dict)
    shortfall: Shortfall | None = None
    trips: Trips | None = None  # of the recommended ramp, or else of the player's own bets

    @property
    def recommended(self) -> Offer | None:
        """The fitted ramp to play, with no new habit."""
        return self.ramps.get("for_bankroll", self.ramps.get("best_score"))

    @property
    def chosen(self) -> Offer | None:
        """What becomes the plan. None if nothing is safe for the bankroll."""
        return self.shortfall.best if self.shortfall else self.recommended or self.own

    @property
    def compared(self) -> Offer:
        """What stands for it in a sweep."""
        safest = self.shortfall.safest if self.shortfall else None
        return self.chosen or safest or self.ramps["best_score"] or self.own

    @property
    def interrupted(self) -> bool:
        return self.own.earnings.result.interrupted or bool(self.trips and self.trips.interrupted)


class _Stages:
    """One share that only rises, over runs whose number is not known in advance."""

    def __init__(self, progress: Progress | None) -> None:
        self.report = progress or (lambda _: None)
        self._done = 0.0

    def next(self, share_of_the_rest: float = 0.25) -> Progress:
        start = self._done
        end = self._done = start + (1 - start) * share_of_the_rest
        return lambda share: self.report(min(start + (end - start) * share, end))


def study(
    seat: Seat,
    request: Request,
    run: Run,
    *,
    by_count: bool = False,
    log: LogWriter | None = None,
    trips: int = 0,
    trip_rounds: int = 0,
    progress: Progress | None = None,
) -> Study:
    """Ctrl-C in the first run or the trips keeps what was gathered. In a ramp's, it is raised."""
    stages = _Stages(progress)
    has_trips = bool(trips and seat.bankroll)
    first = stages.next() if request.spread else stages.next(0.5 if has_trips else 1)
    result = run.play(seat, first, by_count=by_count or bool(request.spread), log=log)
    own = Offer("own", seat, _own_ramp(seat), seat.earnings(result))
    found = Study(own=own, spread=request.spread)
    if result.interrupted:
        return found
    if request.spread and result.sd:
        found = _Fitter(request.spread, request.chip, run, stages).fitted(own)
    if trips and seat.bankroll:
        played = simulate_trips(
            (found.recommended or own).seat.player,
            bankroll=seat.bankroll / seat.rules.min_bet,
            trips=trips,
            rounds=trip_rounds,
            seed=run.seed,
            others=seat.others,
            workers=run.workers,
            progress=stages.next(1),
        )
        found = dataclasses.replace(found, trips=played)
    stages.report(1)
    return found


def sweep_of(
    changes: list[dict[str, object]],
    seats: Sequence[Seat],
    request: Request,
    run: Run,
    progress: Progress | None = None,
) -> list[tuple[SweepRow, Study]]:
    """Each seat's study, just as it would be alone. After Ctrl-C, some are missing."""
    studies = []

    def play(row: int, progress: Progress) -> Result:
        studies.append(study(seats[row], request, run, progress=progress))
        return studies[-1].compared.earnings.result

    return list(zip(compare(changes, play, progress), studies, strict=False))


class _Fitter:
    def __init__(self, spread: int, chip: int | None, run: Run, stages: _Stages) -> None:
        self._spread = spread
        self._chip = chip
        self._run = run
        self._trial = dataclasses.replace(run, seed=(run.seed + _OTHER_SHOES) % (limits.SEED + 1))
        self._stages = stages

    def fitted(self, own: Offer) -> Study:
        seat = own.seat
        if seat.player.strategy is not None:
            check_fit_for_advice(seat.player.strategy)
        recommender = self._recommender(seat, own.earnings.result)
        offers: dict[Kind, Offer | None] = {}
        offers["best_score"] = _offer("best_score", seat, recommender.for_score())
        shortfall = None
        if seat.bankroll is not None:
            units = seat.bankroll / seat.rules.min_bet
            safe = recommender.for_risk(units, seat.risk)
            offers["kelly"] = _offer("kelly", seat, recommender.for_growth(units))
            offers["for_bankroll"] = _offer("for_bankroll", seat, safe)
            if safe is None:
                needed, safest = recommender.least_bankroll(seat.risk) or (None, None)
                shortfall = Shortfall(
                    needed and _rounded_up(needed * seat.rules.min_bet),
                    _offer("least_bankroll", seat, safest),
                    dict(self._remedies(seat, own.earnings.result, units)),
                )
        return Study(own=own, spread=self._spread, ramps=offers, shortfall=shortfall)

    def _remedies(
        self, seat: Seat, found: Result, units: float
    ) -> Iterator[tuple[Kind, Offer | None]]:
        """Only a plan can take up a habit that is not in its ramp."""

        def tried(
            kind: Kind, seat: Seat, found: Result, *, sits_out: bool = False
        ) -> tuple[Kind, Offer | None]:
            if sits_out:
                seat = dataclasses.replace(seat, others=max(seat.others, 1))
            safe = self._recommender(seat, found).for_risk(units, seat.risk, sits_out=sits_out)
            return kind, _offer(kind, seat, safe)

        yield tried("sitting_out", seat, found, sits_out=True)
        plan = seat.plan
        winning = first_winning_count(found.by_count)
        if plan is None or winning is None:
            return
        if plan.leave_below is None:
            leaver = Seat.of_plan(with_habits(plan, Habits(leave_below=_leaving_count(found))))
            left = self._played(self._run, leaver)
            yield tried("leaving", leaver, left)
            yield tried("leaving_and_sitting_out", leaver, left, sits_out=True)
        if plan.two_hands_from is None:
            doubled = Seat.of_plan(with_habits(plan, Habits(two_hands_from=winning)))
            yield tried("two_hands", doubled, self._played(self._run, doubled))

    def _recommender(self, seat: Seat, found: Result) -> Recommender:
        chip = self._chip or next(size for size in _USUAL_CHIPS if seat.rules.min_bet % size == 0)
        return Recommender(
            found, lambda ramp: self._played(self._trial, seat.betting(ramp)), self._spread, chip
        )

    def _played(self, run: Run, seat: Seat) -> Result:
        result = run.play(seat, self._stages.next())
        if result.interrupted:
            raise KeyboardInterrupt
        return result


def _offer(kind: Kind, seat: Seat, played: PlayedRamp | None) -> Offer | None:
    if played is None:
        return None
    seat = seat.betting(played.ramp)
    return Offer(kind, seat, played.ramp, seat.earnings(played.result))


def _leaving_count(found: Result) -> int:
    """The highest count that has no more than the worst rounds below it."""
    share = 0.0
    for row in found.by_count:
        share += row.rounds / found.rounds
        if share > _WORST_ROUNDS:
            break
    return row.count


def _rounded_up(chips: float) -> float:
    """To two figures."""
    unit = 10.0 ** max(math.floor(math.log10(chips)) - 1, 0)
    return math.ceil(chips / unit) * unit


def _top_bet(seat: Seat) -> float:
    return (seat.rules.max_bet or limits.BET) / seat.rules.min_bet


def _own_ramp(seat: Seat) -> Ramp | None:
    strategy = seat.player.strategy
    if strategy is None or not strategy.spreads_bets:
        return None
    return ramp_of(strategy.bets.clip(max=_top_bet(seat)), strategy.counts)


def ramp_notes(seat: Seat) -> Iterator[str]:
    """Signs that the bets were meant for another game."""
    strategy = seat.player.strategy
    if strategy is None:
        return
    bets = strategy.bets
    widest = _top_bet(seat)
    if bets.max() > widest:
        yield f"Its top bet of {bets.max():,g} minimums is cut to {widest:,g} by max_bet."
    first = strategy.bet_at(counts(strategy, Table(seat.rules).view()).to_bet)
    if first > bets[bets > 0].min(initial=first):
        yield f"It bets {first:,g} on a fresh shoe. To fit a ramp to this game, add --spread."


def walking_minutes(offer: Offer) -> float | None:
    """That each move to a new shoe took, at the pace that was played. None if it never leaves."""
    strategy = offer.seat.player.strategy
    if strategy is None or strategy.leaves_below <= -NEVER:
        return None
    return strategy.leave_rounds * 60 / offer.earnings.rounds_per_hour
