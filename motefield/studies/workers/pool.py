"""Runs a sweep's runs, each in a child process of whichever thread an executor gives it.

The executor is a thread pool here, or Dask's on a cluster. In both, the child keeps a crash to
one run, imports no `__main__`, has the user's modules fresh, and ends when its parent does.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor

from motefield.studies.workers.process import ChildProcess
from motefield.studies.workers.workload import Outcome, Workload

Submit = Callable[[int, int], "Future[Outcome]"]

_ENDED = Outcome(failure="The sweep has ended.")
_children: list[ChildProcess] = []
_dismissed: set[str] = set()
_lock = threading.Lock()


def perform(workload: Workload, case: int, seed: int) -> Outcome:
    with _lock:
        if workload.id in _dismissed:
            return _ENDED
        idle = [child for child in _children if not child.is_busy]
        if not (child := next((one for one in idle if one.workload_id == workload.id), None)):
            if workload.contents is not None and idle:  # a killed client may have left it here
                _children.remove(idle[0])
                idle[0].end()
            _children.append(child := ChildProcess(workload))
        child.is_busy = True
    try:
        outcome = child.outcome(case, seed)
    except BaseException as error:  # even a KeyboardInterrupt is the run's, and not this thread's
        with _lock:
            if child not in _children:
                return _ENDED
            _children.remove(child)
        status = child.end()
        if not isinstance(error, BrokenExecutor):
            return Outcome(failure=f"{type(error).__name__}: {error}")
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return Outcome(failure=f"Its process {how}: it crashed, or ran out of memory.")
    child.is_busy = False
    return outcome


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
