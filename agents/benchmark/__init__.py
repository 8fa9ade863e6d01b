"""Gives players the same cards, and ranks them."""

from agents.benchmark.leaderboard import Leaderboard, Standing
from agents.benchmark.run import benchmark

__all__ = ["Leaderboard", "Standing", "benchmark"]
