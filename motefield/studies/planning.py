"""Turns what the user asks of a sweep into checked cases, each keyed by all that decides it."""

import contextlib
import functools
import hashlib
import itertools
import json
import math
import numbers
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from motefield.building.engine import engine_hash
from motefield.building.experiment import Experiment, ScenarioSource, input_file, plain
from motefield.building.paths import is_path, setting_at
from motefield.building.scripts import bundled, file_hash
from motefield.files import spellings
from motefield.files.table import read_table
from motefield.studies.fingerprint import Fingerprint
from motefield.studies.folder.files import Case, Manifest
from motefield.studies.sources import ENGINE, absolute, files_read, with_imports
from motefield.studies.statistics.bands import SCHEMA
from motefield.studies.statistics.curves import RESERVED
from motefield.studies.statistics.samples import as_text
from sim.settings import InputError, unknown
from sim.streams import Streams
from sim.trace.manifest import package_versions

MAX_RUNS = 100_000

Values = Mapping[str, object]
Cases = str | Path | Iterable[Values]

# A script's top level runs once in a process, so what it read then must be remembered.
_read_by: dict[object, set[Path]] = {}


@dataclass(frozen=True)
class Plan:
    """`pickled` holds the scenario and each case's values; `hashes` has the user's files."""

    manifest: Manifest
    pickled: bytes
    hashes: dict[str, str]


def seed_list(seeds: int | Iterable[int]) -> Sequence[int]:
    if isinstance(seeds, numbers.Integral):
        if seeds < 1:
            raise InputError(f"seeds={seeds}: must be at least 1.")
        _check_size(int(seeds))
        return range(1, int(seeds) + 1)
    listed = list(itertools.islice(seeds, MAX_RUNS + 1)) if isinstance(seeds, Iterable) else []
    are_valid = all(isinstance(seed, numbers.Integral) and 0 <= seed < 2**63 for seed in listed)
    if not listed or not are_valid or len(set(listed)) < len(listed):
        raise InputError("seeds must be a count, or a list of different whole numbers from 0 up.")
    return [int(seed) for seed in listed]


def plan(
    scenario: ScenarioSource,
    fixed: Values,
    vary: Mapping[str, Iterable[object]],
    cases: Cases | None,
    seeds: Sequence[int],
) -> Plan:
    """Builds every case's `Scenario` once, so that no bad value waits to be found."""
    folders = [Path.cwd()] if callable(scenario) else [Path.cwd(), Path(scenario).resolve().parent]
    with files_read(folders) as read_on_loading:
        experiment = Experiment(scenario)
    for name, value in fixed.items():
        if not is_path(name):
            experiment.parameter(name).checked(value)
    asked = _asked(experiment, vary, cases, len(seeds))
    varied = list(dict.fromkeys(name for _, given in asked for name in given))
    for name in varied:
        if name in fixed:
            raise InputError(f"{name} is both set and varied.")
        if name in RESERVED or name in SCHEMA:
            raise InputError(f"The tables have a column {name} already: rename the parameter.")
    with files_read(folders) as read_on_building:
        checked = _checked(experiment, fixed, asked, varied)
    named = {file for values in checked for file in input_files(values).values()}
    read = _read_by.setdefault(scenario if callable(scenario) else experiment.script, set())
    read |= read_on_loading | (read_on_building - named)

    sources = _Sources()
    common = {name: value for name, value in checked[0].items() if name not in varied}
    shared = {ENGINE: engine_hash()} | sources.of_scenario(experiment, callable(scenario))
    shared |= sources.of_files(tuple(file for file in read if file.is_file()))
    manifest = Manifest(
        scenario=experiment.name,
        script=_own_script(experiment),
        parameters={name: plain(value) for name, value in common.items()},
        varied=varied,
        seeds=list(seeds),
        sources=shared | sources.of_values(common),
        versions=package_versions(),
        cases=[sources.case(values, varied, shared) for values in checked],
    )
    if callable(scenario):
        return Plan(manifest, sources.pickled(scenario, checked), sources.hashes)
    # Workers check values again, as types that a script defines cannot travel.
    typed = [
        {**fixed, **given} | {name: values[name] for name in input_files(values)}
        for (_, given), values in zip(asked, checked, strict=True)
    ]
    return Plan(
        manifest, sources.pickled(manifest.script or experiment.name, typed), sources.hashes
    )


def input_files(values: Values) -> dict[str, Path]:
    """The file that each value names, be it a path, "file.py:Class" or a file's name as text."""
    files = {}
    for name, value in values.items():
        if file := input_file(value):
            files[name] = absolute(file)
        elif isinstance(value, str) and Path(value).suffix and Path(value[:255]).is_file():
            files[name] = absolute(value)
    return files


def _own_script(experiment: Experiment) -> str | None:
    is_own = experiment.script and experiment.script not in bundled().values()
    return str(experiment.script) if is_own else None


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"The sweep has {runs:,} runs or more, and the limit is {MAX_RUNS:,}.")


def _asked(
    experiment: Experiment, vary: Mapping[str, Iterable[object]], cases: Cases | None, seeds: int
) -> list[tuple[str, Values]]:
    """Each case's place in its file, if it has one, and its values as they were given."""
    choices = {}
    for name, values in vary.items():
        if not is_path(name):
            experiment.parameter(name)
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        choices[name] = list(itertools.islice(values, MAX_RUNS + 1)) if is_list else []
        if not choices[name]:
            raise InputError(f"{name} needs a list of values to vary over.")
    if isinstance(cases, str | Path):
        rows = _read_cases(experiment, Path(cases))
    elif cases is None:
        rows = [("", {})]
    else:
        listed = list(itertools.islice(cases, MAX_RUNS + 1))
        if not listed or not all(isinstance(case, Mapping) for case in listed):
            raise InputError("cases must be a file, or a list of mappings from names to values.")
        rows = [("", case) for case in listed]
    if twice := choices.keys() & {name for _, row in rows for name in row}:
        raise InputError(f"{min(twice)} is both among the cases and varied.")
    _check_size(len(rows) * math.prod(map(len, choices.values())) * seeds)
    return [
        (place, {**row, **dict(zip(choices, values, strict=True))})
        for place, row in rows
        for values in itertools.product(*choices.values())
    ]


def _read_cases(experiment: Experiment, file: Path) -> list[tuple[str, Values]]:
    """An empty cell leaves its parameter at the default."""
    table = read_table(file, {name: [name] for name in experiment.parameters})
    _check_size(len(table.rows))
    names = {header: name for name, header in table.headers.items()}
    for header in table.cells.columns:
        if header not in names and not is_path(header):
            raise InputError(f"{file}: {unknown('parameter', header, experiment.parameters)}")
    cells = table.texts().rename(names)
    for name in cells.columns:
        kind = float if is_path(name) else type(experiment.parameters[name].default)
        tidied = spellings.plain(cells[name])
        if kind is bool:
            tidied = spellings.truth(tidied).cast(str)
        if kind in (bool, int, float):
            cells = cells.with_columns(tidied.fill_null(cells[name]).alias(name))
    return [
        (f"{file}, row {row}", {name: cell for name, cell in case.items() if cell is not None})
        for row, case in zip(table.rows, cells.iter_rows(named=True), strict=True)
    ]


def _checked(
    experiment: Experiment, fixed: Values, asked: Sequence[tuple[str, Values]], varied: list[str]
) -> list[dict[str, object]]:
    checked: dict[str, dict[str, object]] = {}
    for place, given in asked:
        try:
            values = experiment.values({**fixed, **given})
            for path in (name for name in varied if name not in values):
                setting = setting_at(experiment.preview(values), path)
                values[path] = setting and setting.default
            case = ", ".join(f"{name}={as_text(plain(values[name]))}" for name in varied)
            if case in checked:
                raise InputError(f"The case {case or 'of all defaults'} comes twice.")
            place = place or (case and f"With {case}")
            built = experiment.build(values)
            built.network(built.field.place(Streams(0)))
        except InputError as error:
            raise InputError(f"{place}: {error}" if place else str(error)) from None
        checked[case] = values
    return list(checked.values())


class _Sources:
    """Hashes each file and object once."""

    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        self.of_files = functools.cache(self._of_files)
        self._objects: dict[int, Fingerprint] = {}

    def of_scenario(self, experiment: Experiment, is_function: bool) -> dict[str, str]:
        if is_function:
            return self._of_object(f"the function {experiment.name}", experiment.function)
        script = _own_script(experiment)
        return self.of_files((Path(script),) if script else ())

    def of_values(self, values: Values) -> dict[str, str]:
        files = input_files(values)
        sources = dict(self.of_files(tuple(files.values())))
        for name, value in values.items():
            if name not in files and not isinstance(value, int | float | str | None):
                sources |= self._of_object(f"{name}={as_text(plain(value))}", value)
        return sources

    def case(self, values: Values, varied: Sequence[str], shared: Mapping[str, str]) -> Case:
        files = input_files(values)
        # A file counts by its name and content, so that a project can move.
        identity = {
            name: [Path(str(value)).name, self.of_files((files[name],))[str(files[name])]]
            if name in files
            else as_text(plain(value))
            for name, value in values.items()
        }
        digests = sorted({*shared.values(), *self.of_values(values).values()})
        key = hashlib.sha256(json.dumps([identity, digests], sort_keys=True).encode()).hexdigest()
        return Case(
            key=key[:24],
            values={name: plain(values[name]) for name in varied},
            inputs={name: str(file) for name, file in files.items()},
            sources=self.of_values({name: values[name] for name in varied}),
        )

    def pickled(self, scenario: object, cases: Sequence[Values]) -> bytes:
        strays = {module for found in self._objects.values() for module in found.strays}
        with contextlib.ExitStack() as undo:
            for module in strays:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return cloudpickle.dumps((scenario, cases))  # type: ignore[no-any-return]
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"The scenario cannot go to other processes: {error}.") from None

    def _of_files(self, files: tuple[Path, ...]) -> dict[str, str]:
        names = sorted(map(str, with_imports(files)))
        self.hashes |= {name: file_hash(Path(name)) for name in names if name not in self.hashes}
        return {name: self.hashes[name] for name in names}

    def _of_object(self, name: str, value: object) -> dict[str, str]:
        if id(value) not in self._objects:
            self._objects[id(value)] = Fingerprint(value)
        found = self._objects[id(value)]
        return {name: found.digest} | self.of_files(tuple(sorted(found.files)))
