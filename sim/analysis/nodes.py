"""The table of nodes: truth and belief side by side."""

import polars as pl

from sim.analysis.positions import state_at, true_positions
from sim.analysis.radio import final_energy
from sim.trace.run import US_PER_S, Run


def nodes_at(run: Run, t_us: int) -> pl.DataFrame:
    """The field's nodes at a time. A dead node keeps its last estimate, and has no route."""
    placed = run.events("placed").head(run.world["nodes"]).with_columns(t_us=pl.lit(t_us, pl.Int64))
    nodes = true_positions(run, placed).select(
        "node", "z", "role", "name", x="true_x", y="true_y", anchor=pl.col("anchor").cast(pl.Int8)
    )
    for beliefs in (
        state_at(run, t_us, "estimate", "unlocalized").select(
            "node", "sigma_m", x_est="x", y_est="y"
        ),
        state_at(run, t_us, "head", "died").select("node", "cell", head="peer"),
        state_at(run, t_us, "route", "died").select("node", parent="peer"),
        state_at(run, t_us, "died").select("node", died_s=pl.col("t_us") / US_PER_S),
    ):
        nodes = nodes.join(beliefs, on="node", how="left", maintain_order="left")
    error_m = ((pl.col("x_est") - pl.col("x")) ** 2 + (pl.col("y_est") - pl.col("y")) ** 2).sqrt()
    return nodes.select(
        pl.col("node").alias("id"),
        *("x", "y", "anchor", "x_est", "y_est", error_m.alias("error_m"), "sigma_m", "z"),
        *("role", "name", "cell", "head", "parent", "died_s"),
    )


def final_nodes(run: Run) -> pl.DataFrame:
    energy = final_energy(run).select("energy_j", id="node")
    return nodes_at(run, run.end_us).join(energy, on="id", how="left", maintain_order="left")
