"""k7 connectivity traces: links by channel and over time."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from motefield.files.nodes import NodeTable
from motefield.files.rssi import LINK_COLUMNS, numbered
from motefield.files.table import Columns, Table, read_table
from motefield.files.text import read_text
from motefield.files.times import parse_time, read_times
from sim.settings import InputError

UNKNOWN_RSSI_DBM = -80

_COLUMNS: Columns = {**LINK_COLUMNS, "datetime": ("datetime",), "channel": ("channel",)}
_LINK = ("tx", "rx")

log = logging.getLogger("motefield")


@dataclass(frozen=True)
class LinkTrace:
    """`rows` has t_s, tx, rx, channel, rssi_dbm and pdr, in the order in which they take effect.

    A null channel is every channel, and a null RSSI is silence.
    """

    nodes: NodeTable
    rows: pl.DataFrame
    length_s: float


def is_k7(file: str | Path) -> bool:
    """By its name, or by a first line of JSON."""
    file = Path(file)
    return ".k7" in map(str.lower, file.suffixes) or read_text(file).lstrip().startswith("{")


def read_k7(file: str | Path, nodes: NodeTable | None = None) -> LinkTrace:
    """Without `nodes`, they are those that the rows name."""
    header = _header(Path(file))
    table = read_table(file, _COLUMNS)
    needed = "datetime", "tx", "rx", "channel", "pdr"
    table.require(*needed, hint="datetime, src, dst, channel, mean_rssi and pdr")
    times, channels = read_times(table, "datetime"), table.numbers("channel", 0, 10_000)
    table.refuse(channels != channels.round(), "channel", "is not a whole number")
    table, nodes = numbered(table, nodes, t_us=times.dt.epoch("us"), channel=channels)
    table = table.without(table.cells["t_us"].is_null(), "without a time")
    empty = table.cells["pdr"].is_null() & table.cells["rssi_dbm"].is_null()
    rows = table.without(empty, "with neither a pdr nor an RSSI").cells
    if isinstance(count := header.get("node_count"), int) and count > len(nodes.names):
        log.warning(f"{file} is of {count:,} nodes, of which the run has {len(nodes.names):,}.")
    start_us, stop_us = _span_us(file, header, rows["t_us"])
    rows = _with_strengths(table, _in_order(table, rows))
    # Links are measured in turn, so each one's first row holds from the start. The earliest go
    # last, to prevail over a later row for all channels.
    firsts = rows.unique([*_LINK, "channel"], keep="first", maintain_order=True)
    firsts = firsts.sort("t_us", descending=True, maintain_order=True)
    rows = pl.concat([firsts.with_columns(t_us=pl.lit(start_us, pl.Int64)), rows])
    t_s = ((pl.col("t_us") - start_us) / 1e6).alias("t_s")
    rows = rows.select(t_s, *_LINK, "channel", "rssi_dbm", "pdr")
    return LinkTrace(nodes, rows, (stop_us - start_us) / 1e6)


def _header(file: Path) -> dict[str, Any]:
    try:
        header = json.loads(read_text(file).lstrip().partition("\n")[0])
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise InputError(
            f"{file}, row 1: a k7 file starts with one line of JSON, such as "
            '{"start_date": "2018-01-11T16:32:22", "stop_date": "2018-01-13T16:21:30"}.'
        )
    return header


def _span_us(file: str | Path, header: dict[str, Any], times_us: pl.Series) -> tuple[int, int]:
    """The header's start and stop, widened to hold every row."""
    distinct = times_us.unique().sort()
    first, last = distinct[0], distinct[-1]
    start, stop = (
        round(parse_time(str(header[key]), f"{file}, row 1: {key}").timestamp() * 1e6)
        if header.get(key)
        else usual
        for key, usual in (("start_date", first), ("stop_date", last))
    )
    if stop <= last:  # the last rows last as long as the others do on average
        stop = last + (last - first) // max(len(distinct) - 1, 1)
    return min(start, first), stop


def _in_order(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """By time, with a row for one channel after a row for all, and without repeats."""
    key = ["t_us", "channel", *_LINK]
    kept = rows.unique(key, keep="last", maintain_order=True).sort(key)
    if clashes := rows.n_unique() - len(kept):
        log.warning(
            f"{table.file}: where rows of one link, channel and time differ, the last holds. "
            f"That leaves out {clashes:,}."
        )
    return kept


def _with_strengths(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """A row that delivers needs an RSSI, for interference and for what the receiver reads."""
    rssi = pl.col("rssi_dbm")
    lacking = rssi.is_null() & (pl.col("pdr") > 0)
    if count := rows.select(lacking.sum()).item():
        log.warning(
            f"{table.file}: rows with a pdr and no RSSI ({count:,}) take their link's mean RSSI, "
            f"or {UNKNOWN_RSSI_DBM} dBm if it has none."
        )
    usual = rssi.mean().round(9).over(_LINK).fill_null(UNKNOWN_RSSI_DBM)
    return rows.with_columns(rssi_dbm=pl.when(lacking).then(usual).otherwise(rssi))
