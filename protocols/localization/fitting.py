"""The line of RSSI against distance, from links of known length of which the weak went unheard."""

import math
from typing import Any

import numpy as np

LEAST_EXPONENT, MOST_EXPONENT = 1.0, 10.0
# A few links that were cut off fit almost any steep line, so there the exponent has a wide prior.
USUAL_EXPONENT, EXPONENT_SIGMA = 3.0, 1.5
# Readings were cut off if that makes them e to this power times as likely. Chance gives about 1.
CUT_OFF_EVIDENCE = 3.0


def fit_line(decibels: Any, rssi_dbm: Any, edge_dbm: float | None) -> tuple[float, float, float]:
    """The RSSI at 1 m, the exponent and σ. `decibels` is 10 log₁₀(distance); NaN is silence.

    With pairs under the edge the likelihood is censored (Tobin 1958), and without them truncated.
    """
    heard = np.isfinite(rssi_dbm)
    x, y = decibels[heard], rssi_dbm[heard]
    exponent = max(-float(np.polyfit(x, y, 1)[0]), LEAST_EXPONENT)
    at_1m = y + exponent * x
    plain = float(at_1m.mean()), exponent, float(at_1m.std(ddof=min(2, len(y) - 1)))
    if plain[2] < 1e-3:
        return plain

    from scipy.optimize import minimize
    from scipy.special import log_ndtr

    edge, middle = y.min() if edge_dbm is None else edge_dbm, x.mean()
    is_read = rssi_dbm >= edge

    def cost(line: Any) -> float:
        level, slope, log_sigma = line
        expected = level - slope * (decibels - middle)
        misses, margins = (np.array([rssi_dbm - expected, expected - edge])) / math.exp(log_sigma)
        total = (misses[is_read] ** 2 / 2 + log_sigma).sum() - log_ndtr(-margins[~is_read]).sum()
        if is_read.all():
            total += log_ndtr(margins).sum()
        return float(total + ((slope - USUAL_EXPONENT) / EXPONENT_SIGMA) ** 2 / 2)

    start = plain[0] - exponent * middle, min(exponent, MOST_EXPONENT), math.log(plain[2])
    bounds = (None, None), (LEAST_EXPONENT, MOST_EXPONENT), (start[2] - 3, start[2] + 3)
    found = minimize(cost, start, method="L-BFGS-B", bounds=bounds)
    if heard.all() and edge_dbm is None:
        uncut = len(y) * (0.5 + math.log(at_1m.std()))
        if uncut - found.fun < CUT_OFF_EVIDENCE:
            return plain
    level, exponent, log_sigma = found.x.tolist()
    return float(level + exponent * middle), exponent, math.exp(log_sigma)
