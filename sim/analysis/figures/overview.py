"""overview.png: the field, and the run's timelines."""

from matplotlib.figure import Figure

from sim.analysis.figures.style import PAGE_INCHES, styled
from sim.trace.run import Run


@styled()
def overview(run: Run) -> Figure:
    figure = Figure(figsize=(PAGE_INCHES, 4))
    figure.subplots().scatter(run.nodes["x"], run.nodes["y"], s=4)
    return figure
