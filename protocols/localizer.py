"""What other protocols ask of any localizer."""

import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from sim.node import Protocol
from sim.trace.events.kinds import Reason
from sim.trace.events.localization import ESTIMATE, NO_ESTIMATE, UNLOCALIZED
from sim.wire import Coordinate, Height, Real8


class Estimate(NamedTuple):
    """A believed position. `sigma_m` is its expected RMS error, if the method knows it.

    In a field that is not flat, `sigma_m` covers the height too.
    """

    x: Coordinate
    y: Coordinate
    sigma_m: Real8 | None = None
    z: Height = None


class Localizer(Protocol):
    """Keeps `estimate`: None until the node has one, and the GPS fix on an anchor."""

    first_complaint: ClassVar[Reason] = NO_ESTIMATE

    def install(self) -> None:
        self.estimate = self.gps_estimate()
        self.__listeners: list[Callable[[Estimate], None]] = []
        self.__complaint: Reason | None = None
        self.complain(self.first_complaint)

    def gps_estimate(self) -> Estimate | None:
        """The node's present fix, with the error that its data sheet gives; None without GPS."""
        node, hardware = self.node, self.node.hardware
        if not (fix := node.gps):
            return None
        vertical_m = 0 if node.network.flat or hardware.altimeter else hardware.gps_axis_m
        return Estimate(*fix, math.hypot(hardware.gps_error_m, vertical_m), node.altitude_m)

    def on_estimate(self, listener: Callable[[Estimate], None]) -> None:
        """Calls `listener` with each new estimate. List the localizer before its users."""
        self.__listeners.append(listener)

    def believe(self, estimate: Estimate) -> None:
        """Takes and records an estimate. One without a z gets `node.altitude_m`."""
        x, y, sigma_m, z = estimate
        is_finite = abs(x) < 1e15 > abs(y) and (z is None or abs(z) < 1e15)
        if not (is_finite and (sigma_m is None or 0 <= sigma_m < math.inf)):
            raise ValueError(f"x={x}, y={y}, z={z}, sigma_m={sigma_m} is no position")
        self.estimate = estimate = Estimate(x, y, sigma_m, self.node.altitude_m if z is None else z)
        self.node.record(ESTIMATE, x=x, y=y, sigma_m=sigma_m, z=estimate.z)
        for listener in self.__listeners:
            listener(estimate)

    def complain(self, reason: Reason) -> None:
        """Records why the node has no position. One that it had before is kept."""
        if self.estimate is None and reason is not self.__complaint:
            self.__complaint = reason
            self.node.record(UNLOCALIZED, reason=reason)
