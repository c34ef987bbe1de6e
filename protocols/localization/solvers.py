"""From ranges to a position: pure functions of arrays, for one node."""

import math
from dataclasses import KW_ONLY
from typing import Literal, NamedTuple

import numpy as np

from protocols.localization import objective
from protocols.localization.objective import NEAREST_M
from protocols.localization.posterior import moments
from protocols.localization.ranging import Constant, Floats
from protocols.localization.swarms import OPTIMIZERS, surround
from protocols.localizer import Estimate
from sim.settings import PositiveCount, frozen, unknown
from sim.trace.events.kinds import Reason
from sim.trace.events.localization import AMBIGUOUS, NO_REFERENCES, TOO_FEW_REFERENCES

Area = tuple[float, float, float, float]

LEAST_REFERENCES = 3
# References whose spread across their best line is under this share of that along it are in line.
THINNEST = 0.02


class References(NamedTuple):
    """What one node knows of its references, a row for each.

    `log_sigma` is the σ of ln(range), `sigma_m` the references' own RMS errors, `rise_m` their
    heights above the node, and `weights` what a swarm gives each squared residual.
    """

    points: Floats
    ranges_m: Floats
    log_sigma: Floats | float = 0.3
    sigma_m: Floats | float = 0.0
    rise_m: Floats | float = 0.0
    weights: Floats | float = 1.0

    def terms(self, origin: Floats, weights: Floats | float) -> objective.Array:
        terms = np.empty((len(self.points), objective.TERM_COLUMNS), np.float32)
        terms[:, :2] = self.points - origin
        terms[:, objective.LIFT] = self.rise_m**2 + NEAREST_M**2
        terms[:, objective.RANGE] = np.maximum(self.ranges_m, NEAREST_M)
        terms[:, objective.WEIGHT] = weights
        terms[:, objective.CEILING] = objective.UNBOUNDED
        return terms


def obstacle(points: Floats) -> Reason | None:
    """Why references at these points cannot fix a position, if they cannot."""
    if len(points) < LEAST_REFERENCES:
        return TOO_FEW_REFERENCES if len(points) else NO_REFERENCES
    centred = points - points.mean(axis=0)
    (xx, xy), (_, yy) = (centred.T @ centred).tolist()
    return AMBIGUOUS if xx * yy - xy * xy <= (THINNEST * (xx + yy)) ** 2 else None


class Solver(Constant):
    """Finds a position from distances to references. Subclass it, and give `position`."""

    def position(self, references: References, key: int) -> Floats:
        """The node's x and y. `key` names any random draws."""
        raise NotImplementedError

    def estimate(self, references: References, key: int) -> Estimate:
        """The position, with its RMS distance from all the points that the ranges allow."""
        point = np.asarray(self.position(references, key), float)
        if point.shape != (2,) or not (abs(point) < 1e15).all():
            raise ValueError(f"the solver {type(self).__name__} gave {point} for a position")
        blur = (references.sigma_m / np.maximum(references.ranges_m, NEAREST_M)) ** 2 / 2
        terms = references.terms(point, 1 / (references.log_sigma**2 + blur))
        reach_m = (np.hypot(terms[:, 0], terms[:, 1]) + references.ranges_m).max()
        dx, dy, variance = moments(terms, 0.0, 0.0, float(reach_m))
        # An error that all references share does not average out.
        inherited = float(np.mean(np.square(references.sigma_m)))
        x, y = point.tolist()
        return Estimate(x, y, math.sqrt(variance + dx * dx + dy * dy + inherited))


@frozen
class Swarm(Solver):
    """An optimizer of `swarms` on the mean squared residual, in metres or in dB.

    Residuals in dB make it maximum likelihood under log-normal shadowing. The search is centred on
    the references, because GWO's step is biased toward the origin. `area` (west, south, east,
    north) confines it instead.

    Args:
        optimizer: The name of the swarm, such as gwo or pso.
        residuals: The unit in which a position's misfit is measured.
        population: The number of wolves or particles.
        iterations: The steps of one search.
        area: Confines the search to this west, south, east and north.
    """

    optimizer: str = "gwo"
    residuals: Literal["metres", "decibels"] = "metres"
    _: KW_ONLY
    population: PositiveCount = 100
    iterations: PositiveCount = 100
    area: Area | None = None

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise unknown("optimizer", self.optimizer, OPTIMIZERS)

    def position(self, references: References, key: int) -> Floats:
        if self.area:
            west, south, east, north = self.area
            x, y = (west + east) / 2, (south + north) / 2
            width, height = east - x, north - y
        else:
            x, width = surround(references.points, references.ranges_m, 0)
            y, height = surround(references.points, references.ranges_m, 1)
        terms = references.terms(np.array((x, y)), references.weights)
        search = (width, height, self.population, self.iterations)
        dx, dy = OPTIMIZERS[self.optimizer](terms, self.residuals == "decibels", search, key)
        return np.array((x + dx, y + dy))


@frozen
class LeastSquares(Solver):
    """The circles' equations less the nearest reference's, which makes them linear.

    With `fused` (Wang et al. 2013) each reference takes that part in turn, and the solutions are
    averaged with weights ∝ 1 / range.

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
        solutions = np.linalg.pinv(slopes) @ (sides - sides[pivots, None])[..., None]
        weights = 1 / np.maximum(ranges_m[pivots], NEAREST_M)
        return np.asarray(centre + weights @ solutions[..., 0] / weights.sum())
