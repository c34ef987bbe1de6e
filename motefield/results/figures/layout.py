"""Where to draw nodes that have no positions."""

import functools

import numpy as np
import polars as pl

from motefield.results.record import Record

NO_MAP = "A graph layout, not a map"
MOST_SPRUNG = 1500  # springs cost the square of the nodes


def drawn(run: Record, nodes: pl.DataFrame) -> pl.DataFrame:
    """A table of the field's nodes, with x and y from a layout if they have no positions."""
    return nodes if run.has_positions else nodes.with_columns(_layout(run))


@functools.lru_cache(maxsize=1)
def _layout(run: Record) -> pl.DataFrame:
    """Nodes that ever routed through each other lie close, and the others in rows below."""
    import networkx as nx

    count = run.world["nodes"]
    arcs = run.scan("route", "hop").select("node", "peer").drop_nulls().unique()
    graph: nx.Graph[int] = nx.Graph(arcs.sort("node", "peer").collect(engine="streaming").rows())
    nx.add_path(graph, [min(island) for island in nx.connected_components(graph)])  # or they drift
    places = nx.circular_layout(graph)
    if len(graph) <= MOST_SPRUNG:
        places = nx.spring_layout(graph, seed=0, iterations=50 if len(graph) > 300 else 300)
    loose = [node for node in range(count) if node not in places]
    across = max(10, round(2 * len(loose) ** 0.5))
    for place, node in enumerate(loose):
        row, column = divmod(place, across)
        places[node] = np.array([2 * column / across - 1, -1.2 - 2 * row / across])
    points = np.array([places[node] for node in range(count)], float)
    return pl.DataFrame(points, schema=["x", "y"], orient="row")
