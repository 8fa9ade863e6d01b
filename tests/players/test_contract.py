"""A grade is what the player would get in a plain Gymnasium loop over the env that was given."""

import threading
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from helpers import BET, CLASSIC, ROUND, SHOE, bankroll
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent
from bj_agents.benchmark import benchmark
from bj_env import InputError, as_agent, decode_observation, evaluate, evaluate_shoe, simulate
from bj_env.errors import AgentError
from bj_env.evaluation import evaluate_seeds

MEDIUM = "Blackjack/CountMedium-v0"


def loop(act, env, episodes, seed=1):
    """The innermost env's total: of `net`, or in Classic and Bankroll, of its rewards."""
    total = 0
    for episode in range(episodes):
        obs, _ = env.reset(seed=None if episode else seed)
        ended = False
        while not ended:
            mask = env.unwrapped.action_masks()
            obs, _, ended, _, info = env.step(act(obs, mask))
            total += info["paid"]
    return total


class Paid(gym.Wrapper):
    """Tells the loop what the env within has paid."""

    def step(self, action):
        obs, reward, *ends, info = self.env.step(action)
        paid = reward if self.unwrapped.name in ("bankroll", "classic") else info["net"]
        return obs, reward, *ends, info | {"paid": paid}


class LastReward(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(-np.inf, np.inf, (env.observation_space.shape[0] + 1,))
        self.last = 0

    def reset(self, **how):
        obs, info = self.env.reset(**how)
        self.last = 0
        return np.append(obs, np.float32(0)), info

    def step(self, action):
        obs, self.last, *rest = self.env.step(action)
        return np.append(obs, np.float32(self.last)), self.last, *rest


class Backwards(gym.ActionWrapper):
    def action(self, action):
        return self.action_space.n - 1 - action


class OnlyBets(gym.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = spaces.Discrete(5)

    def action(self, action):
        return BET + action


def stack(env):
    return wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 3))


def normalised(env):
    """With statistics that are frozen for the loop, as a grade freezes them."""
    env = wrappers.NormalizeObservation(env)
    for seed in range(30):
        env.reset(seed=seed)
    env.update_running_mean = False
    return env


BY_STATE = {
    "normalised": normalised,
    "backwards": Backwards,
    "scaled rewards": lambda env: wrappers.TransformReward(env, lambda reward: 3 * reward),
    "watched": lambda env: wrappers.RecordEpisodeStatistics(env, stats_key=str(id(env))),
    "long limit": lambda env: wrappers.TimeLimit(env, 10_000),
}
WRAPPERS = BY_STATE | {"stack": stack, "last reward": LastReward}
ENVS = {
    "round": partial(gym.make, ROUND, rules="vegas", reward="luck-free"),
    "classic": lambda: wrappers.FlattenObservation(gym.make(CLASSIC)),
    "shoe": partial(gym.make, SHOE, rules="double-deck", bets=(1, 3)),
    "by hand": partial(gym.make, SHOE, rules={"shuffle": "riffle_clumpy"}, auto_play=True),
    "cards": partial(gym.make, "Blackjack/CountEasy-v0"),
    "bankroll": partial(bankroll, max_rounds=4, reward="chips"),
}


def wrapped(name, names):
    env = Paid(ENVS[name]())
    for each in names:
        env = WRAPPERS[each](env)
    return env


def players(env, seed):
    """One linear policy in each form. The whole weights keep every form's argmax the same."""
    import torch

    size = env.observation_space.shape[0]
    weights = np.random.default_rng(seed).integers(-999, 999, (size, env.action_space.n))
    module = torch.nn.Linear(size, int(env.action_space.n), bias=False, dtype=torch.float64)
    module.weight.data = torch.tensor(weights.T, dtype=torch.float64)

    class Model:
        def predict(self, observations, deterministic):
            return (observations @ weights).argmax(axis=1), None

    return {
        "function": (lambda obs, mask: int((obs @ weights).argmax()), {"batch": False}),
        "values": (lambda obs: obs @ weights.astype(float), {"masked": False}),
        "batch": (lambda obs: (obs @ weights).argmax(axis=1), {"batch": True}),
        "module": (module, {"masked": False}),
        "model": (Model(), {}),
    }


KINDS = st.sampled_from(["function", "values", "batch", "module", "model"])


def total_of(result):
    return (
        result.ev * result.episodes
        if hasattr(result, "episodes")
        else result.raw.ev * result.rounds
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ENVS)
@settings(max_examples=8)
@given(
    names=st.lists(st.sampled_from([*WRAPPERS]), max_size=3), kind=KINDS, seed=st.integers(0, 99)
)
def test_every_sampled_grade_is_that_of_the_loop(name, names, kind, seed):
    env = wrapped(name, names)
    forms = players(env, seed)
    player, told = forms[kind]
    # Later episodes of Bankroll start at other shoes than those of a loop do.
    episodes = {"round": 300, "classic": 300, "bankroll": 1}.get(name, 12)
    right = pytest.approx(loop(forms["function"][0], env, episodes), abs=1e-6)
    graded = evaluate_shoe(player, env, shoes=episodes, seed=1, **told)
    assert total_of(graded) == right
    if name == "bankroll":
        with pytest.raises(InputError, match="freeze"):
            simulate(player, env, rounds=10, **told)
        return
    run = simulate(player, env, shoes=episodes, seed=1, **told)
    (ranked,) = benchmark({"it": player}, env, rounds=run.rounds, seed=1, **told).standings
    assert total_of(run) == total_of(ranked) == right
    assert run.illegal_choices == graded.illegal_choices == ranked.illegal_choices
    assert (run.luck_free is None) == (name == "by hand")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["round", "classic", "bankroll"])
@settings(max_examples=3)
@given(names=st.lists(st.sampled_from([*BY_STATE]), min_size=1, max_size=3), kind=KINDS)
def test_an_exact_grade_is_the_mean_of_the_sampled_one(name, names, kind):
    """Within 4 standard errors. The test above holds the sampled one to the loop."""
    env = wrapped(name, names)
    player, told = players(env, 1)[kind]
    played = evaluate_shoe(player, env, shoes=3_000, seed=1, **told)
    assert abs(evaluate(player, env, **told).ev - played.ev) < 4 * played.ev_se


@pytest.mark.slow
@pytest.mark.parametrize("name", ["round", "cards"])
@pytest.mark.parametrize("library", ["sb3", "ours for sb3", "gymnasium", "ours"])
def test_vector_envs_and_their_wrappers_give_what_one_table_gives(name, library):
    from stable_baselines3.common import vec_env

    from bj_env.envs.sb3 import BlackjackVecEnv

    env_id = ROUND if name == "round" else "Blackjack/CountEasy-v0"
    single = Paid(gym.make(env_id))
    if "sb3" in library:
        tables = vec_env.DummyVecEnv([partial(gym.make, env_id)] * 3)
        envs = vec_env.VecFrameStack(tables if library == "sb3" else BlackjackVecEnv(env_id, 3), 3)
        envs = vec_env.VecNormalize(envs, norm_obs=False)
        single = wrappers.FrameStackObservation(single, 3, padding_type="zero")
        single = wrappers.FlattenObservation(single)
    else:
        mode = (
            {"vectorization_mode": "sync"}
            if library == "gymnasium"
            else {"autoreset_mode": "next_step"}
        )
        envs = wrappers.vector.TransformObservation(gym.make_vec(env_id, 3, **mode), np.negative)
        single = wrappers.TransformObservation(single, np.negative, single.observation_space)
    forms = players(single, 1)
    right = pytest.approx(loop(forms["function"][0], single, 50))
    for player, told in forms.values():
        assert total_of(evaluate_shoe(player, envs, shoes=50, seed=1, **told)) == right


@pytest.mark.parametrize("env_id", [ROUND, SHOE])
def test_a_function_with_a_memory_is_called_just_as_in_the_loop(env_id):
    def new_player(seen):
        def player(obs, mask):
            seen.append(obs.tolist())
            return np.flatnonzero(mask)[len(seen) % mask.sum()]

        return player

    graded, looped = [], []
    result = simulate(new_player(graded), gym.make(env_id), shoes=20, seed=1)
    assert total_of(result) == pytest.approx(loop(new_player(looped), Paid(gym.make(env_id)), 20))
    assert graded == looped
    with pytest.raises(InputError, match="no exact value"):
        evaluate(new_player([]), gym.make(env_id))


def test_a_wrapper_may_read_the_env_within_and_exploring_starts_are_off():
    class Total(gym.ObservationWrapper):
        def observation(self, _):
            return self.unwrapped.view().hand.total

    env = Total(gym.make(ROUND, exploring_starts=1))
    dealer = load_agent("dealer")
    assert evaluate(lambda total: total < 17, env).ev == pytest.approx(evaluate(dealer).ev)
    ours, plain = (
        simulate(*each, rounds=500, seed=1)
        for each in ((lambda total: total < 17, env), (dealer, gym.make(ROUND)))
    )
    assert (ours.ev, ours.raw.ev) == pytest.approx((plain.ev, plain.raw.ev))


def test_what_cannot_be_played_as_in_a_loop_is_refused():
    env = gym.make(ROUND)
    env.reset()
    locked = gym.Wrapper(gym.make(ROUND))
    locked.lock = threading.Lock()
    for player, game, reason in (
        (lambda obs: 1, wrappers.TimeLimit(gym.make(ROUND), 1), "cuts rounds"),
        (lambda obs: [1] * len(obs), gym.make_vec(ROUND, 2, max_episode_steps=1), "cuts rounds"),
        (lambda obs: 0, locked, "cannot be copied"),
        (lambda obs: 4, gym.make(ROUND, strict=True), "strict"),
        (lambda obs: env.action_masks().argmax(), env, "stands still"),
    ):
        with pytest.raises((InputError, AgentError), match=reason):
            simulate(player, game, rounds=200, seed=1)


def test_a_module_whose_two_readings_differ_must_be_told_which(bj, tmp_path):
    import torch

    doubles = torch.nn.Linear(48, 7, dtype=torch.bfloat16)
    doubles.weight.data.zero_()
    doubles.bias.data = torch.tensor([0, 1, 2, 0, 0, 0, 0], dtype=torch.bfloat16)
    assert evaluate(doubles).illegal_choices > 0  # but it never comes to those hands
    doubles.bias.data[4] = 3
    for grade in (evaluate, partial(simulate, rounds=100), as_agent):
        with pytest.raises(InputError, match="masked=True"):
            grade(doubles)
    assert evaluate(doubles, masked=False).ev == evaluate(lambda obs: 0, gym.make(ROUND)).ev
    assert evaluate(doubles, masked=True).ev == evaluate(lambda obs: 2, gym.make(ROUND)).ev

    class TakesTheMask(torch.nn.Module):
        def forward(self, x, mask):
            return torch.arange(7.0).masked_fill(~mask, -1)

    assert (
        evaluate(TakesTheMask()).ev
        == evaluate(lambda obs, mask: np.flatnonzero(mask)[-1], gym.make(ROUND)).ev
    )
    with pytest.raises(AgentError, match="Give a function"):
        evaluate(torch.nn.Linear(5, 7))
    (tmp_path / "net.py").write_text(
        "import torch\ntorch.manual_seed(1)\nit = torch.nn.Linear(48, 7)"
    )
    assert "--masked" in bj("benchmark net:it --rounds 100").refusal
    assert bj("benchmark net:it --rounds 100 --no-masked").status == 0


@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=3)])
def test_action_of_gives_a_policy_the_envs_own_observations(make):
    table = np.array([decode_observation(state).total < 17 for state in range(4680)], int)
    env = make(ROUND, observation="discrete")
    env.reset(options={"cards": "T 7 2 9"})
    for policy in (lambda obs: table[obs], table, as_agent(table, env)):
        assert np.all(env.action_of(policy) == 1)


def test_a_counter_keeps_to_the_envs_bets_and_illegal_moves_are_counted_everywhere():
    env = gym.make(SHOE, bets=(1, 2))
    run = simulate(load_agent("hi-lo"), env, shoes=300, seed=1)
    assert run.raw.ev == evaluate_shoe(load_agent("hi-lo"), env, shoes=300, seed=1).raw.ev
    assert 1 < run.average_bet < 1.5
    for splits in (lambda view: 3, as_agent(lambda obs, mask: 3, observation="one-hot")):
        counted = simulate(splits, env, shoes=20, seed=1, fallback=True).illegal_choices
        assert (
            evaluate_shoe(splits, env, shoes=20, seed=1, fallback=True).illegal_choices
            == counted
            > 500
        )


def test_an_agent_that_hashes_its_view_is_no_counter():
    class Cached:
        def act(self, view):
            return {view: min(view.legal_actions)}[view]

    assert benchmark({"it": Cached()}, rounds=200, seed=1).standings[0].regret > 0.1


@pytest.mark.slow
def test_the_usual_baselines_enter_a_counting_task_as_they_were_trained():
    from sb3_contrib import RecurrentPPO
    from stable_baselines3 import PPO

    small = {"lstm_hidden_size": 8, "net_arch": []}
    for kind, policy, make, shape in (
        (PPO, "MlpPolicy", lambda: OnlyBets(stack(Paid(gym.make(MEDIUM)))), None),
        (RecurrentPPO, "MlpLstmPolicy", lambda: OnlyBets(Paid(gym.make(MEDIUM))), small),
    ):
        how = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "policy_kwargs": shape}
        models = [kind(policy, make(), seed=seed, **how).learn(32) for seed in (1, 2)]
        assert len(evaluate_seeds(models, make(), shoes=64).by_seed) == 2
        state = None

        def act(obs, mask, model=models[0]):
            nonlocal state
            action, state = model.predict(obs, state, deterministic=True)
            return action

        graded = evaluate_shoe(models[0], make(), shoes=1, seed=1)
        assert total_of(graded) == pytest.approx(loop(act, make(), 1))


def test_an_array_of_more_observations_is_refused_unless_its_spare_rows_are_blank():
    rules = {"decks": "inf", "max_hands": 2}
    env = gym.make("Blackjack/Round-v0", rules=rules, observation="markov")
    table = np.random.default_rng(0).random((env.observation_space.n, 7))
    with pytest.raises(InputError, match="markov"):
        evaluate(table, rules)
    table[4_680:] = 0
    assert evaluate(table, rules, masked=True).ev == evaluate(table[:4_680], rules, masked=True).ev


def test_a_masked_module_behind_fewer_actions_is_told_what_its_wrapper_lacks():
    import torch

    env = gym.wrappers.TransformAction(gym.make("Blackjack/Round-v0"), int, gym.spaces.Discrete(3))
    with pytest.raises(InputError, match="action_masks"):
        evaluate(torch.nn.Linear(48, 3), env, masked=True)
