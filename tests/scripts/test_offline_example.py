import importlib
import subprocess
import sys

import pytest
from helpers import ROOT

from bj_env import offline


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.setattr("_launch.prepare", lambda: None)
    return importlib.import_module("offline_example")


@pytest.mark.slow
def test_it_runs(tmp_path):
    picture = tmp_path / "offline.png"
    command = [sys.executable, ROOT / "scripts" / "offline_example.py", picture, "--repeats", "2"]
    assert "long, Doubly robust: RMSE" in subprocess.check_output(command, text=True)
    assert picture.exists()


@pytest.mark.parametrize("name", ["IS", "Per-decision IS", "Doubly robust"])
def test_the_unbiased_estimators_are_within_four_standard_errors(example, name):
    score = offline.task("short").score(example.ESTIMATORS[name], repeats=30)
    assert abs(score.bias) < 2 * score.bias_margin


def test_importance_samplings_error_is_within_four_standard_errors_of_the_exact_one(example):
    score = offline.task("short").score(example.importance_sampling, repeats=40)
    assert abs(score.rmse - score.exact_is_rmse) < 2 * score.rmse_margin


def test_only_plain_fitted_q_doubles_and_it_does_worst(example):
    learnt = example.learn_without_doubles()
    assert [name for name, (_, doubles) in learnt.items() if doubles] == ["Fitted Q"]
    assert max(learnt, key=learnt.get) == "Fitted Q"
    assert min(learnt, key=learnt.get) == "Best without"
