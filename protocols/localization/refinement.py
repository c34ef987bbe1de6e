"""One node's step in cooperative localization: the terms of its misfit, and their minimum."""

import math

import numpy as np

from protocols.localization import objective, operations
from protocols.localization.neighbourhood import (
    ANCHOR,
    FAINTEST,
    HEARD,
    SENT,
    SIGMA,
    Line,
    Point,
    X,
    link,
    spared_share,
    squared_distance,
)
from protocols.localization.objective import (
    CEILING,
    COST,
    LIFT,
    NEAREST_M,
    RANGE,
    WEIGHT,
    Array,
    f32,
)
from protocols.localization.swarms import gwo, search
from sim.kernels import kernel

# σ of shadowing and of fading in dB, the share of deaf pairs, and σ of any range noise in metres.
Spreads = tuple[float, float, float, float]
# The mean and σ of the height, which are 0 if it is known, and σ of the node's gain in nepers.
Priors = tuple[float, float, float]

WOLVES, ITERATIONS = 32, 12
# At first, non-anchors and silence count for this share of their due.
FIRST_TRUST, FIRST_SILENCE_TRUST = 0.22, 0.5
# −ln Φ(−t) ≈ ½ × HINGE_WEIGHT × max(t + HINGE_SIGMAS, 0)², to 0.1 for t up to 2.
HINGE_WEIGHT, HINGE_SIGMAS = 0.6, 1.6
# In nepers beyond the range. Farther pairs say little, and are too many for both ends to keep.
FARTHEST_HINGE = 0.5
# The share of a neighbour's variance that blurs its range. The rest is error that we share.
BLUR = 0.6
# The share of neighbours' variance that they have in common, and which no averaging removes.
SHARED_ERROR = 0.33
# The mean is taken over so many points, spread this much wider than the misfit's curvature says.
SAMPLES, SAMPLE_WIDTH = 64, 1.6

_DRAWS = np.random.default_rng(0).standard_normal((3, SAMPLES // 2))
_HALF = np.linalg.solve(np.linalg.cholesky(_DRAWS @ _DRAWS.T / _DRAWS.shape[1]), _DRAWS)
# Standard normal points whose mean and covariance are exact.
_NORMAL = np.hstack([_HALF, -_HALF])


@kernel()
def evidence(
    table: Array, here: Point, dimensions: int, line: Line, spreads: Spreads, progress: float
) -> tuple[Array, float, float]:
    """A term for each node that is heard or silent, in coordinates centred on `here`.

    Also the longest range that was heard, and the variance that the terms leave out, since they
    share it. As `progress` goes from 0 to 1, trust in other nodes' estimates grows.
    """
    (edge_m, db_per_neper), (shadowing_db, fading_db, deaf, noise_m) = line, spreads
    terms, spared = (
        np.empty((len(table), objective.TERM_COLUMNS), np.float32),
        spared_share(table, fading_db),
    )
    trust, silence_trust = FIRST_TRUST ** (1 - progress), FIRST_SILENCE_TRUST ** (1 - progress)
    count, reach_m, pull, pulled_variance = 0, 0.0, 0.0, 0.0
    for row in range(len(table)):
        blur = BLUR * table[row, SIGMA] ** 2 * 2 / dimensions
        if table[row, HEARD] >= FAINTEST:
            margin_db, variance_db = link(table, row, fading_db, spared)
            variance_db += shadowing_db**2
            weight, ceiling = 1.0 if table[row, ANCHOR] else trust, objective.UNBOUNDED
            blur += noise_m**2
        elif table[row, SENT] >= 2:
            # The more beacons were missed, the deeper under the edge the link must lie.
            variance_db = shadowing_db**2 + fading_db**2 / 4
            margin_db = -fading_db * math.log(max(table[row, SENT] * spared, 1)) / 2
            margin_db -= min(HINGE_SIGMAS * math.sqrt(variance_db), FARTHEST_HINGE * db_per_neper)
            weight, ceiling = HINGE_WEIGHT * silence_trust, 0.0
            # Silence counts as far as distance explains it better than a wall or a gap in a log.
            apart = squared_distance(table, row, here) + 2 * table[row, SIGMA] ** 2 + NEAREST_M**2
            over_db = db_per_neper * (math.log(edge_m) - math.log(apart) / 2)
            faint = (1 - deaf) * math.erfc(over_db / math.sqrt(2 * variance_db)) / 2
            weight *= faint / (faint + max(deaf, 1e-4))
        else:
            continue
        range_m = max(edge_m * math.exp(-margin_db / db_per_neper), NEAREST_M)
        weight /= variance_db / db_per_neper**2 + blur / (range_m**2 + blur)
        for axis in range(3):
            terms[count, axis] = table[row, X + axis] - here[axis]
        rise_m = terms[count, objective.Z] if dimensions == 2 else 0
        terms[count, LIFT] = rise_m**2 + NEAREST_M**2
        terms[count, RANGE], terms[count, WEIGHT], terms[count, CEILING] = range_m, weight, ceiling
        count += 1
        if ceiling:
            reach_m = max(reach_m, range_m)
            pull += weight / (range_m**2 + blur)
            pulled_variance += weight / (range_m**2 + blur) * table[row, SIGMA] ** 2
    return terms[:count], reach_m, SHARED_ERROR * pulled_variance / pull if pull else 0.0


@kernel(fastmath=True)
def _misfit(problem: tuple[Array, Priors], pack: Array) -> None:
    """The weighted squares of ln(distance / range), less what a weak antenna would explain.

    A node that hears everyone too faintly would otherwise flee from them all.
    """
    terms, (middle_m, spread_m, gain_sigma) = problem
    xs, ys, zs, costs = pack[objective.X], pack[objective.Y], pack[COST - 1], pack[COST]
    is_solid, sums = len(pack) > 3, np.zeros((2, len(costs)), np.float32)
    pulls, weights = sums[0], sums[1]
    for i in range(len(costs)):
        costs[i] = ((zs[i] - f32(middle_m)) / f32(spread_m)) ** 2 if is_solid else 0
    for row in range(len(terms)):
        x, y, z, lift = (
            terms[row, objective.X],
            terms[row, objective.Y],
            terms[row, objective.Z],
            terms[row, LIFT],
        )
        scale, weight, ceiling = (
            f32(1) / terms[row, RANGE] ** 2,
            terms[row, WEIGHT],
            terms[row, CEILING],
        )
        for i in range(len(costs)):
            squared = (xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y) + lift
            if is_solid:
                squared += (zs[i] - z) * (zs[i] - z)
            residual = min(f32(0.5) * objective.fast_log(squared * scale), ceiling)
            costs[i] += weight * residual * residual
            pulls[i] += weight * residual
            weights[i] += weight * f32(residual < ceiling)
    variance = f32(gain_sigma**2)
    for i in range(len(costs)):
        costs[i] -= min(pulls[i], f32(0)) ** 2 * variance / (weights[i] * variance + f32(1))


@kernel()
def likeliest(terms: Array, priors: Priors, width_m: float, iterations: int, key: int) -> Array:
    """The grey wolves' best point within `width_m` of the centre, where one of them starts."""
    halves = np.empty(3 if priors[1] else 2, np.float32)
    for axis in range(len(halves)):
        halves[axis] = min(width_m, abs(priors[0]) + 3 * priors[1]) if axis == 2 else width_m
    return search(gwo, _misfit, (terms, priors), halves, WOLVES, iterations, key, True)[0]


@kernel(fastmath=True)
def moments_near(
    terms: Array, priors: Priors, best: Array, reach_m: float, leash: float
) -> tuple[Point, float]:
    """The likelihood-weighted mean, within `leash` σ of `best`, and the variance about it."""
    dimensions = len(best)
    root = _curvature_root(terms, priors, best, reach_m)
    pack, offsets = np.empty((dimensions + 1, SAMPLES), np.float32), np.zeros((3, SAMPLES))
    for axis in range(dimensions - 1, -1, -1):
        for i in range(SAMPLES):
            offset = SAMPLE_WIDTH * _NORMAL[axis, i]
            for later in range(axis + 1, dimensions):
                offset -= root[later, axis] * offsets[later, i]
            offsets[axis, i] = offset / root[axis, axis]
            pack[axis, i] = best[axis] + offsets[axis, i]
    _misfit((terms, priors), pack)
    least = pack[COST, 0]
    for i in range(SAMPLES):
        least = min(least, pack[COST, i])
    total = x = y = z = squares = unweighted = 0.0
    for i in range(SAMPLES):
        rarity = _NORMAL[0, i] ** 2 + _NORMAL[1, i] ** 2 + (dimensions - 2) * _NORMAL[2, i] ** 2
        weight = math.exp((rarity + least - pack[COST, i]) / 2)
        square = offsets[0, i] ** 2 + offsets[1, i] ** 2 + offsets[2, i] ** 2
        x, y, z = x + weight * offsets[0, i], y + weight * offsets[1, i], z + weight * offsets[2, i]
        total, squares, unweighted = total + weight, squares + weight * square, unweighted + square
    x, y, z = x / total, y / total, z / total
    # If one point took all the weight, the others' spacing would be all that is known.
    variance = max(squares / total - x * x - y * y - z * z, 0.08 * unweighted / SAMPLES)
    kept = min(leash * math.sqrt(variance / (x * x + y * y + z * z + 1e-12)), 1)
    x, y, z = kept * x, kept * y, kept * z
    return (best[0] + x, best[1] + y, best[2] + z if dimensions == 3 else 0.0), variance


@kernel(fastmath=True)
def _curvature_root(terms: Array, priors: Priors, point: Array, reach_m: float) -> Array:
    """The Cholesky factor of the Fisher information at a point, which the reach bounds below."""
    dimensions, root = len(point), np.zeros((3, 3))
    for row in range(len(terms)):
        squared = float(terms[row, LIFT])
        for axis in range(dimensions):
            squared += (point[axis] - terms[row, axis]) ** 2
        if terms[row, CEILING] or squared < terms[row, RANGE] ** 2:
            # A node that has landed on another knows no more than its range says.
            weight = terms[row, WEIGHT] / squared / max(squared, terms[row, RANGE] ** 2 / 16)
            for i in range(dimensions):
                for j in range(i + 1):
                    root[i, j] += weight * (point[i] - terms[row, i]) * (point[j] - terms[row, j])
    for i in range(dimensions):
        least = 1 / reach_m**2 + (1 / priors[1] ** 2 if i == 2 else 0)
        for j in range(i + 1):
            for k in range(j):
                root[i, j] -= root[i, k] * root[j, k]
            root[i, j] = (
                math.sqrt(max(root[i, j], 0) + least) if i == j else root[i, j] / root[j, j]
            )
    return root


def solving_operations(dimensions: int, terms: int, iterations: int) -> int:
    """Of `evidence`, `likeliest` and `moments_near`."""
    hunt = operations.swarm(operations.WOLF, dimensions, terms, WOLVES, iterations)
    return terms * operations.TERM + hunt + operations.spread(dimensions, terms, SAMPLES)
