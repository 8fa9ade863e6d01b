"""The built wheel, in a clean environment without extras, and the compiler's cache."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT

FIRST_STEP = (
    "import bj_env, gymnasium; env = gymnasium.make('Blackjack/Round-v0');"
    "env.reset(options={'cards': 'T 9 T T'}); print(env.step(0)[1])"
)


def run(*command, **settings):
    return subprocess.run(command, capture_output=True, text=True, check=False, **settings)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    left_out = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "tests")
    source = shutil.copytree(ROOT, folder / "source", ignore=left_out)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, source], check=True)
    return next(folder.glob("*.whl"))


def new_environment(folder):
    """Its folder of programs, and a way to run pip for it."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", folder / "bin" / "python"]
    return folder / "bin", lambda *arguments: subprocess.run([*pip, *arguments], check=True)


@pytest.mark.libraries
def test_the_wheel_shares_no_file_with_openai_agents(wheel, tmp_path):
    """So either may be installed first, or removed."""
    bin_folder, pip = new_environment(tmp_path / "venv")
    pip("install", "--no-compile", "openai-agents")
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    ours = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert ours.isdisjoint(path.name for path in packages.iterdir())
    pip("install", "--no-compile", wheel)
    both = "from agents import Runner; from bj_agents import load_agent"
    assert run(bin_folder / "python", "-c", both, cwd=tmp_path).stderr == ""


@pytest.mark.libraries
def test_the_wheel_works_alone_where_its_folder_cannot_be_written(wheel, tmp_path):
    bin_folder, pip = new_environment(tmp_path / "venv")
    pip("install", "--no-compile", wheel)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    for package in ("bj_env", "bj_agents"):
        assert (packages / package / "py.typed").exists()
        for module in list((packages / package).rglob("__init__.py")):
            module.with_name("__pycache__").touch()  # unlike permissions, this stops root too

    environment = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NUMBA_CACHE_DIR")
    }
    here = {"cwd": tmp_path, "env": environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}}
    names = ["basic", "hi-lo", "tabular", "ppo", "dqn", "counter"]
    board = run(bin_folder / "bj", "benchmark", *names, "--rounds", "1000", "--json", **here)
    assert [agent["rounds"] for agent in json.loads(board.stdout)["agents"]] == [1000] * 6
    assert "compiling" in board.stderr
    assert (
        "compiling"
        not in run(bin_folder / "bj", "benchmark", "basic", "--rounds", "9", **here).stderr
    )
    assert (
        "won 10"
        in run(bin_folder / "bj", "play", "--cards", "T 9 T T", input="10\ns\n", **here).stdout
    )
    assert run(bin_folder / "python", "-c", FIRST_STEP, **here).stdout == "1.0\n"
    for command, extra in (
        ("train ppo", "train"),
        ("analyze .", "analysis"),
        ("simulate --scheduler 127.0.0.1:1", "cluster"),
    ):
        assert (
            f'pip install ".[{extra}]"' in run(bin_folder / "bj", *command.split(), **here).stderr
        )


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
