"""Risk of ruin, by formula and by simulated trips. Money is in minimum bets."""

import dataclasses
import math
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.drivers.accumulators import ROUNDS, Totals
from bj_env.game.views import View
from bj_env.kernel.state import CHIP
from bj_env.players.player import ChooseBet
from bj_env.players.policy import told_of
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.simulation.intervals import Z95, share_interval
from bj_env.simulation.jobs import Job, make_job, open_tables, play
from bj_env.simulation.python_players import copy_of
from bj_env.simulation.runner import Progress
from bj_env.simulation.tally import COLUMNS, Tally
from bj_env.simulation.workers import open_pool, worker_count
from bj_env.strategy.arrays import Strategy
from bj_env.text.parsing import parse_money, parse_number, parse_seed, parse_whole

_KEPT_PATHS = 1_000
_PATH_POINTS = 200
_ROUNDS_PER_BATCH = 500_000
_FIRST_TRIP_SHOE = 2**50  # trips use shoes that no other run reaches


@dataclass(frozen=True, kw_only=True)
class Trips:
    """How many simulated trips ended in ruin, and the paths that they took.

    Attributes:
        trips: How many were played.
        rounds: In each, unless ruin came first.
        bankroll: That each began with, in minimum bets.
        ruined: How many lost it.
        interrupted: Whether Ctrl-C cut the run short.
        path_rounds: The rounds at which `paths` has a point.
        paths: The bankroll at each [trip, point], for the first 1,000 trips.
    """

    trips: int
    rounds: int
    bankroll: float
    ruined: int
    interrupted: bool
    path_rounds: Totals = field(repr=False)
    paths: Totals = field(repr=False)

    @property
    def risk(self) -> float | None:
        """The share that were ruined."""
        return self.ruined / self.trips if self.trips else None

    @property
    def risk_se(self) -> float | None:
        """Its standard error."""
        risk = self.risk
        return None if risk is None else math.sqrt(risk * (1 - risk) / self.trips)

    @property
    def risk_interval(self) -> tuple[float, float] | None:
        """At 95%. Unlike the standard error, it allows for a risk that no trip happened to meet."""
        return share_interval(self.ruined, self.trips) if self.trips else None


def _within_means(choose_bet: ChooseBet, view: View) -> tuple[Any, bool]:
    """A bet, cut to the chips that the player has."""
    wanted, is_illegal = choose_bet(view)
    return min(wanted, int(view.chips)) if isinstance(wanted, Real) else wanted, is_illegal


def risk_of_ruin(ev: float, sd: float, bankroll: float, rounds: int | None = None) -> float:
    """The probability of losing a bankroll, if the bets never change.

    This is the diffusion formula, which holds where the bankroll is many times the largest bet.

    Args:
        ev: The mean win of a round, in minimum bets.
        sd: The standard deviation of a round.
        bankroll: In minimum bets.
        rounds: The length of play. By default it has no end.

    Returns:
        The probability.

    Examples:
        >>> print(f"{risk_of_ruin(ev=0.02, sd=4, bankroll=1000):.1%}")
        8.2%
    """
    bankroll = parse_money(bankroll, "The bankroll", 0, limits.CHIPS)
    exponent = -2 * ev * bankroll / sd**2
    if rounds is None:
        return math.exp(exponent) if ev > 0 else 1.0
    spread = sd * math.sqrt(2 * parse_whole(rounds, "rounds", 1, limits.ROUNDS))
    ends_below = math.erfc((bankroll + ev * rounds) / spread) / 2
    mirrored = math.erfc((bankroll - ev * rounds) / spread) / 2
    recovers = math.exp(exponent + math.log(mirrored)) if mirrored else 0.0
    return min(ends_below + recovers, 1.0)


def bankroll_for_risk(ev: float, sd: float, risk: float) -> float | None:
    """The bankroll that a risk of ruin needs, by the formula of `risk_of_ruin`.

    Args:
        ev: The mean win of a round, in minimum bets.
        sd: The standard deviation of a round.
        risk: The probability of ever losing it.

    Returns:
        Minimum bets, or None if the game cannot be beaten.
    """
    risk = parse_number(risk, "The risk (such as 0.05 or 5%)", 1e-12, 1)
    return sd**2 * math.log(1 / risk) / (2 * ev) if ev > 0 else None


def outlook(ev: float, ev_se: float, sd: float, rounds: float) -> tuple[float, float, float]:
    """The probability of being behind after so many rounds, and the middle 95% of results.

    It is the normal approximation, for a player who is never short of chips.
    """
    mean = ev * rounds
    spread = math.hypot(sd * math.sqrt(rounds), ev_se * rounds)
    return math.erfc(mean / spread / math.sqrt(2)) / 2, mean - Z95 * spread, mean + Z95 * spread


def simulate_trips(
    agent: Player,
    rules: Game = None,
    *,
    bankroll: float,
    rounds: int,
    trips: int,
    seed: int | None = None,
    others: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
) -> Trips:
    """Play trips with a real bankroll. A short stack bets what it can.

    Args:
        agent: Anything that `as_agent` takes. Each trip has a fresh copy.
        rules: Rules, or an env.
        bankroll: In minimum bets. A trip is ruined once it cannot cover one.
        rounds: In a trip.
        trips: How many to play.
        seed: Fixes the cards.
        others: Basic players in the seats before this one. By default there are none, but a
            counter who sits out has one.
        workers: The cores to use. By default, all.
        progress: Is called with the share that is done.
        observation: As for `as_agent`.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.

    Returns:
        How they went.

    Raises:
        InputError: An argument is out of range.
        AgentError: The player failed.
    """
    player = resolve_player(
        agent, rules, told_of(observation, probabilities, fallback, masked, batch)
    )
    if player.choose_bet is not None:
        player = dataclasses.replace(player, choose_bet=partial(_within_means, player.choose_bet))
    job = make_job(player, parse_seed(seed), others, has_bankroll=True, raw=True)
    bankroll = parse_money(bankroll, "The bankroll, in minimum bets,", 1, limits.CHIPS)
    rounds = parse_whole(rounds, "The rounds in a trip", 1, limits.TRIP_ROUNDS)
    trips = parse_whole(trips, "trips", 1, limits.TRIPS)
    points = np.unique(np.linspace(0, rounds, _PATH_POINTS + 1).astype(np.int64))
    size = min(max(_ROUNDS_PER_BATCH // rounds, 1), _KEPT_PATHS) if job.runs_in_kernel else 1
    batches = [range(start, min(start + size, trips)) for start in range(0, trips, size)]
    workers = worker_count(workers) if job.runs_in_kernel else 1

    done = ruined = 0
    kept = np.zeros((0, len(points)))
    interrupted = False
    try:
        with open_pool(workers, None, needs_gil=False) as pool:
            for start in range(0, len(batches), pool.in_flight):
                wave = batches[start : start + pool.in_flight]
                for paths in pool.executor.map(partial(_play_trips, job, bankroll, points), wave):
                    kept = np.concatenate([kept, paths[: _KEPT_PATHS - len(kept)]])
                    done = done + len(paths)
                    ruined = ruined + int((paths[:, -1] < 1).sum())
                if progress is not None:
                    progress(done / trips)
    except KeyboardInterrupt:
        interrupted = True
    return Trips(
        trips=done,
        rounds=rounds,
        bankroll=bankroll,
        ruined=ruined,
        interrupted=interrupted,
        path_rounds=points.astype(np.float64),
        paths=kept,
    )


def _play_trips(job: Job, bankroll: float, points: NDArray[np.int64], numbers: range) -> Totals:
    rules = job.rules
    rounds = int(points[-1])
    paths = []
    chips = np.full(rounds + 1, bankroll * rules.min_bet)
    for number in numbers:
        first_shoe = (
            _FIRST_TRIP_SHOE // rules.new_cards_every + number * rounds
        ) * rules.new_cards_every
        tables = open_tables(job, first_shoe)
        shoes = np.zeros((rounds, COLUMNS))
        tables["chips"][0, 0] = round(chips[0] * CHIP)
        afresh = job
        if not isinstance(job.player, Strategy):
            afresh = dataclasses.replace(job, player=copy_of(job.player))
        if play(
            afresh,
            tables,
            rounds,
            Tally(afresh.counts).accumulators(shoes, chips=chips[1:]),
            first_shoe,
        ).was_stopped:
            raise KeyboardInterrupt
        played = int(shoes[:, ROUNDS].sum())
        paths.append(chips[np.minimum(points, played)] / rules.min_bet)
    return np.array(paths)
