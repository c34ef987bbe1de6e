"""Public names: looking into one run, and starting work of one's own."""

from motefield.inspection import explain, export, report
from motefield.starter import new
from sim.trace.events.routing import HEAD, ROUTE

__all__ = ["HEAD", "ROUTE", "explain", "export", "new", "report"]
