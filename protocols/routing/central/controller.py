"""The controller's part: to keep the reported links in a graph, and to send out its solution."""

from collections.abc import Callable, Mapping

import networkx as nx

from protocols.network.table import Destination
from protocols.routing.central.messages import Assignment, Report
from protocols.routing.forwarder import Forwarder
from sim.node import Timer
from sim.trace.events.routing import SOLVED

SOLVE_WAIT_PACES = 3
LARGE_GRAPH = 400

Solution = tuple[Mapping[int, int], Mapping[int, float]]
Solve = Callable[["nx.DiGraph[int]", int], Solution]


class Controller:
    """Runs on a root, or on its coordinator, for as long as that root's claim stands."""

    def __init__(self, router: Forwarder, root: int, solve: Solve) -> None:
        self._router = router
        self._root = root
        self._solve = solve
        self._graph: nx.DiGraph[int] = nx.DiGraph()
        self._graph.add_node(root)
        self._parents: dict[int, int] = {}
        self._costs: dict[int, float] = {}
        self._timer: Timer | None = None
        self._due_s = 0.0

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def take(self, report: Report, member: int) -> None:
        graph = self._graph
        if member in graph:
            graph.remove_edges_from(list(graph.out_edges(member)))
        graph.add_weighted_edges_from((member, *link) for link in report.links.items())
        parent = self._parents.get(member, -1)
        if len(graph) > LARGE_GRAPH and parent in report.links:
            # Its route still works, so a large graph gathers more such news before it is solved.
            self._answer(member, parent)
            self._plan_solve(len(graph))
        else:
            self._parents.pop(member, None)  # so that it gets an answer
            self._plan_solve(SOLVE_WAIT_PACES)

    def _plan_solve(self, paces: int) -> None:
        node, wait_s = self._router.node, paces * self._router.beacons.pace_s
        if not (self._timer and self._timer.pending and self._due_s <= node.now + wait_s):
            self.stop()
            self._due_s = node.now + wait_s
            self._timer = node.after(wait_s, self._assign)

    def _answer(self, member: int, parent: int) -> None:
        assignment = Assignment(parent, round(self._costs[member]) / 10)
        self._router.network.send_control(assignment, Destination(self._router.root_kind, member))

    def _assign(self) -> None:
        graph = self._graph
        parents, costs = self._solve(graph, self._root)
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
        self._router.node.record(SOLVED, graph_nodes=len(graph), graph_arcs=arcs, assigned=assigned)
