"""Grades a policy."""

from bj_env.evaluation.bankroll import BankrollEvaluation
from bj_env.evaluation.episodes import Episodes
from bj_env.evaluation.exact import Evaluation, evaluate
from bj_env.evaluation.protocol import Seeds, evaluate_seeds
from bj_env.evaluation.shoes import evaluate_shoe

__all__ = [
    "BankrollEvaluation",
    "Episodes",
    "Evaluation",
    "Seeds",
    "evaluate",
    "evaluate_seeds",
    "evaluate_shoe",
]
