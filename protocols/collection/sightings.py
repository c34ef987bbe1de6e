"""Sensors that report what they notice."""

from typing import NamedTuple

from protocols.localizer import Localizer
from protocols.routing.router import Router
from sim.node import Protocol, Stimulus
from sim.settings import NonNegative, settings

REPORT_BYTES = 16  # the time, the sensor's id, the report's number, and two coordinates


class Report(NamedTuple):
    """A packet's content. It does not say which animal it was. Clocks are taken to agree."""

    number: int
    place: tuple[float, float] | None


@settings
class Sightings(Protocol):
    """Sends a report of each event, which places the animal where this node believes itself.

    A node with no position yet reports without one. Neighbours notice an event at the same
    instant, so each waits up to `spread_s` before it sends.
    """

    spread_s: NonNegative = 1

    def setup(self) -> None:
        self._router = self.node.need(Router)
        self._localizer = self.node.find(Localizer)
        self._reports = 0
        self.node.on_sensed(self._report)

    def _report(self, stimulus: Stimulus) -> None:
        estimate = self._localizer.estimate if self._localizer else None
        self._reports += 1
        report = Report(self._reports, self.node.gps or (estimate[:2] if estimate else None))
        packet = self.node.packets.generate(REPORT_BYTES, report, stimulus)
        self.node.after(self.random.uniform(0, self.spread_s), lambda: self._router.send(packet))
