"""What applications ask of any router, and what a router asks of the protocols above it."""

from collections.abc import Callable

from protocols.routing.gradient import Gradient
from sim.messages import Packet
from sim.node import Protocol
from sim.trace.events.routing import ENDED_AT_HEAD

SINK_ROLES = ("sink", "gateway")


class Election(Protocol):
    """A clustering, as a router sees it: the owner of the gradient toward the heads."""

    gradient: Gradient


class Custodian(Protocol):
    """Keeps the packets that reach a head, until a UAV comes for them."""

    @property
    def is_visited(self) -> bool:
        """Whether the network has such a UAV."""
        raise NotImplementedError

    def keep(self, packet: Packet) -> None:
        raise NotImplementedError


class Router(Protocol):
    """Carries packets to a destination, and answers to the ledger for each copy that it holds."""

    sink_roles: tuple[str, ...] = SINK_ROLES

    def install(self) -> None:
        self.__consumers: list[Callable[[Packet], None]] = []
        self.__election = self.node.find(Election)
        custodian = self.node.find(Custodian)
        self.__custodian = custodian if custodian and custodian.is_visited else None

    @property
    def seeks_sinks(self) -> bool:
        """Whether a head must send packets on. Otherwise it keeps them, or is their destination."""
        return not (self.__custodian or self.node.network.roles.isdisjoint(self.sink_roles))

    def send(self, packet: Packet) -> None:
        """Takes over a packet that this node generated."""
        raise NotImplementedError

    def on_delivery(self, consumer: Callable[[Packet], None]) -> None:
        """Calls `consumer` when a packet ends its way here. List the router before its users."""
        self.__consumers.append(consumer)

    def deliver(self, packet: Packet) -> None:
        """Ends a packet's way through the network. At a head, that need not be its delivery."""
        node, election = self.node, self.__election
        at_head = election is not None and election.gradient.is_root and packet.to is None
        if at_head:
            node.packets.reach_head(packet)
        if self.__custodian and packet.to is None:
            self.__custodian.keep(packet)
        elif at_head and self.seeks_sinks and node.role not in self.sink_roles:
            node.packets.drop(packet, ENDED_AT_HEAD)
        else:
            node.packets.deliver(packet)
        for consumer in self.__consumers:
            consumer(packet)
