"""Hands out a job's chunks, and adds them up in order, so that workers never change a result."""

import contextlib
import dataclasses
import math
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future

import numpy as np

from bj_env import limits
from bj_env.errors import AgentError, InputError
from bj_env.players.adapting import Player, as_agent
from bj_env.rules import RulesLike, load_rules
from bj_env.rules.decisions import Moves
from bj_env.simulation.figures import result_of
from bj_env.simulation.jobs import Chunk, Job, make_job, play_chunk
from bj_env.simulation.logs import LogWriter
from bj_env.simulation.result import Result
from bj_env.simulation.tally import Tally, hi_lo_count
from bj_env.simulation.workers import Pool, open_pool, with_its_code, worker_count
from bj_env.strategy.tables import BY_COUNT, Strategy
from bj_env.text.files import StrPath
from bj_env.text.values import parse_number, parse_seed, parse_whole

_TRIAL_ROUNDS, _SECONDS_WORTH_PROCESSES = 200, 4
Progress = Callable[[float], None]  # takes the share that is done


def simulate(
    agent: Player,
    rules: RulesLike = "six-deck",
    *,
    rounds: int | None = None,
    shoes: int | None = None,
    seed: int | None = None,
    others: int = 0,
    by_count: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    log: LogWriter | StrPath | None = None,
    progress: Progress | None = None,
    fallback: bool = False,
    raw: bool = False,
    precision: float | None = None,
) -> Result:
    """Play a number of `rounds` or of `shoes`, in the last seat after `others` basic players.

    `agent` and `fallback` are as for `as_agent`.
    `by_count` gives a player who keeps no count the Hi-Lo true count, for `Result.by_count`.
    `raw` skips the work of `Result.luck_free`. With a `precision`, the run ends once the EV's 95%
    margin is that small, and `rounds` or `shoes` is only a limit.
    `log` is a folder for new logs, or a `LogWriter`, which can also add to old ones.
    Ctrl-C ends the run early, with `Result.interrupted` set.
    """
    rules = load_rules(rules)
    agent = as_agent(agent, rules, fallback=fallback)
    job = make_job(
        agent, rules, parse_seed(seed), others, logs_hands=log is not None, raw=bool(raw)
    )
    if precision is not None:
        precision = parse_precision(precision)
        rounds = limits.ROUNDS if rounds is None and shoes is None else rounds
    player = job.player
    if isinstance(player, Strategy) and by_count and not player.keeps_count:
        count = hi_lo_count(rules)
        # Without a count of its own it always acts as at a count of 0, and so it must go on.
        counting = count._replace(
            moves=np.where(player.moves == BY_COUNT, _at_zero(player), player.moves),
            weights=player.weights,
            bets=np.full_like(player.bets, player.bets[limits.COUNT]),
        )
        job = dataclasses.replace(job, player=counting.checked())
    elif not isinstance(player, Strategy):
        try:
            job = dataclasses.replace(job, player=with_its_code(player))
        except Exception as error:  # pickling fails in as many ways as there are objects
            if scheduler is not None:
                raise AgentError(f"This agent cannot be sent to a cluster: {error}") from error
            workers = 1
    return run(job, rounds, shoes, workers, scheduler, log, progress, precision)


def _at_zero(strategy: Strategy) -> Moves:
    by_count = strategy.moves_by_count
    return by_count[limits.COUNT] if len(by_count) else strategy.moves


def run(
    job: Job,
    rounds: int | None,
    shoes: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    log: LogWriter | StrPath | None = None,
    progress: Progress | None = None,
    precision: float | None = None,
) -> Result:
    if (rounds is None) == (shoes is None):
        raise InputError("Give a number of rounds or a number of shoes, one of the two.")
    most_rounds = (
        limits.ROUNDS if rounds is None else parse_whole(rounds, "rounds", 1, limits.ROUNDS)
    )
    most_shoes = limits.ROUNDS if shoes is None else parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    total, interrupted, workers = Tally(), False, worker_count(workers)
    if min(most_rounds / job.rounds_per_shoe, most_shoes) < job.chunk_shoes:
        workers = 1  # a second chunk is unlikely, and not worth starting processes for
    log = log if log is None or isinstance(log, LogWriter) else LogWriter(log)
    try:
        if scheduler is None and isinstance(job.player, Strategy | bytes) and not job.batch_size:
            play_chunk(job, 0, 1, 1)  # compile here: once, and where Ctrl-C can stop it
        if isinstance(job.player, bytes) and not job.batch_size and (scheduler or workers > 1):
            chunks = min(most_rounds / job.rounds_per_shoe, most_shoes) / job.chunk_shoes
            workers, scheduler = _where_to_play(job, chunks, workers, scheduler)
        with (
            contextlib.nullcontext() if log is None else log.held(),
            open_pool(workers, scheduler, needs_gil=not job.runs_in_kernel) as pool,
        ):
            for chunk in _chunks(job, pool, most_rounds, most_shoes):
                if log is not None:
                    log.write(chunk.hands, job.rules)
                total = total.plus(chunk.tally)
                done = max(total.rounds / most_rounds, total.shoes / most_shoes)
                if precision is not None:
                    done = max(done, _share_of_precision(job, total, precision))
                if progress is not None:
                    progress(min(done, 1))
                interrupted = chunk.was_stopped
                if interrupted or done >= 1 or time.monotonic() > job.deadline:
                    break
    except KeyboardInterrupt:
        interrupted = True
    counted = not isinstance(job.player, Strategy) or job.player.keeps_count
    return dataclasses.replace(_result_of(job, total, counted=counted), interrupted=interrupted)


def _result_of(job: Job, tally: Tally, *, counted: bool) -> Result:
    asked = {"graded": job.graded, "counted": counted}
    return result_of(tally, job.rules, job.seed, luck_note=job.luck_note, **asked)


def _where_to_play(
    job: Job, chunks: float, workers: int, scheduler: str | None
) -> tuple[int, str | None]:
    """By a trial of a player in Python. Where it plays never changes the result."""
    start = time.monotonic()
    trial = play_chunk(job, 0, job.chunk_shoes, _TRIAL_ROUNDS)
    if trial.was_stopped:
        raise KeyboardInterrupt
    if scheduler is not None and trial.drew_from_random:
        warnings.warn(
            "This agent draws from Python's `random`, as Dask's own threads do. So that the seed "
            "fixes its result, it plays on this machine. To use the cluster, use numpy.random.",
            stacklevel=4,
        )
        return workers, None
    rounds = chunks * job.chunk_shoes * job.rounds_per_shoe
    seconds = (time.monotonic() - start) * rounds / max(trial.tally.rounds, 1)
    return workers if seconds > _SECONDS_WORTH_PROCESSES else 1, scheduler


def parse_precision(precision: object) -> float:
    return parse_number(precision, "The precision (such as 0.01% of a bet)", limits.PRECISION, 100)


def _share_of_precision(job: Job, total: Tally, precision: float) -> float:
    result = _result_of(job, total, counted=False)
    if result.follows_results and job.rules.max_bet is None:
        raise InputError(
            "This player's bets follow its results, and have no ceiling, so its EV may never get "
            "an interval. Give a number of rounds instead of a precision, or set max_bet."
        )
    margin = result.margins["ev"]
    if margin is None:
        return 0.0
    return (precision / margin) ** 2 if margin > precision else 1.0


def _chunks(job: Job, pool: Pool, rounds_left: int, most_shoes: int) -> Iterator[Chunk]:
    """How many shoes make up the rounds is not known ahead, so the last chunk may be replayed."""
    pending: deque[tuple[range, Future[Chunk]]] = deque()
    size, next_shoe = job.chunk_shoes, 0

    def submit(shoes: range) -> Future[Chunk]:
        return pool.executor.submit(play_chunk, job, shoes.start, len(shoes), rounds_left)

    while rounds_left and (pending or next_shoe < most_shoes):
        wanted = min(pool.in_flight, math.ceil(rounds_left / (size * job.rounds_per_shoe)))
        while len(pending) < wanted and next_shoe < most_shoes:
            shoes = range(next_shoe, min(next_shoe + size, most_shoes))
            pending.append((shoes, submit(shoes)))
            next_shoe = shoes.stop
        shoes, future = pending.popleft()
        chunk = future.result()
        if chunk.tally.rounds > rounds_left:
            chunk = submit(shoes).result()
        rounds_left -= chunk.tally.rounds
        yield chunk
