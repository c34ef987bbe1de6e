"""The controller's part: to keep the reports in a graph, and to send out its solution."""

import math
from collections.abc import Callable, Mapping

import networkx as nx

from protocols.network.table import Destination
from protocols.routing.central.cells import OwnCells
from protocols.routing.central.load import easy_hz, least_supply_hz
from protocols.routing.central.messages import Assignment, Poll, Report
from protocols.routing.central.timetable import Timetable
from protocols.routing.forwarder import Forwarder
from sim.node import Timer
from sim.trace.events.routing import SOLVED

SOLVE_WAIT_PACES, MENDING_PACES = 3, 1
LARGE_GRAPH = 400
POLL_PACES = 16
MOST_PARENTS = 3
LEAST_SHARE, SHARE_NEWS = 0.05, 0.1
BUSY_SLOTS = 0.5  # a relay that works in more of the slots is worth a detour

Shares = Mapping[int, float]
Solution = tuple[Mapping[int, int | Shares], Mapping[int, float]]
Solve = Callable[["nx.DiGraph[int]", int], Solution]


class Controller:
    """Runs on a root, or on its coordinator, for as long as that root's claim stands."""

    def __init__(self, router: Forwarder, root: int, solve: Solve, cells: OwnCells | None) -> None:
        self._router = router
        self._root = root
        self._solve = solve
        self._cells = cells
        self._timetable = None
        if cells:
            slot_s, channels = cells.mac.slot_length_s, len(cells.mac.channels)
            self._timetable = Timetable(cells.schedule, slot_s, channels, router.random)
        self._reports: dict[int, Report] = {}
        self._assignments: dict[int, Assignment] = {}
        self._unanswered: set[int] = set()
        self._polls: dict[int, Timer] = {}
        self._timer: Timer | None = None
        self._due_s = 0.0

    def stop(self) -> None:
        for timer in self._timer, *self._polls.values():
            if timer:
                timer.cancel()

    def take(self, report: Report, member: int) -> None:
        before, self._reports[member] = self._reports.get(member), report
        if poll := self._polls.pop(member, None):
            poll.cancel()
        if self._timetable:
            for neighbour in *report.links, *(report.heard or ()):
                self._timetable.hear(member, neighbour)
        assignment = self._assignments.get(member)
        lost = (assignment.shares.keys() if assignment else set()) - report.links.keys()
        for parent in lost:
            self._poll(parent)
        # While a route works, a falling battery can wait, as can all news in a large graph.
        is_steady = before and report.supply_hz and report.supply_hz == before.supply_hz
        can_wait = (is_steady and report.battery_j) or len(self._reports) > LARGE_GRAPH
        if assignment and can_wait and not lost:
            self._send(assignment, member)
            self._plan_solve(len(self._reports))
        else:
            self._unanswered.add(member)
            is_mending = self._cells and not self._cells.schedule.is_forming
            self._plan_solve(MENDING_PACES if is_mending else SOLVE_WAIT_PACES)

    def _poll(self, member: int) -> None:
        """A node that its child has lost is taken for dead, unless it reports."""

        def bury() -> None:
            del self._reports[member], self._polls[member]
            self._plan_solve(SOLVE_WAIT_PACES)

        if self._timetable and member in self._reports and member not in self._polls:
            self._send(Poll(), member)
            wait_s = POLL_PACES * self._router.beacons.pace_s
            self._polls[member] = self._router.node.after(wait_s, bury)

    def _plan_solve(self, paces: int) -> None:
        node, wait_s = self._router.node, paces * self._router.beacons.pace_s
        if not (self._timer and self._timer.pending and self._due_s <= node.now + wait_s):
            if self._timer:
                self._timer.cancel()
            self._due_s = node.now + wait_s
            self._timer = node.after(wait_s, self._assign)

    def _send(self, message: Assignment | Poll, member: int) -> None:
        self._router.network.send_control(message, Destination(self._router.root_kind, member))

    def _assign(self) -> None:
        graph, table, before = self._graph(), self._timetable, self._assignments
        parents, costs = self._solve(graph, self._root)
        shares: dict[int, Shares] = {}
        for member, solved in parents.items():
            if isinstance(solved, Mapping):
                shares[member] = _trimmed(solved, before[member].shares if member in before else {})
            else:
                shares[member] = {_sparing(graph, member, solved, costs): 1}
        if table:
            table.deal(table.demands(graph, shares, self._router.node.id))
        self._assignments, assigned = {}, 0
        for member in sorted(shares, key=costs.__getitem__):
            own, old = shares[member], before.get(member)
            cells = tuple((*table.cells[member, parent],) for parent in own) if table else None
            self._assignments[member] = new = Assignment(own, round(costs[member]) / 10, cells)
            if member in self._unanswered or not old or (old.shares, old.cells) != (own, cells):
                self._send(new, member)
                assigned += 1
        self._unanswered -= shares.keys()
        arcs = graph.number_of_edges()
        self._router.node.record(SOLVED, graph_nodes=len(graph), graph_arcs=arcs, assigned=assigned)

    def _graph(self) -> "nx.DiGraph[int]":
        node, reports = self._router.node, self._reports
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_node(self._root)
        fullest_j = max((report.battery_j or 0 for report in reports.values()), default=0)
        least_hz = least_supply_hz(node, scheduled=bool(self._cells), for_batteries=fullest_j > 0)
        slots_hz = BUSY_SLOTS / self._cells.mac.slot_length_s if self._cells else math.inf
        battery_hz = easy_hz(node)
        for member, report in reports.items():
            supply = report.supply_hz or (least_hz / 2 if least_hz < math.inf else 1)
            capacity = battery_hz * report.battery_j / fullest_j if report.battery_j else math.inf
            graph.add_node(member, supply=supply, capacity=min(capacity, slots_hz))
            assignment = self._assignments.get(member)
            shares = assignment.shares if assignment else {}
            for parent, tenths in report.links.items():
                if parent in shares or parent not in self._polls:
                    graph.add_edge(member, parent, weight=tenths, share=shares.get(parent, 0))
        return graph


def _sparing(graph: "nx.DiGraph[int]", member: int, parent: int, costs: Mapping[int, float]) -> int:
    """The parent in force if it is as good as the solver's."""
    for old, arc in graph[member].items():
        if arc["share"] == 1 and arc["weight"] + costs.get(old, math.inf) < costs[member] + 0.5:
            return old
    return parent


def _trimmed(solved: Shares, old: Shares) -> Shares:
    """The largest few shares, or those in force if they are much the same."""
    first, *others = sorted(solved, key=lambda parent: -solved[parent])[:MOST_PARENTS]
    kept = [first, *(parent for parent in others if solved[parent] >= LEAST_SHARE)]
    new = {parent: solved[parent] / sum(solved[own] for own in kept) for parent in kept}
    is_same = new.keys() == old.keys() and all(abs(new[p] - old[p]) < SHARE_NEWS for p in new)
    return old if is_same else new
