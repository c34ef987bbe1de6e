"""Localization error, over non-anchors, always beside the share localized."""

from sim.analysis.timeline import Measures
from sim.trace.run import Run


def localization_measures(run: Run) -> Measures:
    return {}
