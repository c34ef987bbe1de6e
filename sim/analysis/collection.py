"""Events, pick-ups and the value of information."""

from sim.analysis.timeline import Measures
from sim.trace.run import Run


def collection_measures(run: Run) -> Measures:
    return {}
