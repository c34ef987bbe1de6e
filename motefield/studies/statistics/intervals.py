"""Means over seeds, with 95% Student-t intervals. An undefined value is left out, and counted."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95
FEWEST_PAIRS = 4  # that can show a correlation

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
    """The mean of some values, with its 95% Student-t interval."""
    mean, low, high, n = intervals(np.array([*values], dtype=float).reshape(-1, 1))
    return Interval(_defined(mean[0]), _defined(low[0]), _defined(high[0]), int(n[0]))


def are_paired(a: BySeed, b: BySeed) -> bool:
    return given(a).keys() == given(b).keys()


def difference(a: BySeed, b: BySeed) -> Interval:
    """The mean of a less that of b, with every defined value counted.

    With the same seeds it is the paired interval, and with no common seed Welch's. Between those
    it allows for the covariance on the common seeds (Derrick, Toher and White 2017).
    """
    first, second = given(a), given(b)
    if are_paired(a, b):
        return interval(value - second[seed] for seed, value in first.items())
    xs, ys = (np.array([*side.values()]) for side in (first, second))
    n = min(len(xs), len(ys))
    if n < 2:
        return Interval(float(xs.mean() - ys.mean()) if n else None, None, None, n)
    sizes = np.array([len(xs), len(ys)])
    parts = np.array([xs.var(ddof=1), ys.var(ddof=1)]) / sizes
    mean = float(xs.mean() - ys.mean())
    if not parts.any():
        return Interval(mean, mean, mean, n)
    variance, freedom = parts.sum(), parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    pairs = np.array([(value, second[seed]) for seed, value in first.items() if seed in second])
    if (common := len(pairs)) >= FEWEST_PAIRS and np.ptp(pairs, axis=0).all():
        correlation = np.corrcoef(pairs.T)[0, 1]
        variance -= 2 * correlation * common * np.sqrt(parts.prod() / sizes.prod())
        freedom += (common - 1 - freedom) * 2 * common / sizes.sum()
    half = float(_quantile(freedom) * np.sqrt(max(variance, 0)))
    return Interval(mean, mean - half, mean + half, n)


def given(values: BySeed) -> dict[int, float]:
    return {seed: value for seed, value in values.items() if value is not None}


def _quantile(freedom: NDArray[np.int64] | float) -> Floats:
    return np.asarray(stdtrit(freedom, (1 + CONFIDENCE) / 2))


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
