import os
import shutil
import sys

import pytest
from helpers import ROOT, run


@pytest.mark.slow
def test_the_cache_notices_a_changed_callee_and_survives_damage(tmp_path):
    shutil.copytree(
        ROOT / "bj_env", tmp_path / "bj_env", ignore=shutil.ignore_patterns("__pycache__")
    )
    program = (
        "from bj_env import Rules; from bj_env.kernel import state;"
        "from bj_env.drivers import stepwise;"
        "print(stepwise.placeable_bet()(state.rules_record(Rules()), 4.0, 1200))"
    )

    def bet():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = run(sys.executable, "-c", program, cwd=tmp_path, env=environment)
        return done.stdout.strip(), "compiling" in done.stderr

    assert [bet(), bet()] == [("4", True), ("4", False)]
    with (tmp_path / "bj_env" / "limits.py").open("a") as elsewhere:
        elsewhere.write("OUT_OF_REACH = 1\n")
    assert bet() == ("4", False)
    with (tmp_path / "bj_env" / "kernel" / "state.py").open("a") as constants:
        constants.write("CHIP = 400\n")  # the stack is now three chips
    assert bet() == ("3", True)
    shutil.copy(ROOT / "bj_env" / "kernel" / "state.py", tmp_path / "bj_env" / "kernel")
    callee = tmp_path / "bj_env" / "drivers" / "strategies.py"
    callee.write_text(callee.read_text().replace("units * rules.min_bet", "2 * units"))
    assert bet() == ("8", True)
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(b"damaged")
    assert [bet(), bet()] == [("8", True), ("8", False)]

    (code,) = (tmp_path / "cache").rglob("*.nbc")
    whole = code.read_bytes()
    machine_code = whole.index(b"ELF") + 64
    code.write_bytes(whole[:machine_code] + bytes(512) + whole[machine_code + 512 :])
    assert bet() == ("8", True)

    callee.write_text(callee.read_text().replace("2 * units", "3 * units"))
    assert bet() == ("12", True)
    code.write_bytes(whole)  # as if the new index had been written, and the new code had not
    assert bet() == ("12", True)


@pytest.mark.slow
def test_envs_of_different_kinds_keep_their_code_side_by_side():
    program = (
        "import bj_env, gymnasium as gym;"
        "[gym.make_vec(f'Blackjack/{name}-v0', 2).reset() for name in ('Round', 'Shoe')]"
    )
    run(sys.executable, "-c", program)
    assert "compiling" not in run(sys.executable, "-c", program).stderr
