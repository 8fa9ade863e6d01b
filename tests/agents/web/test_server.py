"""`bj web` over HTTP, as its page uses it. tests/browser has the page itself."""

import json
import shutil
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


def joined(served, token, name):
    guest = served.guest(token)
    guest.ask(do="join", name=name)
    return guest


def first_cards_of_a_new_challenge(served):
    owner = served.owner()
    token = owner.ask("/api/challenge", do="start", rounds=4)["challenge"]["token"]
    guest = joined(served, token, "Guest")
    hands = []
    for _ in range(4):
        hands.append(guest.ask()["felt"]["seats"][0]["hands"][0]["cards"])
        guest.stand_to_the_end_of_the_round()
        guest.do("go-on")
    owner.ask("/api/challenge", do="close")
    return hands


@pytest.fixture
def token(served):
    owner = served.owner()
    yield owner.ask("/api/challenge", do="start", rounds=12)["challenge"]["token"]
    owner.ask("/api/challenge", do="close")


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


def test_a_guest_gets_no_help_and_nothing_of_the_owners(served, token):
    before = list(Progress(served.folder).answers())
    guest = joined(served, token, "Guest")
    for path in ("/api/table", "/api/chart", "/api/drill", "/api/challenge"):
        assert guest.request(path, b"{}")[0] == 403
    assert guest.request(f"/?token={token}")[0] == 403
    assert "error" in guest.do("hint")
    for _ in range(11):
        state = guest.stand_to_the_end_of_the_round()
        assert not state["notice"]
        assert not {"review", "values", "count"} & set(state)
        guest.do("go-on")
    assert list(Progress(served.folder).answers()) == before


@pytest.mark.parametrize("name", ["", " ", "x" * 25, "BASIC", "a\x1b[2J", "a\u202eb"], ids=repr)
def test_a_name_must_be_plain_and_free(served, token, name):
    assert "name" in served.guest(token).ask(do="join", name=name)["error"]


def test_guests_get_the_same_deals_whatever_they_do_and_rank_by_regret(served, token, bj):
    stander = joined(served, token, "Stander")
    dealer = joined(served, token, "As a dealer")
    hands_hit = []
    for _ in range(12):
        assert stander.ask()["felt"] == dealer.ask()["felt"] | {
            "seats": stander.ask()["felt"]["seats"]
        }
        first, second = (each.ask()["felt"]["seats"][0]["hands"] for each in (stander, dealer))
        assert first == second
        stander.stand_to_the_end_of_the_round()
        while (state := dealer.ask())["step"] == "move":
            label = state["felt"]["seats"][0]["hands"][0]["label"]
            if state["turn"]["question"]:
                dealer.do("move", "decline")
            elif int(label.split()[-1]) < 17 or label == "soft 17":
                hands_hit.append(label)
                dealer.do("move", "hit")
            else:
                dealer.do("move", "stand")
        stander.do("go-on")
        dealer.do("go-on")
    assert "soft 17" in hands_hit  # so the agent is seen to follow this game's dealer
    challenge = served.owner().ask("/api/challenge")["challenge"]
    rows = {row["name"]: row for row in challenge["ranking"]}
    for figure in ("regret", "net", "place"):
        assert rows["As a dealer"][figure] == rows["dealer"][figure]
    regrets = [float(row["regret"].rstrip("%")) for row in challenge["ranking"]]
    assert regrets == sorted(regrets)
    recording = Path(challenge["folder"]) / "guest-001.jsonl"
    assert len(read_recording(recording)) == 12
    assert bj("review", recording).status == 0
    assert "(Stander)" in bj("benchmark", recording, "basic").out


def test_a_seed_repeats_a_challenges_deals(served):
    assert first_cards_of_a_new_challenge(served) == first_cards_of_a_new_challenge(served)


def test_each_challenge_has_new_deals_without_a_seed(tmp_path):
    with serving(tmp_path) as served:
        assert first_cards_of_a_new_challenge(served) != first_cards_of_a_new_challenge(served)


def test_finished_rounds_survive_a_kill_and_progress_is_the_terminals(tmp_path, bj, monkeypatch):
    with serving(tmp_path, "--cards", "2 9 3 K") as served:
        owner = served.owner()
        dealt(owner)
        owner.do("move", "stand")
        served.process.kill()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (game,) = Progress().games.iterdir()
    assert len(read_recording(game)) == 1
    assert "hit, not stand" in bj("review").out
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


def test_a_challenge_of_version_1_goes_on(tmp_path):
    shutil.copytree(FORMATS / "challenge_v1", tmp_path / "bj-env" / "challenges" / "first")
    with serving(tmp_path) as served:
        challenge = served.owner().ask("/api/challenge")["challenge"]
    assert challenge["playing"] == ["Second script (1 of 3)"]
    assert "First script" in [row["name"] for row in challenge["ranking"]]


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
