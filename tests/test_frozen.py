"""What people compare stays as it is. A change that fails here takes a new version or a new ID.

Only then add its digests: python tests/test_frozen.py
"""

import hashlib
import itertools
import json

import gymnasium as gym
import numpy as np
import pytest
from helpers import DATA

import bj_env
from bj_env import offline
from bj_env.language import TRACKS, VERSION, counting, questions, score_bets

FROZEN = DATA / "frozen.json"
ENV_IDS = [name for name in gym.registry if name.startswith("Blackjack/")]
CARDS = ["8 6 8 T 3 T 9 5", "A T 7 9 4 2", "T A 6 5 4 3", "A 5 T 9"]


def digest(value):
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 8) + 0.0)
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:16]


def of_track(track):
    return {"questions": digest(questions(track, 100))}


def of_counting_task(shoes):
    """Unlike an env's, its seeded deals are part of it."""
    prompts, played = [], []
    replies = itertools.cycle(["Answer: bet 4", "Hmm.", "bet 12", "bet 1", "No.", "No."])
    for shoe in counting.count_shoes(shoes):
        talk = counting.Conversation(shoe)
        while not talk.is_over:
            prompts.append(talk.prompt())
            talk.hear(next(replies))
        played.append((shoe, talk.bets))
    return {
        "shoes": digest([shoe.rounds for shoe, _ in played]),
        "prompts": digest(prompts),
        "score": digest(vars(score_bets(played))),
    }


def of_env(env_id):
    """Stacked cards stand in for seeded deals, which may change."""
    env = gym.make(env_id).unwrapped
    met = []
    for cards in CARDS:
        obs, _ = env.reset(seed=0, options={"cards": cards + " 7 7 J J Q Q K K"})
        met.append(np.ravel(obs).tolist())
        for _ in range(4):
            legal = np.flatnonzero(env.action_masks())
            obs, reward, ended, _, _ = env.step(int(legal[-1]))
            met.append([legal.tolist(), np.ravel(obs).tolist(), reward, ended])
            if not env.view().legal_actions:
                break
    solution = bj_env.solve(env.rules)
    dealer = [
        list(bj_env.solver.dealer_probabilities(up, env.rules).values()) for up in range(1, 11)
    ]
    return {
        "settings": digest([env.rules.as_dict(), vars(env._task.settings), env.spec.kwargs]),
        "observations": digest([str(env.observation_space.shape), int(env.action_space.n), met]),
        "probabilities": digest([solution.optimal_ev, solution.basic_ev, dealer]),
    }


def of_offline_task(name):
    """As with an env, its seeded deals may change."""
    task = offline.task(name)
    env = task.env.unwrapped
    tables = [task._table_of(each).tolist() for each in (task.behaviour, *task.targets.values())]
    truths = [[each.value, f"{each.variance['is']:.6g}"] for each in task.truths.values()]
    return {
        "settings": digest([env.rules.as_dict(), vars(env._task.settings), task.episodes]),
        "observations": digest(task._shown.tolist()),
        "policies": digest([list(task.targets), tables]),
        "truths": digest(truths),
        "score": digest(of_fixed_estimates(task)),
    }


def of_fixed_estimates(task):
    estimates = itertools.cycle([0.3, -1, 0.1, 0.1, 0.2])
    score = task.score(lambda data, target: next(estimates), repeats=2)
    return [score.rmse, score.bias, score.rank_correlation, f"{score.exact_is_rmse:.6g}"]


def of_model(env_id):
    """Tables of values are indexed by its states' numbers."""
    model = gym.make(env_id).unwrapped.model()
    return {name: digest(array.tolist()) for name, array in vars(model).items()}


PARTS = {f"exam {track} v{VERSION}": (of_track, track) for track in TRACKS}
PARTS[f"count v{counting.VERSION}"] = (of_counting_task, 30)
PARTS |= {name: (of_env, name) for name in ENV_IDS}
PARTS |= {f"{name} model": (of_model, name) for name in ENV_IDS if "Markov" in name}
PARTS |= {
    f"offline {name}": (of_offline_task, name) for name in ("short", "medium", "long", "hidden")
}


@pytest.mark.parametrize("part", PARTS)
def test_it_is_as_it_was_published(part):
    work_out, name = PARTS[part]
    assert work_out(name) == json.loads(FROZEN.read_text())[part]


if __name__ == "__main__":
    known = json.loads(FROZEN.read_text()) if FROZEN.exists() else {}
    new = {part: work_out(name) for part, (work_out, name) in PARTS.items() if part not in known}
    FROZEN.write_text(json.dumps(known | new, indent=1) + "\n")
