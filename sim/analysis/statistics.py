"""Means over seeds, with 95% Student-t intervals. An undefined value is left out, and counted."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95

Floats = NDArray[np.float64]
BySeed = Mapping[int, float | None]


class Interval(NamedTuple):
    """The mean of `n` defined values. One value has no limits, and none has no mean."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


def intervals(samples: Floats) -> tuple[Floats, Floats, Floats, NDArray[np.int64]]:
    """Mean, low, high and n for each column of runs × values, with NaN for undefined."""
    n = np.count_nonzero(~np.isnan(samples), axis=0)
    # Measured from the least value, equal values give exactly their own mean and no width.
    least = np.fmin.reduce(samples, axis=0, initial=np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = least + np.nansum(samples - least, axis=0) / n
        variance = np.nansum((samples - mean) ** 2, axis=0) / (n - 1)
        half = _quantile(n - 1) * np.sqrt(variance / n)
    return mean, mean - half, mean + half, n


def interval(values: Iterable[float | None]) -> Interval:
    mean, low, high, n = intervals(np.array([*values], dtype=float).reshape(-1, 1))
    return Interval(_defined(mean[0]), _defined(low[0]), _defined(high[0]), int(n[0]))


def are_paired(a: BySeed, b: BySeed) -> bool:
    return len(a.keys() & b.keys()) >= min(2, len(a), len(b))


def difference(a: BySeed, b: BySeed) -> Interval:
    """a − b: seed by seed where they share seeds, and otherwise by Welch's interval."""
    if are_paired(a, b):
        pairs = [(value, b.get(seed)) for seed, value in a.items()]
        return interval(x - y for x, y in pairs if x is not None and y is not None)
    xs, ys = (np.array([v for v in side.values() if v is not None]) for side in (a, b))
    n = min(len(xs), len(ys))
    if n < 2:
        return Interval(float(xs.mean() - ys.mean()) if n else None, None, None, n)
    sizes = np.array([len(xs), len(ys)])
    parts = np.array([xs.var(ddof=1), ys.var(ddof=1)]) / sizes
    mean, half = float(xs.mean() - ys.mean()), 0.0
    if parts.any():
        freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
        half = float(_quantile(freedom) * np.sqrt(parts.sum()))
    return Interval(mean, mean - half, mean + half, n)


def _quantile(freedom: NDArray[np.int64] | float) -> Floats:
    return np.asarray(stdtrit(freedom, (1 + CONFIDENCE) / 2))


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
