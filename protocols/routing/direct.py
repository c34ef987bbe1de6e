"""The simplest router."""

from collections.abc import Sequence
from dataclasses import dataclass

from protocols.routing.router import Router
from sim.frames import Outcome
from sim.messages import Message, Packet
from sim.settings import Count, settings


@dataclass(frozen=True, slots=True)
class Reading(Message):
    """A packet with no routing header."""

    purpose = "data"
    packet: Packet

    @property
    def size_bytes(self) -> int:
        return self.packet.size_bytes

    def carried(self) -> Sequence[Packet]:
        return (self.packet,)


@settings
class Direct(Router):
    """Sends each packet in one hop, to its own destination or else to the node `sink`.

    Args:
        sink: The number of the node that takes packets with no destination.
    """

    sink: Count = 0

    def setup(self) -> None:
        self.node.on(Reading, self._arrive)

    def send(self, packet: Packet) -> None:
        def done(outcome: Outcome) -> None:
            if outcome.failure:
                self.node.packets.drop(packet, outcome.failure)
            else:
                self.node.packets.passed_on(packet)

        to = self.sink if packet.to is None else packet.to
        if self.node.id == to:
            self.deliver(packet)
        else:
            self.node.send(Reading(packet), to, done)

    def _arrive(self, reading: Reading, sender: int, rssi_dbm: int) -> None:
        self.node.packets.take(reading.packet, sender)
        self.deliver(reading.packet)
