"""A cooperating node's arithmetic: its table, its position, and how far to trust that."""

import math

import numpy as np

from protocols.localization import neighbourhood, objective, operations
from protocols.localization.calibration import SHORT_START, Learner
from protocols.localization.neighbourhood import ANCHOR, FAINTEST, HEARD, MARGINS, Point, X, Z
from protocols.localization.objective import Array
from protocols.localization.outlook import Outlook, path_terms
from protocols.localization.refinement import (
    ITERATIONS,
    evidence,
    likeliest,
    moments_near,
    solving_operations,
)
from protocols.localization.solvers import obstacle
from sim.trace.events.kinds import Reason

NOWHERE = (math.nan, math.nan, math.nan)
# σ of the error that a node's paths to anchors have in common, in nepers.
PATHS_GAIN = 0.07
# Nodes' moves hide part of their gains, so each allows for this many times what the network finds.
GAIN_SHARE = 1.7
# The mean may lie so many σ from the wolves' best point. A first estimate may have a rival, such
# as a mirror image, and then does best to start between the two.
LEASH, FIRST_LEASH = 0.6, 3.0
# The anchors pin the map as if each were off by a node's variance, and far more loosely from
# beyond so many hops, where it has had no time to unbend.
FAR_HOPS = 2.7
# Past the overconfidence that chance gives, the reported variance grows by up to a further factor.
USUAL_OVERCONFIDENCE, OUTLIERS = 1.25, 1.7
# Where only anchors speak, a channel learned from n of them adds FEW_LINKS / n of variance.
FEW_LINKS = 3
# Anchors begin to check their σ in this round. Neighbours that listen to them have been drawn to
# them, so an honest σ then shows as this surprise.
CHECK_FROM, HONEST_SURPRISE = 11, 0.47


class Reckoning:
    """`here` and `sigma_m` are what the node tells its neighbours. `work` counts operations.

    Args:
        height_m: The node's height, if it knows that.
        is_mesh: Whether nodes without GPS speak too.
    """

    outlook: Outlook

    def __init__(
        self, learner: Learner, rows: int, height_m: float | None, noise_m: float, *, is_mesh: bool
    ) -> None:
        self.learner, self.here, self.sigma_m, self.work = learner, NOWHERE, 0.0, 0
        self._rows, self._count = np.zeros((rows, neighbourhood.TABLE_COLUMNS)), 0
        self._height_m, self._noise_m, self._is_mesh = height_m, noise_m, is_mesh
        self._dimensions = 3 if height_m is None else 2
        self._mirrored = self._usual_db = self._usual_log_range = 0.0

    @property
    def table(self) -> Array:
        return self._rows[: self._count]

    def enter(self, own_id: int, beacons: Array, rows: Array) -> None:
        self.learner.hear(beacons)
        own = own_id, self.here, self.learner.belief.line
        self._count = neighbourhood.absorb(self._rows, self._count, *own, beacons, rows)
        self.work += (len(beacons) + len(rows)) * operations.ENTRY

    def forget(self, kept: float, oldest: float) -> None:
        self._count = neighbourhood.forget(self._rows, self._count, kept, oldest)

    def obstacle(self) -> Reason | None:
        """Why neither its anchors nor its neighbours can give it a first position."""
        reason = obstacle(self.outlook.points[:, :2])
        return reason if reason and obstacle(self._heard()[:, X:Z]) else None

    def start(self, key: int, *, is_short: bool) -> None:
        """From the paths to anchors or, if those lie on a line, from the neighbours."""
        outlook, heard, belief = self.outlook, self._heard(), self.learner.belief
        margins_db = heard[:, MARGINS] / heard[:, HEARD]
        self._usual_db = float(margins_db.mean()) if len(heard) else 0.0
        self._usual_log_range = belief.log_range(self._usual_db)
        points, hops = outlook.points, outlook.hops
        nepers = self._usual_log_range - self.learner.guess.log_range(self._usual_db)
        ranges_m = outlook.lengths_m * math.exp(nepers + SHORT_START * is_short)
        if obstacle(points[:, :2]):
            points, hops = heard[:, X : Z + 1], 0.5 + heard[:, ANCHOR] / 2
            ranges_m = belief.line[0] * np.exp(-margins_db / belief.line[1])
        x, y, z = points.mean(axis=0).tolist()
        self.here = x, y, z if self._height_m is None else self._height_m
        terms = path_terms(points, ranges_m, hops, self.here, self._dimensions)
        width_m = float((abs(terms[:, :2]).max(axis=1) + terms[:, objective.RANGE]).max())
        search = width_m, 2 * ITERATIONS, key
        _, self.here, variance = self._solve(
            terms, float(ranges_m.min()), PATHS_GAIN, search, FIRST_LEASH
        )
        self.sigma_m = math.sqrt(variance)

    def improve(self, progress: float, key: int, lesson: int | None) -> None:
        """Solves again, and learns unless `lesson`, the round of learning, is None."""
        terms, reach_m, inherited = self._evidence(progress)
        if reach_m:
            best, self.here, variance = self._solve_near(terms, reach_m, key)
            # Where the anchors find the model too sure, nodes lean more on them and less on others.
            self.sigma_m = math.sqrt((variance + inherited) * max(self._overconfidence(), 1))
            if lesson is not None:
                self._learn(terms, best, lesson)

    def check(self, step: int, key: int, lesson: int | None) -> None:
        """An anchor's round. It solves only to see how wrong it would have been."""
        terms, reach_m, inherited = self._evidence(1.0)
        if reach_m and step >= CHECK_FROM:
            _, there, variance = self._solve_near(terms, reach_m, key)
            surprise = math.dist(there, self.here) ** 2 / (variance + inherited + self.sigma_m**2)
            # Where anchors are few, each must move the mean further.
            self.learner.learn_surprise(surprise, 2 - float(self._heard()[:, ANCHOR].mean()))
        if reach_m and lesson is not None:
            self._learn(terms, np.zeros(self._dimensions, np.float32), lesson)
            if not self._is_mesh:
                heard = self._heard()
                usual_db = float(heard[:, MARGINS].sum() / heard[:, HEARD].sum())
                self.learner.recall_guess(len(heard), usual_db)

    def follow_level(self) -> None:
        """Moves as the map would, about the nearest anchor, for the last change in the level.

        Beyond the anchors the change would otherwise creep outward a hop at a time.
        """
        before, self._usual_log_range = (
            self._usual_log_range,
            self.learner.belief.log_range(self._usual_db),
        )
        growth = min(max(self._usual_log_range - before, -0.05), 0.05)
        (x, y, z), (from_x, from_y, _) = self.here, self.outlook.nearest
        self.here = x + growth * (x - from_x), y + growth * (y - from_y), z

    def doubt_m(self, *, has_moved: bool) -> float:
        """The σ to report: with what is still unknown of the channel, and so of the map's scale."""
        learner, outlook = self.learner, self.outlook
        # A region errs as a whole, so a node is hardly surer than its neighbours.
        variance = max(self.sigma_m**2, neighbourhood.usual_variance(self.table))
        variance += self._mirrored
        if not has_moved:
            pinning = 1 + (outlook.depth / FAR_HOPS) ** 4
            variance *= 1 + pinning * outlook.leverage(self.here, variance)
            variance += learner.dissent * math.dist(self.here, outlook.centre) ** 2
        if not (self._is_mesh or learner.is_given):
            variance *= 1 + FEW_LINKS / len(outlook.hops)
        # A site that defies the model has outliers too, which a few anchors seldom show.
        return math.sqrt(
            variance * min(max(self._overconfidence() / USUAL_OVERCONFIDENCE, 1), OUTLIERS)
        )

    def _overconfidence(self) -> float:
        return self.learner.belief.surprise / (HONEST_SURPRISE if self._is_mesh else 1)

    def _heard(self) -> Array:
        return self.table[self.table[:, HEARD] >= FAINTEST]

    def _evidence(self, progress: float) -> tuple[Array, float, float]:
        belief = self.learner.belief
        spreads = belief.shadowing_db, belief.fading_db, belief.deaf, self._noise_m
        return evidence(self.table, self.here, self._dimensions, belief.line, spreads, progress)

    def _solve_near(self, terms: Array, reach_m: float, key: int) -> tuple[Array, Point, float]:
        belief = self.learner.belief
        search = max(reach_m, 3 * self.sigma_m), ITERATIONS, key
        return self._solve(
            terms, reach_m, GAIN_SHARE * belief.gain_db / belief.line[1], search, LEASH
        )

    def _solve(
        self,
        terms: Array,
        reach_m: float,
        gain: float,
        search: tuple[float, int, int],
        leash: float,
    ) -> tuple[Array, Point, float]:
        """The wolves' best offset from `here`, the mean position around it, and its variance."""
        (x, y, z), heights = self.here, (0.0, 0.0)
        if self._height_m is None:
            heights, self._mirrored = self.outlook.heights(z, reach_m)
        priors = (*heights, gain)
        best = likeliest(terms, priors, *search)
        (dx, dy, dz), variance = moments_near(terms, priors, best, search[0], leash)
        self.work += solving_operations(self._dimensions, len(terms), search[1])
        return best, (x + dx, y + dy, z + dz), variance

    def _learn(self, terms: Array, best: Array, step: int) -> None:
        if self._noise_m:
            return self.learner.relax(step)
        is_full = self._count == len(self._rows)
        self.learner.learn_level(terms, best, step, is_full=is_full)
        self.learner.learn_shape(self.table, self.here, step, is_full=is_full)
        self.work += self._count * operations.LESSON
