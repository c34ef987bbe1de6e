"""What a UAV has collected, boiled down from reports to sightings."""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

from protocols.collection.sightings import Report
from sim.messages import Packet
from sim.node import Handover, Protocol
from sim.settings import NonNegative, settings
from sim.trace.events.collection import PICKED_UP
from sim.wire import U16, Timestamp

REMEMBERED_SIGHTINGS = 8192


class Contact(NamedTuple):
    """A cell's head had these `sightings_s` from `since_s` on, no others, and is now empty.

    A sighting is the time of an event. `until_s` is the time of the contact.
    """

    cell: U16
    since_s: Timestamp
    until_s: Timestamp
    sightings_s: tuple[Timestamp, ...]


@settings
class Logbook(Protocol):
    """Reports from different sensors are one sighting if their times and places agree.

    Times agree as far as the sensors' clocks can have drifted apart.

    Args:
        merge_m: How near the places must be.
    """

    merge_m: NonNegative = 800

    def setup(self) -> None:
        self._listeners: list[Callable[[Contact], None]] = []
        self._sightings: list[list[Packet]] = []  # each as its reports, in order of time
        self.node.flight.on_handover(self.enter)

    def on_contact(self, listener: Callable[[Contact], None]) -> None:
        self._listeners.append(listener)

    def enter(self, handover: Handover) -> None:
        sightings, sightings_s = self._sightings, []
        for packet in handover.packets:
            t_s = _time_s([packet])
            slack_s = 2e-6 * self.node.network.clock_drift_ppm * t_s + 1e-3
            first, end = (
                bisect.bisect(sightings, t_s + s, key=_time_s) for s in (-slack_s, slack_s)
            )
            known = sightings[first:end]
            if any(packet in reports for reports in known):  # the head missed our ACK
                continue
            x, y = _place(packet) or (None, None)
            self.node.record(PICKED_UP, packet=packet.id, peer=handover.head, x=x, y=y)
            if same := next((reports for reports in known if self._agree(packet, reports)), None):
                same.append(packet)
            else:
                bisect.insort(sightings, [packet], key=_time_s)
                sightings_s.append(min(t_s, self.node.now))
        del sightings[:-REMEMBERED_SIGHTINGS]
        contact = Contact(handover.cell, handover.since_s, self.node.now, tuple(sightings_s))
        for listener in self._listeners:
            listener(contact)

    def _agree(self, packet: Packet, reports: list[Packet]) -> bool:
        if any(report.origin == packet.origin for report in reports):
            return False
        here, there = _place(packet), _place(reports[0])
        return bool(here and there and math.dist(here, there) <= self.merge_m)


def _place(packet: Packet) -> tuple[float, float] | None:
    return packet.content.place if isinstance(packet.content, Report) else None


def _time_s(reports: list[Packet]) -> float:
    first = reports[0]
    return first.content.t_s if isinstance(first.content, Report) else first.born_us / 1e6
