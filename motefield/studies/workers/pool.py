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
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# A core for each run: more threads would only take time from the other runs.
THREAD_LIMITS = (
    *("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
)
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from motefield.studies.workers.child import serve; serve(sys.argv[2])"
)


@dataclass(frozen=True)
class Kit:
    """All that a child needs for any run of one sweep.

    Args:
        pickled: The scenario, and each case's values.
        inputs: For each case, the file that each parameter names.
        hashes: The user's files, and motefield itself, as they were when the sweep began.
        contents: Those files, for workers that share no disk with the client.
    """

    pickled: bytes
    inputs: list[dict[str, str]]
    hashes: dict[str, str]
    engine_hash: str
    folder: str
    import_path: list[str]
    contents: dict[str, bytes] | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Outcome:
    """A finished run's `Sample` as bytes, or a `failure`. A `fatal` one ends the sweep."""

    sample: bytes | None = None
    failure: str = ""
    bad_input: bool = False
    fatal: bool = False
    notes: tuple[str, ...] = ()


Submit = Callable[[int, int], "Future[Outcome]"]


class _Child:
    def __init__(self, kit: Kit) -> None:
        self.kit_id = kit.id
        self.is_busy = True
        self._unsent: list[object] = [kit]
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


def perform(kit: Kit, case: int, seed: int) -> Outcome:
    with _lock:
        if kit.id in _dismissed:
            return Outcome(failure="The sweep has ended.")
        idle = [child for child in _children if not child.is_busy]
        if not (child := next((child for child in idle if child.kit_id == kit.id), None)):
            if kit.contents is not None and idle:  # a killed client may have left it on a worker
                _children.remove(idle[0])
                idle[0].end()
            _children.append(child := _Child(kit))
        child.is_busy = True
    if outcome := child.ask(case, seed):
        child.is_busy = False
        return outcome
    with _lock, contextlib.suppress(ValueError):
        _children.remove(child)
    status = child.end()
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return Outcome(failure=f"Its process {how}: it crashed, or ran out of memory.")


def dismiss(kit_id: str) -> None:
    """Ends a sweep's children, at work or not."""
    with _lock:
        _dismissed.add(kit_id)
        ending = [child for child in _children if child.kit_id == kit_id]
        _children[:] = [child for child in _children if child not in ending]
    for child in ending:
        child.end()


@contextlib.contextmanager
def on_this_machine(kit: Kit, jobs: int) -> Iterator[Submit]:
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield lambda case, seed: executor.submit(perform, kit, case, seed)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            dismiss(kit.id)
