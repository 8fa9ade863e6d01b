import gymnasium as gym
import numpy as np
import pytest

from bj_env import Action, Rules
from bj_env.table import view_values


@pytest.mark.slow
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


@pytest.mark.slow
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
