"""Routers in which each node chooses its own parent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from protocols.links.estimator import GOOD_ETX, Neighbour
from protocols.localizer import Localizer
from protocols.routing.forwarder import Forwarder
from sim.messages import Message
from sim.settings import settings
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import FEWEST_HOPS, LEAST_ETX, NEAREST_HEAD
from sim.wire import Address, Coordinate

Point = tuple[Coordinate, Coordinate]


@settings
class Hops(Forwarder):
    """Stays on the gradient: the fewest hops over links with an ETX of at most 4."""

    choice_reason = FEWEST_HOPS


@settings
class Consensus(Forwarder):
    """The distributed recurrent network y_u ← min (c_uv + y_v), started from infinity.

    With ETX as c, and a parent kept until another is better by half a transmission, it is close
    to CTP (Gnawali et al. 2009), without CTP's congestion signals.
    """

    choice_reason = LEAST_ETX

    def link_cost(self, etx: float) -> float:
        return etx


@dataclass(frozen=True, slots=True)
class Place(Message):
    """Where a node believes that it is, and that its head is."""

    own: Point | None
    head: Address
    target: Point


@settings
class Geographic(Forwarder):
    """Greedy forwarding on estimated positions (Finn 1987), over links with an ETX of at most 4.

    The head's position comes down the gradient. Weaker links are a last resort, and face routing
    is left out.

    Args:
        recover: Where no neighbour is nearer the head, follow the gradient. Without it, packets
            wait there, and most are lost.
    """

    recover: bool = True

    def install(self) -> None:
        super().install()
        self._place: Place | None = None
        self._announced: Place | None = None
        self._ranked: list[Neighbour] | None = None
        self._localizer = self.node.need(Localizer)
        self._localizer.on_estimate(lambda _: self.reroute())
        self.beacons.on_change(self._hear)

    def next_hops(self) -> Iterable[Neighbour]:
        if self._ranked is None:
            self._ranked = self._rank()
        yield from (neighbour for neighbour in self._ranked if neighbour.etx < math.inf)
        if self.recover:
            yield from super().next_hops()

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        return None, NEAREST_HEAD if parent in (self._ranked or ()) else FEWEST_HOPS

    def reroute(self) -> None:
        self._ranked = None
        self._locate()
        super().reroute()

    def _hear(self, neighbour: Neighbour) -> None:
        self._ranked = None
        if neighbour is self.gradient.parent or self.network.is_waiting:
            self.reroute()

    def _rank(self) -> list[Neighbour]:
        place = self._place
        if place is None:
            return []
        # No packet comes back to a node that does not relay, so any first step will do.
        limit_m = _left_m(place.own, place) if self.gradient.relays else math.inf
        steps = []
        for neighbour in self.beacons.table.values():
            if (theirs := neighbour.note(Place)) and theirs.head == place.head:
                left_m = -1 if neighbour.id == place.head else _left_m(theirs.own, place)
                if left_m < limit_m:
                    steps.append((max(neighbour.etx, GOOD_ETX), left_m, neighbour.id))
        return [self.beacons.table[node] for *_, node in sorted(steps)]

    def _locate(self) -> None:
        estimate, parent = self._localizer.estimate, self.gradient.parent
        own = (estimate.x, estimate.y) if estimate else None
        place = None
        if self.gradient.is_root and own:
            place = Place(own, self.node.id, own)
        elif parent and (above := parent.note(Place)):
            place = Place(own, above.head, above.target)
        if place == self._place:
            return
        self._place = place
        if place is None:
            self.beacons.unsay(Place)
        elif self.gradient.relays:
            self.beacons.say(place)
            if self._is_news(place):
                self._announced = place
                self.beacons.hurry(2)

    def _is_news(self, place: Place) -> bool:
        """Whether the head is another, or the distance to it has changed by a tenth."""
        last = self._announced
        if last is None or last.head != place.head:
            return True
        return not math.isclose(_left_m(last.own, last), _left_m(place.own, place), rel_tol=0.1)


def _left_m(point: Point | None, place: Place) -> float:
    return math.dist(point, place.target) if point else math.inf
