import copy
import math
import pickle
import warnings
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import BANKROLL, ROUND, SHOE, actions, reference, rules_of

from bj_agents import load_agent
from bj_env import (
    Action,
    IllegalActionError,
    InputError,
    Rules,
    decode_observation,
    describe_observation,
    move_values,
    solve,
)
from bj_env.errors import InvalidActionError, RulesError

BET = 7  # the action of the smallest bet
AFFORDABLE = [row for row in reference("scenarios.csv") if "chips" not in row["case"]]


every_env = pytest.mark.parametrize("env_id", [ROUND, SHOE, BANKROLL])


def legal(mask):
    return set(np.flatnonzero(mask))


@pytest.mark.parametrize("row", AFFORDABLE, ids=lambda row: row["case"])
def test_worked_rounds(row):
    env = gym.make(ROUND, rules=rules_of(row))
    envs = gym.make_vec(ROUND, 2, rules=rules_of(row))
    _, info = env.reset(seed=1, options={"cards": row["cards"]})
    _, infos = envs.reset(seed=1, options={"cards": row["cards"]})
    paid = np.zeros(3)
    for move in actions(row["moves"] or ("stand" if row["net"] else "")):
        _, reward, ended, _, info = env.step(move)
        _, rewards, ends, _, infos = envs.step([move, move])
        assert (info["illegal_action"], infos["illegal_action"].any()) == (False, False)
        paid += [reward, *rewards]
    if row["net"]:
        assert (ended, ends.all()) == (True, True)
        net = float(row["net"]) / int(row["bet"])
        assert [*paid, info["net"], *infos["net"]] == pytest.approx([net] * 6)
    else:
        assert (
            legal(info["action_mask"])
            == legal(infos["action_mask"][1])
            == set(actions(row["legal_next"]))
        )


@every_env
@pytest.mark.parametrize(
    "settings", [{}, {"observation": "discrete"}, {"rules": "vegas", "answer_key": True}]
)
def test_both_checkers_pass_without_a_warning(env_id, settings):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, **settings))
        check_for_sb3(gym.make(env_id, **settings))


@pytest.mark.slow
@every_env
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_the_native_vector_env_equals_single_envs_side_by_side(env_id, mode, observation):
    settings = {"rules": Rules.preset("vegas", decks=1), "observation": observation}
    settings |= {"max_rounds": 9, "chips": 20, "true_count": True} if env_id == BANKROLL else {}
    native = gym.make_vec(env_id, 4, autoreset_mode=mode, independent_seeds=False, **settings)
    plain = gym.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, **settings)
    assert native.metadata["autoreset_mode"] == mode
    assert data_equivalence(native.reset(seed=3), plain.reset(seed=3))
    native.action_space.seed(0)
    for _ in range(200):
        chosen = native.action_space.sample()
        *ours, info = native.step(chosen)
        *theirs, their_info = plain.step(chosen)
        assert data_equivalence(ours, theirs)
        assert ours[0] in native.observation_space
        assert (info["action_mask"] == their_info["action_mask"]).all()
        ended = ours[2]
        if mode == AutoresetMode.SAME_STEP and ended.any():
            assert (info["final_obs"][ended] == np.stack(their_info["final_obs"][ended])).all()
        if mode == AutoresetMode.DISABLED and ended.any():
            resets = [envs.reset(options={"reset_mask": ended})[0] for envs in (native, plain)]
            assert data_equivalence(*resets)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["six-deck", ["vegas", "european"]])
def test_the_short_cut_for_default_settings_equals_the_long_way(rules):
    short = gym.make_vec(ROUND, 64, rules=rules)
    long = gym.make_vec(ROUND, 64, rules=rules, max_episode_steps=1_000)  # never reached
    assert data_equivalence(short.reset(seed=3), long.reset(seed=3))
    short.action_space.seed(0)
    for _ in range(300):
        chosen = short.action_space.sample()
        steps = short.step(chosen), long.step(chosen)
        for *_, ended, _, info in steps:  # the rows of episodes that go on mean nothing
            info["final_obs"][~ended] = 0
            info["final_info"]["action_mask"][~ended] = 0
        assert data_equivalence(*steps, exact=True)
    assert short.view(5) == long.view(5)


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ([1.0, 1.0], "float64"),
        ([[1], [1]], r"shape \(2, 1\)"),
        ([0, 9], "from 0 to 9"),
        ([0, 5], "Table 1: Cannot insure"),
    ],
)
def test_a_vector_env_says_what_is_wrong_with_its_actions(chosen, cause):
    envs = gym.make_vec(ROUND, 2, strict=True)
    envs.reset(seed=1)
    with pytest.raises(InputError, match=cause):
        envs.step(chosen)


def test_the_vector_envs_mean_reward_is_the_exact_ev():
    rules = Rules(penetration=0)
    envs = gym.make_vec(ROUND, 4096, rules=rules, observation="discrete")
    basic = solve(rules).basic_moves
    observations, _ = envs.reset(seed=0)
    results = []
    for _ in range(1500):
        observations, rewards, ended, _, _ = envs.step(basic[observations])
        results.append(rewards[ended])
    results = np.concatenate(results)
    assert abs(results.mean() - solve(rules).basic_ev) < 3.5 * results.std() / math.sqrt(
        len(results)
    )


def test_a_round_without_a_decision_takes_one_step():
    env = gym.make(ROUND)
    _, info = env.reset(options={"cards": "A 6 K 5"})
    assert (legal(info["action_mask"]), info["action_mask"].dtype) == ({Action.STAND}, np.int8)
    _, reward, ended, _, info = env.step(Action.HIT)
    assert (reward, ended, info["illegal_action"]) == (1.5, True, True)
    with pytest.raises(ResetNeeded):
        env.step(Action.STAND)


@pytest.mark.parametrize(
    ("cards", "reward", "ended"), [("T 9 T T", 1, True), ("T A T 5", 0, False)]
)
def test_an_illegal_action_stands_or_declines(cards, reward, ended):
    env = gym.make(ROUND, rules=Rules(insurance=True))
    env.reset(options={"cards": cards})
    _, *results, info = env.step(Action.SURRENDER)
    assert (results, info["illegal_action"]) == ([reward, ended, False], True)
    assert env.view().seats[0].insurance == 0


def test_strict_mode_and_non_actions_raise_and_change_nothing():
    env = gym.make(ROUND, strict=True)
    envs = gym.make_vec(ROUND, 2, strict=True)
    for each, wrap in ((env, lambda a: a), (envs, lambda a: [Action.HIT, a])):
        each.reset(seed=1, options={"cards": "T 6 2 T"})
        before = pickle.dumps(each)
        with pytest.raises(IllegalActionError, match="equal value"):
            each.step(wrap(Action.SPLIT))
        for wrong in (7, -1, 0.5):
            with pytest.raises(InvalidActionError):
                each.step(wrap(wrong))
        assert pickle.dumps(each) == before


def test_each_round_has_a_fresh_shoe():
    env = gym.make(ROUND)
    env.reset(seed=1)
    first = env.view()
    env.step(Action.STAND)
    env.reset()
    assert (env.view().cards_left, env.view() != first) == (first.cards_left, True)
    env.reset(seed=1)
    assert env.view() == first


@pytest.mark.slow
def test_exploring_starts_make_rare_hands_common():
    tables = 20_000
    for settings, options, pairs in (
        ({}, {"exploring_start": True}, 0.01),
        ({"exploring_starts": 0.5}, None, 0.0078),
        ({}, None, 0.0057),
    ):
        observations, _ = gym.make_vec(ROUND, tables, observation="discrete", **settings).reset(
            seed=0, options=options
        )
        share = np.mean([decode_observation(each).total == 4 for each in observations])
        assert abs(share - pairs) < 3.5 * math.sqrt(pairs / tables)


@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_observations_read_back_as_the_hand_on_the_table(observation):
    env = gym.make(ROUND, rules="vegas", observation=observation, exploring_starts=0.5)
    rng = np.random.default_rng(0)
    obs, info = env.reset(seed=0, options={"cards": "A 9 7 T"})
    assert describe_observation(obs) == "soft 18 v 9: stand, hit, double, surrender"
    for _ in range(3000):
        read = decode_observation(obs)
        view = env.view()
        assert (read.total, read.soft, read.up) == (
            view.hand.total,
            view.hand.is_soft,
            view.up_card.value,
        )
        assert (read.legal_actions, read.in_split) == (
            legal(info["action_mask"]),
            view.hand.is_split,
        )
        obs, _, ended, _, info = env.step(rng.choice(np.flatnonzero(env.action_masks())))
        obs, info = env.reset() if ended else (obs, info)
    with pytest.raises(InputError):
        describe_observation(np.ones(48, np.float32))


@every_env
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_observation_info_and_picture_hide_the_hole_card(env_id, mode):
    seen = []
    for seed, hole in enumerate(["2c", "9d"]):
        env = gym.make(env_id, render_mode=mode, answer_key=True)
        result = env.reset(seed=seed, options={"cards": f"8s Th 8d {hole} 3s"})
        if env_id != ROUND:
            result = env.step(BET)
        seen.append((result, env.render(), env.step(Action.SPLIT), env.render()))
    assert data_equivalence(*seen)
    assert not data_equivalence(seen[0][1], seen[0][3])


def test_human_mode_prints_each_step(capsys):
    env = gym.make(ROUND, render_mode="human")
    env.reset(options={"cards": "Ts 6d 9h Kc 7s"})
    env.step(Action.STAND)
    printed = capsys.readouterr().out
    assert "6♦ ??" in printed
    assert "won 1" in printed


@every_env
@pytest.mark.parametrize("vectorised", [False, True])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_round_plays_on_alike(env_id, vectorised, clone):
    env = gym.make_vec(env_id, 1) if vectorised else gym.make(env_id)
    env.reset(seed=1, options={"cards": "8 6 8 T"})
    wrap = (lambda action: [action]) if vectorised else int
    for action in [BET] * (env_id != ROUND) + [Action.SPLIT]:
        env.step(wrap(action))
    twin = clone(env)
    assert data_equivalence(env.step(wrap(Action.HIT)), twin.step(wrap(Action.HIT)))
    assert data_equivalence(env.reset(), twin.reset())


def test_the_answer_key():
    env = gym.make(ROUND, answer_key=True)
    envs = gym.make_vec(ROUND, 2, answer_key=True)
    values = move_values("6 5", "6")
    _, info = env.reset(options={"cards": "6 6 5 T"})
    envs.reset(options={"cards": "6 6 5 T"})
    assert info["action_values"].tolist() == [*values.values(), *[-math.inf] * 4]
    assert env.step(Action.HIT)[4]["regret"] == values[Action.DOUBLE] - values[Action.HIT]
    regrets = envs.step([Action.DOUBLE, Action.SPLIT])[4]["regret"]
    assert regrets.tolist() == [0, values[Action.DOUBLE] - values[Action.STAND]]
    assert "action_values" not in gym.make(ROUND).reset()[1]


def test_a_shoe_episode_pays_in_minimum_bets_and_ends_at_the_cut_card():
    env = gym.make(SHOE, rules=Rules(min_bet=5), bets=(1, 3), true_count=True)
    basic = load_agent("basic")
    obs, info = env.reset(seed=1, options={"cards": "A 6 K 5"})
    assert (legal(info["action_mask"]), decode_observation(obs)) == ({BET, BET + 1}, None)
    obs, reward, ended, _, _ = env.step(BET + 1)
    assert reward == 4.5
    assert obs[50:60].tolist() == pytest.approx(
        [23 / 24, 1, 1, 1, 23 / 24, 23 / 24, 1, 1, 1, 95 / 96]
    )
    assert "true count +0.0" in describe_observation(obs)
    while not ended:
        assert env.view().legal_actions or env.view().cards_left > 75
        ended = env.step(basic.act(env.view()) if env.view().legal_actions else BET)[2]
    assert env.view().cards_left <= 75


@pytest.mark.parametrize("rules", ["wild-dealer", "hit-stand", Rules(penetration=0)])
def test_the_shoe_env_needs_a_cut_card(rules):
    with pytest.raises(RulesError, match="cut card"):
        gym.make(SHOE, rules=rules)


@pytest.mark.parametrize(
    ("settings", "cards", "reward"),
    [
        ({"chips": 4}, "T T 9 T", -4),
        ({"chips": 4, "goal": 8}, "T T T 9", 4),
        ({"max_rounds": 1}, "T T T T", 0),
        ({"chips": 4, "goal": 8, "reward": "log"}, "T T T 9", math.log(2)),
        ({"chips": 4, "reward": "log"}, "T T 9 T", math.log(0.01 / 4)),
    ],
)
def test_ruin_the_goal_and_the_round_limit_terminate(settings, cards, reward):
    env = gym.make(BANKROLL, auto_play=True, **settings)
    env.reset(options={"cards": cards})
    obs, *results, _ = env.step(BET + 2)
    assert results == [pytest.approx(reward), True, False]
    assert obs in env.observation_space


def test_bankroll_masks_what_cannot_be_afforded_and_observes_chips_and_rounds():
    env = gym.make(BANKROLL, chips=5, max_rounds=4)
    _, info = env.reset(options={"cards": "8 T 8 T"})
    assert legal(info["action_mask"]) == {BET, BET + 1, BET + 2}
    assert legal(env.step(BET + 2)[4]["action_mask"]) == {Action.STAND, Action.HIT}
    obs, *_, info = env.step(Action.STAND)
    assert (obs[-2:].tolist(), legal(info["action_mask"])) == (pytest.approx([0.2, 0.75]), {BET})
    assert env.step(BET + 4)[4]["illegal_action"]


@pytest.mark.parametrize(
    ("env_id", "settings", "message"),
    [
        (ROUND, {"rules": "vegs"}, "vegas"),
        (ROUND, {"observation": "discret"}, "discrete"),
        (SHOE, {"bets": (2, 1)}, "rising"),
        (SHOE, {"decks": 2}, "rules=Rules"),
        (SHOE, {"rules": Rules(max_bet=10)}, "max_bet"),
        (BANKROLL, {"goal": 100}, "goal"),
        (BANKROLL, {"chips": math.nan}, "chips"),
        (ROUND, {"num_envs": 10**7}, "1,000,000"),
    ],
)
def test_bad_settings_are_refused(env_id, settings, message):
    with pytest.raises(InputError, match=message):
        gym.make_vec(env_id, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_envs_run_in_other_processes(start):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    native = gym.make_vec(SHOE, 2, independent_seeds=False)
    expected = [native.reset(seed=5)[0], native.step([BET, BET])[0]]
    envs = gym.make_vec(SHOE, 2, "async", {"context": start})
    assert data_equivalence([envs.reset(seed=5)[0], envs.step([BET, BET])[0]], expected)
    envs.close()
    envs = SubprocVecEnv([partial(gym.make, f"bj_env:{SHOE}")], start)
    envs.seed(5)
    assert (envs.reset() == expected[0][:1]).all()
    assert legal(envs.env_method("action_masks")[0]) == set(range(BET, BET + 5))
    envs.close()
