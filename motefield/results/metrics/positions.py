"""Where nodes truly were, from the trace."""

import polars as pl

from motefield.results.record import Record


def true_positions(run: Record, queries: pl.DataFrame) -> pl.DataFrame:
    """Adds `true_x` and `true_y` to a table that has `node` and `t_us`, keeping its order."""
    rests = run.events("placed").select(
        "t_us", "node", "x", "y", to_x="x", to_y="y", until_us="t_us"
    )
    legs = pl.concat([rests, run.events("moved")]).with_columns(from_us="t_us")
    trip_us = (pl.col("until_us") - pl.col("from_us")).clip(1)
    done = ((pl.col("t_us") - pl.col("from_us")) / trip_us).clip(0, 1)
    found = (
        queries.select("node", "t_us")
        .with_row_index()
        .sort("t_us")
        .join_asof(legs, on="t_us", by="node", check_sortedness=False)
        .sort("index")
        .select(
            true_x=pl.col("x") + done * (pl.col("to_x") - pl.col("x")),
            true_y=pl.col("y") + done * (pl.col("to_y") - pl.col("y")),
        )
    )
    return queries.hstack(found)


def state_at(run: Record, t_us: int, kind: str, *cleared_by: str) -> pl.DataFrame:
    """Each node's latest event of a kind, unless a restart or a `cleared_by` event came later."""
    return (
        run.scan(kind, "restarted", *cleared_by)
        .filter(pl.col("t_us") <= t_us)
        .unique("node", keep="last")
        .filter(kind=kind)
        .sort("node")
        .collect()
    )
