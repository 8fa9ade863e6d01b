"""Every kind of policy, with every trait, gets its loop's grade from every grader, or a refusal."""

import inspect
import re
import types
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC, ROUND, bankroll
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents.benchmark import benchmark
from bj_env import BlackjackError, InputError, as_agent, evaluate, evaluate_shoe, simulate
from bj_env.evaluation import evaluate_seeds
from bj_env.players.tabulating import CHECKED_STEPS
from bj_env.rules import load_rules
from bj_env.rules.decisions import MASKS, STATES
from bj_env.simulation import simulate_trips

ROUNDS = 400
HIT_BELOW_17 = -0.075851660035
KINDS = ["function", "batch", "table", "module", "model"]
TRAITS = ["plain", "illegal argmax", "remembers", "samples", "wrong width"]
LIKES_TO_HIT = np.array([0, 0.4, 0, 0, 0, 0, 0])


def round_env():
    """It has every move. Resplits would only make its grades slow."""
    return gym.make(ROUND, rules=load_rules("vegas").replace(max_hands=2), observation="discrete")


def values_with(trait, seed):
    values = np.random.default_rng(seed).random((STATES, 7)) + LIKES_TO_HIT
    if trait == "wrong width":
        return values[:, :4]
    return values if trait == "illegal argmax" else values - 9 * (1 - MASKS)


def numbers_of(values, trait, observations, steps):
    """After its first step, one that remembers likes to stand."""
    numbers = values[observations].copy()
    if trait == "remembers":
        numbers[..., 0] += steps
    if trait == "samples":
        numbers += np.random.gumbel(size=numbers.shape)  # noqa: NPY002
    return numbers


def chances_of(values):
    return np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)


def policy_of(kind, trait, values):
    import torch

    class Remembers:
        steps = 0

        def answer(self, observations):
            self.steps += trait == "remembers"
            return numbers_of(values, trait, observations, self.steps - 1)

        def reset(self):
            self.steps = 0

    class Function(Remembers):
        __call__ = Remembers.answer

    class Module(Remembers, torch.nn.Module):
        def forward(self, x):
            return torch.as_tensor(self.answer(x[:, 0].long().numpy()))

    class Model:
        def predict(self, observations, state):
            numbers = numbers_of(values, trait, observations, state or 0)
            return numbers, (state or 0) + 1 if trait == "remembers" else None

    if kind == "table":
        return chances_of(values) if trait == "samples" else values
    return {"module": Module, "model": Model}.get(kind, Function)()


def loop(values, trait, masked):
    env = round_env()
    total = 0
    for episode in range(ROUNDS):
        obs, info = env.reset(seed=None if episode else 1)
        steps = 0
        ended = False
        while not ended:
            numbers = numbers_of(values, trait, obs, steps)
            legal = np.where(info["action_mask"], numbers, -np.inf)
            obs, _, ended, _, info = env.step((legal if masked else numbers).argmax())
            total += info["net"]
            steps += 1
    return total / ROUNDS


def sampled_graders(policy):
    env = round_env()
    return [
        lambda **told: simulate(policy, env, rounds=ROUNDS, seed=1, **told),
        lambda **told: evaluate_shoe(policy, env, shoes=ROUNDS, seed=1, **told),
        lambda **told: benchmark({"": policy}, env, rounds=ROUNDS, seed=1, **told).standings[0],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "trait"),
    [
        (kind, trait)
        for kind in KINDS
        for trait in TRAITS
        if (kind, trait) != ("table", "remembers")
    ],
)
@settings(max_examples=2)
@given(seed=st.integers(0, 999), masked=st.booleans())
def test_every_grade_is_the_loops_or_a_refusal(kind, trait, seed, masked):
    """One that samples is held to the exact value of its chances, within 4 standard errors."""
    values = values_with(trait, seed)
    policy = policy_of(kind, trait, values)
    told = {"batch": kind == "batch"}
    graders = sampled_graders(policy)

    def exact(**told):
        return evaluate(policy, round_env(), **told)

    needed = {"wrong width": "7", "illegal argmax": "masked=True"}.get(trait)
    if (kind, trait) == ("table", "samples"):
        needed = "probabilities=True"
    for grade in [exact, *graders] if needed else []:
        with pytest.raises(InputError, match=needed):
            grade(**told)
    if trait == "wrong width":
        return
    told |= {"masked": masked, "probabilities": (kind, trait) == ("table", "samples")}
    results = [grade(**told) for grade in graders]

    if trait == "samples":
        right = evaluate(chances_of(values), round_env(), probabilities=True, masked=masked).ev
        assert all(abs(each.ev - right) < 4 * each.ev_se for each in results)
    else:
        assert [each.raw.ev for each in results] == pytest.approx([loop(values, trait, masked)] * 3)
    if trait in ("remembers", "samples") and kind != "table":
        with pytest.raises(InputError, match="no exact value"):
            exact(**told)
    else:
        assert abs(exact(**told).ev - results[0].ev) < 4 * results[0].ev_se


@pytest.mark.parametrize("kind", ["function", "batch", "module", "model"])
def test_a_memory_starts_afresh_in_each_round_at_a_table_and_in_action_of(kind):
    values = values_with("remembers", 1)
    env = round_env()
    agent = as_agent(policy_of(kind, "remembers", values), env, batch=kind == "batch")
    total = 0
    for episode in range(ROUNDS):
        env.reset(seed=None if episode else 1)
        ended = False
        while not ended:
            _, _, ended, _, info = env.step(env.unwrapped.action_of(agent))
            total += info["net"]
    assert total / ROUNDS == pytest.approx(loop(values, "remembers", masked=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_wrapper_that_repeats_one_action_in_a_hundred_has_no_exact_value(seed):
    env = gym.wrappers.StickyAction(gym.make(CLASSIC), 0.01)
    env.reset(seed=seed)
    with pytest.raises(InputError, match="no exact value"):
        evaluate(lambda obs: obs[0] < 15 + seed, env)


def test_the_check_leads_a_policy_through_whole_rounds_of_its_own_play():
    rounds = []

    class Player:
        def reset(self):
            rounds.append([])

        def __call__(self, obs):
            rounds[-1].append(obs)
            return obs[0] < 17

    evaluate(Player(), gym.make(CLASSIC))
    _, _, *played = filter(None, rounds)  # first it is asked about every state, twice
    assert sum(map(len, played)) >= CHECKED_STEPS
    assert max(map(len, played)) >= 5
    for hands in played:
        totals, ups, aces = np.transpose(hands)
        assert len(set(ups)) == 1
        assert (totals[:-1] < 17).all()
        assert (np.diff(totals - 10 * aces) > 0).all()
        assert totals[-1] >= 17 or (totals[-1] >= 12 and not aces[-1])  # it stood, or went bust


def test_a_policy_that_reuses_one_array_is_not_graded_by_its_last_answer():
    values = np.zeros(2)

    def player(obs):
        values[:] = 0.5, obs[0] != 16
        return values

    env = gym.make(CLASSIC)
    assert evaluate(player, env).ev == evaluate(lambda obs: obs[0] != 16, env).ev


def test_a_bettor_that_goes_by_its_last_stack_has_no_exact_value():
    class Chases:
        last = None

        def reset(self):
            self.last = None

        def __call__(self, obs):
            is_same = self.last is None or np.array_equal(self.last, obs)
            self.last = obs
            return np.where(is_same, 7, 8) * np.ones(len(obs), int)

    with pytest.raises(InputError, match="no exact value"):
        evaluate(Chases(), bankroll(), batch=True)


def test_every_grader_takes_the_same_words():
    words = {"observation", "probabilities", "fallback", "masked", "batch"}
    graders = as_agent, evaluate, evaluate_shoe, evaluate_seeds, simulate, simulate_trips, benchmark
    assert all(words <= inspect.signature(each).parameters.keys() for each in graders)


def foreign_players():
    """Each hits below 17, and none answers as a policy must."""
    import torch

    def logits(x):
        return torch.stack([x[:, 0] - 16.5, 16.5 - x[:, 0]], 1)

    class ValueFirst(torch.nn.Module):
        def forward(self, x):
            return torch.zeros(len(x), 1), torch.dropout(logits(x), 0.5, self.training)

    class Named(torch.nn.Module):
        def forward(self, x):
            return {"value": torch.zeros(len(x), 1), "logits": logits(x)}

    class ForOneObservation(torch.nn.Module):
        def forward(self, x):
            return torch.stack([x[..., 0] - 16.5, 16.5 - x[..., 0]], -1).softmax(dim=0)

    class CleanRl(torch.nn.Module):
        def get_action_and_value(self, x):
            return logits(x).argmax(1), x[:, 0], x[:, 0], x[:, :1]

    class Classifier:
        def predict(self, rows):
            return (rows[:, 0] < 17).astype(int)

    class Actor:
        def act(self, obs):
            return int(obs[0] < 17)

    class Model:
        def predict(self, observation):
            return np.asarray(observation[0] < 17, int), None

    return {
        "value first": ValueFirst(),
        "named parts": Named(),
        "a softmax over dim 0": ForOneObservation(),
        "a list of an action and its chance": lambda obs: [int(obs[0] < 17), 0.3],
        "a table before the state": lambda limit, state: int(state[0] < limit),
        "CleanRL's agent": CleanRl(),
        "its method": CleanRl().get_action_and_value,
        "a classifier": Classifier(),
        "an act of observations": Actor(),
        "a model's predict": Model().predict,
        "obs and info": lambda obs, info: int(obs[0] < 17 and info["action_mask"][1]),
        "an action and its chance": lambda obs: (int(obs[0] < 17), 1.0),
        "a dict": lambda obs: {0: obs[0], 1: 16.5},
    }


def test_each_foreign_player_is_refused_with_a_line_that_works():
    import torch

    env = gym.make("Blackjack-v1")
    for name, player in foreign_players().items():
        refusals = []
        graded = None
        while graded is None and len(refusals) < 3:
            try:
                graded = evaluate(player, env, probabilities=False)
            except BlackjackError as refusal:
                refusals.append(str(refusal))
                line = re.search("`(lambda.*?)`", str(refusal))[1]
                player = eval(line, {"player": player, "np": np, "torch": torch, "limit": 17})
        assert refusals, name
        assert graded.ev == pytest.approx(HIT_BELOW_17), (name, refusals)


def test_a_recurrent_module_is_shown_how_to_keep_its_memory():
    import torch

    class Recurrent(torch.nn.Module):
        def forward(self, x, count=None):
            count = x[:, 51:56].sum(1) - x[:, 59] - x[:, 50] + (0 if count is None else count)
            values = torch.full((len(x), 12), -99.0)
            values[:, 7] = 1.5
            values[:, 11] = count
            return values, count

    env = gym.make("Blackjack/CountEasy-v0")
    with pytest.raises(InputError) as refusal:
        evaluate_shoe(Recurrent(), env, shoes=10)
    line = str(refusal.value).split("`")[1]
    model = eval(line, {"player": Recurrent(), "types": types, "torch": torch})
    assert evaluate_shoe(model, env, shoes=1000, seed=1).normalised > 0.6


def test_a_module_gets_a_mask_that_it_names_even_when_compiled():
    import torch

    class Masked(torch.nn.Module):
        def forward(self, x, mask=None):
            return torch.arange(7.0).masked_fill(~mask, -1)

    right = evaluate(lambda obs, mask: np.flatnonzero(mask)[-1], gym.make(ROUND)).ev
    assert evaluate(Masked()).ev == evaluate(torch.compile(Masked(), backend="eager")).ev == right


def test_a_dqn_that_was_loaded_with_an_env_and_saved_again_is_told_what_to_give(tmp_path):
    from stable_baselines3 import DQN

    env = gym.make(ROUND)
    model = DQN("MlpPolicy", env, buffer_size=50, seed=0).learn(20)
    model.save(tmp_path / "a.zip")
    DQN.load(tmp_path / "a.zip", env).save(tmp_path / "b.zip")
    again = DQN.load(tmp_path / "b.zip")
    with pytest.raises(InputError, match=r"may have.*as_agent\(model, env\)"):
        evaluate(again)
    assert evaluate(as_agent(again, env)).ev == evaluate(model).ev


def test_a_policy_of_text_may_answer_with_a_number_at_a_table_too():
    env = gym.make(ROUND, observation="text")
    by_number, by_word = (
        simulate(lambda prompt, answer=answer: answer, env, others=1, rounds=100, seed=1).ev
        for answer in (0, "stand")
    )
    assert by_number == by_word


def test_a_table_cannot_fall_back_behind_a_wrapper_that_changes_its_actions():
    env = gym.wrappers.TransformAction(gym.make(CLASSIC), lambda action: 1 - action, None)
    table = {(total, up, ace): 0 for total in range(4, 17) for up in range(1, 11) for ace in (0, 1)}
    with pytest.raises(InputError, match=r"Fill them in\.$"):
        evaluate(table, env, fallback=True)


def test_bj_chart_gives_the_grade_of_the_player_and_not_of_its_chart(bj, tmp_path):
    chances = chances_of(values_with("plain", 1))
    np.save(tmp_path / "chances.npy", chances)
    shown = bj("chart chances.npy --probabilities --json").json
    assert shown["ev"] == pytest.approx(evaluate(chances, probabilities=True).ev)


def test_the_manual_states_the_length_of_the_check():
    manual = Path(__file__).parents[2] / "docs" / "players.md"
    assert f"{CHECKED_STEPS:,} steps" in manual.read_text()
