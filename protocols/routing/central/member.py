"""Each node's part: to report its links, and to take the parent that it is assigned."""

import math

from protocols.links.estimator import Neighbour
from protocols.network.table import Destination
from protocols.routing.adverts import Claim
from protocols.routing.central.messages import Assignment, Report
from protocols.routing.forwarder import Forwarder
from sim.node import Timer

LINKS_PER_REPORT = 10
FIRST_WAIT_PACES = 8
LONGEST_WAIT_PACES = 1024
NEAR_HOPS = 3
MOST_REMOTE = 4


class Member:
    """`assigned` is the parent, if there is one, and `cost` that of the way through it."""

    def __init__(self, router: Forwarder) -> None:
        self._router = router
        self._gradient = router.gradient
        self._beacons = router.beacons
        self._timer: Timer | None = None
        self.join(None)
        router.beacons.on_change(self._hear)
        router.network.on_control(Assignment, self._obey)

    def join(self, claim: Claim | None) -> None:
        """Starts afresh under another root."""
        self.claim = claim
        self.assigned: Neighbour | None = None
        self.cost = 0.0
        self._reported: dict[int, int] = {}
        self.report_again(afresh=True)

    def is_usable(self, neighbour: Neighbour) -> bool:
        way = self._gradient.way_of(neighbour)
        return way is not None and way.claim == self.claim and neighbour.etx < math.inf

    def report_again(self, *, afresh: bool = False) -> None:
        """Plans a report, whether or not a link has changed."""
        self._answered = False
        if afresh:
            self._wait_paces = FIRST_WAIT_PACES
            if self._timer:
                self._timer.cancel()
            self._timer = None
        self._plan_report()

    def _hear(self, neighbour: Neighbour) -> None:
        if neighbour is self.assigned and not self.is_usable(neighbour):
            self.assigned = None
            self.report_again(afresh=True)
            self._router.reroute()
        elif self._timer is None and self._is_news(neighbour):
            self._plan_report()

    def _plan_report(self) -> None:
        """Waits twice as long after each report, so that a restless link costs little."""
        if self._timer is None and self._gradient.parent:
            wait_s = self._wait_paces * self._beacons.pace_s * self._router.random.uniform(0.5, 1.5)
            self._timer = self._router.node.after(wait_s * self._remoteness() ** 2, self._report)

    def _remoteness(self) -> float:
        """Far from the root a report costs more and matters less, so it is slower and rarer."""
        advert = self._gradient.advert
        return min(max(advert.hops / NEAR_HOPS, 1), MOST_REMOTE) if advert else 1

    def _report(self) -> None:
        self._timer = None
        neighbours = self._beacons.table.values()
        if self.claim and (not self._answered or any(map(self._is_news, neighbours))):
            best = sorted(filter(self.is_usable, neighbours), key=self._promise)[:LINKS_PER_REPORT]
            self._reported = {neighbour.id: round(10 * neighbour.etx) for neighbour in best}
            report = Report(self.claim.head, self._reported)
            self._router.network.send_control(report, Destination(self._router.root_kind))
            self._wait_paces = min(2 * self._wait_paces, LONGEST_WAIT_PACES)
            self.report_again()

    def _is_news(self, neighbour: Neighbour) -> bool:
        """Whether the link in use is half a transmission worse, or a rival to it as much better."""
        used, reported = self.assigned, self._reported.get(neighbour.id, math.inf)
        if used is None:
            return True
        margin = 5 * self._remoteness()
        if neighbour is used:
            return 10 * used.etx >= reported + margin
        return (
            10 * neighbour.etx <= reported - margin
            and self.is_usable(neighbour)
            and self._promise(neighbour) < self._promise(used)
        )

    def _promise(self, neighbour: Neighbour) -> float:
        """The least that the way through a neighbour can cost: its hops, and the link to it."""
        way = self._gradient.way_of(neighbour)
        return way.cost + neighbour.etx if way else math.inf

    def _obey(self, assignment: Assignment, controller: int) -> None:
        parent = self._beacons.neighbour(assignment.parent)
        if not self.is_usable(parent):
            self.report_again()
            return
        if self.assigned and parent is not self.assigned:
            self._beacons.prober.verify(parent)
        self.assigned, self.cost, self._answered = parent, assignment.cost, True
        self._router.reroute()
