"""The field's history as plain data, for replay.js to draw.

The slider steps through frames. Each is the exact state at its time, and is stored as what changed
since the frame before. A large or restless field gets fewer frames, never rougher ones. Only
the paths of animals and UAVs are thinned, if they have very many corners.
"""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.results.figures.charts import settling_s
from motefield.results.figures.layout import drawn
from motefield.results.figures.maps import (
    ANIMAL_COLOURS,
    END_ROLES,
    GROUP_COLOURS,
    extent,
    head_colours,
)
from motefield.results.metrics.collection import uav_paths
from motefield.results.metrics.nodes import CLEARED_BY
from motefield.results.metrics.paths import Path, animal_paths
from motefield.results.metrics.positions import assumed_height_m, true_positions
from motefield.results.record import US_PER_S, Record

FRAMES, EARLY_FRAMES = 768, 256
MAX_CHANGES = 300_000
MAX_PATH_POINTS = 100_000

_SHOWN = {
    "estimate": ("x", "y", "z"),
    "promoted": (),
    "head": ("peer",),
    "route": ("peer",),
    "died": (),
}


def replay(run: Record) -> dict[str, Any]:
    west, south, east, north = box = extent(run)
    digits = 4 - math.floor(math.log10(max(east - west, north - south)))
    times_us, changes = _frames(run)
    animals, uavs = animal_paths(run), uav_paths(run)
    stride = math.ceil(sum(map(len, [*animals.values(), *uavs.values()])) / MAX_PATH_POINTS)
    names = run.world.get("animals", {}).get("names", [])
    nodes = drawn(run, run.placed.head(run.world["nodes"]))
    nodes = nodes.select("x", "y", "z", "anchor", "role", "name")

    def columns(table: pl.DataFrame) -> dict[str, list[Any]]:
        rounded = table.with_columns(pl.col(pl.Float64).fill_nan(None).round(max(digits, 0)))
        return rounded.to_dict(as_series=False)

    def way(name: str, path: Path) -> dict[str, Any]:
        kept = (np.arange(len(path)) % stride == 0) | np.isnan(path[:, 1])
        kept[-1] = True
        t_s, x, y = path[kept].T
        return {"name": name, "t": t_s.tolist(), **columns(pl.DataFrame({"x": x, "y": y}))}

    return {
        "extent": box,
        "cells": run.world.get("cells"),
        "times": (times_us / US_PER_S).tolist(),
        "nodes": columns(nodes),
        "isMap": run.has_positions,
        "flat": run.flat,
        "assumedHeight": assumed_height_m(run),
        "endRoles": END_ROLES,
        "changes": {name: columns(table) for name, table in changes.items()},
        "headColours": head_colours(drawn(run, run.nodes)),
        "groupColours": GROUP_COLOURS,
        "animalColours": ANIMAL_COLOURS,
        "animals": [way(dict(enumerate(names)).get(n, str(n)), p) for n, p in animals.items()],
        "uavs": [way(f"UAV {number + 1}", path) for number, path in enumerate(uavs.values())],
    }


def _frames(run: Record) -> tuple[NDArray[np.int64], dict[str, pl.DataFrame]]:
    """As many frames as fit the budget, and for each kind of state its changes."""
    times_us = _times_us(run)
    changes = {kind: _changes(run, kind, times_us) for kind in _SHOWN}
    movers = run.scan("moved").select("node").unique().collect(engine="streaming")
    movers = movers.filter(pl.col("node") < run.world["nodes"]).sort("node")
    while len(times_us) > 17 and (
        sum(map(len, changes.values())) + len(movers) * len(times_us) > MAX_CHANGES
    ):
        times_us = np.append(times_us[:-1:2], times_us[-1])
        changes = {
            kind: _last_in_frame(table.lazy().with_columns((pl.col("frame") + 1) // 2))
            for kind, table in changes.items()
        }
    frames = pl.DataFrame({"t_us": times_us}).with_row_index("frame")
    places = true_positions(run, frames.join(movers, how="cross", maintain_order="left_right"))
    moved = places.select("frame", "node", on=True, x="true_x", y="true_y")
    return times_us, changes | {"moved": moved}


def _times_us(run: Record) -> NDArray[np.int64]:
    """Even times, but for a slow start where the network sets itself up in a long run."""
    busy_us = round(settling_s(run) * US_PER_S) % max(run.end_us, 1)
    firsts = run.scan("route").group_by("node").agg(pl.col("t_us").min()).collect()
    busy_us = max(busy_us, round(2 * (firsts["t_us"].quantile(0.95) or 0)))
    if not 0 < busy_us < run.end_us * EARLY_FRAMES / (FRAMES + EARLY_FRAMES):
        busy_us = run.end_us * EARLY_FRAMES // (FRAMES + EARLY_FRAMES)
    early, late = (
        np.linspace(0, busy_us, EARLY_FRAMES + 1),
        np.linspace(busy_us, run.end_us, FRAMES + 1),
    )
    return np.unique(np.append(early, late).round().astype(np.int64))


def _changes(run: Record, kind: str, times_us: NDArray[np.int64]) -> pl.DataFrame:
    """Rows of `frame`, `node`, `on` (false where the state was cleared) and the kind's values."""
    events = run.scan(kind, "restarted", *CLEARED_BY[kind])
    return _last_in_frame(
        events.filter(pl.col("node") < run.world["nodes"]).select(
            pl.lit(pl.Series(times_us)).search_sorted(pl.col("t_us")).alias("frame"),
            "node",
            *_SHOWN[kind],
            on=pl.col("kind") == kind,
        )
    )


def _last_in_frame(changes: pl.LazyFrame) -> pl.DataFrame:
    latest = changes.unique(["frame", "node"], keep="last").sort("frame", "node")
    return latest.collect(engine="streaming")
