"""The packets that the network owed: those that it generated, and those that death prevented."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.results.metrics.downward import upward
from motefield.results.metrics.timeline import STEPS, grid_s, per_step, step_of
from motefield.results.record import US_PER_S, Record


def missed_by_step(run: Record) -> NDArray[np.float64]:
    """What dead nodes would have generated after the warm-up, over the run's grid."""
    warmup_us = round(run.world["warmup_s"] * US_PER_S)
    known = run.scan("reading_missed").filter(pl.col("t_us") >= warmup_us)
    missed = per_step(known.group_by(step_of(run)).len().collect(engine="streaming"), "len")
    return missed + _estimated(run, warmup_us)


def due_after_the_end(run: Record) -> float:
    """A run that stopped because all had died owes the rest of its time at the rate so far."""
    from_s = max(run.duration_s, run.world["warmup_s"])
    left_s = run.world.get("planned_s", 0) - from_s
    if left_s <= 0 or not run.duration_s:
        return 0
    events = upward(run, "generated", "reading_missed", "kept_local")
    count = events.select(pl.when(kind="kept_local").then(-1).otherwise(1).sum())
    so_far = count.collect(engine="streaming").item() + _estimated(run, 0).sum()
    return float(so_far / run.duration_s * left_s)


def _estimated(run: Record, from_us: int) -> NDArray[np.float64]:
    """For protocols that generate as they please: each node's rate while alive, while it is dead.

    A node that died too soon to show its rate gets that of its role.
    """
    spells = _dead_spells(run)
    if spells.is_empty():
        return np.zeros(STEPS + 1)
    free = upward(run, "generated").filter(~pl.col("on_schedule"), pl.col("event").is_null())
    counts = free.group_by("node").agg(packets=pl.len()).collect(engine="streaming")
    dead = spells.group_by("node").agg(dead_us=(pl.col("until_us") - pl.col("t_us")).sum())
    packets, alive_us = pl.col("packets").fill_null(0), run.end_us - pl.col("dead_us").fill_null(0)
    usual_gap_us = (alive_us.filter(packets > 0).sum() / packets.sum()).over("role")
    of_role = (packets.sum() / alive_us.sum()).over("role")
    rates = (
        run.placed.join(counts, on="node", how="left")
        .join(dead, on="node", how="left")
        .select(
            "node",
            rate=pl.when(alive_us > 3 * usual_gap_us).then(packets / alive_us).otherwise(of_role),
        )
    )
    spells = spells.join(rates.filter(pl.col("rate").fill_nan(0) > 0), on="node")
    starts_us, ends_us = spells.select(pl.col("t_us", "until_us").clip(from_us)).to_numpy().T
    rate = spells["rate"].to_numpy()
    so_far = [
        rate @ (np.clip(t_s * US_PER_S, starts_us, ends_us) - starts_us)
        for t_s in grid_s(run.duration_s)
    ]
    return np.diff(so_far, prepend=0)


def _dead_spells(run: Record) -> pl.DataFrame:
    lives = run.events("died", "restarted")
    until_us = pl.col("t_us").shift(-1, fill_value=run.end_us).over("node")
    return (
        lives.with_columns(until_us=until_us).filter(kind="died").select("node", "t_us", "until_us")
    )
