"""The usual offline estimators and learners, beside exact answers. docs/offline.md goes through it.

Example: python scripts/offline_example.py offline.png
"""

import argparse
from pathlib import Path
from typing import Any

from _launch import prepare

prepare()

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

import bj_env  # noqa: E402
from bj_env import Action, offline  # noqa: E402
from bj_env.offline import Dataset, Score  # noqa: E402
from bj_env.offline.tasks import Target  # noqa: E402
from bj_env.render import plots  # noqa: E402

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

TASKS = {
    "short": "all of them work",
    "medium": "the weights begin to hurt",
    "long": "sampling hides IS's error",
    "hidden": "fitted Q is biased",
}
EXPLORING = 0.3  # the share of random moves in the data that never doubles
ROUNDS = 20_000  # of that data
SWEEPS = 20  # of fitted Q iteration: more than a round has steps


def weights(data: Dataset, target: Target) -> Floats:
    """By step: how much likelier the target is than the behaviour to have acted so, up to here."""
    chances = target(data.obs, data.mask)[np.arange(len(data.action)), data.action]
    products: Floats = chances / data.propensity
    for step in range(1, data.step.max() + 1):
        rows = np.flatnonzero(data.step == step)
        products[rows] *= products[rows - 1]
    return products


def following(data: Dataset, values: Floats) -> Floats:
    """By step: the next step's value, or 0 at the end of an episode."""
    return np.where(data.terminated, 0, np.roll(values, -1))


def importance_sampling(data: Dataset, target: Target) -> float:
    returns = np.bincount(data.episode, data.reward)
    return float(np.mean(weights(data, target)[data.terminated] * returns))


def per_decision(data: Dataset, target: Target) -> float:
    return float(np.bincount(data.episode, weights(data, target) * data.reward).mean())


def weighted(data: Dataset, target: Target) -> float:
    returns = np.bincount(data.episode, data.reward)
    return float(np.average(returns, weights=weights(data, target)[data.terminated]))


def fitted_values(data: Dataset, target: Target, is_fitted: Flags) -> tuple[Floats, Floats]:
    """By step: the target's Q of the action taken, and its V, from a table fitted to some steps."""
    chances = target(data.obs, data.mask)
    actions = chances.shape[1]
    situations = data.obs * actions + data.mask.sum(axis=1)  # in `hidden`, the mask says more
    q, v = np.zeros((2, len(chances)))
    for step in range(data.step.max(), -1, -1):
        rows = np.flatnonzero(data.step == step)
        distinct, states = np.unique(situations[rows], return_inverse=True)
        cells = states, data.action[rows]
        counts, sums = np.zeros((2, len(distinct), actions))
        np.add.at(counts, cells, is_fitted[rows].astype(float))
        np.add.at(sums, cells, (is_fitted * (data.reward + following(data, v)))[rows])
        # An unseen action gets its state's mean, and an unseen state its step's.
        of_step = mean_or(sums.sum(), counts.sum(), 0)
        of_state = mean_or(sums.sum(axis=1), counts.sum(axis=1), of_step)
        table = mean_or(sums, counts, of_state[:, None])
        q[rows] = table[cells]
        v[rows] = (chances[rows] * table[states]).sum(axis=1)
    return q, v


def mean_or(sums: Any, counts: Any, otherwise: Any) -> Floats:
    return np.asarray(np.where(counts > 0, sums / np.maximum(counts, 1), otherwise))


def fitted_q_evaluation(data: Dataset, target: Target) -> float:
    _, v = fitted_values(data, target, np.ones(len(data.step), bool))
    return float(v[data.step == 0].mean())


def doubly_robust(data: Dataset, target: Target) -> float:
    """Each half of the episodes corrects a table from the other half, so it has no bias."""
    is_even = data.episode % 2 == 0
    q, v = np.where(
        is_even, fitted_values(data, target, ~is_even), fitted_values(data, target, is_even)
    )
    corrections = weights(data, target) * (data.reward + following(data, v) - q)
    return float(np.mean(v[data.step == 0] + np.bincount(data.episode, corrections)))


ESTIMATORS = {
    "IS": importance_sampling,
    "Per-decision IS": per_decision,
    "Weighted IS": weighted,
    "Doubly robust": doubly_robust,
    "Fitted Q evaluation": fitted_q_evaluation,
}


def fitted_q_iteration(data: Dataset, counts: Floats, allowed: Flags, penalty: float = 0) -> Floats:
    """Q from zero, over the allowed actions, less `penalty` over the root of each one's count."""
    q = np.where(allowed, 0.0, -np.inf)
    for _ in range(SWEEPS):
        sums = np.zeros(q.shape)
        backups = data.reward + following(data, q.max(axis=1)[data.obs])
        np.add.at(sums, (data.obs, data.action), backups)
        means = mean_or(sums, counts, 0) - penalty / np.sqrt(np.maximum(counts, 1))
        q = np.where(allowed, means, -np.inf)
    return q


def learn_without_doubles() -> dict[str, tuple[float, float]]:
    """For each policy: its exact regret, and the share of rounds in which it doubles."""
    env = gym.make(
        "Blackjack/Round-v0", rules={"decks": "inf", "max_hands": 1}, observation="markov"
    )
    optimal_q = np.asarray(bj_env.evaluate(lambda obs: Action.STAND, env).optimal_q)
    legal = optimal_q > -np.inf
    legal[:, Action.STAND] |= ~legal.any(axis=1)  # the state that ends a round
    one_hot = np.eye(legal.shape[1])
    played = legal & (np.arange(legal.shape[1]) != Action.DOUBLE)
    best = one_hot[np.where(played, optimal_q, -np.inf).argmax(axis=1)]
    behaviour = (1 - EXPLORING) * best + EXPLORING * played / played.sum(axis=1, keepdims=True)

    data = offline.collect(behaviour, env, episodes=ROUNDS, seed=0, probabilities=True)
    counts = np.zeros(legal.shape)
    np.add.at(counts, (data.obs, data.action), 1)
    seen = counts > 0
    seen[:, Action.STAND] |= ~seen.any(axis=1)  # it stands where it has never been
    learnt = {
        "Cloning": counts,
        "Fitted Q": fitted_q_iteration(data, counts, legal),
        "Fitted Q, seen actions": fitted_q_iteration(data, counts, seen),
        "Pessimism": fitted_q_iteration(data, counts, seen, penalty=1),
    }
    policies = {name: one_hot[table.argmax(axis=1)] for name, table in learnt.items()}
    results = {}
    for name, policy in {"The behaviour": behaviour, **policies, "Best without": best}.items():
        graded = bj_env.evaluate(policy, env, probabilities=True)
        doubles = np.nansum(np.asarray(graded.visits) * policy[:, Action.DOUBLE])
        results[name] = graded.regret, float(doubles)
    return results


def picture(scores: dict[str, dict[str, Score]], learnt: dict[str, tuple[float, float]]) -> Any:
    with plots.drawing(10, 8.5, rows=3, columns=2) as (figure, panels):
        for axes, (name, by_estimator) in zip(panels, scores.items(), strict=False):
            errors = [score.rmse for score in by_estimator.values()]
            exact = by_estimator["IS"].exact_is_rmse
            bars = axes.barh(list(by_estimator), errors, color=plots.BLUE)
            exact_bar = axes.barh("IS, exactly", exact, color=plots.ORANGE)
            axes.bar_label(bars, [shown(error) for error in errors], padding=3)
            axes.bar_label(exact_bar, [shown(exact)], padding=3)
            axes.set(title=f"{name}: {TASKS[name]}", xlabel="RMSE (log scale)")
            axes.set(xscale="log", xlim=(1e-3, 1e6))
        labels = "Exact regret, % of a bet", "% of rounds in which it doubles"
        for axes, shares, label in zip(
            panels[len(scores) :], np.transpose(list(learnt.values())), labels, strict=True
        ):
            bars = axes.barh(list(learnt), 100 * shares, color=plots.GREY)
            axes.bar_label(bars, fmt="%.1f", padding=3)
            axes.set(title="From data that never doubles", xlabel=label, xmargin=0.15)
        for axes in panels:
            axes.invert_yaxis()
    return figure


def shown(error: float) -> str:
    return f"{error:,.0f}" if error >= 100 else f"{error:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="where to draw")
    parser.add_argument("--repeats", type=int, default=20, help="datasets for each task")
    parser.add_argument("--force", action="store_true", help="replace a picture that exists")
    arguments = parser.parse_args()
    scores: dict[str, dict[str, Score]] = {name: {} for name in TASKS}
    try:
        plots.check_plot_path(arguments.picture, overwrite=arguments.force)
        for task in map(offline.task, TASKS):
            for name, estimator in ESTIMATORS.items():
                scores[task.name][name] = score = task.score(estimator, repeats=arguments.repeats)
                print(f"{task.name}, {name}: {score}")
    except bj_env.BlackjackError as error:
        parser.error(str(error))
    learnt = learn_without_doubles()
    for name, (regret, doubles) in learnt.items():
        print(f"{name}: regret {regret:.1%}, doubles in {doubles:.0%} of rounds")
    plots.save(picture(scores, learnt), arguments.picture, overwrite=arguments.force)


if __name__ == "__main__":
    main()
