"""Hands out a job's chunks, and adds them up in order, so that workers never change a result."""

import dataclasses
import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future

import numpy as np

from bj_env import limits
from bj_env.errors import AgentError, InputError
from bj_env.rules import RulesLike, load_rules
from bj_env.simulation.jobs import Chunk, Job, make_job, play_chunk
from bj_env.simulation.logs import LogWriter
from bj_env.simulation.result import Result, figures_of
from bj_env.simulation.tally import Tally, hi_lo_count
from bj_env.simulation.workers import Pool, open_pool, worker_count
from bj_env.situations import Moves
from bj_env.strategy import BY_COUNT, Strategy
from bj_env.table.players import Player, as_agent
from bj_env.text.values import parse_seed, parse_whole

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
    log: LogWriter | None = None,
    progress: Progress | None = None,
    fallback: bool = False,
) -> Result:
    """Play a number of `rounds` or of `shoes`, in the last seat after `others` basic players.

    `agent` and `fallback` are as for `as_agent`.
    `by_count` gives a player who keeps no count the Hi-Lo true count, for `Result.by_count`.
    Ctrl-C ends the run early, with `Result.interrupted` set.
    """
    rules = load_rules(rules)
    agent = as_agent(agent, rules, fallback=fallback)
    job = make_job(agent, rules, parse_seed(seed), others, logs_hands=log is not None)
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
            job = dataclasses.replace(job, player=pickle.dumps(player))
        except Exception as error:  # pickling fails in as many ways as there are objects
            if scheduler is not None:
                raise AgentError(f"This agent cannot be sent to a cluster: {error}") from error
            workers = 1
    return run(job, rounds, shoes, workers, scheduler, log, progress)


def _at_zero(strategy: Strategy) -> Moves:
    by_count = strategy.moves_by_count
    return by_count[limits.COUNT] if len(by_count) else strategy.moves


def run(
    job: Job,
    rounds: int | None,
    shoes: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    log: LogWriter | None = None,
    progress: Progress | None = None,
) -> Result:
    if (rounds is None) == (shoes is None):
        raise InputError("Give a number of rounds or a number of shoes, one of the two.")
    most_rounds = (
        limits.ROUNDS if rounds is None else parse_whole(rounds, "rounds", 1, limits.ROUNDS)
    )
    most_shoes = limits.ROUNDS if shoes is None else parse_whole(shoes, "shoes", 1, limits.ROUNDS)
    total, interrupted, workers = Tally(), False, worker_count(workers)
    try:
        if scheduler is None and isinstance(job.player, Strategy | bytes):
            play_chunk(job, 0, 1, 1)  # compile here: once, and where Ctrl-C can stop it
        with open_pool(workers, scheduler, needs_gil=not job.runs_in_kernel) as pool:
            for chunk in _chunks(job, pool, most_rounds, most_shoes):
                if log is not None:
                    log.write(chunk.hands, job.rules)
                total.add(chunk.tally)
                if progress is not None:
                    progress(max(total.rounds / most_rounds, total.shoes / most_shoes))
                interrupted = chunk.was_stopped
                if interrupted or time.monotonic() > job.deadline:
                    break
    except KeyboardInterrupt:
        interrupted = True
    counted = not isinstance(job.player, Strategy) or job.player.keeps_count
    figures = figures_of(total, job.rules, graded=job.graded, counted=counted)
    return Result(rules=job.rules, seed=job.seed, interrupted=interrupted, **figures)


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
