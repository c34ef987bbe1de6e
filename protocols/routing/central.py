"""Routers whose head gathers link reports in a graph, solves it, and assigns parents."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import networkx as nx

from protocols.neighbours import Neighbour
from protocols.routing.forwarding import Forwarder
from protocols.routing.gradient import Advert, Claim
from protocols.routing.recurrent import solve_routes
from sim.frames import Message
from sim.node import Timer
from sim.settings import settings
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import ASSIGNED, FEWEST_HOPS, SOLVED

LINKS_PER_REPORT = 10
FIRST_WAIT_PACES = 8
LONGEST_WAIT_PACES = 1024
SOLVE_WAIT_PACES = 3
LARGE_GRAPH = 400
NEAR_HOPS = 3
MOST_REMOTE = 4

Solution = tuple[Mapping[int, int], Mapping[int, float]]


@dataclass(frozen=True, slots=True)
class Report(Message):
    """A node's most promising links, each with its ETX in tenths."""

    head: int
    links: Mapping[int, int]

    @property
    def size_bytes(self) -> int:
        return 3 + 3 * len(self.links)


@dataclass(frozen=True, slots=True)
class Assignment(Message):
    size_bytes = 4
    parent: int
    cost: float


@settings
class Central(Forwarder):
    """A node follows the hop gradient until it is assigned a parent, and when that one fails.

    Subclass it, and give `solve`. In its graph an arc u→v has the `weight` that u
    reported for sending to v, in tenths of a transmission.
    """

    def setup(self) -> None:
        super().setup()
        self._claim: Claim | None = None
        self._report_timer: Timer | None = None
        self._solve_timer: Timer | None = None
        self._solve_due_s = 0.0
        self._forget()
        self.beacons.on_change(self._hear)
        self.mail.on(Report, self._file)
        self.mail.on(Assignment, self._obey)

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        """The parent, and the cost to the head, of each node that can reach it."""
        raise NotImplementedError

    def next_hops(self) -> Iterable[Neighbour]:
        if self._assigned and self._is_usable(self._assigned):
            yield self._assigned
        yield from super().next_hops()

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        return (self._cost, ASSIGNED) if parent is self._assigned else (None, FEWEST_HOPS)

    def reroute(self) -> None:
        if self.gradient.claim != self._claim:
            self._claim = self.gradient.claim
            self._forget()
            self._plan_report(afresh=True)
        super().reroute()

    def turned_back(self, parent: Neighbour) -> None:
        super().turned_back(parent)
        self._answered = False
        self._plan_report()

    def _forget(self) -> None:
        self._assigned: Neighbour | None = None
        self._cost = 0.0
        self._reported: Mapping[int, int] = {}
        self._answered = False
        self._wait_paces = FIRST_WAIT_PACES
        self._graph: nx.DiGraph[int] | None = None
        self._parents: dict[int, int] = {}
        self._costs: dict[int, float] = {}

    # On each node

    def _is_usable(self, neighbour: Neighbour) -> bool:
        way: Advert | None = neighbour.notes.get(Advert)
        return way is not None and way.claim == self._claim and neighbour.etx < math.inf

    def _hear(self, neighbour: Neighbour) -> None:
        if neighbour is self._assigned and not self._is_usable(neighbour):
            self._assigned, self._answered = None, False
            self._plan_report(afresh=True)
            self.reroute()
        elif self._report_timer is None and self._is_news(neighbour):
            self._plan_report()

    def _plan_report(self, *, afresh: bool = False) -> None:
        """Waits twice as long after each report, so that a restless link costs little."""
        if afresh:
            self._wait_paces = FIRST_WAIT_PACES
            if self._report_timer:
                self._report_timer.cancel()
            self._report_timer = None
        if self._report_timer is None and self.gradient.parent:
            wait_s = self._wait_paces * self.beacons.pace_s * self.random.uniform(0.5, 1.5)
            self._report_timer = self.node.after(wait_s * self._remoteness() ** 2, self._report)

    def _remoteness(self) -> float:
        """Far from the head a report costs more and matters less, so it is slower and rarer."""
        advert = self.gradient.advert
        return min(max(advert.hops / NEAR_HOPS, 1), MOST_REMOTE) if advert else 1

    def _report(self) -> None:
        self._report_timer = None
        neighbours = self.beacons.table.values()
        if self._claim and (not self._answered or any(map(self._is_news, neighbours))):
            best = sorted(filter(self._is_usable, neighbours), key=_promise)[:LINKS_PER_REPORT]
            links = {neighbour.id: round(10 * neighbour.etx) for neighbour in best}
            self._reported, self._answered = links, False
            self.mail.post(Report(self._claim.head, links))
            self._wait_paces = min(2 * self._wait_paces, LONGEST_WAIT_PACES)
            self._plan_report()

    def _is_news(self, neighbour: Neighbour) -> bool:
        """Whether the link in use is half a transmission worse, or a rival to it as much better."""
        used, reported = self._assigned, self._reported.get(neighbour.id, math.inf)
        if used is None:
            return True
        margin = 5 * self._remoteness()
        if neighbour is used:
            return 10 * used.etx >= reported + margin
        return (
            10 * neighbour.etx <= reported - margin
            and self._is_usable(neighbour)
            and _promise(neighbour) < _promise(used)
        )

    def _obey(self, assignment: Assignment, _: int) -> None:
        parent = self.beacons.neighbour(assignment.parent)
        self._answered = self._is_usable(parent)
        if not self._answered:
            self._plan_report()
            return
        if self._assigned and parent is not self._assigned:
            self.beacons.verify(parent)
        self._assigned, self._cost = parent, assignment.cost
        self.reroute()

    # At the office

    def _file(self, report: Report, member: int) -> None:
        if self._claim is None or report.head != self._claim.head:
            return
        if self._graph is None:
            self._graph = nx.DiGraph()
            self._graph.add_node(report.head)
        if member in self._graph:
            self._graph.remove_edges_from(list(self._graph.out_edges(member)))
        self._graph.add_weighted_edges_from((member, *link) for link in report.links.items())
        parent, size = self._parents.get(member, -1), len(self._graph)
        if size > LARGE_GRAPH and parent in report.links:
            # Its route still works, so a large graph gathers more such news before it is solved.
            self._answer(member, parent)
            self._plan_solve(size)
        else:
            self._parents.pop(member, None)  # so that it gets an answer
            self._plan_solve(SOLVE_WAIT_PACES)

    def _plan_solve(self, paces: int) -> None:
        due_s = self.node.now + paces * self.beacons.pace_s
        if self._solve_timer and self._solve_timer.pending:
            if self._solve_due_s <= due_s:
                return
            self._solve_timer.cancel()
        self._solve_due_s = due_s
        self._solve_timer = self.node.after(paces * self.beacons.pace_s, self._assign)

    def _answer(self, member: int, parent: int) -> None:
        self.mail.reply(member, Assignment(parent, round(self._costs[member]) / 10))

    def _assign(self) -> None:
        graph = self._graph
        if graph is None or self._claim is None:
            return
        parents, costs = self.solve(graph, self._claim.head)
        self._costs.update(costs)
        assigned = 0
        for member, parent in sorted(parents.items()):
            old = self._parents.get(member, -1)
            if old in costs and graph[member][old]["weight"] + costs[old] < costs[member] + 0.5:
                continue  # as good as the new one
            self._parents[member] = parent
            self._answer(member, parent)
            assigned += 1
        arcs = graph.number_of_edges()
        self.node.record(SOLVED, graph_nodes=len(graph), graph_arcs=arcs, assigned=assigned)


def _promise(neighbour: Neighbour) -> float:
    """The least that the way through a neighbour can cost: its hops, and the link to it."""
    way: Advert = neighbour.notes[Advert]
    return way.cost + neighbour.etx


@settings
class Recurrent(Central):
    """Least-ETX routes from the two-layer recurrent network: see `solve_routes`."""

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        routes = solve_routes(graph, [head], seed=self.random.getrandbits(32))
        return routes.parent, routes.cost


@settings
class Dijkstra(Central):
    """Least-ETX routes from networkx's Dijkstra."""

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        onward, costs = nx.dijkstra_predecessor_and_distance(graph.reverse(copy=False), head)
        return {node: nearer[0] for node, nearer in onward.items() if nearer}, costs
