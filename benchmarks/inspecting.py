"""What it costs to look into a run: a long trace, the default `wildlife` and a very large field."""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import motefield
from benchmarks.timing import measure, table
from motefield import HEAD, ROUTE, LogDistance, Part, Scenario, Uniform
from sim.trace.events.localization import ESTIMATE

CLUSTER_NODES = 60


class Sketch(Part):
    """Writes an estimate, a head and a route for every node, with no protocol: a drawing load."""

    def run(self, world):
        from scipy.spatial import KDTree

        points = world.layout.points[:, :2]
        heads = KDTree(points[::CLUSTER_NODES]).query(points)[1] * CLUSTER_NODES
        parents = KDTree(points).query((points + points[heads]) / 2)[1]
        parents = np.where(parents == np.arange(len(points)), heads, parents)
        estimates = points + world.streams.arrays("sketch").normal(0, 4, points.shape)
        for node, (x, y) in enumerate(estimates.tolist()):
            world.trace.record(ESTIMATE, node, x=x, y=y)
            world.trace.record(HEAD, node, peer=int(heads[node]))
            if heads[node] != node:
                world.trace.record(ROUTE, node, peer=int(parents[node]))


def large_field(nodes=100_000):
    return Scenario(
        field=Uniform(nodes, anchors=nodes // 10, side_m=17 * nodes**0.5),
        channel=LogDistance(range_m=10),
        stack=[],
        parts=[Sketch()],
        duration_s=1,
    )


def main(scratch):
    long = motefield.run(
        "star", senders=30, duration_s=1000, trace="frames", out=scratch / "long", figure=False
    )
    wildlife = motefield.run("wildlife", out=scratch / "wildlife", figure=False)
    large = motefield.run(large_field(), out=scratch / "large", figure=False)
    events = long.scan().select(pl.len()).collect().item()
    page, capture = scratch / "page.html", scratch / "frames.pcap"

    row = table("Run", "Command", "Wall (s)", "CPU (s)", "Memory (MB)", "File (MB)")
    long_name, large_name = f"{events / 1e6:.1f} million events", "100,000 nodes"
    for name, run, command, *options in [
        (long_name, long, "trace", "--packet", 100_000),
        (long_name, long, "trace", "--node", 3, "--from", 900, "--format", "csv"),
        (long_name, long, "explain", "--packet", 100_000),
        (long_name, long, "explain", "--node", 0),
        (long_name, long, "export", "--pcap", capture),
        ("`wildlife`", wildlife, "explain", "--node", 500),
        ("`wildlife`", wildlife, "report", "--out", page),
        (large_name, large, "explain", "--node", 500),
        (large_name, large, "report", "--out", page),
    ]:
        cost = measure("-m", "motefield", command, run.folder, *options)
        written = isinstance(options[-1], Path)
        size = f"{options[-1].stat().st_size / 1e6:.1f}" if written else ""
        words = " ".join(map(str, [command, *(options[:-1] if written else options)]))
        row(
            name, f"`{words}`", f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", round(cost.peak_mb), size
        )

    row = table("Run", "overview.png, CPU (s)")
    for name, run in ("`wildlife`, with the import of matplotlib", wildlife), (large_name, large):
        start_s = time.process_time()
        run.figure().savefig(scratch / "overview.png")
        row(name, f"{time.process_time() - start_s:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
