import textwrap

import pytest

import motefield

SCRIPT = """
import os
import time
from pathlib import Path

from motefield import *


class Quiet(Protocol):
    pass


def scenario(
    rate_hz: Positive = 5,
    label: str = "plain",
    extra: Choice = "quiet",
    rates_file: Path | None = None,
    trouble: str = "",
    duration_s: DurationS = 2,
):
    factor = float(rates_file.read_text()) if rates_file else 1

    def own(run):
        seed = run.manifest["seed"]
        if trouble == "raise" and seed == 2:
            return {"broken": 1 / 0}
        if trouble == "crash" and seed == 2:
            os._exit(7)
        if trouble == "refuse":
            raise InputError("No such world.")
        while trouble and seed > 2 and Path(trouble).exists():
            time.sleep(0.05)
        return {
            "score": 10 * seed + rate_hz * factor,
            "odd": seed if seed % 2 else None,
            "ramp": Timeline([0, duration_s], [0, seed]),
        }

    stack = [Csma(), Direct(sink=0), choose("extra", extra, {"quiet": Quiet}, Protocol)]
    return Scenario(
        field=Points([(0, 0), (10, 0), (0, 10)], roles={0: "sink"}),
        channel=LogDistance(range_m=50),
        stack={"sink": stack, "sensor": [*stack, Poisson(rate_hz * factor, 20)]},
        duration_s=duration_s,
        metrics=[own],
    )
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file of the user's, in the folder that the test works in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")  # so that sys.path is restored

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def script(write):
    """Its `score` is 10 × seed + rate_hz. Seeds from 3 wait while the file `trouble` exists."""
    return write("study.py", SCRIPT)


@pytest.fixture(scope="session")
def swept(tmp_path_factory):
    """A finished sweep of that script, which no test may change."""
    folder = tmp_path_factory.mktemp("swept")
    (folder / "study.py").write_text(SCRIPT, encoding="utf-8")
    vary = {"rate_hz": [5, 20], "label": ["_a$b$", "=1+1 & 50%"]}
    return motefield.sweep(folder / "study.py", vary=vary, seeds=3, out=folder / "out", jobs=1)
