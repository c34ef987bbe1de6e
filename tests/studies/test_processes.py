"""Sweeps among real processes: signals, a full disk, scripts without a guard, Dask."""

import contextlib
import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import motefield
from motefield import InputError, Sweep, SweepError, sweep

ROOT = Path(motefield.__file__).parents[1]


def until(condition):
    deadline_s = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    return result


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def stop(command, name):
    """A terminal sends Ctrl-C to the whole group."""
    (os.killpg if name == "SIGINT" else os.kill)(command.pid, getattr(signal, name))


def children_at_work(parent):
    """Without loky's resource trackers."""
    return [child for child in parent.children() if "--process-name" in child.cmdline()]


@pytest.fixture
def start(tmp_path):
    """Starts a module in the background, in a folder of its own choosing."""
    started = []

    def start(*arguments, folder=".", imports=()):
        (tmp_path / folder / "tmp").mkdir(parents=True, exist_ok=True)
        path = os.pathsep.join(map(str, [ROOT, *imports]))
        with (tmp_path / folder / "log").open("w") as log:
            process = psutil.Popen(
                [sys.executable, "-m", *map(str, arguments)],
                cwd=tmp_path / folder,
                env=os.environ | {"PYTHONPATH": path, "TMPDIR": str(tmp_path / folder / "tmp")},
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        started.append(process)
        return process

    yield start
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            for one in (*process.children(recursive=True), process):
                one.kill()
        process.wait()


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_sweep_opens_as_incomplete_and_resumes(script, write, start, name):
    wait = write("wait", "")
    options = "--set", "trouble=wait", "--seeds", 4, "--out", "o", "--jobs", 1
    command = start("motefield", "sweep", script, *options)
    until(lambda: len(list(Path("o/runs").glob("[!~]*"))) == 2)
    children = command.children()
    assert children
    assert not [port for one in (command, *children) for port in one.net_connections("inet")]
    with pytest.raises(InputError, match="Another sweep is writing"):
        sweep(script, trouble="wait", seeds=4, out="o")
    stop(command, name)
    assert command.wait(60) != 0
    until(lambda: all(map(has_ended, children)))
    said = ["Stopped: 2 of 4 runs are finished. The same sweep resumes it."]
    assert Path("log").read_text().splitlines() == (said if name == "SIGINT" else [])
    assert not list(Path("tmp").iterdir())
    assert json.loads(Path("o/manifest.json").read_text())["complete"] is False
    assert len(Sweep("o", partial=True).results) == 2
    wait.unlink()
    shares = []
    resumed = sweep(
        script, trouble="wait", seeds=4, out="o", jobs=1, figures=False, progress=shares.append
    )
    assert shares == [0.5, 0.75, 1]
    assert resumed.results["score"].to_list() == [15, 25, 35, 45]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_sweep_stopped_while_its_workers_start_leaves_nothing(script, write, start, name):
    write(
        "sitecustomize.py",
        """
        import os, sys, time
        if "--process-name" in sys.orig_argv:
            open("starting", "w").close()
            while os.path.exists("starting"):
                time.sleep(0.01)
        """,
    )
    command = start("motefield", "sweep", script, "--seeds", 1, "--out", "o", imports=[Path.cwd()])
    until(Path("starting").exists)
    children = command.children()
    stop(command, name)
    assert command.wait(60) != 0
    Path("starting").unlink()
    until(lambda: all(map(has_ended, children)))
    assert Path("log").read_text() == ""
    assert not list(Path("tmp").iterdir())


def test_a_parent_that_exits_waits_for_no_run(script, write, start):
    """As a Dask worker does when it is told to close."""
    write("wait", "")
    write(
        "leaving.py",
        """
        import threading, time
        from pathlib import Path
        from motefield import sweep

        options = {"trouble": "wait", "seeds": [3], "out": "o", "jobs": 1}
        threading.Thread(target=sweep, args=["study.py"], kwargs=options, daemon=True).start()
        while not list(Path("tmp").glob("motefield-*/run")):
            time.sleep(0.05)
        """,
    )
    assert start("leaving").wait(60) == 0
    assert not list(Path("tmp").iterdir())


MISHAPS = """
    import ctypes, os, signal
    from multiprocessing.connection import Connection
    from motefield import Protocol

    class Exits(Protocol):
        def setup(self):
            os._exit(0)

    class Segfaults(Protocol):
        def setup(self):
            ctypes.string_at(0)

    class Killed(Protocol):
        def setup(self):
            os.kill(os.getpid(), signal.SIGKILL)

    class KilledWhileReplying(Protocol):
        def setup(self):
            def send_half(pipe, message):
                os.write(pipe.fileno(), message[: len(message) // 2])
                os.kill(os.getpid(), signal.SIGKILL)

            Connection._send = send_half

    class Interrupts(Protocol):
        def setup(self):
            raise KeyboardInterrupt
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_run_fails_alone_however_its_process_dies(script, write):
    write("mishaps.py", MISHAPS)
    causes = {
        "mishaps.py:Exits": "ended with status 0",
        "mishaps.py:Segfaults": "killed by signal 11",
        "mishaps.py:Killed": "killed by signal 9",
        "mishaps.py:KilledWhileReplying": "killed by signal 9",
        "mishaps.py:Interrupts": "KeyboardInterrupt",
    }
    cases = []
    for rate_hz, extra in enumerate(causes, 1):
        cases += [{"extra": extra, "rate_hz": rate_hz}, {"extra": "quiet", "rate_hz": rate_hz}]
    with pytest.raises(SweepError) as failed:
        sweep(script, cases=cases, seeds=1, out="o", jobs=2, figures=False)
    assert failed.value.sweep.results["score"].to_list() == [11, 12, 13, 14, 15]
    failures = dict(failed.value.sweep.failures.select("extra", "failure").rows())
    assert all(words in failures[extra] for extra, words in causes.items()), failures
    assert not children_at_work(psutil.Process())


def test_a_worker_has_one_thread_prints_to_stderr_and_may_grow(script, write, capfd):
    write(
        "greedy.py",
        """
        import os, time
        import numba, polars
        from motefield import Protocol

        hoard = []

        class Greedy(Protocol):
            def setup(self):
                if self.node.id == 0:
                    print(os.getpid(), polars.thread_pool_size(), numba.get_num_threads())
                    hoard.append(b"x" * 400_000_000 if os.path.exists("warm") else b"")
                    open("warm", "w").close()
                    time.sleep(1)  # loky weighs a process once a second
        """,
    )
    sweep(script, extra="greedy.py:Greedy", seeds=3, out="o", jobs=1, figures=False)
    out, err = capfd.readouterr()
    assert out == ""
    assert err.splitlines() == [f"{err.split()[0]} 1 1"] * 3


def test_workers_import_what_the_parent_would(write, python):
    write("random.py", "raise ImportError('not the standard one')")
    write("later/mine.py", "import motefield\nclass Mine(motefield.Protocol): pass\n")
    write(
        "cell.txt",
        """
        import os, sys
        from motefield import *

        sweep("star", duration_s=1, seeds=1, out="o", jobs=1, figures=False)
        os.chdir("later")
        sys.path.append("")
        from mine import Mine

        def study():
            field, channel = Uniform(1, side_m=10), LogDistance(range_m=50)
            return Scenario(field=field, channel=channel, stack=[Mine()], duration_s=1)

        sweep(study, seeds=1, out="o", jobs=1, figures=False)
        """,
    )
    done = python("-P", "-c", "exec(open('cell.txt').read())")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_full_disk_loses_no_finished_run(script, monkeypatch):
    def no_room(file, content, **options):
        with file.open("w") as begun:
            begun.write("PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    options = {"seeds": 3, "out": "o", "jobs": 1, "figures": False}
    with monkeypatch.context() as disk, pytest.raises(OSError, match="No space"):

        def fill(share):
            for method in ("write_bytes", "write_text") if share > 0.5 else ():
                disk.setattr(Path, method, no_room)

        sweep(script, progress=fill, **options)
    assert Sweep("o", partial=True).state == "2 of 3 runs are finished"
    assert sweep(script, **options).complete


UNGUARDED = """
    import sys
    import motefield
    from motefield import *

    PERIOD_S = {period_s}
    NAMES = {{"a", "b", "c", "d"}}
    TICK = Kind("tick", "A timer fired.", names=int)
    print("top level")

    @settings
    class Ticker(Protocol):
        times: PositiveCount = 2

        def run(self):
            for _ in range(self.times):
                yield self.node.wait(PERIOD_S)
                self.node.record(TICK, names=len(NAMES))

    def study(method: "Choice" = Ticker):
        return Scenario(
            field=Uniform(1, side_m=10),
            channel=LogDistance(range_m=50),
            stack=[choose("method", method, {{}}, Protocol)],
            duration_s=1,
            metrics=[lambda run: {{"ticks": len(run.events("tick"))}}],
        )

    vary = {{"method": [Ticker, Ticker(times=9)]}}
    found = sweep(study, vary=vary, seeds={seeds}, out="o", jobs=1, figures=False, progress=print)
    print(found.results["ticks"].to_list())
    rerun(found, row=1, scenario=study, figure=False)
"""


def test_a_script_needs_no_guard_and_its_classes_count_by_their_code(write, python):
    write("main.py", UNGUARDED.format(period_s=0.3, seeds=1))
    first = python("main.py", PYTHONHASHSEED="1")
    assert first.stdout.splitlines() == ["top level", "0.0", "0.5", "1", "[2, 3]"], first.stderr
    as_in_a_notebook = "exec(open('cell.txt').read())"
    write("cell.txt", UNGUARDED.format(period_s=0.3, seeds=2))
    second = python("-c", as_in_a_notebook, PYTHONHASHSEED="2")
    assert second.stdout.splitlines()[1:] == ["0.5", "0.75", "1", "[2, 2, 3, 3]"], second.stderr
    write("cell.txt", UNGUARDED.format(period_s=0.4, seeds=2))
    assert "before the function study changed" in python("-c", as_in_a_notebook).stderr


def test_two_workers_compile_a_kernel_once(script, write):
    write(
        "with_kernel.py",
        """
        import os, time
        from pathlib import Path
        import numba
        from motefield import Protocol

        def slow(): pass

        @numba.extending.overload(slow)
        def compile_slow():
            Path(f"compiled-{os.getpid()}").touch()
            time.sleep(1)
            return lambda: 1

        @numba.njit(cache=True)
        def kernel():
            return slow()

        class User(Protocol):
            def setup(self):
                Path(f"ready-{os.getpid()}").touch()
                while len(list(Path().glob("ready-*"))) < 2:
                    time.sleep(0.01)
                assert kernel() == 1
        """,
    )
    sweep(script, extra="with_kernel.py:User", seeds=2, out="o", jobs=2, figures=False)
    assert len(list(Path().glob("compiled-*"))) == 1


def test_dask_gives_the_same_rows_without_the_users_disk_and_with_a_worker_killed(
    script, write, start, tmp_path
):
    pytest.importorskip("distributed")
    header = "import beside_on_dask\nfrom pathlib import Path\nPath('data/fixed.txt').read_text()\n"
    script.write_text(header + script.read_text())
    files = [
        script,
        write("beside_on_dask.py", ""),
        write("data/fixed.txt", ""),
        write("data/rates.txt", "2"),
        write("own/mine.py", "from base_on_dask import Base as Mine\n"),
        write("own/base_on_dask.py", "import motefield\nclass Base(motefield.Protocol): pass\n"),
    ]
    wait = tmp_path / "wait"
    options = {"vary": {"extra": ["quiet", "own/mine.py:Mine"]}, "seeds": 6, "figures": False}
    options |= {"rates_file": tmp_path / "data/rates.txt", "trouble": str(wait)}
    sweep(script, out="here", jobs=1, **options)

    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    loopback += "--scheduler-file", tmp_path / "scheduler.json"
    start("dask", "scheduler", "--port", 0, *loopback, folder="scheduler")
    workers = [
        start("dask", "worker", "--nthreads", 1, *loopback, *nanny, folder=f"worker{len(nanny)}")
        for nanny in (["--no-nanny"], [])
    ]
    until(lambda: Path("scheduler/log").read_text().count("Register worker") == 2)
    address = json.loads(Path("scheduler.json").read_text())["address"]
    ports = [port for one in psutil.Process().children(True) for port in one.net_connections()]
    assert {port.laddr.ip for port in ports if port.status == "LISTEN"} == {"127.0.0.1"}
    wait.touch()

    def meddle(share):
        if share == 0:
            for file in files:
                file.unlink()
            until(lambda: list(Path("worker0/tmp").glob("motefield-*/run")))
            [child] = children_at_work(workers[0])
            workers[0].kill()
            until(lambda: has_ended(child))
            wait.unlink()

    assert sweep(script, out="there", scheduler=address, progress=meddle, **options).complete
    assert Path("there/results.csv").read_bytes() == Path("here/results.csv").read_bytes()
    assert not list(Path("worker0/tmp").glob("motefield-*"))


def test_a_sweep_says_when_its_last_worker_is_lost(script, start, tmp_path):
    pytest.importorskip("distributed")
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    loopback += "--scheduler-file", tmp_path / "scheduler.json"
    start("dask", "scheduler", "--port", 0, *loopback, folder="scheduler")
    worker = start("dask", "worker", "--nthreads", 1, "--no-nanny", *loopback, folder="worker")
    until(lambda: "Register worker" in Path("scheduler/log").read_text())
    address = json.loads(Path("scheduler.json").read_text())["address"]
    options = "--seeds", 1000, "--out", "o", "--scheduler", address
    start("motefield", "sweep", script.resolve(), *options, folder="client")
    until(lambda: list(Path("client/o/runs").glob("*.parquet")))
    worker.kill()
    until(lambda: "has lost its last worker" in Path("client/log").read_text())
    assert len(Path("client/log").read_text().splitlines()) == 1
