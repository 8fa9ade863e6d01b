"""Throwaway play, which gets a command's compiling done early, and on two cores."""

import math
from contextlib import AbstractContextManager, nullcontext

from bj_env.drivers import stepwise
from bj_env.game.agent import round_steps
from bj_env.game.hand_values import view_values
from bj_env.game.luck import luck_of
from bj_env.game.strategy_agent import StrategyAgent
from bj_env.game.table import Table
from bj_env.jit.beside import compiled_beside
from bj_env.kernel.snapshot import snapshot_of_table
from bj_env.rules import Rules
from bj_env.rules.decisions import FALLBACK
from bj_env.solver.baselines import baselines_for
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy


def rehearse(rules: Rules) -> None:
    """Compile and solve all that a table needs, so that nobody waits at it."""
    with compiled_beside(_play_a_round, "the table"):
        snapshot_of_table()  # the other process needs it last, and then finds it compiled
        basic_moves(rules)
        baselines_for(rules)
        stepwise.round_luck()
    table = Table(rules, chips=math.inf, cards="T 6 6 T")
    table.bet(rules.min_bet)
    view_values(table.view())
    luck_of(_play_a_round(rules), 0)


def simulator_compiled_meanwhile(*, is_wanted: bool) -> AbstractContextManager[None]:
    """For a block that loads players, which on a first start compiles the solver."""
    return compiled_beside(_play_a_shoe, "the simulator") if is_wanted else nullcontext()


def _play_a_round(rules: Rules | None = None) -> Table:
    table = Table(rules or Rules(), chips=math.inf)
    list(round_steps(table, [StrategyAgent(Strategy(FALLBACK))]))
    return table


def _play_a_shoe() -> None:
    from bj_env.simulation.jobs import Job, play_chunk  # a table's start is quicker without it

    player = Strategy(FALLBACK).checked()
    # With company, since a lone flat bettor has a loop of its own. Raw play needs no solver.
    job = Job(rules=Rules(), player=player, seed=0, others=1, basic=FALLBACK, raw=True)
    play_chunk(job, first_shoe=0, shoe_count=1, most_rounds=1)
