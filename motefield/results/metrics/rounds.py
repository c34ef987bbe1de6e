"""Lifetime and throughput by rounds, as the clustering literature gives them."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.results.metrics.networks import deaths_for_good_us
from motefield.results.metrics.radio import is_metered, spent_j
from motefield.results.metrics.timeline import Measures, Timeline
from motefield.results.record import US_PER_S, Record


def round_measures(round_s: float) -> Callable[[Record], Measures]:
    """The metric for rounds of this length, which it counts from 1.

    Its timelines end in `_by_round`, and have the number of finished rounds in place of a time.
    """
    round_us = round(round_s * US_PER_S)

    def measures(run: Record) -> Measures:
        rounds = np.arange(run.end_us // round_us + 2)

        def so_far(events: pl.DataFrame, weights: pl.Series | None = None) -> NDArray[np.float64]:
            numbers = events["t_us"].to_numpy() // round_us + 1
            return np.bincount(numbers, weights, len(rounds)).cumsum().astype(float)

        def round_of(t_us: object) -> int | None:
            return t_us // round_us + 1 if isinstance(t_us, int) else None

        sensors = run.placed.head(run.world["nodes"]).filter(pl.col("role") != "sink")
        is_sensor = pl.col("node").is_in(sensors["node"].implode())
        lives = run.events("died", "restarted").filter(is_sensor)
        deaths_us = deaths_for_good_us(run, lives)
        dead = so_far(lives, (lives["kind"] == "died").cast(pl.Int64) * 2 - 1)
        bases = run.placed.filter(role="sink")["node"].implode()
        arrivals = run.scan("sent").filter(
            pl.col("peer").is_in(bases), pl.col("reason").is_null(), purpose="data"
        )
        at_base = so_far(arrivals.select("t_us").collect(engine="streaming"))
        delivered = so_far(run.scan("delivered").select("t_us").collect(engine="streaming"))
        return {
            "first_death_round": round_of(lives["t_us"].min()),
            "half_dead_round": round_of(deaths_us.get((len(sensors) + 1) // 2)),
            "last_death_round": round_of(deaths_us.get(len(sensors))),
            "packets_at_base": int(at_base[-1]),
            "alive_by_round": Timeline(rounds, len(sensors) - dead),
            **_energy_left(run, round_us),
            "packets_at_base_by_round": Timeline(rounds, at_base),
            "delivered_by_round": Timeline(rounds, delivered),
        }

    return measures


def _energy_left(run: Record, round_us: int) -> dict[str, Timeline]:
    if not run.placed["battery_j"].count():
        return {}
    samples = run.events("energy").filter(is_metered(run)).unique(["t_us", "node"], keep="last")
    lost = (
        samples.sort("t_us", "node")
        .group_by("t_us", maintain_order=True)
        .agg(joules=(spent_j() - pl.col("harvested_j")).sum())
    )
    left_j = run.placed["battery_j"].sum() - np.append(0, lost["joules"].to_numpy())
    rounds = np.append(0, (lost["t_us"].to_numpy() / round_us).round(3))
    return {"energy_left_by_round": Timeline(rounds, left_j.round(9).clip(0))}
