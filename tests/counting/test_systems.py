import math

import pytest
from helpers import reference

from bj_agents import load_agent, play_round
from bj_env import Action, InputError, Rules, Table
from bj_env.counting import SYSTEMS, load_system, parse_ramp
from bj_env.game.strategy_agent import counts
from bj_env.rules.decisions import FALLBACK
from bj_env.table import Shuffled

TWO_CARDS = {
    "hard_9": "5 4",
    "hard_10": "6 4",
    "hard_11": "7 4",
    "pair_T": "T K",
    "insurance": "T 9",
}


def counted(table, system="hi-lo"):
    """The running count, and the count that decides."""
    return counts(load_system(system).counting(table.rules, FALLBACK), table.view())[:2]


def move_at(count, hand, up, rules, more=""):
    """What hi-lo does where the true count is exactly `count`."""
    from dataclasses import replace

    first, second = hand.split()
    table = Table(rules, cards=f"{first} {up} {second} 8 {more}")
    table.bet(1)
    if more:
        table.act(Action.HIT)
    unseen = (4, 4, 4, 4, 4, 4, 4, 4, 4, 16)  # one deck, with fives and tens traded for eights
    unseen = (*unseen[:4], 4 - max(count, 0), 4, 4, 4 + abs(count), 4, 16 + min(count, 0))
    return load_agent("hi-lo-illustrious-18", rules).act(replace(table.view(), unseen=unseen))


@pytest.mark.parametrize(
    "row", reference("hi_lo_indices.csv"), ids=lambda row: "-".join(row.values())
)
def test_an_index_applies_at_or_above_its_number(row):
    rules = Rules(insurance=row["hand"] == "insurance", surrender=row["at_or_above"] == "surrender")
    hand = TWO_CARDS.get(row["hand"]) or f"T {int(row['hand'][5:]) - 10}"
    assert move_at(int(row["index"]), hand, row["up"], rules).word == row["at_or_above"]
    assert move_at(int(row["index"]) - 1, hand, row["up"], rules).word == row["below"]


@pytest.mark.parametrize(
    ("count", "hand", "up", "rules", "more", "move"),
    [
        (3, "8 8", "T", {}, "", "split"),  # a hard row does not apply to a pair that is split
        (3, "8 8", "T", {"max_hands": 1}, "", "stand"),
        (4, "5 5", "T", {}, "", "double"),
        (4, "T 6", "T", {"surrender": "late"}, "", "surrender"),  # surrender comes before the rest
        (4, "T 5", "T", {"surrender": "late"}, "", "surrender"),
        (4, "T 2", "T", {"surrender": "late"}, "3", "stand"),
        (4, "T 4", "T", {}, "", "hit"),  # a row whose move is illegal is ignored
        (4, "2 3", "T", {}, "5", "hit"),
    ],
)
def test_the_order_of_decisions(count, hand, up, rules, more, move):
    assert move_at(count, hand, up, Rules(**rules), more).word == move


def test_the_hole_card_counts_once_shown_and_burnt_cards_never():
    for seed in range(5):
        table = Table(Rules(decks=1, burn_cards=20), seed=seed, cards="2 T 3 K")
        table.bet(1)
        assert counted(table) == (1, math.floor(52 / 49))
        table.act(Action.STAND)
        assert counted(table) == (0, 0)


def test_a_hole_card_that_is_never_shown_is_never_counted():
    table = Table("no-hole-card", cards="T 7 6 5 9")
    table.bet(1)
    table.act(Action.HIT)
    assert counted(table)[0] == 0


def test_minus_a_half_is_minus_one():
    table = Table(
        Rules(decks=3),
        cards="T 8 8 9" + " 7 8 9 9" * 3 + " 7 8 7 9 " * 2 + "2 8 T 9 " * 3 + "3 T 4 T " * 4,
    )
    for _ in range(13):
        table.bet(1)
        table.act(Action.STAND)
    assert sum(table.view().unseen) == 104
    assert counted(table) == (-1, -1)


def test_a_shuffle_in_mid_round_leaves_the_count_of_the_table():
    tags = load_system("hi-lo").tags
    checked = 0
    table = Table(Rules(decks=1, penetration=1), seed=1, chips=math.inf, seats=4)
    for _ in range(400):
        events = table.act(max(table.legal_actions)) if table.legal_actions else table.bet(1)
        view = table.view()
        if Shuffled(discards_only=True) in events and view.legal_actions:
            hands = [view.dealer, *(hand for seat in view.seats for hand in seat.hands)]
            assert counted(table)[0] == sum(tags[c.value - 1] for hand in hands for c in hand.cards)
            checked += 1
    assert checked > 5


@pytest.mark.slow
def test_bets_come_from_the_coming_shoe_and_fit_the_limits():
    low_cards = "2 5 3 6 6  4 5 2 6 6"
    for changes, chips, bet in (
        ({}, 1000, 60),
        ({"max_bet": 25}, 1000, 25),
        ({}, 47, 37),
        ({"penetration": 0.15}, 1000, 10),  # this game has an edge from a fresh shoe
    ):
        table = Table(Rules(decks=1, min_bet=5, **changes), chips=chips, cards=low_cards)
        for _ in range(2):
            table.bet(5)
            table.act(Action.STAND)
        assert load_agent("hi-lo", table.rules).bet(table.view()) == bet
        assert (load_agent("perfect", table.rules).bet(table.view()) > 10) == (bet > 10)


def test_the_standard_tags():
    assert [load_system(name).tags for name in ("hi-lo", "ko", "hi-opt-ii", "zen")] == [
        (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1),
        (-1, 1, 1, 1, 1, 1, 1, 0, 0, -1),
        (0, 1, 1, 2, 2, 1, 1, 0, 0, -2),
        (-1, 1, 1, 2, 2, 2, 1, 0, 0, -2),
    ]
    assert counted(Table(), "ko") == (-20, -20)
    assert counted(Table(Rules(decks=2)), "ko") == (-4, -4)


@pytest.mark.slow
@pytest.mark.parametrize("name", SYSTEMS[1:])
def test_the_fitted_ramps_beat_the_game(name):
    from bj_env import simulate

    result = simulate(load_agent(name), rounds=1_000_000, seed=3)
    assert result.luck_free.score > 15


def test_a_users_system_as_typed(tmp_path):
    (tmp_path / "halves.toml").write_text(
        "Ramp = 0:1, 2:5\r\n[Tags]\r\na = -1\r\n2 = 0,5\r\n3-4 = +1\r\n5 = 1.5\r\n"
        "6 = 1\r\n7 = 1/2\r\n"
        "8 = 0\r\n9 = -0,5\r\n10 = −1\r\n[[indices]]\r\nhand = soft 19\r\nup = 6\r\nindex = 1\r\n"
        "At-Or-Above = Double\r\nbelow = stand\r\n",
        encoding="utf-8-sig",
    )
    system = load_system(tmp_path / "halves.toml")
    assert (system.tags, system.ramp) == (
        (-1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1),
        ((0, 1), (2, 5)),
    )
    assert (system.indices[0].hand, system.indices[0].at_or_above) == ("soft_19", Action.DOUBLE)
    table = Table(cards="A 6 K 5")
    play_round(table, load_agent(tmp_path / "halves.toml"))
    assert table.chips == 1001.5


def test_a_system_as_books_print_it(tmp_path):
    (tmp_path / "book.toml").write_text(
        'ramp = [[0, 1], [2, 4]]\nindices = [{hand = 16, up = 10, index = 0, at_or_above = "S", '
        'below = "H"}]\n[tags]\n2-6 = +1\n7-9 = 0\n10-A = -1'
    )
    book = load_system(tmp_path / "book.toml")
    assert (book.tags, book.ramp) == (load_system("hi-lo").tags, ((0, 1), (2, 4)))
    assert book.indices[0] in load_system("hi-lo-illustrious-18").indices


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tags = [1, 1, 1, 1, 1, 0, 0, 0, -1, -1]", r"\[tags\] table"),
        ("[tags]\n2-6 = 1", "lacks A, 7"),
        ("[tags]\nA-T = 0\nK = 1", "two different tags"),
        ("rmap = 1\n[tags]\nA-T = 0", "Did you mean 'ramp'"),
        ("[tags]\nA-T = 0\nramp = 1", "Move that line above"),
        ("[tags]\nA-T = nan", "must be a number"),
        (
            'indices = [{hand = "16", up = 9, index = 1, '
            'at_or_above = "split", below = "hit"}]\n[tags]\nA-T = 0',
            "index 1: split",
        ),
    ],
)
def test_faulty_systems_are_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_system(tmp_path / "mine.toml")


def test_ramps():
    assert parse_ramp("1,2,4") == parse_ramp({0: 1, 2: 4, 1: 2}) == ((0, 1), (1, 2), (2, 4))
    for wrong in ("", "0:0", "1:2,1:3", "0:1,2", "0:-1", "0:0.5"):
        with pytest.raises(InputError):
            parse_ramp(wrong)


def test_a_system_has_no_table_so_its_ramp_cannot_be_money(tmp_path):
    path = tmp_path / "mine.toml"
    tags = "[tags]\nA = -1\n2–6 = +1\n7-9 = 0\nT = -1\n"
    path.write_text(f'ramp = "0:1, 2:4"\n{tags}', encoding="utf-8")
    assert load_system(path).tags == load_system("hi-lo").tags
    path.write_text(f'ramp = "0:$10, 2:$40"\n{tags}', encoding="utf-8")
    with pytest.raises(InputError, match="in minimum bets"):
        load_system(path)


@pytest.mark.parametrize(("ramp", "step"), [("0:1,2:1,5,3:4", 3), ("1,2:4", 1)])
def test_a_ramps_odd_step_is_named(ramp, step):
    with pytest.raises(InputError, match=f"step {step} is not a count and its bet"):
        parse_ramp(ramp)
