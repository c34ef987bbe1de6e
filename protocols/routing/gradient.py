"""The way from each node to a root, built from the roots' announcements in beacons."""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter

from protocols.links.beacons import Beacons
from protocols.links.estimator import GOOD_ETX, Neighbour
from protocols.network.table import MAX_HOPS
from protocols.routing.adverts import Advert, Claim, Renewal, Vocabulary
from sim.node import Node
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import HEAD, HEAD_HEARD, HEAD_LOST
from sim.wire import REAL_16, REAL_32, rounded

HYSTERESIS = 0.5
HOLD_DOWN_PACES = 16

Preference = tuple[float, int]
# Lower is better: a weak link, the preference for the root, the cost, and the link's ETX.
Merit = tuple[bool, Preference, float, float]


def hop_cost(etx: float) -> float:
    """A good link is one hop. A weak one counts for its ETX, and so is a last resort."""
    return 1 if etx <= GOOD_ETX else round(etx)


class Gradient:
    """A distance vector that stays free of loops as Babel does (Chroboczek 2011, RFC 6126).

    A node takes only a parent whose floor is below its own, or whose term or version is newer. If
    that rules out its best neighbour it asks the root for a new version. A dead root gives none,
    so its gradient drains away with no counting to infinity. A restarted node has lost its floor,
    and waits for a new version too.

    Args:
        relays: Whether the node offers its way to others.
        preference: Among roots, lower is better, and None refuses one.
        on_rival: Hears of the other roots in reach of a root.
        names_head: Whether the trace calls this gradient's root the node's head.
    """

    def __init__(
        self,
        node: Node,
        vocabulary: Vocabulary,
        link_cost: Callable[[float], float] = hop_cost,
        *,
        relays: bool = True,
        preference: Callable[[Claim], Preference | None] = lambda _: (0, 0),
        on_rival: Callable[[Claim], None] = lambda _: None,
        names_head: bool = True,
    ) -> None:
        self.advert: Advert | None = None
        self.parent: Neighbour | None = None
        self.root: int | None = None
        self.is_root = False
        self.relays = relays
        self._node = node
        self._advert_type, self._renewal_type = vocabulary
        self._link_cost = link_cost
        self._preference = preference
        self._on_rival = on_rival
        self._names_head = names_head
        self._beacons = beacons = node.need(Beacons)
        self._merit: Merit | None = None
        self._floors: dict[int, Advert] = {}
        self._request: Renewal | None = None
        self._barred: Neighbour | None = None
        self._renewal_awaited = False
        self._asked_s = self._hold_down_until_s = -math.inf
        self._announced_cost = 0.0
        self._term = -1
        self._listeners: list[Callable[[], None]] = []
        beacons.on_change(self._hear)
        beacons.on_request(self._renewal_type, self._hear_request)
        node.on(self._renewal_type, self._hear_renewal)
        if node.restarted:
            self._hold_down_until_s = node.now + relays * HOLD_DOWN_PACES * beacons.pace_s
            self._ask(self._renewal_type())

    @property
    def claim(self) -> Claim | None:
        """The announcement of this node's root."""
        return self.advert.claim if self.advert else None

    def way_of(self, neighbour: Neighbour) -> Advert | None:
        """What a neighbour last said of its own way."""
        return neighbour.notes.get(self._advert_type)

    def on_change(self, listener: Callable[[], None]) -> None:
        """Calls `listener` when `parent` or `advert` has changed."""
        self._listeners.append(listener)

    def lead(self, reason: Reason, cell: int | None = None, rank: float = 0) -> None:
        """Makes this node a root, or replaces its claim."""
        self.is_root = True
        self._ask(None)
        self._term = max(int(self._node.now), self._term + 1)
        claim = Claim(self._node.id, self._term, cell, rounded(*REAL_32.grain, rank))
        self._adopt(None, self._advert_type(claim, 0, 0, 0, 0, None), reason)

    def resign(self) -> None:
        self.is_root = False
        self.reconsider()

    def forget(self, reason: Reason) -> None:
        """Drops the root, or stops being one, without a word: for when all nodes do at once."""
        self.is_root = False
        self._merit = self._barred = None
        self._ask(None)
        self._beacons.unsay(self._advert_type)
        self._adopt(None, None, reason, announce=False)

    def solicit(self) -> None:
        """Asks the neighbours once more, if there is no way to a root."""
        if self.advert is None:
            self._beacons.solicit(self._request or self._renewal_type(), 2)

    def turned_back(self, hop: Neighbour) -> None:
        self._beacons.hurry()

    def next_hops(self) -> Iterator[Neighbour]:
        if self.parent:
            yield self.parent
            yield from self.offers()

    def offers(self) -> list[Neighbour]:
        """The neighbours with a way to a root that does not start with this node, best first."""
        return [own for _, own in sorted(self._weighed(), key=lambda own: (own[0], own[1].id))]

    def nearer(self) -> list[Neighbour]:
        """Those of `offers` that are nearer to this node's root than it is."""
        own = self.advert
        return [
            neighbour
            for neighbour in self.offers()
            if own and (way := self._way(neighbour)).claim == own.claim and way.cost < own.cost
        ]

    def reconsider(self) -> None:
        """Chooses the parent afresh."""
        if self.is_root:
            return
        offers = self._weighed()
        if self._node.now < self._hold_down_until_s:
            for _, neighbour in offers:
                self._hold_down(self._way(neighbour))
        offers.sort(key=itemgetter(0))
        best, parent = next((own for own in offers if self._is_feasible(own[1])), (None, None))
        kept = next((m for m, own in offers if own is self.parent and self._is_feasible(own)), None)
        if kept and best and not _beats(best, kept, HYSTERESIS):
            best, parent = kept, self.parent
        if parent and self.parent and not kept:
            self._beacons.prober.verify(parent)
        self._merit = best
        # An offer that is far better than the one taken must have been ruled out.
        self._barred = offers[0][1] if offers and _beats(offers[0][0], best, 1.5) else None
        if self._barred:
            own = self._floors[self._way(self._barred).claim.head]
            self._ask(self._renewal_type(own.claim, own.version, self._barred.id))
        elif best and not best[0]:
            self._ask(None)
        elif self.advert and (not best or parent is not self.parent):
            self._ask(self._renewal_type())
        if parent and best:
            self._adopt(parent, self._advert_through(parent, best[2]), HEAD_HEARD)
        else:
            self._adopt(None, None, HEAD_LOST)

    def _way(self, neighbour: Neighbour) -> Advert:
        return neighbour.notes[self._advert_type]  # type: ignore[no-any-return]

    def _weighed(self) -> list[tuple[Merit, Neighbour]]:
        return [(m, own) for own in self._beacons.table.values() if (m := self._merit_of(own))]

    def _merit_of(self, neighbour: Neighbour) -> Merit | None:
        way: Advert | None = neighbour.notes.get(self._advert_type)
        etx, own_id = neighbour.etx, self._node.id
        if way is None or etx == math.inf or way.parent == own_id or way.hops >= MAX_HOPS:
            return None
        preference = self._preference(way.claim)
        if preference is None or way.claim.head == own_id:
            return None
        return etx > GOOD_ETX, preference, way.cost + self._link_cost(etx), etx

    def _hold_down(self, way: Advert) -> None:
        """After a restart, any way of this version but the root's own may lead through here."""
        floor = self._advert_type(way.claim, way.version, 1e-9, 0, 0, None)
        self._floors.setdefault(way.claim.head, floor)

    def _is_feasible(self, neighbour: Neighbour) -> bool:
        way = self._way(neighbour)
        own = self._floors.get(way.claim.head)
        return own is None or _distance(way, neighbour.id) < _distance(own, self._node.id)

    def _advert_through(self, parent: Neighbour, cost: float) -> Advert:
        way, cost = self._way(parent), rounded(*REAL_16.grain, cost)  # as neighbours will see it
        own = self._floors.get(way.claim.head)
        same = own and own.claim == way.claim and own.version == way.version
        floor = min(own.floor, cost) if own and same else cost
        return self._advert_type(way.claim, way.version, floor, cost, way.hops + 1, parent.id)

    def _adopt(
        self,
        parent: Neighbour | None,
        advert: Advert | None,
        reason: Reason,
        *,
        announce: bool = True,
    ) -> None:
        before, claim_before = self.advert, self.claim
        if advert == before:
            return
        self.parent, self.advert = parent, advert
        self.root = advert.claim.head if advert else None
        self._beacons.prober.watch(self, parent)
        claim = self.claim
        if claim != claim_before and self._names_head:
            head, _, cell, _ = claim or (None,) * 4
            self._node.record(HEAD, peer=head, cell=cell, reason=reason)
        if announce and (self.relays or self.is_root):
            self._announce(before)
        for listener in self._listeners:
            listener()

    def _announce(self, before: Advert | None) -> None:
        advert, beacons = self.advert, self._beacons
        if advert is None:
            beacons.unsay(self._advert_type)
            beacons.hurry(2)
            return
        self._floors[advert.claim.head] = advert
        beacons.say(advert)
        if before is None or before.claim != advert.claim:
            beacons.hurry(2)
        elif self._renewal_awaited and advert.version > before.version:
            beacons.hurry()
        elif abs(advert.cost - self._announced_cost) >= max(1, advert.cost / 5):
            beacons.hurry()
            self._announced_cost = advert.cost
            return
        else:
            return
        self._renewal_awaited = False
        self._announced_cost = advert.cost

    def _ask(self, request: Renewal | None) -> None:
        if request != self._request:
            self._request = request
            if request:
                self._beacons.solicit(request)
            else:
                self._beacons.withdraw(self._renewal_type)

    def _hear(self, neighbour: Neighbour) -> None:
        if neighbour is self.parent or neighbour is self._barred:
            self.reconsider()
            return
        way: Advert | None = neighbour.notes.get(self._advert_type)
        if way is None:
            return
        if way.parent == self._node.id:
            if way.claim != self.claim:  # this child has missed the news
                self._beacons.hurry()
        elif merit := self._merit_of(neighbour):
            if not self.is_root:
                if _beats(merit, self._merit, HYSTERESIS):
                    self.reconsider()
            elif not merit[0]:
                self._on_rival(way.claim)

    def _hear_request(self, request: Renewal) -> None:
        if self.advert and (self.relays or self.is_root):
            if request.claim is None:
                self._beacons.hurry()
            elif request.claim == self.advert.claim and request.via == self._node.id:
                self._renew(self.advert, request)

    def _hear_renewal(self, renewal: Renewal, sender: int, rssi_dbm: int) -> None:
        if self.advert and renewal.claim == self.advert.claim:
            self._renew(self.advert, renewal)
        else:
            self._beacons.hurry()

    def _renew(self, own: Advert, renewal: Renewal) -> None:
        if own.version > renewal.version:
            self._beacons.hurry()
            return
        self._renewal_awaited = True
        if self.parent is None:
            advert = self._advert_type(own.claim, renewal.version + 1, 0, 0, 0, None)
            self._adopt(None, advert, HEAD_HEARD)
        elif self._node.now >= self._asked_s + self._beacons.pace_s:
            self._asked_s = self._node.now
            # After a pause, because every node that heard the request is about to do the same.
            self._node.after(self._beacons.prober.pause_s(), lambda: self._pass_up(renewal))

    def _pass_up(self, renewal: Renewal) -> None:
        if self.parent and self.claim == renewal.claim:
            self._beacons.prober.send(renewal, self.parent)


def _distance(way: Advert, node: int) -> tuple[int, int, float, int]:
    """Babel's feasibility distance, which falls strictly along every way."""
    return -way.claim.term, -way.version, way.floor, node


def _beats(merit: Merit, other: Merit | None, margin: float) -> bool:
    return other is None or (merit[0], merit[1], merit[2] + margin) < other[:3]
