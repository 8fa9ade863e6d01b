"""Measures bj-env beside the field, in one run. docs/performance.md gives the method.

Example: python scripts/measure_speed.py --envpool-python /path/to/python --baseline ./c_simulator
"""

import argparse
import json
import statistics
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from _launch import prepare

# What is measured, what it is compared with, and what their ratio says.
COMPARISONS = [
    ("single", "gymnasium", "Single env / Blackjack-v1"),
    ("16 tables", "gymnasium", "Vector env, 16 tables / Blackjack-v1"),
    ("vector", "gymnasium", "Vector env, 1,024 tables / Blackjack-v1"),
    ("vector", "envpool", "Vector env, 1,024 tables / EnvPool"),
    ("vector", "vector, answer key", "Vector step with the answer key / without"),
    ("classic single", "gymnasium", "Classic, single / Blackjack-v1"),
    ("classic vector", "gymnasium", "Classic, 1,024 tables / Blackjack-v1"),
    ("python player", "gymnasium", "A player in Python / Blackjack-v1"),
    ("batches, Round", "gymnasium", "A function of batches, in Round / Blackjack-v1"),
    ("batches, Shoe", "gymnasium", "A function of batches, in Shoe / Blackjack-v1"),
    ("basic", "baseline", "Simulator, basic, raw, one core / baseline"),
    ("luck-free", "baseline", "Luck-free, speed to a precision / baseline"),
    ("hi-lo", "basic", "Simulator, hi-lo / basic"),
    ("two workers", "one worker", "Two workers / one, in wall time"),
    ("long run", "basic", "Simulator, ten times the rounds / basic"),
    ("many tables", "vector", "Vector env, 100,000 tables / 1,024"),
    ("baseline", "solves", "Solving six-deck, in baseline rounds"),
    ("baseline", "first starts", "A first start, in baseline rounds"),
    ("baseline", "first benchmarks", "A first bj benchmark, in baseline rounds"),
]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--repeats", type=int, default=5, help="turns that each workload takes")
    parser.add_argument("--envpool-python", help="a Python with EnvPool, if this one lacks it")
    parser.add_argument("--baseline", help='a program that prints {"rounds_per_cpu_second": N}')
    parser.add_argument(
        "--cold", action="store_true", help="also time a first start, which compiles"
    )
    arguments = parser.parse_args()
    prepare()
    import _workloads as work

    workloads = dict(work.RATES)
    if python := arguments.envpool_python or (find_spec("envpool") and sys.executable):
        workloads["envpool"] = lambda: _reported(
            [python, str(Path(__file__).with_name("_envpool.py"))]
        )
    if arguments.cold:
        workloads["first starts"] = work.first_starts
        workloads["first benchmarks"] = work.first_benchmarks
    if arguments.baseline:
        workloads["baseline"] = lambda: _reported([arguments.baseline])

    work.warm_up()
    turns = [
        {name: run() for name, run in workloads.items()} for _ in range(max(arguments.repeats, 1))
    ]
    print("Per second (median)")
    for name in workloads:
        print(f"  {name:<46}{statistics.median(turn[name] for turn in turns):>14,.2f}")
    print("Ratios within a turn: median (lowest to highest)")
    for name, other, label in COMPARISONS:
        if name in workloads and other in workloads:
            ratios = [turn[name] / turn[other] for turn in turns]
            spread = f"({min(ratios):,.2f} to {max(ratios):,.2f})"
            print(f"  {label:<46}{statistics.median(ratios):>14,.2f} {spread}")
    print("In a new process")
    for label, (seconds, megabytes) in work.fresh_processes():
        print(f"  {label:<46}{seconds:>12.2f} s {megabytes:>6,.0f} MB")


def _reported(command: list[str]) -> float:
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(json.loads(output.splitlines()[-1])["rounds_per_cpu_second"])


if __name__ == "__main__":
    main()
