"""Ways to play, as data."""

from bj_env.strategy.tables import Strategy

__all__ = ["Strategy"]
