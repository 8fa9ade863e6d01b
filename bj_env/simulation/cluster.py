"""Runs chunks on a Dask cluster, and says so when it cannot finish them or finish them alike."""

import pickle
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import contextmanager
from typing import Any

import cloudpickle

from bj_env.errors import ClusterError, require_extra
from bj_env.jit.cache import sources_digest
from bj_env.text.output import quoted

_OTHER_VERSION = (
    "A worker runs another version of {} than this machine. Install the same one everywhere, and "
    "restart the workers."
)
_CONNECT_SECONDS = 4
_FIRST_WORKER_SECONDS = 5
_NEW_WORKER_SECONDS = 10  # Dask restarts a worker that dies, which takes a few seconds


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Dask raises many kinds for addresses that it cannot parse
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {quoted(address)}. Check the address (such as "
            "tcp://127.0.0.1:8786) and that `dask scheduler` is running."
        ) from error
    try:
        yield Cluster(client, address)
    except (CancelledError, KilledWorker, ImportError, AttributeError) as error:
        raise ClusterError(
            f"The cluster at {address} could not finish the run ({type(error).__name__}). Check "
            "that it is up, and that it has this bj-env, and the agent's libraries, installed."
        ) from error
    finally:
        client.close(timeout=_CONNECT_SECONDS)


def if_alike(expected: tuple[str, str], task: bytes) -> Any:
    """On a worker, which may have joined at any time. Code from another Python would crash it."""
    for name, ours, theirs in zip(("Python", "bj-env"), _versions(), expected, strict=True):
        if ours != theirs:
            raise ClusterError(_OTHER_VERSION.format(name))
    call, arguments, keywords = pickle.loads(task)
    return call(*arguments, **keywords)


def _versions() -> tuple[str, str]:
    return "{}.{}".format(*sys.version_info), sources_digest()


class Cluster(Executor):
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._executor = client.get_executor(pure=False)
        self.expect_a_worker(_FIRST_WORKER_SECONDS, "has no workers")
        for worker in client.get_versions(check=False)["workers"].values():
            if not worker["host"]["python"].startswith(f"{_versions()[0]}."):
                raise ClusterError(_OTHER_VERSION.format("Python"))
        self.threads: int = sum(client.nthreads().values())

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = cloudpickle.dumps((function, args, kwargs))
        return _Watched(self._executor.submit(if_alike, _versions(), task), self)

    def expect_a_worker(self, seconds: float, fault: str) -> None:
        deadline = time.monotonic() + seconds
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"The scheduler at {self._address} {fault}. "
                    f"Start one: dask worker {self._address}"
                )
            time.sleep(0.1)


class _Watched(Future[Any]):
    """Dask's own future waits for ever once the last worker is gone."""

    def __init__(self, future: Future[Any], cluster: Cluster) -> None:
        super().__init__()
        self._future = future
        self._cluster = cluster

    def result(self, timeout: float | None = None) -> Any:
        while not wait([self._future], timeout=1).done and not self._future.cancelled():
            self._cluster.expect_a_worker(_NEW_WORKER_SECONDS, "has lost its last worker")
        return self._future.result(timeout)
