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
    arrivals = (
        counted(run, "delivered")
        .select(
            step_of(run), "born_us", "hops", "bytes", delay_us=pl.col("t_us") - pl.col("born_us")
        )
        .collect(engine="streaming")
        .with_columns(packets=1)
    )
    generated, dropped = (
        per_step(
            counted(run, kind).group_by(step_of(run)).agg(packets=pl.len()).collect(), "packets"
        )
        for kind in ("generated", "dropped")
    )
    delivered = per_step(arrivals, "packets")
    pending = (generated - delivered - dropped).cumsum()
    delays_s = arrivals["delay_us"].to_numpy() / US_PER_S
    median_s, p95_s = np.percentile(delays_s, [50, 95]) if len(arrivals) else (None, None)
    counted_s = run.duration_s - run.world["warmup_s"]
    t_s = grid_s(run.duration_s)

    def binned(by_step: np.ndarray) -> np.ndarray:
        return by_step[1:].reshape(GENERATION_BINS, -1).sum(axis=1)  # type: ignore[no-any-return]

    by_birth = per_step(arrivals.with_columns(step_of(run, "born_us")), "packets")
    return {
        "packets_generated": int(generated.sum()),
        "packets_delivered": len(arrivals),
        "packets_dropped": int(dropped.sum()),
        "packets_pending": int(pending[-1]),
        "delivery_ratio": float(ratio(len(arrivals), generated.sum())),
        "delay_mean_s": float(ratio(delays_s.sum(), len(arrivals))),
        "delay_median_s": median_s,
        "delay_p95_s": p95_s,
        "throughput_bit_s": float(ratio(8 * int(arrivals["bytes"].sum()), max(counted_s, 0))),
        "hops_mean": float(ratio(int(arrivals["hops"].sum()), len(arrivals))),
        "energy_per_delivered_j": float(ratio(_energy_since_warmup_j(run), len(arrivals))),
        "generated": Timeline(t_s, generated.cumsum()),
        "delivered": Timeline(t_s, delivered.cumsum()),
        "dropped": Timeline(t_s, dropped.cumsum()),
        "pending": Timeline(t_s, pending),
        "delivery_so_far": Timeline(t_s, ratio(delivered.cumsum(), generated.cumsum())),
        "delivery_by_generation": Timeline(
            np.linspace(0, run.duration_s, GENERATION_BINS + 1)[1:],
            ratio(binned(by_birth), binned(generated)),
        ),
        "delay_so_far_s": Timeline(
            t_s, ratio(per_step(arrivals, "delay_us").cumsum() / US_PER_S, delivered.cumsum())
        ),
    }


def _energy_since_warmup_j(run: Run) -> float:
    at_warmup = run.scan("energy").filter(t_us=round(run.world["warmup_s"] * US_PER_S))
    before = at_warmup.unique("node", maintain_order=True).select(pl.col("^.*_j$")).collect()
    return float(final_energy(run)["energy_j"].to_numpy().sum() - before.to_numpy().sum())
