"""Frames per CPU second beside ns-3 and wsnsimpy, set-up left out on every side.

ns-3 comes from Debian: apt-get install g++ libns3-dev libgsl-dev libsqlite3-dev
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import scratch_run, table

DRIVERS = Path(__file__).parent / "drivers"
LIBRARIES = ("lr-wpan", "spectrum", "propagation", "mobility", "network", "core")
SEEDS = (1, 2, 3, 4, 5)


def build(name, folder):
    program = Path(folder) / name
    command = ["g++", "-O2", "-std=c++17", DRIVERS / f"ns3_{name}.cc", "-o", program]
    if subprocess.run([*command, *(f"-lns3-{part}" for part in LIBRARIES)]).returncode:
        sys.exit(__doc__)
    return program


def report_of(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(subprocess.check_output([*map(str, command)]))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return report | {"cpu_s": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime}


def our_rate(scenario, **options):
    summary, cpu_s = scratch_run(scenario, **options)
    return summary["frames_sent"] / cpu_s["simulation"]


def ns3_star_rate(program, seconds, seed):
    """Data frames and their ACKs; the driver counts neither in its two seconds of warm-up."""
    report = report_of(
        program, "--senders=20", "--rate=10", f"--seconds={seconds - 2}", f"--seed={seed}"
    )
    acks = report["delivery"] + report["duplicates_per_packet"]
    frames = report["generated"] * (report["tx_per_packet"] + acks)
    return frames * seconds / (seconds - 2) / report["cpu_s"]


def main():
    row = table("Workload", "Peer", "Peer's frames/s", "motefield's frames/s", "Ratio")

    def compare(workload, peer, theirs, ours, seeds=SEEDS):
        pairs = [(theirs(seed), ours(seed)) for seed in seeds]
        medians = (f"{statistics.median(rates):,.0f}" for rates in zip(*pairs, strict=True))
        row(workload, peer, *medians, f"{statistics.median(b / a for a, b in pairs):.1f}")

    def broadcasting(nodes, seconds):
        return lambda seed: our_rate("broadcast", nodes=nodes, duration_s=seconds, seed=seed)

    scratch_run("broadcast")
    with tempfile.TemporaryDirectory() as folder:
        broadcast, star = build("broadcast", folder), build("star", folder)
        for nodes, seconds in (100, 100), (300, 10), (300, 100), (1000, 30), (3000, 5):
            command = broadcast, f"--nodes={nodes}", f"--seconds={seconds}", "--maxLossDb=112"
            compare(
                f"broadcast, {nodes:,} nodes, {seconds} s",
                "ns-3",
                lambda seed, c=command: report_of(*c, f"--seed={seed}")["sent_per_cpu_s"],
                broadcasting(nodes, seconds),
                SEEDS[:3] if nodes >= 1000 else SEEDS,
            )
        compare(
            "star, 20 senders at 10 Hz, 100 s",
            "ns-3",
            lambda seed: ns3_star_rate(star, 100, seed),
            lambda seed: our_rate("star", senders=20, rate_hz=10, duration_s=100, seed=seed),
        )
    driver = sys.executable, DRIVERS / "wsnsimpy_broadcast.py"
    compare(
        "broadcast, 300 nodes, 30 s",
        "wsnsimpy",
        lambda seed: report_of(*driver, 300, 30, seed)["sent_per_cpu_s"],
        broadcasting(300, 30),
        SEEDS[:3],
    )


if __name__ == "__main__":
    main()
