"""Sensors that report what they notice."""

from dataclasses import dataclass

from protocols.localizer import Localizer
from protocols.routing.router import Router
from sim.messages import Message
from sim.node import Protocol, Stimulus
from sim.settings import NonNegative, settings
from sim.wire import Address, Coordinate, Serial16, Timestamp


@dataclass(frozen=True, slots=True)
class Report(Message):
    """A packet's content, timed by the sensor's clock. It does not say which animal it was."""

    sensor: Address
    number: Serial16
    t_s: Timestamp
    place: tuple[Coordinate, Coordinate] | None


@settings
class Sightings(Protocol):
    """Sends a report of each event, which places the animal where this node believes itself.

    A node with no position yet reports without one. Neighbours notice an event at the same
    instant, so each waits up to `spread_s` before it sends.

    Args:
        spread_s: The longest wait before a report is sent.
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
        place = self.node.gps or (estimate[:2] if estimate else None)
        report = Report(self.node.id, self._reports, self.node.now, place)
        packet = self.node.packets.generate(report.size_bytes, report, stimulus)
        self.node.after(self.random.uniform(0, self.spread_s), lambda: self._router.send(packet))
