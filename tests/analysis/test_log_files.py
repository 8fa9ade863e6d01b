import contextlib
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_env import simulate
from bj_env.analysis import read_logs
from bj_env.errors import FileError
from bj_env.rules.cards import NEW_DECK, hand_total
from bj_env.rules.decisions import ROW_NAMES, ROW_PAIR, ROW_TOTAL
from bj_env.simulation import LogWriter

NAMES = ["hand_data.csv", "shoe_data.csv"]


def hands_in(tmp_path, text):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    return read_logs(tmp_path / "log.csv").hands


@pytest.mark.parametrize(("last", "hands"), [("9,12,lo", 1), ("9,1", 1), ("9,12,win", 2)])
def test_the_last_row_of_another_programs_log(tmp_path, last, hands):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(hands_in(tmp_path, f"dealer,hand,result\n5,16,lose\n{last}")) == hands
    assert len(caught) == 2 - hands


@pytest.mark.parametrize(
    ("header", "outcomes"),
    [
        ("Dealer Upcard,Player Hand,Result", "win loss push"),
        ("dealer_up,player,outcome", "win lose tie"),
        ("Dealer's card,playerTotal,Win/Loss", "W L T"),
        ("dealer_showing,player_sum,reward", "1.5 -1 0"),
        ("upcard,cards,winner", "Player Dealer Draw"),
    ],
)
def test_other_names_for_columns_and_outcomes(tmp_path, header, outcomes):
    win, loss, push = (f"11,15,{word}\n" for word in outcomes.split())
    hands = hands_in(tmp_path, f"{header}\n{win * 48}{loss * 60}{header}\n{push * 12}")
    assert hands["outcome"].value_counts().to_dict() == {"win": 48, "loss": 60, "push": 12}


@pytest.mark.parametrize(
    ("columns", "cells", "hand"),
    [
        ("hand", '"[10, 11]"', "soft_21"),
        ("hand", "2-9", "hard_11"),
        ("hand", "T6", "hard_16"),
        ("hand", "12s", "soft_12"),
        ("hand", '"King of Spades, Queen of Hearts"', "pair_T"),
        ("total,hand", "21,10 6 5", "hard_16"),
        ("card1,card2,total", "A,7,20", "soft_18"),
        ("player_sum,usable_ace", "17,True", "soft_17"),
    ],
)
def test_ways_to_give_a_hand(tmp_path, columns, cells, hand):
    hands = hands_in(tmp_path, f"dealer,{columns},result\nK♠,{cells},win\n")
    assert (ROW_NAMES[hands["player"].item()], hands["dealer_up"].item()) == (hand, 10)


@pytest.mark.slow
@settings(max_examples=40)
@given(
    cards=st.lists(st.sampled_from(NEW_DECK), min_size=2, max_size=5),
    join=st.sampled_from([" ".join, "".join, ",".join, "-".join, str]),
)
def test_any_cards_give_the_hand_of_the_first_two(tmp_path, cards, join):
    text = join([card.ascii for card in cards])
    row = hands_in(tmp_path, f'dealer,cards,result\n5,"{text}",win\n')["player"].item()
    first, second = (card.value for card in cards[:2])
    assert (ROW_TOTAL[row], ROW_PAIR[row] > 0) == (hand_total([first, second])[0], first == second)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.text('0167aK♠[]", -\n\0wl', max_size=25))
def test_any_rows_give_hands_or_our_own_error(tmp_path, rows):
    with contextlib.suppress(FileError):
        assert len(hands_in(tmp_path, f"dealer,card1,card2,result\n5,A,7,w\n{rows}")) >= 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dealer,hand,win\n5,16,1\n5,16,0\n", "may be codes"),
        ("dealer,hand,result\n5 K,16,win\n", "column dealer: .* several cards"),
        ("dealer,hand,result\n5,16,win\n5,16,maybe", "row 3, column result: .* not an outcome"),
        ("dealer,hand,ending\n5,16,win\n", "lacks the column outcome"),
    ],
)
def test_a_guess_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        hands_in(tmp_path, text)


def test_an_extra_column_that_only_sounds_like_ours_is_left_out(tmp_path):
    with pytest.warns(UserWarning, match="action is not used"):
        assert "move" not in hands_in(tmp_path, "dealer_up,player,outcome,action\n5,9,win,HHS\n")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("rules", "shoes"), [("six-deck", 40), ("single-deck", 200), ("macau", 900)]
)
def test_a_shoe_is_never_counted_twice(tmp_path, rules, shoes):
    def add(seed, count):
        simulate(
            load_agent("basic"), rules, shoes=count, seed=seed, log=LogWriter(tmp_path, append=True)
        )
        return read_logs(tmp_path)

    assert len(add(1, shoes).shoes) == shoes
    assert len(add(2, shoes).shoes) == 2 * shoes
    logs = add(1, 2 * shoes)
    (tmp_path / "runs.jsonl").unlink()  # as in an old log
    for each in (logs, read_logs(tmp_path), read_logs(tmp_path / NAMES[0])):
        assert len(each.shoes) == each.hands["shoe"].nunique() == 3 * shoes
        assert "counted once" in each.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("second", "differ"),
    [("--agent basic", False), ("--agent random", None), ("--set blackjack_payout=1", None)],
)
def test_shuffles_are_compared_only_for_one_player_and_game(bj, second, differ):
    bj("simulate --shoes 150 --seed 1 --log logs")
    bj(f"simulate --shoes 150 --seed 2 --log logs --append --set shuffle=riffle_clumpy {second}")
    run = bj("analyze logs/shoe_data.csv --json")
    assert run.json["shuffles_differ"] is differ
    assert ("different players or games" in run.err) == (differ is None)
