"""Rounds for the Monte Carlo learners to learn from."""

import numpy as np

from bj_env.drivers.accumulators import SHOE_COLUMNS, Totals
from bj_env.drivers.monte_carlo import MOST_DECISIONS, TRAJECTORY_STEP, gather
from bj_env.kernel.state import new_tables, seed_table
from bj_env.rules import Rules
from bj_env.rules.decisions import STATES
from bj_env.simulation.tally import Tally
from bj_env.strategy.arrays import VALUE_SLOTS, Strategy

_ROUNDS_PER_CALL = 1_000_000  # Ctrl-C is noticed between calls
_FIRST_SHOE = 2**56  # training uses shoes that no simulation reaches, whatever its seed


def gather_experience(
    rules: Rules, strategy: Strategy, seed: int, rounds: range, exploring: float, features: int
) -> tuple[Totals, Totals]:
    """The sums for each slot, and the totals by count. `monte_carlo.gather` explains them."""
    tables = new_tables(rules)
    every = rules.new_cards_every
    seed_table(tables, 0, seed, (_FIRST_SHOE // every + rounds.start) * every)
    slots = len(strategy.moves) // STATES * VALUE_SLOTS
    sums = np.zeros((slots + 1, features, features + 1))
    by_count = Tally(strategy.counts).by_count
    scratch = np.zeros(SHOE_COLUMNS), by_count, np.zeros(MOST_DECISIONS, TRAJECTORY_STEP)
    strategy = strategy.checked()
    for start in rounds[::_ROUNDS_PER_CALL]:
        count = min(rounds.stop - start, _ROUNDS_PER_CALL)
        gather(tables, strategy, count, exploring, sums, *scratch)
    return sums, by_count
