"""Reads a run's folder."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sim.settings import InputError, unknown
from sim.trace import folder as files
from sim.trace.events.kinds import COMMON_COLUMNS

US_PER_S = 1_000_000

Summary = dict[str, int | float | str | None]


class Run:
    """A run on disk. Opening one reads data, and executes nothing.

    An incomplete run opens only with `partial`, and has a trace but no summary.
    """

    def __init__(self, folder: str | Path, *, partial: bool = False) -> None:
        self.folder = Path(folder)
        self.manifest = files.read_manifest(self.folder)
        stored = self.manifest.get("format")
        if stored != files.FORMAT:
            raise InputError(
                f"{folder} has format {stored}, and this motefield reads format {files.FORMAT}. "
                "Upgrade motefield to open it."
            )
        if not (self.complete or partial):
            raise InputError(
                f"{folder} is incomplete: the run was interrupted, failed or is still going. "
                "`motefield trace` shows what it wrote."
            )

    def __repr__(self) -> str:
        return (
            f"<Run of {self.manifest['scenario']}, seed {self.manifest['seed']}, in {self.folder}>"
        )

    @property
    def complete(self) -> bool:
        return self.manifest.get("complete") is True

    @property
    def world(self) -> dict[str, Any]:
        """Facts about the world: the field's bounds, the radio, the channel and more."""
        return self.manifest["world"]  # type: ignore[no-any-return]

    @property
    def end_us(self) -> int:
        return int(self.manifest["end_us"])

    @property
    def duration_s(self) -> float:
        return self.end_us / US_PER_S

    @functools.cached_property
    def summary(self) -> Summary:
        return json.loads(self._file(files.SUMMARY).read_bytes())  # type: ignore[no-any-return]

    @functools.cached_property
    def nodes(self) -> pl.DataFrame:
        """nodes.csv: a row for each node of the field, as it was at the end."""
        return pl.read_csv(
            self._file(files.NODES).read_bytes(),
            infer_schema_length=None,
            schema_overrides={"x_est": pl.Float64, "y_est": pl.Float64, "name": pl.String},
        )

    @functools.cached_property
    def timelines(self) -> pl.DataFrame:
        """Every timeline, in the columns `timeline`, `t_s` and `value`."""
        schema = {"timeline": pl.String, "t_s": pl.Float64, "value": pl.Float64}
        return pl.read_csv(self._file(files.TIMELINES).read_bytes(), schema=schema)

    def timeline(self, name: str) -> pl.DataFrame:
        names = self.timelines["timeline"].unique(maintain_order=True)
        if name not in names:
            raise unknown("timeline", name, names)
        return self.timelines.filter(timeline=name).drop("timeline")

    def scan(self, *kinds: str) -> pl.LazyFrame:
        """The trace in time order, lazily: all of it, or those kinds with their own columns."""
        if not self._parts:
            raise InputError(f"{self.folder} holds no events.")
        if not kinds:
            return self._whole
        declared = self.manifest.get("kinds", {})
        for kind in kinds:
            if kind not in declared:
                raise unknown("event kind", kind, declared)
        columns = [column for kind in kinds for column in declared[kind][1]]
        own = dict.fromkeys(["t_us", "node", *(["kind"] if len(kinds) > 1 else []), *columns])
        return self._whole.filter(pl.col("kind").is_in(kinds)).select(*own)

    def events(self, *kinds: str) -> pl.DataFrame:
        """`scan`, read into memory."""
        return self.scan(*kinds).collect(engine="streaming")

    def search(
        self,
        *,
        node: int | None = None,
        packet: int | None = None,
        kinds: Sequence[str] = (),
        from_s: float | None = None,
        to_s: float | None = None,
    ) -> pl.LazyFrame:
        """The events that match every given filter. `node` matches the `node` column alone."""
        events = self.scan()
        if kinds:
            own = self.scan(*kinds).collect_schema().names()
            events = events.filter(pl.col("kind").is_in(kinds))
            events = events.select(*dict.fromkeys([*COMMON_COLUMNS, *own]))
        for name, seconds in ("from_s", from_s), ("to_s", to_s):
            if seconds is not None and not 0 <= seconds < 1e12:
                raise InputError(f"{name}={seconds}: must be a time in the run, in seconds.")
        if node is not None:
            events = events.filter(node=node)
        if packet is not None:
            events = events.filter(packet=packet)
        if from_s is not None:
            events = events.filter(pl.col("t_us") >= round(from_s * US_PER_S))
        if to_s is not None:
            events = events.filter(pl.col("t_us") <= round(to_s * US_PER_S))
        return events

    @functools.cached_property
    def _parts(self) -> list[Path]:
        return sorted((self.folder / files.TRACE).absolute().glob("*.parquet"))

    @functools.cached_property
    def _whole(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts, glob=False, hive_partitioning=False)

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(f"{self.folder} has no {name}.")
        return self.folder / name
