"""Whether cost grows no faster than the work: ten times the nodes, and ten times the duration."""

import json
import math
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import measure, scratch_run, table


def command_run(scenario, **parameters):
    """The cost of a `motefield run` command, its CPU time by stage, and its frames."""
    with tempfile.TemporaryDirectory() as out:
        options = [f"--set={name}={value}" for name, value in parameters.items()]
        cost = measure("-m", "motefield", "run", scenario, "--out", out, *options)
        manifest, summary = (
            json.loads(Path(out, f"{name}.json").read_bytes()) for name in ("manifest", "summary")
        )
    return cost, manifest["cpu_s"], summary["frames_sent"]


def field_sizes():
    row = table("`broadcast` nodes", "Set-up (CPU s)", "A frame (µs)", "Memory (MB)")
    for nodes, duration_s in (1000, 100), (10_000, 20), (100_000, 10):
        cost, cpu_s, frames = command_run("broadcast", nodes=nodes, duration_s=duration_s)
        frame_us = 1e6 * cpu_s["simulation"] / frames
        row(f"{nodes:,}", f"{cpu_s['setup']:.1f}", f"{frame_us:.1f}", f"{cost.peak_mb:.0f}")


def stacks():
    row = table("Scenario", "Frames", "A frame (µs)", "Times `broadcast`'s")
    bare_us = None
    for scenario in "broadcast", "star", "collection", "factory", "lifetime", "wildlife":
        settings = {"duration_s": 100} if scenario == "broadcast" else {}
        scratch_run(scenario, duration_s=10)  # loads the kernels
        summary, cpu_s = scratch_run(scenario, **settings)
        frame_us = 1e6 * cpu_s["simulation"] / summary["frames_sent"]
        bare_us = bare_us or frame_us
        row(
            f"`{scenario}`",
            f"{summary['frames_sent']:,}",
            f"{frame_us:.0f}",
            f"{frame_us / bare_us:.1f}",
        )


def ten_times():
    row = table("Scenario", "Ten times the", "Wall (s)", "Ratio", "Memory (MB)", "Ratio")
    wider = math.sqrt(10)
    for scenario, usual, changes in [
        ("localization", {}, {"nodes": {"nodes": 3000, "anchors": 300, "side_m": 300 * wider}}),
        (
            "wildlife",
            {},
            {
                "nodes": {"nodes": 10_000, "anchors": 1000, "side_m": 10_000 * wider},
                "duration": {"duration_s": 1_800_000},
            },
        ),
        ("broadcast", {"duration_s": 1000}, {"duration": {"duration_s": 10_000}}),
        ("star", {"duration_s": 2000}, {"duration": {"duration_s": 20_000}}),
    ]:
        small, *_ = command_run(scenario, **usual)
        for what, parameters in changes.items():
            large, *_ = command_run(scenario, **parameters)
            row(
                f"`{scenario}`",
                what,
                f"{small.wall_s:.1f} → {large.wall_s:.1f}",
                f"{large.wall_s / small.wall_s:.1f}",
                f"{small.peak_mb:.0f} → {large.peak_mb:.0f}",
                f"{large.peak_mb / small.peak_mb:.2f}",
            )


def main():
    command_run("wildlife", duration_s=3600)  # compiles the kernels
    # `stacks` comes last, since a child's peak memory counts its parent's.
    tables = {make.__name__: make for make in (field_sizes, ten_times, stacks)}
    for name in sys.argv[1:] or tables:
        tables[name]()


if __name__ == "__main__":
    main()
