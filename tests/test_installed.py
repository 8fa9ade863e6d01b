import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, run

FIRST_STEP = (
    "import bj_env, gymnasium; env = gymnasium.make('Blackjack/Round-v0');"
    "env.reset(options={'cards': 'T 9 T T'}); print(env.step(0)[1])"
)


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


def test_make_leaves_nothing_behind_for_an_old_python(tmp_path):
    old = tmp_path / "old-python"
    old.write_text(
        f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = (3, 9); $2"\n'
    )
    old.chmod(0o755)
    settings = [f"PYTHON={old}", f"VENV={tmp_path / 'venv'}"]
    run = subprocess.run(["make", "-C", ROOT, "play", *settings], capture_output=True, text=True)
    assert "needs Python 3.11" in run.stderr
    assert not (tmp_path / "venv").exists()
