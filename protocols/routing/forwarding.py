"""Hop-by-hop forwarding: the layer that all multi-hop routers share."""

import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from protocols.clustering.clustering import Clustering
from protocols.neighbours import Beacons, Neighbour
from protocols.routing.gradient import MAX_HOPS, Gradient, hop_cost
from protocols.routing.mail import Mail
from protocols.routing.router import Router
from sim.frames import Message, Outcome, Packet
from sim.node import Timer
from sim.settings import InputError, Positive, PositiveCount, settings
from sim.trace.events import routing as events
from sim.trace.events.kinds import Reason
from sim.trace.events.radio import NO_ACK, QUEUE_FULL

SINK_ROLES = ("sink", "gateway")
HEADER_BYTES = 10  # type 1, source 2, number 4, head 2, hops 1
TRAIL_NODES = 8
REMEMBERED_PACKETS = 256


@dataclass(frozen=True, slots=True)
class Data(Message):
    """A packet on its way to `head`. `trail` has the latest relays before the sender."""

    purpose = "data"
    packet: Packet
    name: tuple[int, int]
    head: int | None
    hops: int
    trail: tuple[int, ...]

    @property
    def size_bytes(self) -> int:
        return HEADER_BYTES + 2 * len(self.trail) + self.packet.size_bytes


@dataclass(slots=True)
class _Waiting:
    packet: Packet
    name: tuple[int, int]
    hops: int
    trail: tuple[int, ...]
    until_us: int
    failures: int = 0
    also_through: tuple[int, ...] = ()  # where the copies that were filtered here had been


@settings
class Forwarder(Router):
    """Queues packets, and sends each to the first of `next_hops` that it has not visited.

    For a router of your own, override `next_hops`, `link_cost` or both. Destinations are the heads
    of the stack's clustering or, if it has none, the sinks.

    Args:
        tries: The times that a node hands a packet to its MAC, which has retries of its own.
        patience_s: The longest that a packet waits at one node.
        queue_packets: The most packets that wait at one node.
        hop_limit: The most hops that a packet makes.
        sink_roles: The roles of the sinks.
        leaf_roles: The roles of the nodes that never forward for others.
    """

    _: KW_ONLY
    tries: PositiveCount = 8
    patience_s: Positive = 600
    queue_packets: PositiveCount = 64
    hop_limit: Annotated[int, Field(ge=1, le=MAX_HOPS)] = MAX_HOPS
    sink_roles: tuple[str, ...] = SINK_ROLES
    leaf_roles: tuple[str, ...] = ("sensing",)

    choice_reason: ClassVar[Reason] = events.ROUTERS_CHOICE

    def setup(self) -> None:
        super().setup()
        node = self.node
        self.beacons = node.need(Beacons)
        clustering = node.find(Clustering)
        self.gradient = clustering.gradient if clustering else Gradient(node)
        self.gradient.link_cost = self.link_cost
        self.gradient.relays = node.role not in self.leaf_roles
        self.gradient.on_change(self.reroute)
        self.mail = Mail(node, self.gradient)
        self.beacons.on_change(self._wake)
        self._queue: deque[_Waiting] = deque()
        self._busy = self._held = False
        self._expiry: Timer | None = None
        self._recorded: tuple[int | None, Reason] = (None, events.NO_ROUTE)
        # From a random start, so that a restarted node's packets are not taken for its old ones.
        self._numbers = itertools.count(node.stream("Forwarder").getrandbits(32))
        self._seen: dict[tuple[int, int], None] = {}
        node.on(Data, self._receive)
        if not clustering and node.role in self.sink_roles:
            node.after(0, lambda: self.gradient.lead(events.IS_SINK))

    @property
    def is_waiting(self) -> bool:
        """Whether packets are queued for want of a next hop."""
        return bool(self._queue) and not self._busy

    def link_cost(self, etx: float) -> float:
        """What a link adds to the gradient: more than 0."""
        return hop_cost(etx)

    def next_hops(self) -> Iterable[Neighbour]:
        """The neighbours to forward to, best first. While there are none, packets wait."""
        if parent := self.gradient.parent:
            yield parent
            yield from self.gradient.offers()

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        """The cost of the way through the first of `next_hops`, and why it is first."""
        advert = self.gradient.advert
        on_gradient = advert and parent is self.gradient.parent
        return advert.cost if advert and on_gradient else None, self.choice_reason

    def reroute(self) -> None:
        """Call this when `next_hops` may have changed for a cause other than the gradient."""
        self._record_route()
        self._pump()

    def hold(self, *, held: bool) -> None:
        """Keeps packets in the queue, or lets them go."""
        self._held = held
        self._pump()

    def send(self, packet: Packet) -> None:
        if HEADER_BYTES + packet.size_bytes > self.node.max_payload_bytes:
            raise InputError(
                f"A packet has {packet.size_bytes} bytes, and this radio's frames carry at most "
                f"{self.node.max_payload_bytes - HEADER_BYTES} beside the routing header."
            )
        self._accept(packet, (self.node.id, next(self._numbers)), 0, ())

    def _receive(self, data: Data, sender: int, rssi_dbm: int) -> None:
        claim = self.gradient.claim
        if claim is None or claim.head != data.head:  # the sender has missed the news
            self.beacons.hurry()
        if data.name in self._seen:
            self.node.record(events.FILTERED, packet=data.packet.id, peer=sender)
            for waiting in self._queue:
                if waiting.name == data.name:  # or two copies could each be filtered by the other
                    waiting.also_through += (*data.trail, sender)
            return
        self.node.packets.take(data.packet, sender)
        self._accept(data.packet, data.name, data.hops, (*data.trail, sender))

    def _accept(
        self, packet: Packet, name: tuple[int, int], hops: int, trail: tuple[int, ...]
    ) -> None:
        if self.gradient.is_head:
            self._remember(name)
            self.deliver(packet)
        elif hops >= self.hop_limit:
            self.node.packets.drop(packet, events.HOP_LIMIT)
        elif len(self._queue) >= self.queue_packets:
            self.node.packets.drop(packet, QUEUE_FULL)
        else:
            self._remember(name)
            until_us = self.node.now_us + round(self.patience_s * 1e6)
            self._queue.append(_Waiting(packet, name, hops, trail, until_us))
            self.gradient.solicit()
            self._pump()

    def _remember(self, name: tuple[int, int]) -> None:
        self._seen[name] = None
        if len(self._seen) > REMEMBERED_PACKETS:
            del self._seen[next(iter(self._seen))]

    def _wake(self, _: Neighbour) -> None:
        if self._queue:
            self._pump()

    def _pump(self) -> None:
        while self.is_waiting:
            first = self._queue[0]
            if self.gradient.is_head:
                self.deliver(self._queue.popleft().packet)
            elif first.until_us <= self.node.now_us:
                self._drop(events.NO_ROUTE)
            elif self._held or not (hop := self._record_route()):
                break
            elif not (hop := self._unvisited(first, hop)):
                self._drop(events.DEAD_END)
            elif hop.in_doubt:
                break
            else:
                self._transmit(first, hop)
        if self.is_waiting and not (self._expiry and self._expiry.pending):
            left_s = (self._queue[0].until_us - self.node.now_us) / 1e6
            self._expiry = self.node.after(left_s, self._pump)

    def _unvisited(self, waiting: _Waiting, first: Neighbour) -> Neighbour | None:
        visited = (waiting.name[0], *waiting.trail, *waiting.also_through)
        if first.id not in visited:
            return first
        self.turned_back(first)
        return next((hop for hop in self.next_hops() if hop.id not in visited), None)

    def turned_back(self, parent: Neighbour) -> None:
        """A packet has come through the node that it should go to next: routes disagree."""
        self.beacons.hurry()

    def _transmit(self, waiting: _Waiting, hop: Neighbour) -> None:
        packet, claim = waiting.packet, self.gradient.claim
        room = (self.node.max_payload_bytes - HEADER_BYTES - packet.size_bytes) // 2
        relays = waiting.trail if waiting.hops > len(waiting.trail) else waiting.trail[1:]
        trail = relays[max(len(relays) - min(room, TRAIL_NODES), 0) :]
        self._busy = True
        data = Data(packet, waiting.name, claim.head if claim else None, waiting.hops + 1, trail)
        self.beacons.send(data, hop, self._sent)

    def _sent(self, outcome: Outcome) -> None:
        first = self._queue[0]
        if not outcome.failure:
            self.node.packets.passed_on(self._queue.popleft().packet)
            self._resume()
            return
        first.failures += outcome.failure is NO_ACK
        if first.failures >= self.tries or first.until_us <= self.node.now_us:
            self._drop(outcome.failure)
        self.node.after(self.beacons.pause_s(), self._resume)

    def _resume(self) -> None:
        self._busy = False
        self._pump()

    def _drop(self, reason: Reason) -> None:
        self.node.packets.drop(self._queue.popleft().packet, reason)

    def _record_route(self) -> Neighbour | None:
        gradient = self.gradient
        parent = None if gradient.is_head else next(iter(self.next_hops()), None)
        if parent:
            cost, reason = self.justify(parent)
        else:
            cost, reason = (0, events.AT_HEAD) if gradient.is_head else (None, events.NO_ROUTE)
        peer = parent.id if parent else None
        if (peer, reason) != self._recorded:
            self._recorded = peer, reason
            self.node.record(
                events.ROUTE,
                peer=peer,
                cost=None if cost is None else float(cost),
                etx=parent.etx if parent else None,
                hops=gradient.advert.hops if gradient.advert else None,
                reason=reason,
            )
        return parent
