"""Gives players the same cards, and ranks them."""

from bj_agents.benchmark.leaderboard import Leaderboard, Standing
from bj_agents.benchmark.run import benchmark

__all__ = ["Leaderboard", "Standing", "benchmark"]
