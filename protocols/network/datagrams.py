"""What the network layer sends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from protocols.network.table import Destination
from sim.frames import Message, Packet

HEADER_BYTES = 10  # type and flags 1, origin 2, number 4, destination 2, hops 1
TRAIL_NODES = 8


@dataclass(frozen=True, slots=True)
class Data(Message):
    """A packet on its way. `trail` has the latest relays before the sender.

    `root` is the sink or head that the sender takes itself to be routing toward.
    """

    purpose = "data"
    packet: Packet
    number: int
    origin: int
    to: Destination
    root: int | None
    hops: int
    trail: tuple[int, ...]

    @property
    def size_bytes(self) -> int:
        return HEADER_BYTES + 2 * len(self.trail) + self.packet.size_bytes

    def carried(self) -> Sequence[Packet]:
        return (self.packet,)


class Datagram(NamedTuple):
    """A control message over many hops."""

    body: Message
    origin: int
    to: Destination
    hops: int = 0

    @property
    def size_bytes(self) -> int:
        return (4 if self.to.node is None else 6) + self.body.size_bytes


@dataclass(frozen=True, slots=True)
class Control(Message):
    """The datagrams for one next hop, aggregated in a frame."""

    purpose = "routing"
    datagrams: tuple[Datagram, ...]

    @property
    def size_bytes(self) -> int:
        return 1 + sum(datagram.size_bytes for datagram in self.datagrams)
