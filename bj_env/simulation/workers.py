"""Where chunks run: here, on threads, in processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import loky
import psutil
from loky.backend.context import LokyContext

from bj_env import limits
from bj_env.errors import AgentError
from bj_env.simulation.cluster import connected
from bj_env.text.parsing import parse_whole

_MOST_PROCESSES = 61 if sys.platform == "win32" else limits.WORKERS
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

_PICKLING = threading.Lock()  # cloudpickle has one list of such modules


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
    return int(loky.cpu_count())


def open_pool(
    workers: int, scheduler: str | None, *, needs_gil: bool
) -> AbstractContextManager[Pool]:
    if scheduler is not None:
        return _cluster(scheduler)
    if workers == 1 or (needs_gil and multiprocessing.current_process().daemon):  # it may have none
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
    """Each is started afresh: a fork hangs after torch has run, and Python's own way of spawning
    would run the user's script again.
    """
    workers = min(workers, 2 * worker_count(None), _MOST_PROCESSES)  # more would only cost memory
    threads = str(max(worker_count(None) // workers, 1))  # libraries would each take every core
    executor = loky.ProcessPoolExecutor(
        workers,
        context=LokyContext(),  # by name, each worker would get joblib's copy, and import joblib
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env={name: os.environ.get(name, threads) for name in _THREAD_SETTINGS},
    )
    try:
        yield Pool(executor, 2 * workers)
    except BrokenExecutor as error:
        raise AgentError("A worker process died. Try one worker, to see why.") from error
    finally:
        executor.shutdown(kill_workers=True)  # a slow player could keep us waiting for minutes


def _start_worker(parent: int) -> None:
    """It leaves Ctrl-C to its parent, and does not outlive it, however that is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    with connected(address) as cluster:
        yield Pool(cluster, 3 * cluster.threads)


_OURS = ("bj_env", "bj_agents", "__main__")  # cloudpickle always sends the last one's code


def with_its_code(agent: object) -> bytes:
    """Pickled for a worker that cannot import its code: the user's own modules go whole.

    It must never be unpickled here, where that would rewrite the user's classes.
    """
    with _PICKLING, ExitStack() as undo:
        for module in users_modules():
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(agent))


def users_modules() -> Iterator[ModuleType]:
    """Those that are loaded, and are neither installed nor ours."""
    already = cloudpickle.list_registry_pickle_by_value()
    loaded = dict(sys.modules)
    # Thousands belong to a few installed packages, and need no look of their own.
    libraries = {name for name in loaded if "." not in name and _is_installed(loaded[name])}
    for name, module in loaded.items():
        package = name.partition(".")[0]
        if package in libraries or package in _OURS or name in already:
            continue
        is_its_own_source = _file_of(module).endswith(".py") and module.__name__ == name
        if is_its_own_source and not _is_installed(module):
            yield module


def _file_of(module: ModuleType) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else ""


def _is_installed(module: ModuleType) -> bool:
    return _is_an_installed_file(_file_of(module))


@cache
def _is_an_installed_file(file: str) -> bool:
    folders = Path(file).resolve().parents if file else ()
    return "-packages" in file or not _installed_folders().isdisjoint(folders)


@cache
def _installed_folders() -> frozenset[Path]:
    return frozenset(Path(folder).resolve() for folder in sysconfig.get_paths().values())
