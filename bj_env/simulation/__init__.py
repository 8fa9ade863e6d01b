"""Bulk runs, and the answers that follow from them."""

from bj_env.simulation.logs import LogWriter
from bj_env.simulation.ramps import FittedRamp, best_ramp
from bj_env.simulation.result import CountRow, Figures, Result
from bj_env.simulation.risk import Trips, bankroll_for_risk, risk_of_ruin, simulate_trips
from bj_env.simulation.runner import simulate
from bj_env.simulation.sweeps import SweepRow, sweep

__all__ = [
    "CountRow",
    "Figures",
    "FittedRamp",
    "LogWriter",
    "Result",
    "SweepRow",
    "Trips",
    "bankroll_for_risk",
    "best_ramp",
    "risk_of_ruin",
    "simulate",
    "simulate_trips",
    "sweep",
]
