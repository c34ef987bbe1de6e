"""Public names: studies."""

from motefield.studies.comparing import compare, plot
from motefield.studies.reproducing import reproduce
from motefield.studies.rerunning import DigestError, rerun
from motefield.studies.sweeping import SweepError, sweep
from sim.analysis.comparison import Comparison
from sim.analysis.statistics import interval
from sim.sweep.reading import Sweep

__all__ = [
    "Comparison",
    "DigestError",
    "Sweep",
    "SweepError",
    "compare",
    "interval",
    "plot",
    "reproduce",
    "rerun",
    "sweep",
]
