"""Counting systems, as data."""

from bj_env.counting.files import SYSTEMS, load_system
from bj_env.counting.system import CountingSystem, Index, parse_ramp

__all__ = ["SYSTEMS", "CountingSystem", "Index", "load_system", "parse_ramp"]
