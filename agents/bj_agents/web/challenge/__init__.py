"""Challenges: guests play the same deals, with no coach, and are ranked among the agents."""

from bj_agents.web.challenge.desk import Challenges

__all__ = ["Challenges"]
