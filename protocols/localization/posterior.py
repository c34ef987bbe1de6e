"""The mean and spread of the positions that a node's ranges allow."""

import math

import numpy as np

from protocols.localization.objective import COST, Array, X, Y, evaluate
from sim.kernels import kernel

POINTS = 320
INNERMOST = 0.004
NEGLIGIBLE_COST = 24

# A sunflower spiral whose radius grows geometrically: fine near the centre, where the likelihood
# peaks, yet wide enough to meet a mirror image. Each point stands for an area ∝ radius².
_RADII = np.geomspace(INNERMOST, 1, POINTS)
_ANGLES = np.arange(POINTS) * math.pi * (3 - math.sqrt(5))
_SPIRAL = np.array([_RADII * np.cos(_ANGLES), _RADII * np.sin(_ANGLES), _RADII**2], np.float32)


@kernel(fastmath=True)
def moments(terms: Array, x: float, y: float, reach_m: float) -> tuple[float, float, float]:
    """The likelihood-weighted mean around (x, y), and the mean squared distance from that mean.

    The terms' weights are inverse variances of ln(range).
    """
    pack = np.empty((3, POINTS), np.float32)
    for axis, centre in enumerate((np.float32(x), np.float32(y))):
        for i in range(POINTS):
            pack[axis, i] = centre + np.float32(reach_m) * _SPIRAL[axis, i]
    evaluate(terms, np.bool_(True), pack)
    least = pack[COST, 0]
    for i in range(POINTS):
        least = min(least, pack[COST, i])
    total = sum_x = sum_y = sum_squares = 0.0
    for i in range(POINTS):
        if pack[COST, i] - least < NEGLIGIBLE_COST:
            weight = _SPIRAL[2, i] * math.exp(np.float32(0.5) * (least - pack[COST, i]))
            total += weight
            sum_x += weight * _SPIRAL[X, i]
            sum_y += weight * _SPIRAL[Y, i]
            sum_squares += weight * _SPIRAL[2, i]
    dx, dy = sum_x / total, sum_y / total
    # The points lie about a third of their radius apart, which bounds how sharp the answer is.
    variance = max(sum_squares / total - dx * dx - dy * dy, 0.03 * sum_squares / total)
    return x + reach_m * dx, y + reach_m * dy, reach_m**2 * variance
