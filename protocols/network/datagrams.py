"""What the network layer sends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from protocols.network.table import UP, Destination
from sim.messages import Message, Packet
from sim.wire import U8, Address, Integer

NUMBER_BITS = 21
TRAIL_NODES = 8


@dataclass(frozen=True, slots=True)
class Data(Message):
    """A packet on its way. `trail` has the latest relays before the sender.

    `address` is the node that it is for if it is `addressed`, and otherwise the sink or head that
    the sender takes itself to be routing toward.
    """

    purpose = "data"
    packet: Packet
    origin: Address
    number: Annotated[int, Integer(NUMBER_BITS, wraps=True)]
    root: Annotated[int, Integer(1, wraps=True)]
    rising: bool
    addressed: bool
    address: Address | None
    hops: U8
    trail: tuple[Address, ...]

    @property
    def to(self) -> Destination:
        return (
            Destination(self.root, self.address, self.rising) if self.addressed else UP[self.root]
        )

    def carried(self) -> Sequence[Packet]:
        return (self.packet,)


@dataclass(frozen=True, slots=True)
class MarkedData(Data):
    """Data under a router that has a `Guard`."""

    mark: Message


HEADER_BYTES = Data(Packet(0, 0, 0, 0), 0, 0, 0, True, False, 0, 0, ()).size_bytes


@dataclass(frozen=True, slots=True)
class Datagram(Message):
    """A control message over many hops."""

    body: Message
    origin: Address
    to: Destination
    hops: U8 = 0


@dataclass(frozen=True, slots=True)
class Control(Message):
    """The datagrams for one next hop, aggregated in a frame."""

    purpose = "routing"
    datagrams: tuple[Datagram, ...]


CONTROL_BYTES = Control(()).size_bytes
