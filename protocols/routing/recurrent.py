"""Shortest paths by a two-layer recurrent network, for any networkx graph.

After Mathematical Problems in Engineering 2022, article 5175485. Routing to the sinks is the
program min cᵀx, Ax = b, x ≥ 0, where x is the flow on the arcs and every node supplies one unit. A
spanning tree splits the arcs. The flows on the other arcs are the first layer; the flows x_t that
they leave on the tree are the second. The network descends the energy cᵀx + ½ Σ μ min(x_t, 0)².
"""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from protocols.routing import recurrent_kernels as network
from protocols.routing.recurrent_kernels import NO_ARC, Arcs, Tree
from sim.settings import InputError


@dataclass(frozen=True)
class Routes:
    """Next hops and path costs of the nodes that can reach a sink.

    `certified` says that no arc offers any node a cheaper path, which proves the routes optimal.
    `energy` is the network's energy after each cycle; at the optimum it is the sum of the costs.
    """

    parent: dict[Any, Any]
    cost: dict[Any, float]
    certified: bool
    energy: NDArray[np.float64]

    def tree(self) -> "nx.DiGraph[Any]":
        """An arc from each node to its next hop, with `cost` on the nodes."""
        tree: nx.DiGraph[Any] = nx.DiGraph()
        tree.add_nodes_from((node, {"cost": cost}) for node, cost in self.cost.items())
        tree.add_edges_from(self.parent.items())
        return tree


def solve_routes(
    graph: "nx.Graph[Any]",
    sinks: Iterable[Hashable],
    *,
    weight: str = "weight",
    seed: int = 0,
    fixed_tree: bool = False,
    max_cycles: int = 100_000,
) -> Routes:
    """Each node's cheapest path to any sink. An arc u → v means that u can send to v.

    Args:
        weight: The edge attribute that holds the cost, which is 1 where it is missing.
        seed: Draws the first tree, which is blind to the costs.
        fixed_tree: The article's literal form, which converges only on small graphs. By default
            the tree is chosen again from the flows every ten cycles.
        max_cycles: After these, the routes are returned as they stand, and not certified.
    """
    sinks = list(sinks)
    nodes, arcs, heads = _as_arrays(graph, sinks, weight)
    tree = network.measure(arcs, network.random_tree(len(nodes), arcs, seed))
    descend = _on_fixed_tree if fixed_tree else _on_changing_tree
    tree, energies = descend(arcs, tree, max_cycles)
    routed = tree.order[1:]
    names = [nodes[node] for node in routed.tolist()]
    return Routes(
        parent=dict(zip(names, [heads[arc] for arc in tree.up[routed].tolist()], strict=True)),
        cost=dict.fromkeys(sinks, 0.0)
        | dict(zip(names, tree.distance[routed].tolist(), strict=True)),
        certified=not len(_shortcuts(arcs, tree)),
        energy=np.concatenate([*energies, [tree.distance[routed].sum()]]),
    )


def _on_changing_tree(arcs: Arcs, tree: Tree, max_cycles: int) -> tuple[Tree, list[Any]]:
    """Only shortcuts may carry flow, so no path ever gets dearer, and no loop can form."""
    energies: list[Any] = []
    step, cycles, spent = 1.0, network.CYCLES_PER_TREE, 0
    while len(free := _shortcuts(arcs, tree)) and spent < max_cycles:
        energies.append(np.empty(min(cycles, max_cycles - spent)))
        spent += cycles
        # Scaled to the savings on offer, so that the last and smallest are found as fast.
        savings = tree.distance[arcs.tail[free]] - tree.distance[arcs.head[free]] - arcs.cost[free]
        penalty = network.PENALTY * max(savings.mean(), np.spacing(arcs.cost[free[0]])) / tree.size
        up, step = network.relax(arcs, tree, free, penalty, 0.0, min(step, 1.0), energies[-1])
        if (up == tree.up).all():
            cycles *= 2
        else:
            tree, cycles = network.measure(arcs, up), network.CYCLES_PER_TREE
    return tree, energies


def _on_fixed_tree(arcs: Arcs, tree: Tree, max_cycles: int) -> tuple[Tree, list[Any]]:
    """Runs twice as long each time, until the flows spell out a certified tree."""
    reachable = np.isfinite(tree.distance[arcs.head]) & (tree.up[arcs.tail] != NO_ARC)
    free = np.setdiff1d(np.flatnonzero(reachable), tree.up)
    best, energies, cycles = tree, np.empty(0), 50
    while len(_shortcuts(arcs, best)) and len(energies) < max_cycles:
        cycles = min(2 * cycles, max_cycles)
        energies = np.empty(cycles)
        penalty = np.full(len(tree.up), network.FIXED_PENALTY * arcs.cost.mean())
        up, _ = network.relax(arcs, tree, free, penalty, network.MOMENTUM, 1.0, energies)
        if len((spelled := network.measure(arcs, up)).order) == len(tree.order):
            best = spelled
    return best, [energies]


def _shortcuts(arcs: Arcs, tree: Tree) -> NDArray[np.int64]:
    found = np.empty(len(arcs.cost) + 1, np.int64)
    return found[: network.shortcuts(arcs, tree, found)]


def _as_arrays(
    graph: "nx.Graph[Any]", sinks: list[Hashable], weight: str
) -> tuple[list[Any], Arcs, list[Any]]:
    """The nodes by number, with all sinks merged into 0; the arcs; and each arc's own head."""
    if graph.is_multigraph():
        raise InputError("solve_routes takes a Graph or a DiGraph, not a multigraph.")
    rows = dict(graph.adjacency())
    for sink in sinks:
        if sink not in graph:
            raise InputError(f"The sink {sink!r} is not in the graph.")
        rows.pop(sink, None)
    number = dict.fromkeys(sinks, 0) | dict(zip(rows, itertools.count(1)))
    heads = list(itertools.chain.from_iterable(rows.values()))
    costs = [edge.get(weight, 1) for row in rows.values() for edge in row.values()]
    arcs = Arcs(
        tail=np.repeat(np.arange(1, len(rows) + 1), np.array([len(r) for r in rows.values()], int)),
        head=np.fromiter(map(number.__getitem__, heads), np.int64, len(heads)),
        cost=np.fromiter(costs, float, len(costs)),
    )
    if not ((arcs.cost >= 0) & (arcs.cost < np.inf)).all():
        raise InputError(f"Every edge's '{weight}' must be finite and not negative.")
    return [None, *rows], arcs, heads
