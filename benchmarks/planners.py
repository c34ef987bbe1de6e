"""Planners on seeds and windows that no constant was tuned on.

Name the tables to make: patrol, teams, speed, wildlife or sightings; by default all. Real tracks
are read from tracks/ in the folder that MOTEFIELD_DATA names, and are left out without it.
"""

import logging
import os
import statistics
import sys
from datetime import date, timedelta
from pathlib import Path

from benchmarks.timing import scratch_run, table

SEEDS = range(1, 11)
# A file, its first window, and the days between windows. Tuning used windows halfway between.
TRACKS = {
    "buffalo": ("kruger_buffalo.csv", date(2005, 7, 20), 8),
    "wildebeest": ("athi_wildebeest.csv", date(2010, 10, 22), 14),
}
PLANNERS = {
    "`random`": {"planner": "random"},
    "`tsp`": {"planner": "tsp"},
    "`greedy`, ε = 0": {"planner": "greedy", "epsilon": 0},
    "`greedy`": {"planner": "greedy"},
    "`q-learning`": {"planner": "q-learning"},
    "`predictive`": {"planner": "predictive"},
    "`clairvoyant`": {"planner": "clairvoyant"},
}


def species():
    cases = {"herd": [{"seed": seed} for seed in SEEDS]}
    if folder := os.environ.get("MOTEFIELD_DATA"):
        for name, (file, first, days) in TRACKS.items():
            cases[name] = [
                {
                    "seed": seed,
                    "tracks_file": Path(folder, "tracks", file),
                    "tracks_start": str(first + timedelta(days * (seed - 1))),
                }
                for seed in SEEDS
            ]
    return cases


def means(scenario, cases, keys, **settings):
    summaries = [scratch_run(scenario, **case, **settings)[0] for case in cases]
    return [statistics.fmean(summary[key] for summary in summaries) for key in keys]


def patrol():
    animals = species()
    for stay_reports in "periodic", "random":
        row = table(f"`voi_share`, {stay_reports} stay reports", *animals, "Mean")
        shares = {}
        for label, planner in PLANNERS.items():
            own = [
                means("patrol", cases, ["voi_share"], stay_reports=stay_reports, **planner)[0]
                for cases in animals.values()
            ]
            shares[label] = [*own, statistics.fmean(own)]
            row(label, *(f"{share:.3f}" for share in shares[label]))
        for rival in "`q-learning`", "`greedy`", "`clairvoyant`":
            pairs = zip(shares["`predictive`"], shares[rival], strict=True)
            row(f"`predictive` ÷ {rival}", *(f"**{ours / theirs:.2f}**" for ours, theirs in pairs))


def teams():
    row = table("UAVs", "Battery", "`q-learning`", "`predictive`", "Its flight energy, MJ")
    for uavs, battery_j in (1, None), (2, None), (1, 500_000), (2, 500_000):
        (learning, _), (predictive, energy_j) = (
            means(
                "patrol",
                species()["herd"],
                ["voi_share", "flight_energy_j"],
                planner=planner,
                uavs=uavs,
                uav_battery_j=battery_j,
            )
            for planner in ("q-learning", "predictive")
        )
        battery = f"{battery_j / 1000:.0f} kJ" if battery_j else "none"
        row(uavs, battery, f"{learning:.3f}", f"{predictive:.3f}", f"{energy_j / 1e6:.1f}")


def speed():
    large = {"cells": 8, "side_m": 20_000, "animals": 50}
    row = table("CPU seconds a run", "4×4 cells, 5 animals", "8×8 cells, 50 animals")
    for planner in "tsp", "q-learning", "predictive", "clairvoyant":
        scratch_run("patrol", planner=planner, duration_s=600)  # loads the kernels
        stages = (scratch_run("patrol", planner=planner, **size)[1] for size in ({}, large))
        row(f"`{planner}`", *(f"{sum(cpu_s.values()):.2f}" for cpu_s in stages))


def wildlife():
    keys = {
        "voi_share": ".3f",
        "collected_share": ".3f",
        "sighting_error_mean_m": ".0f",
        "reached_head_share": ".3f",
        "delivery_ratio": ".3f",
        "data_yield": ".3f",
        "frames_sent": ",.0f",
    }
    row = table("Settings", *(f"`{key}`" for key in keys))
    for case in "", "planner=q-learning", "localizer=gwo", "mac=lpl", "clustering=leach":
        settings = dict([case.split("=")] if case else [])
        values = means("wildlife", species()["herd"], keys, **settings)
        row(f"`{case}`" if case else "none", *map(format, values, keys.values()))


def sightings():
    row = table("Sighting error, m", "`cooperative`", "`gwo`", "Ratio")
    for name, cases in species().items():
        if name != "herd":  # which `wildlife` has
            ours, theirs = (
                means("wildlife", cases, ["sighting_error_mean_m"], localizer=localizer)[0]
                for localizer in ("cooperative", "gwo")
            )
            row(name, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    logging.getLogger("motefield").setLevel(logging.ERROR)
    tables = {make.__name__: make for make in (patrol, teams, speed, wildlife, sightings)}
    for name in sys.argv[1:] or tables:
        tables[name]()
