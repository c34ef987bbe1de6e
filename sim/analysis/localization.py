"""Localization error, over non-anchors, always beside the share localized."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sim.analysis.positions import true_positions
from sim.analysis.radio import air_use
from sim.analysis.timeline import STEPS, Measures, Timeline, ratio
from sim.trace.run import US_PER_S, Run

# The radius, in RMS errors, that holds 95% of a circular Gaussian.
REGION_95 = math.sqrt(-math.log(0.05))
KEYS = (
    "localized_share",
    *(f"localization_error_{name}_m" for name in ("mean", "median", "rms")),
    *(f"localization_bound_{name}" for name in ("rms_m", "left_out")),
    *(f"localization_{name}" for name in ("coverage", "settled_s", "frames", "bytes", "energy_j")),
)
# Times after the first estimates have settled, for what restarts and deaths change later.
LATE_STEPS = 50


def localization_measures(run: Run) -> Measures:
    events = run.events("estimate", "unlocalized", "restarted", "bound")
    if not events["kind"].is_in(["estimate", "unlocalized"]).any():
        return dict.fromkeys(KEYS)
    placed = run.events("placed").head(run.world["nodes"])
    seekers = placed.filter(~pl.col("anchor"))["node"]
    events = events.filter(pl.col("node").is_in(seekers.implode()))
    bounds = events.filter(kind="bound").select("node", bound_m="sigma_m")
    # Each belief holds until the node's next event; a restart ends it, and a death does not.
    beliefs = (
        events.filter(pl.col("kind") != "bound")
        .with_columns(until_us=pl.col("t_us").shift(-1, fill_value=run.end_us + 1).over("node"))
        .filter(kind="estimate")
        .join(bounds, on="node", how="left", maintain_order="left")
    )
    moves = len(run.events("moved").filter(pl.col("node").is_in(seekers.implode()))) > 0
    t_us = _times_us(run, beliefs["t_us"].to_numpy(), moves=moves)
    steps = np.searchsorted(t_us, beliefs.select("t_us", "until_us").to_numpy())
    beliefs = beliefs.with_columns(first=steps[:, 0], end=steps[:, 1]).filter(
        pl.col("first") < pl.col("end")
    )
    if moves:
        beliefs = beliefs.with_columns(first=pl.int_ranges("first", "end")).explode("first")
        beliefs = beliefs.with_columns(end=pl.col("first") + 1)
    beliefs = true_positions(run, beliefs.with_columns(t_us=t_us[beliefs["first"].to_numpy()]))
    beliefs = beliefs.with_columns(
        error_m=(
            (pl.col("x") - pl.col("true_x")) ** 2 + (pl.col("y") - pl.col("true_y")) ** 2
        ).sqrt()
    )

    def over_time(value: pl.Expr) -> NDArray[np.float64]:
        weights = beliefs.with_columns(value=value.cast(pl.Float64).fill_null(0))["value"]
        first, end = (
            np.bincount(beliefs[edge].to_numpy(), weights.to_numpy(), len(t_us) + 1)
            for edge in ("first", "end")
        )
        return np.asarray((first - end).cumsum()[:-1].clip(0), float)

    localized, t_s = over_time(pl.lit(1)), t_us / US_PER_S
    bounded = over_time(pl.col("bound_m").is_not_null())
    bound_m = np.sqrt(ratio(over_time(pl.col("bound_m") ** 2), bounded))
    error_m = pl.col("error_m")
    final = beliefs.filter(end=len(t_us)).select(
        localization_error_mean_m=error_m.mean(),
        localization_error_median_m=error_m.median(),
        localization_error_rms_m=(error_m**2).mean().sqrt(),
        localization_coverage=(error_m <= REGION_95 * pl.col("sigma_m")).mean(),
    )
    last_us = events.filter(kind="estimate")["t_us"].to_numpy()[-1:]
    use = air_use(run).filter(purpose="localization")
    return dict.fromkeys(KEYS) | {
        "localized_share": float(ratio(localized[-1], len(seekers))),
        **final.row(0, named=True),
        "localization_bound_rms_m": float(bound_m[-1]),
        "localization_bound_left_out": int(localized[-1] - bounded[-1]) if len(bounds) else None,
        "localization_settled_s": last_us[0] / US_PER_S if len(last_us) and not moves else None,
        "localization_frames": int(use["frames"].sum()),
        "localization_bytes": int(use["bytes"].sum()),
        "localization_energy_j": _energy_j(run, use),
        "localized": Timeline(t_s, ratio(localized, len(seekers))),
        "localization_error_m": Timeline(t_s, ratio(over_time(error_m), localized)),
        "localization_bound_m": Timeline(t_s, bound_m),
    }


def _times_us(run: Run, estimates_us: NDArray[np.int64], *, moves: bool) -> NDArray[np.int64]:
    """Rising times to the run's end, dense until nearly all estimates have been made."""
    busy_us = run.end_us
    if len(estimates_us) and not moves:
        busy_us = min(2 * int(np.quantile(estimates_us, 0.9)), int(estimates_us[-1]))
    early, late = np.linspace(0, busy_us, STEPS + 1), np.linspace(busy_us, run.end_us, LATE_STEPS)
    return np.unique(np.concatenate([early, late, estimates_us[-1:]]).round().astype(np.int64))


def _energy_j(run: Run, use: pl.DataFrame) -> float:
    """Sending each frame, and receiving it for one frame's length wherever it was decoded."""
    if use.is_empty():
        return 0.0
    radio = run.world["radio"]
    bits = (pl.col("bytes") + radio["phy_bytes"]) * 8 * pl.col("receptions")
    heard = run.scan("sent").filter(purpose="localization").select(bits.sum())
    heard_s = heard.collect(engine="streaming").item() / radio["bit_rate"]
    return float(use["transmit_j"].item() + heard_s * radio["listen_ma"] * radio["volts"] / 1000)
