"""Grades a policy."""

from bj_env.evaluation.exact import Evaluation, evaluate
from bj_env.evaluation.shoes import evaluate_shoe

__all__ = ["Evaluation", "evaluate", "evaluate_shoe"]
