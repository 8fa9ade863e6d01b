import json
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import BANKROLL, DATA, ROUND, SHOE

from bj_env import (
    Action,
    IllegalActionError,
    InputError,
    Rules,
    decode_observation,
    encode_observation,
    evaluate,
    load_rules,
)

every_env = pytest.mark.parametrize("env_id", [*[ROUND, SHOE, BANKROLL], "Blackjack/Classic-v0"])


@every_env
def test_an_unknown_keyword_is_pythons_usual_error_too(env_id):
    with pytest.raises(TypeError, match="unexpected keyword argument 'from_pixels'") as raised:
        gym.make(env_id, from_pixels=False)
    assert isinstance(raised.value, InputError)


@every_env
@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, autoreset_mode="next_step")])
def test_reset_and_step_give_the_same_keys(env_id, make):
    env = make(env_id, answer_key=True)
    assert env.reset(seed=1)[1].keys() == env.step(env.action_space.sample())[4].keys()


@pytest.mark.parametrize(
    "rules",
    [
        Rules(decks="inf", dealer_draws="17:0.5"),
        {"preset": "vegas", "decks": 2},
        DATA / "formats/rules_v1.toml",
    ],
)
def test_a_spec_is_json_and_makes_the_same_env(rules):
    text = gym.make(BANKROLL, rules=rules, bets=np.array([1, 3])).spec.to_json()
    json.loads(text, parse_constant=pytest.fail)
    assert gym.make(EnvSpec.from_json(text)).rules == load_rules(rules)


def test_episode_statistics_are_the_true_returns():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(ROUND, 500))
    envs.reset(seed=0)
    _, rewards, ended, _, info = [envs.step(np.zeros(500, int)) for _ in range(3)][-1]
    assert (info["episode"]["r"][ended] == rewards[ended]).all()


@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=20)])
def test_np_random_and_its_seed_are_honoured(make):
    first = make(SHOE)
    again = make(SHOE)

    def cards(env, **settings):
        env.reset(**settings)
        return [env.step(np.full(env.action_space.shape, 7))[0] for _ in range(5)]

    assert data_equivalence(cards(first), cards(again, seed=first.np_random_seed))
    fresh = make(SHOE)
    fresh.np_random = np.random.default_rng(6)
    expected = cards(fresh)
    first.np_random = np.random.default_rng(6)
    assert data_equivalence(cards(first), expected)


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_max_episode_steps_truncates_as_gymnasiums_wrapper_does(mode):
    native = gym.make_vec(
        SHOE, 3, max_episode_steps=4, autoreset_mode=mode, independent_seeds=False
    )
    plain = gym.vector.SyncVectorEnv(
        [partial(gym.make, SHOE, max_episode_steps=4)] * 3, autoreset_mode=mode
    )
    native.reset(seed=1), plain.reset(seed=1)
    for chosen in np.random.default_rng(0).integers(0, 12, (30, 3)):
        assert data_equivalence(native.step(chosen)[:4], plain.step(chosen)[:4])
    assert native.autoreset_mode == mode


def test_a_ruined_table_still_has_a_legal_action():
    envs = gym.make_vec(BANKROLL, 1, chips=1, auto_play=True, autoreset_mode="next_step")
    envs.reset(options={"cards": "T T 9 T"})
    _, _, ended, _, info = envs.step([7])
    assert (ended[0], info["action_mask"].sum()) == (True, 1)


def test_independent_seeds_share_no_table():
    def shoes(seed, **settings):
        envs = gym.make_vec(SHOE, 50, auto_play=True, **settings)
        envs.reset(seed=seed)
        return {row.tobytes() for row in [envs.step(np.full(50, 7))[0] for _ in range(9)][-1]}

    assert len(shoes(1, independent_seeds=False) & shoes(2, independent_seeds=False)) == 49
    assert (shoes(1) & shoes(2), shoes(1)) == (set(), shoes(1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        (ROUND, {"reward": "luck-free", "answer_key": True}),
        (SHOE, {"auto_play": True, "reward": "luck-free"}),
        (BANKROLL, {"true_count": True}),
    ],
)
def test_each_table_plays_its_own_rules(env_id, settings):
    games = ["vegas", "single-deck", {"preset": "online", "decks": 2}]
    settings = settings | {"observe_rules": True}
    native = gym.make_vec(env_id, 5, rules=games, independent_seeds=False, **settings)
    singles = [partial(gym.make, env_id, rules=games[i % 3], **settings) for i in range(5)]
    plain = gym.vector.SyncVectorEnv(singles, autoreset_mode=AutoresetMode.SAME_STEP)
    assert data_equivalence(native.reset(seed=1), plain.reset(seed=1))
    for chosen in np.random.default_rng(0).integers(0, native.single_action_space.n, (150, 5)):
        assert data_equivalence(ours := native.step(chosen)[:4], plain.step(chosen)[:4])
        assert ours[0] in native.observation_space
    assert native.view(4).rules == Rules.preset("single-deck")


def test_new_rules_at_a_reset():
    env = gym.make(ROUND, observe_rules=True)
    before = env.reset(seed=1, options={"cards": "T 9 6 5"})[0]
    for rules in ("vegas", Rules(shuffle="riffle_clumpy", surrender="late"), "macau"):
        obs, info = env.reset(options={"rules": rules, "cards": "T 9 6 5"})
        assert (env.rules, info["action_mask"][Action.SURRENDER]) == (load_rules(rules), 1)
        assert (decode_observation(obs).total, sum(env.view().unseen)) == (16, 309)
        assert (obs[56:] != before[56:]).any()
    assert evaluate(lambda obs: 0, env).rules == Rules.preset("macau")
    for env_id, rules, message in ((ROUND, "online", "Charlie"), (SHOE, "macau", "cut card")):
        with pytest.raises(InputError, match=message):
            gym.make(env_id).reset(options={"rules": rules})


@pytest.mark.parametrize("env_id", [ROUND, SHOE, BANKROLL])
def test_text_observations(env_id):
    env = gym.make(env_id, rules="vegas", observation="text")
    check_env(env)
    text, _ = env.reset(options={"cards": "8 A 8 9 3"})
    if env_id != ROUND:
        assert text.endswith("bet 1, bet 2, bet 4, bet 8, bet 12.")
        text = env.step("Bet 4, please")[0]
    assert "The dealer shows: Ace.\nYour hand: 8, 8 (hard 16)" in text
    assert "9" not in text.split("\nSeen")[0]
    assert env_id == ROUND or "9s: 0" in text
    assert text == encode_observation(env.view(), env_id[10:-3], observation="text")
    for answer, unusable in (
        ("DECLINE", False),
        ("Hit or split?\nAnswer: **split**", False),
        ("hit or stand", True),
    ):
        assert env.step(answer)[4]["illegal_action"] == unusable
    strict = gym.make(env_id, observation="text", strict=True)
    strict.reset()
    with pytest.raises(IllegalActionError, match="does not name"):
        strict.step("perhaps")


def test_a_vector_env_of_text():
    envs = gym.make_vec(ROUND, 2, observation="text")
    envs.reset(options={"cards": "T 9 T T 5"})
    texts, rewards, _, _, info = envs.step(["stand", "hit"])
    assert (rewards.tolist(), texts in envs.observation_space) == ([1, -1], True)
    assert "your result is +1" in info["final_obs"][0]
