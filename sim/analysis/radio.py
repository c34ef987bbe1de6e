"""Frames, energy and deaths."""

import numpy as np
import polars as pl

from sim.analysis.timeline import Measures, Timeline, grid_s, per_step, ratio, seconds, step_of
from sim.trace.run import US_PER_S, Run

STATES = ("listen", "transmit", "sleep")
NOT_CONTROL = ("data", "ack")


def air_use(run: Run) -> pl.DataFrame:
    """For each purpose: frames, bytes, receptions, air time and the energy of transmitting."""
    radio = run.world["radio"]
    joules_per_us = radio["transmit_ma"] * radio["volts"] * 1e-9
    return (
        run.scan("sent")
        .group_by("purpose")
        .agg(pl.col("bytes", "receptions", "airtime_us").sum(), frames=pl.len())
        .with_columns(transmit_j=pl.col("airtime_us") * joules_per_us)
        .sort("purpose")
        .collect(engine="streaming")
    )


def final_energy(run: Run) -> pl.DataFrame:
    """Each node's time and energy by state, and `energy_j`, at the end."""
    return (
        run.scan("energy")
        .filter(t_us=run.end_us)
        .collect(engine="streaming")
        .unique("node", keep="last", maintain_order=True)
        .with_columns(energy_j=pl.sum_horizontal(f"{state}_j" for state in STATES))
    )


def radio_measures(run: Run) -> Measures:
    use, energy = air_use(run), final_energy(run)
    listen_us, transmit_us, sleep_us = (
        energy[f"{state}_us"].cast(pl.Float64).to_numpy().sum() for state in STATES
    )
    control = use.filter(~pl.col("purpose").is_in(NOT_CONTROL))
    lives = run.events("died", "restarted").filter(pl.col("node") < run.world["nodes"])
    deaths = lives.filter(kind="died")
    changes = lives.select(step_of(run), change=pl.when(kind="died").then(-1).otherwise(1))
    alive = run.world["nodes"] + per_step(changes, "change").cumsum()
    spent = (
        run.scan("energy")
        .group_by("t_us")
        .agg(nanojoules=(pl.sum_horizontal(pl.col("^.*_j$")) * 1e9).cast(pl.Int128).sum())
        .sort("t_us")
        .collect(engine="streaming")
    )
    return {
        "frames_sent": int(use["frames"].sum()),
        "frames_received": int(use["receptions"].sum()),
        "control_frames": int(control["frames"].sum()),
        "control_bytes": int(control["bytes"].sum()),
        "energy_j": energy["energy_j"].to_numpy().sum(),
        **{f"energy_{state}_j": energy[f"{state}_j"].to_numpy().sum() for state in STATES},
        "duty_cycle": float(ratio(listen_us + transmit_us, listen_us + transmit_us + sleep_us)),
        "first_death_s": seconds(deaths["t_us"].min()),
        "nodes_alive": int(alive[-1]),
        "alive": Timeline(grid_s(run.duration_s), alive),
        "energy_spent_j": Timeline(
            np.append(0, spent["t_us"].to_numpy() / US_PER_S),
            np.append(0, spent["nanojoules"].cast(pl.Float64).to_numpy() / 1e9),
        ),
    }
