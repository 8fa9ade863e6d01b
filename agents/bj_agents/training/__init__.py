"""Learners. None of them sees the solver, a chart or a known count: the solver only grades."""

from bj_agents.training.run import Outcome, train

__all__ = ["Outcome", "train"]
