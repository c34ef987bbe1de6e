import networkx as nx
import numpy as np
import pytest

from motefield import InputError, solve_routes
from tests.random_graphs import any_graph, radio_graph


def dijkstra(graph, sinks):
    return nx.multi_source_dijkstra_path_length(graph.reverse(copy=False), sinks)


@pytest.mark.parametrize("first_seed", range(0, 100, 20))
def test_routes_cost_exactly_what_dijkstras_do(first_seed):
    for seed in range(first_seed, first_seed + 20):
        graph, sinks = any_graph(seed)
        routes = solve_routes(graph, sinks, seed=seed)
        assert routes.certified
        assert routes.cost == dijkstra(graph, sinks)
        assert routes.parent.keys() == routes.cost.keys() - set(sinks)
        assert nx.is_directed_acyclic_graph(routes.tree())
        for node, parent in routes.parent.items():
            assert routes.cost[node] == graph[node][parent]["weight"] + routes.cost[parent]


def test_any_names_undirected_edges_and_missing_weights():
    graph = nx.Graph([("a", "b"), ("b", ("c", 1)), ("x", "y"), ("a", "a")])
    routes = solve_routes(graph, ["a"])
    assert routes.parent == {"b": "a", ("c", 1): "b"}
    assert routes.cost == {"a": 0, "b": 1, ("c", 1): 2}


def test_no_sink_means_no_route():
    assert solve_routes(nx.path_graph(3), []).cost == {}


def test_energy_falls_to_the_sum_of_the_costs():
    graph = radio_graph(200, 1, 15, "etx", 0)
    energy = solve_routes(graph, [0]).energy
    assert energy[0] > 1.2 * energy[-1]
    assert energy[-1] == pytest.approx(sum(dijkstra(graph, [0]).values()))
    assert (np.diff(energy[:10]) <= 0).all()


def test_a_cycle_cap_ends_in_not_certified():
    graph = radio_graph(500, 1, 15, "etx", 0)
    routes = solve_routes(graph, [0], max_cycles=10)
    assert not routes.certified
    assert sum(routes.cost.values()) > sum(dijkstra(graph, [0]).values())


@pytest.mark.parametrize("seed", range(5))
def test_the_literal_form_solves_small_graphs(seed):
    graph = radio_graph(12, seed, 8, "etx", 0)
    routes = solve_routes(graph, [0], fixed_tree=True)
    assert routes.certified
    assert routes.cost == dijkstra(graph, [0])


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_bad_weights_are_refused(weight):
    with pytest.raises(InputError, match="finite and not negative"):
        solve_routes(nx.DiGraph([(1, 0, {"weight": weight})]), [0])
