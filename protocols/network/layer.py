"""Hop-by-hop forwarding of packets and control messages, along a router's table."""

import itertools
import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from protocols.links.estimator import Neighbour
from protocols.network.datagrams import (
    HEADER_BYTES,
    NUMBER_BITS,
    Control,
    Data,
    Datagram,
    MarkedData,
)
from protocols.network.lane import Lane, Links
from protocols.network.queues import ControlQueue, DataQueue, Limits, Queued
from protocols.network.table import HEAD, MAX_HOPS, SINK, UP, Destination, RoutingTable
from sim.messages import Message, Packet, sealed
from sim.node import Node, Timer
from sim.settings import InputError
from sim.trace.events.kinds import Reason
from sim.trace.events.radio import QUEUE_FULL
from sim.trace.events.routing import FILTERED, HOP_LIMIT

M = TypeVar("M", bound=Message)

REMEMBERED_PACKETS = 256
GATHER_PAUSES = 4
BRISK, BRISK_GATHER = 64, 8
SLOTTED_CONTROL_LANES = 8


class NetworkLayer:
    """Data has one frame under way in each direction, and control does not wait for it.

    `deliver` gets each packet whose way ends here. A control message that has risen to a root is
    for the node that `addressee` names: the root itself, unless it leaves that to a coordinator.
    """

    def __init__(
        self,
        node: Node,
        table: RoutingTable,
        links: Links,
        limits: Limits,
        deliver: Callable[[Packet], None],
    ) -> None:
        self.addressee: Callable[[Message], int | None] = lambda _: node.id
        self._node = node
        self._table = table
        self._sinks = table.trees[table.to_node(node.id).root]  # or the heads, if there are none
        self._limits = limits
        self._deliver = deliver
        self._links = links
        self._queues: dict[Destination, DataQueue] = {}
        self._data: dict[Destination, DataQueue] = {}  # those in use, in the order of their turns
        self._control = ControlQueue(node, table, limits)
        self._handlers: dict[type[Message], Callable[[Any, int], None]] = {}
        self._data_lanes = [Lane(node, links, limits, self.pump) for _ in ("down", "up")]
        # Under a slotted MAC each neighbour has its own queue, and none need wait for another.
        lanes = SLOTTED_CONTROL_LANES if limits.mac_persists else 1
        self._control_lanes = [Lane(node, links, limits, self.pump) for _ in range(lanes)]
        self._held: set[object] = set()
        self._gathering, self._gathered_s = False, -math.inf
        self._expiry: Timer | None = None
        # From a random start, so that a restarted node's packets are not taken for its old ones.
        self._numbers = itertools.count(node.stream("Forwarder").getrandbits(NUMBER_BITS))
        # The latest packets, and after how many hops they came.
        self._seen: OrderedDict[tuple[int, int, Destination], int] = OrderedDict()
        guard = table.upward[table.first_leg.root].guard
        self._header_bytes = HEADER_BYTES + (guard.mark(None).size_bytes if guard else 0)
        node.on(Data, self._receive_data)
        node.on(MarkedData, self._receive_marked)
        node.on(Control, self._receive_control)

    @property
    def is_waiting(self) -> bool:
        """Whether packets are queued for want of a next hop."""
        lanes = self._data_lanes
        return any(queue.packets and not lanes[to.rising].queue for to, queue in self._data.items())

    @property
    def rising_share(self) -> float:
        """The share of its room that packets on their way up take."""
        rising = sum(len(queue.packets) for to, queue in self._data.items() if to.rising)
        return rising / self._limits.queue_packets

    def send(self, packet: Packet) -> None:
        node, table = self._node, self._table
        if self._header_bytes + packet.size_bytes > node.max_payload_bytes:
            raise InputError(
                f"A packet has {packet.size_bytes} bytes, and this radio's frames carry at most "
                f"{node.max_payload_bytes - self._header_bytes} beside the routing header."
            )
        to = table.first_leg if packet.to is None else table.to_node(packet.to)
        self._accept(Queued(packet, node.id, next(self._numbers), 0), to)

    def send_control(self, body: Message, to: Destination) -> None:
        self._route(Datagram(sealed(body), self._node.id, to))

    def on_control(self, body_type: type[M], handler: Callable[[M, int], None]) -> None:
        """Calls `handler(body, origin)` for each control message of this type that ends here."""
        self._handlers[body_type] = handler

    def hold(self, *, held: bool, by: object = None) -> None:
        """Keeps packets in their queues until all holders let them go. Control messages go on."""
        (self._held.add if held else self._held.discard)(by)
        self.pump()

    def pump(self) -> None:
        """Sends the next frames, if they can go. Call it when the table has changed."""
        if self._control.datagrams and not self._gathering:
            for lane in self._control_lanes:
                if not (lane.queue or lane.serve(self._control)):
                    break
        for to, queue in [*self._data.items()]:
            if not (lane := self._data_lanes[to.rising]).queue:
                if queue.has_waiting() and not self._held and lane.serve(queue):
                    self._data[to] = self._data.pop(to)  # at the back, so that others get a turn
                elif queue.packets:
                    self._watch_patience()
                else:
                    del self._data[to]

    def wake(self, _: Neighbour) -> None:
        """A link has changed, so a waiting packet may now go."""
        if self._data:
            self.pump()

    def _watch_patience(self) -> None:
        if not (self._expiry and self._expiry.pending):
            idle = [
                queue for to, queue in self._data.items() if not self._data_lanes[to.rising].queue
            ]
            due_us = [queue.packets[0].until_us for queue in idle if queue.packets]
            if due_us:
                left_s = max(min(due_us) - self._node.now_us, 0) / 1e6
                self._expiry = self._node.after(left_s, self.pump)

    # Data

    def _receive_data(self, data: Data, sender: int, rssi_dbm: int) -> None:
        to, tree = data.to, self._table.trees.get(data.root)
        if to.node is None and (tree is None or tree.root != data.address):
            self._links.hurry()  # the sender has missed the news
        # On its first leg a packet names its origin anyway, and must not come back there.
        is_first_leg = to.node is not None or to == self._table.first_leg
        origin = (data.origin,) if to.rising and is_first_leg else ()
        trail = data.trail if (sender,) == origin else (*data.trail, sender)
        if (data.origin, data.number, to) in self._seen:
            self._node.record(FILTERED, packet=data.packet.id, peer=sender)
            for queued in self._data[to].packets if to in self._data else ():
                if (queued.origin, queued.number) == (data.origin, data.number):
                    queued.visited += trail  # or two copies could each be filtered by the other
            return
        self._node.packets.take(data.packet, sender)
        if to.rising and is_first_leg:  # the way down that is most likely to work
            self._table.downward[to.root, data.origin] = self._links.neighbour(sender)
        queued = Queued(data.packet, data.origin, data.number, data.hops, trail, origin + trail)
        self._accept(queued, to)

    def _receive_marked(self, data: MarkedData, sender: int, rssi_dbm: int) -> None:
        """A packet that is back after more hops is no duplicate: it is the guard's to judge."""
        to, packets, way = data.to, self._node.packets, self._table.upward.get(data.root)
        if way is None or way.guard is None:
            return
        if data.hops <= self._seen.get((data.origin, data.number, to), 0):
            self._node.record(FILTERED, packet=data.packet.id, peer=sender)
            return
        packets.take(data.packet, sender)
        verdict = way.guard.inspect(data.mark, to, sender)
        if isinstance(verdict, Reason):
            packets.drop(data.packet, verdict)
        else:
            self._accept(Queued(data.packet, data.origin, data.number, data.hops, mark=verdict), to)

    def _accept(self, queued: Queued, to: Destination) -> None:
        (root, addressee, rising), node = to, self._node
        tree = self._table.trees[root]
        at_top = rising and (tree.is_root or self._sinks.is_root)
        if at_top or addressee == node.id or (rising and self._table.turns_down(to)):
            self._remember(queued, to, MAX_HOPS)
            self._arrive(queued, to)
        elif queued.hops >= self._limits.hop_limit:
            node.packets.drop(queued.packet, HOP_LIMIT)
        elif self._data and not self._make_room(queued.origin):
            node.packets.drop(queued.packet, QUEUE_FULL)
        else:
            self._remember(queued, to, queued.hops)
            queued.until_us = node.now_us + self._limits.patience_us
            if to not in self._queues:
                self._queues[to] = DataQueue(node, self._table, self._limits, to, self._arrive)
            self._data[to] = queue = self._queues[to]
            queue.packets.append(queued)
            if rising:
                tree.solicit()
            self.pump()

    def _make_room(self, origin: int) -> bool:
        """Neither packets with no route down nor the nearest sources may crowd out the others."""
        queues = [queue for queue in self._data.values() if queue.packets]
        if sum([len(queue.packets) for queue in queues]) < self._limits.queue_packets:
            return True
        stuck = [
            queue
            for queue in queues
            if not (queue.to.rising or queue is self._data_lanes[False].queue)
            if not self._table.hop_down(queue.to)
        ]
        longest = max(stuck or queues, key=lambda queue: len(queue.packets))
        if stuck:
            longest.give_up()
        return bool(stuck) or longest.make_room(origin)

    def _arrive(self, queued: Queued, to: Destination) -> None:
        """Ends a leg. From a head a packet goes on to a sink, and from a root down to its node."""
        packet, onward = queued.packet, None
        if to.node is None and to.root == HEAD:
            self._node.packets.reach_head(packet)
            onward = UP[SINK] if SINK in self._table.trees else None
        elif to.node not in (None, self._node.id):
            onward = to._replace(rising=False)
        if onward is None:
            self._deliver(packet)
        elif (queued.origin, queued.number, onward) in self._seen:
            self._node.packets.passed_on(packet)  # another copy has gone that way
        else:
            self._accept(Queued(packet, queued.origin, queued.number, queued.hops), onward)

    def _remember(self, queued: Queued, to: Destination, hops: int) -> None:
        self._seen[queued.origin, queued.number, to] = hops
        if len(self._seen) > REMEMBERED_PACKETS:
            self._seen.popitem(False)

    # Control

    def _receive_control(self, control: Control, sender: int, rssi_dbm: int) -> None:
        for datagram in control.datagrams:
            origin, to, hops = datagram.origin, datagram.to, datagram.hops
            if to.rising:
                self._table.downward[to.root, origin] = self._links.neighbour(sender)
            if hops < MAX_HOPS and to.root in self._table.trees:
                self._route(Datagram(datagram.body, origin, to, hops + 1))
        if self.is_waiting:
            self.pump()

    def _route(self, datagram: Datagram) -> None:
        body, origin, to = datagram.body, datagram.origin, datagram.to
        if to.rising and self._table.trees[to.root].is_root:
            to = Destination(to.root, self.addressee(body) if to.node is None else to.node, False)
        if to.node == self._node.id:
            if handler := self._handlers.get(type(body)):
                handler(body, origin)
            return
        if not self._control.datagrams and not self._gathering:
            self._gathering = True
            # Where messages keep coming, a longer wait fills the frames.
            wait_s = GATHER_PAUSES * self._links.pause_s()
            is_brisk = self._node.now < self._gathered_s + BRISK * wait_s
            slow = is_brisk and not self._limits.mac_persists
            self._node.after(wait_s * (BRISK_GATHER if slow else 1), self._gathered)
        self._control.add(Datagram(body, origin, to, datagram.hops))

    def _gathered(self) -> None:
        self._gathering, self._gathered_s = False, self._node.now
        self.pump()
