"""A challenge over HTTP, as its pages use it, and its folder in `bj benchmark`."""

import csv
import io
import json
import resource
import shutil
import time
from pathlib import Path

import pytest
from serving import Client, serving

from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import read_recording

pytestmark = pytest.mark.slow

FORMATS = Path(__file__).parents[2] / "data" / "formats"
SCREEN = "/api/challenge"
PERSIAN = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("web"), "--rules", "vegas", "--seed", 4) as own:
        yield own


def ranked(owner, past=None):
    """The open challenge or a past one, once its ranking is worked out."""
    while True:
        state = owner.ask(SCREEN, show=past)
        shown = next(e for e in state["past"] if e["id"] == past) if past else state["challenge"]
        if shown["ranking"] is not None:
            return shown
        time.sleep(0.1)


def change(owner, action, **more):
    return owner.ask(SCREEN, do=action, id=owner.ask(SCREEN)["challenge"]["id"], **more)


def close(owner):
    change(owner, "close")


def class_of(served, *names):
    """The token of each guest's own link."""
    state = change(served.owner(), "add-class", names="\n".join(names))
    return {each["name"]: each["token"] for each in state["challenge"]["links"]}


def by_own_link(served, token):
    return Client(served.address(f"/challenge?token={token}"), f"/challenge/api?token={token}")


def play(guest, rounds):
    for _ in range(rounds):
        guest.stand_to_the_end_of_the_round()
        guest.do("go-on")


def rows_of(sheet):
    return list(csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff"))))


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
    close(owner)
    return hands


@pytest.fixture
def token(served):
    owner = served.owner()
    yield owner.ask("/api/challenge", do="start", rounds=12)["challenge"]["token"]
    close(owner)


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


@pytest.mark.parametrize(
    "name", ["", " ", "x" * 49, "BASIC", "a\x1b[2J", "a\u202eb", "\u200c"], ids=repr
)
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
    challenge = ranked(served.owner())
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


def test_the_page_and_the_command_give_one_ranking_and_one_mark_sheet(served, token, bj, tmp_path):
    links = class_of(served, PERSIAN, "=1+1", "", "Quitter", "007")
    for name, rounds in [(PERSIAN, 12), ("=1+1", 12), ("Quitter", 1)]:
        play(by_own_link(served, links[name]), rounds)
    page = ranked(served.owner())
    marks = tmp_path / "marks.csv"
    said = bj("benchmark", page["folder"], "--json", "--csv", marks)
    assert [
        (each["name"], str(each["place"] or ""), f"{each['regret']:.2%}" if each["rounds"] else "")
        for each in json.loads(said.out)["ranking"]
    ] == [(each["name"], each["place"], each["regret"]) for each in page["ranking"]]
    assert marks.read_text(encoding="utf-8") == page["sheet"]
    rows = rows_of(page["sheet"])
    assert [row["name"] for row in rows] == ["'=1+1", PERSIAN, "Quitter", "'007"]
    assert [row["place_among_guests"] for row in rows] == ["1", "1", "", ""]
    assert rows[0]["place"] == rows[1]["place"]
    assert "Quitter" in bj("benchmark", page["folder"], "hi-lo").out
    assert bj("benchmark", page["folder"], "--seed", 1).status == 2


def test_an_own_link_gives_one_game_in_any_browser_until_its_guest_is_removed(served, token):
    own = class_of(served, "Ada")["Ada"]
    play(by_own_link(served, own), 2)
    elsewhere = by_own_link(served, own)
    assert elsewhere.ask()["round"] == 3
    assert elsewhere.request("/static/guest.js")[0] == 200
    assert elsewhere.request("/challenge/api", b"{}")[0] == 403  # it is not the open link too
    assert "taken" in change(served.owner(), "add-class", names="Bo\nADA")["error"]
    assert change(served.owner(), "remove", token=own)["challenge"]["links"] == []
    assert elsewhere.request(f"/challenge/api?token={own}", b"{}")[0] == 403
    assert by_own_link(served, class_of(served, "Bo")["Bo"]).ask()["round"] == 1


def test_a_full_class_is_in_the_commands_mark_sheet(served, token, bj, tmp_path):
    class_of(served, *(f"Pupil {number}" for number in range(200)))
    assert "200 guests" in served.guest(token).ask(do="join", name="Late")["error"]
    bj("benchmark", ranked(served.owner())["folder"], "--csv", tmp_path / "marks.csv")
    assert len(rows_of((tmp_path / "marks.csv").read_text(encoding="utf-8"))) == 200


def test_a_shared_computer_takes_the_next_guest(served, token):
    computer = joined(served, token, "First")
    play(computer, 2)
    assert computer.ask(do="next-guest", name="First")["step"] == "join"
    assert computer.ask(do="join", name="Second")["round"] == 1
    assert computer.ask(do="next-guest", name="First")["name"] == "Second"  # from a stale tab


def test_a_stale_close_spares_the_newer_challenge_and_the_past_one_keeps_its_ranking(served):
    owner = served.owner()
    first = owner.ask(SCREEN, do="start", rounds=1)["challenge"]
    play(joined(served, first["token"], "Ada"), 1)
    before = ranked(owner)
    close(owner)
    second = owner.ask(SCREEN, do="start", rounds=1)["challenge"]
    assert "already closed" in owner.ask(SCREEN, do="close", id=first["id"])["error"]
    assert ranked(owner)["id"] == second["id"]
    assert ranked(owner, first["id"])["sheet"] == before["sheet"]
    close(owner)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("rubbish\n")])
def test_a_lost_recording_costs_only_its_guest(served, token, damage):
    ada, bo = (joined(served, token, name) for name in ("Ada", "Bo"))
    play(ada, 2)
    folder = Path(ranked(served.owner())["folder"])
    damage(folder / "guest-001.jsonl")
    assert ranked(served.owner())["notes"] == ["Ada: guest-001.jsonl is damaged or missing"]
    assert ada.ask()["step"] == "held"
    assert "guest-001" not in str(ada.ask())
    play(bo, 1)
    assert bo.ask()["round"] == 2
    assert joined(served, token, "Cy").ask()["round"] == 1


def test_on_a_full_disk_a_round_is_held_back_and_then_counts_once(served, token):
    guest, twin = (joined(served, token, name) for name in ("Ada", "Bo"))
    play(twin, 12)
    play(guest, 2)
    limit = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (1, limit[1]))
    try:
        state = guest.stand_to_the_end_of_the_round()
        assert state["step"] == guest.do("go-on")["step"] == "held"
        assert "felt" not in state
        assert "/" not in state["reason"] + served.guest(token).ask(do="join", name="Cy")["error"]
        assert "Ada" in served.owner().ask(SCREEN)["challenge"]["troubles"][0]
    finally:
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, limit)
    assert guest.do("try-again")["step"] == "go-on"
    play(guest, 10)
    rows = {row.pop("name"): row for row in ranked(served.owner())["ranking"]}
    assert rows["Ada"] == rows["Bo"]


def test_a_second_server_leaves_the_challenge_to_the_first(served, token):
    with serving(served.folder.parent) as second:
        assert "Another bj web" in second.owner().ask(SCREEN)["trouble"]
        assert "Another bj web" in second.owner().ask(SCREEN, do="start", rounds=1)["error"]
        assert second.guest(token).request("/challenge/api", b"{}")[0] == 403


@pytest.mark.parametrize(
    ("sample", "lost"),
    [("challenge_v1", None), ("challenge_v1", "guest-002.json"), ("challenge_v2", None)],
)
def test_a_stored_challenge_goes_on(tmp_path, sample, lost):
    folder = tmp_path / "bj-env" / "challenges" / "first"
    shutil.copytree(FORMATS / sample, folder)
    if lost:
        (folder / lost).write_text("{")
    with serving(tmp_path) as served:
        challenge = ranked(served.owner())
        rows = [(row["name"], row["rounds_played"]) for row in rows_of(challenge["sheet"])]
        assert rows == [("First script", "3"), ("Second script", "1")]
        assert [note.split(":")[0] for note in challenge["notes"]] == ["Second script"] * bool(lost)
        assert by_own_link(served, challenge["links"][1]["token"]).ask()["round"] == 2
        assert joined(served, "sample", "Newcomer").ask()["round"] == 1


def test_beside_a_recording_agents_are_graded_on_its_cards_and_share_places(bj):
    recording = FORMATS / "challenge_v1" / "guest-001.jsonl"
    lines = bj("benchmark", recording, "basic", "basic").out.splitlines()
    assert [line.split()[0] for line in lines if line[2:].startswith("basic")] == ["1", "1"]
