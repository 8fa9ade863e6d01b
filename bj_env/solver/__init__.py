"""Exact values. This package shares no game logic with the kernel, so each checks the other."""

from bj_env.solver.advice import dealer_probabilities, insurance_value, move_values
from bj_env.solver.solution import (
    Difference,
    Solution,
    basic_chart,
    effects_of_removal,
    rule_effects,
    solve,
)

__all__ = [
    "Difference",
    "Solution",
    "basic_chart",
    "dealer_probabilities",
    "effects_of_removal",
    "insurance_value",
    "move_values",
    "rule_effects",
    "solve",
]
