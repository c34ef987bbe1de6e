"""The way from each node to a head, built from the heads' announcements in beacons."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from protocols.neighbours import GOOD_ETX, Beacons, Neighbour
from sim.frames import Message
from sim.node import Node
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import HEAD, HEAD_HEARD, HEAD_LOST

MAX_HOPS = 255
HYSTERESIS = 0.5

Preference = tuple[float, int]
# Lower is better: a weak link, the preference for the head, the cost, and the link's ETX.
Merit = tuple[bool, Preference, float, float]


class Claim(NamedTuple):
    """A head's announcement, 8 bytes. `term` tells it from the same node's earlier ones."""

    head: int
    term: int
    cell: int | None = None
    rank: float = 0


@dataclass(frozen=True, slots=True)
class Advert(Message):
    """A node's way to a head. `floor` is the least cost that it has had in this `version`."""

    size_bytes = 17
    claim: Claim
    version: int
    floor: float
    cost: float
    hops: int
    parent: int | None


@dataclass(frozen=True, slots=True)
class Renewal(Message):
    """Asks for a newer version of a claim; in a beacon with no claim, for any way at all."""

    purpose = "routing"
    size_bytes = 11
    claim: Claim | None = None
    version: int = 0


def hop_cost(etx: float) -> float:
    """A good link is one hop. A weak one counts for its ETX, and so is a last resort."""
    return 1 if etx <= GOOD_ETX else round(etx)


class Gradient:
    """A distance vector that stays free of loops as Babel does (Chroboczek 2011, RFC 6126).

    A node takes only a parent whose floor is below its own, or whose version is newer. If that
    rules out its best neighbour it asks the head for a new version. A dead head gives none, so
    its gradient drains away with no counting to infinity.

    Its owners set `link_cost`, `preference` (lower is better, None refuses a head), `relays`
    and `on_rival`, which hears of the other heads in reach of a head.
    """

    def __init__(self, node: Node) -> None:
        self.advert: Advert | None = None
        self.parent: Neighbour | None = None
        self.is_head = False
        self.relays = True
        self.link_cost: Callable[[float], float] = hop_cost
        self.preference: Callable[[Claim], Preference | None] = lambda _: (0, 0)
        self.on_rival: Callable[[Claim], None] = lambda _: None
        self._node = node
        self._beacons = node.need(Beacons)
        self._random = node.stream("Gradient")
        self._merit: Merit | None = None
        self._floors: dict[int, Advert] = {}
        self._plea: Renewal | None = None
        self._barred: Neighbour | None = None
        self._renewal_awaited = False
        self._asked_s = -math.inf
        self._announced_cost = 0.0
        self._listeners: list[Callable[[], None]] = []
        self._beacons.on_change(self._hear)
        self._beacons.on_plea(self._hear_plea)
        node.on(Renewal, self._hear_renewal)
        if node.restarted:
            self._plead(Renewal())

    @property
    def claim(self) -> Claim | None:
        """The announcement of this node's head."""
        return self.advert.claim if self.advert else None

    def on_change(self, listener: Callable[[], None]) -> None:
        """Calls `listener` when `parent` or `advert` has changed."""
        self._listeners.append(listener)

    def lead(self, reason: Reason, cell: int | None = None, rank: float = 0) -> None:
        """Makes this node a head, or replaces its claim."""
        self.is_head = True
        self._plead(None)
        claim = Claim(self._node.id, self._random.getrandbits(16), cell, rank)
        self._adopt(None, Advert(claim, 0, 0, 0, 0, None), reason)

    def resign(self) -> None:
        self.is_head = False
        self.reconsider()

    def forget(self, reason: Reason) -> None:
        """Drops the head, or stops being one, without a word: for when all nodes do at once."""
        self.is_head = False
        self._merit = self._barred = None
        self._plead(None)
        self._beacons.unsay(Advert)
        self._adopt(None, None, reason, announce=False)

    def solicit(self) -> None:
        """Asks the neighbours once more, if there is no way to a head."""
        if self.advert is None:
            self._beacons.plead(self._plea or Renewal(), 2)

    def offers(self) -> list[Neighbour]:
        """The neighbours with a way to a head that does not start with this node, best first."""
        merits = [(m, n.id) for n in self._beacons.table.values() if (m := self._merit_of(n))]
        return [self._beacons.table[node] for _, node in sorted(merits)]

    def nearer(self) -> list[Neighbour]:
        """Those of `offers` that are nearer to this node's head than it is."""
        own = self.advert
        return [
            neighbour
            for neighbour in self.offers()
            if own and (way := neighbour.notes[Advert]).claim == own.claim and way.cost < own.cost
        ]

    def reconsider(self) -> None:
        """Chooses the parent afresh."""
        if self.is_head:
            return
        best: Merit | None = None
        best_barred: Merit | None = None
        parent = barred = kept = None
        for neighbour in self._beacons.table.values():
            merit = self._merit_of(neighbour)
            if merit is None:
                continue
            if self._is_feasible(neighbour):
                if neighbour is self.parent:
                    kept = merit
                if best is None or merit < best:
                    best, parent = merit, neighbour
            elif best_barred is None or merit < best_barred:
                best_barred, barred = merit, neighbour
        if kept and best and not _beats(best, kept, HYSTERESIS):
            best, parent = kept, self.parent
        if parent and self.parent and not kept:
            self._beacons.verify(parent)
        self._merit = best
        self._barred = barred if best_barred and _beats(best_barred, best, 1.5) else None
        if self._barred:
            own = self._floors[self._barred.notes[Advert].claim.head]
            self._plead(Renewal(own.claim, own.version))
        elif best and not best[0]:
            self._plead(None)
        elif self.advert and (not best or parent is not self.parent):
            self._plead(Renewal())
        if parent and best:
            self._adopt(parent, self._advert_through(parent, best[2]), HEAD_HEARD)
        else:
            self._adopt(None, None, HEAD_LOST)

    def _merit_of(self, neighbour: Neighbour) -> Merit | None:
        way: Advert | None = neighbour.notes.get(Advert)
        etx, own_id = neighbour.etx, self._node.id
        if way is None or etx == math.inf or way.parent == own_id or way.hops >= MAX_HOPS:
            return None
        preference = self.preference(way.claim)
        if preference is None or way.claim.head == own_id:
            return None
        return etx > GOOD_ETX, preference, way.cost + self.link_cost(etx), etx

    def _is_feasible(self, neighbour: Neighbour) -> bool:
        way: Advert = neighbour.notes[Advert]
        own = self._floors.get(way.claim.head)
        if own is None or own.claim != way.claim:
            return True
        return (-way.version, way.floor, neighbour.id) < (-own.version, own.floor, self._node.id)

    def _advert_through(self, parent: Neighbour, cost: float) -> Advert:
        way: Advert = parent.notes[Advert]
        own = self._floors.get(way.claim.head)
        same = own and own.claim == way.claim and own.version == way.version
        floor = min(own.floor, cost) if own and same else cost
        return Advert(way.claim, way.version, floor, cost, way.hops + 1, parent.id)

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
        self._beacons.watch(parent)
        claim = self.claim
        if claim != claim_before:
            head, _, cell, _ = claim or (None,) * 4
            self._node.record(HEAD, peer=head, cell=cell, reason=reason)
        if announce and (self.relays or self.is_head):
            self._announce(before)
        for listener in self._listeners:
            listener()

    def _announce(self, before: Advert | None) -> None:
        advert, beacons = self.advert, self._beacons
        if advert is None:
            beacons.unsay(Advert)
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

    def _plead(self, plea: Renewal | None) -> None:
        if plea != self._plea:
            self._plea = plea
            self._beacons.plead(plea)

    def _hear(self, neighbour: Neighbour) -> None:
        if neighbour is self.parent or neighbour is self._barred:
            self.reconsider()
            return
        way: Advert | None = neighbour.notes.get(Advert)
        if way is None:
            return
        if way.parent == self._node.id:
            if way.claim != self.claim:  # this child has missed the news
                self._beacons.hurry()
        elif merit := self._merit_of(neighbour):
            if not self.is_head:
                if _beats(merit, self._merit, HYSTERESIS):
                    self.reconsider()
            elif not merit[0]:
                self.on_rival(way.claim)

    def _hear_plea(self, plea: Message) -> None:
        if isinstance(plea, Renewal) and self.advert and (self.relays or self.is_head):
            if plea.claim is None:
                self._beacons.hurry()
            elif plea.claim == self.advert.claim:
                self._renew(self.advert, plea)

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
            self._adopt(None, Advert(own.claim, renewal.version + 1, 0, 0, 0, None), HEAD_HEARD)
        elif self._node.now >= self._asked_s + self._beacons.pace_s:
            self._asked_s = self._node.now
            # After a pause, because every node that heard the plea is about to do the same.
            self._node.after(self._beacons.pause_s(), lambda: self._pass_up(renewal))

    def _pass_up(self, renewal: Renewal) -> None:
        if self.parent and self.claim == renewal.claim:
            self._beacons.send(renewal, self.parent)


def _beats(merit: Merit, other: Merit | None, margin: float) -> bool:
    return other is None or (merit[0], merit[1], merit[2] + margin) < other[:3]
