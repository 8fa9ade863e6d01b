"""Where chunks run: here, on threads, in processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

from bj_env import limits
from bj_env.errors import AgentError
from bj_env.simulation.cluster import connected
from bj_env.text.values import parse_whole

_MOST_ON_WINDOWS = 61


class Pool(NamedTuple):
    executor: Executor
    in_flight: int  # how many chunks to hand out ahead


class _Here(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


def worker_count(workers: int | None) -> int:
    """`workers` checked, or else one for each core that we may use."""
    if workers is not None:
        return parse_whole(workers, "workers", 1, limits.WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spawns_workers() -> bool:
    """As on macOS and Windows, and on Linux from Python 3.14."""
    method = multiprocessing.get_start_method(allow_none=True)
    return (method or multiprocessing.get_all_start_methods()[0]) != "fork"


def open_pool(
    workers: int, scheduler: str | None, *, needs_gil: bool
) -> AbstractContextManager[Pool]:
    if scheduler is not None:
        return _cluster(scheduler)
    if workers == 1:
        return nullcontext(Pool(_Here(), 1))
    return _processes(workers) if needs_gil else _threads(workers)


@contextmanager
def _threads(workers: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(workers)
    try:
        yield Pool(executor, 2 * workers)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _processes(workers: int) -> Iterator[Pool]:
    workers = min(workers, 2 * worker_count(None))  # more would only cost memory
    workers = min(workers, _MOST_ON_WINDOWS) if sys.platform == "win32" else workers
    not_ours, start = set(multiprocessing.active_children()), (_start_worker, (os.getpid(),))
    executor: Executor
    if spawns_workers():
        # Python's own would run the user's script again in each, and so need a main guard.
        from loky import ProcessPoolExecutor as SpawningExecutor

        executor = SpawningExecutor(workers, initializer=start[0], initargs=start[1])
    else:
        forking = multiprocessing.get_context("fork")
        executor = ProcessPoolExecutor(workers, forking, *start)
    try:
        yield Pool(executor, 2 * workers)
    except BrokenExecutor as error:
        raise AgentError("A worker process died. Try one worker, to see why.") from error
    finally:
        for process in set(multiprocessing.active_children()) - not_ours:
            process.terminate()  # a slow player could keep us waiting for minutes
        executor.shutdown()


def _start_worker(parent: int) -> None:
    """It leaves Ctrl-C to its parent, and does not outlive it, however that is killed."""

    def watch() -> None:
        while os.getppid() == first_parent:
            time.sleep(0.5)
        os._exit(1)

    first_parent = parent if os.name == "posix" else os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    with connected(address) as cluster:
        yield Pool(cluster, 3 * cluster.threads)
