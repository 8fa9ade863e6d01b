"""Each figure of the Game, Key and Agents screens is held to the command that also gives it."""

import json
import time

import pytest

from bj_agents.web.owner import House, Owner
from bj_agents.web.roster import Roster
from bj_env import Rules
from bj_env.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def visit(tmp_path):
    """Gives a function that makes one browser's requests."""

    def opened(preset=None, agents=()):
        house = House(
            rules=preset and Rules.preset(preset),
            plan=None,
            roster=Roster(list(agents), {}),
            progress=None,
            folder=tmp_path,
            seed=1,
            cards="T 6 6 9",
        )
        owner = Owner(house)
        return lambda request, /, **given: owner.answer(request, given)

    return opened


def cells_of(chart):
    return {
        (row["hand"], cell["up"]): cell
        for section in chart["sections"]
        for row in section["rows"]
        for cell in row["cells"]
    }


def printed_cells(run):
    """The codes of `bj chart`, with their stars."""
    cells = {}
    for words in map(str.split, run.out.splitlines()):
        if len(words) == 11 and words[1:3] == ["2", "3"]:
            kind = words[0].lower()
        elif len(words) == 11 and words[1][0] in "HSDPR" and len(words[0]) < 3:
            for up, code in zip([*range(2, 11), 1], words[1:], strict=True):
                cells[f"{kind}_{words[0]}", up] = code
    return cells


def assert_same_chart(chart, run):
    printed = printed_cells(run)
    for place, cell in cells_of(chart).items():
        assert cell["code"] + "*" * ("level" in cell) == printed[place], place


def values_of(answer):
    return {each["move"]: each["value"] for each in answer["values"]}


def watch(ask, name):
    return ask("watch", do="start", name=name, at=ask("watch")["at"])


def test_the_house_edge_is_that_of_solve(visit, bj):
    solved = bj("solve --rules macau --json").json
    assert visit("macau")("game_rules")["houseEdge"] == -solved["ev"]["basic"]


@pytest.mark.parametrize("name", ["dqn", "dealer", "random"])
def test_an_agents_chart_is_that_of_chart(visit, bj, name):
    shown = visit()("agent_chart", name=name)
    printed = bj(f"chart {name}")
    assert shown["about"] in printed.out
    assert_same_chart(shown["chart"], printed)
    listed = bj(f"chart {name} --json").json["differences"]
    assert [(words.split(";")[0], cost) for words, cost in shown["mistakes"]] == [
        (f"{each['cell']}: it chose {each['move']}", f"{each['cost']:z.5%}") for each in listed
    ]


def test_no_right_move_is_marked_as_a_mistake(visit):
    ask = visit()
    basic = cells_of(ask("chart"))
    shown = ask("agent_chart", name="dqn")
    cells = cells_of(shown["chart"])
    marked = {place for place, cell in cells.items() if "level" in cell}
    assert marked == {place for place in cells if cells[place]["code"] != basic[place]["code"]}
    assert len(marked) == 8
    assert "hard 12 v 3 after a split: it chose stand; hit was right" in dict(shown["mistakes"])


def test_the_key_at_a_count_is_that_of_chart(visit, bj):
    assert_same_chart(visit("vegas")("chart", count=4), bj("chart --rules vegas --true-count 4"))


@pytest.mark.parametrize("hand", ["hard_16", "hard_20", "soft_18", "pair_T"])
def test_a_cell_opens_a_hand_of_its_own_with_the_values_of_advise(visit, bj, hand):
    opened = visit("vegas")("cell", hand=hand, up=6)
    assert opened["title"] == f"{hand[:4].capitalize()} {hand[5:]} v 6"
    cards = " ".join(card["rank"] for card in opened["cards"])
    advised = bj("advise --rules vegas --json --dealer 6 --hand", cards).json
    assert values_of(opened) == pytest.approx(advised["ev"])


@pytest.mark.parametrize(
    ("hand", "up", "seen", "verdict"),
    [
        ("T 6", "A", "5", "decline it"),
        ("9 9", "A", "2 2 2 3 3 3 4 4", "take it"),
        ("T 2 4", "A", "5", None),
        ("T 6", "T", "5", None),
    ],
)
def test_a_look_up_is_that_of_advise(visit, bj, hand, up, seen, verdict):
    found = visit("single-deck")("look_up", hand=hand, up=up, seen=seen)
    advised = bj(
        f"advise --rules single-deck --json --dealer {up} --hand", hand, "--seen", seen
    ).json
    assert values_of(found) == advised["ev"]
    assert advised["best"] in found["verdict"]
    if verdict:
        assert f"{advised['insurance']:+.3f} bets: {verdict}" in found["insurance"]
    else:
        assert (found["insurance"], advised["insurance"]) == ("", None)


def test_a_better_move_at_a_count_is_given_its_true_lead(visit):
    opened = visit("vegas")("cell", hand="pair_A", up=9, count=-30)
    values = values_of(opened)
    assert f"hit is ahead by {100 * (values['hit'] - values['split']):.3g}%" in opened["why"]
    assert "has no index for that move" in opened["why"]


def test_a_watched_agent_has_the_values_of_advise_in_the_game_that_is_named(visit, bj):
    ask = visit()
    watch(ask, "basic")
    ask("game_rules", preset="vegas")
    state = ask("watch")
    assert (state["game"], state["chosen"], state["watching"]) == ("vegas", "basic", None)
    advised = bj("advise --rules vegas --json --dealer 6 --hand", "T 6").json
    assert values_of(watch(ask, "basic")["watching"]) == pytest.approx(advised["ev"])


def test_a_network_of_other_rules_is_marked(visit):
    assert watch(visit(), "dqn")["caveat"] == ""
    ask = visit("vegas")
    assert "never on these rules" in watch(ask, "dqn")["caveat"]
    assert watch(ask, "basic")["caveat"] == ""


def test_the_leaderboard_is_that_of_benchmark_and_says_who_is_missing(
    visit, bj, tmp_path, monkeypatch
):
    monkeypatch.setattr("bj_agents.web.roster._RANKED", ("tabular",))  # all take too long
    (tmp_path / "failing.py").write_text("class Agent:\n    def act(self, view):\n        1 / 0\n")
    name = f"{tmp_path / 'failing.py'}:Agent"
    ask = visit("vegas", [name])
    failed = ask("agent_chart", name=name)
    assert (failed["chart"], "ZeroDivisionError" in failed["about"]) == (None, True)
    while (board := ask("leaderboard"))["share"] < 1:
        time.sleep(0.1)
    left_out, caveat = board["notes"]
    assert name in left_out
    assert "ZeroDivisionError" in left_out
    assert "tabular" in caveat
    ((_, row),) = board["tables"]
    printed = bj("benchmark tabular --rules vegas --seed 1 --workers 1").out
    assert " ".join(row[1:]) in " ".join(printed.split())


def test_no_screen_shows_a_flag(visit):
    ask = visit("vegas")
    with pytest.raises(InputError, match="First set “He checks for blackjack” to “After you play”"):
        ask("game_rules", rule="surrender", value="early")
    ask("game_rules", rule="dealer_peeks", value=False)
    ask("game_rules", rule="min_bet", value=5)
    for request in ("game_rules", "table", "drill", "chart", "watch"):
        assert "=" not in json.dumps(ask(request)), request


@pytest.mark.parametrize("damage", [b"decks = = 2", b"decks = 99", b"\xff\x00\xfe"])
def test_damaged_remembered_rules_are_mended_from_the_page(visit, tmp_path, damage):
    (tmp_path / "web-rules.toml").write_bytes(damage)
    ask = visit()
    assert ask("table")["game"] == "six-deck"
    assert "web-rules.toml" in ask("game_rules")["damage"]
    assert (tmp_path / "web-rules.toml").read_bytes() == damage
    assert ask("game_rules", preset="vegas")["damage"] == ""
    assert visit()("table")["game"] == "vegas"
