"""`locate` on measured and synthetic networks: the tables of docs/results/locate.md.

    python -m benchmarks.locate [measured] [methods] [synthetic] [speed]

The measured sets are looked for under $MOTEFIELD_DATA/rssi.
"""

import logging
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from scipy.spatial import KDTree

import motefield
from benchmarks.timing import measure, table
from motefield.locating.joint import chain

DATA = Path(os.environ.get("MOTEFIELD_DATA", Path(__file__).parents[2] / "shared/data")) / "rssi"
SETS = ("patwari44", "span_office32", "iotlab_grenoble", "ble_tetam")
SEEDS = range(1, 6)
EDGE_DBM = -95

ROOM = {"nodes": 40, "anchors": 6, "side_m": 30, "range_m": 300}
SYNTHETIC = {
    "150 nodes, 15 anchors, 210 m square, 40 m range": {},
    "The same with 4 anchors": {"anchors": 4},
    "The same, C-shaped": {"c_shaped": True, "side_m": 240},
    "The same, links cut at 40 m": {"disc": True},
    "The same, half the links lost": {"lost_share": 0.5},
    "The same, a tenth of the links 15 dB weaker": {"blocked_share": 0.1},
    "40 nodes, 6 anchors, 30 m room, gains of 2 dB": ROOM | {"gain_db": 2},
    "The same room, anchors in its middle third": ROOM | {"anchor_share": 1 / 3},
}


def synthetic(
    folder: Path,
    seed: int,
    *,
    nodes: int = 150,
    anchors: int = 15,
    side_m: float = 210,
    range_m: float = 40,
    shadowing_db: float = 4,
    gain_db: float = 0,
    anchor_share: float = 1,
    lost_share: float = 0,
    blocked_share: float = 0,
    c_shaped: bool = False,
    disc: bool = False,
) -> tuple[Path, Path]:
    """Writes a random field with a path-loss exponent of 3, and returns its two files."""
    random = np.random.default_rng(seed)
    xy = random.uniform(-0.5, 0.5, (3 * nodes, 2))
    xy = xy[~(c_shaped & (xy[:, 0] > -0.2) & (abs(xy[:, 1]) < 0.2))][:nodes] * side_m
    xy[:anchors] *= anchor_share
    tx, rx = KDTree(xy).query_pairs(range_m * (1 if disc else 3), output_type="ndarray").T
    gains = random.normal(0, gain_db, nodes)
    rssi = EDGE_DBM - 30 * np.log10(np.hypot(*(xy[tx] - xy[rx]).T) / range_m)
    rssi += random.normal(gains[tx] + gains[rx], shadowing_db)
    rssi -= 15 * (random.random(len(tx)) < blocked_share)
    heard = (disc | (rssi > EDGE_DBM)) & (random.random(len(tx)) >= lost_share)
    ids, files = np.arange(nodes), (folder / "nodes.csv", folder / "rssi.csv")
    columns = {"id": ids, "x": xy[:, 0], "y": xy[:, 1], "anchor": ids < anchors}
    pl.DataFrame(columns).write_csv(files[0])
    links = pl.DataFrame({"tx": tx, "rx": rx, "rssi_dbm": rssi.clip(max=-1)}).filter(heard)
    pl.concat([links, links.with_columns(tx="rx", rx="tx")]).write_csv(files[1])
    return files


def redrawn(folder: Path, name: str, seed: int, *, far_apart: bool) -> Path:
    """A measured set's nodes with as many other anchors: far apart, or at least six at random."""
    nodes, random = pl.read_csv(DATA / name / "nodes.csv"), np.random.default_rng(seed)
    xy, count = nodes.select("x", "y").to_numpy(), int(nodes["anchor"].sum())
    chosen = random.choice(len(xy), 1 if far_apart else max(count, 6), replace=False).tolist()
    while len(chosen) < count:
        chosen.append(KDTree(xy[chosen]).query(xy)[0].argmax())
    nodes.with_columns(anchor=np.isin(np.arange(len(xy)), chosen)).write_csv(folder / "nodes.csv")
    return folder / "nodes.csv"


def measured_set(name: str, nodes: Path | None = None, **options: object) -> motefield.Located:
    files = nodes or DATA / name / "nodes.csv", DATA / name / "rssi.csv"
    calibration = next((DATA / name).glob("calibration.csv"), None)
    return motefield.locate(*files, calibration=calibration, **options)


def figures(results: list[motefield.Located]) -> tuple[str, str, str]:
    """RMS error as mean and range, the share localized, and the coverage of the 95% circles."""
    summaries = pl.DataFrame([result.summary for result in results])
    rms = summaries["localization_error_rms_m"]
    shares = (
        f"{summaries[key].mean():.0%}" for key in ("localized_share", "localization_coverage")
    )
    return f"{rms.mean():.2f} ({rms.min():.2f} to {rms.max():.2f})", *shares


def measured(folder: Path) -> None:
    row = table("Set", "Anchors", "RMS error, m", "Localized", "Coverage")
    for name in SETS:
        row(name, "its own", *figures([measured_set(name, seed=seed) for seed in SEEDS]))
        if name != "ble_tetam":  # its non-anchors do not hear each other
            for label, far in ("far apart", True), ("at random", False):
                runs = [measured_set(name, redrawn(folder, name, n, far_apart=far)) for n in SEEDS]
                row("", label, *figures(runs))


def without_region(folder: Path) -> None:
    """The walls stay a quarter of the layout's size outside it, and no node is mounted on one."""
    row = table("Set", "RMS error, m", "Localized", "Coverage")
    with mock.patch.multiple(chain, UNFOLDING_ROUNDS=-1, wall_votes=lambda _: 0):
        for name in SETS:
            row(name, *figures([measured_set(name, seed=seed) for seed in SEEDS]))


def methods(folder: Path) -> None:
    row = table("Method", *SETS)
    for method in ("joint", "cooperative", "ml", "gwo", "dv-hop"):
        runs = ([measured_set(name, method=method, seed=s) for s in SEEDS] for name in SETS)
        row(method, *("{}; {}; {}".format(*figures(results)) for results in runs))


def fields(folder: Path) -> None:
    row = table("Field", "RMS error, m", "Localized", "Coverage")
    for label, settings in SYNTHETIC.items():
        row(label, *figures([motefield.locate(*synthetic(folder, n, **settings)) for n in SEEDS]))


def speed(folder: Path) -> None:
    """The whole command in a new process, imports and map included."""
    row = table("Input", "CPU time, s", "Peak memory, MB")
    for nodes in (0, 500, 5000):
        files = DATA / SETS[2] / "nodes.csv", DATA / SETS[2] / "rssi.csv"
        if nodes:
            side_m = 300 * (nodes / 300) ** 0.5
            files = synthetic(folder, 1, nodes=nodes, anchors=nodes // 10, side_m=side_m)
        cost = measure("-m", "motefield", "locate", *files, "--out", folder / "out.csv")
        row(f"{nodes:,} nodes" if nodes else SETS[2], f"{cost.cpu_s:.1f}", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    logging.getLogger("motefield").setLevel(logging.ERROR)
    # Speed comes first, since a child's peak memory counts its parent's.
    topics = {"speed": speed, "measured": measured, "methods": methods, "synthetic": fields}
    topics["without_region"] = without_region
    with tempfile.TemporaryDirectory() as scratch:
        for topic in sys.argv[1:] or topics:
            topics[topic](Path(scratch))
