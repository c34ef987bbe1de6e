"""Runs a scenario for many parameters and seeds."""

import contextlib
import logging
import queue
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from pathlib import Path

from motefield.building.engine import engine_hash
from motefield.building.experiment import ScenarioSource
from motefield.studies.folder import files as files
from motefield.studies.folder.reading import Sweep
from motefield.studies.folder.writing import SweepWriter
from motefield.studies.planning import Cases, Plan, plan, seed_list
from motefield.studies.statistics.samples import Group
from motefield.studies.workers.pool import Submit, on_this_machine
from motefield.studies.workers.workload import Outcome, Workload
from sim.scenario import Scenario
from sim.settings import InputError
from sim.simulation import Progress

MAX_JOBS = 1024
MOST_FAILURES_TOLD = 5

log = logging.getLogger("motefield")


class SweepError(RuntimeError):
    """Some runs failed. `sweep` has the others, and its `failures`."""

    def __init__(self, sweep: Sweep) -> None:
        causes = {cause: row for row, cause in sorted(sweep.manifest.failures.items())[::-1]}
        told = [_failure(sweep, row) for row in sorted(causes.values())[:MOST_FAILURES_TOLD]]
        advice = (
            f"{sweep.state}: see {sweep.folder / files.FAILURES}. "
            "The same sweep again tries only the runs that are missing."
        )
        super().__init__("\n".join([*told, advice]))
        self.sweep = sweep


def sweep(
    scenario: ScenarioSource,
    parameters: Mapping[str, object] | None = None,
    /,
    *,
    vary: Mapping[str, Iterable[object]] | None = None,
    cases: Cases | None = None,
    seeds: int | Iterable[int],
    out: str | Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    figures: bool = True,
    progress: Progress | None = None,
    **settings: object,
) -> Sweep:
    """Runs each case with each seed into a folder, as `motefield sweep` does.

    Args:
        scenario: A bundled name, a script's path or a scenario function.
        parameters: Values that stay fixed, which can also be given as keywords.
        vary: Values for each parameter. Every combination is a case.
        cases: A table with a column for each parameter, or a list of mappings.
        seeds: N for 1 to N, or the seeds themselves.
        out: A new folder, or one that holds this sweep; its finished runs are reused.
        jobs: Processes on this machine; by default one for each core.
        scheduler: The address of a Dask scheduler, to run there instead.
        progress: Called with the share of the runs that is done.

    Raises:
        SweepError: Some runs failed, and all the others are stored.
    """
    if isinstance(scenario, Scenario):
        raise InputError("A sweep needs the scenario's function, and not a built Scenario.")
    if jobs is not None and scheduler is not None:
        raise InputError("Give jobs or a scheduler, not both.")
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"jobs={jobs!r}: must be a whole number from 1 to {MAX_JOBS:,}.")
    fixed = {**(parameters or {}), **settings}
    with _each_message_once():
        planned = plan(scenario, fixed, vary or {}, cases, seed_list(seeds))
        with files.claim(Path(out)) as earlier:
            with _workers(planned, jobs, scheduler) as submit:
                writer = SweepWriter(Path(out), planned.manifest, earlier)
                try:
                    _collect(writer, submit, progress or (lambda share: None))
                except BaseException as error:
                    with contextlib.suppress(Exception):  # the first failure is the one to report
                        writer.write_tables()
                    if writer.sweep.samples and not isinstance(error, InputError):
                        log.warning(f"Stopped: {writer.sweep.state}. The same sweep resumes it.")
                    raise
            writer.finish(figures=figures)
    if writer.sweep.manifest.failures:
        raise SweepError(writer.sweep)
    return writer.sweep


def _workers(
    planned: Plan, jobs: int | None, scheduler: str | None
) -> contextlib.AbstractContextManager[Submit]:
    workload = Workload(
        planned.pickled,
        [case.inputs for case in planned.manifest.cases],
        planned.hashes,
        engine_hash(),
        str(Path.cwd()),
        [str(Path(entry).absolute()) for entry in sys.path],
    )
    if scheduler is not None:
        from motefield.studies.workers.cluster import on_cluster

        return on_cluster(workload, scheduler)
    from joblib import cpu_count  # it knows of affinity and of containers' quotas

    return on_this_machine(workload, jobs or cpu_count())


def _collect(writer: SweepWriter, submit: Submit, progress: Progress) -> None:
    sweep, manifest = writer.sweep, writer.sweep.manifest
    # Seed by seed, so that a sweep cut short has as many runs of each case.
    missing = [row for row in manifest.rows if row not in sweep.samples]
    missing.sort(key=lambda row: (row - 1) % len(manifest.seeds))
    done: queue.SimpleQueue[tuple[int, Future[Outcome]]] = queue.SimpleQueue()
    for row in missing:
        submit(*manifest.place(row)).add_done_callback(lambda it, row=row: done.put((row, it)))  # type: ignore[misc]
    bad_inputs = 0
    for left in range(len(missing), 0, -1):
        progress(1 - left / len(manifest.rows))
        row, outcome = _next(done)
        for note in outcome.notes:
            log.warning(note)
        if outcome.fatal:
            raise InputError(outcome.failure)
        if outcome.sample:
            writer.add(row, outcome.sample)
            continue
        writer.fail(row, outcome.failure)
        bad_inputs += outcome.bad_input
        if bad_inputs == len(manifest.rows):
            raise InputError(outcome.failure.removeprefix("Error: "))
        if len(manifest.failures) <= MOST_FAILURES_TOLD and not outcome.bad_input:
            log.error(f"{_named(sweep, row)} failed; the others go on.")
    progress(1)


def _next(done: "queue.SimpleQueue[tuple[int, Future[Outcome]]]") -> tuple[int, Outcome]:
    future = None
    while future is None:
        with contextlib.suppress(queue.Empty):  # a wait without end would not notice Ctrl-C
            row, future = done.get(timeout=0.2)
    if future.cancelled():
        raise ConnectionError("The scheduler was lost, or has cancelled the sweep.")
    if error := future.exception():
        return row, Outcome(failure=f"{type(error).__name__}: {error}")
    return row, future.result()


def _named(sweep: Sweep, row: int) -> str:
    case, seed = sweep.manifest.place(row)
    values = sweep.manifest.cases[case].values | {"seed": seed}
    return f"Row {row} ({Group(values, ()).label(values)})"


def _failure(sweep: Sweep, row: int) -> str:
    return f"{_named(sweep, row)} failed:\n{textwrap.indent(sweep.manifest.failures[row], '  ')}"


@contextlib.contextmanager
def _each_message_once() -> Iterator[None]:
    """Every case and every run would repeat what a scenario has to say."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        message, count = record.getMessage(), len(said)
        said.add(message)
        return len(said) > count

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
