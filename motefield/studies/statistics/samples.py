"""What studies keep of a run, and groups of runs that differ only in their seeds."""

import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from motefield.results.record import Summary
from motefield.results.run import Run
from sim.settings import InputError, unknown

CPU_KEY = "cpu_s"
METHOD_PARAMETERS = ("method", "localizer", "planner", "router", "clustering", "mac")


@dataclass(frozen=True)
class Sample:
    """A run without its trace.

    Args:
        settled: It stopped early because nothing more would change.
        own_metrics: The keys and timelines that the scenario's own metrics added.
        cpu_s: CPU time of the simulation, which no summary holds as it differs from run to run.
        format: That of the run's folder, which decides what its keys mean.
    """

    seed: int
    summary: Summary
    settled: bool
    own_metrics: list[str]
    cpu_s: float
    timelines: Callable[[], pl.DataFrame]
    format: int = 1

    @classmethod
    def of(cls, run: Run, compiling_s: float = 0) -> "Sample":
        manifest = run.manifest
        cpu_s = manifest["cpu_s"]["setup"] + manifest["cpu_s"]["simulation"] - compiling_s
        return cls(
            manifest["seed"],
            run.summary,
            manifest.get("settled", False),
            manifest.get("own_metrics", []),
            round(max(cpu_s, 0), 4),
            lambda: run.timelines,
            manifest["format"],
        )

    @classmethod
    def read(cls, file: Path) -> "Sample | None":
        """What `to_bytes` gave, or None if the file is absent or damaged."""
        try:
            facts = json.loads(pl.read_parquet_metadata(file.read_bytes())["motefield"])
            return cls(**facts, timelines=lambda: pl.read_parquet(file.read_bytes()))
        except (FileNotFoundError, pl.exceptions.PolarsError, KeyError, TypeError, ValueError):
            return None

    def to_bytes(self) -> bytes:
        """A Parquet file of the timelines, with the rest as JSON in its metadata."""
        facts = {name: value for name, value in vars(self).items() if name != "timelines"}
        content = io.BytesIO()
        self.timelines().write_parquet(content, metadata={"motefield": json.dumps(facts)})
        return content.getvalue()

    def number(self, key: str) -> float | None:
        value = self.summary.get(key, self.cpu_s if key == CPU_KEY else None)
        return None if isinstance(value, str) else value


@dataclass(frozen=True)
class Group:
    parameters: Mapping[str, Any]
    samples: Sequence[Sample]

    def by_seed(self, key: str) -> dict[int, float | None]:
        return {sample.seed: sample.number(key) for sample in self.samples}

    def defines(self, key: str) -> bool:
        return any(sample.number(key) is not None for sample in self.samples)

    def label(self, names: Iterable[str]) -> str:
        known = self.parameters
        return ", ".join(f"{name}={as_text(known[name])}" for name in names if name in known)

    def matches(self, wanted: Mapping[str, object]) -> bool:
        """Whether each named parameter has the wanted value, or one of a list of them."""
        return all(
            name in self.parameters and _is_among(self.parameters[name], values)
            for name, values in wanted.items()
        )


def select(groups: Sequence[Group], wanted: Mapping[str, object] | None) -> list[Group]:
    """The groups that match, which must be some."""
    for name, value in (wanted or {}).items():
        present = [group.parameters[name] for group in groups if name in group.parameters]
        if not present:
            raise unknown("parameter", name, parameter_names(groups))
        for one in value if isinstance(value, list) and value not in present else [value]:
            if not any(_is_among(other, one) for other in present):
                raise unknown(name, as_text(one), dict.fromkeys(map(as_text, present)))
    chosen = [group for group in groups if group.matches(wanted or {})]
    if not chosen:
        raise InputError(f"No finished run has {Group(wanted or {}, ()).label(wanted or ())}.")
    return chosen


def parameter_names(groups: Iterable[Group]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group.parameters))


def differing(groups: Sequence[Group]) -> list[str]:
    return [
        name
        for name in parameter_names(groups)
        if len({as_text(group.parameters.get(name, ...)) for group in groups}) > 1
    ]


def method_parameter(groups: Sequence[Group], names: Iterable[str]) -> str | None:
    """Which of these parameters names a method: a usual one, or else the first that is text."""
    texts = [n for n in names if any(isinstance(g.parameters.get(n), str) for g in groups)]
    texts.sort(key=lambda name: name == "scenario")
    return next((name for name in (*METHOD_PARAMETERS, *texts) if name in texts), None)


def methods_of(
    series: Sequence[Group], splits: Iterable[str], varied: Iterable[str] = ()
) -> list[str | None]:
    """The method of each series of a figure, if methods are among the `splits` that part them.

    A series that stands alone has the method that was picked from a sweep, or else its scenario's.
    """
    name = method_parameter(series, splits)
    if len(series) == 1:
        name = (
            name or method_parameter(series, varied) or method_parameter(series, METHOD_PARAMETERS)
        )
    return [as_text(group.parameters.get(name)) if name else None for group in series]


def numeric_keys(groups: Iterable[Group]) -> list[str]:
    """The summary keys that hold no text."""
    keys: dict[str, bool] = {}
    for group in groups:
        for sample in group.samples:
            for key, value in sample.summary.items():
                keys[key] = keys.get(key, True) and not isinstance(value, str)
    return [key for key, is_numeric in keys.items() if is_numeric]


def as_text(value: object) -> str:
    """A parameter's value as a user would type it."""
    if isinstance(value, bool | None):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(getattr(value, "__qualname__", value))


def column(name: str, values: Sequence[object]) -> pl.Series:
    """Values as a column of one type, which is text if they have no other in common."""
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({bool}, {int}):
        return pl.Series(name, values, strict=False)
    if kinds <= {int, float}:
        return pl.Series(name, values, pl.Float64)
    return pl.Series(name, [None if v is None else as_text(v) for v in values], pl.String)


def _is_among(value: object, wanted: object) -> bool:
    if isinstance(wanted, list) and not isinstance(value, list):
        return any(_is_among(value, one) for one in wanted)
    try:
        return float(as_text(value)) == float(as_text(wanted))
    except ValueError:
        fold = str.lower if isinstance(value, bool | None) else str
        return as_text(value) == fold(as_text(wanted))
