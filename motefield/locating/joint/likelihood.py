"""Kernels for what `joint` expects of a pair of nodes, and how well a reading agrees.

The mean strength between nodes i and j, at distance d and bearing θ, is

    level + slope · ln d + storey · |z_i − z_j| + g_i + g_j + a_i(θ) + a_j(θ + π) − |c_i − c_j|

z is a node's height; g is its gain; a is its antenna pattern, as two harmonics; c is its
compartment, so that nodes behind one wall lose power to all others but not among themselves.

A reading is that mean plus Student-t shadowing. Whether a pair is heard follows a selection
model (Heckman 1979): it must be measured at all, and a blend of its reading and its mean must
pass a soft edge. That spans receivers' thresholds, cuts by distance, and links lost at random.
"""

import math
from typing import Any

import numpy as np

from sim.kernels import kernel

Array = Any
Record = Any

# The columns of a node's state, in dB from GAIN on. A last row has level, slope and storey.
X, Y, HEIGHT, GAIN, COS, SIN, COS2, SIN2, COMPARTMENT = range(9)
COLUMNS = 9

HEARD, AT_FLOOR, SILENT = range(3)
# `ends` counts the anchors among the two.
PAIR = np.dtype([("i", "i4"), ("j", "i4"), ("kind", "i2"), ("ends", "i2"), ("dbm", "f4")])
# `nearest` is added to each distance in quadrature, `floor` is the strongest reading that counts
# as AT_FLOOR, and `measured` is the share of pairs that were tried, for each value of `ends`.
CHANNEL = np.dtype(
    [
        *[(name, "f8") for name in ("level", "slope", "storey", "nearest", "floor")],
        *[(name, "f8") for name in ("shadowing", "edge", "softness", "blend")],
        ("measured", "f8", 3),
    ]
)

TAIL_DEGREES = 8.0
LOGISTIC = 1.7  # the logistic curve at 1.7 z is within 0.01 of the normal distribution at z


@kernel(inline="always")
def expected(
    state: Array, channel: Record, i: int, j: int
) -> tuple[float, float, float, float, float, float, float]:
    """The mean; ln d; the unit vector to j; the mean's slopes in j's x, y and compartment."""
    dx, dy = state[j, X] - state[i, X], state[j, Y] - state[i, Y]
    dz = state[j, HEIGHT] - state[i, HEIGHT]
    squared = dx * dx + dy * dy + dz * dz + channel.nearest**2
    log_d, inverse = math.log(squared) / 2, 1 / math.sqrt(squared)
    ux, uy = dx * inverse, dy * inverse
    cos, sin = state[i, COS] - state[j, COS], state[i, SIN] - state[j, SIN]
    cos2, sin2 = state[i, COS2] + state[j, COS2], state[i, SIN2] + state[j, SIN2]
    apart = state[j, COMPARTMENT] - state[i, COMPARTMENT]
    wall = math.sqrt(apart * apart + 1)  # |apart|, rounded at 0
    mean = channel.level + channel.slope * log_d + state[i, GAIN] + state[j, GAIN] + 1 - wall
    mean += channel.storey * abs(dz)
    mean += cos * ux + sin * uy + cos2 * (ux * ux - uy * uy) + 2 * sin2 * ux * uy
    by_ux, by_uy = cos + 2 * (cos2 * ux + sin2 * uy), sin + 2 * (sin2 * ux - cos2 * uy)
    radial = channel.slope - by_ux * ux - by_uy * uy
    by_x, by_y = (by_ux + radial * ux) * inverse, (by_uy + radial * uy) * inverse
    return mean, log_d, ux, uy, by_x, by_y, -apart / wall


@kernel(inline="always")
def _chance(z: float) -> float:
    return 1 / (1 + math.exp(-min(max(z, -40.0), 40.0)))


@kernel(inline="always")
def agreement(pair: Record, mean: float, channel: Record) -> tuple[float, float, float]:
    """The pair's log-likelihood, its slope in the mean, and the information about the mean."""
    sigma, measured = channel.shadowing, channel.measured[pair.ends]
    if pair.kind == HEARD:
        z = (pair.dbm - mean) / sigma
        spread = 1 + z * z / TAIL_DEGREES
        steep = LOGISTIC / channel.softness
        passed = _chance(steep * (mean + channel.blend * sigma * z - channel.edge))
        steep *= 1 - channel.blend
        return (
            math.log(measured * passed / sigma) - (TAIL_DEGREES + 1) / 2 * math.log(spread),
            (1 + 1 / TAIL_DEGREES) * z / (spread * sigma) + steep * (1 - passed),
            1 / sigma**2 + steep**2 * passed * (1 - passed),
        )
    steep = LOGISTIC / math.sqrt(channel.softness**2 + (channel.blend * sigma) ** 2)
    passed = _chance(steep * (mean - channel.edge))
    information = steep**2 * passed * (1 - passed)
    if pair.kind == SILENT:
        silent = 1 - measured * passed
        slope = -measured * steep * passed * (1 - passed) / silent
        return math.log(silent), slope, measured * information
    weak = _chance(LOGISTIC * (channel.floor - mean) / sigma)
    return (
        math.log(measured * passed * weak),
        steep * (1 - passed) - LOGISTIC / sigma * (1 - weak),
        information + (LOGISTIC / sigma) ** 2 * weak * (1 - weak),
    )


@kernel()
def means(state: Array, channels: Array, pairs: Array, out: Array) -> None:
    for row in range(len(pairs)):
        out[row] = expected(state, channels[0], pairs[row].i, pairs[row].j)[0]


@kernel()
def log_likelihood(channels: Array, pairs: Array, means_dbm: Array) -> float:
    total = 0.0
    for row in range(len(pairs)):
        total += agreement(pairs[row], means_dbm[row], channels[0])[0]
    return total


@kernel()
def add_forces(
    state: Array, channels: Array, pairs: Array, weight: float, force: Array, information: Array
) -> None:
    """Adds the log-likelihood's gradient and curvature, in arrays shaped like `state`."""
    channel, last = channels[0], len(state) - 1
    for row in range(len(pairs)):
        pair = pairs[row]
        mean, log_d, ux, uy, by_x, by_y, by_wall = expected(state, channel, pair.i, pair.j)
        _, pull, known = agreement(pair, mean, channel)
        pull, known = pull * weight, known * weight
        for node, sign in (pair.j, 1.0), (pair.i, -1.0):
            force[node, X] += sign * pull * by_x
            force[node, Y] += sign * pull * by_y
            force[node, GAIN] += pull
            force[node, COS] -= sign * pull * ux
            force[node, SIN] -= sign * pull * uy
            force[node, COS2] += pull * (ux * ux - uy * uy)
            force[node, SIN2] += pull * 2 * ux * uy
            force[node, COMPARTMENT] += sign * pull * by_wall
            information[node, X] += known * (by_x * by_x + by_y * by_y) / 2
            information[node, GAIN] += known
        rise = abs(state[pair.j, HEIGHT] - state[pair.i, HEIGHT])
        for column, factor in enumerate((1.0, log_d, rise)):
            force[last, column] += pull * factor
            information[last, column] += known * factor * factor
