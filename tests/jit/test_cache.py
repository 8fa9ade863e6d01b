import os
import shutil
import sys

import pytest
from helpers import ROOT, run


@pytest.mark.slow
def test_the_cache_notices_a_changed_callee_and_survives_damage(tmp_path):
    shutil.copytree(ROOT / "bj_env", tmp_path / "bj_env", ignore=shutil.ignore_patterns("*.nb?"))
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


# Permissions would not stop root, so the process itself refuses to write under these folders.
READ_ONLY = """
import os, sys
def refuse(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(arguments[0]).startswith(tuple(sys.argv[1:])):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
from bj_env import Rules
from bj_env.drivers import stepwise
from bj_env.kernel import state
print(stepwise.placeable_bet()(state.rules_record(Rules()), 4.0, 1200))
"""


@pytest.mark.slow
@pytest.mark.parametrize("is_told", [False, True], ids=["beside the package", "NUMBA_CACHE_DIR"])
def test_a_read_only_cache_is_loaded_and_the_lack_of_one_is_said_once(tmp_path, is_told):
    package = tmp_path / "bj_env"
    shutil.copytree(ROOT / "bj_env", package, ignore=shutil.ignore_patterns("*.nb?"))
    home = str(tmp_path / "home")
    cache = tmp_path / "cache" if is_told else package
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home}
    environment["NUMBA_CACHE_DIR"] = str(cache) if is_told else ""

    def said(*read_only):
        done = run(sys.executable, "-c", READ_ONLY, *read_only, cwd=tmp_path, env=environment)
        assert done.stdout == "4\n"
        return done.stderr

    unsaved = said(tmp_path)
    assert unsaved.count("Set NUMBA_CACHE_DIR") == 1
    assert "kept" not in unsaved
    assert said() == "bj-env: compiling the table; the code is kept for next time...\n"
    assert said(tmp_path) == said(cache) == ""


@pytest.mark.slow
def test_envs_of_different_kinds_keep_their_code_side_by_side():
    program = (
        "import bj_env, gymnasium as gym;"
        "[gym.make_vec(f'Blackjack/{name}-v0', 2).reset() for name in ('Round', 'Shoe')]"
    )
    run(sys.executable, "-c", program)
    assert "compiling" not in run(sys.executable, "-c", program).stderr


TWO_PARTS = """
import sys, loky
from bj_env.drivers import stepwise
from bj_env.jit.beside import compiled_beside
from bj_env.jit.cache import compilations
import far
loky.cpu_count = lambda: int(sys.argv[1])
with compiled_beside(far.rehearse, "the far part"):
    stepwise.placeable_bet()
far.rehearse()
print(compilations())
"""
FAR = """
from bj_env.drivers.env_steps import actions_among
def rehearse(): actions_among()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("cores", "compiled_here"), [(1, 2), (2, 1)])
def test_a_spare_core_compiles_the_other_part(tmp_path, cores, compiled_here):
    (tmp_path / "far.py").write_text(FAR)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": path}
    done = run(sys.executable, "-c", TWO_PARTS, str(cores), env=environment)
    assert done.stdout == f"{compiled_here}\n", done.stderr
