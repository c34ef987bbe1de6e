"""Delivery and delay of application packets, each counted once."""

import numpy as np
import polars as pl

from sim.analysis.radio import final_energy
from sim.analysis.timeline import Measures, Timeline, grid_s, per_step, ratio, step_of
from sim.trace.run import US_PER_S, Run

GENERATION_BINS = 40


def counted(run: Run, kind: str) -> pl.LazyFrame:
    """The `generated`, `delivered` or `dropped` events of packets made after the warm-up."""
    events = run.scan(kind)
    if kind == "generated":
        events = events.with_columns(born_us="t_us")
    return events.filter(pl.col("born_us") >= round(run.world["warmup_s"] * US_PER_S))


def losses(run: Run) -> pl.DataFrame:
    """The number of dropped packets for each reason, most first."""
    by_reason = counted(run, "dropped").group_by("reason").agg(packets=pl.len())
    return by_reason.sort("packets", "reason", descending=[True, False]).collect()


def packet_measures(run: Run) -> Measures:
    arrivals = counted(run, "delivered").with_columns(delay_us=pl.col("t_us") - pl.col("born_us"))
    sums = _totals(arrivals, step_of(run), "hops", "bytes", "delay_us")
    delivered, hops, size_bytes, delay_us = (
        per_step(sums, column) for column in ("packets", "hops", "bytes", "delay_us")
    )
    generated, dropped = (
        per_step(_totals(counted(run, kind), step_of(run)), "packets")
        for kind in ("generated", "dropped")
    )
    by_birth = per_step(_totals(arrivals, step_of(run, "born_us")), "packets")
    pending = (generated - delivered - dropped).cumsum()
    median_s, p95_s = _percentiles_s(_totals(arrivals, pl.col("delay_us")), (0.5, 0.95))
    counted_s = max(run.duration_s - run.world["warmup_s"], 0)
    t_s, count = grid_s(run.duration_s), int(delivered.sum())
    return {
        "packets_generated": int(generated.sum()),
        "packets_delivered": count,
        "packets_dropped": int(dropped.sum()),
        "packets_pending": int(pending[-1]),
        "delivery_ratio": float(ratio(count, generated.sum())),
        "delay_mean_s": float(ratio(delay_us.sum() / US_PER_S, count)),
        "delay_median_s": median_s,
        "delay_p95_s": p95_s,
        "throughput_bit_s": float(ratio(8 * size_bytes.sum(), counted_s)),
        "hops_mean": float(ratio(hops.sum(), count)),
        "energy_per_delivered_j": float(ratio(_energy_since_warmup_j(run), count)),
        "generated": Timeline(t_s, generated.cumsum()),
        "delivered": Timeline(t_s, delivered.cumsum()),
        "dropped": Timeline(t_s, dropped.cumsum()),
        "pending": Timeline(t_s, pending),
        "delivery_so_far": Timeline(t_s, ratio(delivered.cumsum(), generated.cumsum())),
        "delivery_by_generation": Timeline(
            np.linspace(0, run.duration_s, GENERATION_BINS + 1)[1:],
            ratio(*(by[1:].reshape(GENERATION_BINS, -1).sum(1) for by in (by_birth, generated))),
        ),
        "delay_so_far_s": Timeline(t_s, ratio(delay_us.cumsum() / US_PER_S, delivered.cumsum())),
    }


def _totals(events: pl.LazyFrame, by: pl.Expr, *columns: str) -> pl.DataFrame:
    """Counts and sums, streamed: memory holds the groups, and not the packets."""
    sums = (pl.col(column).sum() for column in columns)
    return events.group_by(by).agg(*sums, packets=pl.len()).collect(engine="streaming")


def _percentiles_s(counts: pl.DataFrame, shares: tuple[float, ...]) -> list[float | None]:
    """Interpolated between ranks, as numpy does, from the number of packets at each delay."""
    if counts.is_empty():
        return [None] * len(shares)
    delays_us, packets = counts.sort("delay_us").to_numpy().T
    ranks = np.array(shares) * (packets.sum() - 1)
    below, above = (
        delays_us[np.searchsorted(packets.cumsum(), whole, side="right")]
        for whole in (np.floor(ranks), np.ceil(ranks))
    )
    return list((below + ranks % 1 * (above - below)) / US_PER_S)


def _energy_since_warmup_j(run: Run) -> float:
    at_warmup = run.scan("energy").filter(t_us=round(run.world["warmup_s"] * US_PER_S))
    before = at_warmup.unique("node", maintain_order=True).select(pl.col("^.*_j$")).collect()
    return float(final_energy(run)["energy_j"].to_numpy().sum() - before.to_numpy().sum())
