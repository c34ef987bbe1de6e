"""Every feature through the command and through Python, on a small and a large input.

Times are wall seconds with kernels cached. The command's include Python's start and the imports.
`python -m benchmarks.features WORD` times only the features whose names have that word.
"""

import math
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree

import motefield
from benchmarks.logs import tagged
from benchmarks.timing import measure, table

SEED = 4242  # nothing is tuned to it
WANTED = " ".join(sys.argv[1:])
LAND = Path(__file__).parents[1] / "notebooks" / "data"


def field(nodes, spacing_m):
    return {"nodes": nodes, "anchors": nodes // 10, "side_m": round(spacing_m * math.sqrt(nodes))}


def survey(nodes, folder):
    """Writes a nodes file and an RSSI log, and gives their names."""
    random = np.random.default_rng(SEED)
    points = random.uniform(0, 17 * math.sqrt(nodes), (nodes, 2))
    pairs = KDTree(points).query_pairs(70, output_type="ndarray")
    distance_m = np.hypot(*(points[pairs[:, 0]] - points[pairs[:, 1]]).T).clip(1)
    rssi_dbm = -45 - 30 * np.log10(distance_m) + random.normal(0, 4, len(pairs))
    links = pl.DataFrame({"tx": pairs[:, 0], "rx": pairs[:, 1], "rssi_dbm": rssi_dbm.round()})
    links = pl.concat([links, links.select(tx="rx", rx="tx", rssi_dbm="rssi_dbm")])
    files = {name: folder / f"{name}-{nodes}.csv" for name in ("nodes_file", "rssi_file")}
    places = pl.DataFrame(points, schema=["x", "y"]).with_row_index("id")
    places.with_columns(anchor=pl.col("id") % 8 == 0).write_csv(files["nodes_file"])
    links.filter(pl.col("rssi_dbm") > -94).write_csv(files["rssi_file"])
    return files


def k7_trace(files, hours):
    """Writes a survey's links as a trace, on 16 channels and anew in every hour."""
    file = files["rssi_file"].with_suffix(".k7")
    margin_db = pl.col("rssi_dbm") + 96 + (pl.col("hour") + pl.col("channel")) % 4
    rows = (
        pl.read_csv(files["rssi_file"])
        .join(pl.DataFrame({"hour": range(hours)}), how="cross")
        .join(pl.DataFrame({"channel": range(11, 27)}), how="cross")
        .select(
            datetime=pl.datetime(2020, 1, 1, "hour"),
            src="tx",
            dst="rx",
            channel="channel",
            mean_rssi="rssi_dbm",
            pdr=(margin_db / 10).clip(0, 1),
        )
    )
    file.write_text("{}\n" + rows.sort("datetime").write_csv(), encoding="utf-8")
    return {"rssi_file": file, "duration_s": 3600 * hours}


def collars(animals, folder):
    """Writes a folder with a file of fixes for each animal: two days, every five minutes."""
    folder, random = folder / f"collars-{animals}", np.random.default_rng(SEED)
    folder.mkdir()
    times = np.datetime64("2020-01-01T00:00:00", "ms") + np.arange(576) * 300_000
    for animal in range(animals):
        lon, lat = np.add((31, -25), random.normal(0, 6e-4, (len(times), 2)).cumsum(axis=0)).T
        pl.DataFrame({"time": times, "lon": lon, "lat": lat}).write_csv(folder / f"{animal}.csv")
    return {"tracks_file": folder, "duration_s": 170_000}


def scenario_cases(surveys, folder):
    """Rows of scenario, the choice that it is timed for, and its small and large parameters."""
    reserves = field(60, 316) | {"cells": 2}, field(500, 316) | {"cells": 3}
    yield "wildlife", {}, *reserves
    yield "wildlife", {"uavs": 3, "uav_hours": "9-15"}, *reserves
    yield "wildlife", {"channel.air_to_ground": "suburban"}, *reserves
    land = {"terrain_file": LAND / "terrain.tif", "boundary_file": LAND / "boundary.geojson"}
    yield "wildlife", land, *({"nodes": n, "anchors": n // 10, "range_m": 3000} for n in (60, 500))
    yield "broadcast", {}, {"nodes": 30}, {"nodes": 5000, "duration_s": 30}
    yield "star", {}, {"senders": 3}, {"senders": 100, "rate_hz": 2, "duration_s": 500}
    yield "base_stations", {}, {"mobiles": 10}, {"mobiles": 1000}
    for mac in "csma", "tsch":
        yield "factory", {"mac": mac}, field(60, 5.8), field(600, 5.8) | {"gateways": 2}
    yield "testbed", {}, *surveys
    traces = k7_trace(surveys[0], 1), k7_trace(survey(200, folder), 4)
    yield "testbed", {"mac": "tsch", "router": "rpl"}, *traces
    clusters = {"nodes": 20, "rounds": 50}, {"nodes": 300, "rounds": 150}
    for name in motefield.ROTATIONS:
        yield "rounds", {"clustering": name}, *clusters
    for choice in *({"localizer": name} for name in motefield.LOCALIZERS), {"height_m": 20}:
        yield "localization", choice, field(60, 17), field(1000, 17)
    networks = field(30, 17), field(400, 17) | {"sinks": 4}
    for choice in [
        *({"router": name} for name in motefield.ROUTERS),
        *({"clustering": name} for name in ("grid", "leach", "sep")),
        *({"channel": name} for name in ("two-slope", "irregular")),
        {"mac": "tsch", "schedule": "central"},
        {"moving_share": 0.3},
        {"battery_j": 30, "solar_w": 0.03, "clock_drift_ppm": 40},
    ]:
        yield "collection", choice, *networks
    slow = [size | {"rate_hz": 1 / 300, "duration_s": 3600} for size in networks]
    for name in "minimal", "orchestra", "orchestra-sender":
        yield "collection", {"mac": "tsch", "router": "rpl", "schedule": name}, *slow
    slower = [size | {"rate_hz": 1 / 3600, "duration_s": 86_400} for size in networks]
    yield "collection", {"mac": "lpl", "radio": "lora"}, *slower
    yield "collection", {"downward_hz": 0.005}, field(30, 17), field(200, 17)
    for name, battery_j in ("csma", 500), ("lpl", 10), ("tsch", 10):
        sizes = (field(nodes, 17) | {"battery_j": battery_j} for nodes in (30, 200))
        yield "lifetime", {"mac": name}, *sizes
    for name in [*motefield.PLANNERS, "clairvoyant"]:
        many = {"cells": 8, "side_m": 20_000, "animals": 50}
        yield "patrol", {"planner": name}, {"duration_s": 18_000}, many
    yield "patrol", {"planner": "predictive", "cells": 32}, {"duration_s": 18_000}, {}
    yield "patrol", {"uav_flight_min": 40}, collars(3, folder), collars(200, folder)


def both_ways(call, command, out):
    """Wall seconds of a Python call and of its command, which both write `out`."""
    start_s = time.perf_counter()
    call()
    python_s = time.perf_counter() - start_s
    shutil.rmtree(out, ignore_errors=True)
    cost = measure("-m", "motefield", *command)
    shutil.rmtree(out, ignore_errors=True)
    return f"{python_s:.2f}", f"{cost.wall_s:.2f}"


def settings_of(parameters):
    return [f"--set={name}={value}" for name, value in parameters.items()]


def time_scenarios(row, out, surveys):
    for scenario, choice, *sizes in scenario_cases(surveys, out.parent):
        words = (key if isinstance(own, Path) else f"{key}={own}" for key, own in choice.items())
        if WANTED not in (name := " ".join(["run", scenario, *words])):
            continue
        motefield.run(scenario, sizes[0] | choice, out=out)  # compiles and imports
        shutil.rmtree(out)
        times = []
        for size in sizes:
            values = size | choice
            times += both_ways(
                lambda: motefield.run(scenario, values, seed=SEED, out=out),  # noqa: B023
                ["run", scenario, "--seed", SEED, "--out", out, *settings_of(values)],
                out,
            )
        row(f"`{name}`", *times)


def tools(size, files, out):
    """Each tool's Python call and command, on the small input (0) or the large (1)."""
    folder, seeds = out.with_name(f"size-{size}"), (2, 50)[size]
    run, other, flown = (folder / name for name in ("run", "other", "flown"))
    for where, router in (run, "recurrent"), (other, "hops"):
        motefield.run("collection", field((30, 1000)[size], 17), router=router, out=where)
    motefield.run("patrol", collars((2, 100)[size], folder), uav_flight_min=40, out=flown)
    nodes, rssi = files.values()
    pl.read_csv(rssi).write_excel(workbook := folder / "rssi.xlsx")
    tags = tagged(folder, SEED, tags=(2, 40)[size], steps=(50, 500)[size])[:2]

    def export(kind, source, name):
        file = folder / name
        return lambda: motefield.export(source, **{kind: file}), [source, f"--{kind}", file]

    page = folder / "report.html"
    return {
        "locate": (lambda: motefield.locate(nodes, rssi), [nodes, rssi]),
        "locate --method centroid, of a workbook": (
            lambda: motefield.locate(nodes, workbook, "centroid"),
            [nodes, workbook, "--method", "centroid"],
        ),
        "locate --every": (lambda: motefield.locate(*tags, every=60), [*tags, "--every", 60]),
        "show": (lambda: motefield.Run(run).summary, [run]),
        "trace": (lambda: motefield.Run(run).search(node=5).collect(), [run, "--node", 5]),
        "explain": (lambda: motefield.explain(run, packet=5), [run, "--packet", 5]),
        "compare": (lambda: motefield.compare(run, other, out=out), [run, other, "--out", out]),
        "report": (lambda: motefield.report(run, page), [run, "--out", page]),
        "report of two runs": (
            lambda: motefield.report([run, other], page),
            [run, other, "--out", page],
        ),
        "export --pcap": export("pcap", run, "frames.pcap"),
        "export --mission": export("mission", flown, "route.plan"),
        "export --geojson": export("geojson", flown, "map.geojson"),
        "sweep": (
            lambda: motefield.sweep("star", vary={"senders": [2, 20]}, seeds=seeds, out=out),
            ["star", "--vary", "senders=2,20", "--seeds", seeds, "--out", out],
        ),
    }


def time_tools(row, out, surveys):
    if WANTED.startswith("run"):
        return
    sizes = [tools(size, files, out) for size, files in enumerate(surveys)]
    for name, (call, _) in sizes[0].items():
        if WANTED in name:
            call()
            shutil.rmtree(out, ignore_errors=True)
            uses = [(size[name][0], [name.split()[0], *size[name][1]]) for size in sizes]
            row(f"`{name}`", *(own for use in uses for own in both_ways(*use, out)))


def time_start_up():
    row = table("Start-up", "Wall (s)")
    row("`motefield --help`", f"{measure('-m', 'motefield', '--help').wall_s:.2f}")
    row("`from motefield import run`", f"{measure('-c', 'from motefield import run').wall_s:.2f}")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        if not WANTED:
            time_start_up()
        surveys = [survey(nodes, Path(scratch)) for nodes in (50, 1000)]
        row = table("Feature", "Small: Python", "Small: command", "Large: Python", "Large: command")
        time_scenarios(row, out, surveys)
        time_tools(row, out, surveys)


if __name__ == "__main__":
    main()
