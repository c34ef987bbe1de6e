"""The map that `locate` draws."""

import math

import numpy as np
import polars as pl
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from motefield.results.figures import style

MOST_LABELS = 60


@style.styled()
def located_map(nodes: pl.DataFrame, true_xy: NDArray[np.float64], title: str) -> Figure:
    """`nodes` has id, x, y, sigma_m and status. `true_xy` is NaN where the truth is not known."""
    xy, status = nodes.select("x", "y").to_numpy(), nodes["status"].to_numpy()
    placed = ~np.isnan(xy[:, 0])
    width_m, height_m = np.ptp(xy[placed], axis=0) + 1 if placed.any() else (1, 1)
    shape = min(max(height_m / width_m, 0.4), 1.1)
    figure = style.StyledFigure(figsize=(style.PAGE_INCHES, style.PAGE_INCHES * shape + 0.6))
    axes = figure.subplots()
    size = min(5, 50 / math.sqrt(len(nodes)))
    found = placed & (status != "anchor")
    across_m = 2 * nodes["sigma_m"].to_numpy()[found]
    circles = EllipseCollection(
        across_m, across_m, 0, units="xy", offsets=xy[found], offset_transform=axes.transData
    )
    circles.set(facecolor=style.SKY, edgecolor="none", alpha=0.12)
    axes.add_collection(circles)
    if (scored := found & ~np.isnan(true_xy[:, 0])).any():
        misses = list(np.stack([xy, true_xy], axis=1)[scored])
        axes.add_collection(LineCollection(misses, color=style.GREY, linewidth=0.5))
        axes.plot(
            *true_xy[scored].T, "+", color=style.GREY, ms=size, mew=0.6, label="true position"
        )
    for name, marker, colour, label in (
        ("localized", "o", style.BLUE, "localized, in a circle of radius σ"),
        ("ambiguous", "D", style.ORANGE, "ambiguous"),
        ("anchor", "^", style.BLACK, "anchor"),
    ):
        if (status == name).any():
            axes.plot(*xy[status == name].T, marker, color=colour, ms=size, mew=0, label=label)
    if len(nodes) <= MOST_LABELS:
        for name, x, y in nodes.filter(placed).select("id", "x", "y").iter_rows():
            axes.annotate(name[:20], (x, y), (3, 3), textcoords="offset points", fontsize=5.5)
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.ticklabel_format(style="plain", useOffset=False)
    if placed.any():
        figure.legend(loc="outside lower center", ncols=4, markerscale=5 / size)
    return figure
