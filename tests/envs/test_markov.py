"""The `markov` observation, its model `P`, and starting in any state."""

import copy
import pickle
from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import BANKROLL, CLASSIC, ROUND, SHOE, any_rules, bankroll, reference, rules_of
from hypothesis import given, settings

from bj_agents import load_agent
from bj_env import InputError, Rules, decode_observation, evaluate, simulate, solve
from bj_env.errors import NoModelError

INFINITE = {"decks": "inf"}
GAMES = [
    Rules.preset("vegas", decks="inf"),
    Rules(decks="inf", dealer_peeks=False, dealer_blackjack_takes="original", insurance=True),
    Rules(decks="inf", charlie=5, max_hands=3, hit_split_aces=True, may_hit_21=True),
]


def planned(env):
    """Value iteration on `P`, as a course would write it: the values, and the start's."""
    rows = [
        (s * len(actions) + a, *transition)
        for s, actions in env.P.items()
        for a, transitions in actions.items()
        for transition in transitions
    ]
    origins, probabilities, after, rewards, ended = map(np.array, zip(*rows, strict=True))
    v, before = np.zeros(len(env.P)), None
    while not np.array_equal(v, before):
        returns = probabilities * (rewards + v[after] * ~ended)
        q = np.bincount(origins, returns).reshape(len(v), -1)
        v, before = q.max(axis=1), v
    return q, v @ env.initial_state_distrib


def at_random(masks, rng):
    """Mostly legal, and fond of splitting."""
    liking = rng.random(masks.shape) + 0.9 * masks
    liking[:, 3:4] += 0.5 * masks[:, 3:4]
    return liking.argmax(axis=1)


def assert_steps_agree(envs, P, states, steps):
    """From `states` or a plain reset. Each sum of errors is within 5 standard errors of 0."""
    rng = np.random.default_rng(0)
    states, _ = envs.reset(seed=0, options={"state": states})
    surprises, reward_errors = [], defaultdict(list)
    for _ in range(steps):
        actions = at_random(envs.action_masks(), rng)
        after, rewards, ended, _, info = envs.step(actions)
        reached = np.where(ended, info["final_obs"], after).astype(int)
        for s, a, s2, reward, is_over in zip(states, actions, reached, rewards, ended, strict=True):
            by_next = {transition[1]: transition for transition in P[s][a]}
            probability, _, mean, terminated = by_next[s2]
            assert terminated == is_over
            surprises.append(probability - sum(each[0] ** 2 for each in P[s][a]))
            reward_errors[a, is_over].append(reward - mean)
        states = after
    for errors in [surprises, *reward_errors.values()]:
        if len(errors) > 200:
            assert abs(np.sum(errors)) <= 5 * np.linalg.norm(errors) + 1e-9


@pytest.mark.slow
@settings(max_examples=3)
@given(any_rules())
def test_value_iteration_finds_the_solvers_optimum_and_steps_agree(rules):
    rules = rules.replace(decks="inf", shuffle="random", charlie=rules.charlie and 5)
    envs = gym.make_vec(ROUND, 1000, rules=rules, observation="markov")
    assert planned(envs)[1] == pytest.approx(solve(rules).optimal_ev, abs=1e-9)
    assert_steps_agree(envs, envs.P, None, steps=25)


@pytest.mark.slow
@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_an_episode_starts_in_any_state_and_goes_on_as_p_says(rules):
    count = gym.make(ROUND, rules=rules, observation="markov").observation_space.n - 1
    states = np.arange(0, count, 3)
    envs = gym.make_vec(ROUND, len(states), rules=rules, observation="markov")
    assert envs.reset(seed=1, options={"state": states})[0].tolist() == states.tolist()
    assert_steps_agree(envs, envs.P, states, steps=2)


@pytest.mark.parametrize(
    "env",
    [
        lambda: gym.make(CLASSIC, observation="markov"),
        lambda: gym.make(ROUND, rules=INFINITE | {"max_hands": 2}, observation="markov"),
        lambda: bankroll(observation="markov", max_rounds=3, goal=None, reward="log"),
    ],
)
def test_p_has_the_form_of_a_toy_text_env(env):
    env = env().unwrapped
    assert list(env.P) == list(range(env.observation_space.n))
    for actions in env.P.values():
        assert list(actions) == list(range(env.action_space.n))
        for transitions in actions.values():
            assert abs(sum(transition[0] for transition in transitions) - 1) < 1e-12
            assert list(map(type, transitions[0])) == [float, int, float, bool]
    assert env.initial_state_distrib.shape == (len(env.P),)
    assert env.initial_state_distrib.sum() == pytest.approx(1)
    assert env.initial_state_distrib[env.reset(seed=1)[0]] > 0


SMALL_ROUND = {"rules": INFINITE | {"max_hands": 2}, "observation": "markov"}
WITH_A_MODEL = {
    "tuples": lambda: gym.make(CLASSIC),
    "natural tuples": lambda: gym.make(CLASSIC, sab=False, natural=True),
    "vector of tuples": lambda: gym.make_vec(CLASSIC, 2),
    "classic": lambda: gym.make(CLASSIC, observation="markov"),
    "round": lambda: gym.make(ROUND, **SMALL_ROUND),
    "luck-free vector": lambda: gym.make_vec(ROUND, 2, reward="luck-free", **SMALL_ROUND),
    "goal": lambda: bankroll(observation="markov", max_rounds=3),
    "log": lambda: bankroll(observation="markov", max_rounds=3, goal=None, reward="log"),
}


@pytest.mark.parametrize("name", WITH_A_MODEL)
def test_an_ending_leads_to_a_state_that_stays_put_and_pays_nothing(name):
    P = WITH_A_MODEL[name]().unwrapped.P
    steps = {each[1::2] for actions in P.values() for own in actions.values() for each in own}
    ends = {state for state, is_over in steps if is_over}
    assert ends
    assert ends.isdisjoint(state for state, is_over in steps if not is_over)
    for end in ends:
        assert all(own == [(1.0, end, 0.0, True)] for own in P[end].values())


@pytest.mark.parametrize("name", ["tuples", "classic"])
def test_a_sweep_that_ignores_terminated_finds_classics_value(name):
    env = WITH_A_MODEL[name]().unwrapped
    P = env.P
    v = dict.fromkeys(P, 0.0)
    for _ in range(30):
        v = {s: max(sum(p * (r + v[t]) for p, t, r, _ in P[s][a]) for a in P[s]) for s in P}
    assert sum(env.initial_state_distrib[s] * v[s] for s in P) == pytest.approx(-0.043113, abs=1e-6)


@pytest.mark.parametrize("name", WITH_A_MODEL)
def test_copies_and_pickles_carry_no_model(name):
    env = WITH_A_MODEL[name]().unwrapped
    before = len(pickle.dumps(env))
    assert len(env.P) == len(env.initial_state_distrib)
    assert len(pickle.dumps(env)) == before
    for twin in (copy.copy(env), copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert vars(twin).keys().isdisjoint({"P", "initial_state_distrib"})
    assert twin.P == env.P


def test_a_markov_env_pickles_as_small_as_a_discrete_one_and_plays_on():
    env = gym.make(ROUND, rules=INFINITE, observation="markov").unwrapped
    discrete = gym.make(ROUND, rules=INFINITE, observation="discrete").unwrapped
    env.reset(seed=0)
    discrete.reset(seed=0)
    assert len(pickle.dumps(env)) < len(pickle.dumps(discrete)) + 1_000
    assert pickle.loads(pickle.dumps(env)).reset()[0] == env.reset()[0]


@pytest.mark.parametrize("flags", [{}, {"sab": False, "natural": True}])
def test_classic_is_the_same_game_in_numbers(flags):
    env = gym.make(CLASSIC, observation="markov", **flags).unwrapped
    q, best = planned(env)
    assert len(q) == 291
    assert best == pytest.approx(solve(env.rules).optimal_ev, abs=1e-12)
    assert evaluate(q, env).regret == pytest.approx(0, abs=1e-12)
    blackjack, _ = env.reset(options={"cards": "A 5 T"})
    assert env.decode_state(blackjack).is_blackjack
    envs = gym.make_vec(CLASSIC, 500, observation="markov", autoreset_mode="same_step", **flags)
    assert_steps_agree(envs, env.P, None, steps=10)


@pytest.mark.parametrize("row", reference("goals.csv"), ids=lambda row: row["goal"])
@pytest.mark.slow
def test_value_iteration_finds_the_gamblers_best_chance(row):
    bets = tuple(map(int, row["bets"].split()))
    game = {key: int(row[key]) for key in ("chips", "goal", "max_rounds")}
    env = bankroll(rules_of(row), observation="markov", bets=bets, **game)
    q, best = planned(env)
    assert best == pytest.approx(float(row["best_chance"]), abs=1e-9)
    graded = evaluate(q, env)
    assert graded.regret == pytest.approx(0, abs=1e-9)
    assert np.asarray(graded.v) @ env.initial_state_distrib == pytest.approx(best)
    assert graded.value_error(q).rmse == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("reward", ["goal", "chips", "log"])
def test_bankroll_steps_as_p_says_from_any_state(reward):
    game = {"chips": 6, "goal": 12, "max_rounds": 4, "bets": (1, 3), "reward": reward}
    envs = gym.make_vec(BANKROLL, 500, rules=INFINITE, observation="markov", auto_play=True, **game)
    live = [s for s in envs.P if not all(t[3] and t[1] == s for t in envs.P[s][7])]
    assert_steps_agree(envs, envs.P, np.resize(live, 500), steps=6)
    start = int(envs.initial_state_distrib.argmax())
    assert envs.decode_state(start) == (6, 4)


@pytest.mark.slow
def test_v_is_the_mean_return_of_a_split_hand_and_outcomes_are_exact():
    """Within 4 standard errors, for a policy that plays a split's last hand in its own way."""
    rules = GAMES[0]
    envs = gym.make_vec(ROUND, 4000, rules=rules, observation="markov", autoreset_mode="next_step")
    states = [envs.decode_state(s) for s in range(len(envs.P) - 1)]
    moves = np.array(
        [3 if s.hand.pair else int(s.hand.total < (19 if s.waiting else 14)) for s in states] + [0]
    )
    graded = evaluate(moves, gym.make(ROUND, rules=rules, observation="markov"))
    assert sum(net * p for net, p in graded.outcomes.items()) == pytest.approx(graded.ev)
    sampled = simulate(moves, gym.make(ROUND, rules=rules, observation="markov"), rounds=5000)
    assert abs(sampled.ev - graded.ev) < 2.5 * sampled.margins["ev"]

    starts = np.resize([n for n, s in enumerate(states) if s.hands > 1][::7], 4000)
    observations, _ = envs.reset(seed=1, options={"state": starts})
    returns, is_on = np.zeros(4000), np.ones(4000, bool)
    while is_on.any():
        observations, rewards, ended, _, _ = envs.step(moves[observations])
        returns += rewards * is_on
        is_on &= ~ended
    errors = returns - np.asarray(graded.v)[starts]
    assert abs(errors.sum()) < 4 * np.linalg.norm(errors)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", ["single-deck", "vegas", "european", "online", "no-hole-card", GAMES[2]], ids=str
)
def test_an_episode_starts_at_any_hands_discrete_observation(rules):
    states = list(evaluate(load_agent("basic"), rules).optimal_q)
    # Only the limit of four hands keeps 2,2 whole, and that takes five 2s.
    if rules == "single-deck":
        hands = zip(states, map(decode_observation, states), strict=True)
        states = [
            s for s, hand in hands if not (hand.in_split and hand.total == 4 and not hand.pair)
        ]
    envs = gym.make_vec(ROUND, len(states), rules=rules, observation="discrete")
    for seed in range(2):
        assert envs.reset(seed=seed, options={"state": states})[0].tolist() == states


def test_what_an_observation_leaves_open_is_drawn_as_optimal_play_holds_it():
    """Its mean value is `optimal_q`, within 4 standard errors."""
    key = evaluate(load_agent("basic"), "single-deck").optimal_q
    names = {str(decode_observation(state)): state for state in key}
    state = names["hard 16 v T: stand, hit"]
    envs = gym.make_vec(ROUND, 1500, rules="single-deck", observation="discrete", answer_key=True)
    values = envs.reset(seed=1, options={"state": state})[1]["action_values"][:, 1]
    assert abs(values.mean() - key[state][1]) < 4 * values.std() / len(values) ** 0.5
    assert len(Counter(len(envs.view(index).hand.cards) for index in range(1500))) > 2


def test_a_seed_fixes_a_start_in_single_and_vector_envs_alike():
    env = gym.make(ROUND, observation="discrete")
    env.reset(options={"cards": "8 6 8 T 3"})
    state = env.step(3)[0]
    envs = gym.make_vec(ROUND, 3, observation="discrete", independent_seeds=False)
    envs.reset(seed=5, options={"state": state})
    env.reset(seed=7, options={"state": state})
    assert env.view() == envs.view(2)


@pytest.mark.parametrize("observation", ["markov", "discrete"])
def test_an_observation_that_ends_an_episode_is_refused(observation):
    env = gym.make(ROUND, rules=INFINITE | {"max_hands": 2}, observation=observation)
    env.reset(options={"cards": "T 6 9"})
    last = env.step(0)[0]
    with pytest.raises(InputError, match="ends an episode"):
        env.reset(options={"state": last})
    for state in (-1, 10**9, "x"):
        with pytest.raises(InputError):
            env.reset(options={"state": state})


@pytest.mark.parametrize(
    ("env_id", "given", "reason"),
    [
        (ROUND, {}, "real shoe"),
        (ROUND, {"rules": INFINITE, "reward": "chips"}, "finished hands"),
        (BANKROLL, {"rules": INFINITE}, "auto_play"),
        (BANKROLL, {"rules": INFINITE, "auto_play": True}, "states times bets at most"),
        (SHOE, {}, "Only Round and Bankroll and Classic"),
    ],
)
def test_a_game_without_a_model_is_refused_with_the_reason(env_id, given, reason):
    with pytest.raises(InputError, match=reason):
        _ = gym.make(env_id, observation="markov", **given).unwrapped.P


def test_other_observations_have_no_p():
    assert not hasattr(gym.make(ROUND), "P")
    with pytest.raises(NoModelError, match="markov"):
        _ = gym.make(ROUND).P


@pytest.mark.parametrize("tables", [3, 4])
def test_classics_vector_env_starts_at_its_own_observations(tables):
    envs = gym.make_vec(CLASSIC, tables)
    first, _ = envs.reset(seed=1)
    again, _ = envs.reset(seed=2, options={"state": first})
    assert np.array_equal(first, again)


def test_a_state_may_be_an_array_without_dimensions():
    env = gym.make(CLASSIC, observation="markov")
    assert env.reset(options={"state": np.array(3)})[0] == 3
