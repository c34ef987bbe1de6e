"""The routers whose parents a controller assigns."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

import networkx as nx
from pydantic import Field

from protocols.links.estimator import Neighbour
from protocols.mac.tsch.central import CentralSchedule
from protocols.mac.tsch.mac import Tsch
from protocols.routing.central.cells import OwnCells
from protocols.routing.central.controller import LARGE_GRAPH, Controller, Solution
from protocols.routing.central.member import Member
from protocols.routing.central.messages import Report
from protocols.routing.forwarder import Forwarder
from protocols.routing.recurrent import Flows, solve_routes
from protocols.routing.router import Election
from sim.messages import Packet
from sim.node import Network, Protocol
from sim.settings import InputError, settings
from sim.trace.events.kinds import Reason
from sim.trace.events.routing import ASSIGNED, LEAST_ETX

LOYALTY, LARGE_LOYALTY = 0.95, 0.5  # a link in use counts for less, so that routes rest


@settings
class Central(Forwarder):
    """A node follows the gradient of least ETX until it is assigned parents, and when they fail.

    Subclass it, and give `solve`. In its graph an arc u→v has the `weight` that u reported for
    sending to v, in tenths of a transmission, and the `share` that u now sends there. A node that
    has reported has a `supply` of packets and a `capacity` for frames, both in a second. That
    capacity is what its slots allow under a central schedule and, if the router
    `weighs_batteries`, what its battery does.
    """

    choice_reason = LEAST_ETX
    makes_cells: ClassVar[bool] = True
    weighs_batteries: ClassVar[bool] = False

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        schedules = [mac.schedule for mac in stack if isinstance(mac, Tsch)]
        if network.find_all(Election) and any(isinstance(s, CentralSchedule) for s in schedules):
            raise InputError(
                "schedule=central cannot go with a clustering: each head knows only its own "
                "cluster, and nobody the ways from the heads on. Choose orchestra."
            )

    def install(self) -> None:
        super().install()
        mac, self._cells = self.node.find(Tsch), None
        if mac and isinstance(mac.schedule, CentralSchedule):
            self._cells = OwnCells(self.node, mac, mac.schedule, self.network)
        self._member = Member(self, self._cells, weighs_battery=self.weighs_batteries)
        self._controller: Controller | None = None
        self.network.on_control(Report, self._take)

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        """The parent, or the parents' shares, and the cost of each node that reaches the head."""
        raise NotImplementedError

    def link_cost(self, etx: float) -> float:
        return etx

    def send(self, packet: Packet) -> None:
        self._member.gauge.count_packet()
        super().send(packet)

    def next_hops(self) -> Iterable[Neighbour]:
        return itertools.chain(self._member.shares, self.gradient.next_hops())

    def pick(self, first: Neighbour) -> Neighbour:
        member = self._member
        member.gauge.count_frame()
        return member.draw_parent() if len(member.shares) > 1 else first

    def justify(self, parent: Neighbour) -> tuple[float | None, Reason]:
        member = self._member
        return (member.cost, ASSIGNED) if parent in member.shares else super().justify(parent)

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
            self._controller = self._controller or Controller(
                self, report.head, self.solve, self._cells
            )
            self._controller.take(report, member)


@settings
class Recurrent(Central):
    """Flows from the two-layer recurrent network: see `solve_routes`.

    They spare nodes whose batteries or slots are short. Otherwise they are the least-ETX routes.
    """

    weighs_batteries = True

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        loyalty = LARGE_LOYALTY if len(graph) > LARGE_GRAPH else LOYALTY
        arcs_of = dict(graph.adjacency())
        for arcs in arcs_of.values():
            for arc in arcs.values():
                arc["etx"] = arc["weight"] / 10 * (loyalty if arc["share"] else 1)
        flows = solve_routes(
            graph,
            [head],
            supply=nx.get_node_attributes(graph, "supply"),
            capacity=nx.get_node_attributes(graph, "capacity"),
            easy_load=1,
            weight="etx",
            seed=self.random.getrandbits(32),
        )
        assert isinstance(flows, Flows)
        costs = {head: 0.0}  # without the loyalty
        for node, shares in flows.shares.items():
            arcs = arcs_of[node]
            costs[node] = sum(s * (arcs[p]["weight"] + costs[p]) for p, s in shares.items())
        return flows.shares, costs


@settings
class Dijkstra(Central):
    """Least-ETX routes from networkx's Dijkstra.

    Args:
        battery_exponent: Above 0, nodes report their batteries, and a node's work counts for more
            by the fullest battery over its own, to this power. 4 puts off the first death well.
    """

    _: KW_ONLY
    battery_exponent: Annotated[float, Field(ge=0, le=16)] = 0

    @property
    def weighs_batteries(self) -> bool:  # type: ignore[override]
        return self.battery_exponent > 0

    def solve(self, graph: "nx.DiGraph[int]", head: int) -> Solution:
        backward = graph.reverse(copy=False)
        if not self.weighs_batteries:
            onward, costs = nx.dijkstra_predecessor_and_distance(backward, head)
            return {node: nearer[0] for node, nearer in onward.items() if nearer}, costs
        capacities = nx.get_node_attributes(graph, "capacity", math.inf)
        most = max(filter(math.isfinite, capacities.values()), default=1)
        prices = {n: max(most / own, 1) ** self.battery_exponent for n, own in capacities.items()}
        prices[head] = 0

        def work(receiver: int, sender: int, arc: dict[str, Any]) -> Any:
            return arc["weight"] * prices[sender] + 10 * prices[receiver]

        onward, nearest_first = nx.dijkstra_predecessor_and_distance(backward, head, weight=work)
        parents = {node: onward[node][0] for node in nearest_first if onward[node]}
        costs = {head: 0}
        for node, parent in parents.items():
            costs[node] = graph[node][parent]["weight"] + costs[parent]
        # As shares, since the controller would keep a parent in force whose ETX is as good.
        return {node: {parent: 1.0} for node, parent in parents.items()}, costs
