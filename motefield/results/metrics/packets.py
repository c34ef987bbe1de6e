"""Delivery and delay of application packets, each counted once."""

import numpy as np
import polars as pl

from motefield.results.metrics.downward import has_downward, sent_down, upward
from motefield.results.metrics.radio import final_energy, is_metered, spent_j
from motefield.results.metrics.readings import due_after_the_end, missed_by_step
from motefield.results.metrics.timeline import Measures, Timeline, grid_s, per_step, ratio, step_of
from motefield.results.record import US_PER_S, Record

GENERATION_BINS = 40
DOWNWARD_KEYS = (
    *("downward_generated", "downward_delivered", "downward_delivery_ratio"),
    *("downward_delay_mean_s", "downward_delay_p95_s", "downward_hops_mean"),
)


def counted(run: Record, kind: str) -> pl.LazyFrame:
    """The events of one kind about upward packets made after the warm-up.

    Packets that were made at their own destination show only as `kept_local`.
    """
    events = upward(run, kind)
    if kind == "generated":
        events = events.with_columns(born_us="t_us")
    if kind in ("generated", "reached_head") and count(run.scan("kept_local").head(1)):
        events = events.join(run.scan("kept_local"), on="packet", how="anti")
    return events.filter(pl.col("born_us") >= round(run.world["warmup_s"] * US_PER_S))


def count(events: pl.LazyFrame) -> int:
    return int(events.select(pl.len()).collect(engine="streaming").item())


def losses(run: Record) -> pl.DataFrame:
    """The number of dropped packets for each reason, most first."""
    by_reason = counted(run, "dropped").group_by("reason").agg(packets=pl.len())
    return by_reason.sort("packets", "reason", descending=[True, False]).collect()


def packet_measures(run: Record) -> Measures:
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
    t_s, arrived = grid_s(run.duration_s), int(delivered.sum())
    due = (generated + missed_by_step(run)).cumsum()
    readings_due = round(due[-1] + due_after_the_end(run))
    return {
        "packets_generated": int(generated.sum()),
        "packets_delivered": arrived,
        "packets_dropped": int(dropped.sum()),
        "packets_pending": int(pending[-1]),
        "packets_local": count(counted(run, "kept_local")),
        "readings_due": readings_due,
        "delivery_ratio": float(ratio(arrived, generated.sum())),
        "data_yield": float(ratio(arrived, readings_due)),
        "delay_mean_s": float(ratio(delay_us.sum() / US_PER_S, arrived)),
        "delay_median_s": median_s,
        "delay_p95_s": p95_s,
        "throughput_bit_s": float(ratio(8 * size_bytes.sum(), counted_s)),
        "hops_mean": float(ratio(hops.sum(), arrived)),
        "energy_per_delivered_j": float(ratio(_energy_since_warmup_j(run), arrived)),
        **_first_leg(run, int(generated.sum())),
        "generated": Timeline(t_s, generated.cumsum()),
        "delivered": Timeline(t_s, delivered.cumsum()),
        "dropped": Timeline(t_s, dropped.cumsum()),
        "pending": Timeline(t_s, pending),
        "delivery_so_far": Timeline(t_s, ratio(delivered.cumsum(), generated.cumsum())),
        "yield_so_far": Timeline(t_s, ratio(delivered.cumsum(), due)),
        "delivery_by_generation": Timeline(
            np.linspace(0, run.duration_s, GENERATION_BINS + 1)[1:],
            ratio(*(by[1:].reshape(GENERATION_BINS, -1).sum(1) for by in (by_birth, generated))),
        ),
        "delay_so_far_s": Timeline(t_s, ratio(delay_us.cumsum() / US_PER_S, delivered.cumsum())),
    }


def downward_measures(run: Record) -> Measures:
    """Delivery and delay of the `Downward` packets made after the warm-up."""
    if not has_downward(run):
        return dict.fromkeys(DOWNWARD_KEYS)
    made = sent_down(run).filter(pl.col("t_us") >= round(run.world["warmup_s"] * US_PER_S))
    addressees = made.select("packet", node="peer")
    arrivals = run.scan("delivered").join(addressees, on=["packet", "node"], how="semi")
    by_delay = _totals(arrivals, (pl.col("t_us") - pl.col("born_us")).alias("delay_us"), "hops")
    generated, arrived = count(made), int(by_delay["packets"].sum())
    delay_us = (by_delay["delay_us"] * by_delay["packets"]).to_numpy().sum()
    values = (
        *(generated, arrived, float(ratio(arrived, generated))),
        float(ratio(delay_us / US_PER_S, arrived)),
        *_percentiles_s(by_delay.drop("hops"), (0.95,)),
        float(ratio(by_delay["hops"].to_numpy().sum(), arrived)),
    )
    return dict(zip(DOWNWARD_KEYS, values, strict=True))


def _first_leg(run: Record, generated: int) -> dict[str, float | None]:
    """A head's own packets have no first leg, and are left out if they were delivered.

    Otherwise they count as failures, or a field of lone heads would score 1.
    """
    if "Clustering" not in run.world.get("protocols", ()):
        return dict.fromkeys(("reached_head_share", "head_delay_mean_s"))
    arrivals = counted(run, "reached_head")
    own = arrivals.filter(hops=0).join(run.scan("delivered"), on="packet", how="semi")
    totals = arrivals.filter(pl.col("hops") > 0).select(
        pl.len(), (pl.col("t_us") - pl.col("born_us")).sum()
    )
    reached, total_us = totals.collect(engine="streaming").row(0)
    return {
        "reached_head_share": float(ratio(reached, generated - count(own))),
        "head_delay_mean_s": float(ratio(total_us / US_PER_S, reached)),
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


def _energy_since_warmup_j(run: Record) -> float:
    at_warmup = run.scan("energy").filter(
        is_metered(run), t_us=round(run.world["warmup_s"] * US_PER_S)
    )
    before = at_warmup.unique("node", maintain_order=True).select(spent_j()).collect()
    spent = final_energy(run).filter(is_metered(run))["energy_j"]
    return float(spent.to_numpy().sum() - before.to_numpy().sum())
