"""The routers whose parents a controller assigns."""

from collections.abc import Iterable

import networkx as nx

from protocols.links.estimator import Neighbour
from protocols.routing.central.controller import Controller, Solution
from protocols.routing.central.member import Member
from protocols.routing.central.messages import Report
from protocols.routing.forwarder import Forwarder
from protocols.routing.recurrent import solve_routes
from sim.settings import settings
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import ASSIGNED, FEWEST_HOPS


@settings
class Central(Forwarder):
    """A node follows the hop gradient until it is assigned a parent, and when that one fails.

    Subclass it, and give `solve`. In its graph an arc u→v has the `weight` that u
    reported for sending to v, in tenths of a transmission.
    """

    def install(self) -> None:
        super().install()
        self._member = Member(self)
        self._controller: Controller | None = None
        self.network.on_control(Report, self._take)

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        """The parent, and the cost to the head, of each node that can reach it."""
        raise NotImplementedError

    def next_hops(self) -> Iterable[Neighbour]:
        if (assigned := self._member.assigned) and self._member.is_usable(assigned):
            yield assigned
        yield from super().next_hops()

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        member = self._member
        return (member.cost, ASSIGNED) if parent is member.assigned else (None, FEWEST_HOPS)

    def reroute(self) -> None:
        if self.gradient.claim != self._member.claim:
            self._member.join(self.gradient.claim)
            if self._controller:
                self._controller.stop()
            self._controller = None
        super().reroute()

    def turned_back(self, parent: Neighbour) -> None:
        super().turned_back(parent)
        self._member.report_again()

    def _take(self, report: Report, member: int) -> None:
        if report.head == self.gradient.root:
            self._controller = self._controller or Controller(self, report.head, self.solve)
            self._controller.take(report, member)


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
