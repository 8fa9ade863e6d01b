"""What a counter's own play is worth, against his plan. docs/counting.md has the method."""

from bj_agents.pricing.price import Price, price_play

__all__ = ["Price", "price_play"]
