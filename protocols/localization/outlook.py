"""What a cooperating node makes of its paths to the nearest anchors."""

import math
from collections.abc import Sequence

import numpy as np

from protocols.localization import objective
from protocols.localization.hops import Path, columns
from protocols.localization.neighbourhood import Point
from protocols.localization.ranging import Floats
from protocols.localization.solvers import References

# Paths of few hops use links that shadowing made seem short.
PATH_STRETCH = 1.28
# About the σ of ln(distance) that a path of one hop leaves. Longer ones average out.
PATH_LOG_SIGMA = 0.35
# Nodes whose three nearest anchors lie within so many hops on average have the full weight.
NEAR_HOPS = 1.5
# Heights may stray by this share of a node's longest link, even where its anchors are all level.
RELIEF = 0.1


class Outlook:
    """`lengths_m` are in the node's first guess at the channel, and so may be off by any factor."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.hops, self.points, lengths_m = columns(sorted(paths))
        self.lengths_m = np.where(self.hops > 1, PATH_STRETCH, 1) * lengths_m
        self.nearest: Point = tuple(self.points[self.lengths_m.argmin()].tolist())
        centre, variances = self.points.mean(axis=0), self.points.var(axis=0)
        self.centre: Point = tuple(centre.tolist())
        self.spread_m = math.sqrt(variances.sum())
        plan = self.points[:, :2] - centre[:2]
        self._scatter = (plan.T @ plan).tolist()
        self.depth = max(float(self.hops[:3].mean()), 1.0)
        self._height_variance = float(variances[2])
        self.weight = float(min(NEAR_HOPS / self.depth, 1) ** 4)

    def scale_from_anchor(self) -> float | None:
        """For an anchor: the ln of the factor that brings its paths to their true lengths."""
        true_m = np.linalg.norm(self.points - self.points[0], axis=1)
        if not (apart := (true_m > 0) & (self.lengths_m > 0)).any():
            return None
        nepers = np.log(true_m[apart] / self.lengths_m[apart])
        return float(np.average(nepers, weights=self.hops[apart]))

    def scale_from_within(self) -> float:
        """Likewise for another node, roughly, if it lies among its anchors."""
        return math.log(self.spread_m / math.sqrt(np.mean(self.lengths_m**2)))

    def leverage(self, point: Point, variance: float) -> float:
        """How much an error of each anchor, of this variance, is magnified at a point.

        It is small among the anchors, and large across a line of them or far outside.
        """
        (xx, xy), (_, yy) = self._scatter
        xx, yy, dx, dy = (
            xx + variance,
            yy + variance,
            point[0] - self.centre[0],
            point[1] - self.centre[1],
        )
        return float(
            (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / max(xx * yy - xy * xy, 1e-30)
        )

    def heights(self, z: float, reach_m: float) -> tuple[tuple[float, float], float]:
        """A prior on the height relative to `z`, and the variance that a mirror image adds.

        Among anchors that are nearly level, a node could as well be below them as above.
        """
        variance = max(self._height_variance, (RELIEF * reach_m) ** 2)
        middle_m = self.centre[2] - z
        mirrored = 2 * middle_m**2 * (1 - self._height_variance / variance) ** 2
        return (middle_m, math.sqrt(variance)), mirrored


def path_terms(
    points: Floats, ranges_m: Floats, hops: Floats, origin: Point, dimensions: int
) -> objective.Array:
    rise_m = points[:, 2] - origin[2] if dimensions == 2 else 0.0
    references = References(points, ranges_m, rise_m=rise_m)
    return references.terms(np.array(origin), hops / PATH_LOG_SIGMA**2)
