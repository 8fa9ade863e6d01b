"""`bj web` over HTTP, as its page uses it. tests/browser has the page itself."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import Client, serving

from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import read_recording
from bj_env import Rules, limits, solve

pytestmark = pytest.mark.slow

FORMATS = Path(__file__).parents[2] / "data" / "formats"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    arguments = ["--rules", "vegas", "--cards", "2 9 3 K 2 4", "--seed", 4]
    with serving(tmp_path_factory.mktemp("web"), *arguments) as own:
        yield own


def dealt(client):
    client.do("sit", coach="off")
    return client.do("bet", 10)


@pytest.mark.parametrize("link", ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/challenge"])
def test_nothing_opens_without_the_token(served, link):
    stranger = Client(served.address(link), "")
    for path, body in [
        (link, None),
        ("/static/owner.js", None),
        ("/api/table", b"{}"),
        ("/challenge/api", b"{}"),
    ]:
        assert stranger.request(path, body)[0] == 403


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{}", {}, 200),
        (b"{}", {"Origin": "http://example.org"}, 403),
        (b"{}", {"Origin": "http://127.0.0.1:1"}, 403),
        (b"{}", {"Origin": "null"}, 403),
        (b"{}", {"Sec-Fetch-Site": "same-site"}, 403),
        (b"{}", {"Content-Type": "text/plain"}, 415),
        (b"[]", {}, 400),
        (b"[" * 5_000, {}, 400),
        (b'{"do": "\\ud800"}', {}, 400),
        (b" " * limits.REQUEST_BYTES + b"{}", {}, 413),
    ],
    ids=range(10),
)
def test_only_small_requests_from_our_own_page_are_taken(served, body, headers, status):
    assert served.owner().request("/api/table", body, headers)[0] == status


def test_the_page_can_name_no_file_or_code(served, tmp_path):
    owner = served.owner()
    code = tmp_path / "mine.py"
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    system = str(FORMATS / "system_v1.toml")
    for answer in (
        owner.do("sit", company=[f"{code}:agent"]),
        owner.do("sit", counting="show", system=system),
        owner.ask("/api/agent_chart", name=f"{code}:agent"),
        owner.ask("/api/game_rules", preset=str(FORMATS / "rules_v1.toml")),
        owner.ask("/api/game_rules", rule="preset", value=str(FORMATS / "rules_v1.toml")),
    ):
        assert list(answer) == ["error"]
    assert not (tmp_path / "ran").exists()
    assert owner.request("/static/../app.py")[0] == 404
    assert owner.request("/api/_setup", b"{}")[0] == 404


@pytest.mark.parametrize(
    "odd", [None, True, -1, 1e400, 10**30, 2.5, "", "x", [], [[]], {"a": 1}], ids=repr
)
def test_odd_values_get_an_answer(served, odd):
    owner = served.owner()
    for key in ("coach", "counting", "hands", "company", "system"):
        owner.do("sit", **{"counting": "show", key: odd})
    dealt(owner)
    for action in ("bet", "move", "count", "another-shoe", odd):
        assert {"error", "step"} & set(owner.do(action, odd))
    for path, keys in {
        "game_rules": ("preset", "rule", "value"),
        "chart": ("count", "system"),
        "cell": ("hand", "up", "count"),
        "look_up": ("hand", "up", "seen"),
        "agent_chart": ("name",),
    }.items():
        usual = {
            "rule": "decks",
            "hand": "hard_12" if path == "cell" else "T 2",
            "up": 4,
            "count": 1,
        }
        for key in keys:
            owner.ask(f"/api/{path}", **{**usual, key: odd})
    assert "error" in owner.do("start", path="/api/drill", kind=odd)
    assert "error" in owner.do("start", path="/api/watch", name=odd)


def test_the_hole_card_never_reaches_the_page(served):
    owner = served.owner()
    seen = [dealt(owner), owner.do("hint"), owner.ask("/api/recording"), owner.do("move", "hit")]
    assert "King" not in json.dumps(seen)
    assert seen[-1]["felt"]["dealer"]["label"] == "9"
    assert "King" in json.dumps(owner.do("move", "stand"))


def test_a_move_that_is_sent_many_times_at_once_is_made_once(served):
    owner = served.owner()
    at = dealt(owner)["at"]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: owner.ask(do="move", value="hit", at=at), range(8)))
    assert sum("wasStale" not in each for each in answers) == 1
    assert len(owner.ask()["felt"]["seats"][0]["hands"][0]["cards"]) == 3


@pytest.mark.parametrize("preset", ["sutton-barto", "european", "vegas"])
def test_every_cell_of_the_chart_opens_and_agrees_with_it(served, preset):
    owner = served.owner()
    assert owner.ask("/api/game_rules", preset=preset)["houseEdge"] == -solve(preset).basic_ev
    for count in (None, 4):
        for section in owner.ask("/api/chart", count=count)["sections"]:
            for row in section["rows"]:
                for cell in row["cells"][::3]:
                    opened = owner.ask("/api/cell", hand=row["hand"], up=cell["up"], count=count)
                    (chosen,) = [each["move"] for each in opened["values"] if each["isChosen"]]
                    assert f": {chosen}" in cell["name"]
                    assert opened["why"]


def test_only_cells_that_leave_basic_strategy_are_marked(served):
    owner = served.owner()

    def cells(count):
        sections = owner.ask("/api/chart", count=count)["sections"]
        return [cell for each in sections for row in each["rows"] for cell in row["cells"]]

    for basic, counted in zip(cells(None), cells(4), strict=True):
        if basic["code"][0] != counted["code"][0]:
            assert "level" in counted
        elif basic["code"] == counted["code"] == "H":
            assert "level" not in counted


def test_every_choice_of_every_rule_is_taken(served):
    owner = served.owner()
    for group in owner.ask("/api/game_rules")["groups"]:
        for field in group["fields"]:
            owner.ask("/api/game_rules", preset="european")
            choice = next(each for each in reversed(field["choices"]) if not each["isChosen"])
            state = owner.ask("/api/game_rules", rule=field["rule"], value=choice["value"])
            rules = Rules.preset("european").replace(**{field["rule"]: choice["value"]})
            assert state["words"] == rules.describe()


def test_finished_rounds_survive_a_kill_and_progress_is_the_terminals(tmp_path, bj, monkeypatch):
    with serving(tmp_path, "--cards", "2 9 3 K") as served:
        owner = served.owner()
        dealt(owner)
        owner.do("move", "stand")
        served.process.kill()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (game,) = Progress().games.iterdir()
    assert len(read_recording(game)) == 1
    assert "you chose stand; hit was right" in bj("review").out
    assert "hard 5 v 9" in bj("progress").out


def test_erase_and_off_hold_at_once_for_a_running_server(tmp_path, bj, monkeypatch):
    def play_a_round():
        owner.do("bet", 10)
        owner.do("move", "stand")
        owner.do("go-on")

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with serving(tmp_path, "--cards", "2 9 3 K " * 4) as served:
        owner = served.owner()
        owner.do("sit", coach="off")
        play_a_round()
        play_a_round()
        bj("progress --erase")
        play_a_round()
        assert bj("review --json").json["rounds"] == 1
        assert bj("progress --json").json["days"][0]["asked"] == 1
        bj("progress --off --erase")
        play_a_round()
        assert not owner.ask("/api/drill")["isKept"]
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_taken_port_gets_the_remedy(bj):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in bj(f"web --no-open --port {taken.getsockname()[1]}").refusal


def test_an_agent_of_ones_own_has_a_chart_and_its_fault_is_explained(tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        "def splits(view):\n    return 3 if 3 in view.legal_actions else min(view.legal_actions)\n"
        "def only_splits(view):\n    return 3\n"
    )
    sound = f"{code}:splits"
    name = f"{code}:only_splits"
    with serving(tmp_path, sound, name, "--cards", "8 6 8 T 3 7") as served:
        owner = served.owner()
        assert "illegal" in json.dumps(owner.ask("/api/agent_chart", name=name))
        charted = owner.ask("/api/agent_chart", name=sound)
        pairs = charted["chart"]["sections"][2]["rows"]
        assert {cell["code"][0] for row in pairs for cell in row["cells"]} == {"P"}
        assert any("pair T" in mistake for mistake, _ in charted["mistakes"])
        owner.do("start", path="/api/watch", name=name)
        watching = owner.do("go-on", path="/api/watch")["watching"]
        assert watching["isOver"]
        assert "illegal" in watching["message"]
        owner.do("sit", company=[name], coach="off")
        owner.do("bet", 1)
        assert "illegal" in owner.do("move", "stand")["review"]["reason"]
