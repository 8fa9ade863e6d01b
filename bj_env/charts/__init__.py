"""Strategy charts, as data."""

from bj_env.charts.chart import Chart
from bj_env.charts.reader import read_chart

__all__ = ["Chart", "read_chart"]
