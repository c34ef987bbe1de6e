"""The mean and spread of the positions that a node's ranges allow."""

import math

import numpy as np

from protocols.localization.objective import COST, Array, X, Y, Z, evaluate, f32
from sim.kernels import kernel

Point = tuple[float, float, float]

# The points around each centre, by the number of dimensions.
POINTS = {2: 320, 3: 1024}
INNERMOST = 0.004
NEGLIGIBLE_COST = 24
# The real root of x³ = x + 1. Its inverse powers fill a square as the golden ratio does a line.
_PLASTIC = 1.324717957244746


def _spiral(dimensions: int) -> Array:
    """Rows of x, y, z and the radius, which grows geometrically up to 1.

    The spiral is fine near the centre, where the likelihood peaks, yet reaches far. Each point
    stands for a room ∝ its radius to the power of the dimensions.
    """
    turns, radii = np.arange(POINTS[dimensions]), np.geomspace(INNERMOST, 1, POINTS[dimensions])
    if dimensions == 2:
        angles = turns * math.pi * (3 - math.sqrt(5))
        directions = [np.cos(angles), np.sin(angles), 0 * angles]
    else:
        angles, ups = turns * 2 * math.pi / _PLASTIC, 2 * ((turns / _PLASTIC**2 + 0.5) % 1) - 1
        level = np.sqrt(1 - ups**2)
        directions = [level * np.cos(angles), level * np.sin(angles), ups]
    return np.array([*(radii * directions), radii], np.float32)


_DISC, _BALL = _spiral(2), _spiral(3)


@kernel(fastmath=True)
def moments(
    terms: Array, dimensions: int, centre: Point, mirror: Point, reach_m: float
) -> tuple[float, float, float, float]:
    """The likelihood-weighted mean x, y and z around `centre`, and the mean squared distance from
    that mean. In two dimensions z is left as it is.

    It looks as closely around `mirror`, a second peak, unless that is the centre too. The terms'
    weights are inverse variances of ln(range).
    """
    spiral = _DISC if dimensions == 2 else _BALL
    each = spiral.shape[1]
    gap = (
        (mirror[X] - centre[X]) / reach_m,
        (mirror[Y] - centre[Y]) / reach_m,
        (mirror[Z] - centre[Z]) / reach_m,
    )
    spirals = 2 if gap[X] or gap[Y] or gap[Z] else 1
    pack = np.empty((dimensions + 1, spirals * each), np.float32)
    for side in range(spirals):
        for axis in range(dimensions):
            middle = f32(mirror[axis] if side else centre[axis])
            places, offsets = pack[axis, side * each :], spiral[axis]
            for i in range(each):
                places[i] = middle + f32(reach_m) * offsets[i]
    evaluate((terms, np.bool_(True)), pack)
    costs = pack[COST]
    least = costs[0]
    for i in range(len(costs)):
        least = min(least, costs[i])
    total = sum_x = sum_y = sum_z = sum_squares = sum_radii = 0.0
    for i in range(len(costs)):
        if costs[i] - least < NEGLIGIBLE_COST:
            mirrored = i >= each
            turn = i - each * mirrored
            x, y, z, radius = spiral[X, turn], spiral[Y, turn], spiral[Z, turn], spiral[3, turn]
            x, y, z = x + mirrored * gap[X], y + mirrored * gap[Y], z + mirrored * gap[Z]
            square = x * x + y * y + z * z
            room = radius * radius * (radius if dimensions == 3 else 1)
            if spirals == 2:
                # Where both spirals have points, each stands for less room.
                other = (x - gap[X]) ** 2 + (y - gap[Y]) ** 2 + (z - gap[Z]) ** 2
                other = square if mirrored else other
                if INNERMOST**2 < other < 1:
                    others = other * (math.sqrt(other) if dimensions == 3 else 1)
                    room *= others / (room + others)
            weight = room * math.exp(f32(0.5) * (least - costs[i]))
            total += weight
            sum_x += weight * x
            sum_y += weight * y
            sum_z += weight * z
            sum_squares += weight * square
            sum_radii += weight * radius * radius
    dx, dy, dz = sum_x / total, sum_y / total, sum_z / total
    # The points lie about a third of their radius apart, which bounds how sharp the answer is.
    variance = max(sum_squares / total - dx * dx - dy * dy - dz * dz, 0.03 * sum_radii / total)
    mean = centre[X] + reach_m * dx, centre[Y] + reach_m * dy, centre[Z] + reach_m * dz
    return mean[X], mean[Y], mean[Z], reach_m**2 * variance
