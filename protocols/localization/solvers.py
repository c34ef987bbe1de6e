"""From ranges to a position: pure functions of arrays, for one node."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Literal, NamedTuple

import numpy as np

from protocols.localization import minimizing, objective, operations
from protocols.localization.minimizing import Function, Minimum, Objective
from protocols.localization.objective import NEAREST_M
from protocols.localization.optimizers import OPTIMIZERS
from protocols.localization.posterior import POINTS, moments
from protocols.localization.ranging import Constant, Floats
from protocols.localizer import Estimate
from sim.kernels import kernel
from sim.settings import InputError, PositiveCount, frozen, unknown
from sim.trace.events.kinds import Reason
from sim.trace.events.localization import AMBIGUOUS, NO_REFERENCES, TOO_FEW_REFERENCES

Area = tuple[float, float, float, float]

# In a plane. To find a height takes one more.
LEAST_REFERENCES = 3
# References whose spread across their best line is under this share of that along it are in line.
THINNEST = 0.02
# Likewise across their best plane: linear equations then say little of the distance from it.
FLATTEST = 0.25


class References(NamedTuple):
    """What one node knows of its references, a row for each.

    `points` has the columns x, y and z if the node's height is to be found. If that is known, it
    has x and y, and `rise_m` gives the references' heights above the node. `log_sigma` is the σ of
    ln(range), `sigma_m` the references' own RMS errors, and `weights` what a swarm gives each
    squared residual.
    """

    points: Floats
    ranges_m: Floats
    log_sigma: Floats | float = 0.3
    sigma_m: Floats | float = 0.0
    rise_m: Floats | float = 0.0
    weights: Floats | float = 1.0

    @property
    def dimensions(self) -> int:
        """How many coordinates are to be found: 2 or 3."""
        return int(self.points.shape[1])

    def terms(self, origin: Floats, weights: Floats | float) -> objective.Array:
        terms = np.zeros((len(self.points), objective.TERM_COLUMNS), np.float32)
        terms[:, : self.dimensions] = self.points - origin
        terms[:, objective.LIFT] = self.rise_m**2 + NEAREST_M**2
        terms[:, objective.RANGE] = np.maximum(self.ranges_m, NEAREST_M)
        terms[:, objective.WEIGHT] = weights
        terms[:, objective.CEILING] = objective.UNBOUNDED
        return terms


class Solved(NamedTuple):
    """An estimate, and the arithmetic operations that it took."""

    estimate: Estimate
    operations: int


def obstacle(points: Floats) -> Reason | None:
    """Why references at these points cannot fix a position, if they cannot.

    It takes one more than there are columns, and they must not lie on a line in plan view.
    """
    if not len(points):
        return NO_REFERENCES
    if len(points) <= points.shape[1]:
        return TOO_FEW_REFERENCES
    centred = points[:, :2] - points[:, :2].mean(axis=0)
    (xx, xy), (_, yy) = (centred.T @ centred).tolist()
    return AMBIGUOUS if xx * yy - xy * xy <= (THINNEST * (xx + yy)) ** 2 else None


class Solver(Constant):
    """Finds a position from distances to references. Subclass it, and give `position`."""

    def position(self, references: References, key: int) -> Floats:
        """The node's x and y, and z if the references have one. `key` names any random draws."""
        raise NotImplementedError

    def operations(self, references: References) -> int:
        """The arithmetic operations of `position`. By default, those of `LeastSquares()`."""
        return LeastSquares().operations(references)

    def estimate(self, references: References, key: int) -> Estimate:
        """The position, with its RMS distance from all the points that the ranges allow."""
        point = np.asarray(self.position(references, key), float)
        if point.shape == (2,) and references.dimensions == 3:
            raise InputError(
                f"The solver {type(self).__name__} gave only x and y, but the node's height is "
                "unknown too. Return a coordinate for each column of references.points."
            )
        if point.shape != (references.dimensions,) or not (abs(point) < 1e15).all():
            raise ValueError(f"the solver {type(self).__name__} gave {point} for a position")
        return with_spread(point, references)

    def solve(self, references: References, key: int) -> Solved:
        """The estimate, and the operations of both its position and its spread."""
        count = self.operations(references) + spread_operations(references)
        return Solved(self.estimate(references, key), count)


def with_spread(point: Floats, references: References) -> Estimate:
    """A point, with its RMS distance from all the points that the ranges allow."""
    blur = (references.sigma_m / np.maximum(references.ranges_m, NEAREST_M)) ** 2 / len(point)
    terms = references.terms(point, 1 / (references.log_sigma**2 + blur))
    offsets = references.points - point
    reach_m = (np.hypot.reduce(offsets, axis=1) + references.ranges_m).max()
    centre = mirror = (0.0, 0.0, 0.0)
    if len(point) == 3:
        # References often lie nearly in a plane, and the mirror image in it then fits as well.
        middle = offsets.mean(axis=0)
        normal, _ = _plane(offsets - middle)
        mirror = tuple((2 * (middle @ normal) * normal).tolist())
    dx, dy, dz, variance = moments(terms, len(point), centre, mirror, float(reach_m))
    # An error that all references share does not average out.
    inherited = float(np.mean(np.square(references.sigma_m)))
    x, y, *z = point.tolist()
    return Estimate(x, y, math.sqrt(variance + dx * dx + dy * dy + dz * dz + inherited), *z)


def spread_operations(references: References) -> int:
    """The arithmetic operations of `with_spread`."""
    count, dimensions = references.points.shape
    if dimensions == 2:
        return operations.spread(2, count, POINTS[2])
    return operations.plane(count) + operations.spread(3, count, 2 * POINTS[3])


def search_box(references: References, area: Area | None) -> tuple[Floats, Floats]:
    """The centre and half the sides of a box that holds the references' circles, or the area."""
    centre, halves = _surround(references.points, references.ranges_m)
    if area:
        west, south, east, north = area
        centre[:2] = (west + east) / 2, (south + north) / 2
        halves[:2] = (east - west) / 2, (north - south) / 2
    return centre, halves


@kernel()
def _surround(points: Floats, ranges_m: Floats) -> tuple[Floats, Floats]:
    centre, halves = np.empty(points.shape[1]), np.empty(points.shape[1])
    for axis in range(len(centre)):
        centre[axis] = halves[axis] = 0
        for row in range(len(points)):
            centre[axis] += points[row, axis] / len(points)
        for row in range(len(points)):
            halves[axis] = max(halves[axis], abs(points[row, axis] - centre[axis]) + ranges_m[row])
    return centre, halves


@frozen
class Swarm(Solver):
    """An optimizer of `swarms` on the sum of squared residuals, in metres or in dB.

    Residuals in dB make it maximum likelihood under log-normal shadowing. The search is centred on
    the references, because GWO's step is biased toward the origin. `area` (west, south, east,
    north) confines x and y instead.

    Args:
        optimizer: The name of the swarm, such as gwo or pso.
        residuals: The unit in which a position's misfit is measured.
        population: The number of wolves or particles.
        iterations: The steps of one search.
        area: Confines the search to this west, south, east and north.
        objective: Your own cost, in place of the residuals: a function of the candidate points,
            a row for each, and the `References`, which returns a cost for each row.
    """

    optimizer: str = "gwo"
    residuals: Literal["metres", "decibels"] = "metres"
    _: KW_ONLY
    population: PositiveCount = 100
    iterations: PositiveCount = 100
    area: Area | None = None
    objective: Callable[[Floats, References], Any] | None = None

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise unknown("optimizer", self.optimizer, OPTIMIZERS)

    def position(self, references: References, key: int) -> Floats:
        return self._search(references, key)[0]

    def minimum(self, references: References, key: int) -> Minimum:
        """The position, with the best cost after each iteration."""
        return minimizing.of_swarm(*self._search(references, key), self.population)

    def _search(self, references: References, key: int) -> tuple[Floats, Floats]:
        centre, halves = search_box(references, self.area)
        size = self.population, self.iterations
        if own := self.objective:
            best, costs = minimizing.under_swarm(
                self.optimizer, lambda at: own(centre + at, references), halves, *size, key, True
            )
        else:
            problem = references.terms(centre, references.weights), self.residuals == "decibels"
            search = OPTIMIZERS[self.optimizer].on_ranges
            best, costs = search(problem, halves.astype(np.float32), *size, key)
        return centre + best, costs

    def operations(self, references: References) -> int:
        count, dimensions = references.points.shape
        move = OPTIMIZERS[self.optimizer].operations
        return operations.swarm(move, dimensions, count, self.population, self.iterations)


@frozen
class Optimizer(Solver):
    """Your own optimizer, on the objective and the box that `Swarm` has.

    The box is centred on the origin, as it is for our swarms. Each evaluation is charged to the
    processor together with a wolf's move.

    Args:
        function: Takes an objective and bounds, and returns the best point or a result with an
            `x`. If it names `rng` or `seed`, it gets a generator or a number.
        residuals: The unit in which a position's misfit is measured.
        evaluations: Stops a search after so many, and takes its best point so far.
        area: Confines the search to this west, south, east and north.
    """

    function: Function
    residuals: Literal["metres", "decibels"] = "metres"
    _: KW_ONLY
    evaluations: PositiveCount | None = None
    area: Area | None = None

    def __post_init__(self) -> None:
        if not minimizing.is_optimizer(self.function):
            name = minimizing.name_of(self.function)
            raise InputError(f"The optimizer {name} must be a function of an objective and bounds.")

    def position(self, references: References, key: int) -> Floats:
        return self.minimum(references, key).point

    def minimum(self, references: References, key: int) -> Minimum:
        """The position, with the best cost after each evaluation."""
        centre, halves = search_box(references, self.area)
        costs = misfit(references, centre, self.residuals == "decibels")
        bounds = np.column_stack([-halves, halves])
        found = minimizing.under_function(
            self.function, lambda point: costs(point[None]), bounds, key, self.evaluations
        )
        return found._replace(point=centre + found.point)

    def solve(self, references: References, key: int) -> Solved:
        found = self.minimum(references, key)
        count = operations.foreign(references.dimensions, len(references.points), len(found.costs))
        return Solved(with_spread(found.point, references), count + spread_operations(references))


def misfit(references: References, origin: Floats, decibels: bool) -> Objective:
    """The swarms' objective in double precision, for rows of points measured from `origin`."""
    problem = references.terms(origin, references.weights), decibels

    def costs(points: Floats) -> Floats:
        pack = np.empty((references.dimensions + 1, len(points)))
        pack[: objective.COST] = points.T
        objective.evaluate(problem, pack)
        return np.asarray(pack[objective.COST])

    return costs


@frozen
class LeastSquares(Solver):
    """The circles' equations less the nearest reference's, which makes them linear.

    With `fused` (Wang et al. 2013) each reference takes that part in turn, and the solutions are
    averaged with weights ∝ 1 / range. In three dimensions, references that lie nearly in a plane
    leave the distance from it open, so that comes from the nearest one's range. Where both sides
    fit alike, the upper is taken.

    Args:
        fused: Averages the solutions with each reference as the one subtracted.
    """

    fused: bool = False

    def position(self, references: References, key: int) -> Floats:
        centre = references.points.mean(axis=0)
        points, ranges_m = references.points - centre, references.ranges_m
        sides = (points**2).sum(axis=1) - np.maximum(ranges_m**2 - references.rise_m**2, 0)
        pivots = np.arange(len(points)) if self.fused else np.array([ranges_m.argmin()])
        slopes = 2 * (points - points[pivots, None])
        solutions = np.linalg.pinv(slopes, rtol=1e-7) @ (sides - sides[pivots, None])[..., None]
        weights = 1 / np.maximum(ranges_m[pivots], NEAREST_M)
        point = weights @ solutions[..., 0] / weights.sum()
        if references.dimensions == 3:
            normal, thickness = _plane(points)
            if thickness < FLATTEST:
                away = point - points[ranges_m.argmin()]
                rise_m = away @ normal
                height_m = math.sqrt(max(ranges_m.min() ** 2 - (away @ away - rise_m**2), 0))
                point += (math.copysign(height_m, rise_m + NEAREST_M) - rise_m) * normal
        return np.asarray(centre + point)

    def operations(self, references: References) -> int:
        count, dimensions = references.points.shape
        linear = operations.least_squares(dimensions, count, count if self.fused else 1)
        return linear + (operations.plane(count) if dimensions == 3 else 0)


def _plane(centred: Floats) -> tuple[Floats, float]:
    """The upward normal of the best plane, and the spread across it over the widest along it."""
    variances, axes = np.linalg.eigh(centred.T @ centred)
    normal = axes[:, 0] * math.copysign(1, axes[2, 0])
    return normal, math.sqrt(max(variances[0], 0) / max(variances[2], NEAREST_M**2))
