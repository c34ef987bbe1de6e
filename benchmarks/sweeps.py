"""Two jobs against one, and the cost of a large sweep's bookkeeping."""

import filecmp
import tempfile
from pathlib import Path

from benchmarks.timing import measure, table

WORKLOADS = {
    "localization, 60 runs": "localization --vary anchors=20,30,60 --seeds 20",
    "star, 200 runs": "star --vary senders=5,10,15,20 --seeds 50",
}
TINY = "star --set senders=1 --set duration_s=1"


def command(folder, words):
    return measure("-m", "motefield", *words.split(), cwd=folder)


def speed_up(folder):
    row = table("Sweep", "1 job", "2 jobs", "Ratio", "Same results.csv")
    for number, (name, words) in enumerate(WORKLOADS.items()):
        command(folder, f"run {words.split()[0]}")  # compiles the kernels
        one, two = (
            command(folder, f"sweep {words} --jobs {jobs} --out {number}-{jobs}").wall_s
            for jobs in (1, 2)
        )
        same = filecmp.cmp(*(folder / f"{number}-{jobs}" / "results.csv" for jobs in (1, 2)))
        row(name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}", "yes" if same else "no")


def bookkeeping(folder):
    row = table("Runs", "sweep", "sweep again", "compare", "plot", "Peak memory", "On disk")
    for seeds in (25, 250):
        sweep = f"sweep {TINY} --vary rate_hz=1,2,3,4 --seeds {seeds} --out s{seeds}"
        costs = [
            command(folder, words)
            for words in (
                sweep,
                sweep,
                f"compare s{seeds} --out c{seeds}",
                f"plot s{seeds} --x rate_hz --y delay_mean_s --out p{seeds}.pdf",
            )
        ]
        size = sum(file.stat().st_size for file in (folder / f"s{seeds}").rglob("*.*"))
        peak_mb = max(cost.peak_mb for cost in costs)
        times = (f"{cost.cpu_s:.1f} CPU s" for cost in costs)
        row(f"{4 * seeds:,}", *times, f"{peak_mb:.0f} MB", f"{size / 1e6:.1f} MB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        speed_up(Path(folder))
        bookkeeping(Path(folder))


if __name__ == "__main__":
    main()
