"""Offline RL: logged episodes, and the exact answers to hold an estimator to."""

from bj_env.offline.collecting import Dataset, collect
from bj_env.offline.scoring import Score
from bj_env.offline.tasks import Task, task
from bj_env.offline.truths import Truth, truth

__all__ = ["Dataset", "Score", "Task", "Truth", "collect", "task", "truth"]
