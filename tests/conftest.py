import gc
import io
import itertools
import json
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from bj_agents.cli import main

# The tests run side by side. test_runs.py has a run without this, as users have it.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    phases=[Phase.explicit, Phase.generate],  # shrinking a game that takes seconds takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries that are loaded by now stay, so the garbage collector need not search them."""
    gc.freeze()
    gc.set_threshold(20_000)


_NUMBERS = itertools.count()


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def refusal(self):
        """The one plain message of a user's mistake."""
        lines = [line for line in self.err.splitlines() if "compiling" not in line]
        assert (self.status, len(lines)) == (2, 1), self.err
        return lines[0]


@pytest.fixture(autouse=True)
def _own_data_folder(monkeypatch, tmp_path_factory):
    """No test may touch the progress of whoever runs it."""
    folder = tmp_path_factory.getbasetemp() / f"data-{next(_NUMBERS)}"
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder / "minari"))


@pytest.fixture
def bj(capsys, monkeypatch, tmp_path):
    """Runs a command in an empty folder. Each word of `keys` is a line of input; _ is empty."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(command, *more, keys=""):
        lines = "".join(f"{key.replace('_', '')}\n" for key in keys.split())
        monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*command.split(), *map(str, more)])
        return Run(stop.value.code, *capsys.readouterr())

    return run
