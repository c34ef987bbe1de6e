"""Each `reproduce` at its default seeds: its claims, and its time."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import measure, table


def main(papers=("gwo", "bp-ls", "iiot", "uav")):
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        for paper in papers:
            out = Path(folder, paper)
            costs[paper] = measure("-m", "motefield", "reproduce", paper, "--jobs", 2, "--out", out)
            print(f"\n{(out / 'claims.md').read_text(encoding='utf-8')}", flush=True)
    row = table("Paper", "Time on 2 jobs", "CPU time")
    for paper, cost in costs.items():
        row(paper, f"{cost.wall_s:.0f} s", f"{cost.cpu_s:.0f} s")


if __name__ == "__main__":
    main(*filter(None, [sys.argv[1:]]))
