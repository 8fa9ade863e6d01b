"""Grades a policy."""

from bj_env.evaluation.exact import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
