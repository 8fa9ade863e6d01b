import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, run
from test_public_names import public_names

import bj_env

FIRST_STEP = (
    "import bj_env, gymnasium; env = gymnasium.make('Blackjack/Round-v0');"
    "env.reset(options={'cards': 'T 9 T T'}); print(env.step(0)[1])"
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is made from it."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "build", "-o", folder, copy_of_the_project(folder)], check=True
    )
    return folder


@pytest.fixture
def wheel(built):
    return next(built.glob("*.whl"))


def copy_of_the_project(folder):
    left_out = shutil.ignore_patterns(
        ".venv", ".git", ".*_cache", "__pycache__", "build", "*.egg-info", "node_modules", "site"
    )
    return shutil.copytree(ROOT, folder / "source", ignore=left_out)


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
        ("web", "web"),
        ("simulate --scheduler 127.0.0.1:1", "cluster"),
    ):
        assert (
            f'pip install ".[{extra}]"' in run(bin_folder / "bj", *command.split(), **here).stderr
        )


@pytest.mark.libraries
def test_the_packages_hold_the_page_and_all_that_the_tests_need(built, wheel, tmp_path):
    shutil.unpack_archive(next(built.glob("*.tar.gz")), tmp_path, filter="data")
    (unpacked,) = tmp_path.iterdir()
    for folder in ("tests", "docs", "scripts", "notebooks"):
        for path in (ROOT / folder).rglob("*.*"):
            is_left_over = "__pycache__" in path.parts or ".ipynb_checkpoints" in path.parts
            assert is_left_over or (unpacked / path.relative_to(ROOT)).exists()
    page = ROOT / "agents" / "bj_agents" / "web" / "static"
    for path in page.rglob("*.*"):
        assert path.relative_to(ROOT / "agents").as_posix() in zipfile.ZipFile(wheel).namelist()
    own = os.environ | {"PYTHONPATH": os.pathsep.join([".", "agents"])}
    some = ["tests/test_docs.py", "tests/rules", "-m", "not slow and not libraries"]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *some], cwd=unpacked, env=own, check=True)


@pytest.mark.libraries
def test_the_notebook_installs_the_project_and_runs(tmp_path):
    bin_folder, pip = new_environment(tmp_path / "venv")
    pip("install", "--no-compile", "pip", "nbclient", "ipykernel")
    notebook = copy_of_the_project(tmp_path) / "notebooks" / "tour.ipynb"
    own = os.environ | {"PATH": f"{bin_folder}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([bin_folder / "jupyter", "execute", "--inplace", notebook], check=True, env=own)
    outputs = [
        each
        for cell in json.loads(notebook.read_text())["cells"]
        for each in cell.get("outputs", ())
    ]
    printed = "".join(line for each in outputs for line in each.get("text", ()))
    assert "split: regret 0.000" in printed
    assert "sweep 8: regret 0.0000%" in printed
    assert "off by 0.0" in printed
    assert any("image/png" in each.get("data", {}) for each in outputs)


@pytest.mark.libraries
def test_the_site_has_every_public_name_and_no_broken_link(tmp_path):
    source = copy_of_the_project(tmp_path)
    build = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    subprocess.run(build, cwd=source, check=True)
    index = json.loads((source / "site" / "search" / "search_index.json").read_text())
    anchors = {entry["location"].partition("#")[2] for entry in index["docs"]}
    assert {path for path, _ in public_names()} - anchors == set()
    with (source / "docs" / "web.md").open("a") as page:
        page.write("\n[Nowhere](rules.md#no-such-heading)\n")
    assert subprocess.run(build, cwd=source, capture_output=True).returncode != 0


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {bj_env.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {bj_env.__version__.rpartition('.')[0]}\n" in (ROOT / "CHANGELOG.md").read_text()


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
