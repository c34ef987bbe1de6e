"""The recurrent solver against networkx's Dijkstra: exactness, then time."""

import statistics
import time

import networkx as nx

from motefield import solve_routes
from tests.random_graphs import any_graph, radio_graph


def cpu_ms(function, *arguments):
    times = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        times.append(1000 * (time.process_time() - start))
    return min(times)


def main(graphs=1000):
    exact = 0
    for seed in range(graphs):
        graph, sinks = any_graph(seed)
        routes = solve_routes(graph, sinks, seed=seed)
        theirs = nx.multi_source_dijkstra_path_length(graph.reverse(copy=False), sinks)
        exact += routes.certified and routes.cost == theirs
    print(f"Certified and equal to Dijkstra to the last bit: {exact} of {graphs} graphs\n")

    print("| Nodes | Degree | Cycles | Recurrent, ms | Dijkstra, ms | Ratio |\n" + "|---" * 6 + "|")
    for nodes in 300, 3000:
        for degree in 8, 20:
            rows = []
            for seed in range(1, 11):
                graph = radio_graph(nodes, seed, degree, "etx", 0)
                sinks = [min(max(nx.strongly_connected_components(graph), key=len))]
                cycles = len(solve_routes(graph, sinks).energy)
                ours = cpu_ms(solve_routes, graph, sinks)
                theirs = cpu_ms(nx.multi_source_dijkstra_path_length, graph.reverse(), sinks)
                rows.append((cycles, ours, theirs, ours / theirs))
            cycles, ours, theirs, ratio = map(statistics.median, zip(*rows, strict=True))
            print(
                f"| {nodes} | {degree} | {cycles:.0f} | {ours:.2f} | {theirs:.2f} | {ratio:.2f} |"
            )


if __name__ == "__main__":
    main()
