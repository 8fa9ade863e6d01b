import dataclasses
import doctest
import enum
import importlib
import inspect
import re
import typing

import gymnasium as gym
import pytest
from helpers import ROOT

import bj_env

ENV_IDS = [name for name in gym.registry if name.startswith("Blackjack/")]
PACKAGES = [
    *(f"bj_agents{name}" for name in ("", ".benchmark", ".cli", ".training")),
    *(f"bj_env{name}" for name in ("", ".analysis", ".counting", ".envs", ".envs.sb3", ".errors")),
    *(
        f"bj_env.{name}"
        for name in ("evaluation", "rules", "simulation", "solver", "table", "language", "offline")
    ),
]


def public_names():
    for package in PACKAGES:
        module = importlib.import_module(package)
        errors = [name for name in vars(module) if name.endswith(("Error", "Warning"))]
        for name in getattr(module, "__all__", errors):
            yield f"{package}.{name}", getattr(module, name)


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


def documented():
    """Each public function and class, and each public method that a class of ours defines."""
    for path, value in public_names():
        if inspect.isfunction(value) or inspect.isclass(value):
            yield path, value
        if inspect.isclass(value) and not issubclass(value, BaseException | enum.Enum):
            for name, member in inspect.getmembers(value):
                inner = getattr(member, "fget", None) or getattr(member, "func", member)
                is_ours = str(getattr(inner, "__module__", "")).startswith("bj_")
                if inspect.isroutine(inner) and is_ours and not name.startswith("_"):
                    yield f"{path}.{name}", member


def test_help_says_what_each_name_takes_and_gives():
    lacking = []
    for path, value in documented():
        text = inspect.getdoc(value) or ""
        if not text:
            lacking.append(path)
        if dataclasses.is_dataclass(value):
            fields = (name for name in value.__annotations__ if not name.startswith("_"))
            named = (name.removesuffix("_se") for name in fields)
            lacking += [f"{path}.{name}" for name in named if f"    {name}: " not in text]
        elif inspect.isfunction(value) and "." not in value.__qualname__:
            signature = inspect.signature(value)
            lacking += [f"{path}({n})" for n in signature.parameters if f"{n}: " not in text]
            gives = signature.return_annotation
            if gives is typing.Any or not re.search("Returns:|Yields:|and exit", text):
                lacking.append(f"what {path} gives")
    assert not lacking, "\n".join(lacking)


@pytest.mark.parametrize(
    "value",
    [
        pytest.param(value, id=path)
        for path, value in public_names()
        if callable(value) and ">>>" in (value.__doc__ or "")
    ],
)
def test_the_examples_in_help_run_as_printed(value):
    (example,) = doctest.DocTestFinder(recurse=False).find(value)
    assert doctest.DocTestRunner().run(example).failed == 0
