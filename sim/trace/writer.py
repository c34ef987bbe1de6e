"""Streams events to Parquet parts, and digests them on the way."""

import hashlib
import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sim.clock import Clock
from sim.trace.events.kinds import COMMON_COLUMNS, Kind, Reason
from sim.trace.events.radio import HEARD, SENT
from sim.trace.vocabulary import KINDS, REASONS

Source = Callable[[], Mapping[Kind, pl.DataFrame]]
Watcher = Callable[[int | None, dict[str, object]], None]

EVENTS_PER_PART = 50_000
DTYPES: dict[type, pl.DataType] = {
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    bool: pl.Boolean(),
}


class _Buffer:
    """The unwritten events of one kind, row after row in one flat list."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.columns = {"_order": int, "t_us": int, "node": int, **kind.columns}
        self.values: list[Any] = []
        self.last_us: int | None = None
        self._numbers = [n for n, t in self.columns.items() if t is not str and n != "_order"]
        self._texts = [name for name, column_type in self.columns.items() if column_type is str]
        # Each is fed row by row, so that where the parts are cut changes nothing.
        self.hashes = [hashlib.sha256() for _ in range(1 + len(self._texts))]

    def drain(self) -> pl.DataFrame:
        width = len(self.columns)
        series = []
        for place, (name, column_type) in enumerate(self.columns.items()):
            try:
                series.append(pl.Series(name, self.values[place::width], DTYPES[column_type]))
            except TypeError as error:
                raise TypeError(
                    f"Event '{self.kind.name}': {name} must be {column_type.__name__}"
                ) from error
        self.values.clear()
        return pl.DataFrame(series)

    def digest(self, events: pl.DataFrame) -> None:
        self.last_us = events["t_us"][-1]
        if self.kind is HEARD:
            return
        numbers = np.empty((len(events), len(self._numbers)))
        for place, name in enumerate(self._numbers):
            numbers[:, place] = events[name].to_numpy()
        self.hashes[0].update(numbers.data)
        texts = events.select(pl.col(self._texts).fill_null("").str.join("\0") + "\0")
        for digest, text in zip(self.hashes[1:], texts, strict=True):
            digest.update(text.item().encode())


class TraceWriter:
    def __init__(self, folder: Path, clock: Clock, *, every_receiver: bool = False) -> None:
        self.every_receiver = every_receiver
        self.reasons = {str(reason): reason.meaning for reason in REASONS}
        self._folder = folder
        self._clock = clock
        self._buffers: dict[Kind, _Buffer] = {}
        self._schema = {name: DTYPES[column_type] for name, column_type in COMMON_COLUMNS.items()}
        self._sources: list[Source] = []
        self._watchers: dict[str, list[Watcher]] = {}
        self.unwritten = 0
        self._parts: list[Path] = []
        for kind in KINDS:
            self.declare(kind)

    def write(self, kind: Kind, node: int | None, *values: object) -> None:
        """Records an event from all its columns, in their declared order."""
        buffer = self._buffers.get(kind) or self.declare(kind)
        buffer.values += (self.unwritten, self._clock.now_us, node, *values)
        self.unwritten += 1
        if self.unwritten >= EVENTS_PER_PART:
            self.flush()

    def record(self, kind: Kind, node: int | None, /, **values: object) -> None:
        """Records an event from named columns; the others stay empty."""
        if not values.keys() <= kind.columns.keys():
            raise TypeError(f"Event '{kind.name}' has no column {values.keys() - kind.columns}")
        self.explain(values.get("reason"))
        self.write(kind, node, *map(values.get, kind.columns))
        for watcher in self._watchers.get(kind.name, ()):
            watcher(node, values)

    def add_source(self, source: Source) -> None:
        """Takes whole tables of events at each flush, from a writer that counts in `unwritten`."""
        self._sources.append(source)

    def watch(self, kind: Kind, watcher: Watcher) -> None:
        """Shows a part of the world each event of this kind that a protocol records."""
        self._watchers.setdefault(kind.name, []).append(watcher)

    def explain(self, reason: object) -> None:
        """Keeps the words of a reason, so that the run's folder explains itself."""
        if isinstance(reason, Reason):
            self.reasons[str(reason)] = reason.meaning

    def last_us(self, kind: Kind) -> int | None:
        """When an event of this kind last happened."""
        if kind.name in (SENT.name, HEARD.name):  # the medium holds them until a flush
            self.flush()
        buffer = self._buffers.get(kind) or self.declare(kind)
        return buffer.values[1 - len(buffer.columns)] if buffer.values else buffer.last_us

    def flush(self) -> None:
        if not self.unwritten:
            return
        tables = [(kind, buffer.drain()) for kind, buffer in self._buffers.items() if buffer.values]
        tables += [table for source in self._sources for table in source().items()]
        self.unwritten = 0
        by_kind = []
        for kind, events in tables:
            if len(events):
                buffer = self._buffers[kind]
                buffer.digest(events)
                by_kind.append(events.lazy().select(*buffer.columns, kind=pl.lit(kind.name)))
        part = self._folder / f"{len(self._parts):06}.parquet"
        ordered = pl.concat(by_kind, how="diagonal").sort("_order").drop("_order")
        self._save(ordered.collect(engine="in-memory"), part)
        self._parts.append(part)

    @property
    def kinds(self) -> Mapping[str, Kind]:
        return {buffer.kind.name: buffer.kind for buffer in self._buffers.values()}

    def absent_kinds(self) -> list[str]:
        """Those of which no event has been flushed."""
        return [name for name, kind in self.kinds.items() if self._buffers[kind].last_us is None]

    def size_bytes(self) -> int:
        return sum(part.stat().st_size for part in self._parts)

    def digest(self) -> str:
        """A fingerprint of everything flushed, the same at every trace level."""
        total = hashlib.sha256()
        for name, kind in sorted(self.kinds.items()):
            buffer = self._buffers[kind]
            if kind is not HEARD and buffer.last_us is not None:
                total.update(name.encode())
                for column in buffer.hashes:
                    total.update(column.digest())
        return total.hexdigest()

    def foresee(self, kinds: set[Kind]) -> None:
        """Declares kinds that may happen. Those that contradict another wait until one does."""
        everything = kinds | self._buffers.keys()
        for kind in sorted(kinds - self._buffers.keys(), key=lambda kind: kind.name):
            if not any(kind.contradicts(other) for other in everything):
                self.declare(kind)

    def declare(self, kind: Kind) -> _Buffer:
        """Makes a kind known, as its first event does. A copy of a known kind is that kind."""
        if known := self.kinds.get(kind.name):
            if list(known.columns.items()) != list(kind.columns.items()):
                raise ValueError(f"The event kind '{kind.name}' exists, with other columns")
            return self._buffers.setdefault(kind, self._buffers[known])
        width = len(self._schema)
        for name, column_type in kind.columns.items():
            if self._schema.setdefault(name, DTYPES[column_type]) != DTYPES[column_type]:
                raise TypeError(
                    f"Event '{kind.name}': the trace's column {name} is {self._schema[name]}"
                )
        if len(self._schema) > width:  # all parts keep one schema, so that any reader can glob them
            for part in self._parts:
                self._save(pl.read_parquet(part.read_bytes()), part)
        self._buffers[kind] = _Buffer(kind)
        return self._buffers[kind]

    def _save(self, events: pl.DataFrame, part: Path) -> None:
        whole = pl.concat([pl.DataFrame(schema=self._schema), events], how="diagonal")
        # Python does the writing, since polars would hide a full disk in an error of its own.
        whole.write_parquet(content := io.BytesIO(), compression="lz4")
        draft = part.with_suffix(".draft")
        draft.write_bytes(content.getbuffer())
        draft.replace(part)
