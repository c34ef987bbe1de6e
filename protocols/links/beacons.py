"""Beacons, and the table of neighbours that they fill."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from protocols.links.estimator import Neighbour, Notes
from protocols.links.probing import Prober
from protocols.links.timer import BeaconTimer
from protocols.mac.mac import Mac, check_broadcasts
from sim.messages import Message, sealed
from sim.node import Network, Protocol
from sim.settings import InputError, Positive, settings
from sim.wire import Address, Ratio8, Serial16

M = TypeVar("M", bound=Message)

LINKS_PER_BEACON = 20
PACE_IN_BROADCASTS = 160
SOLICITATIONS = 6


@dataclass(frozen=True, slots=True)
class Beacon(Message):
    """`links` tells some neighbours what share of their beacons arrives here."""

    purpose = "beacons"
    number: Serial16
    links: Mapping[Address, Ratio8]
    notes: Mapping[type[Message], Message]
    requests: tuple[Message, ...]


BARE = Beacon(0, {}, {}, ())
LINK_BYTES = Beacon(0, {0: 0}, {}, ()).size_bytes - BARE.size_bytes


@settings
class Beacons(Protocol):
    """Numbered beacons that measure links, and carry other protocols' notes and requests.

    `table` has a `Neighbour` for each node that was heard, without limit. `pace_s` is the first
    interval, and the unit of all waiting in clustering and routing. It is `shortest_s` or the air
    time of 160 full broadcasts, whichever is longer, so one set of defaults suits a fast radio, a
    slow one and a sleeping one.

    Args:
        shortest_s: The first interval between beacons, unless the MAC is too slow for it.
        longest_s: The interval doubles up to this.
    """

    shortest_s: Positive = 2
    longest_s: Positive = 3600

    def __post_init__(self) -> None:
        if self.shortest_s > self.longest_s:
            raise InputError("Beacons: shortest_s is more than longest_s.")

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        check_broadcasts(self, stack, network)

    def setup(self) -> None:
        node = self.node
        self.table: dict[int, Neighbour] = {}
        self._mac = node.need(Mac)
        broadcast_s = self._mac.broadcast_s(node.max_payload_bytes)
        self.pace_s = max(self.shortest_s, PACE_IN_BROADCASTS * broadcast_s)
        self.prober = Prober(node, self.random, self.pace_s, self._tell)
        self._id = node.id
        self._edge_dbm = node.radio.edge_dbm
        self._number = self._extras = 0
        self._notes: Notes = {}
        self._bare = BARE
        self._untold: dict[int, float] = {}
        self._requests: dict[type[Message], tuple[Message, int]] = {}  # and the beacons left
        self._listeners: list[Callable[[Neighbour], None]] = []
        self._request_handlers: dict[type[Message], Callable[[Any], None]] = {}
        intervals_s = self.pace_s, self.longest_s
        self._timer = BeaconTimer(node, self.random, intervals_s, self._routine, self._extra)
        node.on(Beacon, self._hear)

    def neighbour(self, node: int) -> Neighbour:
        """The table's entry for a node that was heard, if only by a frame other than a beacon."""
        if node not in self.table:
            self.table[node] = Neighbour(node)
        return self.table[node]

    def on_change(self, listener: Callable[[Neighbour], None]) -> None:
        """Calls `listener` when a neighbour's ETX or notes change, or doubt about it ends."""
        self._listeners.append(listener)

    def on_request(self, request_type: type[M], handler: Callable[[M], None]) -> None:
        self._request_handlers[request_type] = handler

    def say(self, note: Message) -> None:
        """Puts a note in every beacon from now on, in place of the last one of its type."""
        self._notes = {**self._notes, type(note): note}

    def unsay(self, note_type: type[Message]) -> None:
        self._notes = {kind: note for kind, note in self._notes.items() if kind is not note_type}

    def hurry(self, beacons: int = 1) -> None:
        """Sends extra beacons: the first within one pace, then at doubling gaps."""
        self._extras = max(self._extras, beacons)
        self._timer.hurry()

    def solicit(self, request: Message, beacons: int = SOLICITATIONS) -> None:
        """Asks all neighbours for something, in extra beacons."""
        self._requests[type(request)] = request, beacons
        self.hurry()

    def withdraw(self, request_type: type[Message]) -> None:
        self._requests.pop(request_type, None)

    def _routine(self) -> None:
        self._send(())
        self.prober.verify_silent(2 * self.longest_s)

    def _extra(self) -> bool:
        if self._extras or self._requests:
            self._send(tuple(request for request, _ in self._requests.values()))
        self._extras = max(self._extras - 1, 0)
        self._requests = {
            kind: (request, left - 1)
            for kind, (request, left) in self._requests.items()
            if left > 1
        }
        return bool(self._extras or self._requests)

    def _send(self, requests: tuple[Message, ...]) -> None:
        self._number += 1
        if self._notes is not self._bare.notes:
            self._bare = sealed(Beacon(0, {}, self._notes, ()))
            self._notes = self._bare.notes  # so that receivers see at a glance whether they are new
            self._room_bytes = self.node.max_payload_bytes - self._bare.size_bytes
        links = self._bare.links
        if self._untold:
            room = self._room_bytes - sum([request.size_bytes for request in requests])
            count = min(max(room, 0) // LINK_BYTES, LINKS_PER_BEACON)
            links = {node: self._untold.pop(node) for node in [*self._untold][:count]}
        self.node.send(Beacon(self._number, links, self._notes, requests))

    def _hear(self, beacon: Beacon, sender: int, rssi_dbm: int) -> None:
        known = self.table.get(sender) or self.neighbour(sender)
        is_due, names_us = known.count_beacon(), self._id in beacon.links
        has_news = beacon.notes is not known.notes
        if not (is_due or names_us or has_news or beacon.requests):
            return
        known.heard_us = now_us = self.node.now_us
        if is_due:
            known.review_beacons(
                beacon.number, rssi_dbm, self._edge_dbm, crowded=self._mac.is_crowded
            )
            self._untold[sender] = known.inbound
        if names_us:
            known.outbound = beacon.links[self._id]
        if ((is_due or names_us) and known.update_etx(now_us)) or has_news:
            known.notes = beacon.notes
            self._tell(known)
        for request in beacon.requests:
            if handler := self._request_handlers.get(type(request)):
                handler(request)

    def _tell(self, neighbour: Neighbour) -> None:
        for listener in self._listeners:
            listener(neighbour)


class BeaconLinks:
    """What the network layer uses of `Beacons`."""

    def __init__(self, beacons: Beacons) -> None:
        self.send = beacons.prober.send
        self.pause_s = beacons.prober.pause_s
        self.neighbour = beacons.neighbour
        self.hurry = beacons.hurry
