"""Runs a sweep's runs, each in a child process of whichever thread an executor gives it.

The executor is a thread pool here, or Dask's on a cluster. In both, the child keeps a crash to
one run, imports no `__main__`, has the user's modules fresh, and ends when its parent does.
"""

import contextlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from motefield.studies.workers.workload import Outcome, Workload

# A core for each run: more threads would only take time from the other runs.
THREAD_LIMITS = (
    *("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
)
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from motefield.studies.workers.child import serve; serve(sys.argv[2])"
)


Submit = Callable[[int, int], "Future[Outcome]"]


class _Child:
    def __init__(self, workload: Workload) -> None:
        self.workload_id = workload.id
        self.is_busy = True
        self._unsent: list[object] = [workload]
        self._scratch = tempfile.mkdtemp(prefix="motefield-")
        import_path = json.dumps([str(Path(entry).absolute()) for entry in sys.path])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, import_path, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(THREAD_LIMITS, "1"),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def ask(self, case: int, seed: int) -> Outcome | None:
        """None if the process died."""
        assert self._process.stdin and self._process.stdout
        messages, self._unsent = [*self._unsent, (case, seed)], []
        try:
            self._process.stdin.writelines(map(pickle.dumps, messages))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None

    def end(self) -> int:
        self._process.kill()
        with contextlib.suppress(OSError, ValueError), self._process:  # closes pipes, and waits
            pass
        shutil.rmtree(self._scratch, ignore_errors=True)
        return self._process.wait()


_children: list[_Child] = []
_dismissed: set[str] = set()
_lock = threading.Lock()


def perform(workload: Workload, case: int, seed: int) -> Outcome:
    with _lock:
        if workload.id in _dismissed:
            return Outcome(failure="The sweep has ended.")
        idle = [child for child in _children if not child.is_busy]
        if not (child := next((child for child in idle if child.workload_id == workload.id), None)):
            if workload.contents is not None and idle:  # a killed client may have left it here
                _children.remove(idle[0])
                idle[0].end()
            _children.append(child := _Child(workload))
        child.is_busy = True
    if outcome := child.ask(case, seed):
        child.is_busy = False
        return outcome
    with _lock, contextlib.suppress(ValueError):
        _children.remove(child)
    status = child.end()
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return Outcome(failure=f"Its process {how}: it crashed, or ran out of memory.")


def dismiss(workload_id: str) -> None:
    """Ends a sweep's children, at work or not."""
    with _lock:
        _dismissed.add(workload_id)
        ending = [child for child in _children if child.workload_id == workload_id]
        _children[:] = [child for child in _children if child not in ending]
    for child in ending:
        child.end()


@contextlib.contextmanager
def on_this_machine(workload: Workload, jobs: int) -> Iterator[Submit]:
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield lambda case, seed: executor.submit(perform, workload, case, seed)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            dismiss(workload.id)
