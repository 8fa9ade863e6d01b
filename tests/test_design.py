"""What docs/architecture.md and docs/api.md promise about the code itself."""

import dataclasses
import importlib
import inspect
import json
import os
import subprocess
import sys

import gymnasium as gym
import pytest
from helpers import ROOT
from seeded import env_play, table_play

import bj_env
from bj_agents import load_agent
from bj_env import Rules, simulate
from bj_env.solver.solution import EV_NEUTRAL, MODELLED

ENV_IDS = [name for name in gym.registry if name.startswith("Blackjack/")]


PACKAGES = [
    *(f"bj_agents{name}" for name in ("", ".benchmark", ".cli", ".training")),
    *(f"bj_env{name}" for name in ("", ".analysis", ".counting", ".envs", ".envs.sb3", ".errors")),
    *(f"bj_env.{name}" for name in ("evaluation", "rules", "simulation", "solver", "table")),
]


def public_names():
    for package in PACKAGES:
        module = importlib.import_module(package)
        errors = [name for name in vars(module) if name.endswith(("Error", "Warning"))]
        for name in getattr(module, "__all__", errors):
            yield f"{package}.{name}", getattr(module, name)


def python(program, **environment):
    done = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", program],
        env=os.environ | environment,
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_solver_accounts_for_every_rule():
    fields = [field.name for field in dataclasses.fields(Rules)]
    assert sorted(fields) == sorted([*MODELLED, *EV_NEUTRAL])


def test_every_public_name_has_a_docstring_and_a_line_on_the_api_page():
    page = (ROOT / "docs" / "api.md").read_text()
    for path, value in public_names():
        name = path.rpartition(".")[2]
        assert f"`{name}`" in page or f"`{name}(" in page, path
        if inspect.isclass(value) or inspect.isfunction(value):
            assert not (value.__doc__ or f"{name}(").startswith(f"{name}("), path


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_help_on_an_env_is_its_manual(env_id):
    single = type(gym.make(env_id))
    vector = type(gym.make_vec(env_id))
    for kind in (single, vector):
        for heading in ("Actions:", "Observation:", "Reward:", "Ending:"):
            assert heading in kind.__doc__
    keywords = inspect.signature(single).parameters
    assert "answer_key" in keywords
    theirs = inspect.signature(vector).parameters
    assert all(theirs[name].default == keywords[name].default for name in keywords)


def test_the_version(bj):
    assert bj("--version")[:2] == (0, f"bj-env {bj_env.__version__}\n")


def plays():
    rules = Rules.preset("vegas", decks=1, min_bet=300)
    runs = [
        simulate(load_agent(name, rules), rules, rounds=150, seed=1, others=1, workers=1)
        for name in ("random", "hi-lo")
    ]
    runs = [[run.raw.ev, run.sd, round(run.luck_free.ev, 5)] for run in runs]
    tables = [table_play(game, rounds=20) for game in ("runs dry", "riffle_clumpy")]
    return [runs, tables, env_play("Bankroll", "one-hot", "no-hole-card", steps=60)]


def test_the_rules_run_alike_as_plain_python():
    program = (
        "import inspect, json;"
        "from bj_env.kernel.round import deal; assert inspect.isfunction(deal);"
        "import test_design; print(json.dumps(test_design.plays()))"
    )
    assert json.loads(python(program, NUMBA_DISABLE_JIT="1")) == plays()


@pytest.mark.parametrize(
    "change",
    [
        "del caching.Cache._load_overload; caching.Cache.load_overload = lambda *_: None",
        "import numba.core.codegen as made; del made.JITCodeLibrary",
        "import numba.core.cpu as cpu; del cpu.CPUTargetOptions.__mro__[1]._nrt",
    ],
)
def test_a_numba_without_the_private_parts_still_works(change, tmp_path):
    program = (
        f"from numba.core import caching; {change};"
        "from bj_env import Rules; from bj_env.kernel import state;"
        "from bj_env.drivers import stepwise;"
        "print(stepwise.placeable_bet()(state.rules_record(Rules()), 4, 10**6))"
    )
    assert python(program, NUMBA_CACHE_DIR=str(tmp_path)) == "4\n"
    assert list(tmp_path.rglob("*.nbc"))
