"""Where nodes truly were, from the trace."""

import polars as pl

from motefield.results.record import Record


def true_positions(run: Record, queries: pl.DataFrame) -> pl.DataFrame:
    """Adds `true_x`, `true_y` and `true_z` to a table with `node` and `t_us`, in its order."""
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
            true_z=pl.col("node").replace_strict(run.placed["node"], run.placed["z"], default=None),
        )
    )
    return queries.hstack(found)


def assumed_height_m(run: Record) -> float | None:
    """Where an estimate without a z is taken to lie: at the anchors' mean height, or the field's.

    It is None where heights are not scored: in a flat field, and in a run of format 1.
    """
    if run.flat or run.manifest["format"] == 1:
        return None
    field = run.placed.head(run.world["nodes"])
    return float(
        (field.filter("anchor") if field["anchor"].any() else field)["z"].to_numpy().mean()
    )


def with_errors(run: Record, estimates: pl.DataFrame) -> pl.DataFrame:
    """Adds `error_m`, in three dimensions, to estimates that have their `true_positions`."""
    assumed_m = assumed_height_m(run)
    z = pl.col("z").fill_null(pl.col("true_z") if assumed_m is None else assumed_m)
    dx, dy = pl.col("x") - pl.col("true_x"), pl.col("y") - pl.col("true_y")
    return estimates.with_columns(error_m=(dx**2 + dy**2 + (z - pl.col("true_z")) ** 2).sqrt())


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
