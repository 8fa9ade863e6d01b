"""Refuses the calls that people try first when they bring a policy from Blackjack-v1."""

import gymnasium as gym
import numpy as np

from bj_env.decisions import Numbers
from bj_env.errors import InputError
from bj_env.observations.observers import ClassicObserver, Observer
from bj_env.rules import Rules
from bj_env.solver.solution import solve
from bj_env.table.functions import Function, FunctionPolicy
from bj_env.text.safe import quoted


def refuse_an_env_id(rules: object) -> None:
    if isinstance(rules, str) and rules.startswith("Blackjack") and rules in gym.registry:
        raise InputError(f"{quoted(rules)} is an env's ID. Give the env itself, from gym.make.")


def refuse_a_function_of_tuples(function: Function, rules: Rules, probabilities: bool) -> None:
    """On one-hot arrays, `obs[0] < 20` would be graded without complaint as always hitting."""
    one_hot, decisions = Observer(rules), solve(rules).decisions

    def different_answers(observer: Observer, asked: Numbers) -> int:
        policy = FunctionPolicy(function, observer, probabilities)
        visible = observer.at_the_start(asked)
        try:
            answers = policy(observer.observe(visible), observer.masks(visible))
            return len(np.unique(np.asarray(answers), axis=0))
        except Exception:  # it is the user's code that runs here
            return 0

    # One that fails on only some observations has a fault of its own, which grading will show.
    fails_at_once = not different_answers(one_hot, decisions[:1])
    is_blind = fails_at_once or different_answers(one_hot, decisions) == 1
    if is_blind and different_answers(ClassicObserver(rules), decisions) > 1:
        raise InputError(
            "This function reads Blackjack-v1's tuples, but would be given one-hot arrays. "
            'Add observation="classic", or give the env in place of the rules.'
        )
