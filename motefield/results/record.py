"""Reads a run's folder."""

import contextlib
import copy
import functools
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from motefield.results import folder as files
from sim.settings import InputError, unknown
from sim.trace.events.kinds import COMMON_COLUMNS
from sim.trace.manifest import FORMAT, MANIFEST, TRACE
from sim.trace.vocabulary import KINDS

US_PER_S = 1_000_000
HELD_BYTES = 500_000

T = TypeVar("T")
Summary = dict[str, int | float | str | None]

_MANIFEST_ENTRIES = ("scenario", "parameters", "seed", "world", "kinds", "reasons", "end_us")
# The columns that can be empty throughout, and so cannot tell their own type.
_NODE_TYPES = {
    **dict.fromkeys(["x_est", "y_est", "z_est", "error_m", "sigma_m", "died_s"], pl.Float64),
    **dict.fromkeys(["cell", "head", "parent"], pl.Int64),
    "name": pl.String,
}
_UNREADABLE = (ValueError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)


class Record:
    """What a run's folder holds. Opening one reads data, and executes nothing.

    An incomplete run opens only with `partial`, and has a trace but no summary.
    """

    def __init__(self, folder: str | Path, *, partial: bool = False) -> None:
        self.folder = Path(folder)
        self.manifest = files.read_manifest(self.folder)
        stored = self.manifest.get("format")
        if stored not in range(1, FORMAT + 1):
            raise InputError(
                f"{folder} has format {stored}, and this motefield reads formats 1 to "
                f"{FORMAT}. Upgrade motefield to open it."
            )
        if not (self.complete or partial):
            raise InputError(
                f"{folder} is incomplete: the run was interrupted, failed or is still going. "
                "`motefield trace` shows what it wrote."
            )
        for entry in _MANIFEST_ENTRIES if self.complete else ():
            if entry not in self.manifest:
                raise self._damaged(f"{MANIFEST} has no '{entry}'")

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
        return self._read(files.SUMMARY, lambda text: Summary(json.loads(text)))

    @functools.cached_property
    def nodes(self) -> pl.DataFrame:
        """nodes.csv: a row for each node of the field, as it was at the end."""
        nodes = self._read(
            files.NODES,
            lambda text: pl.read_csv(text, infer_schema_length=None, schema_overrides=_NODE_TYPES),
        )
        if len(nodes) != self.world["nodes"]:
            raise self._damaged(f"{files.NODES} lists {len(nodes)} of {self.world['nodes']} nodes")
        if "z_est" not in nodes.columns:  # format 1
            nodes = nodes.with_columns(z_est=pl.lit(None, pl.Float64))
        if nodes["name"].str.starts_with("'").any():  # the file guards names against spreadsheets
            return nodes.with_columns(self.placed["name"].head(len(nodes)))
        return nodes

    @functools.cached_property
    def placed(self) -> pl.DataFrame:
        """A row for each node at the start, by number. Guests, such as UAVs, come last."""
        return self.events("placed")

    @property
    def has_positions(self) -> bool:
        """Whether it is known where the nodes are. If not, every x, y and z is null."""
        return self.placed["x"].count() > 0

    @property
    def flat(self) -> bool:
        """Whether all the field's nodes have the same height."""
        return self.placed["z"].head(self.world["nodes"]).n_unique() == 1

    @functools.cached_property
    def timelines(self) -> pl.DataFrame:
        """Every timeline, in the columns `timeline`, `t_s` and `value`."""
        schema = {"timeline": pl.String, "t_s": pl.Float64, "value": pl.Float64}
        return self._read(files.TIMELINES, lambda text: pl.read_csv(text, schema=schema))

    def timeline(self, name: str) -> pl.DataFrame:
        names = self.timelines["timeline"].unique(maintain_order=True)
        if name not in names:
            raise unknown("timeline", name, names)
        return self.timelines.filter(timeline=name).drop("timeline")

    def time_us(self, t_s: float | None) -> int:
        """A time within the run, by default its end."""
        if t_s is not None and not 0 <= t_s <= self.duration_s:
            raise InputError(f"t_s={t_s}: the run lasts from 0 to {self.duration_s} s.")
        return self.end_us if t_s is None else round(t_s * US_PER_S)

    def node_number(self, node: int | str) -> int:
        """A node's number, from that number or else from its id in the user's file."""
        placed = self.placed
        for column in "node", "name":
            found = placed.filter(pl.col(column).cast(pl.String) == str(node))
            if len(found):
                return int(found["node"][0])
        raise InputError(f"{self.folder} has no node {node}: they are 0 to {len(placed) - 1}.")

    def scan(self, *kinds: str) -> pl.LazyFrame:
        """The trace in time order, lazily: all of it, or those kinds with their own columns."""
        if not self._parts:
            raise InputError(f"{self.folder} holds no events.")
        if not kinds:
            return self._whole
        declared = self._columns
        for kind in kinds:
            if kind not in declared:
                raise unknown("event kind", kind, declared)
        columns = [column for kind in kinds for column in declared[kind]]
        own = dict.fromkeys(["t_us", "node", *(["kind"] if len(kinds) > 1 else []), *columns])
        if set(kinds).issubset(self.manifest.get("absent_kinds", ())):
            return self._no_events.select(*own).lazy()  # spares a pass over the trace
        return self._whole.filter(pl.col("kind").is_in(kinds)).select(*own)

    @functools.cached_property
    def _no_events(self) -> pl.DataFrame:
        with self.reading():
            return pl.DataFrame(schema=self._whole.collect_schema())

    def events(self, *kinds: str) -> pl.DataFrame:
        """`scan`, read into memory."""
        with self.reading():
            return self.scan(*kinds).collect(engine="streaming")

    def held(self) -> Self:
        """The run with its trace in memory if that is small, for many questions in a row."""
        if 0 < self.manifest.get("trace_bytes", 0) <= HELD_BYTES:
            self._whole = self._whole.collect().lazy()
        return self

    def search(
        self,
        *,
        node: int | str | None = None,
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
        if from_s is not None and to_s is not None and from_s > to_s:
            raise InputError(f"from_s={from_s:g} is later than to_s={to_s:g}.")
        if packet is not None and not 0 <= packet < 2**63:
            raise InputError(f"packet={packet}: packets are numbered from 1.")
        if node is not None:
            events = events.filter(node=self.node_number(node))
        if packet is not None:
            events = events.filter(packet=packet)
        if from_s is not None:
            events = events.filter(pl.col("t_us") >= round(from_s * US_PER_S))
        if to_s is not None:
            events = events.filter(pl.col("t_us") <= round(to_s * US_PER_S))
        return events

    def pieces(self) -> Iterator[Self]:
        """The run with one part of its trace at a time, for work whose result is as large."""
        for part in self._parts:
            piece = copy.copy(self)
            vars(piece).update(placed=self.placed, _whole=_scan([part]))
            yield piece

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """If work on the trace fails because a part of it is damaged, says which."""
        try:
            yield
        except (InputError, BrokenPipeError):
            raise
        except _UNREADABLE:
            for part in self._parts:
                self._read(f"{TRACE}/{part.name}", pl.read_parquet)
            raise

    @functools.cached_property
    def _parts(self) -> list[Path]:
        parts = sorted((self.folder / TRACE).absolute().glob("[0-9]*.parquet"))
        found = sum(part.stat().st_size for part in parts)
        if found != (written := self.manifest.get("trace_bytes", found)):
            raise self._damaged(f"its trace has {found:,} bytes, and {written:,} were written")
        return parts

    @functools.cached_property
    def _whole(self) -> pl.LazyFrame:
        return _scan(self._parts)

    @functools.cached_property
    def _columns(self) -> dict[str, list[str]]:
        """Each kind's columns. Built-in ones that are newer than the run are there, and empty."""
        columns = {kind.name: list(kind.columns) for kind in KINDS}
        for name, (_, own) in self.manifest.get("kinds", {}).items():
            columns[name] = [*own, *columns.get(name, ())]
        return columns

    def _read(self, name: str, parse: Callable[[bytes], T]) -> T:
        if not (self.folder / name).is_file():
            raise InputError(f"{self.folder} has no {name}.")
        content = (self.folder / name).read_bytes()
        try:
            return parse(content)
        except _UNREADABLE:
            raise self._damaged(f"{name} cannot be read") from None

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.folder} is damaged: {cause}. Copy it again, or run it again.")


def _scan(parts: list[Path]) -> pl.LazyFrame:
    stored = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
    present = stored.collect_schema()
    newer = {name: of for kind in KINDS for name, of in kind.columns.items()}
    return stored.with_columns(
        pl.lit(None).cast(of).alias(name) for name, of in newer.items() if name not in present
    )
