"""The table of nodes: truth and belief side by side."""

from typing import TYPE_CHECKING

import polars as pl

from motefield.results.metrics.positions import state_at, true_positions, with_errors
from motefield.results.metrics.radio import final_energy
from motefield.results.record import US_PER_S, Record

if TYPE_CHECKING:
    import networkx as nx

# The kinds of event that set a node's state, and those beside a restart that clear it again.
CLEARED_BY = {
    "estimate": ("unlocalized",),
    "promoted": ("unlocalized",),
    "head": ("died",),
    "route": ("died",),
    "died": (),
}


def nodes_at(run: Record, t_us: int) -> pl.DataFrame:
    """The field's nodes at a time. A dead node keeps its last estimate, and has no route."""
    placed = run.events("placed").head(run.world["nodes"]).with_columns(t_us=pl.lit(t_us, pl.Int64))
    nodes = true_positions(run, placed).select(
        "node", "z", "role", "name", x="true_x", y="true_y", anchor=pl.col("anchor").cast(pl.Int8)
    )
    estimates = _state(run, t_us, "estimate").with_columns(t_us=pl.lit(t_us, pl.Int64))
    estimates = with_errors(run, true_positions(run, estimates))
    for beliefs in (
        estimates.select("node", "error_m", "sigma_m", x_est="x", y_est="y", z_est="z"),
        _state(run, t_us, "head").select("node", "cell", head="peer"),
        _state(run, t_us, "route").select("node", parent="peer"),
        _state(run, t_us, "died").select("node", died_s=pl.col("t_us") / US_PER_S),
    ):
        nodes = nodes.join(beliefs, on="node", how="left", maintain_order="left")
    return nodes.select(
        pl.col("node").alias("id"),
        *("x", "y", "anchor", "x_est", "y_est", "error_m", "sigma_m", "z"),
        *("role", "name", "cell", "head", "parent", "died_s", "z_est"),
    )


def final_nodes(run: Record) -> pl.DataFrame:
    energy = final_energy(run).select("energy_j", id="node")
    nodes = nodes_at(run, run.end_us).join(energy, on="id", how="left", maintain_order="left")
    return nodes.select(pl.exclude("z_est"), "z_est")  # format 1's columns keep their places


def route_graph(run: Record, t_us: int) -> "nx.DiGraph[int]":
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph(t_s=t_us / US_PER_S)
    for node in nodes_at(run, t_us).iter_rows(named=True):
        place = {"pos": (node["x"], node["y"])} if run.has_positions else {}
        graph.add_node(node.pop("id"), **place, **node)
    routes = _state(run, t_us, "route").drop_nulls("peer").drop("kind")
    for route in routes.iter_rows(named=True):
        graph.add_edge(route.pop("node"), route.pop("peer"), **route)
    return graph


def _state(run: Record, t_us: int, kind: str) -> pl.DataFrame:
    return state_at(run, t_us, kind, *CLEARED_BY[kind])
