"""The objective of localization: a weighted sum of squared range residuals.

A problem is a float32 table with a row for each reference, in coordinates centred on the search.
Candidates are the columns of a `pack`, whose rows are x, y, perhaps z, and cost.
"""

import math
from typing import Any

import numpy as np

from sim.kernels import kernel

Array = Any
# Kernels pass np.bool_, because numba compiles a callee anew for each literal.
Flag = bool | np.bool_
# The table of terms, and whether residuals are in decibels.
Problem = tuple[Array, Flag]
f32 = np.float32

# A term's columns. LIFT is added to the squared distance: a height, or the blur of an uncertain
# reference. A residual counts up to CEILING, so 0 makes a term say only "not nearer than RANGE".
# Z is read only for a pack that has heights.
X, Y, Z, LIFT, RANGE, WEIGHT, CEILING = range(7)
TERM_COLUMNS = 7
COST = -1
UNBOUNDED = 1e30
NEAREST_M = 1e-3

_ROOT_HALF_BITS = 0x3F3504F3


@kernel(fastmath=True, _nrt=False, forceinline=True)
def fast_log(value: Any) -> Any:
    """The natural logarithm of a positive float32 to 2e-6, in a form that compilers vectorize."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(bits - _ROOT_HALF_BITS) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    series = f32(2) + s * s * (f32(2 / 3) + s * s * f32(2 / 5))
    return f32(np.int32(exponent)) * f32(math.log(2)) + s * series


@kernel(fastmath=True, _nrt=False, forceinline=True)
def _log(value: Any) -> Any:
    """Exact for a float64, since a user's optimizer may take differences for a gradient."""
    return type(value)(math.log(value) if isinstance(value, np.float64) else fast_log(value))


@kernel(fastmath=True, _nrt=False)
def evaluate(problem: Problem, pack: Array) -> None:
    """Scores each candidate. Residuals are d − range, or in decibels ln(d / range)."""
    terms, decibels = problem
    xs, ys, zs, costs = pack[X], pack[Y], pack[COST - 1], pack[COST]
    solid = len(pack) > 3
    for i in range(len(costs)):
        costs[i] = 0
    for row in range(len(terms)):
        x, y, z, lift = terms[row, X], terms[row, Y], terms[row, Z], terms[row, LIFT]
        range_m, weight, ceiling = terms[row, RANGE], terms[row, WEIGHT], terms[row, CEILING]
        scale = f32(1) / (range_m * range_m)
        # The compiler makes a loop for each case of these two conditions.
        for i in range(len(costs)):
            dx, dy = xs[i] - x, ys[i] - y
            squared = dx * dx + dy * dy + lift
            if solid:
                squared += (zs[i] - z) * (zs[i] - z)
            if decibels:
                residual = min(f32(0.5) * _log(squared * scale), ceiling)
            else:
                residual = min(np.sqrt(squared) - range_m, ceiling)
            costs[i] += weight * residual * residual
