"""Chapters 4 to 6 of Sutton and Barto, beside their exact answers. docs/lesson.md goes through it.

Example: python scripts/lesson.py pictures
"""

import argparse
import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from _launch import prepare

prepare()

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402
from lesson_defaults import LEARNERS, RULES, settled_q  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

import bj_env  # noqa: E402
from bj_env.evaluation import Evaluation  # noqa: E402
from bj_env.render import plots, surfaces  # noqa: E402

STICK = 0
HIT = 1
TABLES = 1_024
EXPLORING = 0.1  # the share of random moves, for the learners that are compared
STEP_SIZE = 0.3  # large, so that noise lasts, and with it the bias of taking a maximum
State = tuple[int, int, int]
Step = tuple[State, int]
QTable = dict[State, list[float]]
Transition = tuple[float, int, float, bool]
Model = dict[int, dict[int, list[Transition]]]
Floats = NDArray[np.float64]

env = gym.make("Blackjack/Classic-v0")


def exactly(policy: Any, game: Any = None) -> Evaluation:
    """A policy's exact values. A Q table plays its best legal action."""
    graded = bj_env.evaluate(policy, game, masked=True)
    assert isinstance(graded, Evaluation)  # only the Bankroll env gives another kind
    return graded


def episode(policy: Callable[[State], int], **options: Any) -> tuple[list[Step], float]:
    """Each state and action, and the reward at the end. An exploring start's action is random."""
    state, _ = env.reset(options=options)
    action = random.randrange(2) if "exploring_start" in options else policy(state)
    steps = []
    while True:
        steps.append((state, action))
        state, reward, ended, _, _ = env.step(action)
        if ended:
            return steps, float(reward)
        action = policy(state)


def stick_on_20(state: State) -> int:
    return STICK if state[0] >= 20 else HIT


def greedy(q: QTable, state: State) -> int:
    return HIT if q[state][HIT] > q[state][STICK] else STICK


def backup(transitions: list[Transition], values: list[float]) -> float:
    """An action's expected reward, plus the value of where it leads."""
    return sum(
        probability * (reward + (0 if ended else values[after]))
        for probability, after, reward, ended in transitions
    )


def value_iteration(model: Model) -> Iterator[Floats]:
    """The action values after each sweep, until a sweep changes nothing."""
    values = [0.0] * len(model)
    while True:
        q = np.array(
            [[backup(each, values) for each in actions.values()] for actions in model.values()]
        )
        yield q
        before = values
        values = q.max(axis=1).tolist()
        if values == before:
            return


def planning() -> Any:
    """Value iteration on the full rules, and on the gambler's problem."""
    full: Any = gym.make("Blackjack/Round-v0", rules={"decks": "inf"}, observation="markov")
    gambler: Any = gym.make(
        "Blackjack/Bankroll-v0",
        rules={"decks": "inf", "max_hands": 1},
        observation="markov",
        auto_play=True,
        chips=10,
        goal=20,
        max_rounds=32,
        reward="goal",
    )
    with plots.drawing(11, 4.5, columns=2) as (figure, (regrets, chances)):
        sweeps = itertools.islice(value_iteration(full.unwrapped.P), 7)
        by_sweep = [100 * exactly(q, full).regret for q in sweeps]
        print("Value iteration, regret in % by sweep:", *(f"{each:z.6f}" for each in by_sweep))
        regrets.plot(range(1, len(by_sweep) + 1), by_sweep, "o-", clip_on=False)
        regrets.set(xlabel="Sweeps", ylabel="Exact regret, % of a bet", ylim=0)
        regrets.set_title(f"The full rules: {len(full.unwrapped.P):,} states")

        states = {s: gambler.unwrapped.decode_state(s) for s in gambler.unwrapped.P}
        shown = [
            s for s, state in states.items() if state.rounds_left == 31 and 1 <= state.chips < 20
        ]
        chips = [states[s].chips for s in shown]
        for sweep, q in enumerate(value_iteration(gambler.unwrapped.P), start=1):
            if sweep in (1, 2, 4, 31):
                chances.plot(chips, q[shown].max(axis=1), ".-", label=sweep)
        chances.set(xlabel="Chips", ylabel="Chance of reaching 20", title="The gambler's problem")
        chances.legend(title="Sweeps")
    return figure


def figure_5_1(episodes: int) -> Any:
    """Monte Carlo prediction: a state's value is the mean return that followed it."""
    sums = np.zeros((2, 22, 11))
    visits = np.zeros((2, 22, 11))
    grids = {}
    for done in range(1, episodes + 1):
        steps, reward = episode(stick_on_20)
        for (total, up, ace), _ in steps:
            sums[ace, total, up] += reward
            visits[ace, total, up] += 1
        if done in (episodes // 50, episodes):
            grids[f"After {done:,} episodes"] = sums / np.maximum(visits, 1)
    exact = grids["Exact"] = np.zeros((2, 22, 11))
    for (total, up, ace), value in exactly(stick_on_20, env).v.items():
        exact[ace, total, up] = value
    return surfaces.value_surfaces(grids)


def figure_5_2(episodes: int) -> Any:
    """Monte Carlo control with exploring starts."""
    q: QTable = defaultdict(lambda: [0.0, 0.0])
    visits: dict[Step, int] = defaultdict(int)
    for _ in range(episodes):
        steps, reward = episode(lambda state: greedy(q, state), exploring_start=True)
        for state, action in steps:
            visits[state, action] += 1
            q[state][action] += (reward - q[state][action]) / visits[state, action]
    graded = exactly(q, env)
    grids = {}
    print(f"Figure 5.2: regret {graded.regret:.4%}", *graded.mistakes[:3], sep="\n  ")
    titles = f"After {episodes:,} episodes: regret {graded.regret:.4%}", "Optimal"
    tables: list[Any] = [q, graded.optimal_q]
    for title, table in zip(titles, tables, strict=True):
        grids[title] = np.zeros((2, 22, 11, 7))
        for total, up, ace in graded.q:
            grids[title][ace, total, up, np.argmax(table[total, up, ace])] = 1
    return surfaces.policy_maps(grids)


def example_5_4(episodes: int, runs: int) -> Any:
    """Off-policy prediction of one state's value, from the episodes of a coin-flipper."""
    start = (13, 2, 1)
    exact = exactly(stick_on_20, env).v[start]
    print(f"Example 5.4: the exact value is {exact:.10f}")
    ratios, returns = np.zeros((2, runs, episodes))
    for place in np.ndindex(runs, episodes):
        steps, returns[place] = episode(lambda _: random.randrange(2), state=start)
        if all(action == stick_on_20(state) for state, action in steps):
            ratios[place] = 2 ** len(steps)
    weighted = (ratios * returns).cumsum(axis=1)
    counts = np.arange(1, episodes + 1)
    estimates = {
        "Ordinary importance sampling": weighted / counts,
        "Weighted importance sampling": weighted / np.maximum(ratios.cumsum(axis=1), 1),
    }
    with plots.drawing(7, 4) as (figure, (axes,)):
        for name, estimate in estimates.items():
            axes.loglog(counts, ((estimate - exact) ** 2).mean(axis=0), label=name)
        axes.set(xlabel="Episodes", ylabel=f"Mean squared error over {runs} runs")
        axes.set_title(f"The state {start}, whose exact value is {exact:.5f}")
        axes.legend()
    return figure


def learning(method: str, checkpoints: list[int]) -> Iterator[float]:
    """The exact regret of the greedy policy at each checkpoint. Only the target differs."""
    q: QTable = defaultdict(lambda: [0.0, 0.0])
    visits: dict[Step, int] = defaultdict(int)

    def policy(state: State) -> int:
        return random.randrange(2) if random.random() < EXPLORING else greedy(q, state)

    for done in range(1, checkpoints[-1] + 1):
        steps, target = episode(policy)
        for state, action in reversed(steps):
            visits[state, action] += 1
            q[state][action] += (target - q[state][action]) / visits[state, action] ** 0.8
            if method != "Monte Carlo":
                target = q[state][action] if method == "SARSA" else max(q[state])
        if done in checkpoints:
            yield exactly(q, env).regret


def comparison(episodes: int, seeds: int) -> Any:
    checkpoints = np.geomspace(episodes / 100, episodes, 9).astype(int).tolist()
    with plots.drawing(7, 4) as (figure, (axes,)):
        for method in ("Monte Carlo", "SARSA", "Q-learning"):
            runs = []
            for seed in range(seeds):
                reseed(seed)
                runs.append([100 * regret for regret in learning(method, checkpoints)])
            print(f"{method}: regret by seed, in %:", *(f"{run[-1]:.2f}" for run in runs))
            axes.loglog(checkpoints, np.mean(runs, axis=0), "o-", label=method)
            axes.fill_between(checkpoints, np.min(runs, axis=0), np.max(runs, axis=0), alpha=0.2)
        axes.set(xlabel="Episodes", ylabel="Exact regret, % of a bet")
        axes.set_title(f"The mean and the range of {seeds} seeds")
        axes.legend()
    return figure


def q_learning(checkpoints: list[int], delta: float = np.inf, **settings: Any) -> Iterator[Floats]:
    """In the Round env, from random play at many tables. Gives Q at each checkpoint.

    Errors are clipped to `delta`, which makes them the gradient of Huber's loss.
    """
    settings |= {"observation": "discrete", "exploring_starts": 0.5}
    envs = gym.make_vec("Blackjack/Round-v0", TABLES, **settings)
    rng = np.random.default_rng(1)
    q, visits = np.zeros((2, 4680, 7))
    states, info = envs.reset(seed=1)
    for done in range(TABLES, checkpoints[-1] + TABLES, TABLES):
        actions = (rng.random((TABLES, 7)) + info["action_mask"]).argmax(axis=1)
        after, rewards, ended, _, info = envs.step(actions)
        best_after = np.where(info["action_mask"], q[after], -np.inf).max(axis=1)
        errors = rewards + np.where(ended, 0, best_after) - q[states, actions]
        np.add.at(visits, (states, actions), 1)
        np.add.at(
            q, (states, actions), errors.clip(-delta, delta) / visits[states, actions] ** 0.85
        )
        states = after
        if any(done - TABLES < checkpoint <= done for checkpoint in checkpoints):
            yield q


def full_rules(steps: int) -> Any:
    """The same learner on each reward, and what it has learnt of splitting."""
    checkpoints = np.geomspace(steps / 100, steps, 9).astype(int).tolist()
    key = exactly(bj_env.solve().chart)
    hands = {state: bj_env.decode_observation(state) for state in key.visits}
    common = [state for state, visits in key.visits.items() if visits > 1e-4]
    split = [state for state in common if (hand := hands[state]) and hand.in_split]
    exact = np.array([key.optimal_q[state] for state in split])
    with plots.drawing(11, 4.5, columns=2) as (figure, (curves, values)):
        for reward in ("chips", "per-hand", "luck-free"):
            tables = [q.copy() for q in q_learning(checkpoints, reward=reward)]
            regrets = [100 * exactly(q).regret for q in tables]
            print(f"Q-learning with {reward} rewards, regret in %:", *(f"{r:.3f}" for r in regrets))
            curves.loglog(checkpoints, regrets, "o-", label=reward)
            values.plot(
                exact[exact > -np.inf], tables[-1][split][exact > -np.inf], ".", markersize=4
            )
        curves.set(
            xlabel="Steps", ylabel="Exact regret, % of a bet", title="Q-learning on six-deck"
        )
        curves.legend(title="Reward")
        values.axline((0, 0), slope=1, color=plots.GREY, linewidth=0.8)
        values.set(xlabel="Exact value", ylabel="Learnt value", title="The moves of split hands")
    return figure


def bias_while_learning(
    steps: int, seed: int, key: Evaluation, *, is_double: bool
) -> Iterator[float]:
    """How far the learnt values lie above the exact ones, after each twentieth of the steps."""
    envs = gym.make_vec("Blackjack/Round-v0", 64, observation="discrete", exploring_starts=0.5)
    rng = np.random.default_rng(seed)
    tables = np.zeros((2 if is_double else 1, 4680, 7))
    states, info = envs.reset(seed=seed)
    for _ in range(20):
        for _ in range(steps // 20 // envs.num_envs):
            actions = (rng.random((envs.num_envs, 7)) + info["action_mask"]).argmax(axis=1)
            after, rewards, ended, _, info = envs.step(actions)
            # One table picks the next move, and the other values it. In Q-learning they are one.
            turn = rng.integers(len(tables))
            learner = tables[turn]
            judge = tables[turn - 1]
            best = np.where(info["action_mask"], learner[after], -np.inf).argmax(axis=1)
            targets = rewards + np.where(ended, 0, judge[after, best])
            learner[states, actions] += STEP_SIZE * (targets - learner[states, actions])
            states = after
        yield key.value_error(tables.mean(axis=0)).bias


def maximisation_bias(steps: int, seeds: int) -> Any:
    """Q-learning beside double Q-learning, under the full rules."""
    key = exactly(bj_env.solve().chart)
    checkpoints = np.linspace(steps / 20, steps, 20)
    with plots.drawing(7, 4) as (figure, (axes,)):
        for method, is_double in (("Q-learning", False), ("Double Q-learning", True)):
            runs = np.array(
                [
                    list(bias_while_learning(steps, seed, key, is_double=is_double))
                    for seed in range(seeds)
                ]
            )
            print(
                f"{method}: mean bias over the last half, by seed:",
                runs[:, 10:].mean(axis=1).round(4),
            )
            axes.plot(checkpoints, runs.mean(axis=0), label=method)
            axes.fill_between(checkpoints, runs.min(axis=0), runs.max(axis=0), alpha=0.2)
        axes.axhline(0, color=plots.GREY, linewidth=0.8)
        axes.set(xlabel="Steps", ylabel="Learnt less exact value, in bets")
        axes.set_title(f"The mean and the range of {seeds} seeds")
        axes.legend()
    return figure


def defaults(steps: int) -> Any:
    """The regret at which each default settles, and training that bears out Huber's."""
    floors = {}
    for name, learner in LEARNERS.items():
        graded = exactly(settled_q(learner), RULES)
        floors[name] = 100 * graded.regret
        print(
            f"{name}: settles at a regret of {graded.regret:z.4%}", *graded.mistakes[:2], sep="\n  "
        )
    checkpoints = np.geomspace(steps / 100, steps, 9).astype(int).tolist()
    with plots.drawing(11, 4.5, columns=2) as (figure, (bars, curves)):
        bars.bar_label(bars.barh(list(floors), list(floors.values())), fmt="{:z.3f}", padding=3)
        bars.invert_yaxis()
        bars.margins(x=0.15)
        bars.set(xlabel="Exact regret, % of a bet", title="After endless training")
        for name in ("Squared error", "Huber's loss"):
            tables = q_learning(checkpoints, LEARNERS[name].delta, rules=RULES)
            regrets = [100 * exactly(q, RULES).regret for q in tables]
            print(f"{name}: regret in training, in %:", *(f"{each:.3f}" for each in regrets))
            curves.loglog(checkpoints, regrets, "o-", label=name)
        curves.axhline(floors["Huber's loss"], color=plots.GREY, ls="--", label="Huber's, exactly")
        curves.set(xlabel="Steps", ylabel="Exact regret, % of a bet", title="Q-learning")
        curves.legend()
    return figure


def reseed(seed: int) -> None:
    random.seed(seed)
    env.reset(seed=seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the pictures")
    parser.add_argument(
        "--episodes", type=int, default=500_000, help="of Figure 5.1; the rest scale"
    )
    parser.add_argument("--force", action="store_true", help="replace pictures that exist")
    arguments = parser.parse_args()
    episodes = max(arguments.episodes, 5_000)
    pictures: dict[str, Callable[[], Any]] = {
        "planning": planning,
        "figure-5.1": lambda: figure_5_1(episodes),
        "figure-5.2": lambda: figure_5_2(4 * episodes),
        "example-5.4": lambda: example_5_4(episodes // 50, runs=100),
        "learners": lambda: comparison(episodes // 2, seeds=5),
        "full-rules": lambda: full_rules(60 * episodes),
        "bias": lambda: maximisation_bias(4 * episodes, seeds=5),
        "defaults": lambda: defaults(60 * episodes),
    }
    try:
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for name in pictures:
            plots.check_plot_path(arguments.folder / f"{name}.png", overwrite=arguments.force)
    except (OSError, bj_env.BlackjackError) as error:
        parser.error(str(error))
    for name, draw in pictures.items():
        reseed(0)
        plots.save(draw(), arguments.folder / f"{name}.png", overwrite=arguments.force)


if __name__ == "__main__":
    main()
