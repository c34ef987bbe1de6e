import errno
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from motefield import InputError, Run
from motefield.results import folder as files
from sim.trace.manifest import FORMAT, MANIFEST, write_json
from tests.conftest import ROOT

SHORT = {"duration_s": 1}


def test_a_folder_that_holds_something_is_kept(run, tmp_path):
    (tmp_path / "thesis.tex").write_text("years")
    (tmp_path / "manifest.json").write_text('{"format": 1}')
    for force in False, True:
        with pytest.raises(InputError):
            run("star", out=tmp_path, force=force, **SHORT)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["manifest.json", "thesis.tex"]


def test_force_replaces_the_run_and_keeps_the_users_notes(run, tmp_path):
    run("star", out=tmp_path, duration_s=200)
    (tmp_path / "notes.txt").write_text("mine")
    assert run("star", out=tmp_path, force=True, **SHORT).events()["t_us"].max() == 1_000_000
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_forced_run_that_fails_leaves_the_old_one_whole(run, tmp_path):
    before = run("star", out=tmp_path, **SHORT).summary
    names = set(tmp_path.iterdir())
    with pytest.raises(InputError):
        run("star", out=tmp_path, force=True, payload_bytes=999)
    assert Run(tmp_path).summary == before
    assert set(tmp_path.iterdir()) == names


def test_runs_started_together_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(_):
        with files.claim(None, "star") as (work, _):
            return work

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 8


def test_a_full_disk_leaves_what_was_written(run, tmp_path, monkeypatch):
    write = Path.write_bytes

    def two_parts_fit(file, content):
        if file.stem >= "000002":
            write(file, b"PAR1 cut")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, content)

    monkeypatch.setattr(Path, "write_bytes", two_parts_fit)
    with pytest.raises(OSError, match="No space"):
        run("broadcast", out=tmp_path, duration_s=1000)
    with pytest.raises(InputError, match="incomplete"):
        Run(tmp_path)
    assert len(Run(tmp_path, partial=True).events("sent")) > 40_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_opens_and_is_marked_incomplete(cli, tmp_path, name):
    out = tmp_path / "cut"
    command = [sys.executable, "-m", "motefield", "run", "broadcast", "--set", "duration_s=20000"]
    with subprocess.Popen(
        [*command, "--out", out],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (out / "trace" / "000001.parquet").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert cli("show", out).returncode == 2
    traced = cli("trace", out, "--kind", "sent", "--to", 1)
    assert "incomplete" in traced.stderr
    assert "Hello" in traced.stdout


def test_a_newer_format_gets_a_clear_message(run):
    finished = run("star", **SHORT)
    write_json(finished.folder / MANIFEST, finished.manifest | {"format": FORMAT + 1})
    with pytest.raises(InputError, match="Upgrade"):
        Run(finished.folder)
