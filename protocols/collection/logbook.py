"""What a UAV has collected, boiled down from reports to sightings."""

import math
from collections.abc import Callable
from typing import NamedTuple

from protocols.collection.sightings import Report
from sim.frames import Packet
from sim.node import Handover, Protocol
from sim.settings import NonNegative, settings
from sim.trace.events.collection import PICKED_UP

REMEMBERED_INSTANTS = 4096


class Contact(NamedTuple):
    """A cell's head had these `sightings_s` from `since_s` on, no others, and is now empty.

    A sighting is the time of an event. `until_s` is the time of the contact.
    """

    cell: int
    since_s: float
    until_s: float
    sightings_s: tuple[float, ...]


@settings
class Logbook(Protocol):
    """Reports of one instant, from different sensors within `merge_m`, are one sighting."""

    merge_m: NonNegative = 800

    def setup(self) -> None:
        self._listeners: list[Callable[[Contact], None]] = []
        self._sightings: dict[int, list[list[Packet]]] = {}
        self.node.flight.on_handover(self.enter)

    def on_contact(self, listener: Callable[[Contact], None]) -> None:
        self._listeners.append(listener)

    def enter(self, handover: Handover) -> None:
        sightings_s = []
        for packet in handover.packets:
            known = self._sightings.setdefault(packet.born_us, [])
            if any(packet in reports for reports in known):  # the head missed our ACK
                continue
            x, y = _place(packet) or (None, None)
            self.node.record(PICKED_UP, packet=packet.id, peer=handover.head, x=x, y=y)
            same = next((reports for reports in known if self._agree(packet, reports)), None)
            if same:
                same.append(packet)
            else:
                known.append([packet])
                sightings_s.append(packet.born_us / 1e6)
        while len(self._sightings) > REMEMBERED_INSTANTS:
            del self._sightings[next(iter(self._sightings))]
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
