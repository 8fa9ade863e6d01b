"""The exact value of a policy over the Round env's observations."""

import inspect
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.actions import MOVES, action_number
from bj_env.charts import Chart
from bj_env.envs.observations import HAND_FEATURES, OBSERVATIONS, ONE_HOT
from bj_env.errors import InputError
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import FALLBACK, MASKS, SITUATIONS, Moves, made_legal
from bj_env.solver.solution import Difference, solve
from bj_env.table.agent import strategy_of
from bj_env.text.values import parse_choice

__all__ = ["Evaluation", "evaluate"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Exact values per round from a fresh shoe, in bets."""

    rules: Rules
    ev: float
    regret: float  # the optimal EV less `ev`
    illegal_choices: int  # situations in which the env's fallback stood in for the policy
    moves: Moves = field(repr=False)

    @cached_property
    def differences(self) -> list[Difference]:
        """Every cell that is not played as basic strategy plays it, costliest first."""
        return solve(self.rules).differences(self.moves)

    @property
    def mistakes(self) -> list[Difference]:
        """The differences that cost something."""
        return [difference for difference in self.differences if difference.cost > 1e-12]

    @property
    def chart(self) -> Chart:
        return solve(self.rules).chart_of(self.moves)


def evaluate(
    policy: Any, rules: RulesLike = "six-deck", *, observation: str | None = None
) -> Evaluation:
    """Grade a policy, which is asked once for each situation that the rules allow.

    `policy` is a function `(observation, mask) -> action`, anything with SB3's `predict`, a
    `Chart`, or an agent that is a table. `observation` is "one-hot" (the default) or "discrete";
    an SB3 model's is read from its observation space.
    """
    rules = load_rules(rules)
    solution = solve(rules)
    wanted = moves_of(policy, rules, observation)
    moves = made_legal(wanted)
    ev = solution.ev_of(moves)
    illegal = int((moves != wanted)[solution.decisions].sum())
    return Evaluation(rules, ev, solution.optimal_ev - ev, illegal, moves)


def moves_of(policy: Any, rules: Rules, observation: str | None = None) -> Moves:
    """What `policy` does in each situation, legal or not."""
    if isinstance(policy, Chart):
        return policy.moves(rules)
    strategy = strategy_of(policy)
    if strategy and strategy.is_fixed_table:
        return strategy.moves
    if not hasattr(policy, "predict") and not callable(policy):
        raise InputError(
            "evaluate needs a function (obs, mask) -> action, a model with predict, a Chart, or "
            "an agent that is a fixed table. Other agents get an estimate from `bj benchmark`."
        )
    asked = solve(rules).decisions
    observations = asked.copy() if _is_discrete(policy, observation) else ONE_HOT[asked]
    if hasattr(policy, "predict"):
        answers = list(predict(policy, observations, MASKS[asked]))
    else:
        answers = [policy(*question) for question in zip(observations, MASKS[asked], strict=True)]
    if len(answers) != len(asked):
        raise InputError("predict must return an action for each observation in a batch.")
    moves = FALLBACK.copy()
    moves[asked] = [action_number(answer, MOVES) for answer in answers]
    return moves


def predict(model: Any, observations: NDArray[Any], masks: NDArray[np.int8]) -> NDArray[Any]:
    """A batch of greedy actions from an SB3 model, masked and normalised as in its training."""
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normaliser is not None:
        observations = normaliser.normalize_obs(observations)
    elif _learnt_from_normalised(model):
        raise InputError(
            "This model learnt from normalised observations, and is loaded without its "
            "VecNormalize. In Python, load it with env=VecNormalize.load(...)."
        )
    takes_masks = "action_masks" in inspect.signature(model.predict).parameters
    masking = {"action_masks": masks.astype(bool)} if takes_masks else {}
    return np.ravel(model.predict(observations, deterministic=True, **masking)[0])


def _learnt_from_normalised(model: Any) -> bool:
    """SB3 saves the last batch that a model saw. The hand's own features are never negative."""
    last = getattr(model, "_last_obs", None)
    is_batch = isinstance(last, np.ndarray) and last.ndim == 2
    return is_batch and bool((np.asarray(last)[:, :HAND_FEATURES] < 0).any())


def _is_discrete(policy: Any, observation: str | None) -> bool:
    space = getattr(policy, "observation_space", None)
    if observation is not None or space is None:
        return parse_choice(observation or "one-hot", "observation", OBSERVATIONS) == "discrete"
    if space != spaces.Discrete(SITUATIONS) and space.shape != (HAND_FEATURES,):
        raise InputError(
            "This model's observations are not those of Blackjack/Round-v0, so it has no exact "
            "value. One of the Shoe or Bankroll env can be given to `bj simulate`."
        )
    return isinstance(space, spaces.Discrete)
