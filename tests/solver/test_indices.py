import dataclasses

import pytest
from helpers import DATA, reference

from bj_agents import load_agent
from bj_env import Action, Rules, Table, read_chart, simulate
from bj_env.counting import SYSTEMS, load_system
from bj_env.rules import PRESETS
from bj_env.rules.cards import value_name
from bj_env.solver.efficiency import efficiencies
from bj_env.solver.indices import suited


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "decks", "start", "key", "pivot"),
    [("ko", 6, -20, -4, 4), ("ko", 1, 0, 2, 4), ("red-7", 6, -12, -3, 0), ("red-7", 2, -4, -1, 0)],
)
def test_a_sheet_has_the_books_counts(bj, tmp_path, system, decks, start, key, pivot):
    """KO's key counts are Vancura and Fuchs's, to within 1."""
    found = bj(f"indices --system {system} --set decks={decks} --json --out sheet.txt").json
    assert (found["start_count"], found["pivot"]) == (start, pivot)
    assert abs(found["key_count"] - key) <= 1
    assert "the key count is" in (tmp_path / "sheet.txt").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "preset"), [("hi-lo", "vegas"), ("zen", "macau"), ("ko", "double-deck")]
)
def test_sheet_and_player_agree_on_every_index(bj, system, preset):
    """A row for other moves is for a hand that is not surrendered."""
    rules = Rules.preset(preset)
    sheet = bj(f"indices --system {system} --rules {preset} --json").json["indices"]
    strategy = load_agent(system, rules).strategy
    for row in (row for row in sheet if row["hand"] != "insurance"):
        kind, size = row["hand"].split("_")
        if kind == "pair":
            hand = size, size
        else:
            high = 11 if kind == "soft" else min(int(size) - 2, 10)
            hand = value_name(high % 11 or 1), value_name(int(size) - high)
        named = row["below"], row["at_or_above"]
        game = rules.replace(insurance=False, max_hands=4 if kind == "pair" else 1)
        if kind != "pair" and "surrender" not in named:
            game = game.replace(surrender="none")
        table = Table(game, cards=[hand[0], row["up"], hand[1], "7"])
        table.bet(1)
        either_side = row["index"] - 1, row["index"]
        made = [strategy.moves_at(count)[table.view().state_index] for count in either_side]
        assert [
            sorted(table.legal_actions, key=lambda m: m != move)[0].word for move in made
        ] == list(named), row


RUN = {"rounds": 1_000_000, "seed": 1}
WITH_A_CUT_CARD = [name for name in PRESETS if Rules.preset(name).has_cut_card]


@pytest.mark.slow
def test_generated_indices_are_within_one_of_the_published_ones(bj):
    found = bj("indices --set insurance=true --set surrender=late --json").json["indices"]
    assert found[0]["hand"] == "insurance"
    by_play = {(i["hand"], i["up"], i["at_or_above"], i["below"]): i["index"] for i in found}
    for row in reference("hi_lo_indices.csv"):
        play = (
            row["hand"],
            {"1": "A", "10": "T"}.get(row["up"], row["up"]),
            row["at_or_above"],
            row["below"],
        )
        assert abs(by_play[play] - int(row["index"])) <= 1, row


@pytest.mark.parametrize(
    ("name", "betting", "playing", "insurance"),
    [
        ("hi-lo", 0.97, 0.51, 0.76),
        ("ko", 0.98, 0.55, 0.78),
        ("zen", 0.96, 0.63, 0.85),
        ("hi-opt-ii", 0.91, 0.67, 0.91),
        ("omega-ii", 0.92, 0.67, 0.85),
        ("halves", 0.99, 0.56, 0.72),
    ],
)
def test_efficiencies_as_commonly_quoted(name, betting, playing, insurance):
    found = efficiencies(load_system(name), Rules())
    assert found[::2] == pytest.approx((betting, insurance), abs=0.02)
    assert found.playing_efficiency == pytest.approx(playing, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "name"),
    list(
        zip(
            [name for name in WITH_A_CUT_CARD if name != "six-to-five"],
            [name for name in SYSTEMS if "illustrious" not in name][::-1],
            strict=True,
        )
    ),
)
def test_indices_pay(preset, name):
    rules = Rules.preset(preset)
    system = load_system(name)
    without = dataclasses.replace(system, indices=(), fits_rules=False)
    own, plain = (simulate(each, rules, **RUN).luck_free for each in (system, without))
    assert own.ev > plain.ev


@pytest.mark.slow
def test_a_built_in_system_suits_the_game_and_a_file_is_left_alone():
    def move(system, rules, cards):
        table = Table(rules, cards=cards)
        table.bet(1)
        while Action.INSURE in table.legal_actions:
            table.act(Action.DECLINE)
        return load_agent(system, rules).act(table.view())

    assert move("hi-lo", "vegas", "7 A 4 9") == Action.DOUBLE
    assert move(DATA / "formats" / "system_v1.toml", "vegas", "7 A 4 9") == Action.HIT
    european = suited(load_system("hi-lo"), Rules.preset("european")).indices
    assert not [each for each in european if (each.up, each.at_or_above) == (1, Action.DOUBLE)]
    published = load_system("hi-lo-illustrious-18")
    assert suited(published, Rules.preset("european")).indices == published.indices
    assert suited(load_system("zen"), Rules.preset("vegas")).indices[0].hand == "insurance"


def test_indices_are_saved_as_a_system_or_a_sheet(bj, tmp_path):
    command = "indices --system red-7 --rules vegas --rounding round --best 5"
    assert "Betting correlation" in bj(f"{command} --out mine.toml").out
    mine = load_system(tmp_path / "mine.toml")
    listed = bj(f"{command} --json").json["indices"]
    assert [
        each.as_dict().items() <= row.items()
        for each, row in zip(mine.indices, listed, strict=True)
    ] == [True] * 5
    assert (mine.red_excess, mine.rounding) == (load_system("red-7").red_excess, "round")
    sample = load_system(DATA / "formats" / "system_v2.toml")
    assert (sample.red_excess[6], sample.rounding, len(sample.indices)) == (0.5, "round", 5)
    bj(f"{command} --out sheet.txt")
    for text in ((tmp_path / "sheet.txt").read_text(), bj(command).out):
        assert "insurance v A" in text
        assert "Decide on splitting first, then on surrender," in text
    assert "no count" in bj("indices --rules hit-stand").refusal


def test_a_systems_chart_keeps_its_marks(bj, tmp_path):
    shown = bj("chart hi-lo --true-count 4 --out four.csv").out
    assert "Dh* Dh*" in shown
    assert "hard_15,S,S,S,S,S,H,H,H,S*,H" in (tmp_path / "four.csv").read_text()
    assert read_chart(tmp_path / "four.csv")[15, 10] == "S"
    assert "at a count of +0" in bj("chart zen --out zen.png").out
    assert "no one chart" in bj("chart counter").refusal


def test_a_pair_that_is_not_split_is_surrendered_as_its_total_is(bj):
    listed = bj("indices --set surrender=late --best 20 --json").json["indices"]
    (eights,) = (each for each in listed if (each["hand"], each["up"]) == ("pair_8", "T"))
    assert (eights["at_or_above"], eights["below"]) == ("surrender", "split")
