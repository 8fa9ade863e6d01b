"""Hands out a job's chunks. A player in Python is shared out only while it remembers nothing."""

import dataclasses
import math
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

import cloudpickle

from bj_env.errors import AgentError
from bj_env.simulation.jobs import Chunk, Job, play_chunk
from bj_env.simulation.python_players import copy_of, largest_bet_of
from bj_env.simulation.workers import Pool, open_pool, with_its_code
from bj_env.strategy.arrays import Strategy

_SECONDS_WORTH_PROCESSES = 4


@dataclass
class Plan:
    """What is left of a run, and where it may be played."""

    rounds: int
    shoes: int
    workers: int
    scheduler: str | None
    next_shoe: int = 0
    expected_rounds: float = math.inf  # until a precision is reached

    def __bool__(self) -> bool:
        return self.rounds > 0 and self.next_shoe < self.shoes

    def shoes_from(self, first: int, job: Job) -> range:
        return range(first, min(first + job.chunk_shoes, self.shoes))

    def chunks(self, job: Job) -> float:
        """Roughly."""
        return min(self.rounds / job.rounds_per_shoe, self.shoes - self.next_shoe) / job.chunk_shoes

    def whole_chunks(self, job: Job) -> int:
        """Those that are worth starting now. The last must wait to know how long it is."""
        expected = self.expected_rounds / job.rounds_per_shoe / job.chunk_shoes
        return max(int(min(self.chunks(job), expected + 1)), 1)

    def done(self, shoes: range, chunk: Chunk) -> Chunk:
        self.rounds = self.rounds - chunk.tally.rounds
        self.next_shoe = shoes.stop
        return chunk


def chunks_of(job: Job, plan: Plan) -> Generator[Chunk, None, None]:
    if isinstance(job.player, Strategy):
        if plan.scheduler is None:
            play_chunk(job, 0, 1, 1)  # compile here: once, and where Ctrl-C can stop it
        workers = plan.workers if plan.chunks(job) > 1 else 1
        with open_pool(workers, plan.scheduler, needs_gil=False) as pool:
            yield from _shared_out(job, plan, pool, partial(play_chunk, job))
    else:
        yield from _of_an_agent(dataclasses.replace(job, player=copy_of(job.player)), plan)


def _of_an_agent(job: Job, plan: Plan) -> Iterator[Chunk]:
    """One copy plays the whole run, unless others would do the very same."""
    before = _state_of(job, plan)
    shoes = plan.shoes_from(0, job)
    start = time.monotonic()
    chunk = plan.done(shoes, play_chunk(job, 0, len(shoes), plan.rounds))
    is_long = (time.monotonic() - start) * plan.chunks(job) > _SECONDS_WORTH_PROCESSES
    remembers = before is None or before != _state_of(job, plan)
    yield _with_unmet_bets(job, chunk, remembers)

    why_here = "has a memory, which must last for the whole run" if remembers else ""
    if plan.scheduler is not None and chunk.played.drew_from_random:
        why_here = why_here or "draws from Python's `random`, as Dask's own threads do"
    if before and plan and not why_here and (plan.scheduler or (plan.workers > 1 and is_long)):
        without_it = dataclasses.replace(job, player=Strategy(job.basic))
        with open_pool(plan.workers, plan.scheduler, needs_gil=True) as pool:
            yield from _shared_out(job, plan, pool, partial(_play_if_unchanged, without_it, before))
    elif plan.scheduler is not None and why_here:
        warnings.warn(f"This agent {why_here}, so it plays on this machine.", stacklevel=1)
    while plan:
        shoes = plan.shoes_from(plan.next_shoe, job)
        tables = chunk.tables if remembers else None
        chunk = play_chunk(job, shoes.start, len(shoes), plan.rounds, tables)
        yield plan.done(shoes, chunk)


def _state_of(job: Job, plan: Plan) -> bytes | None:
    """The agent and all that its code holds, or None if that cannot be pickled."""
    try:
        return with_its_code(job.player)
    except Exception as error:  # pickling fails in as many ways as there are objects
        if plan.scheduler is not None:
            raise AgentError(f"This agent cannot be sent to a cluster: {error}") from error
        return None


def _with_unmet_bets(job: Job, chunk: Chunk, remembers: bool) -> Chunk:
    """A short run may never meet the count at which a player bets most."""
    largest = chunk.played.largest_bet
    player = job.player
    if chunk.played.bet_by_the_shoe and not (isinstance(player, Strategy) or job.largest_bet):
        largest = max(largest, largest_bet_of(player, job.rules))
    elif largest and remembers and not (job.largest_bet or job.steps_its_env):
        largest = job.rules.max_bet or largest
    return chunk._replace(played=chunk.played._replace(largest_bet=largest))


def _play_if_unchanged(
    job: Job, packed: bytes, first_shoe: int, shoes: int, rounds: int
) -> Chunk | None:
    """On a worker. None if the agent has come to remember something after all."""
    agent = pickle.loads(packed)
    before = cloudpickle.dumps(agent)
    chunk = play_chunk(dataclasses.replace(job, player=agent), first_shoe, shoes, rounds)
    return chunk if cloudpickle.dumps(agent) == before else None


def _shared_out(
    job: Job, plan: Plan, pool: Pool, play: Callable[[int, int, int], Chunk | None]
) -> Iterator[Chunk]:
    """How many shoes make up the rounds is not known ahead, so a chunk may have to be replayed."""
    pending: deque[tuple[range, Future[Chunk | None]]] = deque()

    def submit(shoes: range) -> Future[Chunk | None]:
        return pool.executor.submit(play, shoes.start, len(shoes), plan.rounds)

    while plan:
        while len(pending) < min(pool.in_flight, plan.whole_chunks(job)):
            shoes = plan.shoes_from(pending[-1][0].stop if pending else plan.next_shoe, job)
            pending.append((shoes, submit(shoes)))
        shoes, future = pending.popleft()
        chunk = future.result()
        if chunk is not None and chunk.tally.rounds > plan.rounds:
            chunk = submit(shoes).result()
        if chunk is None:
            return
        yield plan.done(shoes, chunk)
