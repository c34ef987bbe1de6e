"""Beacons, and what they tell of each neighbour."""

from collections.abc import Callable
from dataclasses import dataclass

from sim.frames import Message
from sim.node import Protocol, Timer
from sim.settings import Positive, settings


@dataclass(frozen=True, slots=True)
class Beacon(Message):
    purpose = "beacons"
    size_bytes = 3
    number: int


@dataclass(slots=True)
class Neighbour:
    """`rssi_dbm` is the mean over the `heard` beacons, of `expected` since the first one."""

    first_number: int
    expected: int = 0
    heard: int = 0
    rssi_dbm: float = 0.0
    heard_s: float = 0.0


@settings
class Beacons(Protocol):
    """Numbered beacons whose interval doubles, as in Trickle (Levis et al. 2004).

    No beacon is suppressed, because each one measures links.
    """

    shortest_s: Positive = 2
    longest_s: Positive = 3600

    def setup(self) -> None:
        self.table: dict[int, Neighbour] = {}
        self._number = 0
        self._timer: Timer | None = None
        self._listeners: list[Callable[[int, Neighbour], None]] = []
        self.node.on(Beacon, self._hear)
        self.reset()

    def on_heard(self, listener: Callable[[int, Neighbour], None]) -> None:
        self._listeners.append(listener)

    def reset(self) -> None:
        """Goes back to the shortest interval."""
        if self._timer:
            self._timer.cancel()
        self._interval_s = self.shortest_s
        self._schedule()

    def _schedule(self) -> None:
        self._timer = self.node.after(
            self._interval_s * self.random.uniform(0.5, 1.5), self._beacon
        )

    def _beacon(self) -> None:
        self._number += 1
        self.node.send(Beacon(self._number))
        self._interval_s = min(2 * self._interval_s, self.longest_s)
        self._schedule()

    def _hear(self, beacon: Beacon, sender: int, rssi_dbm: int) -> None:
        known = self.table.get(sender)
        if known is None or beacon.number < known.first_number + known.expected:
            known = self.table[sender] = Neighbour(beacon.number)
        known.expected = beacon.number - known.first_number + 1
        known.heard += 1
        known.rssi_dbm += (rssi_dbm - known.rssi_dbm) / known.heard
        known.heard_s = self.node.now
        for listener in self._listeners:
            listener(sender, known)
