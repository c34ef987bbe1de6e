"""Values over time, and the common ways to make them from events."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from motefield.results.record import US_PER_S, Record

STEPS = 200
BY_ROUND = "_by_round"  # a timeline whose name ends thus has rounds in place of seconds


class Timeline(NamedTuple):
    """Values at rising times, with NaN where the value is undefined."""

    t_s: ArrayLike
    values: ArrayLike


Measures = Mapping[str, Timeline | int | float | str | None]


def grid_s(end_s: float) -> NDArray[np.float64]:
    return np.linspace(0, end_s, STEPS + 1)


def step_of(run: Record, column: str = "t_us") -> pl.Expr:
    """The first point of the run's grid that is after the time in `column`, or else the last.

    Were an event counted at its own instant, periodic packets could all seem to be pending.
    """
    return (pl.col(column) * STEPS // max(run.end_us, 1) + 1).clip(upper_bound=STEPS).alias("step")


def per_step(totals: pl.DataFrame, column: str) -> NDArray[np.float64]:
    """Sums a column of a table that has `step` into an array over the grid."""
    weights = totals[column].fill_null(0).cast(pl.Float64).to_numpy()
    return np.bincount(totals["step"].to_numpy(), weights, STEPS + 1).astype(float)


def ratio(above: ArrayLike, below: ArrayLike) -> NDArray[np.float64]:
    """A quotient that is NaN, and so undefined, where the divisor is 0."""
    divisor = np.asarray(below, dtype=float)
    return np.asarray(np.divide(above, np.where(divisor == 0, np.nan, divisor)))


def seconds(time_us: object) -> float | None:
    return time_us / US_PER_S if isinstance(time_us, int | float) else None
