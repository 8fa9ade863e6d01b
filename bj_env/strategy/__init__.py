"""Ways to play, as data."""

from bj_env.strategy.arrays import Strategy

__all__ = ["Strategy"]
