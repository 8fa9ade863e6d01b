"""Plans for the page: one that is being made in the background, and those that are saved."""

import re
import threading
from collections.abc import Callable
from pathlib import Path

from bj_agents.plans import Plan, load_plan
from bj_env.errors import BlackjackError, InputError
from bj_env.simulation.runner import Progress
from bj_env.text.files import exists, explained
from bj_env.text.output import quoted

_NAME = re.compile(r"\w[\w -]{0,39}")


class _StoppedError(Exception):
    """Ends the work from within its report of progress."""


class Making:
    """It has a thread of its own, so no request waits for it."""

    def __init__(self, make: Callable[[Progress], Plan]) -> None:
        self.share = 0.0
        self.plan: Plan | None = None
        self.fault = ""
        self._is_stopped = False
        self._thread = threading.Thread(target=self._run, args=[make], daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._is_stopped = True

    def _run(self, make: Callable[[Progress], Plan]) -> None:
        try:
            self.plan = make(self._report)
        except BlackjackError as error:
            self.fault = str(error)
        except _StoppedError:
            return

    def _report(self, share: float) -> None:
        if self._is_stopped:
            raise _StoppedError
        self.share = share


class SavedPlans:
    """Plan files in one folder, by name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def names(self) -> list[str]:
        found = (path.stem for path in self._folder.glob("*.toml"))
        return sorted(filter(_NAME.fullmatch, found), key=str.casefold)

    def path_of(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"A plan's name is 1 to 40 letters, digits, spaces or hyphens, not {quoted(name)}."
            )
        return self._folder / f"{name}.toml"

    def has(self, name: str) -> bool:
        return exists(self.path_of(name))

    def load(self, name: str) -> Plan:
        return load_plan(self.path_of(name))

    def save(self, name: str, plan: Plan, *, overwrite: bool) -> None:
        with explained("write", self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        plan.save(self.path_of(name), overwrite=overwrite)
