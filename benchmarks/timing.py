"""What the benchmarks share: scratch runs, timed processes and tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import motefield

TIMED = """
import json, sys, time, motefield
scenario, warm_up, parameters = sys.argv[1], *map(json.loads, sys.argv[2:])
motefield.run(scenario, warm_up, out="warm", figure=False)
start_s = time.process_time()
run = motefield.run(scenario, parameters, out="run", figure=False)
facts = time.process_time() - start_s, run.manifest["cpu_s"], run.summary["frames_sent"]
json.dump(facts, open("cost", "w"))
"""
# Short runs that load a scenario's kernels.
WARM_UPS = {
    "wildlife": {"nodes": 60, "anchors": 12, "side_m": 2400, "duration_s": 9000},
    "lifetime": {"duration_s": 3000},
    "patrol": {"duration_s": 3000},
    "factory": {"duration_s": 90},
    "rounds": {"rounds": 5},
}


class RunCost(NamedTuple):
    cpu_s: float
    stages_s: dict
    frames: int
    peak_mb: float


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


def timed_run(scenario, parameters, **environment):
    """The cost of one run and its analysis, in a process of its own, after a warm-up."""
    warm_up = {name: parameters[name] for name in ("mac", "router") if name in parameters}
    warm_up |= parameters if scenario == "testbed" else WARM_UPS.get(scenario, {"duration_s": 60})
    both = (json.dumps(own, default=str) for own in (warm_up, parameters))
    with tempfile.TemporaryDirectory() as folder:
        whole = measure("-c", TIMED, scenario, *both, cwd=folder, **environment)
        return RunCost(*json.loads(Path(folder, "cost").read_bytes()), whole.peak_mb)


def table(*headers):
    """Prints a Markdown table's head, and returns a function that prints a row."""

    def row(*cells):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    print()
    row(*headers)
    print("|---" * len(headers) + "|")
    return row
