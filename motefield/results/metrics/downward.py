"""Tells the packets that go down to nodes from those that go up to sinks."""

import polars as pl

from motefield.results.record import Record
from protocols.routing.router import SINK_ROLES


def has_downward(run: Record) -> bool:
    return "Downward" in run.world.get("protocols", ())


def sent_down(run: Record) -> pl.LazyFrame:
    """The `generated` events of the packets that are addressed to a node other than a sink."""
    sinks = run.placed.filter(pl.col("role").is_in(SINK_ROLES))["node"].to_list()
    return run.scan("generated").filter(pl.col("peer").is_not_null(), ~pl.col("peer").is_in(sinks))


def upward(run: Record, *kinds: str) -> pl.LazyFrame:
    """The events of these kinds, without those about the packets of `Downward` traffic."""
    events = run.scan(*kinds)
    return events.join(sent_down(run), on="packet", how="anti") if has_downward(run) else events
