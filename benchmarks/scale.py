"""Whether cost grows no faster than the work: ten times the nodes, and ten times the duration.

`python -m benchmarks.scale [field_sizes] [ten_times] [month]`; by default all.
"""

import math
import sys

from benchmarks.timing import table, timed_run

WIDER = math.sqrt(10)
DAY_S = 86_400


def field(nodes, side_m):
    return {"nodes": 10 * nodes, "anchors": nodes, "side_m": side_m * WIDER}


# A scenario, its usual parameters, and what makes the nodes or the duration ten times as much.
CASES = [
    ("broadcast", {"duration_s": 100}, {"nodes": 3000}, {"duration_s": 1000}),
    ("star", {"duration_s": 600}, None, {"duration_s": 6000}),
    ("base_stations", {"mobiles": 100}, {"mobiles": 1000}, None),
    ("localization", {}, field(300, 300), None),
    ("collection", {}, {"nodes": 1000, "side_m": 538, "sinks": 10}, {"duration_s": 9000}),
    (
        "collection",
        {"mac": "tsch", "router": "rpl", "rate_hz": 0.01, "duration_s": 1800},
        {"nodes": 1000, "side_m": 538, "sinks": 10},
        {"duration_s": 18_000},
    ),
    ("factory", {}, field(300, 100) | {"gateways": 10}, {"duration_s": 9000}),
    ("lifetime", {"battery_j": 10}, None, {"battery_j": 100}),
    ("rounds", {"rounds": 50}, None, {"rounds": 500}),
    ("patrol", {}, {"cells": 13, "side_m": 10_000 * WIDER}, {"duration_s": 1_800_000}),
    (
        "wildlife",
        {"nodes": 300, "anchors": 30, "side_m": 5477, "cells": 2},
        field(300, 5477) | {"cells": 6},
        {"duration_s": 1_800_000},
    ),
]


def field_sizes():
    row = table("`broadcast` nodes", "Set-up, CPU s", "A frame, µs", "Memory, MB")
    for nodes, duration_s in (1000, 100), (10_000, 20), (100_000, 10):
        cost = timed_run("broadcast", {"nodes": nodes, "duration_s": duration_s})
        frame_us = 1e6 * cost.stages_s["simulation"] / cost.frames
        row(f"{nodes:,}", f"{cost.stages_s['setup']:.1f}", f"{frame_us:.1f}", f"{cost.peak_mb:.0f}")


def ten_times():
    row = table("Scenario", "Ten times the", "CPU, s", "Ratio", "Ratio of frames", "Memory, MB")
    for scenario, usual, *changes in CASES:
        small = timed_run(scenario, usual)
        name = f"`{scenario}`" + (" with RPL over TSCH" if "mac" in usual else "")
        for what, change in zip(("nodes", "duration"), changes, strict=True):
            if change:
                large = timed_run(scenario, usual | change)
                row(
                    *(name, what, f"{small.cpu_s:.1f} → {large.cpu_s:.1f}"),
                    f"{large.cpu_s / small.cpu_s:.1f}",
                    f"{large.frames / small.frames:.1f}" if small.frames else "",
                    f"{small.peak_mb:.0f} → {large.peak_mb:.0f}",
                )


def month():
    row = table("Days", "Frames", "CPU, s", "Memory, MB")
    network = {"mac": "lpl", "nodes": 1000, "sinks": 10, "side_m": 538, "rate_hz": 1 / 3600}
    for days in 3, 30:
        cost = timed_run("collection", network | {"duration_s": days * DAY_S})
        row(days, f"{cost.frames:,}", f"{cost.cpu_s:.0f}", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    tables = {make.__name__: make for make in (field_sizes, ten_times, month)}
    for name in sys.argv[1:] or tables:
        tables[name]()
