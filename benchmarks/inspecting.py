"""What it costs to look into a run: a long trace, the default `wildlife` and a very large field."""

import tempfile
import time
from pathlib import Path

from benchmarks.timing import measure, table

RUNS = {
    "10 million events": ["star", "--set=senders=30", "--set=duration_s=1000", "--trace=frames"],
    "`wildlife`": ["wildlife"],
    "100,000 nodes": [Path(__file__).with_name("large_field.py")],
}
QUESTIONS = {
    "10 million events": [
        "trace --packet 100000",
        "trace --node 3 --from 900 --format csv",
        "explain --packet 100000",
        "explain --node 0",
        "export --pcap file",
    ],
    "`wildlife`": ["explain --node 500", "report --out file"],
    "100,000 nodes": ["explain --node 500", "report --out file"],
}


def main(scratch):
    folders = {name: scratch / str(number) for number, name in enumerate(RUNS)}
    row = table("Run", "Command", "CPU (s)", "Memory (MB)", "File (MB)")
    for name, folder in folders.items():
        measure("-m", "motefield", "run", *RUNS[name], "--out", folder)
        for question in QUESTIONS[name]:
            command, *options = question.split()
            cost = measure("-m", "motefield", command, folder, *options, cwd=scratch)
            size = f"{(scratch / 'file').stat().st_size / 1e6:.1f}" if "file" in options else ""
            row(name, f"`{question}`", f"{cost.cpu_s:.1f}", round(cost.peak_mb), size)

    from motefield import Run  # only now: a child's peak memory starts at its parent's

    row = table("Run", "overview.png, CPU (s)")
    for name in "`wildlife`", "100,000 nodes":
        start_s = time.process_time()
        Run(folders[name]).figure().savefig(scratch / "overview.png")
        row(name, f"{time.process_time() - start_s:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
