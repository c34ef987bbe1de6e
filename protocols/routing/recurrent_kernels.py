"""The two-layer recurrent network, on arrays. Node 0 is the root; arc a runs tail[a] → head[a].

A tree is `up`, each node's arc toward the root, with `order`, which lists parents before children.
"""

from typing import Any, NamedTuple

import numpy as np

from sim.kernels import kernel
from sim.kernels.draws import subkey

Array = Any

NO_ARC = -1
CYCLES_PER_TREE = 10
PENALTY = 0.05
FIXED_PENALTY = 30.0
MOMENTUM = 0.95


class Arcs(NamedTuple):
    tail: Array
    head: Array
    cost: Array


class Tree(NamedTuple):
    up: Array
    parent: Array
    order: Array
    distance: Array
    size: Array


@kernel()
def random_tree(nodes: int, arcs: Arcs, key: int) -> Array:
    """Grows `up` from the root by random arcs, blind to costs. Missed nodes get NO_ARC."""
    first_into = np.full(nodes, NO_ARC)
    next_into = np.empty(len(arcs.head), np.int64)
    for arc in range(len(arcs.head)):
        next_into[arc], first_into[arcs.head[arc]] = first_into[arcs.head[arc]], arc
    up = np.full(nodes, NO_ARC)
    growing = np.zeros(nodes, np.int64)
    tips, draws = 1, 0
    while tips:
        draws += 1
        tip = subkey(key, draws) % tips
        node = growing[tip]
        arc = first_into[node]
        while arc != NO_ARC and up[arcs.tail[arc]] != NO_ARC:
            arc = next_into[arc]
        first_into[node] = arc
        if arc == NO_ARC:
            tips -= 1
            growing[tip] = growing[tips]
        else:
            up[arcs.tail[arc]] = arc
            growing[tips] = arcs.tail[arc]
            tips += 1
    return up


@kernel()
def measure(arcs: Arcs, up: Array) -> Tree:
    """The tree of these arcs, with its path costs. Nodes on a loop are left out of `order`."""
    nodes = len(up)
    parent, order = np.full(nodes, 0), np.full(nodes, 0)
    child, sibling = np.full(nodes, 0), np.full(nodes, 0)
    for node in range(1, nodes):
        if up[node] != NO_ARC:
            parent[node] = arcs.head[up[node]]
            sibling[node], child[parent[node]] = child[parent[node]], node
    distance, size = np.full(nodes, np.inf), np.full(nodes, 1.0)
    distance[0] = 0.0
    done, known = 0, 1
    while done < known:
        node = child[order[done]]
        while node:
            distance[node] = distance[parent[node]] + arcs.cost[up[node]]
            order[known] = node
            known += 1
            node = sibling[node]
        done += 1
    for place in range(known - 1, 0, -1):
        size[parent[order[place]]] += size[order[place]]
    return Tree(up, parent, order[:known], distance, size)


@kernel()
def shortcuts(arcs: Arcs, tree: Tree, found: Array) -> int:
    """Lists the arcs of negative reduced cost. If there is none, the tree is optimal by duality."""
    count = 0
    for arc in range(len(arcs.cost)):
        found[count] = arc
        count += arcs.cost[arc] + tree.distance[arcs.head[arc]] < tree.distance[arcs.tail[arc]]
    return count


@kernel()
def _second_layer(
    arcs: Arcs, tree: Tree, free: Array, flow: Array, penalty: Array, tree_flow: Array
) -> float:
    """Sets the tree's flows from the free arcs'. Returns the energy over that of the bare tree."""
    energy = 0.0
    for node in tree.order:
        tree_flow[node] = 1.0
    for place in range(len(free)):
        if flow[place]:
            arc = free[place]
            tail, head = arcs.tail[arc], arcs.head[arc]
            tree_flow[tail] -= flow[place]
            tree_flow[head] += flow[place]
            energy += flow[place] * (arcs.cost[arc] + tree.distance[head] - tree.distance[tail])
    for place in range(len(tree.order) - 1, 0, -1):
        node = tree.order[place]
        tree_flow[tree.parent[node]] += tree_flow[node]
        energy += penalty[node] * min(tree_flow[node], 0.0) ** 2 / 2
    return energy


@kernel()
def relax(
    arcs: Arcs,
    tree: Tree,
    free: Array,
    penalty: Array,
    momentum: float,
    step: float,
    energies: Array,
) -> tuple[Array, float]:
    """Runs a cycle for each entry of `energies`, from no flow on the free arcs.

    Returns each node's arc of largest flow, and the step that the cycles arrived at.
    """
    nodes = len(tree.up)
    flow, trial, change = np.full(len(free), 0.0), np.full(len(free), 0.0), np.full(len(free), 0.0)
    tree_flow, trial_tree_flow = np.full(nodes, 0.0), np.full(nodes, 0.0)
    pressure = np.full(nodes, 0.0)  # a node's potential, less its path cost
    bare = 0.0
    for node in tree.order:
        bare += tree.distance[node]
        tree_flow[node] = tree.size[node]
    energy = 0.0
    for cycle in range(len(energies)):
        for node in tree.order[1:]:
            pressure[node] = pressure[tree.parent[node]] + penalty[node] * min(tree_flow[node], 0.0)
        for place in range(len(free)):
            arc = free[place]
            tail, head = arcs.tail[arc], arcs.head[arc]
            slope = arcs.cost[arc] + tree.distance[head] - tree.distance[tail]
            slope += pressure[head] - pressure[tail]
            push = momentum * change[place] - step * slope / penalty[tail]
            trial[place] = max(flow[place] + push, 0.0)
            change[place] = trial[place] - flow[place]
        trial_energy = _second_layer(arcs, tree, free, trial, penalty, trial_tree_flow)
        if trial_energy <= energy:
            flow, trial = trial, flow
            tree_flow, trial_tree_flow = trial_tree_flow, tree_flow
            energy = trial_energy
            step *= 1.5
        else:
            for place in range(len(free)):
                change[place] = 0.0
            step /= 2
        energies[cycle] = bare + energy
    up = tree.up.copy()
    for place in range(len(free)):
        tail = arcs.tail[free[place]]
        if flow[place] > max(tree_flow[tail], 0.0):
            up[tail], tree_flow[tail] = free[place], flow[place]
    return up, step
