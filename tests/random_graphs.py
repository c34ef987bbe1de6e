"""Seeded graphs for the recurrent solver's tests and benchmark."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

COSTS = {
    "etx": lambda random, size: 1 / random.uniform(0.3, 1, size),
    "unit": lambda random, size: np.ones(size),
    "ties": lambda random, size: random.integers(0, 4, size).astype(float),
    "near ties": lambda random, size: random.integers(1, 4, size) / 10,
    "wide": lambda random, size: 10 ** random.uniform(-6, 6, size),
}


def radio_graph(nodes, seed, degree, costs, one_way_share):
    """Random points, linked when near. A low degree makes islands."""
    random = np.random.default_rng(seed)
    reach = np.sqrt(degree / np.pi / nodes)
    pairs = KDTree(random.random((nodes, 2))).query_pairs(reach, output_type="ndarray")
    arcs = np.vstack([pairs, pairs[:, ::-1]])
    arcs = arcs[random.random(len(arcs)) >= one_way_share]
    graph = nx.DiGraph()
    graph.add_nodes_from(range(nodes))
    weights = COSTS[costs](random, len(arcs))
    graph.add_weighted_edges_from(zip(*arcs.T.tolist(), weights.tolist(), strict=True))
    return graph


def any_graph(seed, most_nodes=3000):
    """A graph and its sinks, with size, density, costs and asymmetry drawn from the seed."""
    random = np.random.default_rng(seed)
    nodes = round(2 * (most_nodes / 2) ** random.random())
    costs = list(COSTS)[seed % len(COSTS)]
    graph = radio_graph(nodes, seed, random.uniform(3, 20), costs, random.choice([0, 0.3]))
    return graph, random.choice(
        nodes, min(nodes - 1, random.integers(1, 5)), replace=False
    ).tolist()
