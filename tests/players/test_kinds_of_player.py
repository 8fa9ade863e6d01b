"""Whatever is handed over is graded as it really plays, or refused."""

import copy
import json
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, ROUND, SHOE
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_agents.benchmark import benchmark
from bj_env import (
    BlackjackError,
    InputError,
    as_agent,
    decode_observation,
    evaluate,
    evaluate_shoe,
    simulate,
    solve,
)
from bj_env.errors import AgentError

HIT_BELOW_17 = -0.075851660035


STATES = [(t, up, ace) for ace in (0, 1) for t in range(4 + 8 * ace, 22) for up in range(1, 11)]
WORDS = ["stand", "hit"]


def array_of(q, ups=11, ace_at=1):
    table = np.zeros((32, ups, 2, 2))
    for (total, up, ace), values in q.items():
        table[total, ace_at if up == 1 else up, ace] = values
    return table


def nested(q):
    table = {}
    for (total, up, ace), values in q.items():
        table.setdefault(total, {}).setdefault(up, {})[ace] = values
    return table


def best(q, state):
    return int(np.argmax(q[tuple(map(int, state))]))


FORMS = {
    "dict": lambda q: q,
    "actions": lambda q: {state: best(q, state) for state in q},
    "words": lambda q: {state: WORDS[best(q, state)].title() for state in q},
    "values by word": lambda q: {s: dict(zip(WORDS, v, strict=True)) for s, v in q.items()},
    "JSON": lambda q: json.loads(json.dumps({str(state): v for state, v in q.items()})),
    "JSON of NumPy": lambda q: {
        str((np.int64(t), up, np.bool_(a))): v for (t, up, a), v in q.items()
    },
    "nested JSON": lambda q: json.loads(json.dumps(nested(q))),
    "pairs": lambda q: {(state, a): v[a] for state, v in q.items() for a in (0, 1)},
    "flat": lambda q: {(*state, a): v[a] for state, v in q.items() for a in (0, 1)},
    "ace as 11": lambda q: {(t, 11 if up == 1 else up, a): v for (t, up, a), v in q.items()},
    "default": lambda q: defaultdict(
        lambda: 1, {s: 0 for s in q if not best(q, s)} | {(4, 2, 0): best(q, (4, 2, 0))}
    ),
    "array": array_of,
    "array, ace as 11": lambda q: array_of(q, 12, 11),
    "lists": lambda q: array_of(q).tolist(),
    "function": lambda q: lambda obs: best(q, obs),
}


DAMAGE = {
    "a hole": lambda q: {state: v for state, v in q.items() if state != (16, 10, 0)},
    "half an entry": lambda q: {
        (*s, a): v[a] for s, v in q.items() for a in (0, 1) if (*s, a) != (13, 2, 0, 1)
    },
    "the other way round": lambda q: {(up, t, a): v for (t, up, a), v in q.items()},
    "cards from 0": lambda q: defaultdict(
        lambda: [0, 0], {(t, up - 1, a): v for (t, up, a), v in q.items()}
    ),
    "array from 0": lambda q: np.roll(array_of(q), -1, axis=1),
    "two aces": lambda q: q | {(t, 11, a): v[::-1] for (t, up, a), v in q.items() if up == 1},
    "state values": lambda q: {state: max(v) for state, v in q.items()},
    "totals": lambda q: defaultdict(int, {t: best(q, (t, 5, 0)) for t in range(4, 22)}),
}


class Swapped(gym.Wrapper):
    """Changes observations, without saying so by its class."""

    def reset(self, **how):
        obs, info = self.env.reset(**how)
        return obs[::-1], info

    def step(self, action):
        obs, *rest = self.env.step(action)
        return obs[::-1], *rest


class HitsLowHands(gym.Wrapper):
    def reset(self, **how):
        obs, info = self.env.reset(**how)
        return self.env.step(1)[0] if obs[0] < 6 else obs, info


def scaled(env):
    space = gym.spaces.Box(0, 100, (3,))
    return gym.wrappers.TransformObservation(env, lambda obs: np.float32(obs) * 2, space)


# Each with what undoes it for the policy.
WRAPPERS = {
    "watched": (gym.wrappers.RecordEpisodeStatistics, lambda obs: obs),
    "swapped": (Swapped, lambda obs: obs[::-1]),
    "scaled": (scaled, lambda obs: np.divide(obs, 2)),
}


def figures(player, game):
    """The exact EV, and the chips won on the same cards, from each of the four functions."""
    (ranked,) = benchmark({"it": player}, game, rounds=300, seed=1).standings
    return [
        evaluate(player, game).ev,
        simulate(player, game, rounds=300, seed=1).raw.ev,
        evaluate_shoe(player, game, shoes=300, seed=1).raw.ev,
        ranked.raw.ev,
    ]


def random_q(seed):
    values = np.random.default_rng(seed).random((len(STATES), 2))
    return dict(zip(STATES, values.tolist(), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=2)
@given(seed=st.integers(0, 999), env_id=st.sampled_from([CLASSIC, "Blackjack-v1"]))
def test_every_form_gives_the_same_figures(form, seed, env_id):
    q = random_q(seed)
    env = gym.make(env_id)
    found = figures(FORMS[form](q), env)
    assert found == pytest.approx(figures(lambda obs: best(q, obs), env))
    assert found[1] == found[2] == found[3]


@pytest.mark.slow
@settings(max_examples=8)
@given(
    seed=st.integers(0, 999), names=st.lists(st.sampled_from([*WRAPPERS]), min_size=1, max_size=3)
)
def test_and_so_it_does_behind_any_wrappers(seed, names):
    q = random_q(seed)
    env = gym.make(CLASSIC)
    for name in names:
        env = WRAPPERS[name][0](env)

    def policy(obs):
        for name in reversed(names):
            obs = WRAPPERS[name][1](obs)
        return best(q, obs)

    assert figures(policy, env) == pytest.approx(figures(q, gym.make(CLASSIC)))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "grade", [evaluate, simulate, evaluate_shoe, lambda p, g: benchmark({"": p}, g)]
)
def test_a_damaged_form_is_refused(damage, grade):
    with pytest.raises(InputError, match=r"no entry|no observation|not an action"):
        grade(DAMAGE[damage](random_q(1)), gym.make(CLASSIC))


FROM_12 = {state: [0.5, float(state[0] < 17)] for state in STATES if state[0] >= 12}


def test_the_textbooks_200_states_hit_below_12():
    assert evaluate(FROM_12).ev == pytest.approx(HIT_BELOW_17)


@pytest.mark.parametrize(
    "player",
    [defaultdict(lambda: np.zeros(2), FROM_12), array_of(FROM_12)],
    ids=["defaultdict", "array"],
)
def test_one_that_would_stand_below_12_by_default_is_refused_with_a_line_that_works(player):
    with pytest.raises(InputError, match="from a total of 12") as refusal:
        evaluate(player, fallback=True)
    remedy = eval(str(refusal.value).split("`")[1], {"player": player})
    assert evaluate(remedy, gym.make(CLASSIC)).ev == pytest.approx(HIT_BELOW_17)


def test_a_default_of_hitting_leaves_no_doubt_below_12():
    stands = {state: 0 for state in STATES if state[0] >= 17}
    table = defaultdict(lambda: 1, stands | {(12, 2, 0): 1})
    assert evaluate(table).ev == pytest.approx(HIT_BELOW_17)


@pytest.mark.slow
def test_what_a_table_lacks_is_named_or_filled_on_request():
    q = dict(evaluate(lambda obs: 0, gym.make(CLASSIC)).optimal_q)
    del q[16, 10, 0], q[20, 5, 0]
    with pytest.raises(InputError, match=r"hard 16 v T; hard 20 v 5\. .*fallback=True"):
        evaluate(q)
    filled = evaluate(q, fallback=True)
    assert (filled.illegal_choices, [str(each.cell) for each in filled.mistakes]) == (
        2,
        ["hard 16 v T"],
    )

    full = {str(obs): values.tolist() for obs, values in evaluate(solve().chart).optimal_q.items()}
    assert evaluate(json.loads(json.dumps(full))).regret < 0.00005
    never_splits = {obs: 0 for obs in map(int, full) if not decode_observation(obs).in_split}
    assert evaluate(never_splits).ev == evaluate(lambda obs: 0, gym.make(ROUND)).ev


@pytest.mark.slow
def test_a_policy_of_tuples_keeps_to_its_own_game(bj, tmp_path):
    table = {state: int(state[0] < 17) for state in STATES}
    for player in (table, as_agent(table), as_agent(lambda s: s[0] < 17, observation="classic")):
        result = simulate(player, rounds=20_000, seed=1)
        assert abs(result.ev - HIT_BELOW_17) < 4 * result.ev_se
    assert (evaluate(table).rules.decks, evaluate(table, "six-deck").rules.decks) == (np.inf, 6)
    for function in (lambda s: s[0] < 17, lambda x: table[x]):
        for rules in (None, "sutton-barto"):
            with pytest.raises(BlackjackError, match="tuples"):
                simulate(function, rules, rounds=10)
    with pytest.raises(InputError, match="Name the rules"):
        benchmark({"mine": table, "basic": load_agent("basic")})
    (tmp_path / "mine.py").write_text(f"Q = {table}")
    assert "sutton-barto" in bj("simulate --agent mine:Q --rounds 100").out
    assert (
        bj("simulate --agent mine:Q --rules sutton-barto --rounds 100 --json").json["rounds"] == 100
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrap",
    [
        HitsLowHands,
        lambda env: gym.wrappers.FrameStackObservation(env, 2),
        lambda env: gym.wrappers.TimeLimit(env, 1),
    ],
)
def test_a_wrapper_that_goes_by_more_than_the_state_has_no_exact_grade(wrap):
    with pytest.raises(InputError, match=r"no exact value|short"):
        evaluate(lambda obs: 0, wrap(gym.make(CLASSIC)))


def total_of(obs):
    return 4 + int(np.argmax(obs[:19]))


@pytest.mark.slow
def test_normalising_wrappers_are_honoured_and_left_as_they_were(tmp_path):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    from bj_env.envs.sb3 import BlackjackVecEnv

    right = evaluate(lambda obs: int(total_of(obs) < 17), gym.make(ROUND)).ev
    for env in (
        gym.wrappers.NormalizeObservation(gym.make(ROUND)),
        gym.wrappers.vector.NormalizeObservation(
            gym.make_vec(ROUND, 8, autoreset_mode="next_step")
        ),
        VecNormalize(BlackjackVecEnv(ROUND, 8), clip_obs=1e9),
        VecNormalize(make_vec_env(ROUND, 2, monitor_dir=tmp_path), clip_obs=1e9),
    ):
        for _ in range(50):
            env.reset()
        stats = copy.deepcopy(env.obs_rms)

        def policy(obs, stats=stats):
            return int(total_of(obs * np.sqrt(stats.var + 1e-8) + stats.mean) < 17)

        assert evaluate(policy, env, batch=False).ev == right
        assert pickle.dumps(env.obs_rms) == pickle.dumps(stats)


@pytest.mark.parametrize(
    "function", [lambda x: decode_observation(x).totl < 17, lambda view: view.hand.totl < 17]
)
def test_a_typo_is_the_error_that_its_author_sees(function):
    with pytest.raises(AgentError, match="totl") as refusal:
        simulate(function, gym.make(ROUND), rounds=100)
    assert isinstance(refusal.value.__cause__, AttributeError)


def test_a_network_with_an_act_is_still_a_network():
    import torch

    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(48, 7)
            self.act = torch.nn.ReLU()

        def forward(self, obs):
            return self.act(self.layer(obs) + 5)

    network = Network()
    assert evaluate(network, masked=True).ev == evaluate(network.layer, masked=True).ev


class CountsTheCards:
    tags = np.array([-1, 1, 1, 1, 1, 1, 0, 0, 0, -1])

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        count = observations[:, 50:60] @ self.tags + (0 if state is None else state)
        return np.where(count >= 4, 11, 7), count


@pytest.mark.slow
def test_evaluate_shoe_takes_an_env_and_never_guesses_the_observation():
    cards = {"observation": "cards", "auto_play": True}
    by_env = evaluate_shoe(CountsTheCards(), gym.make(SHOE, **cards), shoes=2_000, seed=1)
    assert by_env == evaluate_shoe(CountsTheCards(), shoes=2_000, seed=1, **cards)
    assert abs(by_env.ev - 0.026) < 0.001 + 3 * by_env.ev_se
    with pytest.raises(InputError, match='observation="cards"'):
        evaluate_shoe(CountsTheCards(), auto_play=True)


def test_a_normalised_ars_zip_is_refused(tmp_path):
    from sb3_contrib import ARS
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    envs = VecNormalize(make_vec_env(ROUND, 1))
    ARS("LinearPolicy", envs, seed=1).learn(20).save(tmp_path / "a.zip")
    ARS.load(tmp_path / "a.zip", env=envs).save(tmp_path / "b.zip")
    for name in ("a.zip", "b.zip"):
        with pytest.raises(InputError, match="VecNormalize"):
            load_agent(tmp_path / name, allow_code_execution=True)


@pytest.mark.slow
def test_a_built_in_player_is_made_for_the_game_that_it_plays():
    any_game, named = (
        simulate(agent, "single-deck", rounds=200_000, seed=1)
        for agent in (load_agent("ko"), load_agent("ko", "single-deck"))
    )
    assert (any_game, any_game.verdict) == (named, "wins")
    assert load_agent("ko", "single-deck").strategy.bet_at(0) <= 2


def test_an_async_function_is_refused():
    async def model(prompt):
        return "stand"

    with pytest.raises(BlackjackError, match="async"):
        as_agent(model, observation="text")
