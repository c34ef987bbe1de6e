import itertools
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

import motefield

ROOT = Path(__file__).parents[1]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path):
    """`motefield.run` into a temporary folder, without the picture."""
    numbers = itertools.count()

    def run(scenario, **options):
        options = {"out": tmp_path / f"run-{next(numbers)}", "figure": False} | options
        return motefield.run(scenario, **options)

    return run


@pytest.fixture
def python(tmp_path):
    """Starts Python in another process, in a temporary folder."""

    def python(*arguments, **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return python


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Calls the `motefield` command in this process, in a temporary folder."""
    monkeypatch.chdir(tmp_path)

    def cli(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["motefield", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            motefield.main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capfd.readouterr())

    return cli


@pytest.fixture(scope="session")
def data():
    """The folder of real measurements, which are not part of the project."""
    folder = Path(os.environ.get("MOTEFIELD_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real measurements are absent: set MOTEFIELD_DATA to their folder")
    return folder.resolve()
