"""Compiles on a second core. Numba compiles one function at a time, so that takes a process.

The other process only leaves its code in the cache. If it fails, this one compiles the code itself.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import loky

from bj_env.jit.cache import BEFORE_COMPILING, announce_compiling


@contextmanager
def compiled_beside(rehearsal: Callable[[], object], part: str) -> Iterator[None]:
    """If the block has to compile, another process meanwhile calls `rehearsal` to compile `part`.

    The block ends when both are done. `rehearsal` is a function at the top of a module.
    """
    started: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        if not started and loky.cpu_count() > 1:
            announce_compiling(part, can_save=True)
            started.append(_process_for(rehearsal))

    BEFORE_COMPILING.append(start)
    try:
        yield
        for process in started:
            process.wait()
    finally:
        BEFORE_COMPILING.remove(start)
        for process in started:
            process.kill()
            process.wait()


def _process_for(rehearsal: Callable[[], object]) -> subprocess.Popen[bytes]:
    program = f"from {rehearsal.__module__} import {rehearsal.__name__} as rehearse; rehearse()"
    nowhere = subprocess.DEVNULL
    # -P, or a file in the working folder could be imported in place of a library.
    command = [sys.executable, "-P", "-c", program]
    return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
