"""What waits at a node. Each queue says what to send next, and is told how that ended."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from protocols.links.estimator import Neighbour
from protocols.network.datagrams import (
    CONTROL_BYTES,
    HEADER_BYTES,
    TRAIL_NODES,
    Control,
    Data,
    Datagram,
    MarkedData,
)
from protocols.network.table import Destination, RoutingTable
from sim.messages import Message, Packet
from sim.node import Node
from sim.trace.events.kinds import Reason
from sim.trace.events.radio import NO_ACK, QUEUE_FULL
from sim.trace.events.routing import DEAD_END, NO_ROUTE

CONTROL_TRIES, PERSISTENT_TRIES = 4, 2


@dataclass(frozen=True, slots=True)
class Limits:
    """If the `mac_persists`, its own retries and backoffs are all that a frame gets."""

    tries: int
    patience_us: int
    queue_packets: int
    hop_limit: int
    mac_persists: bool = False


@dataclass(slots=True)
class Queued:
    """`visited` has the nodes that this packet, or a copy that was filtered here, came through."""

    packet: Packet
    origin: int
    number: int
    hops: int
    trail: tuple[int, ...] = ()
    visited: tuple[int, ...] = ()
    until_us: int = 0
    failures: int = 0
    mark: Message | None = None


class DataQueue:
    """The packets for one destination, which wait while there is no next hop.

    `arrive` takes those for which this node has since become the root.
    """

    def __init__(
        self,
        node: Node,
        table: RoutingTable,
        limits: Limits,
        to: Destination,
        arrive: Callable[[Queued, Destination], None],
    ) -> None:
        self.packets: deque[Queued] = deque()
        self._node = node
        self._limits = limits
        self.to = to
        self._way, self._tree = table.upward[to.root], table.trees[to.root]
        self._best_hop = self._way.best_hop if to.rising else partial(table.hop_down, to)
        self._arrive = arrive
        self._room_bytes = node.max_payload_bytes - HEADER_BYTES

    def has_waiting(self) -> bool:
        """Drops the packets that have waited too long, and says whether any are left."""
        while self.packets:
            if self.packets[0].until_us > self._node.now_us:
                return True
            self.give_up()
        return False

    def give_up(self) -> None:
        """Drops the packet that has waited longest for a route."""
        self._drop(NO_ROUTE)

    def make_room(self, origin: int) -> bool:
        """Drops the newest packet of the source that has most here, if `origin` has far fewer."""
        origins = [queued.origin for queued in self.packets]
        ((greediest, most),) = Counter(origins).most_common(1)
        if most <= origins.count(origin) + 1:
            return False
        place = len(origins) - 1 - origins[::-1].index(greediest)
        self._node.packets.drop(self.packets[place].packet, QUEUE_FULL)
        del self.packets[place]
        return True

    def next_frame(self) -> tuple[Data, Neighbour] | None:
        while self.packets:
            first = self.packets[0]
            if self.to.rising and self._tree.is_root:
                self._node.after_us(0, partial(self._arrive, self.packets.popleft(), self.to))
            elif not (hop := self._best_hop()):
                break
            elif hop.id in first.visited and not (hop := self._detour(first, hop)):
                self._drop(DEAD_END)
            else:
                return None if hop.in_doubt else (self._frame(first), hop)
        return None

    def sent(self, hop: Neighbour, failure: Reason | None) -> None:
        first = self.packets[0]
        first.failures += failure is NO_ACK
        if not failure:
            self._node.packets.passed_on(self.packets.popleft().packet)
        elif first.failures >= self._limits.tries or first.until_us <= self._node.now_us:
            self._drop(failure)

    def _detour(self, queued: Queued, refused: Neighbour) -> Neighbour | None:
        self._way.turned_back(refused)
        hops = self._way.next_hops() if self.to.rising else ()
        return next((hop for hop in hops if hop.id not in queued.visited), None)

    def _frame(self, queued: Queued) -> Data:
        packet, trail = queued.packet, queued.trail
        room = (self._room_bytes - packet.size_bytes) // 2
        if len(trail) > room or len(trail) > TRAIL_NODES:
            trail = trail[len(trail) - min(room, TRAIL_NODES) :]
        root, node, rising = self.to
        to = root, rising, node is not None, self._tree.root if node is None else node
        if guard := self._way.guard:
            mark = guard.mark(queued.mark)
            return MarkedData(packet, queued.origin, queued.number, *to, queued.hops + 1, (), mark)
        return Data(packet, queued.origin, queued.number, *to, queued.hops + 1, trail)

    def _drop(self, reason: Reason) -> None:
        self._node.packets.drop(self.packets.popleft().packet, reason)


class ControlQueue:
    """A datagram replaces a waiting one of its type, origin and addressee.

    One with no next hop is lost, and one can come twice, so senders repeat until they are answered.
    """

    def __init__(self, node: Node, table: RoutingTable, limits: Limits) -> None:
        self.datagrams: dict[object, Datagram] = {}
        self._tries = PERSISTENT_TRIES if limits.mac_persists else CONTROL_TRIES
        self._node = node
        self._table = table
        self._sending: dict[Neighbour, dict[object, Datagram]] = {}
        self._failures: Counter[object] = Counter()

    def add(self, datagram: Datagram) -> None:
        self.datagrams[type(datagram.body), datagram.origin, datagram.to.node] = datagram

    def next_frame(self) -> tuple[Control, Neighbour] | None:
        """As many as fit of those that go the same way as the oldest whose way is free."""
        hop: Neighbour | None = None
        room, batch = self._node.max_payload_bytes - CONTROL_BYTES, {}
        for key, datagram in list(self.datagrams.items()):
            onward = self._table.control_hop(datagram.to)
            if onward is None:
                del self.datagrams[key]
            elif hop in (None, onward) and onward not in self._sending:
                room -= datagram.size_bytes
                if room < 0 and hop:
                    break
                hop, batch[key] = onward, datagram
        if hop is None:
            return None
        self._sending[hop] = batch
        return Control(tuple(batch.values())), hop

    def sent(self, hop: Neighbour, failure: Reason | None) -> None:
        for key, datagram in self._sending.pop(hop).items():
            self._failures[key] += 1
            if not failure or self._failures[key] >= self._tries:
                del self._failures[key]
                if self.datagrams.get(key) is datagram:
                    del self.datagrams[key]
