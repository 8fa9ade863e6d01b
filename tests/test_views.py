"""Views, raw runs and answer keys take short cuts. These must give what the long way gives."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from helpers import any_rules
from hypothesis import given, settings

from bj_agents import load_agent
from bj_env import Action, InputError, Rules, Table, simulate
from bj_env.table import view_values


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
    check_key(gym.make_vec("Blackjack/Round-v0", 40, rules=rules, answer_key=True), 40, False)


@pytest.mark.parametrize("env_id", ["Blackjack/Shoe-v0", "Blackjack/Bankroll-v0"])
def test_the_key_of_an_env_with_bets_is_for_the_cards_unseen(env_id):
    games = ["vegas", Rules(decks=1, penetration=0.9, resplit_aces=True)]
    check_key(gym.make_vec(env_id, 40, rules=games, answer_key=True), 60, True)


def check_key(envs, steps, counting):
    rng = np.random.default_rng(0)
    info = envs.reset(seed=3)[1]
    split_hands = 0
    for _ in range(steps):
        for index, values in enumerate(info["action_values"]):
            view = envs.view(index)
            split_hands += view.hand.is_split
            if view.seats[0].hands:
                assert view.hand is view.seats[0].hands[view.hand_number]
            if expected := view_values(view, counting=counting):
                found = {move: value for move, value in enumerate(values) if value > -np.inf}
                assert found == pytest.approx(expected, abs=1e-12)
        keenness = rng.random(info["action_mask"].shape)
        keenness[:, Action.SPLIT] += 1
        info = envs.step((keenness * info["action_mask"]).argmax(axis=1))[4]
    assert split_hands > 50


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


@settings(max_examples=25)
@given(any_rules())
def test_a_raw_run_plays_the_rounds_that_a_logged_one_does(tmp_path_factory, rules):
    agent = load_agent("dealer" if rules.charlie else "basic", rules)
    short_cut, long_way = (
        simulate(agent, rules, rounds=2_000, seed=1, workers=1, raw=True, log=log)
        for log in (None, tmp_path_factory.mktemp("logs"))
    )
    exact = ["rounds", "shoes", "ev", "ev_se", "sd", "played", "average_bet", "won", "lost"]
    assert [getattr(short_cut, name) for name in exact] == [
        getattr(long_way, name) for name in exact
    ]
    assert short_cut.flat_ev == pytest.approx(long_way.flat_ev)


def test_a_counter_refuses_a_view_that_lacks_a_count():
    view = dataclasses.replace(Table().view(), unseen=(24,) * 9)
    with pytest.raises(InputError, match="ten values"):
        load_agent("hi-lo").bet(view)
