"""Strategy charts, as data."""

from bj_env.charts.chart import Chart
from bj_env.charts.reader import read_chart
from bj_env.charts.sources import named_paths

__all__ = ["Chart", "named_paths", "read_chart"]
