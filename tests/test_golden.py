"""All that a release gave its users is still there, and still the same. More may be added."""

import json

import pytest
from helpers import DATA
from released import PARTS

RELEASES = sorted((DATA / "golden").glob("*.json"))


def losses(then, now, path=""):
    if not isinstance(then, dict) or not isinstance(now, dict):
        is_same = now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)
        return [] if is_same else [f"{path}: was {then}, is {now}"]
    gone = [f"{path}/{key} is gone" for key in then if key not in now]
    kept = (key for key in then if key in now)
    return gone + [loss for key in kept for loss in losses(then[key], now[key], f"{path}/{key}")]


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_nothing_released_has_changed(release, part):
    assert losses(json.loads(release.read_text())[part], PARTS[part]()) == []


def test_a_loss_is_noticed():
    then = {"a": {"b": 1.0, "c": {}}, "d": "x"}
    assert losses(then, {"a": {"b": 1.0, "c": {}, "new": 2}, "d": "x"}) == []
    assert len(losses(then, {"a": {"b": 1.001}, "d": "y"})) == 3
