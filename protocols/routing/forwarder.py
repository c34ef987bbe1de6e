"""The base of the routers that build on beacons and a gradient."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

from pydantic import Field

from protocols.links.beacons import BeaconLinks, Beacons
from protocols.links.estimator import Neighbour
from protocols.mac.mac import Mac
from protocols.network.table import HEAD, SINK, RoutingTable, Upward
from protocols.routing.adverts import TO_SINKS
from protocols.routing.gradient import Gradient, hop_cost
from protocols.routing.multihop import MultiHop
from protocols.routing.registration import Registration
from protocols.routing.router import Election
from sim.messages import Packet
from sim.settings import InputError, settings
from sim.trace.events import routing as events
from sim.trace.events.kinds import Reason


@settings
class Forwarder(MultiHop):
    """Each packet goes to the first of `next_hops` that it has not visited.

    For a router of your own, override `next_hops`, `link_cost` or both. They give the way to the
    heads of the stack's clustering or, if it has none, to the sinks. From a head, packets go on
    to a sink along the gradient of least ETX.

    Args:
        downward_s: For packets addressed to a node: how often each node renews its route down
            from the root. With none there are no such routes.
    """

    _: KW_ONLY
    downward_s: Annotated[float, Field(ge=1)] | None = None

    choice_reason: ClassVar[Reason] = events.ROUTERS_CHOICE

    def install(self) -> None:
        super().install()
        node = self.node
        self.beacons = node.need(Beacons)
        election = node.find(Election)
        self.gradient = election.gradient if election else self._toward_sinks(first_leg=True)
        self.root_kind = HEAD if election else SINK
        self.__route = _Route(self)
        way = Upward(self.gradient, self.__route.hop_for_frame, self.next_hops, self.turned_back)
        upward, outermost = {self.root_kind: way}, self.gradient
        if election and self.seeks_sinks:
            outermost = onward = self._toward_sinks(first_leg=False)
            upward[SINK] = Upward(
                onward, lambda: onward.parent, onward.next_hops, onward.turned_back
            )
            onward.on_change(_SinkRoute(self, onward).follow)
        table = RoutingTable(upward)
        self.start_network(table, BeaconLinks(self.beacons), 20 * self.beacons.pace_s)
        self.gradient.on_change(self.reroute)
        self.beacons.on_change(self.network.wake)
        if self.downward_s:
            root = table.to_node(node.id)._replace(node=None)
            Registration(node, self.network, outermost, root, self.downward_s)

    def link_cost(self, etx: float) -> float:
        """What a link adds to the gradient: more than 0."""
        return hop_cost(etx)

    def next_hops(self) -> Iterable[Neighbour]:
        """The neighbours to forward to, best first. While there are none, packets wait."""
        return self.gradient.next_hops()

    def pick(self, first: Neighbour) -> Neighbour:
        """The next hop of one frame: the `first` of `next_hops`, unless the router splits flows."""
        return first

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        """The cost of the way through the first of `next_hops`, and why it is first."""
        advert = self.gradient.advert
        on_gradient = advert and parent is self.gradient.parent
        return advert.cost if advert and on_gradient else None, self.choice_reason

    def reroute(self) -> None:
        """Call this when `next_hops` may have changed for a cause other than the gradient."""
        self.__route.follow()
        self.network.pump()

    def turned_back(self, parent: Neighbour) -> None:
        """A packet has come through the node that it should go to next: routes disagree."""
        self.gradient.turned_back(parent)

    def send(self, packet: Packet) -> None:
        if packet.to is not None and not self.downward_s:
            raise InputError(
                f"A packet is addressed to node {packet.to}, and {type(self).__name__} keeps no "
                "routes down to nodes. Set its downward_s."
            )
        self.network.send(packet)

    def _toward_sinks(self, *, first_leg: bool) -> Gradient:
        cost = self.link_cost if first_leg else float
        gradient = Gradient(self.node, TO_SINKS, cost, relays=self.relays, names_head=first_leg)
        mac = self.node.need(Mac)
        gradient.on_change(lambda: mac.set_parent(gradient.parent.id if gradient.parent else None))
        if self.node.role in self.sink_roles:
            self.node.after(0, lambda: gradient.lead(events.IS_SINK))
        return gradient


class _Route:
    """A router's first choice. It traces each change."""

    def __init__(self, router: Forwarder) -> None:
        self._router = router
        self._recorded: tuple[int | None, Reason] = (None, events.NO_ROUTE)

    def hop_for_frame(self) -> Neighbour | None:
        first = next(iter(self._router.next_hops()), None)
        self._trace(first)
        return first and self._router.pick(first)

    def follow(self) -> None:
        router = self._router
        self._trace(None if router.gradient.is_root else next(iter(router.next_hops()), None))

    def _trace(self, first: Neighbour | None) -> None:
        router = self._router
        gradient = router.gradient
        if first:
            cost, reason = router.justify(first)
        else:
            cost, reason = (0, events.AT_HEAD) if gradient.is_root else (None, events.NO_ROUTE)
        peer = first.id if first else None
        if (peer, reason) != self._recorded:
            self._recorded = peer, reason
            router.node.record(
                events.ROUTE,
                peer=peer,
                cost=None if cost is None else float(cost),
                etx=first.etx if first else None,
                hops=gradient.advert.hops if gradient.advert else None,
                reason=reason,
            )


class _SinkRoute:
    """Traces the second leg's parent, and lets the packets that waited for one go."""

    def __init__(self, router: Forwarder, gradient: Gradient) -> None:
        self._router = router
        self._gradient = gradient
        self._recorded: int | None = None

    def follow(self) -> None:
        advert = self._gradient.advert
        peer, cost, hops = (advert.parent, advert.cost, advert.hops) if advert else (None,) * 3
        if peer != self._recorded:
            self._recorded = peer
            self._router.node.record(events.SINK_ROUTE, peer=peer, cost=cost, hops=hops)
        self._router.network.pump()
