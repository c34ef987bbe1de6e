"""Locates the nodes of a user's own RSSI log."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from motefield.files.csv_out import write_csv
from motefield.files.nodes import NodeTable, read_nodes
from motefield.files.rssi import read_calibration, read_links
from motefield.locating.joint.evidence import Indices, floor_of
from motefield.locating.joint.fit import solve_jointly
from motefield.locating.joint.support import Support
from motefield.locating.offline import is_mesh, solve_network
from motefield.locating.solution import Solution
from motefield.results.metrics.localization import KEYS, REGION_95
from protocols.localization.methods import LOCALIZERS
from protocols.localization.ranging import Floats, PathLoss
from sim.settings import InputError, unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("joint", *LOCALIZERS)
MAX_NODES = 50_000
MAX_LINKS = 5_000_000
COLUMNS = ("id", "x", "y", "sigma_m", "status", "reason")
MAP_SUFFIXES = (".png", ".pdf", ".svg")
# Links between anchors give the path loss if they fix its exponent to within this share.
EXPONENT_TOLERANCE = 0.15

Calibration = tuple[Floats, Floats] | None

_METHODS_OWN_REASONS = {
    "ambiguous": "two places fit its links",
    "unlocalized": "the method found fewer than three references for it",
}


@dataclass(frozen=True)
class Located:
    """`nodes` has a row for each node of the file: id, x, y, sigma_m, status and reason.

    It has latitude and longitude too if the file does. `true_xy` is NaN where the file is empty.
    """

    nodes: pl.DataFrame
    true_xy: Floats
    method: str

    @property
    def summary(self) -> dict[str, int | float | None]:
        """Errors are over the localized non-anchors whose true positions the file gives."""
        status = self.nodes["status"]
        names = ("anchor", "localized", "ambiguous", "unlocalized")
        anchors, localized, ambiguous, unlocalized = (int((status == n).sum()) for n in names)
        error_m = np.linalg.norm(self.nodes.select("x", "y").to_numpy() - self.true_xy, axis=1)
        scored = self.nodes.with_columns(error_m=error_m).filter(status="localized").drop_nans()
        error, others = pl.col("error_m"), len(status) - anchors
        errors = scored.select(
            localization_error_mean_m=error.mean(),
            localization_error_median_m=error.median(),
            localization_error_rms_m=(error**2).mean().sqrt(),
            localization_coverage=(error <= REGION_95 * pl.col("sigma_m")).mean(),
        )
        return {
            "nodes": len(status),
            "anchors": anchors,
            "ambiguous": ambiguous,
            "unlocalized": unlocalized,
            "scored": len(scored),
            **dict.fromkeys(KEYS),
            "localized_share": localized / others if others else None,
            **errors.row(0, named=True),
        }

    def figure(self) -> "Figure":
        from motefield.locating.map import located_map

        summary, localized = self.summary, (self.nodes["status"] == "localized").sum()
        others = (self.nodes["status"] != "anchor").sum()
        title = f"{self.method}: {localized:,} of {others:,} nodes localized"
        if (rms_m := summary["localization_error_rms_m"]) is not None:
            title += f", RMS error {rms_m:.3g} m"
        return located_map(self.nodes, self.true_xy, title)


def locate(
    nodes_file: str | Path,
    rssi_file: str | Path,
    method: str = "joint",
    *,
    calibration: str | Path | None = None,
    out: str | Path | None = None,
    map_file: str | Path | None = None,
    seed: int = 1,
) -> Located:
    """Estimates where the non-anchors are, as `motefield locate` does.

    Args:
        calibration: A table of distance_m and rssi_dbm.
        out: The CSV file to write. It replaces nothing but an earlier result.
        map_file: The picture to draw; by default beside `out`, as a PNG.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed={seed!r}: must be a whole number, and not negative.")
    inputs = [Path(file) for file in (nodes_file, rssi_file, calibration) if file is not None]
    out, map_file = _claim(out, map_file, inputs)
    nodes = read_nodes(nodes_file, to_locate=True)
    if len(nodes.names) > MAX_NODES:
        raise InputError(f"{nodes_file} has more than the {MAX_NODES:,} nodes that locate takes.")
    links = read_links(rssi_file, nodes)
    if len(links) > MAX_LINKS:
        raise InputError(f"{rssi_file} has more than the {MAX_LINKS:,} links that locate takes.")
    survey = None if calibration is None else read_calibration(calibration)
    survey_arrays = None if survey is None else (survey[:, 0].to_numpy(), survey[:, 1].to_numpy())
    located = Located(
        _table(nodes, links, method, survey_arrays, seed), nodes.points[:, :2], method
    )
    for file in filter(None, (out, map_file)):
        file.parent.mkdir(parents=True, exist_ok=True)
    if out:
        write_csv(located.nodes, out)
    if map_file:
        from motefield.results.figures.style import save

        save(located.figure(), map_file)
    return located


def _claim(
    out: str | Path | None, map_file: str | Path | None, inputs: list[Path]
) -> tuple[Path | None, Path | None]:
    """The files to write, once it is sure that none of them is the user's own."""
    table, picture = (None if file is None else Path(file) for file in (out, map_file))
    if picture and picture.suffix.lower() not in MAP_SUFFIXES:
        raise InputError(f"{picture}: a map's name must end in one of {', '.join(MAP_SUFFIXES)}.")
    if table and table.suffix.lower() in MAP_SUFFIXES:
        raise InputError(f"{table}: the result is a CSV file. Name a picture with --map.")
    for file in filter(None, (table, picture)):
        if file.is_dir() or any(parent.is_file() for parent in file.parents):
            raise InputError(f"Cannot write {file}: it is a folder, or lies inside a file.")
        if file.exists() and any(given.exists() and file.samefile(given) for given in inputs):
            raise InputError(f"{file} is one of the inputs. Choose another name for the result.")
    if table is None or (table.exists() and not table.is_file()):
        return table, picture
    earlier = b""
    if table.exists():
        with table.open("rb") as stream:
            earlier = stream.read(100)
    if earlier and not earlier.startswith(",".join(COLUMNS).encode()):
        raise InputError(f"{table} exists, and is not a result of locate. Choose another name.")
    beside = table.with_suffix(".png")
    if picture is None and beside.exists() and not earlier:
        logging.getLogger("motefield").warning(f"{beside} exists, so no map. Name one with --map.")
        return table, None
    return table, picture or beside


def _table(
    nodes: NodeTable, links: pl.DataFrame, method: str, calibration: Calibration, seed: int
) -> pl.DataFrame:
    # From here on, no solver can see a non-anchor's x or y.
    anchors_xy = np.where(nodes.anchors[:, None], nodes.points[:, :2], np.nan)
    support = Support(anchors_xy, links.select("tx", "rx").to_numpy())
    solution = _solve(anchors_xy, nodes.points[:, 2], links, method, calibration, seed)
    reasons = [
        support.obstacle(node) or _METHODS_OWN_REASONS[status]
        if status in _METHODS_OWN_REASONS
        else None
        for node, status in enumerate(solution.status)
    ]
    x, y = np.where(nodes.anchors, solution.xy.T, solution.xy.T.round(4))
    columns = nodes.names, x, y, solution.sigma_m.round(4), solution.status
    table = pl.DataFrame(
        [*map(pl.Series, COLUMNS, columns), pl.Series("reason", reasons, pl.String)]
    )
    if nodes.projection:
        longitude, latitude = np.round(nodes.projection.to_degrees(x, y), 9)
        table = table.with_columns(latitude=latitude, longitude=longitude)
    return table.fill_nan(None)


def _solve(
    anchors_xy: Floats,
    heights_m: Floats,
    links: pl.DataFrame,
    method: str,
    calibration: Calibration,
    seed: int,
) -> Solution:
    pairs, rssi_dbm = links.select("tx", "rx").to_numpy(), links["rssi_dbm"].to_numpy()
    if method == "joint":
        return solve_jointly(
            anchors_xy, pairs, rssi_dbm, heights_m=heights_m, calibration=calibration, seed=seed
        )
    path_loss = None
    if calibration is not None:
        path_loss, source = PathLoss.fit(*calibration), "the calibration"
    elif method != "cooperative" or not is_mesh(np.isfinite(anchors_xy[:, 0]), pairs):
        path_loss, source = _own_path_loss(anchors_xy, heights_m, pairs, rssi_dbm, seed)
    each = np.repeat(np.arange(len(links)), links["readings"].to_numpy())
    solution = solve_network(
        *(method, anchors_xy, pairs[each], rssi_dbm[each], path_loss),
        heights_m=heights_m,
        calibration=calibration,
        seed=seed,
    )
    if solution.learned and is_mesh(np.isfinite(anchors_xy[:, 0]), pairs):
        path_loss, source = solution.learned, "all the links"
    if path_loss:
        logging.getLogger("motefield").info(
            f"Path loss from {source}: {path_loss.rssi_at_1m_dbm:.1f} dBm at 1 m, "
            f"exponent {path_loss.exponent:.2f}, σ {path_loss.shadowing_db:.1f} dB."
        )
    return solution


def _own_path_loss(
    anchors_xy: Floats, heights_m: Floats, pairs: Indices, rssi_dbm: Floats, seed: int
) -> tuple[PathLoss, str]:
    """A model for a log without a calibration, and where it came from."""

    def survey(xy: Floats) -> tuple[Floats, Floats, int]:
        length_m = np.linalg.norm(np.subtract(*np.column_stack([xy, heights_m])[pairs.T]), axis=1)
        usable = (length_m > 0.01) & (rssi_dbm >= floor_of(rssi_dbm))
        if not usable.any() or np.ptp(np.log(length_m[usable])) < 0.01:
            usable[:] = False
        return length_m[usable], rssi_dbm[usable], len(np.unique(np.sort(pairs[usable]), axis=0))

    length_m, strength_dbm, distinct = survey(anchors_xy)
    if distinct >= 3:
        model = PathLoss.fit(length_m, strength_dbm)
        error = model.shadowing_db / (10 * np.log10(length_m).std() * np.sqrt(distinct - 2))
        if error < EXPONENT_TOLERANCE * model.exponent:
            return model, f"the {distinct:,} links between anchors"
    layout = solve_jointly(anchors_xy, pairs, rssi_dbm, heights_m=heights_m, seed=seed).xy
    length_m, strength_dbm, distinct = survey(layout)
    if not distinct:
        return PathLoss(-40, 3), "a guess, for want of links whose lengths can be told"
    source = "the layout that joint finds, since the anchors' own links do not settle it"
    return PathLoss.fit(length_m, strength_dbm), source
