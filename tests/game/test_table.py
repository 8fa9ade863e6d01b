import copy
import dataclasses
import math
import pickle

import pytest
from helpers import dealt, finish

from bj_env import Action, IllegalActionError, IllegalBetError, InputError, Rules, Table
from bj_env.errors import CardError, InvalidActionError
from bj_env.game.table import records_of
from bj_env.table import CardDealt, HandSettled, HoleCardShown, MoveMade, Shuffled


def test_events_tell_the_round_in_order():
    table = Table(cards="Ts 6d 9h Kc 7s")
    events = [*table.bet(10), *table.act("stand")]
    kinds = [Shuffled, *[CardDealt] * 4, MoveMade, HoleCardShown, CardDealt, HandSettled]
    assert [type(event) for event in events] == kinds
    assert [(str(e.card), e.seat) for e in events[1:5]] == [
        ("T♠", 0),
        ("6♦", None),
        ("9♥", 0),
        ("None", None),
    ]
    assert events[-1].net == 10
    assert (
        repr(table)
        == "<Table (six-deck): <T♠ 9♥: 19> v <6♦ K♣ 7♠: 23, bust>; settled; 1,010 chips>"
    )


def test_seats_are_dealt_in_turn_and_may_sit_out():
    table = Table(cards="2 3 6 4 5 T", seats=3, chips=30)
    table.bet(10, 0, 20)
    view = table.view()
    assert [[hand.total for hand in seat.hands] for seat in view.seats] == [[6], [], [8]]
    assert Action.DOUBLE not in view.legal_actions  # the other seat holds the rest of the stack


@pytest.mark.parametrize(
    ("cards", "moves", "rules", "move", "reason"),
    [
        ("T 6 6 T", "", {}, "split", "equal value"),
        ("2 6 3 T 2", "hit", {}, "double", "two cards"),
        ("T 6 2 T", "", {"double_on": "9-11"}, "double", "hard 9-11"),
        ("8 6 8 T 8", "split", {"max_hands": 2}, "split", "2 hands at most"),
        ("A 6 A T A", "split", {}, "hit", "one card each"),
        ("8 6 8 T", "", {"chips": 15}, "split", "too few chips"),
        ("T 6 6 T", "", {}, "surrender", "does not offer"),
        ("T A 6 9", "", {"insurance": True}, "hit", "insurance"),
        ("T 6 6 T", "", {}, "insure", "not on offer"),
        ("T 6 T T", "stand", {}, "hit", "no hand"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(cards, moves, rules, move, reason):
    table = dealt(cards, moves, **rules)
    before = records_of(table).tobytes()
    with pytest.raises(IllegalActionError, match=reason):
        table.act(move)
    assert records_of(table).tobytes() == before


@pytest.mark.parametrize(
    "bet", [0, -5, 2, 7.5, 51, 101, math.nan, math.inf, "ten", None, True, 10**30]
)
def test_an_illegal_bet_changes_nothing(bet):
    table = Table(Rules(min_bet=5, max_bet=50), chips=100)
    before = records_of(table).tobytes()
    with pytest.raises(IllegalBetError):
        table.bet(bet)
    assert records_of(table).tobytes() == before


def test_other_refusals():
    table = dealt("T 6 6 T")
    with pytest.raises(IllegalBetError, match="not over"):
        table.bet(10)
    for value in (7, -1, 1.0, "hti", None):
        with pytest.raises(InvalidActionError):
            table.act(value)
    with pytest.raises(dataclasses.FrozenInstanceError):
        table.view().chips = 1
    with pytest.raises(CardError, match="rank A"):
        Table(Rules(decks=1), cards="A A A A A")
    with pytest.raises(InputError, match="seats"):
        Table(seats=8)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_a_copy_plays_on_alike_and_apart(clone):
    table = dealt("8 6 8 T", "split")
    twin = clone(table)
    assert finish(table, max) == finish(twin, max)
