"""What other protocols ask of any localizer."""

import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from sim.node import Protocol
from sim.trace.events.kinds import Reason
from sim.trace.events.localization import ESTIMATE, NO_ESTIMATE, UNLOCALIZED
from sim.wire import Coordinate, Real8


class Estimate(NamedTuple):
    """A believed position. `sigma_m` is its expected RMS error, if the method knows it."""

    x: Coordinate
    y: Coordinate
    sigma_m: Real8 | None = None


class Localizer(Protocol):
    """Keeps `estimate`: None until the node has one, and the GPS fix on an anchor."""

    first_complaint: ClassVar[Reason] = NO_ESTIMATE

    def install(self) -> None:
        fix = self.node.gps
        self.estimate = Estimate(*fix, 0.0) if fix else None
        self.__listeners: list[Callable[[Estimate], None]] = []
        self.__complaint: Reason | None = None
        self.complain(self.first_complaint)

    def on_estimate(self, listener: Callable[[Estimate], None]) -> None:
        """Calls `listener` with each new estimate. List the localizer before its users."""
        self.__listeners.append(listener)

    def believe(self, estimate: Estimate) -> None:
        x, y, sigma_m = estimate.x, estimate.y, estimate.sigma_m
        if not (abs(x) < 1e15 > abs(y) and (sigma_m is None or 0 <= sigma_m < math.inf)):
            raise ValueError(f"x={x}, y={y}, sigma_m={sigma_m} is no position")
        self.estimate = estimate
        self.node.record(ESTIMATE, x=x, y=y, sigma_m=sigma_m)
        for listener in self.__listeners:
            listener(estimate)

    def complain(self, reason: Reason) -> None:
        """Records why the node has no position. One that it had before is kept."""
        if self.estimate is None and reason is not self.__complaint:
            self.__complaint = reason
            self.node.record(UNLOCALIZED, reason=reason)
