import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import BANKROLL, BET, ROUND, SHOE, SHOWN

from bj_env import Action, InputError, Rules, describe_observation, solve
from bj_env.rules.cards import full_shoe
from bj_env.solver import Solution
from bj_env.solver.edges import edge_of

IS_NEW = 60


def at_random(rng, masks):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


@pytest.mark.parametrize("env_id", [SHOE, BANKROLL])
@pytest.mark.parametrize("auto_play", [False, True])
@pytest.mark.parametrize("rules", ["vegas", "no-hole-card", "online"])
def test_the_cards_shown_add_up_to_the_unseen_cards(env_id, auto_play, rules):
    envs = gym.make_vec(
        env_id, 16, rules=rules, observation="cards", reveal_unseen=True, auto_play=auto_play
    )
    rng = np.random.default_rng(0)
    full = full_shoe(envs.rules.decks)
    obs, info = envs.reset(seed=0)
    unseen = np.zeros((16, 10))
    shuffles = 0
    for _ in range(400):
        unseen = np.where(obs[:, [IS_NEW]], full, unseen - obs[:, SHOWN])
        assert (unseen == info["unseen"]).all()
        assert obs in envs.observation_space
        shuffles += obs[:, IS_NEW].sum()
        obs, *_, info = envs.step(at_random(rng, info["action_mask"]))
    assert shuffles > 32


def test_a_hidden_card_is_never_among_those_shown():
    seen = []
    for seed, hole in enumerate("29"):
        env = gym.make(SHOE, rules="no-hole-card", observation="cards")
        steps = [env.reset(seed=seed, options={"cards": f"T 7 6 {hole} K"})]
        seen.append([*steps, env.step(BET), env.step(Action.HIT)])
    assert data_equivalence(*seen)
    assert [describe_observation(step[0]) for step in seen[0]] == [
        "place a bet; shown: no cards; the shoe is new",
        "hard 16 v 7: stand, hit, double; shown: 6 7 T",
        "place a bet; shown: T",
    ]
    check_env(gym.make(BANKROLL, observation="cards", rules="hit-stand"))
    with pytest.raises(InputError, match="true_count"):
        gym.make(SHOE, observation="cards", true_count=True)


def test_there_is_no_luck_free_reward_where_it_would_be_wrong():
    for env_id, rules in ((BANKROLL, "six-deck"), (SHOE, Rules(shuffle="riffle_perfect"))):
        with pytest.raises(InputError, match="reward"):
            gym.make(env_id, rules=rules, reward="luck-free")


@pytest.mark.parametrize(("left", "tolerance"), [(312, 1e-12), (160, 0.001), (80, 0.003)])
def test_a_bet_has_a_value(left, tolerance):
    unseen = np.random.default_rng(1).multivariate_hypergeometric(full_shoe(6), left)
    env = gym.make(SHOE, answer_key=True)
    values = env.reset(options={"unseen": unseen})[1]["action_values"]
    exact = Solution(Rules(), unseen.astype(float)).optimal_ev
    assert values[BET:] / [1, 2, 4, 8, 12] == pytest.approx([exact] * 5, abs=tolerance)
    assert env.step(Action.HIT)[4]["regret"] == pytest.approx(values.max() - values[BET])


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["vegas", "european", "online"])
def test_a_bets_value_has_the_games_moves_and_insurance(preset):
    def value(rules, **options):
        env = gym.make(SHOE, rules=rules, answer_key=True)
        return env.reset(options=options)[1]["action_values"][BET]

    rules = Rules.preset(preset)
    rich = {"unseen": [10] * 9 + [60]}
    assert value(rules) == pytest.approx(solve(rules).optimal_ev, abs=1e-12)
    # With 60 tens in 150 cards it always pays. An ace shows, and the hole card is one of 149.
    gain = value(rules, **rich) - value(rules.replace(insurance=False), **rich)
    assert gain == pytest.approx(10 / 150 * (1.5 * 60 / 149 - 0.5))


def test_a_reset_can_start_from_unseen_cards():
    unseen = [4, 0, 0, 0, 3, 0, 0, 0, 0, 20]
    cards = Counter()
    envs = gym.make_vec(ROUND, 500)
    envs.reset(seed=0, options={"unseen": unseen})
    cards.update(card.value for table in range(500) for card in envs.view(table).hand.cards)
    assert set(cards) == {1, 5, 10}
    assert abs(cards[10] - 1000 * 20 / 27) < 3.5 * math.sqrt(1000 * 20 * 7) / 27
    env = gym.make(SHOE, observation="cards")
    obs, _ = env.reset(options={"unseen": unseen})
    assert (full_shoe(6) - obs[SHOWN]).tolist() == list(env.view().unseen) == unseen
    env.reset()
    assert env.view().unseen == full_shoe(6)
    for wrong in ([1, 2], [25, *unseen[1:]], [0] * 10):
        with pytest.raises(InputError, match="nseen"):
            env.reset(options={"unseen": wrong})


@pytest.mark.slow
def test_under_auto_play_a_bets_value_is_for_basic_strategy():
    """Within 4 standard errors, and 0.2% for the estimate."""
    unseen = [3, 2, 1, 1, 1, 2, 3, 3, 3, 14]
    settings = {"rules": "single-deck", "auto_play": True, "reward": "luck-free"}
    env = gym.make("Blackjack/Shoe-v0", answer_key=True, **settings)
    value = env.reset(options={"unseen": unseen})[1]["action_values"][7]
    envs = gym.make_vec("Blackjack/Shoe-v0", 20_000, **settings)
    envs.reset(seed=1, options={"unseen": unseen})
    paid = envs.step(np.full(20_000, 7))[1]
    assert abs(paid.mean() - value) < 4 * paid.std() / 20_000**0.5 + 0.002
    assert edge_of(env.rules, np.array(unseen, float)) > value + 0.01
