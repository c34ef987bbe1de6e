"""Every feature through the command and through Python, on a small and a large input.

Times are wall seconds with kernels cached. The command's include Python's start and the imports.
"""

import math
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree

import motefield
from benchmarks.timing import measure, table

SEED = 4242  # nothing is tuned to it
LOCALIZERS = "cooperative gwo pso mba foa ls ml dv-hop dv-hop-pso bp-ls b-markov".split()  # noqa: SIM905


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


def scenario_cases(surveys):
    """Rows of scenario, the choice that it is timed for, and its small and large parameters."""
    small, large = field(60, 17), field(1000, 17)
    yield "wildlife", {}, field(100, 316) | {"cells": 2}, field(2000, 316) | {"cells": 6}
    yield "broadcast", {}, {"nodes": 30}, {"nodes": 5000, "duration_s": 30}
    yield "star", {}, {"senders": 3}, {"senders": 100, "rate_hz": 2, "duration_s": 500}
    yield "base_stations", {}, {"mobiles": 10}, {"mobiles": 1000}
    yield "factory", {}, field(60, 5.8), field(1000, 5.8)
    yield "testbed", {}, *surveys
    for name in LOCALIZERS:
        yield "localization", {"localizer": name}, small, large
    for name in motefield.ROUTERS:
        yield "collection", {"router": name}, field(30, 17), field(500, 17) | {"sinks": 5}
    for name in motefield.MACS:
        batteries = {"battery_j": 20 if name == "lpl" else 500}
        yield "lifetime", {"mac": name}, field(30, 17) | batteries, field(300, 17) | batteries
    for name in [*motefield.PLANNERS, "clairvoyant"]:
        many = {"cells": 8, "side_m": 20_000, "animals": 50}
        yield "patrol", {"planner": name}, {"duration_s": 18_000}, many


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
    for scenario, choice, *sizes in scenario_cases(surveys):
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
        row(" ".join([f"run {scenario}", *choice.values()]), *times)


def tools(run, other, files, out, seeds):
    """Each tool's Python call and command on one size of input."""
    page, capture = out.with_suffix(".html"), out.with_suffix(".pcap")
    nodes, rssi = files.values()
    return {
        "locate": (lambda: motefield.locate(nodes, rssi), [nodes, rssi]),
        "trace": (lambda: motefield.Run(run).search(node=5).collect(), [run, "--node", 5]),
        "explain": (lambda: motefield.explain(run, packet=5), [run, "--packet", 5]),
        "compare": (lambda: motefield.compare(run, other, out=out), [run, other, "--out", out]),
        "report": (lambda: motefield.report(run, page), [run, "--out", page]),
        "export": (lambda: motefield.export(run, pcap=capture), [run, "--pcap", capture]),
        "sweep": (
            lambda: motefield.sweep("star", vary={"senders": [2, 20]}, seeds=seeds, out=out),
            ["star", "--vary", "senders=2,20", "--seeds", seeds, "--out", out],
        ),
    }


def time_tools(row, out, surveys):
    sizes = []
    for nodes, files, seeds in zip((30, 1000), surveys, (2, 50), strict=True):
        runs = [out.with_name(f"{router}-{nodes}") for router in ("recurrent", "hops")]
        for folder, router in zip(runs, ("recurrent", "hops"), strict=True):
            motefield.run("collection", field(nodes, 17), router=router, seed=SEED, out=folder)
        sizes.append(tools(*runs, files, out, seeds))
    for name, (call, _) in sizes[0].items():
        call()
        shutil.rmtree(out, ignore_errors=True)
        uses = [size[name] for size in sizes]
        row(name, *(t for call, options in uses for t in both_ways(call, [name, *options], out)))


def time_start_up(out):
    row = table("Start-up", "Wall (s)")
    row("`motefield --help`", f"{measure('-m', 'motefield', '--help').wall_s:.2f}")
    row("`from motefield import run`", f"{measure('-c', 'from motefield import run').wall_s:.2f}")
    for label in "first run, which compiles", "second run":
        cost = measure(
            *("-m", "motefield", "run", "wildlife", "--out", out),
            NUMBA_CACHE_DIR=str(out.with_name("kernels")),
        )
        shutil.rmtree(out)
        row(f"`motefield run wildlife`, {label}", f"{cost.wall_s:.1f}")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        time_start_up(out)
        surveys = [survey(nodes, Path(scratch)) for nodes in (50, 1000)]
        row = table("Feature", "Small: Python", "Small: command", "Large: Python", "Large: command")
        time_scenarios(row, out, surveys)
        time_tools(row, out, surveys)


if __name__ == "__main__":
    main()
