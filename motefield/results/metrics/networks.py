"""What protocols cost, and how delivery stands up to failures: metrics that scenarios add."""

import math

import polars as pl

from motefield.results.metrics.packets import count, counted
from motefield.results.metrics.radio import (
    NOT_CONTROL,
    STATES,
    energy_by_protocol,
    is_metered,
    metered_nodes,
)
from motefield.results.metrics.timeline import (
    Measures,
    Timeline,
    grid_s,
    per_step,
    ratio,
    seconds,
    step_of,
)
from motefield.results.record import US_PER_S, Record

PURPOSES = ("beacons", "routing", "localization", "data")
REPAIR_S = 60


def traffic_measures(run: Record) -> Measures:
    """Frames and energy for each purpose. The rest of the radios' is `energy_idle_j`."""
    used = {row["purpose"]: row for row in energy_by_protocol(run).iter_rows(named=True)}
    measures: dict[str, Timeline | float] = {}
    for purpose in dict.fromkeys([*PURPOSES, *used]):
        measures[f"frames_{purpose}"] = used.get(purpose, {}).get("frames", 0)
        measures[f"energy_{purpose}_j"] = used.get(purpose, {}).get("energy_j", 0.0)
    radio_j = sum(float(run.summary[f"energy_{state}_j"] or 0) for state in STATES)
    busy_j = sum(row["energy_j"] for row in used.values())
    is_none = math.isclose(radio_j, busy_j, rel_tol=1e-7)  # as with a first-order radio
    measures["energy_idle_j"] = 0.0 if is_none else radio_j - busy_j
    sent = run.scan("sent")
    control = sent.filter(~pl.col("purpose").is_in(NOT_CONTROL))
    by_step = control.group_by(step_of(run)).agg(pl.col("bytes").sum()).collect(engine="streaming")
    attempts = sent.filter(purpose="data").join(counted(run, "generated"), on="packet", how="semi")
    delivered = int(run.summary["packets_delivered"] or 0)
    return measures | {
        "transmissions_per_delivered": float(ratio(count(attempts), delivered)),
        "control_sent_bytes": Timeline(grid_s(run.duration_s), per_step(by_step, "bytes").cumsum()),
    }


def repair_measures(run: Record) -> Measures:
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


def lifetime_measures(run: Record) -> Measures:
    """When half and all of the nodes with batteries were dead, and delivery until the first was."""
    nodes = len(metered_nodes(run))
    lives = run.events("died", "restarted").filter(is_metered(run))
    deaths_us = deaths_for_good_us(run, lives)
    before = pl.col("born_us") <= (lives["t_us"].min() if len(lives) else run.end_us)
    return {
        "half_dead_s": seconds(deaths_us.get((nodes + 1) // 2)),
        "last_death_s": seconds(deaths_us.get(nodes)),
        "delivery_until_first_death": _share(
            counted(run, "delivered"), counted(run, "generated"), before
        ),
    }


def deaths_for_good_us(run: Record, lives: pl.DataFrame) -> dict[int, int]:
    """When each number of deaths was reached, leaving out those that a restart undid."""
    if run.summary.get("energy_harvested_j"):  # the sun may yet undo any of them
        return {}
    dead = lives.select("t_us", dead=pl.when(kind="died").then(1).otherwise(-1).cum_sum())
    for_good = dead.filter(pl.col("dead") == pl.col("dead").cum_min(reverse=True))
    return dict(for_good.select("dead", "t_us").reverse().rows())


def _share(arrived: pl.LazyFrame, made: pl.LazyFrame, born: pl.Expr) -> float:
    return float(ratio(count(arrived.filter(born)), count(made.filter(born))))
