"""Localization error, over non-anchors, always beside the share localized."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.results.metrics.positions import true_positions, with_errors
from motefield.results.metrics.radio import energy_by_protocol
from motefield.results.metrics.timeline import STEPS, Measures, Timeline, ratio, seconds
from motefield.results.record import US_PER_S, Record

# The radii, in RMS errors, that hold 95% of a circular Gaussian and of a spherical one (χ² with
# three degrees of freedom).
REGION_95 = math.sqrt(-math.log(0.05))
SPHERE_95 = math.sqrt(7.814728 / 3)
LEARNED = ("rssi_at_1m_dbm", "exponent", "shadowing_db")
KEYS = (
    "localized_share",
    *(f"localization_error_{name}_m" for name in ("mean", "median", "rms", "max")),
    "localization_error_over_range",
    *(f"localization_bound_{name}" for name in ("rms_m", "left_out")),
    *(f"localization_{name}" for name in ("coverage", "sigma_mean_m", "settled_s")),
    *(f"localization_{name}" for name in ("frames", "bytes", "energy_j", "processor_s")),
    *(f"learned_{name}" for name in LEARNED),
)
# Times after the first estimates have settled, for what restarts and deaths change later.
LATE_STEPS = 50
# A node whose bound is so many times the median has links nearly in line, where the bound's
# linearization fails. One such node would set the RMS of a whole field.
WEAK_NODE = 5
# Estimates have settled if none changed in this last share of a run that ran its full time.
QUIET_SHARE = 0.1


def localization_measures(run: Record) -> Measures:
    if run.scan("estimate", "unlocalized").head(1).collect(engine="streaming").is_empty():
        return dict.fromkeys(KEYS)
    seekers = run.events("placed").head(run.world["nodes"]).filter(~pl.col("anchor"))["node"]
    is_seeker = pl.col("node").is_in(seekers.implode())
    moves = not run.scan("moved").filter(is_seeker).head(1).collect(engine="streaming").is_empty()
    busy_us = settled_us = None
    if not moves:
        times = run.scan("estimate").filter(is_seeker).select("t_us").collect(engine="streaming")
        busy_us, settled_us = times.select(
            busy=2 * pl.col("t_us").quantile(0.9), last=pl.max("t_us")
        ).row(0)
    t_us = _times_us(run.end_us, busy_us, settled_us)
    bounds = run.events("bound").select("node", bound_m="sigma_m")
    sound = bounds.filter(pl.col("bound_m") <= WEAK_NODE * pl.col("bound_m").median())
    beliefs = _beliefs(run, is_seeker, t_us, moves=moves).join(
        sound, on="node", how="left", maintain_order="left"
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
    # A height that is exactly right, as an altimeter's, leaves an error in the plane.
    is_level = pl.col("z").eq_missing(pl.col("true_z")) | run.flat
    region = pl.when(is_level).then(REGION_95).otherwise(SPHERE_95)
    final = beliefs.filter(end=len(t_us)).select(
        localization_error_mean_m=error_m.mean(),
        localization_error_median_m=error_m.median(),
        localization_error_rms_m=(error_m**2).mean().sqrt(),
        localization_error_max_m=error_m.max(),
        localization_error_over_range=error_m.mean() / pl.lit(run.world.get("range_m"), pl.Float64),
        localization_sigma_mean_m=pl.col("sigma_m").mean(),
        localization_coverage=(error_m <= region * pl.col("sigma_m")).mean(),
    )
    use = energy_by_protocol(run).filter(purpose="localization")
    stopped_early = run.manifest.get("settled") and "planned_s" not in run.world
    if settled_us and settled_us > (1 - QUIET_SHARE) * run.end_us and not stopped_early:
        settled_us = None
    return dict.fromkeys(KEYS) | {
        "localized_share": float(ratio(localized[-1], len(seekers))),
        **final.row(0, named=True),
        "localization_bound_rms_m": float(bound_m[-1]),
        "localization_bound_left_out": int(localized[-1] - bounded[-1]) if len(bounds) else None,
        "localization_settled_s": seconds(settled_us),
        "localization_frames": int(use["frames"].sum()),
        "localization_bytes": int(use["bytes"].sum()),
        "localization_energy_j": float(use["energy_j"].sum()),
        **_computation(run),
        "localized": Timeline(t_s, ratio(localized, len(seekers))),
        "localization_error_m": Timeline(t_s, ratio(over_time(error_m), localized)),
        "localization_rms_m": Timeline(t_s, np.sqrt(ratio(over_time(error_m**2), localized))),
        "localization_bound_m": Timeline(t_s, bound_m),
    }


def _computation(run: Record) -> dict[str, float | None]:
    """The processor's time for a node on average, and the median of what the nodes last learned."""
    if "locating" not in run.manifest["kinds"]:  # a folder of format 1
        return {}
    busy = run.scan("locating").select(pl.len(), pl.sum("cpu_s")).collect(engine="streaming")
    learned = run.events("calibrated").unique("node", keep="last")
    return {
        "localization_processor_s": busy["cpu_s"][0] / run.world["nodes"]
        if busy["len"][0]
        else None,
        **learned.select(pl.col(LEARNED).median().name.prefix("learned_")).row(0, named=True),
    }


def _times_us(end_us: int, busy_us: float | None, settled_us: int | None) -> NDArray[np.int64]:
    """Rising times to the run's end, dense until nearly all estimates have been made."""
    if busy_us is None or settled_us is None:
        busy_us = settled_us = end_us
    busy_us = min(busy_us, settled_us)
    early, late = np.linspace(0, busy_us, STEPS + 1), np.linspace(busy_us, end_us, LATE_STEPS)
    return np.unique(np.concatenate([early, late, [settled_us]]).round().astype(np.int64))


def _beliefs(run: Record, whose: pl.Expr, t_us: NDArray[np.int64], *, moves: bool) -> pl.DataFrame:
    """The estimates that held from step `first` to before step `end`, each with its `error_m`.

    A restart ends an estimate, and a death does not. Where nodes move, a row lasts one step.
    """
    step = pl.col("t_us").map_batches(
        lambda times: np.searchsorted(t_us, times.to_numpy()), pl.Int64, is_elementwise=True
    )
    beliefs = (
        run.scan("estimate", "unlocalized", "restarted")
        .filter(whose)
        .group_by("node", first=step)
        .agg(pl.last("kind", "x", "y", "z", "sigma_m"))
        .collect(engine="streaming")
        .sort("node", "first")
        .with_columns(end=pl.col("first").shift(-1, fill_value=len(t_us)).over("node"))
        .filter(kind="estimate")
    )
    if moves:
        beliefs = beliefs.with_columns(first=pl.int_ranges("first", "end")).explode("first")
        beliefs = beliefs.with_columns(end=pl.col("first") + 1)
    beliefs = true_positions(run, beliefs.with_columns(t_us=t_us[beliefs["first"].to_numpy()]))
    return with_errors(run, beliefs)
