"""Measures the counting benchmark's baselines by its protocol, and prints each seed's score as CSV.

Example: python scripts/counting_baselines.py > docs/counting-baselines.csv
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from _launch import prepare

prepare()

import gymnasium as gym  # noqa: E402

from bj_agents import load_agent  # noqa: E402
from bj_agents.training import train  # noqa: E402
from bj_agents.training.settings import COUNTING_TASKS, game_of  # noqa: E402
from bj_env.evaluation import evaluate_seeds  # noqa: E402

ENTRIES = [
    *(("least-squares", task, "per-hand") for task in COUNTING_TASKS),
    *(("least-squares", task, "luck-free") for task in COUNTING_TASKS),
    *(("recurrent", task, "per-hand") for task in COUNTING_TASKS),
    *(("hi-lo", task, "") for task in COUNTING_TASKS),
]
SEEDS = range(1, 6)


def print_rows(name: str, task: str, reward: str, folder: Path) -> None:
    started = time.process_time()
    players = []
    for seed in SEEDS:
        spec = folder / f"{name}-{task}-{reward}-{seed}" if reward else name
        if reward:
            train(name, spec, env=task, seed=seed, settings={"reward": reward})
        players.append(load_agent(spec, game_of(task)))
    seconds = (time.process_time() - started) / len(SEEDS)
    seeds = evaluate_seeds(players, gym.make(COUNTING_TASKS[task]))
    margin = seeds.margins["normalised"]
    figures = [f"{each:.4f}" for each in (seeds.normalised, margin, *seeds.by_seed)]
    print(name, seeds.task, reward, *figures, f"{seconds:.0f}", sep=",", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help='such as "recurrent count-easy"')
    only = set(parser.parse_args().only.split())
    by_seed = (f"seed_{seed}" for seed in SEEDS)
    print("player,task,reward,score,margin", *by_seed, "cpu_seconds_a_seed", sep=",")
    with tempfile.TemporaryDirectory() as folder:
        for entry in ENTRIES:
            if only <= set(entry):
                print(*entry, file=sys.stderr)
                print_rows(*entry, Path(folder))


if __name__ == "__main__":
    main()
