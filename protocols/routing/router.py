"""What applications ask of any router, and the simplest one."""

from collections.abc import Callable
from dataclasses import dataclass

from sim.frames import Message, Outcome, Packet
from sim.node import Protocol
from sim.settings import Count, settings


class Router(Protocol):
    """Carries packets to a destination, and answers to the ledger for each copy that it holds."""

    def setup(self) -> None:
        self._consumers: list[Callable[[Packet], None]] = []

    def send(self, packet: Packet) -> None:
        """Takes over a packet that this node generated."""
        raise NotImplementedError

    def on_delivery(self, consumer: Callable[[Packet], None]) -> None:
        """Calls `consumer` when a packet ends its way here. List the router before its users."""
        self._consumers.append(consumer)

    def deliver(self, packet: Packet) -> None:
        self.node.packets.deliver(packet)
        for consumer in self._consumers:
            consumer(packet)


@dataclass(frozen=True, slots=True)
class Reading(Message):
    """A packet with no routing header."""

    purpose = "data"
    packet: Packet

    @property
    def size_bytes(self) -> int:
        return self.packet.size_bytes


@settings
class Direct(Router):
    """Sends each packet to the sink in one hop."""

    sink: Count = 0

    def setup(self) -> None:
        super().setup()
        self.node.on(Reading, self._arrive)

    def send(self, packet: Packet) -> None:
        def done(outcome: Outcome) -> None:
            if outcome.failure:
                self.node.packets.drop(packet, outcome.failure)
            else:
                self.node.packets.passed_on(packet)

        if self.node.id == self.sink:
            self.deliver(packet)
        else:
            self.node.send(Reading(packet), self.sink, done)

    def _arrive(self, reading: Reading, sender: int, rssi_dbm: int) -> None:
        self.node.packets.take(reading.packet, sender)
        self.deliver(reading.packet)
