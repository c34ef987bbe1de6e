"""RPL as a router: its instances fill the network layer's table."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from protocols.links.beacons import Beacons
from protocols.links.estimator import Neighbour
from protocols.links.stats import LinkStats, MeasuredLink
from protocols.mac.mac import Mac, check_broadcasts
from protocols.network.table import HEAD, SINK, RoutingTable, Upward
from protocols.routing.gradient import Gradient
from protocols.routing.router import Election
from protocols.routing.rpl.configuration import Configuration
from protocols.routing.rpl.dodag import Dodag
from protocols.routing.rpl.messages import Dao, Dio, Dis
from sim.messages import Packet
from sim.node import Network, Protocol
from sim.settings import InputError, settings
from sim.trace.events import routing as events


@settings
class Rpl(Configuration):
    """RPL in storing mode (RFC 6550). Each sink is the root of a DODAG. It needs no `Beacons`.

    Under a clustering, a second instance has the heads as its roots, and each node joins its own
    head's DODAG. `dodags` has the instances by their kind of root, and `dodag` is the one that
    has the routes down: that of the sinks, if there are any.
    """

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        check_broadcasts(self, stack, network)

    def install(self) -> None:
        super().install()
        node, election = self.node, self.node.find(Election)
        self.links = links = LinkStats(node, node.stream("LinkStats"))
        kinds = [SINK] if election is None else [HEAD, SINK] if self.seeks_sinks else [HEAD]
        storing = kinds[-1] if self.route_lifetime_s else None
        self.dodags = {
            kind: Dodag(node, self, kind, links, stores=kind == storing) for kind in kinds
        }
        self.dodag = self.dodags[kinds[-1]]
        table = RoutingTable({kind: _way(dodag) for kind, dodag in self.dodags.items()})
        table.downward = self.dodag.routes.next_hops
        self.start_network(table, links)
        self.__traced: dict[Dodag, tuple[int | None, int | None]] = {}
        self.__head: int | None = None
        for kind, dodag in self.dodags.items():
            dodag.on_change(partial(self._follow, dodag, first_leg=kind == kinds[0]))
        node.on(Dio, partial(self._hear, Dodag.hear_dio))
        node.on(Dis, partial(self._hear, Dodag.hear_dis))
        node.on(Dao, partial(self._hear, Dodag.hear_dao))
        if election:
            election.gradient.relays = self.relays
            election.gradient.on_change(partial(self._follow_election, election.gradient))
            links.on_change(partial(self._report_failure, node.need(Beacons)))
            self.dodags[HEAD].confine(None)
            node.after(0, partial(self._follow_election, election.gradient))
        if SINK in kinds:
            tell_mac = partial(_tell_mac, node.need(Mac), self.dodags[SINK])
            self.dodags[SINK].on_change(tell_mac)
            node.after(0, tell_mac)
        if SINK in kinds and node.role in self.sink_roles:
            node.after(0, lambda: self.dodags[SINK].lead(events.IS_SINK))

    def send(self, packet: Packet) -> None:
        if packet.to is not None and not self.route_lifetime_s:
            raise InputError(
                f"A packet is addressed to node {packet.to}, and {type(self).__name__} keeps no "
                "routes down to nodes. Set its route_lifetime_s."
            )
        self.network.send(packet)

    def _hear(
        self,
        handler: Callable[[Dodag, Any, MeasuredLink], None],
        message: Dio | Dis | Dao,
        sender: int,
        rssi_dbm: int,
    ) -> None:
        if dodag := self.dodags.get(message.instance):
            handler(dodag, message, self.links.neighbour(sender, rssi_dbm))

    def _report_failure(self, beacons: Beacons, link: MeasuredLink) -> None:
        """The clustering sees none of RPL's frames, and would keep a dead head for hours."""
        if link.failed and (neighbour := beacons.table.get(link.id)):
            beacons.prober.verify(neighbour)

    def _follow_election(self, gradient: Gradient) -> None:
        if gradient.root != self.__head:
            self.__head = gradient.root
            if gradient.is_root:
                self.dodags[HEAD].lead(events.ELECTED)
            else:
                self.dodags[HEAD].confine(gradient.root)

    def _follow(self, dodag: Dodag, *, first_leg: bool) -> None:
        """Traces the route as every router does, and lets waiting packets go."""
        node, parent = self.node, dodag.parent
        peer = parent.id if parent else None
        root, last_peer = self.__traced.get(dodag, (None, None))
        self.__traced[dodag] = dodag.root, peer
        if (dodag.root, peer) != (root, last_peer):
            cost = float(dodag.rank) if dodag.is_joined else None
            if dodag.root != root and HEAD not in self.dodags:
                node.record(events.HEAD, peer=dodag.root, reason=dodag.cause)
            if first_leg:
                reason = events.AT_HEAD if dodag.is_root else dodag.cause
                etx = parent.etx if parent else None
                node.record(events.ROUTE, peer=peer, cost=cost, etx=etx, reason=reason)
            else:
                node.record(events.SINK_ROUTE, peer=peer, cost=cost)
        self.network.pump()


def _tell_mac(mac: Mac, dodag: Dodag) -> None:
    mac.set_parent(dodag.parent.id if dodag.parent else None)
    mac.advertise(dodag.trickle_interval_s)


def _way(dodag: Dodag) -> Upward:
    def next_hops() -> list[Neighbour]:
        return [dodag.parent] if dodag.parent else []

    return Upward(dodag, lambda: dodag.parent, next_hops, lambda _: None, dodag)
