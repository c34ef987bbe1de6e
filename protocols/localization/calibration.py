"""How the network learns its channel: nodes average their beliefs, and each corrects the average.

No node sees enough links to fit a path loss. But if each takes a small step up the likelihood of
its own links in every round, and starts the next from its neighbours' mean, they all tend to the
fit of all links (diffusion adaptation, Sayed 2014). The constants were tuned on seeds 101 to 199.
"""

import math
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import numpy as np

from protocols.localization.fitting import LEAST_EXPONENT, MOST_EXPONENT
from protocols.localization.lessons import deaf_step, fading_step, shape_steps, strain
from protocols.localization.neighbourhood import CALIBRATION, MARGIN, Line, Point
from protocols.localization.objective import Array
from protocols.localization.ranging import DB_PER_NEPER, LEAST_SIGMA_DB, PathLoss
from sim.kernels import kernel
from sim.wire import Fixed, Ratio8, Real8, Real16

Decibels8 = Annotated[float, Fixed(8, 1 / 8)]

# The share of a full Newton step that a node takes. The level needs more than a full one, because
# the positions give way to it, and its steps cool by a factor in each of the first rounds.
LEVEL_STEP, COOLING, EXPONENT_STEP, SPREAD_STEP, GAIN_STEP = 1.3, 0.92, 0.4, 0.35, 0.4
COOLING_ROUNDS = 20
# These wait for the round in which positions are good enough to judge them by.
EXPONENT_FROM, GAIN_FROM = 5, 3
# Ranges that are too long fold a map, and the folds stay. Ranges that are too short only pull it
# taut. So they start short by SHORT_START nepers, and the level aims for links that are stretched
# by TENSION, which falls to none over TENSE_ROUNDS.
SHORT_START, TENSION, TENSE_ROUNDS = 0.1, 0.15, 5
# Noisy links reach past what a table holds. Nodes at the border have room for pairs that inner
# nodes have dropped, and are pushed outward by them alone. So where tables are full, some tension
# stays for each unit by which the variance of ln(range) is over the harmless.
SWELLING, HARMLESS_VARIANCE = 0.3, 0.07
# The variance of ln(range) that neighbours' errors add to shadowing's, in the middle rounds.
USUAL_BLUR = 0.08
# Where only anchors speak, their few links would give a wild line. In each round, an anchor then
# returns to its guess by this share, divided by its links: if it was told nothing, and if not.
USUAL_PULL, GIVEN_PULL = 0.5, 2.0
# The share of the noise in a node's mean residual that its own move does not absorb.
UNABSORBED = 0.7


class Calibration(NamedTuple):
    """What a node believes of the channel, and the weight of that in its neighbours' means.

    `margin_db` is the strength of a link of 1 m over the edge of the range, as it gives the map its
    true scale. The misfit treats silence only roughly, so the readings lie `offset_db` above that.
    `gain_db` is the σ of nodes' own gains, and `deaf` the share of pairs that are silent however
    near they are. `surprise` is the ratio of the anchors' squared errors to the expected
    ones, when they locate themselves as if they had no GPS.
    """

    weight: Real8
    margin_db: Annotated[float, Fixed(16, 1 / 64, signed=True)]
    exponent: Real16
    shadowing_db: Decibels8
    fading_db: Decibels8
    offset_db: Annotated[float, Fixed(8, 1 / 8, signed=True)]
    deaf: Ratio8
    gain_db: Decibels8
    surprise: Real8

    @property
    def line(self) -> Line:
        db_per_neper = DB_PER_NEPER * self.exponent
        return math.exp(min(self.margin_db / db_per_neper, 30)), db_per_neper

    def log_range(self, margin_db: float) -> float:
        """ln of the metres at which a link has this margin."""
        return (self.margin_db - margin_db) / (DB_PER_NEPER * self.exponent)

    def scaled(self, nepers: float) -> "Calibration":
        """With all ranges longer by this much."""
        return self._replace(margin_db=self.margin_db + nepers * DB_PER_NEPER * self.exponent)

    def blended(self, weight: float, totals: Iterable[float]) -> "Calibration":
        """Its mean with other beliefs, given their weight and their weighted sums."""
        own, share = self.weight, 1 / (weight + self.weight)
        pairs = zip(totals, self[1:], strict=True)
        return Calibration(own, *[(total + own * mine) * share for total, mine in pairs])

    def path_loss(self, edge_dbm: float) -> PathLoss:
        spreads = self.shadowing_db, self.fading_db
        return PathLoss(
            edge_dbm + self.margin_db + self.offset_db, self.exponent, *spreads, edge_dbm
        )


# Where a node starts that was told nothing. Its ranges are in units of the unknown radio range.
USUAL = Calibration(0.0, 0.0, 3.0, 4.0, 2.0, 0.0, 0.02, 1.0, 0.5)
FIELDS = len(USUAL)


class Learner:
    """One node's `belief`, which has no weight until the node has a scale for its ranges."""

    def __init__(self, given: PathLoss | None, edge_dbm: float) -> None:
        self.guess, self.is_given = USUAL, given is not None
        if given:
            line = given.mean_at_1m_dbm - edge_dbm, float(given.exponent)
            self.guess = Calibration(0.0, *line, given.sigma_db, float(given.fading_db), *USUAL[5:])
        self.belief = self.guess
        # The variance of ln(range) between the neighbours' beliefs and its own.
        self.dissent = 0.0
        # Whether its own links have had a say in the exponent and the spread.
        self.has_learned = False
        self._sums = np.zeros(FIELDS + 1)

    def hear(self, beacons: Array) -> None:
        _pool(self._sums, beacons, self.belief.line)

    def agree(self, own_weight: float) -> None:
        """Takes the mean of its own belief and those that it has heard since the last time."""
        belief, (weight, *totals, dissent) = self.belief, self._sums.tolist()
        if weight:
            self._sums.fill(0)
            self.dissent = dissent / weight if belief.weight else 0.0
            belief = belief.blended(weight, totals)
        if weight or belief.weight:
            self.belief = Calibration(own_weight, *belief[1:])

    def begin(self, nepers: float, own_weight: float) -> None:
        """Takes its guess, with ranges longer by so much, as a first belief."""
        self.belief = self.guess.scaled(nepers)._replace(weight=own_weight)

    def learn_level(self, terms: Array, best: Array, step: int, *, is_full: bool) -> None:
        """From the links' strain at the node's likeliest point. Its own gain shows there too."""
        weight, margin_db, exponent, shadowing_db, fading_db, offset_db, deaf, gain_db, surprise = (
            self.belief
        )
        db_per_neper = DB_PER_NEPER * exponent
        log_variance = (shadowing_db / db_per_neper) ** 2
        tension = TENSION * max(1 - step / TENSE_ROUNDS, 0)
        tension += is_full * SWELLING * max(log_variance - HARMLESS_VARIANCE, 0)
        force, stiffness, heard = strain(terms, best, tension)
        # A node counts in the mean as often as it has neighbours, so its step is divided by them.
        # On very exact links that would overshoot, so it is at most twice Newton's.
        nepers = force * min((log_variance + USUAL_BLUR) / (heard + 2), 2 / stiffness)
        # Far from anchors, where the weight is low, map and level could grow together unnoticed.
        nepers *= LEVEL_STEP * COOLING ** min(step, COOLING_ROUNDS) * math.sqrt(weight)
        margin_db += db_per_neper * min(max(nepers, -0.5), 0.5)
        if step >= GAIN_FROM:
            shown = (min((force / stiffness) ** 2, 0.25) - UNABSORBED / stiffness) * db_per_neper**2
            share = GAIN_STEP * heard / (heard + 5)
            gain_db = math.sqrt(max(gain_db**2 + share * (shown - gain_db**2), 0))
        spreads = shadowing_db, fading_db, offset_db, deaf, gain_db
        self.belief = Calibration(weight, margin_db, exponent, *spreads, surprise)

    def learn_shape(self, table: Array, here: Point, step: int, *, is_full: bool) -> None:
        """The exponent and the spreads, from the node's estimate and its neighbours'."""
        belief = self.belief
        weight, margin_db, exponent, shadowing_db, fading_db, offset_db, deaf, *rest = belief
        line, spreads = belief.line, (shadowing_db, fading_db, deaf)
        if step >= EXPONENT_FROM:
            level, slope, variance, pivot = shape_steps(
                table, here, line, offset_db, spreads, is_full
            )
            factor = 1 + min(max(EXPONENT_STEP * slope / line[1], -0.15), 0.15)
            change = min(max(exponent * factor, LEAST_EXPONENT), MOST_EXPONENT) - exponent
            # The line turns about the node's usual link.
            margin_db, exponent = margin_db + DB_PER_NEPER * change * pivot, exponent + change
            shadowing_db = math.sqrt(
                max(shadowing_db**2 + SPREAD_STEP * variance, LEAST_SIGMA_DB**2)
            )
            offset_db += SPREAD_STEP * level
            self.has_learned = step >= 2 * EXPONENT_FROM
        fading_db = math.sqrt(fading_db**2 + fading_step(table, fading_db) / 2)
        deaf += deaf_step(table, here, line, shadowing_db, deaf)
        spreads = shadowing_db, fading_db, offset_db
        self.belief = Calibration(weight, margin_db, exponent, *spreads, deaf, *rest)

    def relax(self, step: int) -> None:
        """For nodes that measure distances, and so have nothing to learn: only the tension."""
        held = self.guess.scaled(-(SHORT_START + TENSION) * max(1 - step / TENSE_ROUNDS / 2, 0))
        self.belief = self.belief._replace(margin_db=held.margin_db, gain_db=0.0)

    def recall_guess(self, links: int, usual_db: float) -> None:
        """Draws the line toward the guess. Told nothing, it keeps its links of the usual margin."""
        belief, guess = self.belief, self.guess
        if not self.is_given:
            guess = guess.scaled(belief.log_range(usual_db) - guess.log_range(usual_db))
        weight = belief.weight * (GIVEN_PULL if self.is_given else USUAL_PULL) / links
        aim = guess._replace(fading_db=belief.fading_db, surprise=belief.surprise)
        self.belief = belief.blended(weight, [weight * value for value in aim[1:]])

    def learn_surprise(self, surprise: float, step: float) -> None:
        expected = self.belief.surprise
        surprise = expected + step * (min(surprise, 6 * max(expected, USUAL.surprise)) - expected)
        self.belief = self.belief._replace(surprise=max(surprise, 0))


@kernel(_nrt=False)
def _pool(sums: Array, beacons: Array, line: Line) -> None:
    """Adds the beacons' weights to `sums`, then their weighted beliefs, then their dissent."""
    for beacon in range(len(beacons)):
        weight = beacons[beacon, CALIBRATION]
        sums[0] += weight
        for field in range(1, FIELDS):
            sums[field] += weight * beacons[beacon, CALIBRATION + field]
        margin_db, exponent = beacons[beacon, CALIBRATION + 1], beacons[beacon, CALIBRATION + 2]
        theirs = (margin_db - beacons[beacon, MARGIN]) / (DB_PER_NEPER * exponent)
        ours = math.log(line[0]) - beacons[beacon, MARGIN] / line[1]
        sums[FIELDS] += weight * (theirs - ours) ** 2
