"""In `runs.jsonl`, one player has one digest, and different players have different ones."""

import functools
import json
import random

import gymnasium as gym
import numpy as np
import pytest

from bj_agents import load_agent
from bj_agents.loading import NAMES
from bj_env import Rules, as_agent, simulate
from bj_env.simulation.fingerprint import fingerprint_of
from bj_env.table import Table, play_round

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::bj_env.errors.OtherRulesWarning"),
]

SHUFFLES = ("random", "riffle_perfect", "riffle_clumpy")


@pytest.fixture
def logged(tmp_path_factory):
    def digest(player, rules=None, seed=1):
        folder = tmp_path_factory.mktemp("logs")
        simulate(player, rules, rounds=3, seed=seed, workers=1, log=folder)
        return json.loads((folder / "runs.jsonl").read_text())["player"]

    return digest


def after_play(player, rules):
    table = Table(rules, seed=1, chips=10_000)
    for _ in range(3):
        play_round(table, player)
    return player


def test_each_named_player_has_one_digest_of_its_own(logged):
    digests = {}
    for name in sorted(set(NAMES) - {"human"}):
        own = set()
        for seed, shuffle in enumerate(SHUFFLES):
            rules = Rules(shuffle=shuffle)
            player = load_agent(name, rules, seed=seed)
            own.add(logged(after_play(player, rules) if seed else player, seed=seed))
        assert len(own) == 1, name
        digests[name] = own.pop()
    assert len(set(digests.values())) == len(digests)


class Own:
    def __init__(self, rules, limit):
        self.rules = rules
        self.limit = limit
        self.basic = load_agent("basic")
        self.rng = random.Random()

    @functools.cached_property
    def totals(self):
        return range(self.limit)

    def act(self, view):
        return self.basic.act(view) if view.hand.total in self.totals else min(view.legal_actions)


def of_a_class(rules, limit):
    return as_agent(Own(rules, limit), rules)


def of_a_cached_function(rules, limit):
    @functools.cache
    def hits(total):
        return total < limit

    return as_agent(lambda view: int(hits(view.hand.total)), rules, fallback=True)


def of_observations(rules, limit):
    return as_agent(lambda obs: int(obs[:limit].any()), gym.make("Blackjack/Shoe-v0", rules=rules))


@pytest.mark.parametrize("make", [of_a_class, of_a_cached_function, of_observations])
def test_a_users_player_differs_by_its_data_alone(logged, make):
    games = [Rules(shuffle=shuffle) for shuffle in SHUFFLES]
    digests = {logged(make(rules, 17)) for rules in games}
    digests.add(logged(after_play(make(games[0], 17), games[0])))
    assert len(digests) == 1
    assert logged(make(games[0], 16)) not in digests


def test_a_policy_differs_by_its_wrappers_and_not_by_their_episode(logged):
    def digest(shuffle, scale):
        env = gym.make("Blackjack/Shoe-v0", rules=Rules(shuffle=shuffle))
        env = gym.wrappers.TransformObservation(env, lambda obs: obs * scale, None)
        env.reset()
        return logged(lambda obs, mask: int(np.argmax(mask)), env)

    assert digest("random", 1) == digest("riffle_clumpy", 1) != digest("random", 0)


def test_a_model_differs_by_its_weights_and_not_by_having_played(logged):
    from stable_baselines3 import PPO

    def make(shuffle, seed):
        env = gym.make("Blackjack/Shoe-v0", rules=Rules(shuffle=shuffle))
        return PPO("MlpPolicy", env, seed=seed), env

    model, env = make("random", 1)
    first = logged(model, env)
    model.predict(env.reset()[0])
    assert first == logged(model, env) == logged(*make("riffle_clumpy", 1))
    assert first != logged(*make("random", 2))


def test_a_global_counts_though_only_inner_code_names_it():
    def digest(limit):
        names = {"__name__": "__main__", "LIMIT": limit}
        exec("def play(view): return any(view.hand.total < LIMIT for _ in [0])", names)
        return fingerprint_of(as_agent(names["play"]))

    assert digest(17) == digest(17) != digest(16)


def test_martingales_shuffles_are_compared(bj):
    for seed, shuffle in enumerate(SHUFFLES[:2]):
        run = f"--shoes 6 --seed {seed} --set shuffle={shuffle} --log logs --append"
        assert bj(f"simulate --agent martingale {run}").status == 0
    report = bj("analyze logs")
    assert "riffle_perfect" in report.out
    assert "needs two shuffles" not in report.out
    assert "different players" not in report.out + report.err
