"""What protocols cost, and how delivery stands up to failures: metrics that scenarios add."""

import polars as pl

from sim.analysis.packets import counted
from sim.analysis.radio import NOT_CONTROL
from sim.analysis.timeline import Measures, Timeline, grid_s, per_step, ratio, seconds, step_of
from sim.trace.run import US_PER_S, Run

PURPOSES = ("beacons", "routing", "localization", "data")
REPAIR_S = 60


def energy_by_protocol(run: Run) -> pl.DataFrame:
    """For each purpose: `frames`, `bytes`, and the `energy_j` of sending and of decoding them.

    An ACK goes on the account of data if it answers a packet, and else on that of routing.
    """
    radio = run.world["radio"]
    frame_us = (radio["phy_bytes"] + pl.col("bytes")) * 8e6 / radio["bit_rate"]
    charge = (
        pl.col("airtime_us") * radio["transmit_ma"]
        + pl.col("receptions") * frame_us * radio["listen_ma"]
    )
    answered = pl.when(pl.col("packet").is_null()).then(pl.lit("routing")).otherwise(pl.lit("data"))
    return (
        run.scan("sent")
        .group_by(pl.when(purpose="ack").then(answered).otherwise("purpose").alias("purpose"))
        .agg(
            frames=pl.len(),
            bytes=pl.col("bytes").sum(),
            energy_j=charge.round().cast(pl.Int128).sum().cast(pl.Float64) * radio["volts"] * 1e-9,
        )
        .sort("purpose")
        .collect(engine="streaming")
    )


def traffic_measures(run: Run) -> Measures:
    """Frames and energy for each purpose. What is left of `energy_j` is `energy_idle_j`."""
    used = {row["purpose"]: row for row in energy_by_protocol(run).iter_rows(named=True)}
    measures: dict[str, Timeline | float] = {}
    for purpose in dict.fromkeys([*PURPOSES, *used]):
        measures[f"frames_{purpose}"] = used.get(purpose, {}).get("frames", 0)
        measures[f"energy_{purpose}_j"] = used.get(purpose, {}).get("energy_j", 0.0)
    busy_j = sum(row["energy_j"] for row in used.values())
    measures["energy_idle_j"] = float(run.summary["energy_j"] or 0) - busy_j
    sent = run.scan("sent")
    control = sent.filter(~pl.col("purpose").is_in(NOT_CONTROL))
    by_step = control.group_by(step_of(run)).agg(pl.col("bytes").sum()).collect(engine="streaming")
    attempts = sent.filter(purpose="data").join(counted(run, "generated"), on="packet", how="semi")
    delivered = int(run.summary["packets_delivered"] or 0)
    return measures | {
        "transmissions_per_delivered": float(ratio(_count(attempts), delivered)),
        "control_sent_bytes": Timeline(grid_s(run.duration_s), per_step(by_step, "bytes").cumsum()),
    }


def repair_measures(run: Run) -> Measures:
    """Delivery from the nodes that a `Reachability` part found connected.

    `delivery_in_repair` is of the packets made in the 60 s after it looked, and
    `delivery_after_repair` of all later ones.
    """
    found = run.world.get("reachability")
    if found is None:
        return dict.fromkeys(
            ("survivors_connected", "delivery_in_repair", "delivery_after_repair", "repair_delay_s")
        )
    failed_us, repaired_us = (round((found["at_s"] + s) * US_PER_S) for s in (0, REPAIR_S))
    made = counted(run, "generated").filter(~pl.col("node").is_in(found["cut_off"]))
    arrived = counted(run, "delivered").filter(~pl.col("peer").is_in(found["cut_off"]))
    during = pl.col("born_us").is_between(failed_us, repaired_us, closed="left")
    delays = arrived.filter(during).select((pl.col("t_us") - pl.col("born_us")).max())
    return {
        "survivors_connected": run.world["nodes"] - len(found["cut_off"]),
        "delivery_in_repair": _share(arrived, made, during),
        "delivery_after_repair": _share(arrived, made, pl.col("born_us") >= repaired_us),
        "repair_delay_s": seconds(delays.collect().item()),
    }


def lifetime_measures(run: Run) -> Measures:
    """When half of the nodes and all of them had died, and delivery until the first did."""
    nodes = run.world["nodes"]
    deaths = run.events("died").filter(pl.col("node") < nodes).unique("node", maintain_order=True)
    deaths_us = dict(enumerate(deaths["t_us"], 1))
    before = pl.col("born_us") <= deaths_us.get(1, run.end_us)
    return {
        "half_dead_s": seconds(deaths_us.get((nodes + 1) // 2)),
        "last_death_s": seconds(deaths_us.get(nodes)),
        "delivery_until_first_death": _share(
            counted(run, "delivered"), counted(run, "generated"), before
        ),
    }


def _share(arrived: pl.LazyFrame, made: pl.LazyFrame, born: pl.Expr) -> float:
    return float(ratio(_count(arrived.filter(born)), _count(made.filter(born))))


def _count(events: pl.LazyFrame) -> int:
    return int(events.select(pl.len()).collect(engine="streaming").item())
