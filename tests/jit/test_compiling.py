import json
import os
import subprocess
import sys

import pytest
from helpers import ROOT
from seeded import env_play, table_play

from bj_agents import load_agent
from bj_env import Rules, simulate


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


def plays():
    rules = Rules.preset("vegas", decks=1, min_bet=300)
    runs = [
        simulate(load_agent(name, rules), rules, rounds=150, seed=1, others=1, workers=1)
        for name in ("random", "hi-lo")
    ]
    runs = [[run.raw.ev, run.sd, round(run.luck_free.ev, 5)] for run in runs]
    tables = [table_play(game, rounds=20) for game in ("runs dry", "riffle_clumpy")]
    return [runs, tables, env_play("Bankroll", "one-hot", "no-hole-card", steps=60)]


@pytest.mark.slow
def test_the_rules_run_alike_as_plain_python():
    program = (
        "import inspect, json;"
        "from bj_env.kernel.round import deal; assert inspect.isfunction(deal);"
        "import sys; sys.path.append('jit');"
        "import test_compiling; print(json.dumps(test_compiling.plays()))"
    )
    assert json.loads(python(program, NUMBA_DISABLE_JIT="1")) == plays()


@pytest.mark.slow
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
