"""The ways that animals and UAVs truly went, as rows of (t_s, x, y) joined by straight lines."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.results.record import US_PER_S, Record

Path = NDArray[np.float64]


def animal_paths(run: Record) -> dict[int, Path]:
    """A row whose x and y are NaN stands where an animal was absent."""
    paths = {}
    for (animal,), legs in run.events("animal").partition_by("animal", as_dict=True).items():
        rows = legs.select(
            *("t_us", "x", "y", "until_us", "to_x", "to_y"),
            *(pl.col("until_us").alias("gone_us"), pl.lit(np.nan), pl.lit(np.nan).alias("y_gone")),
        )
        gap = (legs["t_us"].shift(-1) != legs["until_us"]).fill_null(True).to_numpy()
        kept = np.column_stack([np.ones_like(gap), gap, gap]).ravel()
        paths[animal] = rows.to_numpy().reshape(-1, 3)[kept] / (US_PER_S, 1, 1)
    return dict(sorted(paths.items()))


def until(path: Path, t_s: float) -> Path:
    """The part of a path that lies before a time."""
    before = path[path[:, 0] <= t_s]
    if len(before) in (0, len(path)):
        return before
    leg = path[len(before) - 1 : len(before) + 1]
    return np.vstack([before, [np.interp(t_s, leg[:, 0], column) for column in leg.T]])
