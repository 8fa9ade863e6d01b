"""Adds a job's chunks up in order, so that workers never change a result."""

import contextlib
import dataclasses
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bj_env import limits
from bj_env.errors import InputError
from bj_env.players.policy import told_of
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.rules.rules import Rules
from bj_env.simulation.chunks import Plan, chunks_of
from bj_env.simulation.figures import result_of
from bj_env.simulation.fingerprint import fingerprint_of
from bj_env.simulation.jobs import Job, make_job, with_no_spare_tables
from bj_env.simulation.logs import LogWriter
from bj_env.simulation.result import Result
from bj_env.simulation.tally import Tally, hi_lo_count
from bj_env.simulation.workers import worker_count
from bj_env.strategy.arrays import Strategy
from bj_env.text.files import StrPath
from bj_env.text.parsing import parse_number, parse_seed, parse_whole

Progress = Callable[[float], None]  # takes the share that is done


def simulate(
    agent: Player,
    rules: Game = None,
    *,
    rounds: int | None = None,
    shoes: int | None = None,
    seed: int | None = None,
    others: int | None = None,
    by_count: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    log: LogWriter | StrPath | None = None,
    progress: Progress | None = None,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
    raw: bool = False,
    precision: float | None = None,
) -> Result:
    """Play many rounds, and measure how a player does.

    Ctrl-C ends the run early, with `Result.interrupted` set.

    Args:
        agent: Anything that `as_agent` takes.
        rules: Rules, or an env. By default, the player's own game or `six-deck`.
        rounds: How many to play.
        shoes: How many to play, in place of `rounds`.
        seed: Fixes the cards, on any number of workers.
        others: Basic players in the seats before this one. By default there are none, but a
            counter who sits out has one.
        by_count: Give a player who keeps no count Hi-Lo's, for `Result.by_count`.
        workers: The cores to use. By default, all.
        scheduler: The address of a Dask cluster to run on.
        log: A folder for new logs, or a `LogWriter`, which can also add to old ones.
        progress: Is called with the share that is done.
        observation: As for `as_agent`.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.
        raw: Skip the work of taking the luck out.
        precision: Stop once the EV's 95% margin is this small. `rounds` or `shoes` is then a limit.

    Returns:
        The EV, its interval, the risk and more.

    Raises:
        InputError: An argument is out of range, or neither a length nor a precision is given;
            or the player is of the Bankroll env, which is for `evaluate_shoe`.
        AgentError: The player failed, or made an illegal move.

    Examples:
        >>> from bj_env import solve
        >>> simulate(solve().chart, rounds=100_000, seed=1).verdict
        'loses'
    """
    player = resolve_player(
        agent, rules, told_of(observation, probabilities, fallback, masked, batch)
    )
    job = make_job(player, parse_seed(seed), others, logs_hands=log is not None, raw=bool(raw))
    if precision is not None:
        precision = parse_precision(precision)
        rounds = limits.ROUNDS if rounds is None and shoes is None else rounds
    if isinstance(job.player, Strategy) and by_count:
        job = dataclasses.replace(job, player=with_a_count(job.player, job.rules))
    result = run(job, rounds, shoes, workers, scheduler, log, progress, precision)
    if result.precision_reached is False and not result.interrupted:
        warnings.warn(
            f"The run stopped at {result.rounds:,} rounds, short of the precision of "
            f"{precision:.4%}. Allow it more rounds or shoes.",
            stacklevel=2,
        )
    return result


def with_a_count(player: Strategy, rules: Rules) -> Strategy:
    """One without a count gets Hi-Lo's. It must go on acting as at a count of 0."""
    if player.keeps_count:
        return player
    counting = hi_lo_count(rules)
    counting = counting._replace(
        moves=player.moves_at(0),
        weights=player.weights,
        bets=np.full_like(counting.bets, player.bet_at(0)),
    )
    return counting.checked()


def run(
    job: Job,
    rounds: int | None,
    shoes: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    log: LogWriter | StrPath | None = None,
    progress: Progress | None = None,
    precision: float | None = None,
    share_of_ev: float = 0,
) -> Result:
    """With a `precision`, it also ends once the EV's margin is that `share_of_ev`."""
    if (rounds is None) == (shoes is None):
        raise InputError("Give a number of rounds or a number of shoes, one of the two.")
    most_rounds = (
        limits.ROUNDS if rounds is None else parse_whole(rounds, "rounds", 1, limits.ROUNDS)
    )
    most_shoes = limits.ROUNDS if shoes is None else parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    job = with_no_spare_tables(job, most_rounds, most_shoes)
    total = Tally(job.counts)
    interrupted = False
    workers = worker_count(workers)
    log = log if log is None or isinstance(log, LogWriter) else LogWriter(log)
    largest_bet = job.largest_bet
    counted = not isinstance(job.player, Strategy) or job.player.keeps_count
    plan = Plan(most_rounds, most_shoes, workers, scheduler)
    if precision is not None:
        plan.expected_rounds = 0  # the first chunk will tell
    chunks = chunks_of(job, plan)
    try:
        with contextlib.nullcontext() if log is None else log.held(), contextlib.closing(chunks):
            if log is not None:
                log.begin(fingerprint_of(job.player), job.rules, job.others)
            for chunk in chunks:
                if log is not None:
                    log.write(chunk.hands, job.rules)
                total = total.plus(chunk.tally)
                largest_bet = max(largest_bet, chunk.played.largest_bet)
                done = max(total.rounds / most_rounds, total.shoes / most_shoes)
                if precision is not None:
                    so_far = _result_of(job, total, largest_bet)
                    wanted = max(precision, share_of_ev * abs(so_far.ev or 0))
                    done = max(done, _share_of_precision(so_far, wanted))
                    plan.expected_rounds = total.rounds * (1 - done) / done if done else 0
                if progress is not None:
                    progress(min(done, 1))
                interrupted = chunk.played.was_stopped
                if interrupted or done >= 1 or time.monotonic() > job.deadline:
                    break
    except KeyboardInterrupt:
        interrupted = True
    result = _result_of(job, total, largest_bet, counted=counted)
    margin = result.margins.get("ev")
    is_reached = (
        None if precision is None or share_of_ev else margin is not None and margin <= precision
    )
    return dataclasses.replace(result, interrupted=interrupted, precision_reached=is_reached)


def _result_of(job: Job, tally: Tally, largest_bet: int, *, counted: bool = False) -> Result:
    asked: dict[str, Any] = {"graded": job.graded, "counted": counted}
    if isinstance(job.player, Strategy):
        asked["two_hands_from"] = job.player.two_hands_from
    return result_of(tally, job.rules, job.seed, job.luck_note, largest_bet, **asked)


def parse_precision(precision: object) -> float:
    return parse_number(precision, "The precision (such as 0.01% of a bet)", limits.PRECISION, 100)


def _share_of_precision(result: Result, precision: float) -> float:
    if result.follows_results and result.rules.max_bet is None:
        raise InputError(
            "This player's bets follow its results, and have no ceiling, so its EV may never get "
            "an interval. Give a number of rounds instead of a precision, or set max_bet."
        )
    margin = result.margins["ev"]
    if margin is None:
        return 0.0
    return (precision / margin) ** 2 if margin > precision else 1.0
