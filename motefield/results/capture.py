"""A run's frames, as a sniffer that hears everything would record them."""

import logging
from collections.abc import Iterator
from typing import IO

import polars as pl

from motefield.files.pcap import ACK_BYTES, MAX_ADDRESS, write_pcap
from motefield.results.metrics.radio import frame_us
from motefield.results.record import Record
from sim.settings import InputError


def write_capture(run: Record, file: IO[bytes]) -> None:
    """Stamps each frame with its start. Time 0 of the run is time 0 of the capture."""
    nodes = len(run.placed)
    if nodes - 1 > MAX_ADDRESS:
        raise InputError(
            f"802.15.4 short addresses name {MAX_ADDRESS + 1:,} nodes, and this run has {nodes:,}."
        )
    write_pcap(_in_order_of_start(run), file)


def _in_order_of_start(run: Record) -> Iterator[pl.DataFrame]:
    """The trace has a row for each transmission, at its end; this has one for each copy in it."""
    copy_us = frame_us(run)
    whole = (pl.col("airtime_us") >= copy_us) & (pl.col("bytes") >= ACK_BYTES)
    longest_us, left_out = (
        run.scan("sent")
        .select(pl.col("airtime_us").max(), (~whole).sum().alias("left_out"))
        .collect(engine="streaming")
        .row(0)
    )
    if left_out:
        logging.getLogger("motefield").warning(
            f"Frames left out, as cut short by their sender's death or too small for a header: "
            f"{left_out:,}."
        )
    starts_us = pl.int_ranges(
        pl.col("t_us") - pl.col("airtime_us"), pl.col("t_us") - copy_us + 1, copy_us
    )
    waiting: list[pl.DataFrame] = []
    sent = (piece.events("sent").filter(whole) for piece in run.pieces())
    for batch in (batch for events in sent for batch in events.iter_slices(2000)):
        copies = batch.with_columns(start_us=starts_us).explode("start_us")
        frames = pl.concat([*waiting, copies]).sort("start_us", maintain_order=True)
        # No frame that ends later can have begun before this.
        due = frames["start_us"].search_sorted(batch["t_us"][-1] - longest_us)
        yield frames[:due]
        waiting = [frames[due:]]
    yield from waiting
