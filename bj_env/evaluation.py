"""The exact value of a policy over the Round env's observations."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bj_env.arrays import read_only
from bj_env.charts import Chart
from bj_env.decisions import entries_for
from bj_env.errors import InputError
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import Moves, made_legal
from bj_env.solver.solution import Difference, solve
from bj_env.table.agent import Agent, counts_cards
from bj_env.table.players import Player, as_agent
from bj_env.table.policies import PolicyAgent
from bj_env.table.strategy_agent import strategy_of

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
    policy: Player, rules: RulesLike = "six-deck", *, observation: str | None = None
) -> Evaluation:
    """Grade a policy, which is asked once for each decision that the rules allow.

    `policy` is anything that `as_agent` takes, if it plays by the Round env's observation alone.
    `observation` is "one-hot" (the default) or "discrete"; a model's is read from its space.
    """
    rules = load_rules(rules)
    solution = solve(rules)
    wanted = _table_of(as_agent(policy, rules, observation=observation), rules)
    moves = read_only(made_legal(wanted))
    ev = solution.ev_of(moves)
    asked = np.unique(entries_for(solution.every_decision, len(moves)))
    illegal = int((moves != wanted)[asked].sum())
    return Evaluation(rules, ev, solution.optimal_ev - ev, illegal, moves)


def _table_of(agent: Agent, rules: Rules) -> Moves:
    strategy = strategy_of(agent)
    if strategy is not None and strategy.is_fixed_table:
        return strategy.moves
    if isinstance(agent, PolicyAgent) and not counts_cards(agent):
        return agent.table_of_moves(solve(rules).every_decision)
    raise InputError(
        "Only a fixed table has an exact value: a function of the Round env's observation, a "
        "model of that env, or a chart. A player that counts, bets or looks at the view gets an "
        "estimate from `bj benchmark`."
    )
