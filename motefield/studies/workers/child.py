"""The process that does a sweep's runs, one after another, for as long as its parent lives."""

import copy
import dataclasses
import functools
import logging
import os
import pickle
import shutil
import sys
from pathlib import Path
from typing import Any

from motefield.building.engine import engine_hash
from motefield.building.errors import described
from motefield.building.experiment import Experiment, build
from motefield.building.scripts import bundled, file_hash, relocated
from motefield.running import run
from motefield.studies.statistics.samples import Sample
from motefield.studies.workers.workload import Outcome, Workload
from sim.kernels.turns import CompileInTurn
from sim.settings import InputError

_runner: "_Runner"


def load(workload: Workload, scratch: str) -> None:
    global _runner
    os.dup2(2, 1)  # what a protocol prints goes with the messages
    _runner = _Runner(workload, Path(scratch))


def outcome(case: int, seed: int) -> Outcome:
    try:
        return _runner.outcome(case, seed)
    finally:
        sys.stdout.flush()


class _Runner(logging.Handler):
    """Also gathers what runs tell the user, for the client to say once."""

    def __init__(self, workload: Workload, scratch: Path) -> None:
        super().__init__()
        self._workload, self._scratch = workload, scratch
        self._mirror = None if workload.contents is None else scratch.resolve() / "client"
        self._notes: list[str] = []
        self._stamps: dict[str, tuple[int, int]] = {}
        self._of_cases = {file for inputs in workload.inputs for file in inputs.values()}
        self._of_all = workload.hashes.keys() - self._of_cases
        self._compiler = CompileInTurn()
        logging.getLogger("motefield").addHandler(self)
        logging.getLogger("motefield").setLevel(logging.INFO)
        for file, content in (workload.contents or {}).items():
            self._here(file).parent.mkdir(parents=True, exist_ok=True)
            self._here(file).write_bytes(content)
        if self._mirror:
            self._here(workload.folder).mkdir(parents=True, exist_ok=True)
            sys.path[:0] = [str(self._here(entry)) for entry in workload.import_path]
        else:  # loky reads "" as the folder in which the parent began, which it may have left
            sys.path[:] = workload.import_path
        os.chdir(self._here(workload.folder))

    def emit(self, record: logging.LogRecord) -> None:
        if self._compiler.is_at_work:  # the notice of compiling is of no use afterwards
            print(record.getMessage(), file=sys.stderr, flush=True)
        else:
            self._notes.append(self._as_on_client(record.getMessage()))

    def outcome(self, case: int, seed: int) -> Outcome:
        if engine_hash() != self._workload.engine_hash:
            return Outcome(failure="A worker has another motefield than the client.", fatal=True)
        try:
            outcome = Outcome(self._sample(case, seed))
        except (Exception, SystemExit) as error:
            failure = self._as_on_client(described(error))
            outcome = Outcome(failure=failure, bad_input=isinstance(error, InputError))
        finally:
            shutil.rmtree(self._scratch / "run", ignore_errors=True)
        for file in (*self._of_all, *self._workload.inputs[case].values()):
            if not self._is_unchanged(file):
                return Outcome(failure=f"{file} changed during the sweep.", fatal=True)
        notes, self._notes = tuple(dict.fromkeys(self._notes)), []
        return dataclasses.replace(outcome, notes=notes)

    def _sample(self, case: int, seed: int) -> bytes:
        scenario, cases = self._unpickled
        values = copy.deepcopy(cases[case])  # no run may leave its state to the next
        for name, file in self._workload.inputs[case].items() if self._mirror else ():
            values[name] = relocated(values[name], self._here(file))
        if isinstance(scenario, Experiment):
            built = scenario.build(scenario.values(values))
        else:
            built = build(scenario, values)
        before_s = self._compiler.cpu_s
        finished = run(built, seed=seed, out=self._scratch / "run", figure=False)
        return Sample.of(finished, self._compiler.cpu_s - before_s).to_bytes()

    @functools.cached_property
    def _unpickled(self) -> tuple[Any, list[dict[str, object]]]:
        scenario, cases = pickle.loads(self._workload.pickled)
        if isinstance(scenario, str):
            scenario = Experiment(scenario if scenario in bundled() else self._here(scenario))
        return scenario, cases

    def _is_unchanged(self, file: str) -> bool:
        try:
            status = self._here(file).stat()
            if self._stamps.get(file) != (stamp := (status.st_mtime_ns, status.st_size)):
                if file_hash(self._here(file)) != self._workload.hashes[file]:
                    return False
                self._stamps[file] = stamp
        except FileNotFoundError:
            return False
        return True

    def _here(self, path: str) -> Path:
        """Where a path of the client's is. On a cluster, its files stand as they do there."""
        return self._mirror.joinpath(*Path(path).parts[1:]) if self._mirror else Path(path)

    def _as_on_client(self, text: str) -> str:
        return text.replace(str(self._mirror), "") if self._mirror else text
