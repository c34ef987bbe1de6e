"""The full stacks beside those of 0.1.0, in turns, so that both meet the same machine."""

import io
import statistics
import subprocess
import tarfile
import tempfile
from pathlib import Path

from benchmarks.timing import measure, table, timed_run
from benchmarks.tsch import hour

HERE = Path(__file__).parents[1]
RELEASED = "43a2024"
TURNS = {"collection": 5, "factory": 3, "lifetime": 1, "wildlife": 1}
SMALL = ["collection", "--set", "nodes=30", "--set", "side_m=90", "--set", "duration_s=120"]
TSCH_SIM_IN_COLLECTIONS = 9  # its hour of mesh100 beside 0.1.0's `collection`, on one machine


def command_s(environment, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        return measure("-m", "motefield", "run", *arguments, cwd=folder, **environment).cpu_s


def medians(turns):
    return [statistics.median(side) for side in zip(*turns, strict=True)]


def main(scratch):
    archive = subprocess.check_output(["git", "-C", HERE, "archive", RELEASED])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "released", filter="data")
    sides = new, old = [
        {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(scratch / f"kernels-{side}")}
        for side, checkout in enumerate([HERE, scratch / "released"])
    ]
    show = table("Run", "Frames", "CPU, s", "Frames in 0.1.0", "CPU in 0.1.0, s", "Ratio")

    def row(name, times_s, frames=(None, None)):
        new_frames, old_frames = (f"{sent:,}" if sent else "" for sent in frames)
        new_s, old_s = times_s
        show(name, new_frames, f"{new_s:.2f}", old_frames, f"{old_s:.2f}", f"{new_s / old_s:.2f}")

    row(
        "Compiling: the first `motefield run wildlife`, less the second",
        [command_s(side, "wildlife") - command_s(side, "wildlife") for side in sides],
    )
    turns = [[command_s(side, *SMALL) for side in sides] for _ in range(7)]
    row("A small run as a command, with its figure", medians(turns))
    for scenario, count in TURNS.items():
        turns = [[timed_run(scenario, {}, **side) for side in sides] for _ in range(count)]
        times_s = medians([cost.cpu_s for cost in turn] for turn in turns)
        row(f"`{scenario}`", times_s, [cost.frames for cost in turns[0]])
    mesh = hour("mesh100")
    turns = [
        (timed_run("testbed", mesh, **new), timed_run("collection", {}, **old)) for _ in range(3)
    ]
    times_s = medians([cost.cpu_s for cost in turn] for turn in turns)
    row("An hour of mesh100, beside `collection`", times_s, [cost.frames for cost in turns[0]])
    print(f"\nThat is {TSCH_SIM_IN_COLLECTIONS * times_s[1] / times_s[0]:.1f} times TSCH-Sim.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
