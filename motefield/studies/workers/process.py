"""A child as its parent sees it: a loky executor of one process, since a crash breaks it whole."""

import contextlib
import functools
import multiprocessing
import multiprocessing.resource_tracker
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator

from joblib.externals import loky
from joblib.externals.loky.backend import resource_tracker
from joblib.externals.loky.backend.utils import kill_process_tree

from motefield.studies.workers.tether import tether
from motefield.studies.workers.workload import Outcome, Workload

# A core for each run: more threads would only take time from the other runs.
THREAD_LIMITS = (
    *("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
)
# A random.py in the working folder must not stand in for Python's.
SAFE_PATH = {"PYTHONSAFEPATH": "1"}


class ChildProcess:
    """Only one may be made at a time."""

    def __init__(self, workload: Workload) -> None:
        self.workload_id = workload.id
        self.is_busy = True
        _start_resource_trackers()
        self._scratch = tempfile.mkdtemp(prefix="motefield-")
        childs_end, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = loky.ProcessPoolExecutor(
            max_workers=1,
            initializer=tether,
            initargs=(childs_end, self._scratch),
            env=SAFE_PATH | dict.fromkeys(THREAD_LIMITS, "1"),
        )
        with childs_end, _not_a_daemon(), _deaf_to_ctrl_c():
            self._loading = self._executor.submit(_in_child, "load", workload, self._scratch)
        [self._process] = self._executor._processes.values()  # noqa: SLF001
        # While the parent has these ends open, loky waits forever if a child dies in mid-message.
        self._executor._call_queue._reader.close()  # noqa: SLF001
        self._executor._result_queue._writer.close()  # noqa: SLF001
        # On exit loky waits for the run, before `atexit` has its turn. The later hook goes first.
        threading._register_atexit(self._lifeline.close)  # type: ignore[attr-defined]  # noqa: SLF001

    def outcome(self, case: int, seed: int) -> Outcome:
        """Raises `BrokenExecutor` if the process died."""
        self._loading.result()
        return self._executor.submit(_in_child, "outcome", case, seed).result()  # type: ignore[no-any-return]

    def end(self) -> int:
        """Returns the exit status."""
        if self._process.is_alive():  # `kill_workers=True` raises if a run was just submitted
            kill_process_tree(self._process)
        self._executor.shutdown()
        self._lifeline.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return self._process.exitcode  # type: ignore[no-any-return]


def _in_child(function: str, *arguments: object) -> object:
    from motefield.studies.workers import child  # a Dask worker has no use for the simulator

    return getattr(child, function)(*arguments)


@functools.cache
def _start_resource_trackers() -> None:
    """Left to loky, they would warn of each semaphore that they remove after a killed parent."""
    settings = SAFE_PATH | {"PYTHONWARNINGS": "ignore:resource_tracker"}
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        resource_tracker.ensure_running()
        if sys.platform != "win32":
            multiprocessing.resource_tracker.ensure_running()
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


@contextlib.contextmanager
def _not_a_daemon() -> Iterator[None]:
    """A daemon, such as a Dask worker, is denied children lest it orphan them. Ours end with it."""
    parent = multiprocessing.current_process()
    was_daemon, parent.daemon = parent.daemon, False
    try:
        yield
    finally:
        parent.daemon = was_daemon


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A child inherits this, and so prints no traceback if Ctrl-C comes before its tether."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
