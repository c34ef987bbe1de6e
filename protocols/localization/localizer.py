"""What other protocols ask of any localizer."""

from collections.abc import Callable
from typing import NamedTuple

from sim.node import Protocol
from sim.trace.events.localization import ESTIMATE


class Estimate(NamedTuple):
    """A believed position. `sigma_m` is its expected RMS error, if the method knows it."""

    x: float
    y: float
    sigma_m: float | None = None


class Localizer(Protocol):
    """Keeps `estimate`: None until the node has one, and the GPS fix on an anchor."""

    def setup(self) -> None:
        fix = self.node.gps
        self.estimate = Estimate(*fix, 0.0) if fix else None
        self._listeners: list[Callable[[Estimate], None]] = []

    def on_estimate(self, listener: Callable[[Estimate], None]) -> None:
        """Calls `listener` with each new estimate. List the localizer before its users."""
        self._listeners.append(listener)

    def believe(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self.node.record(ESTIMATE, x=estimate.x, y=estimate.y, sigma_m=estimate.sigma_m)
        for listener in self._listeners:
            listener(estimate)
