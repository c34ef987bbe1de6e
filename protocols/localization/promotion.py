"""Localization by promotion to reference node."""

import math
from dataclasses import dataclass, field

import numpy as np

from protocols.localization.ranging import Ranging
from protocols.localization.rounds import PURPOSE, RoundLocalizer
from protocols.localization.solvers import LEAST_REFERENCES, References, Solver, Swarm, obstacle
from protocols.localizer import Estimate
from sim.messages import Message
from sim.settings import PositiveCount, settings
from sim.trace.events.localization import PROMOTED, TOO_FEW_REFERENCES
from sim.wire import U8, Coordinate, Real8


@dataclass(frozen=True, slots=True)
class Reference(Message):
    """A node's estimate and, from an anchor, the state of its links."""

    purpose = PURPOSE
    estimate: tuple[Coordinate, Coordinate, Real8 | None]
    state: U8


@settings
class Promotion(RoundLocalizer):
    """A node that hears three references solves once, and then beacons as a reference itself.

    After Rajakumar et al. 2017. It waits for a full series of beacons first, to average out
    fading. References that lie on a line are not enough.

    Args:
        solver: How ranges become a position.
        ranging: How readings become ranges; by default through `path_loss`.
        beacons: How many beacons a reference sends, one a round.
    """

    usual_bytes = Reference.size_bytes

    solver: Solver = field(default_factory=Swarm)
    ranging: Ranging | None = None
    beacons: PositiveCount = 5

    def setup(self) -> None:
        self._ranging = self.ranging or self.path_loss
        super().setup()
        self.listen(Reference, self._hear)
        self.begin_each_refresh()

    def begin(self) -> None:
        self._solved = self.node.is_anchor
        self._references: dict[int, Reference] = {}
        self._readings: dict[int, list[float]] = {}
        self._rounds_left = 0
        if self._solved:
            self.repeat()
            self.wake()

    def repeat(self) -> None:
        if self._solved:
            self._rounds_left = self.beacons

    def act(self) -> bool:
        if self._rounds_left:
            self._rounds_left -= 1
            if not self._solved and not self._rounds_left:
                self._solve()
            elif self._solved and self.estimate:
                self.node.send(Reference(self.estimate[:3], self._state(self.estimate)))
        return self._rounds_left > 0

    def _hear(self, reference: Reference, sender: int, rssi_dbm: float) -> None:
        # An anchor goes on measuring its links to other anchors, whose lengths it knows.
        if self._solved and (reference.estimate[2] or not self.node.is_anchor):
            return
        self._references[sender] = reference
        if sender in self._readings:
            self._readings[sender].append(rssi_dbm)
            return
        self._readings[sender] = [rssi_dbm]
        if len(self._readings) < LEAST_REFERENCES:
            self.complain(TOO_FEW_REFERENCES)
        elif not self._solved and not self._rounds_left:
            self._rounds_left = self.beacons + 1
            self.wake()

    def _state(self, own: Estimate) -> int:
        if not self.node.is_anchor:
            return 0
        return self._ranging.state(
            [readings[-1] for readings in self._readings.values()],
            [math.dist(own[:2], other.estimate[:2]) for other in self._references.values()],
        )

    def _solve(self) -> None:
        heard = self._references.values()
        known = np.array([reference.estimate for reference in heard])
        if reason := obstacle(known[:, :2]):
            self.complain(reason)
            return
        ranges_m = self._ranging.ranges_m(
            list(self._readings),
            list(self._readings.values()),
            [reference.state for reference in heard],
        )
        if not (np.isfinite(ranges_m) & np.greater_equal(ranges_m, 0)).all():
            raise ValueError(f"the ranging {type(self._ranging).__name__} gave {ranges_m} m")
        log_sigma = self.path_loss.log_sigma(ranges_m)
        references = References(known[:, :2], ranges_m, log_sigma, known[:, 2])
        self.believe(self.solver.estimate(references, self.key))
        self._solved = True
        if self.speaks:
            self.node.record(PROMOTED)
            self.repeat()
