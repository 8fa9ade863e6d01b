"""A counter's two screens, held to the commands."""

import json
import time

import pytest
from serving import serving

from bj_agents import load_plan

FORM = {"smallest": "25", "spread": "12", "rounds": 200_000}
GAME = ("--rules", "double-deck", "--seed", 1)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data"), *GAME) as served:
        yield served


def do(owner, action, **more):
    return owner.do(action, path="/api/plan", **more)


def made(owner, **changes):
    state = do(owner, "make", **FORM | changes)
    while state["share"] is not None:
        time.sleep(0.1)
        state = owner.ask("/api/plan")
    return state


def test_the_pages_plan_is_the_commands(served, bj, tmp_path):
    owner = served.owner()
    made(owner, bankroll="$60,000")
    do(owner, "save", name="same")
    path = tmp_path / "same.toml"
    flags = ["--spread", 12, "--bankroll", "$60,000", "--rounds", FORM["rounds"], "--trips", 1]
    bj("simulate", "--agent", "hi-lo", "--set", "min_bet=25", *GAME, *flags, "--save-plan", path)
    pages, commands = load_plan(served.folder / "plans" / "same.toml"), load_plan(path)
    assert (pages, pages.forecast) == (commands, commands.forecast)


def test_others_play_while_a_plan_is_made_and_it_can_be_stopped(served):
    owner, other = served.owner(), served.owner()
    do(owner, "make", **FORM | {"rounds": 100_000_000})
    assert other.do("sit")["step"] == owner.do("sit")["step"] == "bet"
    assert owner.ask("/api/plan")["share"] < 1
    state = do(owner, "stop")
    assert (state["share"], state["plan"]) == (None, None)


def test_nothing_is_replaced_unasked(served):
    owner = served.owner()
    made(owner)
    do(owner, "save", name="trip")
    path = served.folder / "plans" / "trip.toml"
    first = path.read_text()
    made(owner, spread="8")
    assert do(owner, "save", name="trip")["taken"] == "trip"
    assert path.read_text() == first
    assert do(owner, "save", name="trip", replaces=True)["plan"]["name"] == "trip"
    assert path.read_text() != first
    assert "letters, digits" in do(owner, "save", name="May/June")["error"]


def test_bad_input_is_explained(served):
    owner = served.owner()
    assert "spread" in made(owner, spread="wide")["fault"]
    assert "Make a plan first" in do(owner, "practise")["error"]
    assert owner.request("/sheet")[0] == 404


def test_a_saved_plan_is_tested_after_a_restart(served, bj, monkeypatch):
    owner = served.owner()
    forecast = made(owner)["plan"]["forecast"]
    do(owner, "save", name="later")
    with serving(served.folder.parent) as again:
        owner = again.owner()
        assert "later" in owner.ask("/api/plan")["saved"]
        assert do(owner, "open", name="later")["plan"]["forecast"] == forecast
        do(owner, "practise")
        assert owner.ask("/api/game_rules")["plan"] == {"isChosen": True}
        owner.do("start", path="/api/ready", shoes=1)
        state = owner.do("bet", 100, path="/api/ready")
        while state["step"] == "move":
            assert state["notice"] == ""
            assert "cards" not in state["shoe"]
            state = owner.do("move", state["turn"]["moves"][0]["move"], path="/api/ready")
        verdict = owner.do("leave", path="/api/ready")["verdict"]
    assert verdict["answer"] == "too-early"
    assert "an hour" not in " ".join(verdict["evidence"])
    monkeypatch.setenv("XDG_DATA_HOME", str(served.folder.parent))
    told = bj("ready", "--verdict", "--json", "--plan", served.folder / "plans" / "later.toml")
    assert json.loads(told.out) == verdict
