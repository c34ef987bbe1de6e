"""Clusters and routes."""

from sim.trace.events.kinds import Kind

HEAD = Kind(
    "head",
    "The node now takes `peer` as its head: itself if it was elected, empty if it has none.",
    peer=int,
    cell=int,
)
ROUTE = Kind("route", "The node now forwards to `peer`, or to nobody.", peer=int, cost=float)
