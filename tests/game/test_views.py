import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from helpers import any_rules
from hypothesis import given, settings

from bj_agents import load_agent
from bj_env import InputError, Table, simulate


def test_a_view_read_late_shows_the_table_as_it_was():
    table, twin = (Table(seed=1, cards="2 9 2 T 2 2 A A 2 2 A") for _ in range(2))
    table.bet(1)
    twin.bet(1)
    kept = []
    read_at_once = []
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
        act = staticmethod(counter.act)
        bet = staticmethod(counter.bet)

    slow, fast = (
        simulate(player, "vegas", shoes=40, seed=2, others=others, workers=1)
        for player in (InPython(), counter)
    )
    assert (slow.rounds, slow.ev) == (fast.rounds, pytest.approx(fast.ev))
    assert slow.luck_free.ev == pytest.approx(fast.luck_free.ev)


@settings(max_examples=40)
@given(any_rules())
def test_a_round_env_counts_the_cards_as_a_table_does(rules):
    env = gym.make("Blackjack/Round-v0", rules=rules)
    table = Table(rules.replace(penetration=0, burn_cards=0, shuffle="random"), seed=1)
    rng = np.random.default_rng(0)
    for number in range(40):
        env.reset(seed=None if number else 1)
        table.bet(1)
        while True:
            ours = env.view()
            theirs = table.view()
            assert (ours.unseen, ours.seen_red) == (theirs.unseen, theirs.seen_red)
            if not theirs.legal_actions:
                break
            move = int(rng.choice(sorted(theirs.legal_actions)))
            env.step(move)
            table.act(move)


def test_a_counter_refuses_a_view_that_lacks_a_count():
    view = dataclasses.replace(Table().view(), unseen=(24,) * 9)
    with pytest.raises(InputError, match="ten values"):
        load_agent("hi-lo").bet(view)
