"""What the benchmarks share: scratch runs, timed processes and tables."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import motefield


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def scratch_run(scenario, **options):
    """The summary and the CPU times of a run, whose folder is thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        run = motefield.run(scenario, out=folder, figure=False, **options)
        return run.summary, run.manifest["cpu_s"]


def measure(*arguments, cwd=None, **environment):
    """The cost of a Python process with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
            stderr=messages,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if status:
            messages.seek(0)
            raise RuntimeError(f"{command} failed: {messages.read().decode()}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 1e6)


def table(*headers):
    """Prints a Markdown table's head, and returns a function that prints a row."""

    def row(*cells):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    print()
    row(*headers)
    print("|---" * len(headers) + "|")
    return row
