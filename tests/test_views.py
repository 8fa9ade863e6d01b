"""Views and answer keys take short cuts. These must give what the long way gives."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest

from agents import load_agent
from bj_env import Action, Rules, Table, simulate
from bj_env.table import view_values


def test_a_view_read_late_shows_the_table_as_it_was():
    table, twin = (Table(seed=1, cards="2 9 2 T 2 2 A A 2 2 A") for _ in range(2))
    table.bet(1)
    twin.bet(1)
    kept, read_at_once = [], []
    for _ in range(7):
        kept.append(table.view())
        read_at_once.append(dataclasses.replace(twin.view()))
        table.act("hit")
        twin.act("hit")
    assert [len(view.hand.cards) for view in kept] == [2, 3, 4, 5, 6, 7, 8]
    assert [view.hand for view in kept] == [view.hand for view in read_at_once]
    assert kept == read_at_once == pickle.loads(pickle.dumps(kept))
    with pytest.raises(dataclasses.FrozenInstanceError):
        kept[0].seats = ()


@pytest.mark.parametrize("others", [0, 2])
def test_a_counter_in_python_gets_the_kernels_results(others):
    counter = load_agent("hi-lo", "vegas")

    class InPython:
        act, bet = staticmethod(counter.act), staticmethod(counter.bet)

    slow, fast = (
        simulate(player, "vegas", shoes=40, seed=2, others=others, workers=1)
        for player in (InPython(), counter)
    )
    assert (slow.rounds, slow.ev) == (fast.rounds, pytest.approx(fast.ev))
    assert slow.luck_free.ev == pytest.approx(fast.luck_free.ev)


@pytest.mark.parametrize(
    "rules",
    [
        "vegas",
        Rules(decks=1, charlie=5, double_on_any_cards=True, resplit_aces=True),
        Rules(decks="inf", dealer_peeks=False, dealer_blackjack_takes="original"),
        Rules(may_hit_21=True, hit_split_aces=True, insurance=True),
    ],
)
def test_the_vector_answer_key_is_the_solvers_at_every_table(rules):
    envs, rng = (
        gym.make_vec("Blackjack/Round-v0", 40, rules=rules, answer_key=True),
        np.random.default_rng(0),
    )
    info, split_hands = envs.reset(seed=3)[1], 0
    for _ in range(40):
        for index, values in enumerate(info["action_values"]):
            view = envs.view(index)
            split_hands += view.hand.is_split
            assert view.hand is view.seats[0].hands[view.hand_number]
            if expected := view_values(view):
                found = {move: value for move, value in enumerate(values) if value > -np.inf}
                assert found == pytest.approx(expected, abs=1e-12)
        keenness = rng.random((40, 7)) + np.isin(range(7), Action.SPLIT)
        info = envs.step((keenness * info["action_mask"]).argmax(axis=1))[4]
    assert split_hands > 50
