"""What each step pays, and that a textbook learner reaches the answer key by it."""

import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROUND, SHOE, actions, any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_env import Action, Rules, decode_observation, evaluate, move_values, solve

LOVES_SPLITS = np.array([1, 1, 1, 5, 0.5, 1, 1, 1, 1, 1, 1, 1])


def random_steps(envs, steps, seed=1):
    """The observations before each step, its actions, and what it gives."""
    rng = np.random.default_rng(seed)
    obs, info = envs.reset(seed=seed)
    for _ in range(steps):
        mask = info["action_mask"]
        chosen = (rng.random(mask.shape) * LOVES_SPLITS[: mask.shape[1]] * mask).argmax(axis=1)
        after, rewards, ended, _, info = envs.step(chosen)
        yield obs, chosen, after, rewards, ended, info
        obs = after


def playable(env_id, rules):
    decks = 2 if rules.is_infinite and env_id == SHOE else rules.decks
    cut = rules.penetration or 0.5
    return rules.replace(shuffle="random", decks=decks, penetration=cut, burn_cards=1)


@pytest.mark.slow
@settings(max_examples=15)
@given(env_id=st.sampled_from([ROUND, SHOE]), rules=any_rules(), min_bet=st.sampled_from([1, 25]))
def test_rewards_have_the_right_sum_or_mean(env_id, rules, min_bet):
    rules = playable(env_id, rules).replace(min_bet=min_bet)
    runs = [
        random_steps(gym.make_vec(env_id, 500, rules=rules, reward=reward), 120)
        for reward in ("chips", "per-hand", "luck-free")
    ]
    owed, luck, so_far = np.zeros((3, 500))
    for chips, per_hand, free in zip(*runs, strict=True):
        *_, after, rewards, ended, info = chips
        assert (rewards == info["net"]).all()
        assert (per_hand[-1]["net"] == rewards).all()
        assert (free[-1]["net"] == rewards).all()
        owed += rewards - per_hand[3]
        is_settled = ended if env_id == ROUND else after[:, 48] == 1
        assert np.abs(owed[is_settled]).max(initial=0) < 1e-9
        luck += per_hand[3] - free[3]
        so_far += np.abs(per_hand[3] - free[3])
    assert so_far.min() > 0
    assert abs(luck.mean()) < 4 * luck.std() / math.sqrt(len(luck))


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [ROUND, SHOE])
def test_a_luck_free_reward_leaves_little_that_the_observation_does_not_tell(env_id):
    """What is left of a step's noise, once the value of the next decision is added."""
    graded = evaluate(solve().chart)
    noise = {}
    value = np.zeros(4681)
    value[list(graded.v)] = list(graded.v.values())
    for reward in ("per-hand", "luck-free"):
        envs = gym.make_vec(env_id, 2_000, reward=reward, observation="discrete")
        obs = envs.reset(seed=0)[0] % 4681
        errors = []
        for _ in range(60):
            after, rewards, ended, *_ = envs.step(np.append(graded.moves, 7)[obs])
            is_known = (value[obs] != 0) | (obs == 4680)
            errors += (rewards + ~ended * value[after % 4681] - value[obs])[is_known].tolist()
            obs = after % 4681
        noise[reward] = np.std(errors)
    assert noise["luck-free"] < noise["per-hand"] / 7


def rewards_of(cards, moves, rules="six-deck"):
    env = gym.make(ROUND, rules=rules)
    env.reset(options={"cards": cards})
    return [env.step(move)[1] for move in actions(moves)]


def test_each_split_hand_gets_its_own_reward():
    split, first, second = rewards_of("9 6 9 T T T T", "split stand stand")
    stands = move_values("9 T", "6")[Action.STAND]
    each = move_values("9 9", "6")[Action.SPLIT] / 2
    assert (split, first) == pytest.approx((each, stands - each), abs=0.02)
    assert second == pytest.approx(2 - stands, abs=0.02)
    assert rewards_of("T 6 2 T 3 T", "hit stand") == [0, 1]


def test_insurance_that_is_lost_is_charged_to_the_choice_of_it():
    assert rewards_of("T A T 8", "insure stand", "vegas") == [-0.5, 1]
    insuring, _ = rewards_of("T A T 8", "insure stand", "european")
    assert insuring == pytest.approx(1.5 * 96 / 311 - 0.5)


@pytest.mark.slow
@settings(max_examples=15)
@given(rules=any_rules(), reward=st.sampled_from(["per-hand", "luck-free"]))
def test_no_reward_tells_of_the_hole_card(rules, reward):
    """Clones differ in their hidden cards, so those that are dealt alike must be paid alike."""
    envs = gym.make_vec(ROUND, 300, rules=rules, reward=reward, exploring_starts=1)
    compared = 0
    for *_, info in random_steps(envs, 3):
        twin = envs.clone(2)
        mask = info["action_mask"]
        chosen = (mask * [1, 2, 0, 3, 0, 3, 0]).argmax(axis=1)
        ours = envs.clone(1)
        theirs = twin
        _, paid, ended, *_ = ours.step(chosen)
        _, also_paid, also_ended, *_ = theirs.step(chosen)
        for table in np.flatnonzero(~ended & ~also_ended):
            if ours.view(table).unseen == theirs.view(table).unseen and _totals(
                ours, table
            ) == _totals(theirs, table):
                compared += 1
                assert paid[table] == pytest.approx(also_paid[table], abs=1e-12)
    assert compared


def _totals(envs, table):
    return [[card.value for card in hand.cards] for hand in envs.view(table).seats[0].hands]


def test_nor_of_a_hole_card_that_was_never_shown():
    rules = Rules(decks=1, reveal_hole_card=False, surrender="late")
    env = gym.make(SHOE, rules=rules, reward="luck-free")
    paid = {}
    env.reset(seed=1, options={"cards": "T T 6 5"})
    env.step(7)
    env.step(Action.SURRENDER)
    for seed in range(400):
        _, reward, *_ = (twin := env.clone(seed)).step(7)
        if twin.view().legal_actions:
            cards = [card.value for card in (*twin.view().hand.cards, twin.view().up_card)]
            paid.setdefault(tuple(cards), []).append(reward)
    alike = [rewards for rewards in paid.values() if len(rewards) > 1]
    assert len(alike) > 20
    assert max(map(np.ptp, alike)) < 1e-6


def q_learning(steps, **settings):
    envs = gym.make_vec(ROUND, 1024, observation="discrete", exploring_starts=0.5, **settings)
    q, visits = np.zeros((2, 4680, 7))
    for obs, chosen, after, rewards, ended, info in random_steps(envs, steps // 1024):
        best = np.where(info["action_mask"], q.take(after, axis=0), -np.inf).max(axis=1)
        errors = rewards + np.where(ended, 0, best) - q[obs, chosen]
        cells = obs * 7 + chosen  # NumPy adds at flat indices several times faster
        np.add.at(visits.ravel(), cells, 1.0)
        np.add.at(q.ravel(), cells, errors / visits.take(cells) ** 0.85)
    return q, visits


def typical_error(q, visits, graded, *, in_split):
    errors = [
        q[obs, move] - exact[move]
        for obs, exact in graded.optimal_q.items()
        for move in np.flatnonzero(visits[obs] > 1_000)
        if decode_observation(obs).in_split == in_split and move < Action.INSURE
    ]
    assert len(errors) > 100
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["six-deck", "vegas", "european"])
def test_q_learning_reaches_the_answer_key(rules):
    q, visits = q_learning(5_000_000, rules=rules, reward="luck-free")
    graded = evaluate(q, rules, masked=True)
    assert graded.regret < 0.0003
    assert typical_error(q, visits, graded, in_split=False) < 0.02
    assert typical_error(q, visits, graded, in_split=True) < 0.02


@pytest.mark.slow
def test_it_values_split_hands_rightly_on_the_default_reward_and_not_on_chips():
    """A value from 1,000 visits has a standard error of about 0.05."""
    on_chips, by_default = (
        typical_error(q, visits, evaluate(q, masked=True), in_split=True)
        for q, visits in (q_learning(5_000_000, reward="chips"), q_learning(5_000_000))
    )
    assert by_default < 2 * 0.05 < on_chips


@pytest.mark.slow
def test_round_is_the_game_that_the_key_values():
    """With its cut card, one deck is worth 0.1 points less."""
    envs = gym.make_vec(
        ROUND, 4096, rules="single-deck", observation="discrete", reward="luck-free"
    )
    graded = evaluate(solve("single-deck").chart, "single-deck")
    envs.reset(seed=1)
    for _ in range(3):
        envs.step(np.zeros(4096, int))
    assert {sum(envs.view(i).unseen) for i in range(4096) if envs.view(i).legal_actions} == {49}
    obs = envs.reset(seed=1)[0]
    rounds = 0
    won = 0
    for _ in range(3_000):
        obs, rewards, ended, _, _ = envs.step(graded.moves[obs])
        rounds = rounds + ended.sum()
        won = won + rewards.sum()
    assert abs(won / rounds - graded.ev) < 3.5 * 0.6 / math.sqrt(
        rounds
    )  # the deal's SD is below 0.6


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        Rules(decks=1),
        Rules(decks=2, dealer_peeks=False, hit_split_aces=True, double_on_any_cards=True),
        Rules(decks="inf", max_hands=3, resplit_aces=False),
    ],
    ids=str,
)
def test_the_key_counts_and_values_split_hands_as_they_are_played(rules):
    def probabilities(obs, mask):
        weights = mask * np.array([2, 2, 1, 9, 0, 0, 1])
        return weights / weights.sum(axis=-1, keepdims=True)

    graded = evaluate(probabilities, rules, probabilities=True, observation="discrete")
    envs = gym.make_vec(ROUND, 4096, rules=rules, observation="discrete")
    rng = np.random.default_rng(1)
    obs, info = envs.reset(seed=1)
    rounds = 0
    seen = np.zeros(4680)
    for step in range(900):
        chosen = (
            probabilities(obs, info["action_mask"]).cumsum(axis=1) > rng.random((4096, 1))
        ).argmax(axis=1)
        seen += (step >= 20) * np.bincount(obs, minlength=4680)
        obs, _, ended, _, info = envs.step(chosen)
        rounds += (step >= 20) * ended.sum()
    split = [obs for obs in graded.visits if decode_observation(obs).in_split]
    expected = rounds * np.array([graded.visits[obs] for obs in split])
    strays = (seen[split] - expected) / np.sqrt(expected + 1)
    assert np.abs(strays).max() < 6  # standard errors, were a round's visits independent
    assert seen[split].sum() == pytest.approx(expected.sum(), rel=0.01)

    # A split is worth its hands: the first choice of each, weighed by how often it comes up.
    stands = evaluate(
        lambda obs, mask: (
            3
            if mask[3] and decode_observation(obs).pair == 8 and decode_observation(obs).up == 6
            else 0
        ),
        rules,
        observation="one-hot",
    )
    hands = {obs: decode_observation(obs) for obs in stands.visits}
    (pair,) = (o for o, h in hands.items() if (h.pair, h.up, h.in_split) == (8, 6, False))
    ends = [o for o, h in hands.items() if h.in_split and not h.pair]
    total = sum(stands.visits[obs] * stands.v[obs] for obs in ends)
    assert total == pytest.approx(stands.visits[pair] * stands.v[pair], abs=1e-12)
